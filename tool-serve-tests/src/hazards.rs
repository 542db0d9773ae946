//! Tools that are slow, loud or broken.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::{Context, Outcome, ToolError, tool};

static WAITING: AtomicU32 = AtomicU32::new(0);
static FINISHED: AtomicU32 = AtomicU32::new(0);

struct Waiting;

impl Waiting {
    fn begin() -> Self {
        WAITING.fetch_add(1, Ordering::SeqCst);
        Self
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITING.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Waits without blocking, and reports half way at once.
#[tool(operation = Read, public)]
async fn wait(#[context] context: &Context, millis: u64) {
    let _waiting = Waiting::begin();
    context.progress(1, Some(2), Some("half way"));
    tokio::time::sleep(Duration::from_millis(millis)).await;
    FINISHED.fetch_add(1, Ordering::SeqCst);
}

/// Blocks its thread until it is cancelled or the time is up.
#[tool(operation = Read, public)]
fn block(#[context] context: &Context, millis: u64) -> Result<(), ToolError> {
    let _waiting = Waiting::begin();
    for done in 0..millis / 10 {
        context.check_cancelled()?;
        context.progress(done, Some(millis / 10), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    FINISHED.fetch_add(1, Ordering::SeqCst);
    Ok(())
}

/// Tells how many calls of `wait` and `block` are running, and how many ran to their end.
#[tool(operation = Read, public)]
async fn counts() -> [u32; 2] {
    [WAITING.load(Ordering::SeqCst), FINISHED.load(Ordering::SeqCst)]
}

/// Prints, and starts a child that prints and reads all its input.
#[tool(operation = Read, public)]
fn noisy() -> std::io::Result<bool> {
    println!("working");
    Ok(std::process::Command::new("sh").args(["-c", "echo child; cat"]).status()?.success())
}

/// Gives back what it gets.
#[tool(operation = Read, public, output = "value")]
async fn echo(value: Value) -> Outcome<Value> {
    Outcome::success(value).with_message("Echoed.")
}

/// Fails in the way that is named.
#[tool(operation = Read, public)]
fn fail(how: &str) -> Result<(), ToolError> {
    Err(match how {
        "panic" => panic!("password hunter2"),
        "conflict" => ToolError::conflict("it has changed"),
        "not found" => ToolError::not_found("it has gone"),
        "later" => ToolError::retry_later("not now", Duration::from_millis(1500)),
        _ => std::io::Error::other("password hunter2").into(),
    })
}

/// Lacks what it needs.
#[tool(operation = Read, public, requirements = || Err::<(), _>("no printer is set up"))]
fn print_page() {}

/// Has `block` called from `async` code.
#[tool(operation = Read, public)]
async fn block_nested(#[context] context: &Context, millis: u64) -> Result<(), ToolError> {
    context.call_async(block, json!({"millis": millis})).await?;
    Ok(())
}

/// Calls `block` without awaiting it, although it is `async` itself.
#[tool(operation = Read, public)]
async fn block_carelessly(#[context] context: &Context, millis: u64) -> Result<(), ToolError> {
    context.call(block, json!({"millis": millis}))?;
    Ok(())
}

/// Waits longer than a server's own timeout, which its own overrides.
#[tool(operation = Read, public, timeout = "1m")]
async fn wait_long(millis: u64) {
    let _waiting = Waiting::begin();
    tokio::time::sleep(Duration::from_millis(millis)).await;
}

/// Blocks its thread, and does not stop when it is told to.
#[tool(operation = Read, public, timeout = "1s")]
fn hang(millis: u64) {
    std::thread::sleep(Duration::from_millis(millis));
}
