use serde_json::json;

use crate::clients::{Served, file_of, fixture};

#[test]
fn a_tools_text_stays_text_under_a_strict_policy() {
    let server = Served::bare("");
    for path in [
        "/",
        "/explorer/tools/order",
        "/?q=%22%3E%3Cimg%20src=x%3E",
        "/explorer/tools/%3Cimg%20src=x%3E",
    ] {
        let page = server.get(path);
        assert!(!page.text.contains("<img src=x") && !page.text.contains("<b>"), "{path}");
        assert!(
            page.header("content-security-policy")
                .starts_with("default-src 'none'; script-src 'self';")
        );
    }
}

#[test]
fn pages_show_only_what_the_caller_may_use() {
    let server = Served::start("");
    let status = |path| ["nobody", "wri", "root"].map(|name| server.as_(name).get(path).status);
    assert_eq!(status("/explorer/tools/edit_note"), [401, 200, 200]);
    assert_eq!(status("/explorer/access"), [403, 403, 200]);
}

#[test]
fn a_checked_preset_is_one_that_the_program_takes() {
    let server = Served::bare("");
    let made = server.call(
        "order/preset",
        json!({"set": {"gift": "yes"}, "lock": {"customer": "a\"\nb"}, "publish_as": "gift_order"}),
    );
    let presets = file_of(made.json()["toml"].as_str().unwrap());
    let run = format!(
        r#"run gift_order --presets {} -i 'lines=[]' -i 'payment={{"kind":"cash"}}'"#,
        presets.path().display()
    );
    let printed = String::from_utf8(fixture(&run).output().unwrap().stdout).unwrap();
    assert!(
        printed.contains(r#""customer": "a\"\nb""#) && printed.contains(r#""gift": true"#),
        "{printed}"
    );
    for (preset, cause) in [
        (json!({"set": {"gift": 7}}), "/gift"),
        (json!({"lock": {"gif": true}}), "did you mean"),
        (json!({"publish_as": "echo"}), "another id"),
    ] {
        let refused = server.call("order/preset", preset);
        assert!(refused.status == 422 && refused.text.contains(cause), "{refused:?}");
    }
}
