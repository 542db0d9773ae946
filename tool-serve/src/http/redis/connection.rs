//! A connection to Redis that mends itself.
//!
//! The redis crate connects again only after a connection has dropped, and fails the command that
//! found it so. It stays with a server that has become a replica, gone silent or refused the password.

use std::sync::Arc;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::Shared;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, RedisError, RedisResult};
use tool_core::BoxFuture;

const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub(super) enum Unusable {
    Cluster,
    Failed(RedisError),
}

impl std::fmt::Display for Unusable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cluster => formatter.write_str("this is a node of a Redis Cluster, which is not supported; use a Redis with one primary"),
            Self::Failed(error) => error.fmt(formatter),
        }
    }
}

/// All who need the connection meanwhile wait for the same attempt.
type Attempt = Shared<BoxFuture<'static, Result<MultiplexedConnection, Unusable>>>;

pub(super) struct Connection {
    client: Client,
    /// With a count of the attempts before it.
    current: Mutex<(u64, Attempt)>,
}

/// Whether a command may be sent again when the first may yet be carried out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeat {
    Harmless,
    /// A write that is stuck on its way could land after later ones, and undo them.
    NotAfterSilence,
}

pub(super) struct Answer<T> {
    pub(super) value: T,
    /// An earlier try lost its connection, and may have been carried out.
    pub(super) may_be_second: bool,
}

impl Connection {
    pub(super) fn new(client: Client) -> Arc<Self> {
        Arc::new(Self { current: Mutex::new((0, attempt(client.clone()))), client })
    }

    fn current(&self) -> MutexGuard<'_, (u64, Attempt)> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn open(&self) -> Result<(u64, MultiplexedConnection), Unusable> {
        let (mut number, mut attempt) = self.current().clone();
        // One that failed after its last caller had left says nothing about now.
        if attempt.peek().is_some_and(Result::is_err) {
            self.discard(number);
            (number, attempt) = self.current().clone();
        }
        Ok((number, attempt.await.inspect_err(|_| self.discard(number))?))
    }

    /// Others may have failed on it too, and replaced it already.
    fn discard(&self, number: u64) {
        let mut current = self.current();
        if current.0 == number {
            *current = (number + 1, attempt(self.client.clone()));
        }
    }

    /// Runs a command, and once more on a new connection if the old one was at fault.
    pub(super) async fn run<T, F>(
        &self,
        repeat: Repeat,
        command: impl Fn(MultiplexedConnection) -> F,
    ) -> Result<Answer<T>, Unusable>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let (number, connection) = self.open().await?;
        let error = match command(connection).await {
            Ok(value) => return Ok(Answer { value, may_be_second: false }),
            Err(error) if is_the_connections_fault(&error) => error,
            Err(error) => return Err(Unusable::Failed(error)),
        };
        self.discard(number);
        if error.is_timeout() && repeat == Repeat::NotAfterSilence {
            return Err(Unusable::Failed(error));
        }
        let (number, connection) = self.open().await?;
        match command(connection).await {
            Ok(value) => Ok(Answer { value, may_be_second: error.code().is_none() }),
            Err(error) => {
                if is_the_connections_fault(&error) {
                    self.discard(number);
                }
                Err(Unusable::Failed(error))
            }
        }
    }
}

/// Any error that is not an answer of Redis, and the answers that another connection may not get.
fn is_the_connections_fault(error: &RedisError) -> bool {
    // Before Redis 7, an error inside a script is an `ERR` that quotes it.
    let is_read_only = error.detail().is_some_and(|detail| detail.contains("READONLY"));
    is_read_only
        || matches!(
            error.code(),
            None | Some("READONLY" | "MASTERDOWN" | "NOAUTH" | "WRONGPASS" | "NOPERM")
        )
}

/// It begins when it is first awaited, on a task of its own, so a caller who leaves does not stall it.
fn attempt(client: Client) -> Attempt {
    let connecting: BoxFuture<'static, _> = Box::pin(async move {
        let ended = tokio::spawn(connect(client)).await;
        ended.unwrap_or_else(|lost| Err(Unusable::Failed(std::io::Error::other(lost).into())))
    });
    connecting.shared()
}

async fn connect(client: Client) -> Result<MultiplexedConnection, Unusable> {
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(TIMEOUT))
        .set_response_timeout(Some(TIMEOUT));
    let mut connection = client
        .get_multiplexed_async_connection_with_config(&config)
        .await
        .map_err(Unusable::Failed)?;
    match redis::cmd("INFO").arg("cluster").query_async::<String>(&mut connection).await {
        Ok(info) if info.contains("cluster_enabled:1") => Err(Unusable::Cluster),
        // An account may be denied `INFO`, and still do all that we need.
        Err(error) if !matches!(error.code(), Some("NOPERM" | "ERR")) => {
            Err(Unusable::Failed(error))
        }
        _ => Ok(connection),
    }
}
