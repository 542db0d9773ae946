//! What a refiner gives reaches only a caller whom every rule allows.

use tool_core::{
    Account, Code, Input, Operation, Registry, Tool, ToolError, Value, json, tool, tools,
};

use crate::entities::{Note, builder};

fn accounts_of(owner: &str) -> Value {
    json!({"enum": [format!("{owner}-savings"), format!("{owner}-current")]})
}

/// Has a rule over an input that the refiner reads.
#[tool(operation = Read, access = |caller| caller.is(owner))]
fn pay(owner: &str, #[input(refine(|_, owner| accounts_of(owner)))] account: &str, cents: u32) {
    let _ = (owner, account, cents);
}

struct Bank;

/// Has the same rule as a method.
#[tool(operation = Read, id = "pay_by_method")]
impl Bank {
    fn invoke(
        &self,
        owner: &str,
        #[input(refine(|_, owner| accounts_of(owner)))] account: &str,
        cents: u32,
    ) {
        let _ = (owner, account, cents);
    }

    async fn check_access(&self, caller: &Account, owner: &str) -> bool {
        caller.is(owner)
    }
}

/// Has a rule that names its input only in a format string.
#[tool(operation = Read, access = |caller| caller.is(format!("{owner:>width$}", width = 1)))]
fn pay_by_format(
    owner: &str,
    #[input(refine(|_, owner| accounts_of(owner)))] account: &str,
    cents: u32,
) {
    let _ = (owner, account, cents);
}

fn pay_by_builder() -> Tool {
    Tool::builder("pay_by_builder", Operation::Read)
        .description("Has the same rule as a closure.")
        .access(|call| Ok::<_, ToolError>(call.account().is(call.get::<&str>("owner")?)))
        .input(Input::of::<String>("owner"))
        .input(
            Input::of::<String>("account")
                .refine(["owner"], |call| call.get("owner").map(accounts_of)),
        )
        .input(Input::of::<u32>("cents"))
        .run(|_| Ok(()))
}

/// Has a rule that also reads an input which the refiner does not.
#[tool(operation = Read, access = |caller| caller.is(owner) && cents < 100)]
fn pay_little(
    owner: &str,
    #[input(refine(|_, owner| accounts_of(owner)))] account: &str,
    cents: u32,
) {
    let _ = (owner, account, cents);
}

/// Has a rule that reads the refined input itself, and trusts the refiner.
#[tool(operation = Read, access = |caller| { assert!(account.starts_with(owner)); caller.is(owner) })]
fn pay_from(
    owner: &str,
    #[input(refine(|_, owner| accounts_of(owner)))] account: &str,
    cents: u32,
) {
    let _ = (owner, account, cents);
}

/// Has an entity operation for a rule.
#[tool(operation = Read)]
fn pay_for(
    #[input(entity(op = "update"))] _note: Note,
    owner: &str,
    #[input(refine(|_, owner| accounts_of(owner)))] account: &str,
) {
    let _ = (owner, account);
}

fn registry() -> Registry {
    let tools = tools![pay, pay_by_format, pay_little, pay_from, pay_for];
    builder().with(tools).with(Bank).with(pay_by_builder()).build().unwrap()
}

const SAME_RULE: [&str; 4] = ["pay", "pay_by_method", "pay_by_format", "pay_by_builder"];

/// All that a caller gets from a call and from the refined schema.
async fn answers(caller: &Account, tool: &str, arguments: &Value) -> [String; 2] {
    let registry = registry();
    let called = registry.call_async(caller, tool, arguments).await;
    let refined = registry.request(caller, tool, arguments).refined_schema().await;
    [tool_core::result_json(&called), refined.unwrap_or_else(|failure| json!(failure)).to_string()]
}

#[tokio::test]
async fn a_denied_caller_learns_nothing_whichever_inputs_they_give_or_leave_out() {
    let tools = SAME_RULE.into_iter().chain(["pay_little", "pay_from", "pay_for"]);
    for tool in tools {
        for account in [Value::Null, json!("guess"), json!("ada-saving")] {
            for (name, other) in [
                ("cents", json!(5)),
                ("cents", json!("x")),
                ("_note", json!(1)),
                ("_note", json!(99)),
                ("owner", json!("ada")),
            ] {
                let arguments = json!({"owner": "ada", "account": account, name: other});
                for answer in answers(&Account::anonymous(), tool, &arguments).await {
                    assert!(
                        !answer.contains("-savings") && !answer.contains("-current"),
                        "{tool} {arguments}: {answer}"
                    );
                }
            }
        }
    }
}

#[tokio::test]
async fn a_denied_caller_cannot_tell_a_right_guess_from_a_wrong_one() {
    for tool in SAME_RULE.into_iter().chain(["pay_little"]) {
        for cents in [json!(5), json!("x")] {
            let guess = |account| json!({"owner": "ada", "account": account, "cents": cents});
            let right = answers(&Account::anonymous(), tool, &guess("ada-savings")).await;
            assert_eq!(
                right,
                answers(&Account::anonymous(), tool, &guess("other")).await,
                "{tool}"
            );
        }
    }
}

#[tokio::test]
async fn an_allowed_caller_gets_the_choices_as_soon_as_the_rule_has_its_inputs() {
    let ada = Account::named("ada");
    for tool in SAME_RULE {
        let [called, refined] =
            answers(&ada, tool, &json!({"owner": "ada", "account": "guess"})).await;
        assert!(called.contains("ada-savings") && called.contains("/cents"), "{tool}: {called}");
        assert!(refined.contains("ada-savings"), "{tool}: {refined}");
    }
    let has_choices =
        async |arguments| answers(&ada, "pay_little", &arguments).await[1].contains("ada-savings");
    assert!(!has_choices(json!({"owner": "ada"})).await);
    assert!(has_choices(json!({"owner": "ada", "cents": 5})).await);
}

#[tokio::test]
async fn a_rule_over_a_refined_input_sees_it_only_once_it_fits() {
    let registry = registry();
    let ada = Account::named("ada");
    let pay = |account| {
        registry.call(&ada, "pay_from", json!({"owner": "ada", "account": account, "cents": 5}))
    };
    assert!(pay("ADA-SAVINGS").is_ok());
    assert_eq!(crate::violations(pay("guess")), ["/account: is not a value that it can have here"]);
}

#[test]
fn input_that_breaks_the_declared_schema_is_still_reported_before_a_denial() {
    let pay = |cents| {
        crate::call(&registry(), "pay", json!({"owner": "ada", "account": "guess", "cents": cents}))
    };
    assert_eq!(
        crate::violations(pay(json!("x"))),
        [r#"/cents: must be an integer (at least 0), got "x""#]
    );
    assert_eq!(crate::code(pay(json!(5))), Some(Code::Denied));
}

#[test]
fn a_closure_that_takes_all_the_arguments_is_asked_again_when_they_are_checked() {
    let tool = Tool::builder("all", Operation::Read)
        .description("Has a rule that reads everything.")
        .access(|call| call.arguments()["count"] == 3)
        .input(Input::of::<Value>("count").refine([""; 0], |_| json!({"type": "integer"})))
        .run(|_| Ok(()));
    let registry = crate::registry(tool);
    let codes = ["3", "4", "x"]
        .map(|count| crate::code(crate::call(&registry, "all", json!({"count": count}))));
    assert_eq!(codes, [None, Some(Code::Denied), Some(Code::InvalidInput)]);
}
