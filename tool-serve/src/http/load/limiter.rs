//! The rate limit.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tool_core::{Account, Code, Failure};

const CALLS_BETWEEN_SWEEPS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Limiter {
    local: Option<(NonZeroU32, DefaultKeyedRateLimiter<Key>)>,
    calls: AtomicUsize,
    #[cfg(feature = "redis")]
    pub(super) redis: Option<super::Redis>,
}

impl Limiter {
    pub(super) fn new(calls_per_second: u32) -> Self {
        let mut limiter = Self::default();
        limiter.set_rate(calls_per_second);
        limiter
    }

    pub(super) fn set_rate(&mut self, calls_per_second: u32) {
        self.local = NonZeroU32::new(calls_per_second)
            .map(|rate| (rate, RateLimiter::keyed(Quota::per_second(rate))));
    }

    pub(super) async fn count(&self, caller: &Account, request: &Parts) -> Result<(), Failure> {
        let Some((rate, local)) = &self.local else { return Ok(()) };
        let key = key(caller, request);
        let verdict = |is_within: bool| {
            let message = || format!("more than {rate} calls a second; try again shortly");
            is_within.then_some(()).ok_or_else(|| {
                Failure::new(Code::RetryLater, message()).with_retry_after(Duration::from_secs(1))
            })
        };
        #[cfg(feature = "redis")]
        if let Some(redis) = &self.redis {
            return verdict(
                Box::pin(redis.count_call(&format!("{}@{:?}", key.0, key.1))).await? <= rate.get(),
            );
        }
        if self.calls.fetch_add(1, Ordering::Relaxed).is_multiple_of(CALLS_BETWEEN_SWEEPS) {
            local.retain_recent();
        }
        verdict(local.check_key(&key).is_ok())
    }
}

/// An owner, and an anonymous one's address.
type Key = (String, Option<IpAddr>);

fn key(caller: &Account, request: &Parts) -> Key {
    let peer =
        request.extensions.get::<ConnectInfo<SocketAddr>>().filter(|_| caller.is_anonymous());
    let address = peer.map(|peer| match peer.ip().to_canonical() {
        // One customer has a whole /64.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    });
    (tool_core::server::key_or_shared(caller), address)
}
