use jsonwebtoken::{Algorithm, EncodingKey, Header, encode, get_current_timestamp};
use serde_json::{Value, json};

use crate::clients::{Served, call, file_of, fixture, list, refusal_to_serve};
use crate::issuers::{AUDIENCE, ISSUER, Issuer, claims, serve};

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
fn a_jwt_gives_what_its_scopes_give_if_they_are_trusted_and_no_local_account() {
    let issuer = Issuer::new("a");
    let keys = file_of(issuer.0.public_key_pem());
    let server = serve(keys.path().display(), "--jwt-tenant-claim org --jwt-trust-scopes");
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
    let numbered = server.bearing(&issuer.token(json!({"org": 7}))).with("host", "tools.example");
    assert_eq!(numbered.call("whoami", "").json()["outputs"]["result"][1], "7");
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
        json!({"cnf": {"jkt": "a thumbprint"}}),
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
        (
            401,
            &*format!(
                "Bearer scope=\"notes:read\", resource_metadata=\"https://tools.example{path}\""
            )
        )
    );
    let metadata = server.get(path).json();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(AUDIENCE), &json!([ISSUER]))
    );
    assert_eq!(metadata["scopes_supported"], json!(["notes:read", "notes:write"]));
}

#[test]
fn two_issuers_work_side_by_side_each_with_its_own_keys_and_settings() {
    const OTHER: &str = "https://partner.example";
    let [ours, theirs] = [Issuer::new("a"), Issuer::new("a")];
    let [our_keys, their_keys] = [&ours, &theirs].map(|issuer| file_of(issuer.jwks()));
    let flags = format!(
        "--jwt-roles-claim roles --jwt-issuer {OTHER} --jwt-keys {} --jwt-roles-claim '' --jwt-trust-scopes={OTHER}",
        their_keys.path().display()
    );
    let server = serve(our_keys.path().display(), &flags);
    let status = |issuer: &Issuer, claims| {
        server.bearing(&issuer.token(claims)).call("read_note", json!({"id": 1})).status
    };
    assert_eq!([status(&ours, json!({"roles": ["reader"]})), status(&ours, json!({}))], [200, 403]);
    assert_eq!(status(&theirs, json!({"iss": OTHER})), 200);
    assert_eq!(status(&theirs, json!({"iss": OTHER, "scope": "", "roles": ["reader"]})), 403);
    assert_eq!([status(&theirs, json!({})), status(&ours, json!({"iss": OTHER}))], [401; 2]);
    assert_eq!(
        server.get("/.well-known/oauth-protected-resource").json()["authorization_servers"],
        json!([ISSUER, OTHER])
    );
}

#[test]
fn settings_that_clients_would_reject_or_that_are_ambiguous_are_refused_at_start() {
    let keys = file_of(Issuer::new("a").jwks());
    let keys = format!("--jwt-keys {}", keys.path().display());
    let usual = format!("--jwt-issuer {ISSUER} --jwt-audience {AUDIENCE}");
    let second = format!("{usual} --jwt-issuer https://other.example");
    for (flags, cause) in [
        (format!("--jwt-issuer {ISSUER} --jwt-audience 6e74172b-be56"), "`--public-url`"),
        (format!("--jwt-issuer {ISSUER} --jwt-audience api://tools"), "an `https` URL"),
        (format!("--jwt-issuer login --jwt-audience {AUDIENCE}"), "the issuer `login`"),
        (format!("{usual} --public-url http://tools.example"), "an `https` URL"),
        (format!("{usual} --public-url https://tools.example/#mcp"), "no query or fragment"),
        (format!("{usual} --jwt-scope-prefix 'my api/'"), "without spaces"),
        (format!("{usual} --jwt-first-scope notes:raed"), "`notes:raed` is none"),
        (second.clone(), "`--jwt-keys` once for each"),
        (format!("{second} {keys} --jwt-trust-scopes"), "whose scopes"),
        (format!("{second} {keys} --jwt-audience https://else.example"), "cannot be both"),
        (format!("{usual} --trust-proxy nginx"), "the proxy `nginx`"),
    ] {
        let said = refusal_to_serve(&format!("{flags} {keys}"));
        assert!(said.contains(cause), "{flags}: {said}");
    }
}
