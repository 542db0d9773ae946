//! The order in which inputs are refined and loaded.

use crate::entity::EntityType;
use crate::text::suggestion;
use crate::tool::{Declared, Input, Refiner};

pub(crate) struct Stage {
    pub(crate) input: String,
    pub(crate) refiner: Option<Refiner>,
    pub(crate) entity: Option<EntityType>,
    pub(crate) operations: Vec<&'static str>,
}

/// The inputs that are refined or loaded, each after those that it depends on.
pub(super) fn in_order(tool: &Declared, faults: &mut Vec<String>) -> Vec<Stage> {
    fn dependencies(input: &Input) -> impl Iterator<Item = &String> {
        input.refiner.iter().flat_map(|refiner| &refiner.depends_on)
    }
    let names = || tool.inputs.iter().map(|input| &*input.name);
    let is_staged = |input: &&Input| input.refiner.is_some() || input.entity_type().is_some();
    let mut waiting: Vec<_> = tool.inputs.iter().filter(is_staged).collect();
    for unknown in waiting
        .iter()
        .flat_map(|input| dependencies(input))
        .filter(|name| !names().any(|n| n == *name))
    {
        faults.push(format!(
            "a refiner depends on `{unknown}`, which is not an input{}",
            suggestion(unknown, names())
        ));
    }
    let mut stages = Vec::new();
    while !waiting.is_empty() {
        let is_waiting = |name: &String| waiting.iter().any(|input| input.name == *name);
        let Some(ready) = waiting.iter().position(|input| !dependencies(input).any(is_waiting))
        else {
            faults.push(format!("the refiner of `{}` is part of a cycle", waiting[0].name));
            break;
        };
        let input = waiting.remove(ready);
        stages.push(Stage {
            input: input.name.clone(),
            refiner: input.refiner.clone(),
            entity: input.entity_type(),
            operations: input.operations.clone(),
        });
    }
    stages
}
