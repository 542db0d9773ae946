//! A store and a database that yield, fail, or apply a write and lose the answer, with tools over them.

mod drafts;
mod every_await;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tool_core::{
    Access, Account, BoxFuture, CallResult, Code, Context, Entity, Failure, Handle, Handled,
    Registry, Resource, Store, StoreKey, ToolError, Value, json, tool, tools,
};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Page {
    id: Option<u32>,
    revision: u64,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    Fails,
    LosesAnswer,
}

/// The database and the store, which outlive a process that is killed.
#[derive(Clone, Default)]
struct World(Arc<Mutex<Records>>);

#[derive(Default)]
struct Records {
    rows: BTreeMap<u32, Page>,
    stored: BTreeMap<String, Vec<u8>>,
    /// Whether operations wait, and by their number the ones that go wrong.
    is_slow: bool,
    mishaps: BTreeMap<usize, Mishap>,
    operations: usize,
    commit_waits_for: Option<tokio::sync::oneshot::Receiver<()>>,
}

impl World {
    fn records(&self) -> std::sync::MutexGuard<'_, Records> {
        self.0.lock().unwrap()
    }

    /// One request to the database or the store, which can be interrupted on the way there or back.
    async fn operate<T>(&self, apply: impl FnOnce(&mut Records) -> T) -> Result<T, ToolError> {
        let mishap = {
            let mut records = self.records();
            records.operations += 1;
            records.mishaps.get(&records.operations).copied()
        };
        self.travel().await;
        if mishap == Some(Mishap::Fails) {
            return Err(ToolError::runtime("no connection"));
        }
        let answer = apply(&mut self.records());
        self.travel().await;
        if mishap.is_some() { Err(ToolError::runtime("no answer")) } else { Ok(answer) }
    }

    async fn travel(&self) {
        let mut has_arrived = !self.records().is_slow;
        std::future::poll_fn(|task| {
            if std::mem::replace(&mut has_arrived, true) {
                return Poll::Ready(());
            }
            task.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    fn process(&self) -> Registry {
        let tools = tools![begin, hold, write, write_two, begin_and_save, look].state(self.clone());
        Registry::builder(tools).resource::<Transaction>().store(self.clone()).build().unwrap()
    }

    fn rows_with(&self, text: &str) -> usize {
        self.records().rows.values().filter(|row| row.text == text).count()
    }
}

impl Store for World {
    fn get<'a>(&'a self, key: StoreKey<'a>) -> BoxFuture<'a, Result<Option<Vec<u8>>, ToolError>> {
        Box::pin(self.operate(move |records| records.stored.get(key.name).cloned()))
    }

    fn swap<'a>(
        &'a self,
        key: StoreKey<'a>,
        expected: Option<&'a [u8]>,
        new: Option<&'a [u8]>,
        _: Duration,
    ) -> BoxFuture<'a, Result<bool, ToolError>> {
        Box::pin(self.operate(move |records| {
            if records.stored.get(key.name).map(Vec::as_slice) != expected {
                return false;
            }
            match new {
                Some(new) => records.stored.insert(key.name.into(), new.to_vec()),
                None => records.stored.remove(key.name),
            };
            true
        }))
    }
}

/// Like SQLite, it gives a rolled-back id to the next row.
struct Transaction {
    world: World,
    rows: Mutex<BTreeMap<u32, Page>>,
}

impl Transaction {
    fn save(&self, page: &mut Page) {
        let mut rows = self.rows.lock().unwrap();
        let id = *page.id.get_or_insert(rows.len() as u32 + 1);
        page.revision += 1;
        rows.insert(id, page.clone());
    }
}

impl Resource for Transaction {
    async fn open(context: &Context) -> Result<Self, ToolError> {
        let world = context.state::<World>()?.clone();
        let rows = world.operate(|records| records.rows.clone()).await?;
        Ok(Self { world, rows: rows.into() })
    }

    async fn finish(self, outcome: Result<(), &Failure>) -> Result<(), ToolError> {
        let rows = self.rows.into_inner().unwrap();
        let delay = self.world.records().commit_waits_for.take();
        if let Some(delay) = delay {
            delay.await?;
        }
        let end = |records: &mut Records| {
            if outcome.is_ok() {
                records.rows = rows;
            }
        };
        self.world.operate(end).await
    }
}

impl Entity for Page {
    type Id = u32;
    const KIND: &str = "page";

    fn id(&self) -> Option<u32> {
        self.id
    }

    async fn load(ids: &[u32], context: &Context) -> Result<Vec<Self>, ToolError> {
        let transaction = context.resource::<Transaction>().await?;
        transaction.world.operate(|_| ()).await?;
        let rows = transaction.rows.lock().unwrap();
        Ok(ids.iter().filter_map(|id| rows.get(id).cloned()).collect())
    }

    async fn access(&self, _: &str, _: &Context) -> Result<Access, ToolError> {
        Ok(Access::allowed())
    }
}

impl Handled for Page {
    fn revision(&self) -> u64 {
        self.revision
    }

    fn hint(&self) -> String {
        self.text.clone()
    }
}

/// Starts a page.
#[tool(operation = Write, public)]
fn begin(#[context] transaction: &Transaction, text: String, save: bool) -> Handle<Page> {
    let mut page = Page { id: None, revision: 0, text };
    if save {
        transaction.save(&mut page);
    }
    Handle::new(page)
}

/// Gives a handle to a saved page.
#[tool(operation = Read)]
fn hold(#[input(entity)] page: Handle<Page>) -> Handle<Page> {
    page
}

/// Changes a page and saves it.
#[tool(operation = Write)]
fn write(
    #[context] transaction: &Transaction,
    #[input(entity)] mut page: Handle<Page>,
    text: String,
) {
    page.text = text;
    transaction.save(&mut page);
}

/// Changes several pages and saves them.
#[tool(operation = Write)]
fn write_two(#[context] transaction: &Transaction, #[input(entity)] pages: Vec<Handle<Page>>) {
    for (mut page, text) in pages.into_iter().zip(["eve's", "eve's second"]) {
        page.text = text.into();
        transaction.save(&mut page);
    }
}

/// Makes a handle in one nested call, and saves it in another.
#[tool(operation = Write, public)]
async fn begin_and_save(#[context] context: &Context) -> Result<(), ToolError> {
    let begun = context.call_async(begin, json!({"text": "uncommitted", "save": true})).await?;
    let page = begun.outputs.to_value()["handle"].take();
    context.call_async(write, json!({"page": page, "text": "eve's"})).await?;
    Ok(())
}

/// Gives all that a handle holds.
#[tool(operation = Read, output = "page")]
fn look(#[input(entity)] page: Page) -> Value {
    json!(page)
}

fn call(registry: &Registry, tool: &str, arguments: Value) -> CallResult {
    registry.call(&Account::named("eve"), tool, arguments)
}

fn look_at(registry: &Registry, handle: &Value) -> Result<Page, Code> {
    let looked =
        call(registry, "look", json!({"page": handle})).map_err(|failure| failure.code())?;
    Ok(looked.outputs.get("page").unwrap())
}
