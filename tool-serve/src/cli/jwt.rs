//! The flags of `serve` for tokens from issuers.

use anyhow::{Context, bail, ensure};
use clap::Args;
use tool_core::Policy;

use super::program::Program;
use super::terminal;
use crate::http::{Jwt, JwtKeys, Server};

#[derive(Args, Debug)]
#[command(
    next_help_heading = "JSON Web Tokens (with several issuers, give a flag once for all, or once for each in order)"
)]
pub(super) struct JwtFlags {
    /// Take tokens from this issuer; repeatable
    #[arg(long, value_name = "URL", requires_all = ["jwt_audience", "jwt_keys"])]
    jwt_issuer: Vec<String>,
    /// What a token's `aud` must name; mostly this server's URL
    #[arg(long, value_name = "AUDIENCE", requires = "jwt_issuer")]
    jwt_audience: Vec<String>,
    /// The issuer's JWKS, JWK or public key in PEM
    #[arg(long, value_name = "FILE_OR_URL", requires = "jwt_issuer")]
    jwt_keys: Vec<String>,
    /// The claim that names the user's roles in the policy, such as realm_access.roles
    #[arg(long, value_name = "PATH", requires = "jwt_issuer")]
    jwt_roles_claim: Vec<String>,
    /// The claim that names the tenant
    #[arg(long, value_name = "PATH", requires = "jwt_issuer")]
    jwt_tenant_claim: Vec<String>,
    /// What clients put before a scope to ask for it, such as api://tools/
    #[arg(long, value_name = "PREFIX", requires = "jwt_issuer")]
    jwt_scope_prefix: Vec<String>,
    /// Let scopes grant, since the issuer gives one only to those entitled to it
    #[arg(long, value_name = "ISSUER", requires = "jwt_issuer", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    jwt_trust_scopes: Vec<String>,
    /// The scopes that clients ask for at first [default: the most harmless one]
    #[arg(long, value_name = "SCOPES", requires = "jwt_issuer")]
    jwt_first_scope: Option<String>,
    /// The URL by which clients know this server [default: the audience]
    #[arg(long, value_name = "URL", requires = "jwt_issuer")]
    public_url: Option<String>,
}

impl JwtFlags {
    pub(super) fn apply(&self, mut server: Server, program: &Program) -> anyhow::Result<Server> {
        self.check_issuers()?;
        let policy = program.policy().cloned().unwrap_or_default();
        for (index, issuer) in self.jwt_issuer.iter().enumerate() {
            let has_a_source_of_rights =
                self.value("roles-claim", &self.jwt_roles_claim, index)?.is_some()
                    || self.trusts_scopes_of(issuer)
                    || program.app.identify.is_some()
                    || policy.roles().any(|role| role == "authenticated");
            if !has_a_source_of_rights {
                terminal::warning(&format!(
                    "a token from {issuer} gives no permissions, since a scope only narrows them; add `--jwt-roles-claim`, an `authenticated` role, or `--jwt-trust-scopes`"
                ));
            }
            server = server.authenticator(self.authenticator(index, &policy)?);
        }
        if let Some(scope) = &self.jwt_first_scope {
            server = server.first_scope(scope);
        }
        Ok(server)
    }

    fn check_issuers(&self) -> anyhow::Result<()> {
        for (index, issuer) in self.jwt_issuer.iter().enumerate() {
            ensure!(
                !self.jwt_issuer[..index].contains(issuer),
                "`--jwt-issuer {issuer}` is given twice"
            );
        }
        for trusted in &self.jwt_trust_scopes {
            ensure!(
                self.jwt_issuer.contains(trusted)
                    || (trusted.is_empty() && self.jwt_issuer.len() == 1),
                "say whose scopes are trusted, with `--jwt-trust-scopes=ISSUER` for one of {}",
                self.jwt_issuer.join(", ")
            );
        }
        Ok(())
    }

    fn trusts_scopes_of(&self, issuer: &str) -> bool {
        self.jwt_trust_scopes.iter().any(|trusted| trusted.is_empty() || trusted == issuer)
    }

    /// A flag's value for the issuer at `index`. An empty one is none.
    fn value<'a>(
        &self,
        flag: &str,
        given: &'a [String],
        index: usize,
    ) -> anyhow::Result<Option<&'a str>> {
        let value = match given {
            [] => return Ok(None),
            [for_all] => for_all,
            each if each.len() == self.jwt_issuer.len() => &each[index],
            _ => bail!("give `--jwt-{flag}` once, or once for each `--jwt-issuer`"),
        };
        Ok(Some(&**value).filter(|value| !value.is_empty()))
    }

    fn authenticator(&self, index: usize, policy: &Policy) -> anyhow::Result<Jwt> {
        let issuer = &self.jwt_issuer[index];
        // One issuer's keys would otherwise sign in the other's name, by a slip.
        ensure!(
            self.jwt_keys.len() == self.jwt_issuer.len(),
            "give `--jwt-keys` once for each `--jwt-issuer`"
        );
        let keys = &self.jwt_keys[index];
        let keys = if keys.contains("://") { JwtKeys::url(keys) } else { JwtKeys::file(keys) };
        let audience = self
            .value("audience", &self.jwt_audience, index)?
            .context("`--jwt-audience` is empty")?;
        let mut jwt = Jwt::new(issuer, audience, keys.context("`--jwt-keys`")?, policy);
        if let Some(path) = self.value("roles-claim", &self.jwt_roles_claim, index)? {
            jwt = jwt.roles_claim(path);
        }
        if let Some(path) = self.value("tenant-claim", &self.jwt_tenant_claim, index)? {
            jwt = jwt.tenant_claim(path);
        }
        if let Some(prefix) = self.value("scope-prefix", &self.jwt_scope_prefix, index)? {
            jwt = jwt.scope_prefix(prefix);
        }
        if let Some(url) = &self.public_url {
            jwt = jwt.public_url(url);
        }
        Ok(if self.trusts_scopes_of(issuer) { jwt.trust_scopes() } else { jwt })
    }
}
