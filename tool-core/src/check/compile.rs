//! Schema to nodes. Whatever could not be enforced is refused here.

use std::cmp::Ordering;

use foldhash::HashMap;
use serde_json::Value;

use super::analyse::analyse;
use super::choices::Choices;
use super::format::Format;
use super::node::{
    ArrayRules, Bound, Compiled, Counts, Logic, Node, NodeId, NumberRules, ObjectRules, Properties,
    StringRules, Types, Union, UnionKind,
};
use super::pattern::Pattern;
use super::references::References;
use crate::json::{Number, Tape};
use crate::schema::walk::{Keywords, Object};
use crate::schema::{mark, range_of_rust_format};

type Built<T> = Result<T, String>;

pub(crate) fn compile(root: &Value) -> Built<Compiled> {
    let mut compiler = Compiler {
        root,
        references: None,
        ids: HashMap::default(),
        schemas: Vec::new(),
        constants: Tape::default(),
    };
    compiler.id_of(root);
    let mut nodes = Vec::new();
    while let Some(&schema) = compiler.schemas.get(nodes.len()) {
        let node = compiler.node(schema).map_err(|cause| match locate(root, schema) {
            Some(path) if !path.is_empty() => format!("{cause} (at {path})"),
            _ => cause,
        })?;
        nodes.push(node);
    }
    nodes.shrink_to_fit();
    let mut compiled = Compiled { nodes, constants: compiler.constants };
    analyse(&mut compiled)?;
    Ok(compiled)
}

fn locate(within: &Value, target: &Value) -> Option<String> {
    let below =
        |key: &dyn std::fmt::Display, child| Some(format!("/{key}{}", locate(child, target)?));
    match within {
        _ if std::ptr::eq(within, target) => Some(String::new()),
        Value::Object(map) => map.iter().find_map(|(key, child)| below(key, child)),
        Value::Array(list) => {
            list.iter().enumerate().find_map(|(index, child)| below(&index, child))
        }
        _ => None,
    }
}

/// Which groups of keywords a schema uses, so that the others are not looked up.
#[derive(Default)]
struct Groups {
    number: bool,
    string: bool,
    array: bool,
    object: bool,
    logic: bool,
}

struct Compiler<'s> {
    root: &'s Value,
    references: Option<References<'s>>,
    ids: HashMap<*const Value, NodeId>,
    /// The schema of each node, whether built or still waiting.
    schemas: Vec<&'s Value>,
    constants: Tape<'static>,
}

impl<'s> Compiler<'s> {
    fn id_of(&mut self, schema: &'s Value) -> NodeId {
        *self.ids.entry(schema).or_insert_with(|| {
            self.schemas.push(schema);
            self.schemas.len() - 1
        })
    }

    fn child(&mut self, schema: &'s Object, keyword: &str) -> Option<NodeId> {
        schema.keyword(keyword).map(|child| self.id_of(child))
    }

    fn child_list(&mut self, schema: &'s Object, keyword: &str) -> Built<Vec<NodeId>> {
        let list = typed(schema, keyword, "a list of schemas", |value| {
            value.as_array().filter(|list| !list.is_empty())
        })?;
        Ok(list.into_iter().flatten().map(|child| self.id_of(child)).collect())
    }

    fn node(&mut self, value: &'s Value) -> Built<Node> {
        let schema = match value {
            Value::Bool(true) => return Ok(Node::of_types(Types::ANY)),
            Value::Bool(false) => return Ok(Node::of_types(Types::NONE)),
            Value::Object(schema) => schema,
            Value::Array(_) => {
                return Err("expected a schema, found a list; a tuple needs `prefixItems`".into());
            }
            other => return Err(format!("expected a schema, found `{other}`")),
        };
        let mut node = Node::of_types(Types::ANY);
        let mut uses = Groups::default();
        for (keyword, held) in schema {
            match keyword.as_str() {
                "type" => node.types = types(held)?,
                "const" => node.choices.push(self.choices(std::slice::from_ref(held))?),
                "enum" => {
                    node.choices
                        .push(self.choices(held.as_array().ok_or("`enum` must be a list")?)?);
                }
                "writeOnly" => node.secret = held == true,
                "$schema" if !held.as_str().is_some_and(|uri| uri.contains("json-schema.org/")) => {
                    return Err(format!("the dialect {held} is not JSON Schema 2020-12"));
                }
                "$dynamicRef" | "$recursiveRef" => {
                    return Err(format!("`{keyword}` cannot be enforced; use `$ref`"));
                }
                mark::RUST_FORMAT => (uses.number, uses.string) = (true, true),
                "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
                    uses.number = true;
                }
                "minLength" | "maxLength" | "pattern" | "format" => uses.string = true,
                "items" | "prefixItems" | "minItems" | "maxItems" | "contains" | "uniqueItems" => {
                    uses.array = true;
                }
                "properties"
                | "required"
                | "additionalProperties"
                | "patternProperties"
                | "propertyNames"
                | "minProperties"
                | "maxProperties"
                | "dependentRequired" => {
                    uses.object = true;
                }
                "dependencies" => (uses.object, uses.logic) = (true, true),
                "$ref"
                | "allOf"
                | "anyOf"
                | "oneOf"
                | "not"
                | "if"
                | "dependentSchemas"
                | "unevaluatedItems"
                | "unevaluatedProperties" => uses.logic = true,
                _ => {}
            }
        }
        if uses.number && node.types.has(Types::NUMBER) {
            node.number = Some(Box::new(number_rules(schema)?));
        }
        if uses.string && node.types.has(Types::STRING) {
            node.string = Some(Box::new(string_rules(schema)?));
        }
        if uses.array {
            node.array = Some(Box::new(self.array_rules(schema)?));
        }
        if uses.object {
            node.object = Some(Box::new(self.object_rules(schema)?));
        }
        if uses.logic {
            node.logic = Some(Box::new(self.logic(schema, value)?));
        }
        Ok(node)
    }

    fn choices(&mut self, choices: &[Value]) -> Built<Choices> {
        let values = choices.iter().map(|choice| self.constants.encode(choice, usize::MAX));
        let values =
            values.collect::<Result<_, _>>().map_err(|error| format!("a choice {error}"))?;
        Ok(Choices::new(values))
    }

    fn array_rules(&mut self, schema: &'s Object) -> Built<ArrayRules> {
        let mut matches = counts(schema, "minContains", "maxContains")?;
        if !schema.has("minContains") {
            matches.min = 1;
        }
        Ok(ArrayRules {
            length: counts(schema, "minItems", "maxItems")?,
            prefix: self.child_list(schema, "prefixItems")?,
            items: self.child(schema, "items"),
            contains: self.child(schema, "contains").map(|node| (node, matches)),
            unique: typed(schema, "uniqueItems", "true or false", Value::as_bool)? == Some(true),
        })
    }

    fn object_rules(&mut self, schema: &'s Object) -> Built<ObjectRules> {
        let mut properties = Properties::default();
        for (name, child) in entries(schema, "properties")? {
            let is_marked = |mark| child.as_object().is_some_and(|child| child.has(mark));
            let property = properties.find_or_add(name);
            property.node = Some(self.id_of(child));
            property.reads_null = is_marked(mark::READS_NULL);
            property.hidden = is_marked(mark::HIDDEN);
        }
        for name in typed(schema, "required", "a list of names", names)?.into_iter().flatten() {
            properties.find_or_add(&name).required = true;
        }
        let mut patterns = Vec::new();
        for (pattern, child) in entries(schema, "patternProperties")? {
            patterns.push((Pattern::new(pattern)?, self.id_of(child)));
        }
        let mut dependent_required = Vec::new();
        let old_style = entries(schema, "dependencies")?.filter(|(_, needed)| needed.is_array());
        for (key, needed) in entries(schema, "dependentRequired")?.chain(old_style) {
            let needed = names(needed).ok_or("`dependentRequired` must hold lists of names")?;
            dependent_required.push((key.clone(), needed));
        }
        Ok(ObjectRules {
            length: counts(schema, "minProperties", "maxProperties")?,
            required_count: properties.iter().filter(|property| property.required).count(),
            properties,
            patterns,
            additional: self.child(schema, "additionalProperties"),
            serde_skips_unknown: schema.has(mark::SKIPS_UNKNOWN),
            names: self.child(schema, "propertyNames"),
            dependent_required,
        })
    }

    fn logic(&mut self, schema: &'s Object, value: &'s Value) -> Built<Logic> {
        let mut logic = Logic {
            all: self.child_list(schema, "allOf")?,
            not: self.child(schema, "not"),
            condition: self.child(schema, "if"),
            unevaluated_items: self.child(schema, "unevaluatedItems"),
            unevaluated_properties: self.child(schema, "unevaluatedProperties"),
            ..Logic::default()
        };
        if logic.condition.is_some() {
            logic.then = self.child(schema, "then");
            logic.otherwise = self.child(schema, "else");
        }
        if let Some(reference) = typed(schema, "$ref", "a string", Value::as_str)? {
            let references = match self.references.take() {
                Some(references) => references,
                None => References::new(self.root)?,
            };
            let target = self.references.insert(references).resolve(reference, value)?;
            logic.all.push(self.id_of(target));
            logic.has_reference = true;
        }
        let is_untagged = schema.has(mark::UNTAGGED);
        let any = if is_untagged { UnionKind::FirstInShape } else { UnionKind::Any };
        for (keyword, kind) in [("anyOf", any), ("oneOf", UnionKind::One)] {
            let branches = self.child_list(schema, keyword)?;
            if !branches.is_empty() {
                logic.unions.push(Union { kind, branches, tag: None });
            }
        }
        let old_style = entries(schema, "dependencies")?.filter(|(_, child)| !child.is_array());
        for (key, child) in entries(schema, "dependentSchemas")?.chain(old_style) {
            logic.dependent.push((key.clone(), self.id_of(child)));
        }
        Ok(logic)
    }
}

/// The value of a keyword, which is a fault if it is of the wrong kind.
fn typed<'s, T>(
    schema: &'s Object,
    keyword: &str,
    wanted: &str,
    read: impl FnOnce(&'s Value) -> Option<T>,
) -> Built<Option<T>> {
    let Some(value) = schema.keyword(keyword) else { return Ok(None) };
    read(value).map(Some).ok_or_else(|| format!("`{keyword}` must be {wanted}, not `{value}`"))
}

fn entries<'s>(
    schema: &'s Object,
    keyword: &str,
) -> Built<impl Iterator<Item = (&'s String, &'s Value)> + use<'s>> {
    Ok(typed(schema, keyword, "an object", Value::as_object)?.into_iter().flatten())
}

fn names(list: &Value) -> Option<Vec<String>> {
    list.as_array()?.iter().map(|name| name.as_str().map(str::to_owned)).collect()
}

fn types(value: &Value) -> Built<Types> {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    names.iter().try_fold(Types::NONE, |types, name| match name.as_str().and_then(Types::named) {
        Some(named) => Ok(types.or(named)),
        None => Err(format!("{name} is not a JSON Schema type")),
    })
}

fn counts(schema: &Object, min: &str, max: &str) -> Built<Counts> {
    let read = |keyword| {
        typed(schema, keyword, "a whole number from 0 up", |value| {
            u64::try_from(Number::of(value)?.as_integer()?).ok()
        })
    };
    Ok(Counts { min: read(min)?.unwrap_or(0), max: read(max)?.unwrap_or(u64::MAX) })
}

fn number_rules(schema: &Object) -> Built<NumberRules> {
    let rust_format = schema.keyword(mark::RUST_FORMAT).and_then(Value::as_str);
    let type_range = rust_format.and_then(range_of_rust_format);
    let tightest = |inclusive, exclusive, of_type: Option<Number>, tighter: Ordering| {
        let candidates = [
            (typed(schema, inclusive, "a number", Number::of)?, false),
            (of_type, false),
            (typed(schema, exclusive, "a number", Number::of)?, true),
        ];
        let bounds = candidates
            .into_iter()
            .filter_map(|(limit, exclusive)| Some(Bound { limit: limit?, exclusive }));
        let keep = |held: Bound, next: Bound| held.limit.compare(next.limit) == tighter;
        Built::Ok(bounds.reduce(|held, next| if keep(held, next) { held } else { next }))
    };
    let positive = |value| Number::of(value).filter(|n| n.compare(Number::Integer(0)).is_gt());
    Ok(NumberRules {
        min: tightest("minimum", "exclusiveMinimum", type_range.map(|r| r.0), Ordering::Greater)?,
        max: tightest("maximum", "exclusiveMaximum", type_range.map(|r| r.1), Ordering::Less)?,
        multiple_of: typed(schema, "multipleOf", "a number above 0", positive)?,
        type_range,
    })
}

fn string_rules(schema: &Object) -> Built<StringRules> {
    let format = schema.keyword("format").and_then(Value::as_str).and_then(Format::named);
    let pattern = typed(schema, "pattern", "a string", Value::as_str)?;
    Ok(StringRules {
        length: counts(schema, "minLength", "maxLength")?,
        pattern: pattern.map(Pattern::new).transpose()?,
        format: format.or(schema.has(mark::RUST_FORMAT).then_some(Format::OfTheType)),
    })
}
