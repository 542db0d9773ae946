//! The sizes and shapes that strict modes stop at.

use serde_json::Value;

use crate::schema::walk::{self, Object, list, required_names, type_names};

fn references(schema: &Value) -> Vec<String> {
    let mut found = Vec::new();
    walk::any(schema, &mut |object| {
        found.extend(object.get("$ref").and_then(Value::as_str).map(str::to_owned));
        false
    });
    found
}

pub(super) fn plain_references(schema: &Value) -> Result<(), String> {
    let is_plain = |reference: &String| {
        reference == "#"
            || reference.strip_prefix("#/$defs/").is_some_and(|name| !name.contains('/'))
    };
    match references(schema).iter().find(|reference| !is_plain(reference)) {
        Some(reference) => {
            Err(format!("the reference `{reference}` does not lead straight into `$defs`"))
        }
        None => Ok(()),
    }
}

fn is_recursive(root: &Value) -> bool {
    let definitions = root["$defs"].as_object().into_iter().flatten();
    let mut waiting: Vec<_> =
        definitions.map(|(name, schema)| (format!("#/$defs/{name}"), references(schema))).collect();
    // Takes away the definitions that refer to no other that is left; a cycle stays.
    while let Some(leaf) = waiting
        .iter()
        .position(|(_, targets)| !waiting.iter().any(|(name, _)| targets.contains(name)))
    {
        waiting.remove(leaf);
    }
    !waiting.is_empty() || references(root).iter().any(|reference| reference == "#")
}

fn total(schema: &Value, measure: impl Fn(&Object) -> usize) -> usize {
    let mut sum = 0;
    walk::any(schema, &mut |object| {
        sum += measure(object);
        false
    });
    sum
}

fn keys<'s>(object: &'s Object, keyword: &str) -> impl Iterator<Item = &'s String> + use<'s> {
    object.get(keyword).and_then(Value::as_object).into_iter().flat_map(Object::keys)
}

fn nesting(schema: &Value) -> usize {
    let mut deepest = 0;
    walk::children(schema, &mut |_, _, child| deepest = deepest.max(nesting(child)));
    deepest + usize::from(schema.get("properties").or(schema.get("items")).is_some())
}

pub(super) fn within_openai_limits(schema: Value) -> Result<Value, String> {
    let choice_characters = |object: &Object| {
        let choices = list(object, "enum").iter().chain(object.get("const"));
        choices.filter_map(Value::as_str).map(|choice| choice.chars().count()).sum::<usize>()
    };
    let name_characters = |object: &Object| {
        keys(object, "properties").chain(keys(object, "$defs")).map(String::len).sum::<usize>()
    };
    let long_enums = |object: &Object| {
        usize::from(list(object, "enum").len() > 250 && choice_characters(object) > 15_000)
    };
    let limits = [
        (
            total(&schema, |object| keys(object, "properties").count()) > 5000,
            "it has more than 5,000 properties",
        ),
        (nesting(&schema) > 10, "it nests more than 10 levels deep"),
        (
            total(&schema, |object| list(object, "enum").len()) > 1000,
            "it has more than 1,000 enum values",
        ),
        (
            total(&schema, |object| choice_characters(object) + name_characters(object)) > 120_000,
            "its names and values pass 120,000 characters",
        ),
        (
            total(&schema, long_enums) > 0,
            "one of its enums passes 250 values and 15,000 characters",
        ),
    ];
    limits
        .into_iter()
        .find(|(is_past, _)| *is_past)
        .map_or(Ok(schema), |(_, reason)| Err(reason.into()))
}

/// What the strict tools of one Anthropic request have used, of what they share.
#[derive(Default)]
pub(super) struct Budget {
    used: [usize; 3],
}

impl Budget {
    pub(super) fn admit(&mut self, schema: Value) -> Result<Value, String> {
        const LIMITS: [(usize, &str); 3] =
            [(20, "strict tools"), (24, "optional parameters"), (16, "union-typed parameters")];
        if is_recursive(&schema) {
            return Err("it is recursive".into());
        }
        let optional = |object: &Object| {
            keys(object, "properties")
                .filter(|name| !required_names(object).any(|own| own == *name))
                .count()
        };
        let unions = |object: &Object| {
            usize::from(object.contains_key("anyOf") || type_names(object).count() > 1)
        };
        let own = [1, total(&schema, optional), total(&schema, unions)];
        let after = [0, 1, 2].map(|index| self.used[index] + own[index]);
        if let Some((_, (limit, what))) =
            after.iter().zip(LIMITS).find(|(used, (limit, _))| *used > limit)
        {
            return Err(format!("the request would have more than {limit} {what}"));
        }
        self.used = after;
        Ok(schema)
    }
}
