//! JSON Web Tokens.

use axum::http::request::Parts;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, decode, decode_header};
use serde_json::Value;
use tool_core::{Account, Code, Failure, Policy};

use super::{Authenticator, JwtKeys, ProtectedResource, bearer};

/// Seconds by which the issuer's clock may differ from ours.
const LEEWAY: u64 = 5;

/// Signs in the bearer of an issuer's token, with the permissions that its scopes give.
///
/// The account's name is `ISSUER#SUBJECT`, so a subject never becomes a local account.
#[derive(Debug)]
#[must_use]
pub struct Jwt {
    resource: ProtectedResource,
    keys: JwtKeys,
    tenant_claim: Option<String>,
}

impl Jwt {
    /// Takes tokens that `issuer` made for `audience`, this server's URL. The policy has the scopes.
    pub fn new(issuer: &str, audience: &str, keys: JwtKeys, policy: &Policy) -> Self {
        // If the application has turned on the crate's other backend too, one must be chosen.
        let _ = jsonwebtoken::crypto::aws_lc::DEFAULT_PROVIDER.install_default();
        let scopes = policy
            .scopes()
            .map(|(scope, permissions)| (scope.to_owned(), permissions.to_vec()))
            .collect();
        Self {
            resource: ProtectedResource {
                resource: audience.into(),
                issuer: issuer.into(),
                scopes,
            },
            keys,
            tenant_claim: None,
        }
    }

    /// Takes the tenant from this claim, and refuses a token without it.
    pub fn tenant_claim(self, claim: impl Into<String>) -> Self {
        Self { tenant_claim: Some(claim.into()), ..self }
    }

    fn account(&self, claims: &Value) -> Result<Account, Failure> {
        let claim = |name: &str| {
            claims[name]
                .as_str()
                .filter(|text| !text.is_empty())
                .ok_or_else(|| invalid(&format!("it has no `{name}`")))
        };
        // Issuers differ over the claim's name, and over whether it is a list.
        let listed = [&claims["scope"], &claims["scp"]].into_iter();
        let listed = listed.flat_map(|scopes| {
            scopes.as_array().map_or(std::slice::from_ref(scopes), Vec::as_slice)
        });
        let held: Vec<_> =
            listed.filter_map(Value::as_str).flat_map(str::split_whitespace).collect();
        let given = self.resource.scopes.iter().filter(|(scope, _)| held.contains(&&**scope));
        let account = Account::named(format!("{}#{}", self.resource.issuer, claim("sub")?));
        let account = account.grant(given.flat_map(|(_, permissions)| permissions));
        self.tenant_claim
            .iter()
            .try_fold(account, |account, name| Ok(account.in_tenant(claim(name)?)))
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
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.resource.issuer]);
        validation.set_audience(&[&self.resource.resource]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.validate_nbf = true;
        validation.leeway = LEEWAY;
        for key in self.keys.fitting(&header).await? {
            return match decode::<Value>(token, &key, &validation)
                .map_err(|error| error.into_kind())
            {
                Ok(token) => self.account(&token.claims).map(Some),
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
        Some(self.resource.clone())
    }
}
