//! What a server publishes so that OAuth clients can find their way to a token (RFC 9728).

use anyhow::{Context, ensure};
use axum::http::Uri;
use serde_json::{Value, json};

pub(in crate::http) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// What RFC 9728 has a server publish.
#[derive(Clone, Debug)]
pub struct ProtectedResource {
    /// This server's URL, as its clients know it.
    pub resource: String,
    /// The URL of whoever issues its tokens.
    pub issuer: String,
    /// Each scope, by the name that clients ask for, with the permissions that it covers.
    pub scopes: Vec<(String, Vec<String>)>,
}

impl ProtectedResource {
    /// Fails if clients would reject the metadata.
    pub(super) fn check(&self) -> anyhow::Result<()> {
        check_url(&self.issuer)
            .with_context(|| format!("the issuer `{}` cannot be published", self.issuer))?;
        check_url(&self.resource).with_context(|| {
            format!(
                "`{}` cannot be published as this server's URL (if it is only the tokens' audience, give the URL with `--public-url` or `Jwt::public_url`)",
                self.resource
            )
        })?;
        for (scope, _) in &self.scopes {
            let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
            ensure!(
                !scope.is_empty() && scope.bytes().all(is_allowed),
                "no client can ask for the scope `{scope}`: a scope is ASCII, without spaces, quotes or backslashes"
            );
        }
        Ok(())
    }

    pub(super) fn metadata_url(&self) -> Option<String> {
        let url: Uri = self.resource.parse().ok()?;
        Some(format!("{}://{}{}", url.scheme()?, url.authority()?, self.metadata_path()?))
    }

    pub(super) fn host(&self) -> Option<String> {
        Some(self.resource.parse::<Uri>().ok()?.host()?.to_owned())
    }

    pub(super) fn metadata_path(&self) -> Option<String> {
        Some(format!(
            "{METADATA_PATH}{}",
            self.resource.parse::<Uri>().ok()?.path().trim_end_matches('/')
        ))
    }
}

/// One document for all issuers. `None` if there is none.
pub(super) fn metadata<'a>(
    resources: impl Iterator<Item = &'a ProtectedResource>,
) -> Option<Value> {
    let resources: Vec<_> = resources.collect();
    let mut scopes = Vec::new();
    for (scope, _) in resources.iter().flat_map(|resource| &resource.scopes) {
        if !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
    Some(json!({
        "resource": resources.first()?.resource,
        "authorization_servers": resources.iter().map(|resource| &resource.issuer).collect::<Vec<_>>(),
        "scopes_supported": scopes,
        "bearer_methods_supported": ["header"],
    }))
}

pub(super) fn is_loopback(url: &Uri) -> bool {
    matches!(url.host(), Some("127.0.0.1" | "localhost" | "[::1]"))
}

fn check_url(text: &str) -> anyhow::Result<()> {
    let is_secure = |url: &Uri| match url.scheme_str() {
        Some("https") => true,
        Some("http") => is_loopback(url),
        _ => false,
    };
    ensure!(
        text.parse().is_ok_and(|url| is_secure(&url)),
        "it must be an `https` URL, or `http` on loopback"
    );
    ensure!(!text.contains(['?', '#']), "it must have no query or fragment");
    Ok(())
}
