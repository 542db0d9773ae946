use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header, encode, get_current_timestamp};
use rcgen::KeyPair;
use serde_json::{Value, json};
use tool_serve::http::axum::{self, Router, routing::get};

use crate::clients::{Served, call, eventually, file_of, fixture, list};

const ISSUER: &str = "https://login.example";
const AUDIENCE: &str = "https://tools.example/mcp";

struct Issuer(KeyPair, &'static str);

impl Issuer {
    fn new(key_id: &'static str) -> Self {
        Self(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).expect("a key"), key_id)
    }

    fn key(&self) -> EncodingKey {
        EncodingKey::from_ec_pem(self.0.serialize_pem().as_bytes()).expect("a key")
    }

    fn jwks(&self) -> String {
        let mut jwk = json!(Jwk::from_encoding_key(&self.key(), Algorithm::ES256).expect("a JWK"));
        jwk["kid"] = self.1.into();
        json!({"keys": [{"kty": "unknown"}, jwk]}).to_string()
    }

    fn token(&self, changes: Value) -> String {
        let mut header = Header::new(Algorithm::ES256);
        header.kid = Some(self.1.into());
        encode(&header, &claims(changes), &self.key()).expect("a token")
    }
}

fn claims(changes: Value) -> serde_json::Map<String, Value> {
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

fn serve(keys: impl std::fmt::Display, flags: &str) -> Served {
    Served::start(&format!(
        "--jwt-issuer {ISSUER} --jwt-audience {AUDIENCE} --jwt-keys {keys} {flags}"
    ))
}

#[test]
fn a_bad_token_never_becomes_anonymous() {
    for server in [Served::bare(""), Served::bare("--as rea"), Served::start("")] {
        for credentials in ["Bearer wrong", "Bearer", "Basic cmVhOng="] {
            let client = server.with("authorization", credentials);
            let statuses = [
                client.call("whoami", ""),
                client.get("/tools"),
                client.get("/"),
                client.modern(list(1)),
            ];
            assert_eq!(statuses.map(|answer| answer.status), [401; 4]);
        }
    }
}

#[test]
fn a_minted_token_signs_in_once_its_hash_is_in_the_policy() {
    let minted: Value =
        serde_json::from_slice(&fixture("token rea --json").output().unwrap().stdout).unwrap();
    let policy = file_of(format!("[accounts.rea]\ntokens = [{}]", minted["hash"]));
    let server = Served::bare(&format!("--policy {}", policy.path().display()));
    let whoami = |key: &str| server.bearing(minted[key].as_str().unwrap()).call("whoami", "");
    assert_eq!(
        (&whoami("token").json()["outputs"]["result"][0], whoami("hash").status),
        (&json!("rea"), 401)
    );
    assert_eq!(fixture("token nobody").output().unwrap().status.code(), Some(2));
}

#[test]
fn a_jwt_gives_what_its_scopes_give_and_no_local_account() {
    let issuer = Issuer::new("a");
    let keys = file_of(issuer.0.public_key_pem());
    let server = serve(keys.path().display(), "--jwt-tenant-claim org");
    let reader = server.bearing(&issuer.token(json!({"org": "north"})));
    assert_eq!(
        reader.call("whoami", "").json()["outputs"]["result"],
        json!([format!("{ISSUER}#wri"), "north", null])
    );
    assert_eq!(
        [
            reader.call("read_note", json!({"id": 1})).status,
            reader.call("diary", json!({"owner": "wri"})).status
        ],
        [200, 403]
    );
    for denied in [reader.call("wipe", ""), reader.modern(call(1, "wipe", json!({})))] {
        assert!(
            denied.status == 403
                && denied
                    .header("www-authenticate")
                    .contains(r#"error="insufficient_scope", scope="notes:write""#)
        );
    }
    assert_eq!(
        server
            .bearing(&issuer.token(json!({"org": "north", "scope": null, "scp": ["notes:write"]})))
            .call("wipe", "")
            .status,
        200
    );
    assert_eq!(server.bearing(&issuer.token(json!({}))).call("whoami", "").status, 401);
    assert_eq!(server.as_("rea").call("for_rea", "").status, 200);
}

#[test]
fn a_jwt_with_any_fault_is_refused() {
    let issuer = Issuer::new("a");
    let keys = file_of(issuer.jwks());
    let server = serve(keys.path().display(), "");
    let now = get_current_timestamp();
    let faults = [
        json!({"exp": now - 30}),
        json!({"exp": null}),
        json!({"exp": "never"}),
        json!({"nbf": now + 300}),
        json!({"iss": "https://other.example"}),
        json!({"iss": null}),
        json!({"aud": "https://other.example"}),
        json!({"aud": null}),
        json!({"aud": []}),
        json!({"sub": ""}),
    ];
    let good = issuer.token(json!({}));
    let confused = encode(
        &Header::new(Algorithm::HS256),
        &claims(json!({})),
        &EncodingKey::from_secret(issuer.0.public_key_pem().as_bytes()).unwrap(),
    );
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", good.split('.').nth(1).unwrap());
    for token in faults.map(|fault| issuer.token(fault)).into_iter().chain([
        Issuer::new("a").token(json!({})),
        confused.unwrap(),
        unsigned,
    ]) {
        let answer = server.bearing(&token).call("whoami", "");
        assert!(
            answer.status == 401 && answer.header("www-authenticate").contains("invalid_token"),
            "{token}: {answer:?}"
        );
    }
    assert_eq!(server.bearing(&good).call("whoami", "").status, 200);
}

#[test]
fn an_mcp_client_is_told_where_to_sign_in() {
    let keys = file_of(Issuer::new("a").jwks());
    let server = serve(keys.path().display(), "");
    let asked = server.modern(list(1));
    let path = "/.well-known/oauth-protected-resource/mcp";
    assert_eq!(
        (asked.status, asked.header("www-authenticate")),
        (401, &*format!("Bearer resource_metadata=\"https://tools.example{path}\""))
    );
    let metadata = server.get(path).json();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(AUDIENCE), &json!([ISSUER]))
    );
    assert_eq!(metadata["scopes_supported"], json!(["notes:read", "notes:write"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn keys_at_a_url_rotate() {
    let old = Issuer::new("old");
    let new = Issuer::new("new");
    let (publish, published) = tokio::sync::watch::channel(old.jwks());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(
            listener,
            Router::new().route("/", get(async move || published.borrow().clone())),
        )
        .into_future(),
    );
    let server = serve(url, "--rate-limit 0");
    let status =
        |issuer: &Issuer| server.bearing(&issuer.token(json!({}))).call("whoami", "").status;
    assert_eq!([status(&old), status(&new)], [200, 401]);
    publish.send_replace(new.jwks());
    eventually(|| status(&new) == 200);
    assert_eq!(status(&old), 401);
}
