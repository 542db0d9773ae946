//! Stand-ins for the servers that issue tokens.

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header, encode, get_current_timestamp};
use rcgen::KeyPair;
use serde_json::{Value, json};

use crate::clients::Served;

pub const ISSUER: &str = "https://login.example";
pub const AUDIENCE: &str = "https://tools.example/mcp";

pub struct Issuer(pub KeyPair, &'static str);

impl Issuer {
    pub fn new(key_id: &'static str) -> Self {
        Self(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).expect("a key"), key_id)
    }

    fn key(&self) -> EncodingKey {
        EncodingKey::from_ec_pem(self.0.serialize_pem().as_bytes()).expect("a key")
    }

    pub fn jwks(&self) -> String {
        let mut jwk = json!(Jwk::from_encoding_key(&self.key(), Algorithm::ES256).expect("a JWK"));
        jwk["kid"] = self.1.into();
        json!({"keys": [{"kty": "unknown"}, jwk]}).to_string()
    }

    pub fn token(&self, changes: Value) -> String {
        let mut header = Header::new(Algorithm::ES256);
        header.kid = Some(self.1.into());
        encode(&header, &claims(changes), &self.key()).expect("a token")
    }
}

/// The usual claims with these changes, where a null removes one.
pub fn claims(changes: Value) -> serde_json::Map<String, Value> {
    let usual = json!({"iss": ISSUER, "aud": AUDIENCE, "sub": "wri", "exp": get_current_timestamp() + 600, "scope": "notes:read other"});
    let mut claims: serde_json::Map<_, _> = [usual, changes]
        .iter()
        .flat_map(Value::as_object)
        .flatten()
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    claims.retain(|_, value| !value.is_null());
    claims
}

pub fn serve(keys: impl std::fmt::Display, flags: &str) -> Served {
    Served::start(&format!(
        "--jwt-issuer {ISSUER} --jwt-audience {AUDIENCE} --jwt-keys {keys} {flags}"
    ))
}
