use std::collections::BTreeSet;
use std::io::Write;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::clients::{Piped, call, eventually, file_of, fixture, list, modern, names};

fn legacy(flags: &str) -> Piped {
    Piped::legacy(flags, json!({}))
}

fn counts(client: &mut Piped) -> Value {
    client.ask(call(99, "counts", json!({})))["result"]["structuredContent"]["result"].take()
}

#[test]
fn a_list_is_the_callers_own_and_describes_each_tool() {
    let listing = Piped::start("--as rea --tag notes").ask(modern(list(1)))["result"].take();
    assert_eq!(names(&listing), ["broken_rule", "diary", "for_rea", "read_note", "whoami"]);
    assert_eq!(
        (&listing["cacheScope"], &listing["resultType"]),
        (&json!("private"), &json!("complete"))
    );
    let tool = &listing["tools"][3];
    assert_eq!(tool["title"], "Read note");
    assert_eq!(
        tool["annotations"],
        json!({"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true})
    );
    assert_eq!(tool["outputSchema"]["required"], json!(["result"]));
    assert!(!names(&legacy("").ask(list(1))["result"]).contains(&"print_page"));
}

#[test]
fn each_channel_of_a_result_is_complete() {
    let mut client = legacy("");
    let echoed = client.ask(call(1, "echo", json!({"value": ["é\n", 1.5]})))["result"].take();
    assert_eq!(echoed["structuredContent"], json!({"value": ["é\n", 1.5]}));
    assert_eq!(
        echoed["content"],
        json!([{"type": "text", "text": r#"{"value":["é\n",1.5]}"#}, {"type": "text", "text": "Echoed."}])
    );
    let media = client.ask(call(2, "test_multiple_content_types", json!({})))["result"].take();
    assert_eq!(
        media["content"][2]["resource"],
        json!({"uri": "file:///a%20note.txt", "mimeType": "text/plain", "text": "Words in a file."})
    );
    assert!(media.get("structuredContent").is_none());
}

#[test]
fn bad_arguments_are_a_result_and_an_unknown_tool_is_an_error() {
    let mut client = legacy("--as rea");
    let refused = client.ask(call(1, "read_note", json!({"id": 0})))["result"].take();
    assert_eq!((&refused["isError"], refused.get("structuredContent")), (&json!(true), None));
    assert!(
        refused["content"][0]["text"].as_str().unwrap().contains("/id: must be at least 1"),
        "{refused}"
    );
    assert_eq!(client.ask(call(2, "nothing", json!({})))["error"]["code"], -32602);
    for arguments in [json!(null), json!(""), json!("{}")] {
        assert_eq!(client.ask(call(3, "whoami", arguments))["result"]["isError"], false);
    }
}

#[test]
fn a_narrowed_server_narrows_calls_too() {
    for flags in ["--read-only", "--tag nothing --tag '<b>shapes</b>'"] {
        assert_eq!(
            legacy(&format!("--as wri {flags}")).ask(call(1, "edit_note", json!({"note": 1})))["error"]
                ["code"],
            -32602
        );
    }
    let relayed = legacy("--as wri --operation write").ask(call(
        1,
        "relay",
        json!({"tool": "read_note", "arguments": {"id": 1}}),
    ));
    assert_eq!(relayed["result"]["isError"], true);
    assert_eq!(
        names(&legacy("--searchable").ask(list(1))["result"]),
        ["call_tool", "describe_tool", "search_tools"]
    );
}

#[test]
fn a_message_with_two_readings_is_refused() {
    let mut client = legacy("--as rea");
    let message = |params: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)
    };
    for params in [
        r#"{"name":"whoami","name":"read_note","arguments":{"id":1}}"#,
        r#"{"name":"read_note","arguments":{"id":1},"\u0061rguments":{"id":2}}"#,
        r#"{"name":"whoami"},"params":{"name":"read_note","arguments":{"id":1}}"#,
        r#"{"name":"whoami"},"result":null"#,
        r#"["read_note",{"id":1}]"#,
    ] {
        let answer = client.ask(message(params));
        assert!(answer["error"].is_object() && answer["id"] == 1, "{params}: {answer}");
    }
    assert_eq!(
        client.ask(message(r#"{"name":"read_note","arguments":{"id":1,"id":2}}"#))["result"]["isError"],
        true
    );
    let escaped = client.ask(message(
        r#"{"\u0061rguments" : {"id":7} ,"n\u0061me":"read\u005fnote","other":{"name":"x"}}"#,
    ));
    assert_eq!(escaped["result"]["structuredContent"], json!({"result": 7}));
}

#[test]
fn a_bad_line_gets_an_error_and_the_next_is_served() {
    let mut client = legacy("--max-input-bytes 1000");
    let broken = client.ask("{broken");
    assert_eq!((&broken["error"]["code"], broken.get("id")), (&json!(-32700), None));
    assert_eq!(client.ask("[1]")["error"]["code"], -32600);
    client.input.as_mut().unwrap().write_all(b"\xff\xfe\n").unwrap();
    assert_eq!(client.next().unwrap()["error"]["code"], -32700);
    let oversized = client.ask(call(5, "echo", json!({"value": "a".repeat(3 << 20)})));
    assert_eq!((&oversized["error"]["code"], &oversized["id"]), (&json!(-32600), &json!(5)));
    assert_eq!(
        client.ask(call(6, "echo", json!({"value": "a".repeat(2000)})))["result"]["_meta"]["tool-core/failure"]
            ["code"],
        "too_large"
    );
    client.send("\r\n");
    client.send(json!({"jsonrpc": "2.0", "id": 77, "result": {}}));
    assert_eq!(client.ask(format!("\u{feff}{}\r", call(7, "whoami", json!({}))))["id"], 7);
}

#[test]
fn printing_children_and_panics_leave_the_stream_whole() {
    let mut client = legacy("");
    client.send(call(1, "noisy", json!({})));
    client.send(call(2, "fail", json!({"how": "panic"})));
    client.send(call(3, "whoami", json!({})));
    let (answers, log) = client.finish();
    assert!(answers.len() == 3 && !json!(answers).to_string().contains("hunter2"), "{answers:?}");
    assert!(
        ["starting", "working", "child", "hunter2"].iter().all(|words| log.contains(words)),
        "{log}"
    );
}

#[test]
fn a_flood_is_answered_whole_even_after_the_input_has_ended() {
    let mut client = legacy("");
    let mut input = client.input.take().unwrap();
    let writer = std::thread::spawn(move || {
        (0..3000).try_for_each(|id| {
            writeln!(
                input,
                "{}",
                call(id, ["wait", "block"][id as usize % 2], json!({"millis": 10}))
            )
        })
    });
    let (answers, _) = client.finish();
    writer.join().unwrap().unwrap();
    assert!(answers.iter().all(|answer| answer["result"]["isError"] == false));
    assert_eq!(
        answers.iter().map(|answer| answer["id"].as_u64()).collect::<BTreeSet<_>>().len(),
        3000
    );
}

#[test]
fn a_call_that_outlasts_the_input_is_answered_from_a_file_without_a_last_newline() {
    // Longer than the five seconds for which rmcp would wait.
    let requests = file_of(modern(call(1, "wait", json!({"millis": 5500}))).to_string());
    let ended = fixture("mcp").stdin(requests.reopen().unwrap()).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&ended.stdout).unwrap()["result"]["isError"], false);
}

#[test]
fn a_slow_plain_tool_stalls_nothing_and_can_be_cancelled() {
    for tool in ["block", "wait"] {
        let mut client = legacy("");
        client.send(call(1, tool, json!({"millis": 50_000})));
        eventually(|| counts(&mut client) == json!([1, 0]));
        assert_eq!(client.ask(call(1, "whoami", json!({})))["error"]["code"], -32600);
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}));
        eventually(|| counts(&mut client) == json!([0, 0]));
        assert_eq!(client.finish().0, [Value::Null; 0]);
    }
}

#[test]
fn progress_rises_and_ends_before_the_result() {
    let mut client = legacy("");
    let mut request = call(1, "block", json!({"millis": 200}));
    request["params"]["_meta"] = json!({"progressToken": "p"});
    client.send(request);
    let (mut messages, _) = client.finish();
    assert_eq!(messages.pop().unwrap()["id"], 1);
    let done: Vec<_> =
        messages.iter().map(|notice| notice["params"]["progress"].as_f64().unwrap()).collect();
    assert!(done.is_sorted_by(|a, b| a < b) && done.last() == Some(&19.0), "{done:?}");
}

#[test]
fn sigterm_finishes_the_calls_in_flight() {
    let mut client = legacy("");
    client.send(call(1, "wait", json!({"millis": 1000})));
    eventually(|| counts(&mut client) != json!([0, 0]));
    client.process.signal(Signal::TERM);
    assert_eq!(client.next().unwrap()["result"]["isError"], false);
    assert_eq!(client.next(), None);
}

#[test]
fn stderr_says_why_no_tool_is_shown() {
    let log = |flags| Piped::start(flags).finish().1;
    assert!(log("--tag notes --operation write").contains("add `--grant write`"));
    assert!(log("--tag nothing").contains("has left none"));
    assert!(!log("").contains("no tool"));
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let mut client = Piped::legacy("--as wri", json!({"elicitation": {}}));
    let question = client.ask(call(1, "erase_note", json!({"id": 1})));
    let withdrawal = client.ask(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}),
    );
    assert_eq!(
        (&withdrawal["method"], &withdrawal["params"]["requestId"]),
        (&json!("notifications/cancelled"), &question["id"])
    );
    assert_eq!(client.finish().0, [(); 0].map(|()| json!(null)));
}

#[test]
fn a_malformed_notification_gets_no_reply() {
    let mut client = Piped::legacy("", json!({}));
    for params in [json!(7), json!("text"), json!({"requestId": {}}), json!([1])] {
        client
            .send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
    }
    client.send(json!({"method": "notifications/initialized"}));
    assert_eq!(client.ask(call(1, "whoami", json!({})))["id"], 1);
}

#[test]
fn audio_reaches_the_oldest_clients_as_a_file() {
    for (version, kind) in [("2024-11-05", "resource"), ("2025-03-26", "audio")] {
        let mut client = Piped::start("");
        let mut hello = crate::clients::initialize(json!({}));
        hello["params"]["protocolVersion"] = version.into();
        client.ask(hello);
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        let answer = client.ask(call(1, "test_audio_content", json!({})));
        assert_eq!(answer["result"]["content"][0]["type"], kind);
        assert!(answer.to_string().contains("audio/wav"));
    }
}

#[test]
fn a_second_sigterm_ends_a_server_whose_output_nobody_reads() {
    let mut client = Piped::legacy("", json!({}));
    client.send(call(1, "echo", json!({"value": "a".repeat(300_000)})));
    // The answer has begun, and its rest does not fit into the pipe.
    std::io::BufRead::fill_buf(&mut client.output).unwrap();
    crate::clients::eventually(|| {
        client.process.signal(rustix::process::Signal::TERM);
        std::thread::sleep(std::time::Duration::from_millis(100));
        client.process.0.try_wait().unwrap().is_some()
    });
    assert_eq!(client.process.0.wait().unwrap().code(), Some(143));
}

#[test]
fn an_oversized_line_is_refused_under_its_id_also_if_that_comes_last() {
    let mut client = Piped::legacy("--max-input-bytes 100", json!({}));
    for size in [263_000, 3_000_000] {
        let params = json!({"name": "echo", "arguments": {"value": "a".repeat(size), "id": 1}});
        let answer = client
            .ask(json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": size}));
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(size), &json!(-32600)));
    }
    assert_eq!(client.ask(call(2, "whoami", json!({})))["id"], 2);
}
