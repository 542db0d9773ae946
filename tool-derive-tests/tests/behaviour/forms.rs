//! The three forms of a tool, and the parameters that they take.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tool_core::{Access, Account, Code, Registry, ToolError, discover, json, tool, tools};

use crate::{call, code, holder, outputs, registry};

/// Borrows everything.
#[tool(operation = Read, public)]
async fn borrowing<'a>(
    text: &'a str,
    maybe: Option<&str>,
    list: &[u8],
    one: &u8,
    some: Option<&[u8]>,
    cow: Cow<'_, str>,
    path: &Path,
) -> (&'a str, String) {
    tokio::task::yield_now().await;
    (text, format!("{maybe:?} {list:?} {one} {some:?} {cow} {}", path.display()))
}

#[tokio::test]
async fn borrowed_parameters_survive_escapes_and_waiting() {
    let registry = registry(tools![borrowing]);
    let account = Account::anonymous();
    let arguments =
        json!({"text": "a\"\n", "list": [1], "one": 2, "some": [3], "cow": "c", "path": "p"});
    assert_eq!(
        outputs(registry.call_async(&account, "borrowing", &arguments).await),
        json!({"result": ["a\"\n", "None [1] 2 Some([3]) c p"]})
    );
    assert_eq!(
        call(&registry, "borrowing", arguments).unwrap_err().message(),
        "`borrowing` is async; call it with `call_async`, from `async` code"
    );
    assert!(!crate::blocks(&registry, "borrowing"));
}

#[derive(Default)]
struct SendHTTPMail {
    sent: AtomicU32,
}

/// Sends mail.
#[tool(operation = Trigger, permission = "send mail")]
impl SendHTTPMail {
    fn invoke(&self, to: String, copies: u32, cc: Option<String>) -> u32 {
        drop((to, cc));
        self.sent.fetch_add(copies, Ordering::Relaxed) + copies
    }

    async fn check_access(
        &self,
        caller: &Account,
        copies: u32,
        to: &str,
        cc: Option<&str>,
    ) -> Result<Access, ToolError> {
        Ok(Access::allowed_if(copies < 3 && cc.is_none()).or(caller.is(to)))
    }
}

#[tokio::test]
async fn an_invoke_impl_is_one_tool_with_state() {
    let mailer = Arc::new(SendHTTPMail::default());
    let registry = registry(mailer.clone());
    let ada = holder(&["send mail"]);
    let send = |to, copies| {
        registry.call_async(&ada, "send_http_mail", json!({"to": to, "copies": copies}))
    };
    assert_eq!(
        [code(send("bob", 2).await), code(send("bob", 3).await), code(send("ada", 3).await)],
        [None, Some(Code::Denied), None]
    );
    assert_eq!(mailer.sent.load(Ordering::Relaxed), 5);
    assert_eq!(registry.definition("send_http_mail").unwrap().description, "Sends mail.");
    assert!(crate::blocks(&registry, "send_http_mail"));
}

trait Stock: Send + Sync {
    fn count(&self) -> u32;
}

impl Stock for u32 {
    fn count(&self) -> u32 {
        *self
    }
}

struct Shop<S, const LIMIT: u32> {
    stock: S,
}

#[tool]
impl<S, const LIMIT: u32> Shop<S, LIMIT>
where
    S: Stock,
{
    const NAME: &'static str = "shop";

    /// Takes items.
    #[tool(operation = Write, id = "shop:take", access = |_| amount <= self.helper().min(LIMIT))]
    fn take(&self, amount: u32) -> u32 {
        self.helper() - amount
    }

    /// Names the shop.
    #[tool(operation = Explain, public)]
    fn name() -> &'static str {
        Self::NAME
    }

    /// Is compiled out.
    #[cfg(any())]
    #[tool(operation = Write, permission = "a,b+c")]
    fn purge(&self, missing: NoSuchType) {}

    fn helper(&self) -> u32 {
        self.stock.count()
    }
}

#[test]
fn a_service_offers_only_its_marked_methods() {
    let registry = registry(Shop::<u32, 3> { stock: 5 });
    assert_eq!(
        registry.definitions().map(|tool| &*tool.id).collect::<Vec<_>>(),
        ["name", "shop:take"]
    );
    assert_eq!(outputs(call(&registry, "shop_take", json!({"amount": 3}))), json!({"result": 2}));
    assert_eq!(code(call(&registry, "shop:take", json!({"amount": 4}))), Some(Code::Denied));
    assert_eq!(outputs(call(&registry, "name", json!({}))), json!({"result": "shop"}));
}

#[test]
fn a_service_can_be_listed_before_it_has_an_instance() {
    let listed = || Registry::builder(tools![Shop<u32, 3>]);
    assert!(listed().build().unwrap_err().faults()[0].message.contains("which nobody provided"));
    let definitions = listed().build_without_state().unwrap();
    let failure = call(&definitions, "shop:take", json!({"amount": 1})).unwrap_err();
    assert_eq!((failure.code(), failure.started()), (Code::Internal, false));
    assert!(
        call(
            &listed().state(Shop::<u32, 3> { stock: 5 }).build().unwrap(),
            "shop:take",
            json!({"amount": 1})
        )
        .is_ok()
    );
}

mod inner {
    /// Adds one.
    #[tool_core::tool(operation = Transform, public)]
    pub fn increment(n: u8) -> u8 {
        n + 1
    }
}

#[test]
fn a_function_stays_callable_and_its_tool_follows_an_import() {
    use inner::increment as renamed;
    assert_eq!(renamed(1), 2);
    assert_eq!(
        outputs(call(&registry(tools![renamed]), "increment", json!({"n": 1}))),
        json!({"result": 2})
    );
}

#[test]
fn discovery_finds_the_free_tools_of_this_crate_and_names_both_of_a_pair() {
    let faults = Registry::builder(discover!().with(tools![inner::increment]))
        .build_without_state()
        .unwrap_err();
    let about = |id: &str| {
        faults.faults().iter().filter(|fault| fault.tool.as_deref() == Some(id)).collect::<Vec<_>>()
    };
    assert_eq!(about("increment")[0].to_string().matches("forms.rs:").count(), 2);
    assert!(about("borrowing").is_empty());
}

/// Decides by name, after a wait.
#[tool(operation = Read, gate = async |caller| { tokio::task::yield_now().await; guests.iter().any(|guest| caller.is(guest)) })]
#[expect(clippy::ptr_arg, reason = "state is found by its type")]
fn gated(#[context] guests: &Vec<String>) -> usize {
    guests.len()
}

fn is_ada(caller: &Account) -> bool {
    caller.is("ada")
}

/// Decides by a function.
#[tool(operation = Read, access = is_ada)]
fn by_path() {}

/// Decides by a closure that can fail.
#[tool(operation = Read, access = async |_| -> Result<bool, ToolError> { Ok(code.parse::<u8>()? > 1) })]
fn fallible(code: String) -> String {
    code
}

#[tokio::test]
async fn a_rule_is_a_closure_plain_or_async_or_a_path() {
    let registry = registry(tools![gated, by_path, fallible].state(vec!["ada".to_owned()]));
    let ada = Account::named("ada");
    let bob = Account::named("bob");
    for tool in ["gated", "by_path"] {
        assert_eq!(
            [
                code(registry.call_async(&ada, tool, ()).await),
                code(registry.call_async(&bob, tool, ()).await)
            ],
            [None, Some(Code::Denied)]
        );
    }
    let fallible =
        async |text| code(registry.call_async(&bob, "fallible", json!({"code": text})).await);
    assert_eq!(
        [fallible("2").await, fallible("1").await, fallible("x").await],
        [None, Some(Code::Denied), Some(Code::Internal)]
    );
    assert_eq!(
        [
            registry.list_async(&ada).await.len(),
            registry.list_async(&bob).await.len(),
            registry.list(&ada).len()
        ],
        [3, 2, 2]
    );
}
