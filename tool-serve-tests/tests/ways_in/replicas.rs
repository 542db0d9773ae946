use serde_json::json;

use crate::clients::{Served, eventually, list};
use crate::redis_server::RedisServer;

fn replicas(redis: &RedisServer, flags: &str) -> [Served; 2] {
    [(); 2].map(|()| Served::start(&format!("--redis {} {flags}", redis.url())))
}

#[test]
#[ignore = "needs redis-server"]
fn handles_approvals_and_sessions_are_shared_and_fail_closed() {
    let mut redis = RedisServer::start("");
    let servers = replicas(&redis, "--rate-limit 0");
    let [one, other] = servers.each_ref().map(|server| server.as_("wri"));

    let held = json!({"note": one.call("hold_note", json!({"note": 1})).json()["outputs"]["note"]["handle"]});
    assert!(held["note"].is_string());
    assert_eq!(
        [other.call("hold_note", &held).status, other.as_("rea").call("hold_note", &held).status],
        [200, 422]
    );

    let erase = |client: &crate::clients::Client, approval: &str| {
        client.with("tool-approval", approval).call("erase_note", json!({"id": 1}))
    };
    let asked = erase(&one, "");
    let approval = asked.header("tool-approval");
    assert_eq!(
        [
            erase(&other, approval).status,
            erase(&one, approval).status,
            erase(&other, approval).status
        ],
        [200, 428, 428]
    );

    let mut session = one.session();
    session.address.clone_from(&other.address);
    assert!(session.mcp(list(1)).text.contains("edit_note"));

    let unspent = erase(&one, "");
    redis.stop();
    for refused in [
        erase(&one, unspent.header("tool-approval")),
        other.call("hold_note", &held),
        session.mcp(list(2)),
    ] {
        assert!(
            refused.status == 503 && refused.text.contains("shared store cannot be used"),
            "{refused:?}"
        );
    }
    assert_eq!(one.call("whoami", "").status, 200);
    redis.restart();
    assert_eq!(erase(&one, "").status, 428);
}

#[test]
#[ignore = "needs redis-server"]
fn the_rate_limit_is_shared_and_fails_closed() {
    let mut redis = RedisServer::start("");
    redis.stop();
    let [one, other] = replicas(&redis, "--rate-limit 1");
    assert_eq!(one.call("whoami", "").status, 503);
    redis.restart();
    // A second's pause between tries, or the other replica's own count could explain the refusal.
    eventually(|| {
        std::thread::sleep(std::time::Duration::from_millis(1100));
        [one.call("whoami", "").status, other.call("whoami", "").status] == [200, 429]
    });
}
