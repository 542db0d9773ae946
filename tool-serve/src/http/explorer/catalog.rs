//! The list of tools, and the table of roles.

use std::collections::BTreeSet;

use askama::Template;
use axum::extract::Query;
use axum::response::Response;
use serde::Deserialize;
use tool_core::catalog::AccessTable;
use tool_core::{Code, Failure, Listed, Operation};

use super::{Frame, show};
use crate::http::api::Filter;
use crate::http::reply::Reply;
use crate::http::site::listing;
use crate::present::listing::summary;

const PAGE_SIZE: usize = 200;

#[derive(Deserialize)]
pub(super) struct Paging {
    #[serde(default)]
    from: usize,
}

#[derive(Template)]
#[template(path = "list.html")]
struct List<'a> {
    frame: &'a Frame,
    filter: &'a Filter,
    operations: [Operation; 5],
    tags: BTreeSet<&'a String>,
    tools: &'a [Listed],
    total: usize,
    from: usize,
    /// Where the pages before and after begin.
    neighbours: [(&'static str, Option<usize>); 2],
}

pub(super) async fn list(
    frame: Frame,
    Query(filter): Query<Filter>,
    Query(Paging { from }): Query<Paging>,
) -> Reply {
    listing(&frame.caller.clone(), async move { Ok(list_page(frame, filter, from).await) }).await
}

async fn list_page(frame: Frame, filter: Filter, from: usize) -> Response {
    let all = frame.site.host.registry.list_async(&frame.caller).await;
    let found = match filter.apply(all.clone()) {
        Ok(found) => found,
        Err(refusal) => return frame.refused(&refusal),
    };
    let total = found.len();
    let from = from.min(found.len());
    let to = total.min(from + PAGE_SIZE);
    show(&List {
        frame: &frame,
        filter: &filter,
        operations: Operation::ALL,
        tags: all.iter().flat_map(|tool| &tool.tags).collect(),
        tools: &found[from..to],
        total,
        from,
        neighbours: [
            ("Previous", (from > 0).then(|| from.saturating_sub(PAGE_SIZE))),
            ("Next", (to < total).then_some(to)),
        ],
    })
}

#[derive(Template)]
#[template(path = "access.html")]
struct Access<'a> {
    frame: &'a Frame,
    table: AccessTable,
}

pub(super) async fn access(frame: Frame) -> Reply {
    listing(&frame.caller.clone(), async move { Ok(access_page(frame)) }).await
}

fn access_page(frame: Frame) -> Response {
    match frame.site.settings.policy.as_ref().filter(|_| frame.shows_roles()) {
        Some(policy) => show(&Access {
            frame: &frame,
            table: AccessTable::new(&frame.site.host.registry, policy),
        }),
        None => frame.refused(
            &Failure::new(Code::Denied, "only administrators see the table of roles").into(),
        ),
    }
}
