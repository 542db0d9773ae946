use serde_json::json;

use crate::{Folder, GREETING, Ran, as_saved};

const RUN: &str = "run greeting_tool --grant 'access content'";
const POLICY: &str = "[permissions]\n\"access content\" = \"Lire é\"\n[roles.reader]\npermissions = [\"access content\"]\n[accounts.\"zoë\"]\nroles = [\"reader\"]\n";

fn greeting(line: &str) -> Ran {
    Folder::new().run(GREETING, line)
}

#[test]
fn a_result_goes_to_stdout_alone_and_without_colour() {
    let ran = greeting(&format!("{RUN} -v --input name=Ada"));
    assert_eq!((ran.code, &*ran.out), (0, "Hello, Ada!\n"));
    assert!(ran.err.contains("decision=\"allowed\"") && !ran.err.contains('\x1b'), "{ran:?}");
    let ran = greeting(&format!("{RUN} --json --input name=Ada"));
    assert_eq!(ran.json(), json!({"success": true, "outputs": {"message": "Hello, Ada!"}}));
    assert!(!greeting("info greeting_tool").out.contains('\x1b'));
}

#[test]
fn each_kind_of_failure_has_its_exit_code() {
    greeting("run greeting_tool --input name=Ada").assert(3, "add `--grant 'access content'`");
    greeting("run greeting_tool --input '{broken'").assert(3, "access denied");
    greeting(RUN).assert(2, "/name");
    greeting(&format!("{RUN} --input '{{broken'")).assert(2, "not valid JSON");
    greeting(&format!("{RUN} --input Ada")).assert(2, "name=value");
    greeting(&format!("{RUN} --input @absent.json")).assert(2, "cannot read absent.json");
    greeting("run greeting_tol --grant 'access content'").assert(4, "did you mean `greeting_tool`");
    greeting("info nothing").assert(4, "there is no tool");
    greeting("run").assert(2, "Usage");
}

#[test]
fn inputs_combine_and_text_stays_text() {
    let ran = greeting(&format!(r#"{RUN} -i '{{"name": "Bo", "greeting": "Hi"}}' -i name=007"#));
    assert_eq!(ran.out, "Hi, 007!\n");
    assert_eq!(greeting(&format!("{RUN} -i 'name=a=b, [1]'")).out, "Hello, a=b, [1]!\n");
    assert_eq!(greeting(&format!(r#"{RUN} -i '{{"name": 7}}'"#)).out, "Hello, 7!\n");
    greeting(&format!(r#"{RUN} --exact -i '{{"name": 7}}'"#)).assert(2, "string");
    greeting(&format!(r#"{RUN} -i name=a -i '{{"name": "b"}}' -i name=c"#)).assert(2, "/name");
    greeting(&format!("{RUN} -i name=a -i name=b")).assert(2, "/name");
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let folder = Folder::new();
    for (arguments, policy) in as_saved("{\n\"name\": \"Zoë 🌍\"\n}\n").iter().zip(as_saved(POLICY))
    {
        folder.write("arguments.json", arguments);
        folder.write("policy.toml", policy);
        let run = "run greeting_tool --policy policy.toml --as zoë --input";
        assert_eq!(folder.run(GREETING, &format!("{run} @arguments.json")).out, "Hello, Zoë 🌍!\n");
        assert_eq!(folder.pipe(arguments, GREETING, &format!("{run} -")).out, "Hello, Zoë 🌍!\n");
    }
    folder.pipe(b"{\"name\": \"Zo\xeb\"}", GREETING, &format!("{RUN} -i -")).assert(2, "not UTF-8");
}

#[test]
fn input_past_the_limit_is_refused() {
    let large = format!("{{\"name\": \"{}\"}}", "a".repeat(9 << 20));
    Folder::new()
        .pipe(large.as_bytes(), GREETING, &format!("{RUN} -i -"))
        .assert(2, "limit of 4194304 bytes");
}

#[test]
fn a_policy_binds_the_flags() {
    let folder = Folder::new();
    folder.write("policy.toml", POLICY);
    folder.run(GREETING, "list --policy policy.toml --as zoe").assert(2, "did you mean `zoë`");
    folder
        .run(GREETING, "list --policy policy.toml --grant 'acess content'")
        .assert(2, "did you mean");
    folder.write("policy.toml", POLICY.replace("roles = [\"reader\"]", "roles = [\"reeder\"]"));
    folder.run(GREETING, "list --policy policy.toml").assert(2, "line 6");
    folder.write("policy.toml", "[permissions]\n\"access contents\" = \"\"\n");
    folder
        .run(GREETING, "info greeting_tool --policy policy.toml")
        .assert(0, "warning: the policy defines no permission `access content`");
    folder.run(GREETING, "check --policy policy.toml").assert(1, "did you mean `access contents`");
}

#[test]
fn a_preset_file_configures_locks_and_publishes() {
    let folder = Folder::new();
    folder.write("presets.toml", "[[presets]]\ntool = \"greeting_tool\"\npublish_as = \"howdy\"\nlock = { greeting = \"Howdy\" }\nset = { name = \"stranger\" }\n");
    let howdy = "run howdy --presets presets.toml --grant 'access content'";
    assert_eq!(folder.run(GREETING, howdy).out, "Howdy, stranger!\n");
    folder.run(GREETING, &format!("{howdy} -i greeting=Hi")).assert(2, "locked");
    folder.write("presets.toml", "");
    folder.run(GREETING, howdy).assert(2, "holds no `[[presets]]`");
}

#[test]
fn listings_show_every_tool_until_a_caller_is_named() {
    let count = |line| greeting(line).json()["tools"].as_array().unwrap().len();
    assert_eq!(count("list --json"), 1);
    assert_eq!(count("list --json --as nobody"), 0);
    assert_eq!(count("list --json --operation write"), 0);
    assert_eq!(count("search greet --json --grant 'access content'"), 1);
    assert_eq!(count("schema --format mcp --as nobody"), 0);
    greeting("info greeting_tool --as nobody").assert(3, "access denied");
    greeting("info greeting_tool").assert(0, "1 to 80 characters");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for line in ["schema", "list", "completions bash"] {
        let ended = Folder::new()
            .command(GREETING, line)
            .stdout(writer.try_clone().unwrap())
            .output()
            .unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");
    }
}

#[test]
fn help_and_completions_name_the_commands() {
    greeting("--help").assert(0, "Find tools by a few words");
    greeting("run --help").assert(0, "Exit codes");
    greeting("completions zsh").assert(0, "--grant");
}

#[test]
fn what_a_newcomer_types_works_or_says_what_to_type() {
    let ran = greeting("run greeting_tool name=Ada --grant 'other, access content' -i greeting=Hi");
    assert_eq!((ran.code, &*ran.out), (0, "Hi, Ada!\n"));
    greeting("serve --port 9000").assert(2, "--bind");
    greeting("serve --bind 9000").assert(2, "like 127.0.0.1:8080");
}
