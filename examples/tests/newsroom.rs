//! The newsroom through the library: its roles, tenants and transactions.
//!
//! If `NEWSROOM_DRAFTS` names a Redis, these tests and those of the program keep their handles there.

use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tool_core::testing::{Decision, assert_access, assert_catalog};
use tool_core::{
    Account, CallResult, Cancellation, Code, Context, Registry, ToolError, tool, tools,
};
use tool_examples::newsroom::{self, Database, ExportFolder};
use tool_serve::http::Redis;

/// Posts an article, and then ends badly.
#[tool(operation = Write, permission = "publish content")]
fn post_then(#[context] context: &Context, ending: &str) -> Result<f64, ToolError> {
    context.call_id("post_article", json!({"title": "Half done", "body": "Lost"}))?;
    context.progress(1, None, None);
    match ending {
        "fail" => Err(ToolError::runtime("no")),
        "panic" => panic!("on purpose"),
        "bad output" => Ok(f64::NAN),
        _ => Ok(1.0),
    }
}

/// Drives the connections to Redis.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime"));

struct Site(Registry, #[expect(dead_code, reason = "holds the database")] TempDir);

impl Site {
    fn new() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let mut registry = newsroom::registry()
            .with(tools![post_then])
            .state(ExportFolder(None))
            .state(Database::at(folder.path().join("news.db")));
        if let Ok(url) = std::env::var("NEWSROOM_DRAFTS") {
            let _inside = RUNTIME.enter();
            registry = registry.store(Redis::new(&url, "newsroom").expect("a URL"));
        }
        Self(registry.build().expect("sound tools"), folder)
    }

    fn call(&self, caller: &Account, tool: &str, arguments: Value) -> CallResult {
        let _inside = RUNTIME.enter();
        self.0.call(caller, tool, arguments)
    }

    #[track_caller]
    fn outputs(&self, caller: &Account, tool: &str, arguments: Value) -> Value {
        self.call(caller, tool, arguments).expect("success").outputs.to_value()
    }

    #[track_caller]
    fn code(&self, caller: &Account, tool: &str, arguments: Value) -> Code {
        self.call(caller, tool, arguments).expect_err("failure").code()
    }

    fn found(&self, caller: &Account, words: &str) -> usize {
        self.outputs(caller, "search_content", json!({"query": words}))["items"]
            .as_array()
            .map_or(0, Vec::len)
    }

    fn draft(&self, author: &Account) -> Value {
        self.outputs(author, "create:article", json!({"title": "Ferry"}))["content"]["handle"]
            .clone()
    }
}

fn account(name: &str) -> Account {
    let policy = newsroom::policy().expect("a sound policy");
    policy.account(name).unwrap_or_else(|_| policy.anonymous())
}

#[test]
fn the_committed_catalog_is_current() {
    assert_catalog(&newsroom::registry().build_without_state().unwrap(), "newsroom/catalog.json");
}

#[test]
fn each_role_drafts_edits_saves_and_publishes_as_far_as_it_may() {
    let reader = account("anonymous");
    assert_eq!(
        Site::new().code(&reader, "create:article", json!({"title": "Ferry"})),
        Code::Denied
    );
    for (name, may_publish) in [("ada", false), ("eve", true), ("root", true)] {
        let site = Site::new();
        let caller = account(name);
        let content = site.draft(&caller);
        site.outputs(
            &caller,
            "set_field",
            json!({"value": "It sails.", "field": "body", "content": content}),
        );
        site.outputs(
            &caller,
            "set_field",
            json!({"content": content, "field": "priority", "value": "4"}),
        );
        let too_high = json!({"content": content, "field": "priority", "value": 9});
        assert_eq!(site.code(&caller, "set_field", too_high), Code::InvalidInput);
        assert_eq!(site.found(&caller, "ferry"), 0);
        let id =
            site.outputs(&caller, "save_content", json!({"content": content}))["content"]["id"]
                .clone();
        assert_eq!((site.found(&caller, "ferry"), site.found(&reader, "ferry")), (1, 0));
        let published = site.call(&caller, "publish_content", json!({"content": content}));
        assert_eq!(
            published.err().map(|failure| failure.code()),
            (!may_publish).then_some(Code::Denied)
        );
        if !may_publish {
            site.outputs(&account("eve"), "publish_content", json!({"content": id}));
        }
        let read = site.outputs(&reader, "get_content", json!({"content": id}));
        assert_eq!(read["fields"], json!({"title": "Ferry", "body": "It sails.", "priority": 4}));
    }
}

#[tokio::test]
async fn every_rule_over_inputs_is_proven() {
    use Decision::{Allowed, Denied, Refused};
    let [ada, ben, eve, root] = ["ada", "ben", "eve", "root"].map(account);
    let publisher = ben.clone().grant(["publish content"]);
    let adas = json!({"content": 1});
    let her_draft = json!({"content": 3});
    let edit = json!({"content": 1, "field": "title", "value": "New"});
    let rows = [
        (&ada, "get_content", her_draft.clone(), Allowed),
        (&ben, "get_content", her_draft, Refused),
        (&ada, "set_field", edit.clone(), Allowed),
        (&ben, "set_field", edit, Denied),
        (&eve, "save_content", adas.clone(), Allowed),
        (&ben, "save_content", adas.clone(), Denied),
        (&eve, "publish_content", adas.clone(), Allowed),
        (&publisher, "publish_content", adas, Denied),
        (&ada, "delete_content", json!({"content": [1, 3]}), Allowed),
        (&ada, "delete_content", json!({"content": [1, 2]}), Denied),
        (&root, "block_user", json!({"user": "ben"}), Allowed),
        (&root, "block_user", json!({"user": "root"}), Denied),
    ];
    assert_access(&Site::new().0, rows).await;
}

#[test]
fn a_stale_handle_never_overwrites_a_newer_save() {
    let site = Site::new();
    let ada = account("ada");
    let title = |value: &str, save: bool| json!({"content": 3, "field": "title", "value": value, "save": save});
    let stale = site.outputs(&ada, "set_field", title("Hers", false))["content"]["handle"].clone();
    site.outputs(&account("eve"), "set_field", title("The editor's", true));
    assert_eq!(site.code(&ada, "save_content", json!({"content": stale})), Code::Conflict);
    assert_eq!(
        site.outputs(&ada, "get_content", json!({"content": 3}))["fields"]["title"],
        "The editor's"
    );
}

#[test]
fn tenants_with_one_user_name_share_no_rows_or_handles() {
    let site = Site::new();
    let [north, south] = ["north", "south"].map(|tenant| account("eve").in_tenant(tenant));
    let id =
        site.outputs(&north, "post_article", json!({"title": "Ferry", "body": "It sails."}))["id"]
            .clone();
    assert_eq!((site.found(&north, "ferry"), site.found(&south, "ferry")), (1, 0));
    assert_eq!(site.outputs(&south, "list_content", json!({}))["items"], json!([]));
    for content in [id, site.draft(&north)] {
        assert_eq!(
            site.code(&south, "save_content", json!({"content": content})),
            Code::InvalidInput
        );
        site.outputs(&north, "save_content", json!({"content": content}));
    }
}

#[test]
fn a_failure_panic_or_cancellation_leaves_no_partial_write() {
    let _inside = RUNTIME.enter();
    let site = Site::new();
    let eve = account("eve");
    for ending in ["fail", "panic", "bad output"] {
        assert!(site.call(&eve, "post_then", json!({"ending": ending})).unwrap_err().started());
    }
    assert_eq!(
        site.code(&eve, "post_article", json!({"title": "Half done", "body": " "})),
        Code::InvalidInput
    );
    let cancellation = Cancellation::new();
    let well = json!({"ending": "well"});
    let request = site.0.request(&eve, "post_then", &well).cancellation(cancellation.clone());
    assert_eq!(
        request.on_progress(move |_| cancellation.cancel()).send().unwrap_err().code(),
        Code::Cancelled
    );
    assert_eq!(site.found(&eve, "half"), 0);
    site.outputs(&eve, "post_then", well);
    assert_eq!(site.found(&eve, "half"), 1);
}

#[test]
fn a_blocked_user_is_shut_out_once_the_block_is_confirmed() {
    let site = Site::new();
    let root = account("root");
    assert_eq!(site.code(&root, "block_user", json!({"user": "ben"})), Code::NeedsConfirmation);
    site.0.request(&root, "block_user", json!({"user": "ben"})).confirmed(true).send().unwrap();
    assert_eq!(site.code(&account("ben"), "list_content", json!({})), Code::Denied);
}

#[test]
fn search_words_are_never_operators() {
    assert_eq!(Site::new().found(&account("anonymous"), "\"bridge* ^(harbour:"), 1);
}

#[test]
fn a_long_search_needs_every_word_and_a_repeated_word_counts_once() {
    let site = Site::new();
    let eve = account("eve");
    let sentence = "the harbour bridge is open again after two years of repairs";
    assert_eq!(site.found(&eve, sentence), 1);
    assert_eq!(site.found(&eve, &format!("{sentence} library")), 0);

    let order = |query: &str| site.outputs(&eve, "search_content", json!({"query": query}));
    assert_eq!(order(&format!("{}harbour", "The the ".repeat(24))), order("the harbour"));
}
