//! A call is cancelled, dropped or killed at every await in turn, while its store and its transaction
//! yield, fail, or apply a write and lose the answer. No handle may then hold what was not committed.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{Poll, Wake, Waker};

use tool_core::{Account, CallResult, Cancellation, Code, Failure, Registry, Value, json};

use super::{Mishap, Page, Records, World, call, look_at};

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
