//! The keys that sign tokens, read again as their issuer rotates them.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{DecodingKey, Header};
use serde_json::Value;
use tool_core::{Code, Failure};
use ureq::Agent;
use ureq::http::{Uri, header::LOCATION};
use ureq::tls::{RootCerts, TlsConfig};

use super::resource::is_loopback;
use crate::files::read_text;

/// A token with an unknown key has the keys read again, but no more often than this.
const RETRY: Duration = Duration::from_secs(10);
const REFRESH: Duration = Duration::from_mins(10);
/// Keys that could not be read again for this long may have been revoked.
const STALE: Duration = Duration::from_hours(1);

/// The keys of a [`Jwt`](super::Jwt): a JWKS document, one JWK, or a public key in PEM.
pub struct JwtKeys {
    read: Arc<dyn Fn() -> anyhow::Result<String> + Send + Sync>,
    known: Arc<RwLock<(Vec<Key>, Instant)>>,
    last_attempt: Arc<tokio::sync::Mutex<Instant>>,
}

struct Key {
    id: Option<String>,
    algorithm: Option<String>,
    key: DecodingKey,
}

impl JwtKeys {
    /// From the text itself.
    pub fn text(text: impl Into<String>) -> anyhow::Result<Self> {
        let text = text.into();
        Self::new(move || Ok(text.clone()))
    }

    /// From a file, which is read again as keys rotate.
    pub fn file(path: impl Into<PathBuf>) -> anyhow::Result<Self> {
        let path = path.into();
        Self::new(move || read_text(&path))
    }

    /// From an `https` URL, or `http` on loopback. The server's certificate is checked against the
    /// system's store. The first fetch blocks.
    pub fn url(url: &str) -> anyhow::Result<Self> {
        let url: Uri = url.parse()?;
        let is_local = is_loopback(&url);
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = Agent::config_builder().tls_config(tls).https_only(!is_local).max_redirects(0);
        let config = if is_local { config.proxy(None) } else { config };
        let agent = config.timeout_global(Some(Duration::from_secs(5))).build().new_agent();
        Self::new(move || fetch(&agent, &url).with_context(|| format!("cannot fetch {url}")))
    }

    fn new(
        read: impl Fn() -> anyhow::Result<String> + Send + Sync + 'static,
    ) -> anyhow::Result<Self> {
        let known = Arc::new((parse(&read()?)?, Instant::now()).into());
        Ok(Self { read: Arc::new(read), known, last_attempt: Arc::new(Instant::now().into()) })
    }

    /// The keys that may have signed a token with this header.
    pub(super) async fn fitting(&self, header: &Header) -> Result<Vec<DecodingKey>, Failure> {
        let (mut keys, mut age) = self.known_to_fit(header);
        if keys.is_empty() || age > REFRESH {
            self.begin_reading();
        }
        if keys.is_empty() || age >= STALE {
            drop(self.last_attempt.lock().await);
            (keys, age) = self.known_to_fit(header);
        }
        let unavailable =
            || Failure::new(Code::Unavailable, "the keys that sign tokens cannot be read");
        (age < STALE).then_some(keys).ok_or_else(unavailable)
    }

    fn known_to_fit(&self, header: &Header) -> (Vec<DecodingKey>, Duration) {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        let fits = |key: &&Key| {
            key.key.family() == header.alg.family()
                && key.algorithm.as_ref().is_none_or(|name| name.parse() == Ok(header.alg))
                && (key.id.is_none() || header.kid.is_none() || key.id == header.kid)
        };
        (known.0.iter().filter(fits).map(|key| key.key.clone()).collect(), known.1.elapsed())
    }

    /// On a thread of its own, which holds `last_attempt` meanwhile, so no client can abandon it.
    fn begin_reading(&self) {
        let due =
            self.last_attempt.clone().try_lock_owned().ok().filter(|last| last.elapsed() >= RETRY);
        let Some(mut last_attempt) = due else { return };
        let read = self.read.clone();
        let known = self.known.clone();
        tokio::task::spawn_blocking(move || {
            match read().and_then(|text| parse(&text)) {
                Ok(keys) => {
                    *known.write().unwrap_or_else(PoisonError::into_inner) = (keys, Instant::now());
                }
                Err(error) => {
                    tracing::error!(target: "tool_serve", "the token keys were not refreshed: {error:#}");
                }
            }
            *last_attempt = Instant::now();
        });
    }
}

fn fetch(agent: &Agent, url: &Uri) -> anyhow::Result<String> {
    let mut response = agent.get(url).call()?;
    if response.status().is_redirection() {
        let target = response.headers().get(LOCATION).and_then(|target| target.to_str().ok());
        bail!(
            "it redirects ({}) to {:?}, and keys are taken only from the URL that is given",
            response.status().as_u16(),
            target.unwrap_or("")
        );
    }
    Ok(response.body_mut().read_to_string()?)
}

fn parse(text: &str) -> anyhow::Result<Vec<Key>> {
    const KINDS: &str = "the token keys are not a JWKS document, a JWK, or a public key in PEM";
    if text.contains("-----BEGIN") {
        let readers =
            [DecodingKey::from_rsa_pem, DecodingKey::from_ec_pem, DecodingKey::from_ed_pem];
        let key = readers
            .iter()
            .find_map(|read| read(text.as_bytes()).ok())
            .filter(|_| !text.contains("PRIVATE KEY"));
        return Ok(vec![Key { id: None, algorithm: None, key: key.context(KINDS)? }]);
    }
    let document: Value = serde_json::from_str(text).context(KINDS)?;
    let listed = document["keys"].as_array().map_or(std::slice::from_ref(&document), Vec::as_slice);
    // A set may also hold keys for encryption, or of kinds that we do not know.
    let signing = |listed: &Value| {
        let jwk: Jwk = serde_json::from_value(listed.clone()).ok()?;
        let key = DecodingKey::from_jwk(&jwk)
            .ok()
            .filter(|_| jwk.common.public_key_use != Some(PublicKeyUse::Encryption))?;
        Some(Key {
            id: jwk.common.key_id,
            algorithm: listed["alg"].as_str().map(str::to_owned),
            key,
        })
    };
    let keys: Vec<_> = listed.iter().filter_map(signing).collect();
    ensure!(!keys.is_empty(), KINDS);
    Ok(keys)
}

impl std::fmt::Debug for JwtKeys {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("JwtKeys").finish_non_exhaustive()
    }
}
