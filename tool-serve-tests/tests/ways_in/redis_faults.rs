//! Redis fails in each of its ways, and the server recovers without a restart.

use std::time::Duration;

use serde_json::{Value, json};
use tool_core::{Store, StoreKey};
use tool_serve::http::Redis;

use crate::abuse;
use crate::clients::{Client, Served, eventually, initialize, refusal_to_serve};
use crate::redis_server::{Proxy, RedisServer};

fn through(proxy: &Proxy, flags: &str) -> Served {
    Served::start(&format!("--redis redis://{} {flags}", proxy.address))
}

/// The status of a call that writes to the store.
fn draft(server: &Client) -> u16 {
    server.as_("rea").call("draft_letter", json!({"text": "Dear"})).status
}

fn readiness_becomes(server: &Client, status: u16) {
    eventually(|| server.get("/readyz").status == status);
    assert_eq!(server.get("/healthz").status, 200);
}

#[test]
#[ignore = "needs redis-server"]
fn the_first_call_after_a_restart_or_a_closed_connection_succeeds() {
    let mut redis = RedisServer::start("");
    let proxy = Proxy::before(&redis);
    for server in [through(&proxy, ""), through(&proxy, "--rate-limit 0")] {
        assert_eq!(draft(&server), 200);
        proxy.close_open_connections();
        assert_eq!(server.mcp(initialize(json!({}))).status, 200);
        redis.restart();
        assert_eq!(draft(&server), 200);
        redis.stop();
        assert_eq!(draft(&server), 503);
        readiness_becomes(&server, 503);
        assert_eq!(server.get("/tools").status, 200);
        redis.restart();
        assert_eq!(draft(&server), 200);
        readiness_becomes(&server, 200);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_failover_is_followed() {
    let [old, new] = [RedisServer::start(""), RedisServer::start("")];
    let proxy = Proxy::before(&old);
    let [early, late] = [through(&proxy, ""), through(&proxy, "--rate-limit 0")];
    assert_eq!([draft(&early), draft(&late)], [200; 2]);
    // Its primary is the proxy, which it cannot sync from while that leads back to itself.
    assert_eq!(old.ask(&format!("REPLICAOF {}", proxy.address.replace(':', " "))), "OK");
    readiness_becomes(&early, 503);
    proxy.point_to(&new);
    assert_eq!([draft(&early), draft(&late)], [200; 2]);
    readiness_becomes(&early, 200);
}

#[test]
#[ignore = "needs redis-server"]
fn a_silent_connection_is_replaced() {
    let redis = RedisServer::start("");
    let proxy = Proxy::before(&redis);
    let [counting, writing] = [through(&proxy, ""), through(&proxy, "--rate-limit 0")];
    proxy.silence_open_connections();
    assert_eq!(draft(&counting), 200);
    let open_session = || writing.mcp(initialize(json!({}))).status;
    assert_eq!([open_session(), open_session()], [503, 200], "a write is not repeated");
}

#[test]
#[ignore = "needs redis-server"]
fn a_corrected_password_works_and_the_wrong_one_is_never_shown() {
    let redis = RedisServer::start("");
    redis.ask("ACL SETUSER tools on >other ~* +@all -info");
    let proxy = Proxy::before(&redis);
    let server = Served::start(&format!("--redis redis://tools:hunter2@{}", proxy.address));
    assert_eq!(draft(&server), 503);
    readiness_becomes(&server, 503);
    redis.ask("ACL SETUSER tools >hunter2");
    assert_eq!(draft(&server), 200);
    assert!(server.log().contains("Redis cannot be used yet") && !server.log().contains("hunter2"));
}

#[test]
#[ignore = "needs redis-server"]
fn a_cluster_is_refused_at_start_by_name() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let redis = RedisServer::start(&format!(
        "--cluster-enabled yes --bind 127.0.0.1 --cluster-port {port}"
    ));
    assert!(refusal_to_serve(&format!("--redis {}", redis.url())).contains("Redis Cluster"));
}

#[test]
#[ignore = "needs redis-server"]
fn initialize_gives_no_session_that_could_not_be_stored() {
    let redis = RedisServer::start("--maxmemory 1");
    let server = Served::start(&format!("--redis {} --rate-limit 0", redis.url()));
    let refused = server.mcp(initialize(json!({})));
    assert_eq!((refused.status, refused.header("mcp-session-id")), (503, ""));
    assert_eq!(
        (&refused.json()["id"], &refused.json()["error"]["code"]),
        (&json!("hello"), &json!(503))
    );
    readiness_becomes(&server, 503);
}

#[test]
#[ignore = "needs redis-server"]
fn one_caller_cannot_fill_redis_and_every_key_has_the_prefix() {
    let redis = RedisServer::start("--maxmemory 128mb");
    let server = Served::start(&format!("--redis {} --redis-prefix north", redis.url()));
    let [loud, quiet] = [server.as_("wri"), server.as_("rea")];
    let letter = |client: &Client| -> Value {
        json!({"letter": client.call("draft_letter", json!({"text": "Dear"})).json()["outputs"]["letter"]["handle"]})
    };
    let [oldest, others] = [letter(&loud), letter(&quiet)];
    abuse::large_initializations(&loud, 10);
    assert!(redis.used_bytes() < 2 << 20);
    abuse::drafts(&loud, 1400);
    assert!(redis.used_bytes() < 48 << 20);
    let status = |client: &Client, letter| client.call("measure_letter", letter).status;
    assert_eq!(
        [status(&quiet, others), status(&loud, letter(&loud)), status(&loud, oldest)],
        [200, 200, 422]
    );
    assert!(redis.ask("KEYS *").lines().all(|key| key.starts_with("north:")));
}

const HOUR: Duration = Duration::from_hours(1);

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_swap_whose_answer_was_lost_is_not_reported_as_refused() {
    let redis = RedisServer::start("");
    let proxy = Proxy::before(&redis);
    let store = Redis::new(&format!("redis://{}", proxy.address), "test").unwrap();
    let key = StoreKey { owner: "ada", name: "draft" };
    assert!(store.swap(key, None, Some(b"1"), HOUR).await.unwrap());
    proxy.lose_the_answer_to_the_next_swap();
    assert!(store.swap(key, Some(b"1"), Some(b"2"), HOUR).await.is_err());
    assert_eq!(store.get(key).await.unwrap().unwrap(), b"2");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_has_expired_or_been_replaced_or_removed_takes_none_of_the_share() {
    let redis = RedisServer::start("");
    let store = Redis::new(&redis.url(), "test").unwrap().bytes_per_caller(30_000);
    let key = |name| StoreKey { owner: "ada", name };
    let value = &[0; 9000][..];
    let swap = async |name, old, new, lifetime| {
        assert!(store.swap(key(name), old, new, lifetime).await.unwrap());
    };
    swap("oldest", None, Some(value), HOUR).await;
    swap("replaced", None, Some(value), HOUR).await;
    for _ in 0..5 {
        swap("replaced", Some(value), Some(value), HOUR).await;
        swap("removed", None, Some(value), HOUR).await;
        swap("removed", Some(value), None, HOUR).await;
        swap("expired", None, Some(value), Duration::from_millis(1)).await;
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    swap("third", None, Some(value), HOUR).await;
    assert!(store.get(key("oldest")).await.unwrap().is_some());
    swap("fourth", None, Some(value), HOUR).await;
    assert!(
        store.get(key("oldest")).await.unwrap().is_none()
            && store.get(key("replaced")).await.unwrap().is_some()
    );
    assert!(store.swap(key("huge"), None, Some(&[0; 30_000]), HOUR).await.is_err());
    assert!(redis.ask("KEYS *").lines().all(|key| redis.ask(&format!("TTL {key}")) != "-1"));
}
