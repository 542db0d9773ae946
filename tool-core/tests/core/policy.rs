//! Policies, in code and as files.

use tool_core::server::{account_with_token, has_tokens};
use tool_core::{Account, Policy};

const FILE: &str = r#"version = 1
[permissions]
read = "Read"
"edit articles" = "Edit"
comment = "Comment"

[roles.anonymous]
permissions = ["read"]
[roles.authenticated]
permissions = ["comment"]
[roles.editor]
permissions = [
  "edit articles",
]
[roles.boss]
administrator = true

[accounts.eve]
roles = ["editor"]
tenant = "north"
tokens = ["sha256:00000000000000000000000000000000000000000000000000000000000000AB"]
[accounts.root]
roles = ["boss"]

[scopes]
"articles:write" = ["edit articles"]
"#;

fn fault(from: &str, to: &str) -> String {
    Policy::from_toml(&FILE.replacen(from, to, 1)).unwrap_err().to_string()
}

#[test]
fn accounts_hold_the_permissions_of_their_roles() {
    let policy = Policy::from_toml(FILE).unwrap();
    let holdings =
        |account: Account| ["read", "comment", "edit articles"].map(|name| account.has(name));
    assert_eq!(holdings(policy.anonymous()), [true, false, false]);
    assert_eq!(holdings(policy.account("eve").unwrap()), [false, true, true]);
    assert_eq!(holdings(policy.account("root").unwrap()), [true; 3]);
    assert_eq!(holdings(policy.account_in_role("editor").unwrap()), [false, true, true]);
    assert_eq!(holdings(policy.account_in_role("anonymous").unwrap()), [true, false, false]);
    assert_eq!(policy.account("eve").unwrap().tenant(), Some("north"));
    assert_eq!(
        policy.roles().collect::<Vec<_>>(),
        ["anonymous", "authenticated", "editor", "boss"]
    );
    assert_eq!(
        policy.scopes().collect::<Vec<_>>(),
        [("articles:write", &["edit articles".to_owned()][..])]
    );
    assert!(account_with_token(&policy, &format!("sha256:{:0>64}", "ab")).unwrap().is("eve"));
    assert!(has_tokens(&policy) && !has_tokens(&Policy::new()));
    assert!(account_with_token(&policy, "sha256:").is_none());
}

#[test]
fn a_slip_is_refused_with_its_line_and_the_nearest_name() {
    assert_eq!(
        fault("  \"edit articles\",", "  \"edit article\","),
        "line 13: the policy defines no permission `edit article`; did you mean `edit articles`?"
    );
    assert_eq!(
        fault("[\"editor\"]", "[\"editr\"]"),
        "line 19: the policy defines no role `editr`; did you mean `editor`?"
    );
    assert!(fault("tenant", "tennant").starts_with("line 20: unknown field `tennant`"));
    assert!(fault("comment =", "\"a+b\" =").starts_with("line 5: the permission name `a+b`"));
    assert_eq!(
        fault("version = 1", "version = 2\nnews = 1"),
        "line 1: this build reads version 1, not 2"
    );
    assert_eq!(
        fault("permissions = [\"read\"]", "administrator = true"),
        "line 7: anonymous callers cannot be administrators"
    );
    assert!(
        Policy::from_toml(FILE)
            .unwrap()
            .account("evee")
            .unwrap_err()
            .to_string()
            .ends_with("did you mean `eve`?")
    );
}

#[test]
fn a_token_pasted_in_place_of_its_hash_is_refused_and_not_repeated() {
    assert_eq!(fault("sha256:", "tk_"), "line 21: a token of `eve` is not a hash like `sha256:…`");
}

#[test]
fn a_policy_in_code_meets_the_same_rules() {
    let policy = || {
        Policy::new()
            .permission("read", "")
            .unwrap()
            .role("reader", ["read"])
            .unwrap()
            .member("ada", ["reader"])
            .unwrap()
    };
    let hash = format!("sha256:{}", "a".repeat(64));
    let faults = [
        policy().permission("read", ""),
        policy().permission(" padded", ""),
        policy().permission("a,b", ""),
        policy().permission("", ""),
        policy().role("reader", ["read"]),
        policy().role("other", ["write"]),
        policy().role("authenticated", ["read"]),
        policy().member("ada", ["reader"]),
        policy().member("", ["reader"]),
        policy().token("bob", &hash),
        policy().token("ada", &hash[..70]),
        policy().token("ada", &hash.replace("aa", "zz")),
        policy().token("ada", &hash).unwrap().token("ada", &hash),
        policy().scope("s", ["read"]).unwrap().scope("s", ["read"]),
    ];
    assert_eq!(faults.iter().position(Result::is_ok), None);
}

#[test]
fn a_token_outside_a_list_is_not_repeated_either() {
    let message =
        Policy::from_toml("[accounts.eve]\ntokens = \"hunter2\"").unwrap_err().to_string();
    assert_eq!(message, "line 2: expected a sequence, not a string");
}

#[test]
fn a_file_with_nothing_in_it_is_no_policy() {
    for text in ["", "\r\n", "# to do\n"] {
        assert!(Policy::from_toml(text).unwrap_err().to_string().contains("the policy is empty"));
    }
    assert!(Policy::from_toml("version = 1").is_ok());
}
