//! What every way in shares.

use std::time::Duration;

use tool_core::Registry;

use crate::icons::Icons;

/// A registry or view, and how it is offered.
#[derive(Clone, Debug)]
#[must_use]
pub struct Host {
    pub(crate) registry: Registry,
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) description: Option<String>,
    pub(crate) icons: Icons,
    pub(crate) exact: bool,
    pub(crate) timeout: Option<Duration>,
}

impl Host {
    /// Offers a registry with conversion on and a deadline of 60 seconds for each call.
    pub fn new(registry: Registry) -> Self {
        Self {
            registry,
            name: "tools".into(),
            version: "0.0.0".into(),
            description: None,
            icons: Icons::default(),
            exact: false,
            timeout: Some(Duration::from_secs(60)),
        }
    }

    /// Names the service to clients.
    pub fn named(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), ..self }
    }

    /// Says what the service is for. Models read it as the server's instructions.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Provides the icon packs that tools refer to.
    pub fn icons(self, icons: Icons) -> Self {
        Self { icons, ..self }
    }

    /// Turns conversion of arguments off.
    pub fn exact(self, exact: bool) -> Self {
        Self { exact, ..self }
    }

    /// Sets the deadline of calls whose tool has no `timeout` of its own.
    pub fn timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }
}

impl From<Registry> for Host {
    fn from(registry: Registry) -> Self {
        Self::new(registry)
    }
}
