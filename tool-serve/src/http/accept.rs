//! The `Accept` header, as far as JSON and event streams go.

use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use headers_accept::Accept;

/// How much a client wants each type, from 0 for not at all to 1.
#[derive(Clone, Copy)]
pub(super) struct Accepted {
    json: f32,
    stream: f32,
    /// The stream is named, rather than only covered by a `*`.
    names_stream: bool,
}

impl Accepted {
    /// A header that is absent or cannot be read takes anything.
    pub(super) fn of(headers: &HeaderMap) -> Self {
        let anything = Self { json: 1.0, stream: 1.0, names_stream: false };
        let mut lines = headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
        match (lines.next().unwrap_or(""), lines.next()) {
            ("" | "*/*", None) => anything,
            // What nearly every MCP request says.
            ("application/json, text/event-stream", None) => {
                Self { names_stream: true, ..anything }
            }
            (first, second) => {
                let all: Vec<_> = [first].into_iter().chain(second).chain(lines).collect();
                all.join(",").parse().map_or(anything, |accept| Self {
                    json: weight(&accept, &["application/json", "application/*", "*/*"]),
                    stream: weight(&accept, &["text/event-stream", "text/*", "*/*"]),
                    names_stream: weight(&accept, &["text/event-stream"]) > 0.0,
                })
            }
        }
    }

    #[cfg(feature = "mcp")]
    pub(super) fn takes_json(self) -> bool {
        self.json > 0.0
    }

    #[cfg(feature = "mcp")]
    pub(super) fn takes_stream(self) -> bool {
        self.stream > 0.0
    }

    pub(super) fn asks_for_stream(self) -> bool {
        self.names_stream && self.stream >= self.json
    }
}

/// That of the first of these ranges which the header lists.
fn weight(accept: &Accept, ranges: &[&str]) -> f32 {
    let listed = |range: &&str| {
        accept.media_types().find(|listed| listed.essence().to_string().eq_ignore_ascii_case(range))
    };
    let Some(listed) = ranges.iter().find_map(listed) else { return 0.0 };
    let listed = listed.to_ref();
    let quality = listed.params.iter().find(|(name, _)| *name == "q");
    quality.and_then(|(_, value)| value.as_str().parse().ok()).unwrap_or(1.0)
}
