//! Tools made at run time. `#[tool]` fills in the same builder.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::{
    Declared, DeclaredOutput, Derivative, Input, Prepare, Prepared, Rules, Run, Step, Tool, Verdict,
};
use crate::access::{Access, Account};
use crate::call::{Call, Context};
use crate::definition::Operation;
use crate::result::{Output, Produced, ToolError};
use crate::sync::BoxFuture;

type Rule = Arc<dyn Fn(&Call<'_>) -> Result<Access, ToolError> + Send + Sync>;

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
    rule: Option<Rule>,
}

impl ToolBuilder {
    pub(crate) fn new(id: String, operation: Operation, location: (&'static str, u32)) -> Self {
        let declared = Declared {
            id,
            operation,
            location,
            label: None,
            description: String::new(),
            destructive: None,
            idempotent: None,
            confirm: false,
            timeout: None,
            max_in_flight: None,
            icon: None,
            tags: Vec::new(),
            forms: BTreeMap::new(),
            rules: Rules::default(),
            requirements: None,
            inputs: Vec::new(),
            input_schema: None,
            narrowings: Vec::new(),
            output: DeclaredOutput::default(),
            needs: Vec::new(),
            data: Vec::new(),
            deriver: None,
            function: None,
            blocks: false,
            waits: false,
        };
        Self { declared: Box::new(declared), rule: None }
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
    pub fn permission(self, permission: impl Into<String>) -> Self {
        self.set(|tool| tool.rules.permission = permission.into())
    }

    /// Lets anyone call it.
    pub fn public(self) -> Self {
        self.set(|tool| tool.rules.public = true)
    }

    /// Adds a rule over the checked arguments. If there are several, all must allow.
    pub fn access<V: Verdict>(
        mut self,
        rule: impl Fn(&Call<'_>) -> V + Send + Sync + 'static,
    ) -> Self {
        let earlier = self.rule.take();
        self.rule = Some(Arc::new(move |call| {
            let earlier =
                earlier.as_ref().map_or(Ok(Access::allowed()), |earlier| earlier(call))?;
            if earlier.is_allowed() { rule(call).into_access() } else { Ok(earlier) }
        }));
        self.set(|tool| tool.rules.has_access_rule = true)
    }

    /// Sets a whole rule of your own, which stands in for the permission.
    pub fn gate<V: Verdict>(self, rule: impl Fn(&Account) -> V + Send + Sync + 'static) -> Self {
        self.set(|tool| {
            tool.rules.gate =
                Some(Arc::new(move |call| Step::Ready(Some(rule(call.account()).into_access()))));
        })
    }

    /// Names this version of the `access` or `gate` closure, so that a catalog diff sees it change.
    pub fn rule_fingerprint(self, fingerprint: impl Into<String>) -> Self {
        self.set(|tool| tool.rules.fingerprint = Some(fingerprint.into()))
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

    /// Adds a static prerequisite. The error is shown to callers as the reason.
    pub fn requirements<E: Display>(
        self,
        check: impl Fn(&Context) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        self.set(|tool| {
            tool.requirements = Some(Arc::new(move |call| {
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

    /// Describes all the inputs at once. The root is closed unless the schema says otherwise.
    pub fn input_schema(self, schema: impl Into<Value>) -> Self {
        self.set(|tool| tool.input_schema = Some(schema.into()))
    }

    /// Makes the returned value one output of this name.
    pub fn output(self, name: impl Into<String>) -> Self {
        self.set(|tool| tool.output.name = Some(name.into()))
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
            Run::Plain(Box::new(move || Produced::from_result(call, run(call))))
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
            Run::Async(Box::pin(async move { Produced::from_result(call, run(call).await) }))
        })
    }

    fn finish<T: Output>(
        self,
        body: impl for<'a> Fn(&'a Call<'a>) -> Run<'a> + Send + Sync + 'static,
    ) -> Tool {
        let Self { mut declared, rule } = self;
        declared.output.inferred = Some(T::schema);
        let prepare: Prepare = Arc::new(move |call| {
            let verdict = || rule.as_ref().filter(|_| !call.is_denied).map(|rule| rule(call));
            Step::Ready(call.is_sound().then(|| Prepared { verdict: verdict(), run: body(call) }))
        });
        Tool { declared, prepare }
    }
}

impl Produced {
    #[inline(always)]
    pub(crate) fn from_result<T: Output>(call: &Call<'_>, result: Result<T, ToolError>) -> Self {
        match result {
            Ok(value) => value.produce(call.context().registry.limits().bytes_out()),
            Err(error) => Self::failed(error),
        }
    }
}
