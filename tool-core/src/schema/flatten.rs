//! A struct with a flattened enum, as one plain object for each variant.
//!
//! schemars puts the struct's fields beside a union. No branch of that could refuse unknown keys,
//! and few clients read it.

use serde_json::Value;

use super::walk::{Keywords, Object, has_type, is_annotation, list};

const COMBINATORS: [&str; 3] = ["allOf", "oneOf", "anyOf"];
/// Flattened enums multiply.
const MAX_FORMS: usize = 256;

pub(super) fn spread_over_branches(object: &mut Object) {
    if !has_type(object, "object") || !COMBINATORS.iter().any(|keyword| object.has(keyword)) {
        return;
    }
    let (notes, mut rules): (Object, Object) =
        object.clone().into_iter().partition(|(keyword, _)| is_annotation(keyword));
    rules.insert("type".into(), "object".into());
    let mut exclusive = true;
    let Some(forms) = forms_of(&rules, &mut exclusive) else { return };
    let mut forms: Vec<Value> = forms.into_iter().map(Value::Object).collect();
    let is_nullable = has_type(object, "null");
    if is_nullable {
        forms.push(serde_json::json!({"type": "null"}));
    }
    *object = notes;
    object.insert(if exclusive && !is_nullable { "oneOf" } else { "anyOf" }.into(), forms.into());
}

/// Each way to satisfy `schema`, free of combinators; `None` if they cannot be written so.
fn forms_of(schema: &Object, exclusive: &mut bool) -> Option<Vec<Object>> {
    if schema.contains_key("$ref") {
        return None;
    }
    let mut base = schema.clone();
    base.retain(|keyword, _| !COMBINATORS.contains(&keyword.as_str()));
    if let Some(rest) = base.shift_remove("unevaluatedProperties") {
        base.insert("additionalProperties".into(), rest);
    }
    *exclusive &= !schema.contains_key("anyOf");
    let parts = list(schema, "allOf").iter().map(std::slice::from_ref);
    let unions = [list(schema, "oneOf"), list(schema, "anyOf")];
    let mut forms = vec![base];
    for alternatives in parts.chain(unions).filter(|alternatives| !alternatives.is_empty()) {
        let mut combined = Vec::new();
        for alternative in alternatives {
            for addition in forms_of(alternative.as_object()?, exclusive)? {
                for form in &forms {
                    combined.push(merged(form.clone(), addition.clone())?);
                }
            }
        }
        forms = Some(combined).filter(|forms| forms.len() <= MAX_FORMS)?;
    }
    Some(forms)
}

fn merged(mut form: Object, addition: Object) -> Option<Object> {
    for (keyword, value) in addition {
        match (keyword.as_str(), form.get_mut(&keyword), value) {
            (_, None, value) => _ = form.insert(keyword, value),
            (_, Some(held), value) if *held == value || is_annotation(&keyword) => {}
            ("properties", Some(Value::Object(held)), Value::Object(more)) => {
                if more.iter().any(|(name, added)| held.get(name).is_some_and(|own| own != added)) {
                    return None;
                }
                held.extend(more);
            }
            ("required", Some(Value::Array(held)), Value::Array(more)) => {
                let more: Vec<_> = more.into_iter().filter(|name| !held.contains(name)).collect();
                held.extend(more);
            }
            _ => return None,
        }
    }
    Some(form)
}
