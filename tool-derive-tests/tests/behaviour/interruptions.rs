//! A call is cancelled, dropped or killed at every await in turn, while its store and its transaction
//! yield, fail, or apply a write and lose the answer. No handle may then hold what was not committed.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Wake, Waker};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tool_core::{
    Access, Account, BoxFuture, CallResult, Cancellation, Code, Context, Entity, Failure, Handle,
    Handled, Registry, Resource, Store, StoreKey, ToolError, Value, json, tool, tools,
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

#[derive(Clone, Copy, Debug, PartialEq)]
enum Task {
    SaveDraft,
    ChangeSaved,
    SaveTwo,
    Nested,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Interruption {
    Cancel,
    Drop,
    /// Dropped, and all later calls go to another process.
    Kill,
}

/// One interrupted call, and the world after it.
struct Trial {
    name: String,
    task: Task,
    records: Records,
    /// Eve's handles from before the call, and what they held.
    held: Vec<(Value, Page)>,
    /// `None` if the call was dropped.
    result: Option<CallResult>,
    was_interrupted: bool,
}

fn call(registry: &Registry, tool: &str, arguments: Value) -> CallResult {
    registry.call(&Account::named("eve"), tool, arguments)
}

fn look_at(registry: &Registry, handle: &Value) -> Result<Page, Code> {
    let looked =
        call(registry, "look", json!({"page": handle})).map_err(|failure| failure.code())?;
    Ok(looked.outputs.get("page").unwrap())
}

/// Takes a call to its next await, and returns when that is over.
fn poll_until_woken<F: Future>(call: Pin<&mut F>) -> Poll<F::Output> {
    struct Alarm(Sender<()>);
    impl Wake for Alarm {
        fn wake(self: Arc<Self>) {
            let _ = self.0.send(());
        }
    }
    let (sender, woken) = channel();
    let waker = Waker::from(Arc::new(Alarm(sender)));
    let poll = call.poll(&mut std::task::Context::from_waker(&waker));
    if poll.is_pending() {
        woken.recv().unwrap();
    }
    poll
}

fn run_trial(
    world: &World,
    registry: &Registry,
    task: Task,
    how: Interruption,
    at_poll: usize,
    mishaps: &BTreeMap<usize, Mishap>,
) -> Trial {
    let begun = |save: bool| {
        let done = call(registry, "begin", json!({"text": "draft", "save": save})).unwrap();
        let handle = done.outputs.to_value()["handle"].take();
        let page = look_at(registry, &handle).unwrap();
        (handle, page)
    };
    let held = match task {
        Task::SaveDraft => vec![begun(false)],
        Task::ChangeSaved => vec![begun(true)],
        Task::SaveTwo => vec![begun(false), begun(true)],
        Task::Nested => Vec::new(),
    };
    let handles: Vec<_> = held.iter().map(|(handle, _)| handle).collect();
    let (tool, arguments) = match task {
        Task::SaveDraft | Task::ChangeSaved => {
            ("write", json!({"page": handles[0], "text": "eve's"}))
        }
        Task::SaveTwo => ("write_two", json!({"pages": handles})),
        Task::Nested => ("begin_and_save", json!({})),
    };

    {
        let mut records = world.records();
        records.is_slow = true;
        records.operations = 0;
        records.mishaps = mishaps.clone();
    }
    let eve = Account::named("eve");
    let cancellation = Cancellation::new();
    let mut running = Box::pin(
        registry.request(&eve, tool, arguments).cancellation(cancellation.clone()).send_async(),
    );
    let mut result = None;
    let mut was_interrupted = false;
    for poll in 0.. {
        if poll == at_poll {
            was_interrupted = true;
            cancellation.cancel();
            if how != Interruption::Cancel {
                break;
            }
        }
        if let Poll::Ready(ended) = poll_until_woken(running.as_mut()) {
            result = Some(ended);
            break;
        }
    }
    drop(running);
    world.records().is_slow = false;
    world.records().mishaps.clear();

    let name = format!("{task:?}, {how:?} at poll {at_poll}, {mishaps:?}");
    let records = std::mem::take(&mut *world.records());
    Trial { name, task, records, held, result, was_interrupted }
}

impl Trial {
    /// Goes on from where the call left off, in the process of `registry`.
    fn verify(self, world: &World, registry: &Registry, random: &mut fastrand::Rng) {
        *world.records() = self.records;
        let name = &self.name;
        let has_committed = world.rows_with("eve's") == 1;
        match self.result.as_ref().map(|result| result.as_ref().map_err(Failure::code)) {
            Some(Ok(_)) => assert!(has_committed, "{name}: a success was not committed"),
            Some(Err(Code::Cancelled)) => {
                assert!(!has_committed, "{name}: a commit was called undone");
            }
            Some(Err(_)) | None => {}
        }

        // Ben takes the next id, and perhaps the next revision of a page that Eve has not saved.
        let ben = Account::named("ben");
        let ben_call = |tool, arguments| {
            let stored = world.records().stored.clone();
            registry.call(&ben, tool, arguments).unwrap();
            world.records().stored = stored;
        };
        let ben_edits = self.task == Task::ChangeSaved && !has_committed && random.bool();
        if ben_edits {
            ben_call("write", json!({"page": 1, "text": "ben's"}));
        } else {
            ben_call("begin", json!({"text": "ben's", "save": true}));
        }

        // Every handle in the store, also one whose name Eve was never told.
        let names: Vec<_> =
            world.records().stored.keys().filter(|name| name.ends_with(":page")).cloned().collect();
        for handle in names.iter().map(|name| json!(name.trim_end_matches(":page"))) {
            let before = self.held.iter().find(|(held, _)| *held == handle).map(|(_, page)| page);
            let mut looked = look_at(registry, &handle);
            // A draft whose would-be id Ben has taken is refused once, with a warning.
            if looked == Err(Code::Conflict)
                && !has_committed
                && before.is_some_and(|page| page.id.is_none())
            {
                looked = look_at(registry, &handle);
            }
            match looked {
                Ok(page) if has_committed => {
                    let saved = page.id.and_then(|id| world.records().rows.get(&id).cloned());
                    assert_eq!(Some(&page), saved.as_ref(), "{name}: the handle missed the commit");
                }
                Ok(page) => assert_eq!(Some(&page), before, "{name}: uncommitted state is usable"),
                Err(Code::Conflict) => {
                    assert!(ben_edits, "{name}: a conflict without a newer save");
                }
                Err(code) => assert!(
                    code == Code::InvalidInput && before.is_none() && !has_committed,
                    "{name}: a handle is lost as {code:?}"
                ),
            }
        }

        if let Some((handle, _)) = self.held.first() {
            let retried = call(registry, "write", json!({"page": handle, "text": "eve's"}));
            assert_eq!(
                retried.err().map(|failure| failure.code()),
                ben_edits.then_some(Code::Conflict),
                "{name}"
            );
            assert_eq!(world.rows_with("eve's"), usize::from(!ben_edits), "{name}: her retry");
        }
        assert_eq!(world.rows_with("ben's"), 1, "{name}: his page was replaced");
        *world.records() = Records::default();
    }
}

/// None, each mishap at each operation alone, and some random pairs.
fn plans(random: &mut fastrand::Rng) -> Vec<BTreeMap<usize, Mishap>> {
    const OPERATIONS: usize = 10;
    let kinds = [Mishap::Fails, Mishap::LosesAnswer];
    let mut plans = vec![BTreeMap::new()];
    for operation in 1..=OPERATIONS {
        plans.extend(kinds.map(|kind| BTreeMap::from([(operation, kind)])));
    }
    for _ in 0..8 {
        let first = random.usize(1..=OPERATIONS);
        // Not the next, which after a failed write is its retry and would be followed by a pause.
        let second = first + random.usize(2..4);
        plans.push([first, second].map(|operation| (operation, kinds[random.usize(..2)])).into());
    }
    plans
}

#[test]
fn no_handle_holds_uncommitted_state_whatever_is_cancelled_lost_or_killed_at_any_await() {
    let mut random = fastrand::Rng::with_seed(14);
    let world = World::default();
    let registry = world.process();
    let mut killed = Vec::new();
    let mut trials = 0;
    for task in [Task::SaveDraft, Task::ChangeSaved, Task::SaveTwo, Task::Nested] {
        for mishaps in plans(&mut random) {
            for how in [Interruption::Cancel, Interruption::Drop, Interruption::Kill] {
                for at_poll in 0.. {
                    let trial = run_trial(&world, &registry, task, how, at_poll, &mishaps);
                    let is_past_the_end = !trial.was_interrupted;
                    trials += 1;
                    // Another process waits for a claim to lapse, so these share one wait, below.
                    if how == Interruption::Kill {
                        killed.push(trial);
                    } else {
                        trial.verify(&world, &registry, &mut random);
                    }
                    if is_past_the_end {
                        break;
                    }
                }
            }
        }
    }
    let restarted = world.process();
    for trial in killed {
        trial.verify(&world, &restarted, &mut random);
    }
    assert!(trials > 2000, "only {trials} trials");
}

#[test]
fn of_two_calls_that_save_one_draft_together_only_one_saves_it() {
    for head_start in 0..12 {
        let world = World::default();
        let registry = world.process();
        let begun = call(&registry, "begin", json!({"text": "draft", "save": false})).unwrap();
        let arguments = json!({"page": begun.outputs.to_value()["handle"], "text": "eve's"});
        world.records().is_slow = true;
        let eve = Account::named("eve");
        let mut calls =
            [(); 2].map(|()| Some(Box::pin(registry.call_async(&eve, "write", &arguments))));
        let mut ends = Vec::new();
        for turn in 0.. {
            for slot in calls.iter_mut().take(if turn < head_start { 1 } else { 2 }) {
                if let Some(running) = slot
                    && let Poll::Ready(ended) =
                        running.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop()))
                {
                    ends.push(ended.err().map(|failure| failure.code()));
                    *slot = None;
                }
            }
            if ends.len() == 2 {
                break;
            }
        }
        assert!(ends.contains(&None), "{head_start}: {ends:?}");
        assert_eq!(world.rows_with("eve's"), 1, "{head_start}: {ends:?}");
    }
}

#[test]
fn a_commit_whose_handle_cannot_be_stored_says_so_and_a_retry_saves_no_copy() {
    let world = World::default();
    let registry = world.process();
    // Opening, the claim and the commit work, and then the store is gone.
    world.records().mishaps = (4..10).map(|operation| (operation, Mishap::Fails)).collect();
    let failure = call(&registry, "begin", json!({"text": "eve's", "save": true})).unwrap_err();
    assert!(failure.started() && failure.message().contains("was committed"), "{failure}");
    let outputs = failure.outputs().unwrap().to_value();
    assert_eq!(outputs["id"], 1);
    world.records().mishaps.clear();
    call(&registry, "write", json!({"page": outputs["handle"], "text": "eve's"})).unwrap();
    assert_eq!(world.rows_with("eve's"), 1);
}

fn draft(registry: &Registry) -> Value {
    let begun = call(registry, "begin", json!({"text": "draft", "save": false})).unwrap();
    json!({"page": begun.outputs.to_value()["handle"], "text": "eve's"})
}

#[test]
fn a_draft_that_may_have_been_saved_is_never_saved_again_without_a_warning() {
    let world = World::default();
    let registry = world.process();
    let arguments = draft(&registry);
    // Opening, reading the handle and claiming it work, and then the commit's answer is lost.
    let commit = world.records().operations + 4;
    world.records().mishaps.insert(commit, Mishap::LosesAnswer);
    call(&registry, "write", arguments.clone()).unwrap_err();
    call(&registry, "write", json!({"page": 1, "text": "edited since"})).unwrap();

    let warning = call(&registry, "write", arguments.clone()).unwrap_err();
    assert!(
        warning.code() == Code::Conflict && warning.message().contains("may have gone through")
    );
    assert_eq!(world.records().rows.len(), 1);
    assert_eq!(look_at(&registry, &arguments["page"]).unwrap().text, "draft");
}

#[test]
fn a_draft_whose_second_write_was_lost_is_whole_in_the_process_that_made_it() {
    let world = World::default();
    let registry = world.process();
    world.records().mishaps = (4..7).map(|operation| (operation, Mishap::Fails)).collect();
    let failure = call(&registry, "begin", json!({"text": "unsaved", "save": false})).unwrap_err();
    assert_eq!(
        look_at(&registry, &failure.outputs().unwrap().to_value()["handle"]).unwrap().text,
        "unsaved"
    );
}

#[tokio::test]
async fn another_replica_does_not_take_over_from_a_commit_that_is_only_slow() {
    let world = World::default();
    let [slow, other] = [world.process(), world.process()];
    let arguments = draft(&slow);
    let (release, held) = tokio::sync::oneshot::channel();
    world.records().commit_waits_for = Some(held);
    let eve = Account::named("eve");
    let retry = async {
        let retried = other.call_async(&eve, "write", &arguments).await;
        release.send(()).unwrap();
        retried
    };
    let (first, retried) = tokio::join!(biased; slow.call_async(&eve, "write", &arguments), retry);
    assert_eq!((crate::code(first), crate::code(retried)), (None, Some(Code::RetryLater)));
}
