//! What every way in shares.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tool_core::server::{longest_call, screen};
use tool_core::{Account, Failure, Listed, Registry};

use super::places::Places;
use crate::present::icons::Icons;

/// A little under the 512 threads of tokio's blocking pool, so that no plain `fn` waits for one.
pub(crate) const CALLS_IN_FLIGHT: u32 = 500;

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
    pub(crate) places: Arc<Places>,
    pub(crate) is_shutting_down: Arc<AtomicBool>,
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
            places: Places::new(CALLS_IN_FLIGHT),
            is_shutting_down: Arc::default(),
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

    /// Limits the calls in flight, of all callers together. The default is 500.
    pub fn max_in_flight(self, calls: u32) -> Self {
        Self { places: Places::new(calls), ..self }
    }

    /// Makes `/readyz` fail from now on, for this host and its clones. Call it when an application
    /// that has mounted the routes begins to shut down.
    pub fn announce_shutdown(&self) {
        self.is_shutting_down.store(true, Ordering::Relaxed);
    }

    /// The tool that a call is for, if the caller may try it. A refusal is that of the call.
    pub(crate) async fn screen(&self, caller: &Account, tool: &str) -> Result<Listed, Failure> {
        screen(
            self.registry.request(caller, tool, ()).timeout(self.timeout.unwrap_or(Duration::MAX)),
        )
        .await
    }

    /// Waits until no call is in flight, abandoned ones included, or as long as a call may take.
    /// Gives whether they all ended.
    pub(crate) async fn drained(&self) -> bool {
        let longest = longest_call(&self.registry, self.timeout.unwrap_or(Duration::MAX));
        let all_ended = tokio::time::timeout(longest, self.places.all_free()).await.is_ok();
        if !all_ended {
            tracing::warn!(target: "tool_serve", "stopping without the calls that are past their deadline and have not returned");
        }
        all_ended
    }
}

impl From<Registry> for Host {
    fn from(registry: Registry) -> Self {
        Self::new(registry)
    }
}
