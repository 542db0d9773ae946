//! What replicas share.

mod connection;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use redis::{Client, Script};
use tool_core::{BoxFuture, Failure, Store, StoreKey, ToolError};

use self::connection::{Answer, Connection, Repeat, Unusable};
use crate::call::store::unreachable_store;

/// Each value has a mark before it, so that the empty string can stand for none.
const MARK: &[u8] = b"v";
/// What Redis spends on a value beside its bytes and the copies of its key.
const BOOKKEEPING_BYTES: usize = 512;

/// Compares and swaps a value, and drops its owner's oldest until they are within their share.
///
/// For each owner it keeps the size of each value (and their sum, under the empty name), the order
/// in which they were written, and when each ends. Those three end with the owner's last value.
static SWAP: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local key, sizes, ages, ends = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
         local expected, new = ARGV[1], ARGV[2]
         local lifetime, size, share = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
         if (redis.call('GET', key) or '') ~= expected then return 0 end

         local sum = tonumber(redis.call('HGET', sizes, '') or 0)
         local function forget(name)
           sum = sum - tonumber(redis.call('HGET', sizes, name) or 0)
           redis.call('HDEL', sizes, name)
           redis.call('ZREM', ages, name)
           redis.call('ZREM', ends, name)
         end
         -- The first write, since only that one fails when Redis is full.
         if new == '' then redis.call('DEL', key) else redis.call('SET', key, new, 'PX', ARGV[3]) end
         forget(key)

         local time = redis.call('TIME')
         local now = time[1] * 1000 + math.floor(time[2] / 1000)
         local function first_ended() return redis.call('ZRANGEBYSCORE', ends, 0, now - 2, 'LIMIT', 0, 1)[1] end
         for _ = 1, 4 do
           local name = first_ended()
           if name then forget(name) else break end
         end
         if new ~= '' then
           while sum + size > share do
             local name = first_ended() or redis.call('ZRANGE', ages, 0, 0)[1]
             if not name then sum = 0 break end
             redis.call('DEL', name)
             forget(name)
           end
           local newest = tonumber(redis.call('ZRANGE', ages, -1, -1, 'WITHSCORES')[2] or 0)
           redis.call('ZADD', ages, newest + 1, key)
           redis.call('ZADD', ends, now + lifetime, key)
           redis.call('HSET', sizes, key, size)
           sum = sum + size
         end
         redis.call('HSET', sizes, '', sum)
         local last_end = redis.call('ZRANGE', ends, -1, -1, 'WITHSCORES')[2] or now
         for _, index in ipairs({sizes, ages, ends}) do redis.call('PEXPIREAT', index, last_end) end
         return 1",
    )
});

static COUNT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local calls = redis.call('INCR', KEYS[1])
         if calls == 1 then redis.call('PEXPIRE', KEYS[1], 1000) end
         return calls",
    )
});

/// A [`Store`] in Redis 5 or later, with one primary.
///
/// While Redis is down, what needs it fails as `unavailable`. It recovers by itself from a restart, a
/// failover behind the same address, a silent connection and a refused password.
#[derive(Clone)]
pub struct Redis {
    connection: Arc<Connection>,
    prefix: String,
    share: usize,
}

impl Redis {
    /// Connects to a `redis://` or `unix://` URL on first use. Each key begins with `prefix`, so
    /// services that share a Redis need one each. Fails if the URL is none.
    pub fn new(url: &str, prefix: &str) -> anyhow::Result<Self> {
        Ok(Self {
            connection: Connection::new(Client::open(url)?),
            prefix: prefix.to_owned(),
            share: 32 << 20,
        })
    }

    /// Limits the bytes that one caller's handles and approvals take, and again its sessions: 32 MiB.
    /// Past that, the caller loses its own oldest.
    #[must_use]
    pub fn bytes_per_caller(self, bytes: usize) -> Self {
        Self { share: bytes, ..self }
    }

    /// Connects now, and fails if this is a Redis Cluster. One that cannot be reached is only
    /// logged, since it may yet come up.
    pub async fn check(&self) -> anyhow::Result<()> {
        match self.connection.open().await {
            Ok(_) => {}
            Err(cluster @ Unusable::Cluster) => anyhow::bail!("{cluster}"),
            Err(Unusable::Failed(cause)) => {
                tracing::warn!(target: "tool_serve", %cause, "Redis cannot be used yet, so calls fail until it can");
            }
        }
        Ok(())
    }

    fn key(&self, StoreKey { owner, name }: StoreKey<'_>) -> String {
        format!("{}:{}:{owner}:{name}", self.prefix, owner.len())
    }

    /// How many calls the owner has made in the second that began with their first.
    pub(super) async fn count_call(&self, owner: &str) -> Result<u32, Failure> {
        let count = &COUNT.key(self.key(StoreKey { owner, name: "calls" }));
        let counted = self
            .connection
            .run(Repeat::Harmless, |mut redis| async move { count.invoke_async(&mut redis).await });
        Ok(counted.await.map_err(unreachable_store)?.value)
    }
}

impl Store for Redis {
    fn get<'a>(&'a self, key: StoreKey<'a>) -> BoxFuture<'a, Result<Option<Vec<u8>>, ToolError>> {
        Box::pin(async move {
            let get = &redis::Cmd::get(self.key(key));
            let got = self.connection.run(Repeat::Harmless, |mut redis| async move {
                get.query_async(&mut redis).await
            });
            let value: Option<Vec<u8>> = got.await.map_err(unreachable_store)?.value;
            Ok(value.and_then(|value| Some(value.strip_prefix(MARK)?.to_vec())))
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
        Box::pin(async move {
            let name = self.key(key);
            let size = new.map_or(0, |value| value.len() + 4 * name.len() + BOOKKEEPING_BYTES);
            if size > self.share {
                return Err(ToolError::runtime("the value is too large to keep for a later call"));
            }
            let mut swap = SWAP.key(name);
            for index in ["sizes", "ages", "ends"] {
                // The digit is the version of their format.
                swap.key(format!("{}:{index}:1:{}", self.prefix, key.owner));
            }
            let millis = lifetime.as_millis().clamp(1, 1 << 40) as u64;
            let swap =
                &*swap.arg(marked(expected)).arg(marked(new)).arg(millis).arg(size).arg(self.share);
            let swapped = self.connection.run(Repeat::NotAfterSilence, |mut redis| async move {
                swap.invoke_async(&mut redis).await
            });
            match swapped.await.map_err(unreachable_store)? {
                // It may have been our own first try that changed the value.
                Answer { value: false, may_be_second: true } => {
                    Err(unreachable_store("the connection dropped during a write").into())
                }
                Answer { value, .. } => Ok(value),
            }
        })
    }
}

impl std::fmt::Debug for Redis {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Redis").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}
