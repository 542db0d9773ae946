//! What replicas share.

use std::sync::LazyLock;
use std::time::Duration;

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, Script};
use tool_core::{BoxFuture, Failure, Store, StoreKey, ToolError};

use crate::call::store::unreachable_store;

const TIMEOUT: Duration = Duration::from_secs(2);

/// Each value has a mark before it, so that the empty string can stand for none.
static SWAP: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
         if ARGV[2] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
         return 1",
    )
});
const MARK: &[u8] = b"v";

static COUNT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local calls = redis.call('INCR', KEYS[1])
         if calls == 1 then redis.call('PEXPIRE', KEYS[1], 1000) end
         return calls",
    )
});

/// A [`Store`] in Redis. While Redis is down, what needs it fails as `unavailable`.
#[derive(Clone)]
pub struct Redis {
    connection: ConnectionManager,
    prefix: String,
}

impl Redis {
    /// Connects to a `redis://` or `unix://` URL on first use, and again after a failure. Each key
    /// begins with `service`. Call it inside a tokio runtime.
    pub fn new(url: &str, service: &str) -> anyhow::Result<Self> {
        // A call should fail at once, rather than wait through retries; the next one reconnects.
        let config = ConnectionManagerConfig::new().set_number_of_retries(0);
        let config =
            config.set_connection_timeout(Some(TIMEOUT)).set_response_timeout(Some(TIMEOUT));
        let connection = ConnectionManager::new_lazy_with_config(Client::open(url)?, config)?;
        Ok(Self { connection, prefix: service.to_owned() })
    }

    fn key(&self, StoreKey { owner, name }: StoreKey<'_>) -> String {
        format!("{}:{}:{owner}:{name}", self.prefix, owner.len())
    }

    /// How many calls the owner has made in the second that began with their first.
    pub(super) async fn count_call(&self, owner: &str) -> Result<u32, Failure> {
        let key = self.key(StoreKey { owner, name: "calls" });
        COUNT.key(key).invoke_async(&mut self.connection.clone()).await.map_err(unreachable_store)
    }
}

impl Store for Redis {
    fn get<'a>(&'a self, key: StoreKey<'a>) -> BoxFuture<'a, Result<Option<Vec<u8>>, ToolError>> {
        Box::pin(async move {
            let value = redis::cmd("GET")
                .arg(self.key(key))
                .query_async::<Option<Vec<u8>>>(&mut self.connection.clone())
                .await;
            Ok(value
                .map_err(unreachable_store)?
                .and_then(|value| Some(value.strip_prefix(MARK)?.to_vec())))
        })
    }

    fn swap<'a>(
        &'a self,
        key: StoreKey<'a>,
        expected: Option<&'a [u8]>,
        new: Option<&'a [u8]>,
        lifetime: Duration,
    ) -> BoxFuture<'a, Result<bool, ToolError>> {
        let marked =
            |value: Option<&[u8]>| value.map_or_else(Vec::new, |value| [MARK, value].concat());
        let millis = lifetime.as_millis().clamp(1, 1 << 40) as u64;
        Box::pin(async move {
            let mut swap = SWAP.key(self.key(key));
            swap.arg(marked(expected)).arg(marked(new)).arg(millis);
            Ok(swap.invoke_async(&mut self.connection.clone()).await.map_err(unreachable_store)?)
        })
    }
}

impl std::fmt::Debug for Redis {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Redis").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}
