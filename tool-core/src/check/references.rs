//! Finds what a `$ref` points at, within one document.

use fluent_uri::pct_enc::{EStr, encoder::Fragment};
use fluent_uri::{Uri, UriRef};
use foldhash::HashMap;
use serde_json::Value;

use crate::schema::walk;

/// Stands in for the address of a document that has no `$id`.
const DOCUMENT: &str = "tool://schema/root";

#[derive(Default)]
pub(super) struct References<'s> {
    /// Resources by their URI, and anchors by `URI#name`.
    targets: HashMap<String, &'s Value>,
    /// The base URI of each subschema, by its address in memory.
    bases: HashMap<*const Value, String>,
}

impl<'s> References<'s> {
    pub(super) fn new(root: &'s Value) -> Result<Self, String> {
        let mut references = Self::default();
        references.targets.insert(DOCUMENT.to_owned(), root);
        references.index(root, DOCUMENT)?;
        Ok(references)
    }

    fn index(&mut self, schema: &'s Value, base: &str) -> Result<(), String> {
        let id = schema.get("$id").and_then(Value::as_str).map(|id| id.trim_end_matches('#'));
        let own_base = id.map(|id| absolute(id, base)).transpose()?;
        if let Some(own_base) = &own_base {
            self.targets.insert(own_base.clone(), schema);
        }
        let base = own_base.as_deref().unwrap_or(base);
        for keyword in ["$anchor", "$dynamicAnchor"] {
            if let Some(anchor) = schema.get(keyword).and_then(Value::as_str) {
                self.targets.insert(format!("{base}#{anchor}"), schema);
            }
        }
        if base != DOCUMENT {
            self.bases.insert(schema, base.to_owned());
        }
        let mut result = Ok(());
        walk::children(schema, &mut |_, _, child| {
            if result.is_ok() {
                result = self.index(child, base);
            }
        });
        result
    }

    /// The target of a reference that is written in the subschema `from`.
    pub(super) fn resolve(&self, reference: &str, from: &Value) -> Result<&'s Value, String> {
        let base = self.bases.get(&std::ptr::from_ref(from)).map_or(DOCUMENT, String::as_str);
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let address = absolute(address, base)?;
        let resource = self.targets.get(&address).ok_or_else(|| {
            format!("`{reference}` is a remote reference; copy its target into `$defs`")
        })?;
        let fragment = EStr::<Fragment>::new(fragment)
            .map_or(fragment.into(), |encoded| encoded.decode().to_string_lossy());
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            resource.pointer(&fragment)
        } else {
            self.targets.get(&format!("{address}#{fragment}")).copied()
        };
        target.ok_or_else(|| format!("the reference `{reference}` points at nothing"))
    }
}

fn absolute(address: &str, base: &str) -> Result<String, String> {
    if address.is_empty() {
        return Ok(base.to_owned());
    }
    let resolve = || UriRef::parse(address).ok()?.resolve_against(&Uri::parse(base).ok()?).ok();
    let uri = resolve().ok_or_else(|| format!("`{address}` is not a valid URI reference"))?;
    Ok(uri.normalize().into_string())
}
