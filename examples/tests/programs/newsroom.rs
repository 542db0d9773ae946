use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::{Folder, NEWSROOM};

#[test]
fn the_first_run_seeds_the_chosen_file_and_later_runs_go_on_by_id() {
    let folder = Folder::new();
    let run = |line: &str| folder.run(NEWSROOM, &format!("--database news.db run {line}"));
    run("search_content -i query=harbour").assert(0, "Harbour bridge reopens");
    run("create:article --as ada -i title=Rain -i body=Wet -i save=yes")
        .assert(0, "Saved as article 5");
    run("set_field --as ada -i content=5 -i field=priority -i value=3 -i save=true")
        .assert(0, "Saved");
    run("set_field --as ada -i content=5 -i field=title -i value=007 -i save=true")
        .assert(0, "article: 007");
    run("publish_content --as eve -i content=5").assert(0, "5");
    run("get_content -i content=5").assert(0, "\"priority\": 3");
    run("delete_content --as ada -i content=5").assert(3, "--yes");
    run("delete_content --as ada -i content=5 --yes").assert(0, "1");
    assert!(folder.0.path().join("news.db").exists());
}

#[test]
fn an_unmet_requirement_shows_its_reason_and_is_hidden_from_models() {
    let folder = Folder::new();
    folder.run(NEWSROOM, "list").assert(0, "[unavailable: no export folder is set");
    folder.run(NEWSROOM, "info export_content").assert(0, "Unavailable: no export folder");
    folder.run(NEWSROOM, "run export_content --as eve").assert(1, "--export-dir");
    assert!(
        !folder.run(NEWSROOM, "schema --format openai --as eve").out.contains("export_content")
    );
    folder.run(NEWSROOM, "run export_content --as eve --export-dir out").assert(0, "items: 3");
    folder
        .run(NEWSROOM, "run export_content --as eve --export-dir out")
        .assert(2, "exists already");
}

#[test]
fn killed_in_mid_write_it_loses_nothing_that_it_acknowledged() {
    let folder = Folder::new();
    let mut acknowledged = Vec::new();
    for round in 0..5 {
        let mut server = folder.command(NEWSROOM, "mcp --as eve").spawn().unwrap();
        let mut input = server.stdin.take().unwrap();
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let params = json!({"name": "post_article", "arguments": {"title": "Storm", "body": "Wind"}, "_meta": meta});
        let request = |id: usize| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        for id in 0..30 {
            writeln!(input, "{}", request(id)).unwrap();
        }
        let answers = BufReader::new(server.stdout.take().unwrap())
            .lines()
            .map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
        for (count, answer) in answers.enumerate() {
            acknowledged.extend(answer["result"]["structuredContent"]["id"].as_u64());
            if count == 2 + 3 * round {
                server.kill().unwrap();
            }
        }
        server.wait().unwrap();
    }
    let items =
        |line| folder.run(NEWSROOM, line).json()["outputs"]["items"].as_array().unwrap().clone();
    let indexed = items("run search_content --json -i query=storm -i limit=200");
    assert!(
        acknowledged.len() >= 45
            && acknowledged.iter().all(|id| indexed.iter().any(|item| item["id"] == *id))
    );
    // No article is there as a draft, or without its place in the index.
    assert_eq!(items("run list_content --as eve --json -i limit=200").len(), indexed.len() + 4);
}
