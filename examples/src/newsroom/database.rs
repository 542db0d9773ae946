//! SQLite, with one transaction for each call.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension};
use tool_core::{Context, Failure, Resource, ToolError};

type Pool = Arc<Mutex<Vec<Connection>>>;

const MAX_IDLE: usize = 8;

/// The newsroom's file. Nothing is opened until a call needs it.
#[derive(Debug)]
pub struct Database {
    path: PathBuf,
    idle: Pool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Database {
    /// The database in this file, which is created and seeded on first use.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), idle: Pool::default() }
    }

    fn connection(&self) -> Result<Connection, ToolError> {
        // Held while connecting too: two first connections would race to set the file up.
        let mut idle = lock(&self.idle);
        if let Some(connection) = idle.pop() {
            return Ok(connection);
        }
        self.connect().map_err(|error| {
            ToolError::internal(format!("cannot open {}: {error}", self.path.display()))
        })
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        // FULL, so that a write which was acknowledged survives a power cut too.
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
        let is_new = || {
            connection
                .query_row("PRAGMA user_version", [], |row| row.get(0))
                .map(|version: i64| version == 0)
        };
        if is_new()? {
            connection.execute_batch("BEGIN IMMEDIATE")?;
            if is_new()? {
                connection.execute_batch(include_str!("schema.sql"))?;
            }
            connection.execute_batch("COMMIT")?;
        }
        Ok(connection)
    }
}

/// One call's transaction. Loaders, rules, the tool and nested calls all use the same one, so the
/// row that was authorized is the row that is changed. Dropping it rolls back.
#[derive(Debug)]
pub struct Transaction {
    connection: Mutex<Connection>,
    idle: Pool,
    tenant: String,
}

impl Transaction {
    /// The connection, inside the transaction.
    pub fn sql(&self) -> MutexGuard<'_, Connection> {
        lock(&self.connection)
    }

    /// The caller's tenant, which every query must name.
    pub fn tenant(&self) -> &str {
        &self.tenant
    }
}

impl Resource for Transaction {
    async fn open(context: &Context) -> Result<Self, ToolError> {
        let database = context.state::<Database>()?;
        let caller = context.account();
        let connection = database.connection()?;
        let tenant = caller.tenant().unwrap_or("").to_owned();
        let writes = context.definition().operation.modifies_state();
        connection.execute_batch(if writes { "BEGIN IMMEDIATE" } else { "BEGIN" })?;
        let blocked = (connection
            .prepare_cached("SELECT blocked FROM users WHERE tenant = ? AND name = ?")?)
        .query_row((&tenant, caller.name()), |row| row.get(0))
        .optional()?;
        if blocked == Some(true) {
            return Err(ToolError::access("this account is blocked"));
        }
        Ok(Self { connection: connection.into(), idle: database.idle.clone(), tenant })
    }

    async fn finish(self, outcome: Result<(), &Failure>) -> Result<(), ToolError> {
        let connection = self.connection.into_inner().unwrap_or_else(PoisonError::into_inner);
        connection.execute_batch(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" })?;
        let mut idle = lock(&self.idle);
        if idle.len() < MAX_IDLE {
            idle.push(connection);
        }
        Ok(())
    }
}

/// Of SQLite's errors, callers learn only that it is busy.
pub(super) fn public_error(error: &(dyn std::error::Error + 'static)) -> Option<ToolError> {
    let is_busy = error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
        == Some(ErrorCode::DatabaseBusy);
    is_busy.then(|| ToolError::retry_later("the newsroom is busy", Duration::from_secs(1)))
}
