//! The application's own step between sign-in and a call, where it completes the account.

use std::sync::Arc;
use std::time::Duration;

use tool_core::server::{expose, under_token_of};
use tool_core::{Account, BoxFuture, Code, Failure, Registry, ToolError};

/// It runs before the call's own deadline begins.
const TIME_LIMIT: Duration = Duration::from_secs(10);

type Loader =
    dyn Fn(Account, Registry) -> BoxFuture<'static, Result<Account, ToolError>> + Send + Sync;

#[derive(Clone)]
pub(crate) enum Identify {
    AtOnce(Arc<dyn Fn(Account) -> Account + Send + Sync>),
    Waiting(Arc<Loader>),
}

impl Identify {
    pub(crate) fn waiting<F>(
        identify: impl Fn(Account, Registry) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Account, ToolError>> + Send + 'static,
    {
        Self::Waiting(Arc::new(move |account, registry| Box::pin(identify(account, registry))))
    }

    /// Whatever account comes back stays within the scopes of the token that signed in.
    pub(crate) async fn complete(
        &self,
        signed_in: &Account,
        registry: &Registry,
    ) -> Result<Account, Failure> {
        let account = match self {
            Self::AtOnce(identify) => identify(signed_in.clone()),
            Self::Waiting(identify) => {
                let loading = identify(signed_in.clone(), registry.clone());
                let Ok(loaded) = tokio::time::timeout(TIME_LIMIT, loading).await else {
                    tracing::error!(target: "tool_serve", "`identify_async` took longer than {TIME_LIMIT:?}");
                    return Err(Failure::new(
                        Code::Unavailable,
                        "the caller could not be identified in time",
                    ));
                };
                loaded.map_err(|error| expose(registry, &error))?
            }
        };
        Ok(under_token_of(account, signed_in))
    }
}
