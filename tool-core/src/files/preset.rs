//! The preset file.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::{Spanned, Table};

use super::{FileError, VERSION, parse};
use crate::tool::Preset;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct File<Entry> {
    version: Option<u32>,
    #[serde(default = "Vec::new")]
    presets: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    tool: String,
    publish_as: Option<String>,
    label: Option<String>,
    description: Option<String>,
    set: Option<Table>,
    lock: Option<Table>,
}

fn to_json(value: toml::Value) -> Option<Value> {
    Some(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(integer) => integer.into(),
        toml::Value::Float(float) => serde_json::Number::from_f64(float)?.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect::<Option<_>>()?,
        toml::Value::Table(table) => table_to_json(table)?.into(),
    })
}

fn table_to_json(table: Table) -> Option<Map<String, Value>> {
    table.into_iter().map(|(key, value)| Some((key, to_json(value)?))).collect()
}

impl Preset {
    /// Reads a preset file. The presets are checked when the registry is built.
    pub fn from_toml(text: &str) -> Result<Vec<Self>, FileError> {
        let read = |entry: Spanned<Entry>| {
            let span = entry.span();
            let Entry { tool, publish_as, label, description, set, lock } = entry.into_inner();
            let values = |table: Option<Table>| {
                let fault =
                    || FileError::at(text, span.clone(), "a preset cannot hold `nan` or `inf`");
                table_to_json(table.unwrap_or_default()).ok_or_else(fault)
            };
            Ok(Self {
                tool,
                publish_as,
                label,
                description,
                set: values(set)?,
                lock: values(lock)?,
            })
        };
        parse::<File<Spanned<Entry>>>(text)?.presets.into_iter().map(read).collect()
    }

    /// The preset as a file of its own. Fails on a value that TOML cannot hold, such as null.
    pub fn to_toml(&self) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
        let table = |values: &Map<String, Value>| {
            (!values.is_empty())
                .then(|| Table::deserialize(Value::from(values.clone())))
                .transpose()
        };
        let Self { tool, publish_as, label, description, .. } = self.clone();
        let set = table(&self.set)?;
        let lock = table(&self.lock)?;
        let entry = Entry { tool, publish_as, label, description, set, lock };
        Ok(toml::to_string(&File { version: Some(VERSION), presets: vec![entry] })?)
    }
}
