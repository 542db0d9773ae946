//! `identify_async`, which loads the application's user.

use std::collections::HashMap;

use serde_json::json;
use tool_core::{Account, Registry, ToolError};
use tool_serve::http::{Jwt, JwtKeys, Server};

use crate::clients::call;
use crate::issuers::{AUDIENCE, ISSUER, Issuer};
use crate::mounted::serving;

/// Names by e-mail address.
struct Users(HashMap<&'static str, &'static str>);

async fn load_user(account: Account, registry: Registry) -> Result<Account, ToolError> {
    tokio::task::yield_now().await;
    let email = account.claims().and_then(|claims| claims["email"].as_str()).unwrap_or("");
    match email {
        "broken" => return Err(std::io::Error::other("password hunter2").into()),
        "panic" => panic!("password hunter2"),
        _ => {}
    }
    let name = registry
        .state::<Users>()?
        .0
        .get(email)
        .ok_or(ToolError::access("you have no account here"))?;
    Ok(Account::named(*name).administrator())
}

#[tokio::test(flavor = "multi_thread")]
async fn it_sees_the_claims_and_the_state_stays_within_the_scopes_and_fails_closed() {
    let issuer = Issuer::new("a");
    let users = Users([("rea@example.com", "rea")].into());
    let registry = Registry::builder(tool_serve_tests::tools()).state(users).build().unwrap();
    let keys = JwtKeys::text(issuer.jwks()).unwrap();
    let jwt = Jwt::new(ISSUER, AUDIENCE, keys, &tool_serve_tests::policy().unwrap());
    let server =
        serving(Server::new(registry).authenticator(jwt).identify_async(load_user).router()).await;
    let bearer = |email| server.bearing(&issuer.token(json!({"email": email})));

    let rea = bearer("rea@example.com");
    assert_eq!(
        [rea.call("for_rea", "").status, rea.call("read_note", json!({"id": 1})).status],
        [200; 2]
    );
    let denied = rea.session().mcp(call(1, "wipe", json!({})));
    assert!(denied.status == 403 && denied.header("www-authenticate").contains("notes:write"));

    for (email, status) in [("stranger", 403), ("broken", 500), ("panic", 500)] {
        for answer in
            [bearer(email).call("whoami", ""), bearer(email).modern(call(1, "whoami", json!({})))]
        {
            assert!(answer.status == status && !answer.text.contains("hunter2"), "{answer:?}");
        }
    }
}
