//! `/readyz`, which tells a load balancer whether to send requests here.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tokio::sync::Mutex;
use tool_core::StoreKey;

use super::reply::typed;
use super::site::{Shared, Site};
use crate::call::store::unreachable_store;

/// Anyone may probe, so the store is asked no more often than this.
const REUSE: Duration = Duration::from_millis(250);
const STORE_TIMEOUT: Duration = Duration::from_secs(3);

/// Whether the store worked when it was last tried.
#[derive(Default)]
pub(super) struct Readiness(Mutex<Option<(Instant, bool)>>);

pub(super) async fn ready(State(site): Shared) -> Response {
    let (status, text) = match obstacle(&site).await {
        Some(obstacle) => (StatusCode::SERVICE_UNAVAILABLE, obstacle),
        None => (StatusCode::OK, "ok"),
    };
    (status, typed("text/plain; charset=utf-8", text)).into_response()
}

async fn obstacle(site: &Site) -> Option<&'static str> {
    if site.host.is_shutting_down.load(Ordering::Relaxed) {
        return Some("the server is shutting down");
    }
    if site.host.places.are_all_stuck() {
        return Some("every place is held by a call that has timed out");
    }
    let mut last = site.readiness.0.lock().await;
    let works = match *last {
        Some((tried, works)) if tried.elapsed() < REUSE => works,
        _ => {
            let works = tokio::time::timeout(STORE_TIMEOUT, store_works(site)).await == Ok(true);
            *last = Some((Instant::now(), works));
            works
        }
    };
    (!works).then_some("the shared store cannot be used")
}

/// It writes, since a Redis that is full or has become a replica can still be read.
async fn store_works(site: &Site) -> bool {
    #[cfg(feature = "redis")]
    if let Some(redis) = &site.settings.limiter.redis
        && redis.count_call("readiness").await.is_err()
    {
        return false;
    }
    let key = StoreKey { owner: "readiness", name: "probe" };
    let store = tool_core::server::store(&site.host.registry);
    store
        .swap(key, None, Some(b""), Duration::from_millis(1))
        .await
        .map_err(unreachable_store)
        .is_ok()
}
