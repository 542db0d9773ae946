//! The rate limit.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tool_core::{Code, Failure};

use super::CallerId;

const REQUESTS_BETWEEN_SWEEPS: usize = 1 << 14;

#[derive(Default)]
pub(in crate::http) struct Limiter {
    local: Option<(NonZeroU32, DefaultKeyedRateLimiter<CallerId>)>,
    requests: AtomicUsize,
    #[cfg(feature = "redis")]
    pub(in crate::http) redis: Option<crate::http::Redis>,
}

/// Where a request is counted, if there are replicas.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::http) enum Counted {
    /// One that only reads definitions, and so should work while Redis is down.
    Here,
    AcrossReplicas,
}

impl Limiter {
    pub(in crate::http) fn new(per_second: u32) -> Self {
        let mut limiter = Self::default();
        limiter.set_rate(per_second);
        limiter
    }

    pub(in crate::http) fn set_rate(&mut self, per_second: u32) {
        self.local = NonZeroU32::new(per_second)
            .map(|rate| (rate, RateLimiter::keyed(Quota::per_second(rate))));
    }

    pub(in crate::http) async fn count(
        &self,
        caller: &CallerId,
        counted: Counted,
    ) -> Result<(), Failure> {
        let Some((rate, local)) = &self.local else { return Ok(()) };
        let too_many = || {
            Failure::new(
                Code::RetryLater,
                format!("more than {rate} requests a second; try again shortly"),
            )
            .with_retry_after(Duration::from_secs(1))
        };
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(REQUESTS_BETWEEN_SWEEPS) {
            local.retain_recent();
        }
        // First, so that a flood never reaches Redis.
        local.check_key(caller).map_err(|_| too_many())?;
        if counted == Counted::AcrossReplicas {
            #[cfg(feature = "redis")]
            if let Some(redis) = &self.redis
                && Box::pin(redis.count_call(&caller.to_string())).await? > rate.get()
            {
                return Err(too_many());
            }
        }
        Ok(())
    }
}
