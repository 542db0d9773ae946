//! JSON Web Tokens.

use std::collections::HashSet;

use axum::http::request::Parts;
use jsonwebtoken::dangerous::insecure_decode_claims;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, decode, decode_header};
use serde_json::Value;
use tool_core::{Account, Code, Failure, Policy};

use super::{Authenticator, JwtKeys, ProtectedResource, bearer, claims};

/// Seconds by which the issuer's clock may differ from ours.
const LEEWAY: u64 = 5;

/// Signs in the bearer of an issuer's token.
///
/// The account's rights come from the policy's `authenticated` role, from the roles in
/// [`roles_claim`](Self::roles_claim), and from `identify`. If the policy has scopes, those of the
/// token then narrow the rights. A scope never grants, since many issuers give any user any scope
/// that is asked for.
///
/// The account's name is `ISSUER#SUBJECT`, so a subject never becomes a local account. For several
/// issuers, give the server one of these for each.
#[derive(Debug)]
#[must_use]
pub struct Jwt {
    issuer: String,
    audience: String,
    keys: JwtKeys,
    policy: Policy,
    public_url: Option<String>,
    scope_prefix: String,
    roles_claim: Option<String>,
    tenant_claim: Option<String>,
    trusts_scopes: bool,
}

impl Jwt {
    /// Takes tokens that `issuer` made for `audience`. The policy has the roles and the scopes.
    pub fn new(issuer: &str, audience: &str, keys: JwtKeys, policy: &Policy) -> Self {
        // If the application has turned on the crate's other backend too, one must be chosen.
        let _ = jsonwebtoken::crypto::aws_lc::DEFAULT_PROVIDER.install_default();
        Self {
            issuer: issuer.into(),
            audience: audience.into(),
            keys,
            policy: policy.clone(),
            public_url: None,
            scope_prefix: String::new(),
            roles_claim: None,
            tenant_claim: None,
            trusts_scopes: false,
        }
    }

    /// Gives the account the policy's roles that this claim names, and ignores other names. The path
    /// may lead into objects, as `realm_access.roles` does.
    pub fn roles_claim(self, path: impl Into<String>) -> Self {
        Self { roles_claim: Some(path.into()), ..self }
    }

    /// Takes the tenant from the claim at this path, and refuses a token without it.
    pub fn tenant_claim(self, path: impl Into<String>) -> Self {
        Self { tenant_claim: Some(path.into()), ..self }
    }

    /// Lets a scope grant its permissions. That is safe only if the issuer gives a scope to none but
    /// those who are entitled to it.
    pub fn trust_scopes(self) -> Self {
        Self { trusts_scopes: true, ..self }
    }

    /// Sets the URL by which clients know this server, where that is not the audience.
    pub fn public_url(self, url: impl Into<String>) -> Self {
        Self { public_url: Some(url.into()), ..self }
    }

    /// Sets what clients must put before a scope's name to ask for it, such as Entra's `api://tools/`.
    pub fn scope_prefix(self, prefix: impl Into<String>) -> Self {
        Self { scope_prefix: prefix.into(), ..self }
    }

    fn account(&self, claims: Value) -> Result<Account, Failure> {
        let text = |path: &str| match claims::at(&claims, path) {
            Some(Value::String(text)) if !text.is_empty() => Ok(text.clone()),
            Some(Value::Number(id)) if !id.is_f64() => Ok(id.to_string()),
            _ => Err(invalid(&format!("it has no `{path}` that is text or an integer"))),
        };
        if claims.get("cnf").is_some() {
            return Err(invalid(
                "it is bound to a key (`cnf`), so it cannot be used as a bearer token",
            ));
        }
        let mut account = Account::named(format!("{}#{}", self.issuer, text("sub")?));
        if let Some(path) = &self.tenant_claim {
            account = account.in_tenant(text(path)?);
        }
        if let Some(path) =
            self.roles_claim.as_ref().filter(|path| claims::at(&claims, path).is_none())
        {
            tracing::info!(target: "tool_serve", "a token has no claim `{path}`, so it names no roles");
        }
        let named = self.roles_claim.iter().filter_map(|path| claims::at(&claims, path));
        let roles = named
            .flat_map(claims::texts)
            .filter(|name| self.policy.roles().any(|role| role == *name));
        let account = self.policy.with_roles(account, roles).map_err(Failure::internal)?;
        Ok(self.within_scopes(account, &claims).with_claims(claims))
    }

    fn within_scopes(&self, mut account: Account, claims: &Value) -> Account {
        if self.policy.scopes().next().is_none() || claims::is_an_applications_own(claims) {
            return account;
        }
        let held: Vec<_> = claims::scopes(claims).collect();
        let is_held = |scope: &str| {
            held.iter()
                .any(|held| *held == scope || held.strip_prefix(&self.scope_prefix) == Some(scope))
        };
        let scopes = self.policy.scopes().filter(|(scope, _)| is_held(scope));
        let covered: HashSet<&str> =
            scopes.flat_map(|(_, permissions)| permissions).map(String::as_str).collect();
        if self.trusts_scopes {
            account = account.grant(covered.iter().copied());
        }
        // A restricted account is no administrator, and some tools are closed to it.
        let narrows_nothing = !covered.is_empty()
            && self.policy.permissions().all(|(name, _)| covered.contains(name));
        if narrows_nothing { account } else { account.scoped_to(covered) }
    }

    /// Goes by what the token says of itself, which decides only who checks it.
    fn is_for_another_issuer(&self, token: &str) -> bool {
        insecure_decode_claims::<Value>(token)
            .is_ok_and(|claims| claims["iss"].as_str().is_some_and(|issuer| issuer != self.issuer))
    }
}

fn invalid(why: &str) -> Failure {
    Failure::new(Code::Denied, format!("the token is not valid: {why}"))
}

impl Authenticator for Jwt {
    async fn authenticate(&self, request: &Parts) -> Result<Option<Account>, Failure> {
        let Some((token, header)) =
            bearer(request).and_then(|token| Some((token, decode_header(token).ok()?)))
        else {
            return Ok(None);
        };
        if self.is_for_another_issuer(token) {
            return Ok(None);
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.validate_nbf = true;
        validation.leeway = LEEWAY;
        for key in self.keys.fitting(&header).await? {
            return match decode::<Value>(token, &key, &validation)
                .map_err(|error| error.into_kind())
            {
                Ok(token) => self.account(token.claims).map(Some),
                Err(ErrorKind::ExpiredSignature) => Err(invalid("it has expired")),
                Err(ErrorKind::ImmatureSignature) => Err(invalid("its time has not come")),
                Err(ErrorKind::InvalidIssuer) => Err(invalid("it is from another issuer")),
                Err(ErrorKind::InvalidAudience) => Err(invalid("it is for another audience")),
                Err(ErrorKind::MissingRequiredClaim(name)) => {
                    Err(invalid(&format!("it has no `{name}`")))
                }
                Err(_) => continue,
            };
        }
        Err(invalid("no known key has signed it"))
    }

    fn protected_resource(&self) -> Option<ProtectedResource> {
        let advertised = |(scope, permissions): (&str, &[String])| {
            (format!("{}{scope}", self.scope_prefix), permissions.to_vec())
        };
        Some(ProtectedResource {
            resource: self.public_url.as_ref().unwrap_or(&self.audience).clone(),
            issuer: self.issuer.clone(),
            scopes: self.policy.scopes().map(advertised).collect(),
        })
    }

    fn trusts_scopes(&self) -> bool {
        self.trusts_scopes
    }
}
