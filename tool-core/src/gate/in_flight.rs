//! Limits on how many calls each tool and each account have in flight.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::result::{Code, Failure};
use crate::sync::lock;

/// How many calls are in flight for each holder that has any.
#[derive(Clone, Default)]
pub(crate) struct InFlight(Arc<Mutex<HashMap<Holder, usize>>>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Tool(String),
    Account(String),
}

/// One call's place among those in flight, held until its work has really ended.
pub(super) struct Place {
    in_flight: InFlight,
    holders: Vec<Holder>,
}

impl InFlight {
    /// Counts a call for each holder, unless one of them is at its limit.
    pub(super) fn enter(&self, limits: Vec<(Holder, usize)>) -> Result<Place, Failure> {
        let mut counts = lock(&self.0);
        for (holder, limit) in &limits {
            if counts.get(holder).unwrap_or(&0) >= limit {
                return Err(too_many(holder, *limit));
            }
        }
        let holders: Vec<_> = limits.into_iter().map(|(holder, _)| holder).collect();
        for holder in &holders {
            *counts.entry(holder.clone()).or_default() += 1;
        }
        Ok(Place { in_flight: self.clone(), holders })
    }
}

fn too_many(holder: &Holder, limit: usize) -> Failure {
    let who = match holder {
        Holder::Tool(_) => "this tool has",
        Holder::Account(_) => "you have",
    };
    let message =
        format!("{who} too many calls in flight (the limit is {limit}); try again shortly");
    Failure::new(Code::RetryLater, message).with_retry_after(Duration::from_secs(1))
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut counts = lock(&self.in_flight.0);
        for holder in self.holders.drain(..) {
            if let Some(count @ 2..) = counts.remove(&holder) {
                counts.insert(holder, count - 1);
            }
        }
    }
}
