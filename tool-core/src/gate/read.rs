//! Reads the arguments: presets, conversion and validation, then entities and refiners.

use serde_json::Value;

use super::arguments::Checked;
use super::entities;
use super::look_up::Found;
use super::open::Opened;
use super::refine::Refining;
use super::rulings::Rulings;
use crate::call::Call;
use crate::check::Reading;
use crate::result::Failure;

/// Arguments that have been checked as far as they can be.
///
/// They may have violations. Those are reported by the next phase, together with what the
/// parameters' own types object to, so that one retry can fix everything.
pub(super) struct Read<'a> {
    found: &'a Found<'a>,
    pub(super) arguments: Checked<'a>,
    /// The rules that had to be decided before a refiner ran.
    pub(super) rulings: Rulings,
}

impl<'a> Read<'a> {
    #[inline]
    pub(super) fn found(&self) -> &'a Found<'a> {
        self.found
    }

    #[inline]
    pub(super) fn as_call(&self) -> Call<'_> {
        self.arguments.as_call(&self.found.context, self.found.entry)
    }

    /// As far as the declared schema goes.
    #[inline(always)]
    fn declared(opened: Opened<'a>) -> Result<Self, Failure> {
        let found = opened.found();
        let settings = found.settings();
        let reading = Reading {
            exact: found.options.exact,
            conceals: found.context.is_nested(),
            depth: settings.limits.depth(),
        };
        let mut arguments = Checked::new(settings, &found.arguments, reading)?;
        arguments.check(settings, found.entry)?;
        Ok(Self { found, arguments, rulings: Rulings::default() })
    }

    /// Loads the entities that wait for no refiner.
    async fn load_entities(&mut self) -> Result<(), Failure> {
        let stages = &self.found.entry.stages;
        for stage in &stages.refiners {
            if self.arguments.value_of(&stage.input).is_some() {
                self.arguments.unchecked.unrefined.push(&stage.input);
            }
        }
        for stage in &stages.entities {
            entities::load(self.found, stage, &mut self.arguments).await?;
        }
        Ok(())
    }

    async fn load_and_refine(&mut self) -> Result<(), Failure> {
        self.load_entities().await?;
        if self.arguments.unchecked.unrefined.is_empty() {
            return Ok(());
        }
        let mut refining = Refining { found: self.found, arguments: &mut self.arguments };
        if refining.pass_rules(&mut self.rulings).await? {
            refining.check_the_rest().await?;
        }
        Ok(())
    }
}

#[inline]
pub(super) async fn read(opened: Opened<'_>) -> Result<Read<'_>, Failure> {
    let mut read = Read::declared(opened)?;
    if !read.found.entry.stages.is_empty() {
        Box::pin(read.load_and_refine()).await?;
    }
    Ok(read)
}

/// Reads arguments that may be incomplete, and gives the input schema as the refiners narrow it.
/// Until every rule can be decided, that is the declared schema.
pub(super) async fn read_so_far(opened: Opened<'_>) -> Result<Value, Failure> {
    let mut read = Read::declared(opened)?;
    let found = read.found;
    let mut schema = found.entry.definition.input_schema.clone();
    if found.entry.stages.refiners.is_empty() {
        return Ok(schema);
    }
    read.load_entities().await?;
    let mut refining = Refining { found, arguments: &mut read.arguments };
    if refining.pass_rules(&mut read.rulings).await? {
        refining.narrow(&mut schema).await?;
    }

    // What is missing, or wrong in an input that no refiner reads, can still be put right later.
    let dependencies = refining.dependencies();
    let given: Vec<_> =
        dependencies.filter(|input| read.arguments.value_of(input).is_some()).collect();
    let mut violations = std::mem::take(&mut read.arguments.unchecked.violations);
    violations.retain(|violation| given.iter().any(|input| violation.concerns(input)));
    if !violations.is_empty() {
        return Err(Failure::invalid(violations));
    }
    match read.rulings.denial {
        Some(denial) => Err(denial),
        None => Ok(schema),
    }
}
