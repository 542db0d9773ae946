//! From `--input` flags to the JSON text of the arguments. Values stay text until the gate reads them.

use std::fmt;
use std::fs::File;
use std::io;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use tool_core::{Checker, Code, Definition, Failure};

use crate::files::decode;

enum Source<'a> {
    Json(String),
    Pair(&'a str, &'a str),
}

pub(super) fn arguments(
    flags: &[String],
    tool: &Definition,
    limit: usize,
) -> Result<String, Failure> {
    let mut sources = flags.iter().map(|flag| read(flag, limit)).collect::<Result<Vec<_>, _>>()?;
    if let [Source::Json(only)] = &mut sources[..] {
        return Ok(std::mem::take(only));
    }
    // A name that one object holds twice stays twice, for the gate to refuse.
    let mut entries: Vec<(String, String)> = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let added = match source {
            Source::Json(text) => entries_of(text)?,
            Source::Pair(name, _) => {
                let values_in = |sources| values_named(name, sources);
                if values_in(&sources[index + 1..]).is_empty() {
                    let typed = typed(&values_in(&sources), &tool.input_schema["properties"][name]);
                    typed.into_iter().map(|json| ((*name).to_owned(), json)).collect()
                } else {
                    continue;
                }
            }
        };
        let names: std::collections::HashSet<_> = added.iter().map(|(name, _)| name).collect();
        entries.retain(|(name, _)| !names.contains(name));
        entries.extend(added);
    }
    let entries: Vec<_> =
        entries.iter().map(|(name, json)| format!("{}:{json}", quoted(name))).collect();
    Ok(format!("{{{}}}", entries.join(",")))
}

fn values_named<'a>(wanted: &str, sources: &[Source<'a>]) -> Vec<&'a str> {
    let values = sources.iter().filter_map(|source| match source {
        Source::Pair(name, value) if *name == wanted => Some(*value),
        _ => None,
    });
    values.collect()
}

fn read(flag: &str, limit: usize) -> Result<Source<'_>, Failure> {
    let unreadable = |what: &str, error: io::Error| {
        let code = if error.kind() == io::ErrorKind::FileTooLarge {
            Code::TooLarge
        } else {
            Code::InvalidInput
        };
        Failure::new(code, format!("cannot read {what}: {error}"))
    };
    if flag == "-" {
        return decode(io::stdin().lock(), limit)
            .map(Source::Json)
            .map_err(|error| unreadable("standard input", error));
    }
    if let Some(path) = flag.strip_prefix('@') {
        return File::open(path)
            .and_then(|file| decode(file, limit))
            .map(Source::Json)
            .map_err(|error| unreadable(path, error));
    }
    let is_json =
        flag.trim_start().starts_with(['{', '[', '"']) || matches!(flag.trim(), "" | "null");
    match flag.split_once('=') {
        _ if is_json => Ok(Source::Json(flag.to_owned())),
        Some((name, value)) => Ok(Source::Pair(name.trim(), value)),
        // The flag is not repeated, since it may be a secret.
        None => Err(Failure::new(
            Code::InvalidInput,
            "`--input` takes name=value, a JSON object, @file, or - for standard input",
        )),
    }
}

fn entries_of(text: &str) -> Result<Vec<(String, String)>, Failure> {
    if matches!(text.trim(), "" | "null") {
        return Ok(Vec::new());
    }
    let malformed = |cause: String| {
        Failure::new(Code::MalformedJson, format!("an `--input` is not a JSON object{cause}"))
    };
    match serde_json::from_str::<Entries>(text) {
        Ok(Entries(entries)) => Ok(entries),
        Err(error) if error.is_data() => Err(malformed(String::new())),
        Err(error) => Err(malformed(format!(": {error}"))),
    }
}

struct Entries(Vec<(String, String)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((name, value.get().to_owned()));
        }
        Ok(self)
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// The JSON for all the values given to one name: a list if the input is one, or else one each.
fn typed(values: &[&str], schema: &Value) -> Vec<String> {
    // Alone, these may be a list written some other way, which the gate will read or explain.
    let may_be_whole = |text: &str| {
        text.is_empty() || text.contains([',', '\n']) || text.trim_start().starts_with('[')
    };
    let is_item_object =
        |text: &str| text.trim_start().starts_with('{') && schema["items"]["type"] != "string";
    let is_whole = matches!(values, [only] if may_be_whole(only) && !is_item_object(only));
    if schema["type"] != "array" || is_whole {
        return values.iter().map(|text| typed_value(text, schema)).collect();
    }
    let items: Vec<_> = values.iter().map(|text| typed_value(text, &schema["items"])).collect();
    vec![format!("[{}]", items.join(","))]
}

/// Text where the schema takes this text, and otherwise the JSON that it spells.
fn typed_value(text: &str, schema: &Value) -> String {
    let as_string = quoted(text);
    let is_text = schema["type"] == "string"
        || Checker::new(schema).is_ok_and(|checker| checker.exact(&as_string).is_ok());
    let is_json = || serde_json::from_str::<&RawValue>(text).is_ok();
    if !is_text && is_json() { text.to_owned() } else { as_string }
}
