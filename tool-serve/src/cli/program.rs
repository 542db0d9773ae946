//! An app with its flags applied, and what each command needs of it.

use anyhow::Context;
use tool_core::server::require_permission;
use tool_core::{Account, Code, FaultKind, Policy, Preset, Registry, RegistryBuilder, Tools};

use super::args::Options;
use super::exit::{Exit, Stop};
use super::settings::Settings;
use super::terminal;
use crate::call::host::Host;
use crate::files::read_text;

pub(super) struct Program {
    pub(super) app: Settings,
    pub(super) options: Options,
    /// The account that the flags name.
    pub(super) named_caller: Account,
    /// That account as this process's one caller, who can hold handles without signing in.
    pub(super) caller: Account,
}

impl Program {
    pub(super) fn load(mut app: Settings, options: Options) -> Result<Self, Stop> {
        if let Some(path) = &options.policy {
            let policy =
                Policy::from_toml(&read_text(path)?).with_context(|| path.display().to_string())?;
            if policy.permissions().next().is_none() && policy.roles().next().is_none() {
                terminal::warning(&format!("{} defines no permission and no role", path.display()));
            }
            app.policy = Some(policy);
        }
        for path in &options.presets {
            let presets =
                Preset::from_toml(&read_text(path)?).with_context(|| path.display().to_string())?;
            // A file that a failed copy has left empty would silently unlock every input.
            if presets.is_empty() {
                return Err(anyhow::anyhow!("{} holds no `[[presets]]`", path.display()).into());
            }
            app.registry = app.registry.presets(presets);
        }
        if let Some(bytes) = options.max_input_bytes {
            app.registry = app.registry.limits(|limits| limits.argument_bytes = bytes);
        }
        let account = match (&app.policy, &options.account) {
            (Some(policy), Some(name)) => policy.account(name)?,
            (Some(policy), None) => policy.anonymous(),
            (None, name) => name.as_ref().map_or_else(Account::anonymous, Account::named),
        };
        if let Some(policy) = &app.policy {
            for permission in &options.grant {
                require_permission(policy, permission.trim())?;
            }
        }
        let mut named_caller = account.grant(options.grant.iter().map(|name| name.trim()));
        if let Some(locale) = &options.locale {
            named_caller = named_caller.with_locale(locale);
        }
        let caller = named_caller.clone().with_session(uuid::Uuid::new_v4());
        Ok(Self { app, options, named_caller, caller })
    }

    fn take_registry(&mut self) -> RegistryBuilder {
        std::mem::replace(&mut self.app.registry, Registry::builder(Tools::new()))
    }

    pub(super) fn change_registry(
        &mut self,
        change: impl FnOnce(RegistryBuilder) -> RegistryBuilder,
    ) {
        self.app.registry = change(self.take_registry());
    }

    pub(super) fn policy(&self) -> Option<&Policy> {
        self.app.policy.as_ref()
    }

    /// The tools without their state.
    pub(super) fn definitions(&self) -> Result<Registry, Stop> {
        self.app.registry.clone().build_without_state().map_err(|error| self.unbuildable(error))
    }

    /// The tools with their state, ready to be called by a caller who is now complete.
    pub(super) async fn connect(&mut self) -> Result<Registry, Stop> {
        let mut registry = self.take_registry();
        if let Some(setup) = self.app.setup.take() {
            registry = setup(registry).await.map_err(Stop::failure)?;
        }
        let registry = registry.build().map_err(|error| self.unbuildable(error))?;
        if let Some(identify) = &self.app.identify
            && !self.caller.is_anonymous()
        {
            self.caller = identify.complete(&self.caller, &registry).await.map_err(|failure| {
                let exit =
                    if failure.code() == Code::Denied { Exit::Denied } else { Exit::Failure };
                Stop(exit, failure.to_string())
            })?;
        }
        Ok(registry)
    }

    fn unbuildable(&self, error: tool_core::BuildError) -> Stop {
        let is_the_files_fault = !self.options.presets.is_empty()
            && error.faults().iter().any(|fault| fault.kind == FaultKind::Preset);
        Stop(if is_the_files_fault { Exit::Usage } else { Exit::Failure }, error.to_string())
    }

    pub(super) fn host(&self, registry: Registry) -> Host {
        let Settings { name, version, description, icons, .. } = &self.app;
        let host =
            Host::new(registry).named(name, version).icons(icons.clone()).exact(self.options.exact);
        match description {
            Some(description) => host.description(description),
            None => host,
        }
    }

    /// How to get past a denial.
    pub(super) fn denial_hint(&self, registry: &Registry, tool: &str) -> String {
        let permission = registry.definition(tool).and_then(|tool| tool.access.permission.as_ref());
        let caller = self.caller.name().map_or("anonymous".into(), |name| format!("`{name}`"));
        let Some(permission) = permission.filter(|wanted| !wanted.is_held_by(&self.caller)) else {
            if registry.definition(tool).is_some_and(|tool| tool.access.needs_user) {
                return format!(
                    "the caller is {caller}; choose with `--as NAME` one to whom the program's `App::identify` gives a user"
                );
            }
            return format!(
                "the caller is {caller}; choose another with `--as NAME`, or add permissions with `--grant`"
            );
        };
        let missing = permission.names().iter().filter(|name| !self.caller.has(name));
        let grants = missing.take(if permission.needs_all() { usize::MAX } else { 1 });
        let grants: Vec<_> =
            grants.map(|name| format!("--grant {}", crate::present::shell::quote(name))).collect();
        format!(
            "the caller is {caller}; add `{}`, or choose an account with `--as NAME`",
            grants.join(" ")
        )
    }
}
