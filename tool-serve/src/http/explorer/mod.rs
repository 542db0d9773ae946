//! The Explorer's pages. They only show: each call goes from the browser through the API.

mod catalog;
mod tool;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, HOST, REFERRER_POLICY};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tool_core::Definition;

use super::admission::Caller;
use super::reply::{Refusal, typed};
use super::site::Site;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; media-src data:; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: [(&str, &str, &str); 8] = [
    ("style.css", "text/css; charset=utf-8", include_str!("../../../assets/style.css")),
    ("api.js", SCRIPT, include_str!("../../../assets/api.js")),
    ("dom.js", SCRIPT, include_str!("../../../assets/dom.js")),
    ("fields.js", SCRIPT, include_str!("../../../assets/fields.js")),
    ("forms.js", SCRIPT, include_str!("../../../assets/forms.js")),
    ("inputs.js", SCRIPT, include_str!("../../../assets/inputs.js")),
    ("outputs.js", SCRIPT, include_str!("../../../assets/outputs.js")),
    ("page.js", SCRIPT, include_str!("../../../assets/page.js")),
];

pub(super) fn pages() -> Router<Arc<Site>> {
    Router::new()
        .route("/", get(catalog::list))
        .route("/explorer/access", get(catalog::access))
        .route("/explorer/tools/{id}", get(tool::page))
}

pub(super) fn assets() -> Router<Arc<Site>> {
    ASSETS.into_iter().fold(Router::new(), |router, (name, kind, text)| {
        router.route(&format!("/explorer/assets/{name}"), get(async move || typed(kind, text)))
    })
}

/// What surrounds every page.
struct Frame {
    site: Arc<Site>,
    caller: Caller,
    /// Where the router is mounted.
    base: String,
    /// The scheme and host that the browser used.
    origin: String,
}

impl FromRequestParts<Arc<Site>> for Frame {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, site: &Arc<Site>) -> Result<Self, Refusal> {
        let caller = Caller::from_request_parts(request, site).await?;
        let own = request.uri.path().trim_end_matches('/');
        let whole = request
            .extensions
            .get::<OriginalUri>()
            .map_or(own, |uri| uri.path().trim_end_matches('/'));
        let header = |name: &str| request.headers.get(name).and_then(|value| value.to_str().ok());
        let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
        Ok(Self {
            site: site.clone(),
            caller,
            base: whole.strip_suffix(own).unwrap_or("").to_owned(),
            origin: format!("{scheme}://{}", header(HOST.as_str()).unwrap_or("localhost")),
        })
    }
}

impl Frame {
    fn home(&self) -> &str {
        if self.base.is_empty() { "/" } else { &self.base }
    }

    fn shows_roles(&self) -> bool {
        self.caller.is_administrator() && self.site.settings.policy.is_some()
    }

    /// `None` leaves the operation's icon.
    fn icon(&self, tool: &Definition) -> Option<String> {
        self.site.host.icons.data_uri(tool.icon.as_ref()?)
    }

    fn refused(&self, refusal: &Refusal) -> Response {
        (refusal.status, show(&Refused { frame: self, refusal })).into_response()
    }
}

#[derive(Template)]
#[template(path = "refused.html")]
struct Refused<'a> {
    frame: &'a Frame,
    refusal: &'a Refusal,
}

fn show(page: &impl Template) -> Response {
    let Ok(html) = page.render() else { return StatusCode::INTERNAL_SERVER_ERROR.into_response() };
    (
        [(CONTENT_SECURITY_POLICY, POLICY), (REFERRER_POLICY, "same-origin")],
        typed("text/html; charset=utf-8", html),
    )
        .into_response()
}
