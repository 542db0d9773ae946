use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::{Account, AuditEvent, Hook, Operation, Registry, Tool, tool, tools};
use tool_serve::http::axum::http::request::Parts;
use tool_serve::http::axum::{self, Extension, Router};
use tool_serve::http::{Authenticator, ProtectedResource, Server};

use tool_serve_tests::idle_tools;

use crate::clients::{Client, call, list, names};

pub async fn serving(app: Router) -> Client {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let client = Client::new(listener.local_addr().expect("an address").to_string());
    tokio::spawn(axum::serve(listener, app).into_future());
    client
}

#[derive(Clone)]
struct User(&'static str);

#[tokio::test(flavor = "multi_thread")]
async fn an_applications_middleware_supplies_the_caller() {
    let caller = |request: &Parts| Some(Account::named(request.extensions.get::<User>()?.0));
    let tools = Server::new(Registry::new(tool_serve_tests::tools()).unwrap())
        .authenticator(caller)
        .mount(Router::new(), "/api");
    let mut client = serving(tools.layer(Extension(User("rea")))).await;
    client.address += "/api";
    assert_eq!(client.call("for_rea", "").status, 200);
    assert_eq!(client.modern(call(1, "for_rea", json!({}))).json()["result"]["isError"], false);
    for home in ["", "/"] {
        assert!(client.get(home).text.contains(r#"href="/api/explorer/tools/for_rea""#));
    }
    assert!(client.get("/explorer/tools/for_rea").text.contains("/api/tools/for_rea"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_list_comes_in_stable_pages() {
    let client = serving(Server::new(Registry::new(idle_tools(2100)).unwrap()).router()).await;
    let page = |cursor: &Value| {
        let mut request = list(1);
        request["params"]["cursor"] = cursor.clone();
        client.modern(request).json()
    };
    let pages = std::iter::successors(Some(page(&Value::Null)), |last| {
        last["result"].get("nextCursor").map(page)
    });
    let all: Vec<String> = pages
        .flat_map(|page| names(&page["result"]).into_iter().map(str::to_owned).collect::<Vec<_>>())
        .collect();
    assert_eq!(all, (0..2100).map(|index| format!("t{index:04}")).collect::<Vec<_>>());
    assert_eq!(page(&json!("other"))["error"]["code"], -32602);
    assert!(client.get("/?from=2000").text.contains("2001 to 2100 of 2100 tools"));
}

struct SlowCommit;

impl tool_core::Resource for SlowCommit {
    async fn open(_: &tool_core::Context) -> Result<Self, tool_core::ToolError> {
        Ok(Self)
    }

    async fn finish(self, _: Result<(), &tool_core::Failure>) -> Result<(), tool_core::ToolError> {
        std::thread::sleep(Duration::from_millis(1500));
        Ok(())
    }
}

/// Saves.
#[tool(operation = Write, public, timeout = "1s")]
fn save(#[context] _commit: &SlowCommit) {}

/// Takes longer than the host allows other tools.
#[tool(operation = Read, public, timeout = "1m")]
async fn patient() {
    tokio::time::sleep(Duration::from_millis(200)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_is_never_reported_as_a_timeout_and_a_tools_own_deadline_stands() {
    let registry =
        Registry::builder(tools![save, patient]).resource::<SlowCommit>().build().unwrap();
    let host =
        tool_serve::Host::new(registry.searchable()).timeout(Some(Duration::from_millis(50)));
    let client = serving(Server::new(host).router()).await;
    assert_eq!(
        ["save", "patient"].map(|tool| client.call("call_tool", json!({"tool": tool})).status),
        [200; 2]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_anonymous_caller_is_not_identified_and_learns_no_header_of_a_hidden_tool() {
    let region = json!({"type": "string", "x-mcp-header": "Region"});
    let tool = Tool::builder("hidden", Operation::Read).permission("see").description("Hides.");
    let tool = tool.input_schema(json!({"properties": {"region": region}})).run(|_| Ok(()));
    let server = Server::new(Registry::new(tool).unwrap()).identify(Account::administrator);
    let client = serving(server.router()).await;
    let denied = client.modern(call(1, "hidden", json!({"region": "north"})));
    assert!(denied.status == 401 && !denied.text.contains("Region"), "{denied:?}");
}

#[tokio::test]
async fn run_inside_a_runtime_fails_without_a_panic() {
    use tool_serve::clap::{Args, Command, FromArgMatches};
    use tool_serve::cli::Commands;

    let matches =
        Commands::augment_args(Command::new("program")).get_matches_from(["program", "list"]);
    let code =
        tool_serve::App::new(tools![patient]).run(Commands::from_arg_matches(&matches).unwrap());
    assert_eq!(code, std::process::ExitCode::FAILURE);
}

/// Gives tokens no permission, and says that a scope would.
struct Scoped;

impl Authenticator for Scoped {
    async fn authenticate(&self, _: &Parts) -> Result<Option<Account>, tool_core::Failure> {
        Ok(Some(Account::named("ada")))
    }

    fn protected_resource(&self) -> Option<ProtectedResource> {
        let scopes = vec![("notes:read".into(), vec!["read".into()])];
        Some(ProtectedResource {
            resource: "https://tools.example/mcp".into(),
            issuer: "https://login.example".into(),
            scopes,
        })
    }
}

#[derive(Clone, Default)]
struct Audit(Arc<Mutex<Vec<String>>>);

impl Hook for Audit {
    fn audit(&self, event: &AuditEvent<'_>) {
        self.0.lock().expect("no panic").push(format!("{} {}", event.tool, event.decision));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_request_is_audited_once_also_for_a_missing_scope_or_a_refinement() {
    let audit = Audit::default();
    let registry =
        Registry::builder(tool_serve_tests::tools()).hook(audit.clone()).build().unwrap();
    let client = serving(Server::new(registry).authenticator(Scoped).router()).await;
    assert_eq!(client.modern(call(1, "read_note", json!({"id": 1}))).status, 403);
    assert_eq!(
        client
            .with("mcp-param-region", "north")
            .modern(call(2, "mirrored", json!({"region": "north"})))
            .status,
        200
    );
    assert_eq!(client.send("POST", "/tools/whoami/schema", b"{}").status, 200);
    assert_eq!(client.call("nothing", "").status, 404);
    assert_eq!(
        *audit.0.lock().unwrap(),
        ["read_note denied", "mirrored allowed", "whoami allowed", "nothing refused"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn mounted_routes_publish_their_metadata_at_the_root_and_can_be_made_unready() {
    let host = tool_serve::Host::new(Registry::new(tools![patient]).unwrap());
    let client =
        serving(Server::new(host.clone()).authenticator(Scoped).mount(Router::new(), "/api")).await;
    assert_eq!(
        client.get("/.well-known/oauth-protected-resource/mcp").json()["resource"],
        "https://tools.example/mcp"
    );
    assert_eq!(client.get("/api/readyz").status, 200);
    host.announce_shutdown();
    assert_eq!([client.get("/api/readyz").status, client.get("/api/healthz").status], [503, 200]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_routes_can_be_nested_by_axum_too() {
    let tools = Server::new(Registry::new(tools![patient]).unwrap()).router();
    let client = serving(Router::new().nest("/api", tools)).await;
    assert_eq!(["/api", "/api/tools"].map(|path| client.get(path).status), [200; 2]);
}
