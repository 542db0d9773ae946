//! Asks a server's authenticators, and tells a client that is turned away how to get further.

use anyhow::ensure;
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use serde_json::Value;
use tool_core::server::{has_apart_from_scopes, with_advice};
use tool_core::{Account, BoxFuture, Code, Definition, Failure, Registry};

use super::{Authenticator, ProtectedResource, resource, scopes};
use crate::http::reply::Refusal;

trait Boxed: Send + Sync {
    fn ask<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Option<Account>, Failure>>;
}

impl<A: Authenticator> Boxed for A {
    fn ask<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Option<Account>, Failure>> {
        Box::pin(self.authenticate(request))
    }
}

struct Way {
    authenticator: Box<dyn Boxed>,
    resource: Option<ProtectedResource>,
    trusts_scopes: bool,
}

#[derive(Default)]
pub(in crate::http) struct Callers {
    ways: Vec<Way>,
    pub(in crate::http) anonymous: Account,
    /// What a client is told to ask for when no tool says otherwise. Told nothing, it asks for all.
    pub(in crate::http) first_scope: Option<String>,
}

#[derive(Clone)]
pub(in crate::http) struct SignedIn {
    pub(in crate::http) account: Account,
    /// The place of the authenticator that knew the caller.
    way: Option<usize>,
}

impl Callers {
    pub(in crate::http) fn add(&mut self, authenticator: impl Authenticator) {
        self.ways.push(Way {
            resource: authenticator.protected_resource(),
            trusts_scopes: authenticator.trusts_scopes(),
            authenticator: Box::new(authenticator),
        });
    }

    pub(in crate::http) fn has_authenticator(&self) -> bool {
        !self.ways.is_empty()
    }

    fn resources(&self) -> impl Iterator<Item = &ProtectedResource> {
        self.ways.iter().filter_map(|way| way.resource.as_ref())
    }

    pub(in crate::http) fn takes_oauth_tokens(&self) -> bool {
        self.resources().next().is_some()
    }

    pub(in crate::http) fn metadata(&self) -> Option<Value> {
        resource::metadata(self.resources())
    }

    pub(in crate::http) fn metadata_path(&self) -> Option<String> {
        self.resources().next()?.metadata_path()
    }

    /// The name in the URL that clients are told to use.
    pub(in crate::http) fn public_host(&self) -> Option<String> {
        self.resources().next()?.host()
    }

    /// Fails if the metadata or a challenge would not be valid.
    pub(in crate::http) fn check(&self) -> anyhow::Result<()> {
        for resource in self.resources() {
            let first = self.resources().next().unwrap_or(resource);
            resource.check()?;
            ensure!(
                resource.resource == first.resource,
                "this server cannot be both `{}` and `{}`; give its one URL with `--public-url` or `Jwt::public_url`",
                first.resource,
                resource.resource
            );
        }
        let known: Vec<_> = self
            .resources()
            .flat_map(|resource| &resource.scopes)
            .map(|(name, _)| &**name)
            .collect();
        for scope in self.first_scope.iter().flat_map(|scopes| scopes.split(' ')) {
            ensure!(
                known.contains(&scope),
                "the first scope `{scope}` is none of this server's, which are {known:?}"
            );
        }
        Ok(())
    }

    pub(in crate::http) fn choose_first_scope(&mut self, registry: &Registry) {
        let harmless = || scopes::most_harmless(&self.resources().next()?.scopes, registry);
        if self.first_scope.is_none() {
            self.first_scope = harmless().map(str::to_owned);
        }
    }

    pub(in crate::http) async fn sign_in(&self, request: &Parts) -> Result<SignedIn, Refusal> {
        self.authenticate(request).await.map_err(|failure| match failure.code() {
            Code::Denied => {
                tracing::info!(target: "tool_serve", "a sign-in was refused: {failure}");
                self.unauthorized(failure, Some("invalid_token"), None)
            }
            _ => failure.into(),
        })
    }

    async fn authenticate(&self, request: &Parts) -> Result<SignedIn, Failure> {
        let credentials = request.headers.get_all(AUTHORIZATION).iter().count();
        if credentials > 1 {
            return Err(Failure::new(Code::Denied, "the request has two `Authorization` headers"));
        }
        for (index, way) in self.ways.iter().enumerate() {
            if let Some(account) = way.authenticator.ask(request).await? {
                return Ok(SignedIn { account, way: Some(index) });
            }
        }
        match credentials {
            0 => Ok(SignedIn { account: self.anonymous.clone(), way: None }),
            _ if self.takes_oauth_tokens() => {
                Err(Failure::new(Code::Denied, "the token is not valid, or is from another issuer"))
            }
            _ => Err(Failure::new(Code::Denied, "the token is not valid")),
        }
    }

    /// A failure of the gate as a response: a denial says how to sign in, or which scopes would help.
    pub(in crate::http) fn refusal(
        &self,
        failure: Failure,
        caller: &SignedIn,
        tool: Option<&Definition>,
    ) -> Refusal {
        if failure.code() != Code::Denied {
            return failure.into();
        }
        match tool.and_then(|tool| self.helpful_scopes(caller, tool)) {
            scope if caller.account.is_anonymous() => {
                self.unauthorized(failure, None, scope.as_deref())
            }
            Some(scope) => {
                let advice = format!("; sign in again with the scope `{scope}`");
                Refusal::from(with_advice(failure, &advice))
                    .challenging(self.challenge(Some("insufficient_scope"), Some(&scope)))
            }
            None => failure.into(),
        }
    }

    /// Whether this caller's token has scopes that could be too few.
    pub(in crate::http) fn has_scopes(&self, caller: &SignedIn) -> bool {
        self.way_of(caller)
            .and_then(|way| way.resource.as_ref())
            .is_some_and(|resource| !resource.scopes.is_empty())
    }

    /// For an anonymous caller, the way by which it would sign in.
    fn way_of(&self, caller: &SignedIn) -> Option<&Way> {
        if caller.account.is_anonymous() {
            return self.ways.iter().find(|way| way.resource.is_some());
        }
        self.ways.get(caller.way?)
    }

    /// The scopes with which a new token would hold the tool's permission, unless this one does.
    pub(in crate::http) fn helpful_scopes(
        &self,
        caller: &SignedIn,
        tool: &Definition,
    ) -> Option<String> {
        let account = &caller.account;
        let wanted = tool.access.permission.as_ref()?;
        if !account.is_anonymous() && wanted.is_held_by(account) {
            return None;
        }
        let way = self.way_of(caller)?;
        let can_have = |permission: &str| {
            account.is_anonymous()
                || way.trusts_scopes
                || has_apart_from_scopes(account, permission)
        };
        scopes::smallest_for(&way.resource.as_ref()?.scopes, wanted, can_have)
    }

    fn unauthorized(&self, failure: Failure, error: Option<&str>, scope: Option<&str>) -> Refusal {
        let challenge = self.challenge(error, scope.or(self.first_scope.as_deref()));
        Refusal::new(StatusCode::UNAUTHORIZED, failure).challenging(challenge)
    }

    fn challenge(&self, error: Option<&str>, scope: Option<&str>) -> String {
        let metadata = self.resources().next().and_then(ProtectedResource::metadata_url);
        let parameters =
            [("error", error), ("scope", scope), ("resource_metadata", metadata.as_deref())];
        let quoted =
            |(name, value): (&str, Option<&str>)| Some(format!("{name}={}", Value::from(value?)));
        let parameters: Vec<_> = parameters.into_iter().filter_map(quoted).collect();
        format!("Bearer {}", parameters.join(", ")).trim_end().to_owned()
    }
}
