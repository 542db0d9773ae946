//! A draft is saved once and never lost, when calls race or one chosen step fails.

use std::task::{Poll, Waker};

use tool_core::{Account, Code, Registry, Value, json};

use super::{Mishap, World, call, look_at};

fn draft(registry: &Registry) -> Value {
    let begun = call(registry, "begin", json!({"text": "draft", "save": false})).unwrap();
    json!({"page": begun.outputs.to_value()["handle"], "text": "eve's"})
}

#[test]
fn of_two_calls_that_save_one_draft_together_only_one_saves_it() {
    for head_start in 0..12 {
        let world = World::default();
        let registry = world.process();
        let arguments = draft(&registry);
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
