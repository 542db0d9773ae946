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
