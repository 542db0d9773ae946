//! Nested calls, progress, deadlines, cancellation and limits on calls in flight.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Semaphore;
use tool_core::{Account, Cancellation, Code, Context, Registry, ToolError, json, tool, tools};

use crate::{call, code, holder, outputs, registry};

/// Needs a permission.
#[tool(operation = Read, permission = "inner")]
fn inner(#[context] caller: &Account, n: Option<u8>) -> String {
    format!("{} {n:?}", caller.name().unwrap())
}

/// Needs an approval.
#[tool(operation = Write, public, confirm)]
fn risky() {}

/// Calls another tool.
#[tool(operation = Write, public)]
pub async fn outer(
    #[context] context: &Context,
    which: &str,
) -> Result<tool_core::Value, ToolError> {
    let done = match which {
        "inner" => context.call_async(inner, json!({})).await,
        "badly" => context.call(inner, json!({"n": 300})),
        "risky" => context.call(risky, json!({})),
        "self" => context.call_id_async("outer", json!({"which": "self"})).await,
        _ => context.call(holder, json!({})),
    };
    Ok(done?.outputs.to_value())
}

#[tokio::test]
async fn a_nested_call_passes_the_gate_as_the_same_caller_and_inherits_no_approval() {
    let registry = registry(tools![inner, risky, outer]);
    let nest = async |account, which| {
        registry
            .request(&account, "outer", json!({"which": which}))
            .confirmed(true)
            .send_async()
            .await
    };
    assert_eq!(
        outputs(nest(holder(&["inner"]), "inner").await),
        json!({"result": {"result": "ada None"}})
    );
    assert_eq!(code(nest(holder(&[]), "inner").await), Some(Code::Denied));
    assert_eq!(code(nest(holder(&[]), "risky").await), Some(Code::Denied));
    assert_eq!(code(nest(holder(&[]), "no tool").await), Some(Code::Internal));
    let badly = nest(holder(&["inner"]), "badly").await.unwrap_err();
    assert!(
        badly.violations().is_empty() && badly.started() && badly.message().contains("at most 255")
    );
    assert_eq!(
        nest(holder(&[]), "self").await.unwrap_err().message(),
        "tools call each other more than 8 deep"
    );
    let without_inner = registry.view(|tool| tool.id == "outer");
    assert_eq!(
        code(
            without_inner.call_async(&holder(&["inner"]), "outer", json!({"which": "inner"})).await
        ),
        Some(Code::Denied)
    );
}

/// Recurses.
#[tool(operation = Read, public)]
fn recurse(#[context] context: &Context, levels: u8) -> Result<(), ToolError> {
    levels
        .checked_sub(1)
        .map(|levels| context.call(recurse, json!({"levels": levels})))
        .transpose()?;
    Ok(())
}

#[test]
fn the_depth_limit_is_exact_and_nested_calls_share_the_accounts_place() {
    let registry = Registry::builder(tools![recurse])
        .limits(|limits| (limits.nested_calls, limits.calls_per_account) = (2, Some(1)))
        .build()
        .unwrap();
    assert_eq!(
        [2, 3].map(|levels| code(call(&registry, "recurse", json!({"levels": levels})))),
        [None, Some(Code::Failed)]
    );
}

/// Reports what it knows.
#[tool(operation = Read, public, timeout = "1h")]
fn observing(#[context] context: &Context) -> (Option<&str>, Option<u64>) {
    context.progress(1, Some(2), Some("half"));
    (
        context.idempotency_key(),
        context
            .deadline()
            .map(|deadline| (deadline - std::time::Instant::now()).as_secs().div_ceil(60)),
    )
}

#[test]
fn the_context_carries_progress_the_idempotency_key_and_the_earlier_deadline() {
    let registry = registry(tools![observing]);
    let account = Account::anonymous();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let listener = heard.clone();
    let request = registry
        .request(&account, "observing", ())
        .idempotency_key("k")
        .timeout(Duration::from_secs(7200));
    assert_eq!(
        outputs(
            request.on_progress(move |progress| listener.lock().unwrap().push(progress)).send()
        )["result"],
        json!(["k", 60])
    );
    let [progress] = &heard.lock().unwrap().clone()[..] else { panic!("not one report") };
    assert_eq!(
        (progress.done, progress.total, progress.message.as_deref()),
        (1, Some(2), Some("half"))
    );
    let hasty = registry
        .request(&account, "observing", ())
        .timeout(Duration::from_secs(600))
        .timeout(Duration::from_secs(1200));
    assert_eq!(outputs(hasty.send())["result"], json!([null, 10]));
}

/// Never ends.
#[tool(operation = Read, public, timeout = "20ms")]
async fn endless() {
    std::future::pending::<()>().await;
}

/// Waits for a permit.
#[tool(operation = Read, public, max_in_flight = 2)]
async fn waiting(#[context] permits: &Semaphore) {
    permits.acquire().await.unwrap().forget();
}

/// Works until it is told to stop.
#[tool(operation = Read, public, timeout = "20ms")]
fn busy(#[context] context: &Context) {
    while !context.is_cancelled() {}
}

#[tokio::test]
async fn a_call_ends_at_its_deadline_or_when_it_is_cancelled() {
    let registry = registry(tools![endless, waiting, busy].state(Semaphore::new(0)));
    let account = Account::anonymous();
    for tool in ["endless", "busy"] {
        let failure = registry.call_async(&account, tool, ()).await.unwrap_err();
        assert_eq!((failure.code(), failure.started()), (Code::Timeout, true));
    }
    let cancellation = Cancellation::new();
    let wait = || {
        registry.request(&account, "waiting", ()).cancellation(cancellation.clone()).send_async()
    };
    let canceller = cancellation.clone();
    tokio::spawn(async move { canceller.cancel() });
    assert_eq!(code(wait().await), Some(Code::Cancelled));
    let unstarted = wait().await.unwrap_err();
    assert_eq!((unstarted.code(), unstarted.started()), (Code::Cancelled, false));
}

#[tokio::test]
async fn calls_in_flight_are_limited_for_each_tool_and_each_account_of_each_tenant() {
    let permits = Arc::new(Semaphore::new(0));
    let registry = Registry::builder(tools![waiting].shared_state(permits.clone()))
        .limits(|limits| limits.calls_per_account = Some(1))
        .build()
        .unwrap();
    let accounts = [
        Account::named("ada"),
        Account::named("ada"),
        Account::named("ada").in_tenant("north"),
        Account::named("bob"),
    ];
    let wait = async |index: usize| {
        registry
            .call_async(&accounts[index], "waiting", ())
            .await
            .err()
            .map(|failure| failure.message()[..8].to_owned())
    };
    for _ in 0..2 {
        let results = tokio::join!(biased; wait(0), wait(1), wait(2), wait(3), async { permits.add_permits(2) });
        assert_eq!(results, (None, Some("you have".into()), None, Some("this too".into()), ()));
    }
}

#[test]
fn a_cancellation_that_outlives_its_calls_keeps_none_of_their_tasks() {
    struct Task;
    #[expect(clippy::manual_noop_waker, reason = "the test counts who holds it")]
    impl std::task::Wake for Task {
        fn wake(self: Arc<Self>) {}
    }
    let registry = registry(tools![waiting].state(Semaphore::new(0)));
    let account = Account::anonymous();
    let task = Arc::new(Task);
    let cancellation = Cancellation::new();
    let mut call = Box::pin(
        registry.request(&account, "waiting", ()).cancellation(cancellation.clone()).send_async(),
    );
    assert!(
        call.as_mut().poll(&mut std::task::Context::from_waker(&task.clone().into())).is_pending()
    );
    drop(call);
    assert_eq!(Arc::strong_count(&task), 1);
}

#[test]
fn a_nested_call_keeps_the_deadline_but_not_the_progress_or_the_key() {
    /// Asks what another tool sees.
    #[tool(operation = Read, public)]
    fn delegating(#[context] context: &Context) -> Result<tool_core::Value, ToolError> {
        Ok(context.call(observing, json!({}))?.outputs.to_value()["result"].take())
    }
    let registry = registry(tools![observing, delegating]);
    let account = Account::anonymous();
    let request = registry
        .request(&account, "delegating", ())
        .idempotency_key("k")
        .timeout(Duration::from_secs(600));
    let result = request.on_progress(|_| panic!("the progress of a nested call")).send();
    assert_eq!(outputs(result)["result"], json!([null, 10]));
}
