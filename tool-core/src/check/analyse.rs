//! What follows from the nodes as a whole: loops, possible types, union tags and secrets.

use super::node::{Compiled, Node, NodeId, Tag, Types};

/// Schemas that apply to one value may refer to each other only so deeply; it bounds the stack.
const MAX_CHAIN: usize = 24;

pub(super) fn analyse(schema: &mut Compiled) -> Result<(), String> {
    let mut heights = vec![None; schema.nodes.len()];
    for id in 0..schema.nodes.len() {
        settle_types(schema, id, 0, &mut heights)?;
    }
    for id in 0..schema.nodes.len() {
        let unions = schema.nodes[id].logic.iter().flat_map(|logic| &logic.unions);
        let tags: Vec<_> = unions.map(|union| tag_of(schema, &union.branches)).collect();
        let unions = schema.nodes[id].logic.iter_mut().flat_map(|logic| &mut logic.unions);
        for (union, tag) in unions.zip(tags) {
            union.tag = tag;
        }
    }
    spread_secrets(&mut schema.nodes);
    Ok(())
}

/// Gives the length of the longest chain of schemas that starts at `id`.
fn settle_types(
    schema: &mut Compiled,
    id: NodeId,
    depth: usize,
    heights: &mut [Option<usize>],
) -> Result<usize, String> {
    if depth + heights[id].unwrap_or(0) > MAX_CHAIN {
        return Err(format!("references form a loop, or a chain of more than {MAX_CHAIN}"));
    }
    if let Some(height) = heights[id] {
        return Ok(height);
    }
    let mut height = 0;
    for other in schema.nodes[id].beside() {
        height = height.max(1 + settle_types(schema, other, depth + 1, heights)?);
    }
    heights[id] = Some(height);
    schema.nodes[id].possible = possible_types(schema, &schema.nodes[id]);
    schema.nodes[id].ruled = ruled_types(&schema.nodes[id]);
    schema.nodes[id].is_plain =
        schema.nodes[id].logic.is_none() && schema.nodes[id].choices.is_empty();
    Ok(height)
}

fn possible_types(schema: &Compiled, node: &Node) -> Types {
    let mut possible = node.types;
    for choices in &node.choices {
        let types = choices.values.iter().map(|at| Types::of(schema.constants.token(*at)));
        let types = types.fold(Types::NONE, Types::or);
        // A very large whole number counts as a fraction when it is written as a float.
        let as_floats = choices.values.iter().any(|at| {
            matches!(schema.constants.get(*at).view(), crate::json::View::Number(number)
                if number.as_integer().is_none_or(|integer| integer.abs() >= 1 << 53))
        });
        possible = possible.and(if as_floats { types.or(Types::NUMBER) } else { types });
    }
    let possible_of = |id: &NodeId| schema.nodes[*id].possible;
    if let Some(logic) = &node.logic {
        possible = logic.all.iter().map(possible_of).fold(possible, Types::and);
        for union in &logic.unions {
            let any_branch = union.branches.iter().map(possible_of).fold(Types::NONE, Types::or);
            possible = possible.and(any_branch);
        }
    }
    possible
}

fn ruled_types(node: &Node) -> Types {
    let rules = [
        (node.logic.is_some() || !node.choices.is_empty(), Types::ANY),
        (node.number.is_some(), Types::NUMBER),
        (node.string.is_some(), Types::STRING),
        (node.array.is_some(), Types::ARRAY),
        (node.object.is_some(), Types::OBJECT),
    ];
    rules.into_iter().filter(|(has, _)| *has).fold(Types::NONE, |all, (_, types)| all.or(types))
}

fn tag_of(schema: &Compiled, branches: &[NodeId]) -> Option<Tag> {
    let tag_value = |branch: NodeId, key: &str| {
        let node = schema.resolved(branch);
        let property = node.object.as_ref()?.property(key)?;
        let [value] = schema.resolved(property.node?).choices.first()?.values[..] else {
            return None;
        };
        let is_certain = property.required && node.types == Types::OBJECT;
        schema.constants.get(value).as_str().filter(|_| is_certain).map(Box::<str>::from)
    };
    let first = schema.resolved(*branches.first()?).object.as_ref()?;
    first.properties.iter().find_map(|property| {
        let values = branches.iter().map(|branch| tag_value(*branch, &property.name));
        let values: Vec<_> = values.collect::<Option<_>>()?;
        let distinct: foldhash::HashSet<_> = values.iter().collect();
        (distinct.len() == values.len()).then(|| Tag { key: property.name.clone(), values })
    })
}

fn spread_secrets(nodes: &mut [Node]) {
    let mut changed = nodes.iter().any(|node| node.secret);
    while std::mem::take(&mut changed) {
        for id in (0..nodes.len()).rev() {
            let mut related = nodes[id].beside().into_iter().chain(nodes[id].below());
            let holds = nodes[id].secret || related.any(|other| nodes[other].holds_secret);
            changed |= holds != nodes[id].holds_secret;
            nodes[id].holds_secret = holds;
        }
    }
}
