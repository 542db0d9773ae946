use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::clients::{Process, Served, eventually, list};

fn redis(socket: &Path) -> Process {
    let mut command = Command::new("redis-server");
    command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(socket).stdout(Stdio::null());
    let process = Process(command.spawn().expect("redis-server is installed"));
    eventually(|| UnixStream::connect(socket).is_ok());
    process
}

fn replicas(socket: &Path, flags: &str) -> [Served; 2] {
    [(); 2].map(|()| Served::start(&format!("--redis unix://{} {flags}", socket.display())))
}

#[test]
#[ignore = "needs redis-server"]
fn handles_approvals_and_sessions_are_shared_and_fail_closed() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("redis");
    let store = redis(&socket);
    let servers = replicas(&socket, "--rate-limit 0");
    let [one, other] = servers.each_ref().map(|server| server.as_("wri"));

    let held = json!({"note": one.call("hold_note", json!({"note": 1})).json()["outputs"]["note"]["handle"]});
    assert!(held["note"].is_string());
    assert_eq!(
        [other.call("hold_note", &held).status, other.as_("rea").call("hold_note", &held).status],
        [200, 422]
    );

    let erase = |client: &crate::clients::Client, approval: &str| {
        client.with("tool-approval", approval).call("erase_note", json!({"id": 1}))
    };
    let asked = erase(&one, "");
    let approval = asked.header("tool-approval");
    assert_eq!(
        [
            erase(&other, approval).status,
            erase(&one, approval).status,
            erase(&other, approval).status
        ],
        [200, 428, 428]
    );

    let mut session = one.session();
    session.address.clone_from(&other.address);
    assert!(session.mcp(list(1)).text.contains("edit_note"));

    let unspent = erase(&one, "");
    drop(store);
    for refused in [
        erase(&one, unspent.header("tool-approval")),
        other.call("hold_note", &held),
        session.mcp(list(2)),
    ] {
        assert!(
            refused.status == 503 && refused.text.contains("shared store cannot be reached"),
            "{refused:?}"
        );
    }
    assert_eq!(one.call("whoami", "").status, 200);
    let _store = redis(&socket);
    eventually(|| erase(&one, "").status == 428);
}

#[test]
#[ignore = "needs redis-server"]
fn the_rate_limit_is_shared_and_fails_closed() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("redis");
    let [one, other] = replicas(&socket, "--rate-limit 1");
    assert_eq!(one.call("whoami", "").status, 503);
    let _store = redis(&socket);
    // A second's pause between tries, or the other replica's own count could explain the refusal.
    eventually(|| {
        std::thread::sleep(std::time::Duration::from_millis(1100));
        [one.call("whoami", "").status, other.call("whoami", "").status] == [200, 429]
    });
}
