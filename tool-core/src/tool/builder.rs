//! Tools made at run time. `#[tool]` fills in the same builder.

use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::callback::{Prepare, Prepared, RuleAnswer, Run, Step, Verdict};
use super::declared::{Declared, Need};
use super::derivative::Derivative;
use super::input::Input;
use crate::access::Account;
use crate::call::Call;
use crate::context::Context;
use crate::definition::Operation;
use crate::result::{Output, ToolError};
use crate::sync::BoxFuture;

/// One tool, ready to join [`Tools`](crate::Tools). It can be called only through a registry.
#[derive(Clone)]
pub struct Tool {
    pub(crate) declared: Box<Declared>,
    pub(crate) prepare: Prepare,
}

impl Tool {
    /// Starts a tool without the macro. See [`ToolBuilder`].
    #[track_caller]
    pub fn builder(id: impl Into<String>, operation: Operation) -> ToolBuilder {
        let caller = std::panic::Location::caller();
        ToolBuilder::new(id.into(), operation, (caller.file(), caller.line()))
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tool").field("id", &self.declared.id).finish_non_exhaustive()
    }
}

/// Makes a tool from a schema and a closure. It is held to the same rules as an annotated one,
/// when the registry is built.
///
/// ```
/// use tool_core::{Account, Operation, Registry, Tool, json};
///
/// let double = Tool::builder("double", Operation::Transform)
///     .description("Doubles a number.")
///     .permission("do sums")
///     .input_schema(json!({"properties": {"n": {"type": "integer", "maximum": 99}}, "required": ["n"]}))
///     .run(|call| Ok(2 * call.get::<i64>("n")?));
///
/// let ada = Account::named("ada").grant(["do sums"]);
/// let done = Registry::new(double)?.call(&ada, "double", json!({"n": "21"}))?;
/// assert_eq!(done.outputs.get("result"), Some(42));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct ToolBuilder {
    /// Boxed, since every setter moves the builder.
    pub(crate) declared: Box<Declared>,
}

impl fmt::Debug for ToolBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ToolBuilder").field("id", &self.declared.id).finish_non_exhaustive()
    }
}

impl ToolBuilder {
    pub(crate) fn new(id: String, operation: Operation, location: (&'static str, u32)) -> Self {
        Self { declared: Box::new(Declared::new(id, operation, location)) }
    }

    pub(crate) fn set(mut self, change: impl FnOnce(&mut Declared)) -> Self {
        change(&mut self.declared);
        self
    }

    /// Names it for people. The default is the id in words.
    pub fn label(self, label: impl Into<String>) -> Self {
        self.set(|tool| tool.label = Some(label.into()))
    }

    /// Says what it does. Required.
    pub fn description(self, description: impl Into<String>) -> Self {
        self.set(|tool| tool.description = description.into())
    }

    /// Demands a permission: `"a"`, all of `"a, b"`, or any of `"a+b"`.
    ///
    /// If you call it again, the caller must hold both. The registry refuses a pair that could be
    /// written only by mixing `,` and `+`.
    pub fn permission(self, permission: impl Into<String>) -> Self {
        self.set(|tool| tool.rules.permissions.push(permission.into()))
    }

    /// Lets anyone call it.
    pub fn public(self) -> Self {
        self.set(|tool| tool.rules.public = true)
    }

    /// Adds a rule over the checked arguments. If there are several, all must allow.
    ///
    /// Beside a refiner, it is asked as soon as the inputs that it reads are checked, and so perhaps
    /// more than once. Pass on an error from [`Call::get`] with `?`.
    pub fn access<V: Verdict>(self, rule: impl Fn(&Call<'_>) -> V + Send + Sync + 'static) -> Self {
        self.set(|tool| {
            tool.rules
                .over_inputs
                .push(Arc::new(move |call| Step::Ready(Some(rule(call).into_access()))));
        })
    }

    /// Like [`access`](Self::access), for a rule that waits: `|call| Box::pin(async move { ... })`.
    pub fn access_async<V: Verdict + 'static>(
        self,
        rule: impl for<'a> Fn(&'a Call<'a>) -> BoxFuture<'a, V> + Send + Sync + 'static,
    ) -> Self {
        self.set(|tool| {
            tool.waits = true;
            tool.rules
                .over_inputs
                .push(Arc::new(move |call| Step::after(rule(call), V::into_access)));
        })
    }

    /// Adds a whole rule of your own, which stands in for the permission and decides listings too.
    /// If there are several, all must allow.
    pub fn gate<V: Verdict>(self, rule: impl Fn(&Account) -> V + Send + Sync + 'static) -> Self {
        self.set(|tool| {
            tool.rules
                .gates
                .push(Arc::new(move |call| Step::Ready(Some(rule(call.account()).into_access()))));
        })
    }

    /// Like [`gate`](Self::gate), for a rule that waits or needs state:
    /// `|context| Box::pin(async move { ... })`.
    pub fn gate_async<V: Verdict + 'static>(
        self,
        rule: impl for<'a> Fn(&'a Context) -> BoxFuture<'a, V> + Send + Sync + 'static,
    ) -> Self {
        self.set(|tool| {
            tool.waits = true;
            tool.rules
                .gates
                .push(Arc::new(move |call| Step::after(rule(call.context()), V::into_access)));
        })
    }

    /// Names this version of the `access` or `gate` closure, so that a catalog diff sees it change.
    pub fn rule_fingerprint(self, fingerprint: impl Into<String>) -> Self {
        self.set(|tool| tool.rules.fingerprints.push(fingerprint.into()))
    }

    /// Overrides whether clients should ask before they call it.
    pub fn destructive(self, destructive: bool) -> Self {
        self.set(|tool| tool.destructive = Some(destructive))
    }

    /// Overrides whether calling it twice is the same as calling it once.
    pub fn idempotent(self, idempotent: bool) -> Self {
        self.set(|tool| tool.idempotent = Some(idempotent))
    }

    /// Makes the gate demand an approval for each call.
    pub fn confirm(self, confirm: bool) -> Self {
        self.set(|tool| tool.confirm = confirm)
    }

    /// Limits how long a call may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set(|tool| tool.timeout = Some(timeout))
    }

    /// Limits how many calls of it may be in flight.
    pub fn max_in_flight(self, calls: usize) -> Self {
        self.set(|tool| tool.max_in_flight = Some(calls))
    }

    /// Gives it an icon, as `pack:icon`.
    pub fn icon(self, icon: impl Into<String>) -> Self {
        self.set(|tool| tool.icon = Some(icon.into()))
    }

    /// Adds a tag.
    pub fn tag(self, tag: impl Into<String>) -> Self {
        self.set(|tool| tool.tags.push(tag.into()))
    }

    /// Names the form that stands in for the generated `execute` or `configure` form.
    pub fn form(self, purpose: impl Into<String>, name: impl Into<String>) -> Self {
        self.set(|tool| _ = tool.forms.insert(purpose.into(), name.into()))
    }

    /// Adds a static prerequisite. The error is shown to callers as the reason. If there are several,
    /// all must be met.
    pub fn requirements<E: Display>(
        self,
        check: impl Fn(&Context) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        self.set(|tool| {
            tool.requirements.push(Arc::new(move |call| {
                Step::Ready(Some(check(call.context()).map_err(|reason| reason.to_string())))
            }));
        })
    }

    /// Turns it into one tool for each derivative, when the registry is built.
    pub fn deriver<D>(self, derive: impl Fn() -> D + Send + Sync + 'static) -> Self
    where
        D: IntoIterator<Item = Derivative>,
    {
        self.set(|tool| tool.deriver = Some(Arc::new(move || derive().into_iter().collect())))
    }

    /// Adds a typed input.
    pub fn input(self, input: Input) -> Self {
        self.set(|tool| tool.inputs.push(input))
    }

    /// Declares what `#[context] value: &T` does, for a closure that takes it with
    /// [`Call::data`].
    ///
    /// State that nobody provided then fails the registry, a resource opens before the arguments are
    /// read, and a caller who carries no user of this type is denied.
    pub fn needs<T: Sync + 'static>(self) -> Self {
        self.set(|tool| tool.needs.push(Need::of::<T>(false, false)))
    }

    /// Like [`needs`](Self::needs), for `Option<&T>`: the tool can do without it.
    pub fn needs_optional<T: Sync + 'static>(self) -> Self {
        self.set(|tool| tool.needs.push(Need::of::<T>(true, false)))
    }

    /// Describes all the inputs at once. The root is closed unless the schema says otherwise.
    pub fn input_schema(self, schema: impl Into<Value>) -> Self {
        self.set(|tool| tool.input_schema = Some(schema.into()))
    }

    /// Makes the returned value one output of this name.
    pub fn output(self, name: impl Into<String>) -> Self {
        self.set(|tool| tool.output.name = Some(name.into()))
    }

    /// Names the returned value for people.
    pub fn output_label(self, label: impl Into<String>) -> Self {
        self.set(|tool| tool.output.label = Some(label.into()))
    }

    /// Says what the returned value is, as `# Returns` does.
    pub fn output_description(self, description: impl Into<String>) -> Self {
        self.set(|tool| tool.output.description = Some(description.into()))
    }

    /// Describes the returned value, instead of its type doing so.
    pub fn output_schema(self, schema: impl Into<Value>) -> Self {
        self.set(|tool| tool.output.written = Some(schema.into()))
    }

    /// Finishes the tool with a plain closure.
    pub fn run<T: Output>(
        self,
        run: impl Fn(&Call<'_>) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> Tool {
        let run = Arc::new(run);
        self.set(|tool| tool.blocks = true).finish::<T>(move |call| {
            let run = run.clone();
            Run::Plain(Box::new(move || call.produce(run(call))))
        })
    }

    /// Finishes the tool with an async closure: `|call| Box::pin(async move { ... })`.
    pub fn run_async<T: Output + 'static>(
        self,
        run: impl for<'a> Fn(&'a Call<'a>) -> BoxFuture<'a, Result<T, ToolError>>
        + Send
        + Sync
        + 'static,
    ) -> Tool {
        let run = Arc::new(run);
        self.set(|tool| tool.waits = true).finish::<T>(move |call| {
            let run = run.clone();
            Run::Async(Box::pin(async move { call.produce(run(call).await) }))
        })
    }

    fn finish<T: Output>(
        self,
        body: impl for<'a> Fn(&'a Call<'a>) -> Run<'a> + Send + Sync + 'static,
    ) -> Tool {
        let mut declared = self.declared;
        declared.output.inferred = Some(T::schema);
        let prepare: Prepare = Arc::new(move |call| {
            Step::Ready(
                call.is_sound().then(|| Prepared { answer: RuleAnswer::NotAsked, run: body(call) }),
            )
        });
        Tool { declared, prepare }
    }
}
