//! Every route, and what stands before it.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{from_fn_with_state, map_request_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::auth::METADATA_PATH;
use super::site::{Shared, Site};
use super::{admission, api, call, explorer, linger, probes};

pub(super) fn router(site: Arc<Site>) -> Router {
    let router = Router::new()
        .route("/tools", get(api::list))
        .route("/tools/{id}", get(api::describe))
        .route("/tools/{id}/schema", post(api::refined_schema))
        .route("/tools/{id}/preset", post(api::preset))
        .route("/openapi.json", get(api::openapi))
        .merge(explorer::pages())
        .route_layer(from_fn_with_state(site.clone(), admission::admit))
        // From here on, routes are the same for every caller or admit their own.
        .route("/tools/{id}", post(call::call))
        .route(METADATA_PATH, get(api::protected_resource))
        .route(&format!("{METADATA_PATH}/{{*path}}"), get(api::protected_resource))
        .merge(explorer::assets());
    #[cfg(feature = "mcp")]
    let router = router.merge(super::mcp::routes(&site));
    let router = match site.settings.allowed.cors() {
        Some(cors) => router.layer(cors),
        None => router,
    };
    router
        .layer(map_request_with_state(site.clone(), receive))
        // A load balancer probes by address, and these tell a web page nothing.
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(probes::ready))
        .with_state(site)
}

/// What every request but a probe passes first.
async fn receive(State(site): Shared, request: Request) -> Result<Request, Response> {
    let request = request.map(linger::lingering);
    match site.settings.allowed.check(&request) {
        Ok(()) => Ok(request),
        #[cfg(feature = "mcp")]
        Err(refusal) if super::mcp::PATHS.contains(&request.uri().path()) => {
            Err(super::mcp::refuse(refusal, None))
        }
        Err(refusal) => Err(refusal.into_response()),
    }
}
