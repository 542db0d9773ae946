//! Inputs whose schema depends on other inputs.
//!
//! A refiner is the application's code, and what it gives may be private, such as the accounts of
//! the person whom another input names. So the rules are decided first, and a refiner speaks to the
//! caller only once all of them have allowed. Before that it runs only if a rule reads its input,
//! and the caller then learns no more than whether their value fits.

use serde_json::Value;

use super::arguments::Checked;
use super::entities;
use super::look_up::{Found, missing_state};
use super::rulings::{Rulings, Standing};
use crate::check::{Compiled, Reading, Violation, compile};
use crate::compile::RefinerStage;
use crate::result::Failure;
use crate::schema;
use crate::text::pointer;

pub(super) struct Refining<'r, 'a> {
    pub(super) found: &'a Found<'a>,
    pub(super) arguments: &'r mut Checked<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Audience {
    /// Every rule has allowed, so violations quote the refined schema.
    Allowed,
    Undecided,
}

impl<'a> Refining<'_, 'a> {
    /// Whether every rule allows. It refines just the inputs that they need in order to say.
    pub(super) async fn pass_rules(&mut self, rulings: &mut Rulings) -> Result<bool, Failure> {
        loop {
            let wanted = match rulings.decide_early(self.found, self.arguments).await? {
                Standing::Allowed => return Ok(true),
                Standing::NotAllowed => return Ok(false),
                Standing::Waiting(wanted) => wanted,
            };
            // If one of them can never be had, refining the others would only answer guesses.
            let next: Option<Vec<_>> =
                wanted.iter().map(|input| self.first_step_towards(input)).collect();
            let Some(&[stage, ..]) = next.as_deref() else { return Ok(false) };
            if let Some(schema) = self.ask_refiner(stage).await? {
                self.check(stage, schema, Audience::Undecided).await?;
            }
        }
    }

    /// Checks every input that is left, as far as its dependencies are sound.
    pub(super) async fn check_the_rest(&mut self) -> Result<(), Failure> {
        for stage in &self.found.entry.stages.refiners {
            if self.awaits_check(stage)
                && self.has_dependencies(stage)
                && let Some(schema) = self.ask_refiner(stage).await?
            {
                self.check(stage, schema, Audience::Allowed).await?;
            }
        }
        Ok(())
    }

    /// Narrows `published` by every refiner that has its dependencies.
    pub(super) async fn narrow(&mut self, published: &mut Value) -> Result<(), Failure> {
        for stage in &self.found.entry.stages.refiners {
            if !self.has_dependencies(stage) {
                continue;
            }
            let Some(schema) = self.ask_refiner(stage).await? else { continue };
            if let Some(declared) = published["properties"].get_mut(&stage.input) {
                schema::intersect(declared, schema::embed_written(schema.clone(), &stage.input));
            }
            if self.awaits_check(stage) && self.dependencies().any(|input| input == stage.input) {
                self.check(stage, schema, Audience::Allowed).await?;
            }
        }
        Ok(())
    }

    /// The inputs that some refiner reads.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let stages = self.found.entry.stages.refiners.iter();
        stages.flat_map(|stage| &stage.refiner.depends_on).map(String::as_str)
    }

    fn awaits_check(&self, stage: &RefinerStage) -> bool {
        let unchecked = &self.arguments.unchecked;
        unchecked.unrefined.contains(&&*stage.input) && !unchecked.is_at_fault(&stage.input)
    }

    fn has_dependencies(&self, stage: &RefinerStage) -> bool {
        !stage.refiner.depends_on.iter().any(|input| self.arguments.unchecked.includes(input))
    }

    /// The refiner to run next so that this input gets checked. `None` if it never can be.
    fn first_step_towards(&self, input: &str) -> Option<&'a RefinerStage> {
        let stage =
            self.found.entry.stages.refiner(input).filter(|stage| self.awaits_check(stage))?;
        match stage.refiner.depends_on.iter().find(|input| self.arguments.unchecked.includes(input))
        {
            Some(dependency) => self.first_step_towards(dependency),
            None => Some(stage),
        }
    }

    /// `None` if the type of a dependency objects to its value, which is then a violation.
    async fn ask_refiner(&mut self, stage: &RefinerStage) -> Result<Option<Value>, Failure> {
        let call = self.arguments.as_refiners_call(&self.found.context, self.found.entry);
        let refined = (stage.refiner.refine)(&call).value().await;
        let objections = call.take_objections();
        match refined {
            Some(Ok(schema)) => Ok(Some(schema)),
            // Always masked: the caller's input is not what failed.
            Some(Err(error)) => {
                Err(Failure::internal(format!("the refiner of `{}` failed: {error}", stage.input)))
            }
            None if objections.is_empty() => Err(missing_state()),
            None => {
                self.arguments.unchecked.violations.extend(objections);
                Ok(None)
            }
        }
    }

    /// Holds an input against its refined schema, and then loads it if it is an entity.
    async fn check(
        &mut self,
        stage: &'a RefinerStage,
        schema: Value,
        audience: Audience,
    ) -> Result<(), Failure> {
        let input = &*stage.input;
        let mut violations = self.violations(input, schema)?;
        if audience == Audience::Undecided && !violations.is_empty() {
            violations =
                vec![Violation::new(pointer([input]), "is not a value that it can have here")];
        }
        self.arguments.unchecked.violations.extend(violations);
        self.arguments.unchecked.unrefined.retain(|other| *other != input);
        match self.found.entry.stages.entity(input) {
            Some(entity) => Box::pin(entities::load(self.found, entity, self.arguments)).await,
            None => Ok(()),
        }
    }

    /// Converts the input by its refined schema, and gives what is still wrong with it.
    fn violations(&mut self, input: &str, mut schema: Value) -> Result<Vec<Violation>, Failure> {
        let entry = self.found.entry;
        let inputs = &entry.signature.inputs;
        let arguments = &mut *self.arguments;
        let (Some(value), Some(declared)) = (arguments.value_of(input), inputs.property(input))
        else {
            return Ok(Vec::new());
        };
        if inputs.holds_secret(input) && schema.is_object() {
            schema["writeOnly"] = true.into();
        }
        let refined = compile(&schema).map_err(|cause| {
            Failure::internal(format!("the refined schema of `{input}`: {cause}"))
        })?;
        let is_optional = !entry.definition.requires(input)
            && !entry.fallbacks.iter().any(|fallback| fallback.input == input);
        if is_optional && !arguments.reading.exact && refined.means_absent(Compiled::ROOT, value) {
            arguments.remove(input);
            return Ok(Vec::new());
        }

        let at = value.position;
        let reading =
            Reading { depth: arguments.reading.depth.saturating_sub(1), ..arguments.reading };
        let mut violations = refined.check(Compiled::ROOT, &mut arguments.tape, at, reading);
        if violations.is_empty() {
            // Conversion may have changed the value, and a refiner can only narrow.
            violations = inputs.violations(declared, arguments.tape.get(at), reading);
        }
        Ok(violations.into_iter().map(|violation| violation.within(input)).collect())
    }
}
