//! The flags of `serve` for Redis.

use std::num::NonZeroUsize;

use anyhow::Context;
use clap::Args;

use super::limits::bytes;
use super::program::Program;
use crate::http::Redis;

#[derive(Args, Debug)]
#[command(next_help_heading = "Replicas")]
pub(super) struct RedisFlags {
    /// Share handles, approvals, sessions and rate limits with other replicas
    #[arg(long, value_name = "URL", env = "TOOL_REDIS_URL", hide_env_values = true)]
    redis: Option<String>,
    /// What each key in Redis begins with [default: the program's name]
    #[arg(long, value_name = "PREFIX", requires = "redis")]
    redis_prefix: Option<String>,
    /// What one caller may keep in Redis before it loses its oldest [default: 32]
    #[arg(long, value_name = "MIB", requires = "redis")]
    redis_per_caller: Option<NonZeroUsize>,
}

impl RedisFlags {
    /// Makes it the registry's store.
    pub(super) async fn connect(&self, program: &mut Program) -> anyhow::Result<Option<Redis>> {
        let Some(url) = &self.redis else { return Ok(None) };
        let prefix = self.redis_prefix.as_ref().unwrap_or(&program.app.name);
        let mut redis = Redis::new(url, prefix).context("`--redis`")?;
        if let Some(mebibytes) = self.redis_per_caller {
            redis = redis.bytes_per_caller(bytes(mebibytes.get()));
        }
        redis.check().await.context("`--redis`")?;
        program.change_registry(|registry| registry.store(redis.clone()));
        Ok(Some(redis))
    }
}
