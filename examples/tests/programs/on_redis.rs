//! The newsroom served with `--redis`, on a Redis of each test's own.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Folder, NEWSROOM};

/// A child that does not outlive its test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

struct Site {
    folder: Folder,
    _redis: Process,
}

impl Site {
    fn new() -> Self {
        let folder = Folder::new();
        let mut redis = folder.command("redis-server", "--port 0 --save '' --unixsocket redis");
        let redis = redis.envs(std::env::vars()).spawn().expect("redis-server is installed");
        let site = Self { folder, _redis: Process(redis) };
        let is_up = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            site.connect().is_ok()
        });
        assert!(is_up, "Redis did not start");
        site
    }

    fn connect(&self) -> std::io::Result<UnixStream> {
        UnixStream::connect(self.folder.0.path().join("redis"))
    }

    fn tell_redis(&self, command: &str) {
        let mut redis = self.connect().expect("a running Redis");
        writeln!(redis, "{command}").expect("a reading Redis");
        assert_eq!(
            BufReader::new(redis).lines().next().and_then(Result::ok).as_deref(),
            Some("+OK")
        );
    }

    fn serve(&self, account: &str) -> Replica {
        let socket = self.folder.0.path().join("redis");
        let line = format!(
            "serve --as {account} --bind 127.0.0.1:0 --rate-limit 0 --redis unix://{}",
            socket.display()
        );
        let mut command = self.folder.command(NEWSROOM, &line);
        let mut process =
            Process(command.env_remove("NEWSROOM_DRAFTS").spawn().expect("a newsroom"));
        let mut log =
            BufReader::new(process.0.stderr.take().expect("a pipe")).lines().map_while(Result::ok);
        let url = log.find_map(|line| Some(line.split_once("listening on ")?.1.to_owned()));
        std::thread::spawn(move || log.count());
        Replica { url: url.expect("the server listens"), _process: process }
    }
}

struct Replica {
    url: String,
    _process: Process,
}

impl Replica {
    fn call(&self, tool: &str, arguments: Value) -> Value {
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .build()
            .new_agent();
        let request =
            agent.post(format!("{}/tools/{tool}", self.url)).content_type("application/json");
        let mut response = request.send(arguments.to_string()).expect("an answer");
        serde_json::from_reader(response.body_mut().as_reader()).expect("JSON")
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_save_that_fails_while_redis_stalls_replaces_nobodys_article_when_it_is_retried() {
    let site = Site::new();
    let eve = site.serve("eve");
    let ben = site.serve("ben");
    let draft = json!({"content": eve.call("create:article", json!({"title": "Eve's"}))["outputs"]["content"]["handle"]});

    site.tell_redis("CLIENT PAUSE 2800 WRITE");
    assert_eq!(eve.call("save_content", draft.clone())["code"], "unavailable");
    let his = ben.call("create:article", json!({"title": "Ben's", "save": true}));
    let hers = eve.call("save_content", draft);

    let title = |saved: &Value| {
        eve.call("get_content", json!({"content": saved["outputs"]["content"]["id"]}))["outputs"]["fields"]["title"].take()
    };
    assert_eq!([title(&his), title(&hers)], ["Ben's", "Eve's"]);
}

#[test]
#[ignore = "needs redis-server"]
fn nested_calls_of_a_plain_tool_work() {
    let site = Site::new();
    let eve = site.serve("eve");
    for _ in 0..50 {
        let posted = eve.call("post_article", json!({"title": "Storm", "body": "Wind"}));
        assert_eq!(posted["success"], true, "{posted}");
    }
}
