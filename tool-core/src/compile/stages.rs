//! The inputs that need the application's code before they count as checked: entities, which are
//! loaded, and inputs with a refiner.

use std::collections::BTreeMap;

use super::fault::{FaultKind, Faults};
use super::presets::Presets;
use crate::entity::EntityType;
use crate::text::suggestion;
use crate::tool::{Declared, Refiner};

pub(crate) struct Stages {
    pub(crate) entities: Vec<EntityStage>,
    /// Each after those that it depends on.
    pub(crate) refiners: Vec<RefinerStage>,
}

pub(crate) struct EntityStage {
    pub(crate) input: String,
    pub(crate) entity: EntityType,
    pub(crate) operations: Vec<&'static str>,
}

pub(crate) struct RefinerStage {
    pub(crate) input: String,
    pub(crate) refiner: Refiner,
}

impl Stages {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.entities.is_empty() && self.refiners.is_empty()
    }

    pub(crate) fn entity(&self, input: &str) -> Option<&EntityStage> {
        self.entities.iter().find(|stage| stage.input == input)
    }

    pub(crate) fn refiner(&self, input: &str) -> Option<&RefinerStage> {
        self.refiners.iter().find(|stage| stage.input == input)
    }

    /// Each refined input with those that it depends on, without the ones that a preset hides.
    pub(super) fn published(&self, presets: &Presets) -> BTreeMap<String, Vec<String>> {
        let is_visible = |name: &&String| !presets.lock.contains_key(*name);
        let mut published = BTreeMap::new();
        for RefinerStage { input, refiner } in &self.refiners {
            if is_visible(&input) {
                published.insert(
                    input.clone(),
                    refiner.depends_on.iter().filter(is_visible).cloned().collect(),
                );
            }
        }
        published
    }
}

pub(super) fn in_order(tool: &Declared, faults: &mut Faults) -> Stages {
    let names = || tool.inputs.iter().map(|input| &*input.name);
    let mut entities = Vec::new();
    let mut waiting = Vec::new();
    for input in &tool.inputs {
        if let Some(entity) = input.entity_type() {
            entities.push(EntityStage {
                input: input.name.clone(),
                entity,
                operations: input.operations.clone(),
            });
        }
        let Some((refiner, others)) = input.refiners.split_first() else { continue };
        if !others.is_empty() {
            faults.add(
                FaultKind::Input,
                format!("`{}` has two refiners; join them in one", input.name),
            );
        }
        for dependency in &refiner.depends_on {
            if !names().any(|name| name == dependency) {
                let near = suggestion(dependency, names());
                let message =
                    format!("a refiner depends on `{dependency}`, which is not an input{near}");
                faults.add(FaultKind::Input, message);
            }
        }
        waiting.push(RefinerStage { input: input.name.clone(), refiner: refiner.clone() });
    }

    let mut refiners = Vec::new();
    while let Some(first) = waiting.first() {
        let is_waiting = |name: &String| waiting.iter().any(|stage| stage.input == *name);
        let Some(ready) =
            waiting.iter().position(|stage| !stage.refiner.depends_on.iter().any(is_waiting))
        else {
            faults.add(
                FaultKind::Input,
                format!("the refiner of `{}` is part of a cycle", first.input),
            );
            break;
        };
        refiners.push(waiting.remove(ready));
    }
    Stages { entities, refiners }
}
