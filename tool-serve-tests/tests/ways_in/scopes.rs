//! Rights come from roles, a scope narrows them, and a challenge asks for as little as will do.

use serde_json::{Value, json};
use tool_core::{Operation, Policy, Registry, Tool};
use tool_serve::http::{Jwt, JwtKeys, Server};

use crate::clients::{Answer, Client, Served, call, file_of, initialize, list};
use crate::issuers::{AUDIENCE, ISSUER, Issuer, serve};
use crate::mounted::serving;

/// The claims for these roles and scopes.
type Shape = fn(Value, &[&str]) -> Value;

fn served(issuer: &Issuer, flags: &str) -> Served {
    serve(file_of(issuer.jwks()).path().display(), flags)
}

/// The statuses of a read and of a write.
fn may(client: &Client) -> [u16; 2] {
    [client.call("read_note", json!({"id": 1})).status, client.call("wipe", "").status]
}

fn scope_in(answer: &Answer) -> Option<&str> {
    answer.header("www-authenticate").split_once(r#"scope=""#)?.1.split('"').next()
}

#[test]
fn each_issuers_shape_of_token_gets_its_roles_within_its_scopes() {
    let auth0 = |roles, scopes: &[&str]| json!({"sub": "auth0|1", "aud": [AUDIENCE, "https://login.example/userinfo"], "scope": scopes.join(" "), "https://example.com/roles": roles});
    let auth0_rbac =
        |roles, scopes: &[&str]| json!({"scope": scopes.join(" "), "permissions": roles});
    let keycloak = |roles, scopes: &[&str]| json!({"typ": "Bearer", "scope": format!("profile {}", scopes.join(" ")), "realm_access": {"roles": roles}});
    let entra = |roles, scopes: &[&str]| json!({"ver": "2.0", "oid": "1", "scope": null, "scp": scopes.join(" "), "roles": roles});
    let okta = |roles, scopes: &[&str]| json!({"uid": "00u1", "scope": null, "scp": scopes, "groups": roles});
    let shapes: [(&str, Shape); 5] = [
        ("https://example.com/roles", auth0),
        ("permissions", auth0_rbac),
        ("realm_access.roles", keycloak),
        ("roles", entra),
        ("groups", okta),
    ];
    let issuer = Issuer::new("a");
    for (path, shape) in shapes {
        let server = served(&issuer, &format!("--jwt-roles-claim {path}"));
        let may = |role, scopes| {
            may(&server.bearing(&issuer.token(shape(json!(["Everyone", role]), scopes))))
        };
        let both = &["notes:read", "notes:write"];
        assert_eq!(may("writer", both), [200, 200], "{path}");
        assert_eq!(may("reader", both), [200, 403], "{path}");
        assert_eq!(may("unknown", both), [403, 403], "{path}");
        assert_eq!(may("administrator", &["notes:read"]), [200, 403], "{path}");
        assert_eq!(may("administrator", &[]), [403, 403], "{path}");
    }
}

#[test]
fn a_scope_grants_nothing_by_default_and_the_operator_is_told() {
    let issuer = Issuer::new("a");
    let server = served(&issuer, "");
    let token = issuer.token(json!({"scope": "notes:read notes:write", "roles": ["writer"]}));
    assert_eq!(may(&server.bearing(&token)), [403, 403]);
    assert!(server.log().contains("gives no permissions"));
}

#[test]
fn only_a_token_whose_scopes_cover_everything_is_an_administrators() {
    let issuer = Issuer::new("a");
    let server = served(&issuer, "--jwt-roles-claim roles");
    let roles_page = |scope| {
        server
            .bearing(&issuer.token(json!({"scope": scope, "roles": "administrator"})))
            .get("/explorer/access")
            .status
    };
    assert_eq!([roles_page("notes:read notes:write"), roles_page("notes:write")], [200, 403]);
}

#[test]
fn entra_has_its_own_audience_and_scope_names_and_tokens_for_applications() {
    const APPLICATION: &str = "6e74172b-be56-4843-9ff4-e66a39bb12e3";
    let issuer = Issuer::new("a");
    let keys = file_of(issuer.jwks());
    let server = Served::start(&format!(
        "--jwt-issuer {ISSUER} --jwt-keys {} --jwt-audience {APPLICATION} --public-url {AUDIENCE} --jwt-scope-prefix api://tools/ --jwt-roles-claim roles",
        keys.path().display()
    ));
    let metadata = server.get("/.well-known/oauth-protected-resource/mcp").json();
    assert_eq!(metadata["resource"], AUDIENCE);
    assert_eq!(
        metadata["scopes_supported"],
        json!(["api://tools/notes:read", "api://tools/notes:write"])
    );

    let bearer = |oid, scp: Option<&str>| {
        server.bearing(&issuer.token(json!({"aud": APPLICATION, "sub": "s", "oid": oid, "scope": null, "scp": scp, "roles": ["writer"]})))
    };
    let user = bearer("a user", Some("notes:read"));
    assert_eq!(may(&user), [200, 403]);
    assert_eq!(scope_in(&user.call("wipe", "")), Some("api://tools/notes:write"));
    assert_eq!(may(&bearer("s", None)), [200, 200], "an application");
    assert_eq!(may(&bearer("a user", None)), [403, 403], "an ID token");
    assert_eq!(
        may(&server.bearing(&issuer.token(json!({})))),
        [401, 401],
        "the URL is no audience"
    );
}

fn tool(id: &str, operation: Operation, permission: &str) -> Tool {
    Tool::builder(id, operation).permission(permission).description("Does nothing.").run(|_| Ok(()))
}

/// A server whose widest scope comes first, and whose smallest is the most dangerous.
async fn with_nested_scopes(issuer: &Issuer, is_searchable: bool) -> anyhow::Result<Client> {
    let policy = Policy::from_toml(
        r#"
        permissions = { view = "", list = "", edit = "", ban = "" }
        roles.authenticated.permissions = ["view"]
        roles.editor.permissions = ["list", "edit"]
        roles.root.administrator = true
        [scopes]
        all = ["view", "list", "edit", "ban"]
        ban = ["ban"]
        write = ["view", "list", "edit"]
        read = ["view", "list"]
        "#,
    )?;
    let tools = [
        tool("view", Operation::Read, "view"),
        tool("edit", Operation::Write, "edit"),
        tool("ban", Operation::Write, "ban"),
        tool("either", Operation::Write, "ban+edit"),
        tool("both", Operation::Write, "view, ban"),
    ];
    let registry = Registry::new(tool_core::Tools::from_iter(tools))?;
    let jwt =
        Jwt::new(ISSUER, AUDIENCE, JwtKeys::text(issuer.jwks())?, &policy).roles_claim("roles");
    let registry = if is_searchable { registry.searchable() } else { registry };
    Ok(serving(Server::new(registry).authenticator(jwt).router()).await)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_challenge_names_the_smallest_scope_that_would_do_and_none_that_would_not_help() {
    let issuer = Issuer::new("a");
    for is_searchable in [false, true] {
        let server = with_nested_scopes(&issuer, is_searchable).await.unwrap();
        let bearer =
            |role| server.bearing(&issuer.token(json!({"scope": "read", "roles": [role]})));
        for (client, tool, status, scope) in [
            (bearer("editor"), "edit", 403, Some("write")),
            (bearer("editor"), "either", 403, Some("write")),
            (bearer("root"), "either", 403, Some("ban")),
            (bearer("root"), "both", 403, Some("ban read")),
            (bearer("editor"), "ban", 403, None),
            (bearer("editor"), "both", 403, None),
            (bearer("nobody"), "view", 200, None),
            (server.clone(), "edit", 401, Some("write")),
            (server.clone(), "view", 401, Some("read")),
        ] {
            let (name, arguments) = if is_searchable {
                ("call_tool", json!({"tool": tool}))
            } else {
                (tool, json!({}))
            };
            let plain = client.call(name, &arguments);
            assert_eq!((plain.status, scope_in(&plain)), (status, scope), "{tool}");
            // Where no scope would help, the model reads the denial.
            let by_mcp = client.modern(call(1, name, arguments));
            let status = if scope.is_some() { status } else { 200 };
            assert_eq!((by_mcp.status, scope_in(&by_mcp)), (status, scope), "{tool}");
        }
        let expired = server.bearing(&issuer.token(json!({"exp": 1})));
        for first in [
            server.mcp(initialize(json!({}))),
            server.get("/mcp"),
            server.mcp("{"),
            expired.modern(list(1)),
        ] {
            assert_eq!((first.status, scope_in(&first)), (401, Some("read")));
        }
    }
}

#[test]
fn the_first_scope_can_be_chosen_and_a_local_account_is_asked_for_none() {
    let server = served(&Issuer::new("a"), "--jwt-first-scope 'notes:read notes:write'");
    assert_eq!(scope_in(&server.modern(list(1))), Some("notes:read notes:write"));
    let denied = server.as_("rea").call("wipe", "");
    assert_eq!((denied.status, scope_in(&denied)), (403, None));
}
