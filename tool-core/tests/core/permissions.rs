//! The permission parser and `Access`, against naive models.

use fastrand::Rng;
use tool_core::{Access, Account, Permission, PermissionError};

use crate::cases;
use crate::generate::pick;

const NAMES: [&str; 3] = ["a", "b c", "é"];

/// `Ok(None)` is no permission; otherwise whether these are enough.
fn model(text: &str, held: &[&str]) -> Result<Option<bool>, PermissionError> {
    if text.is_empty() {
        return Ok(None);
    }
    if text.contains(',') && text.contains('+') {
        return Err(PermissionError::Mixed);
    }
    let names: Vec<_> =
        text.split(if text.contains(',') { ',' } else { '+' }).map(str::trim).collect();
    if names.contains(&"") {
        return Err(PermissionError::EmptyName);
    }
    let count = names.iter().filter(|name| held.contains(name)).count();
    Ok(Some(if text.contains(',') { count == names.len() } else { count > 0 }))
}

fn expression(rng: &mut Rng) -> String {
    (0..rng.u8(..6)).map(|_| pick(rng, &["a", "a", "b c", "é", ",", "+", " ", "\t"])).collect()
}

fn every_holding() -> impl Iterator<Item = Vec<&'static str>> {
    (0..8).map(|bits| {
        NAMES
            .into_iter()
            .enumerate()
            .filter(|(bit, _)| bits >> bit & 1 == 1)
            .map(|(_, name)| name)
            .collect()
    })
}

#[test]
fn the_parser_agrees_with_the_model() {
    for seed in cases(5000) {
        let text = expression(&mut Rng::with_seed(seed));
        for held in every_holding() {
            let account = Account::named("ada").grant(held.clone());
            let ours = Permission::parse(&text)
                .map(|parsed| parsed.map(|permission| permission.is_held_by(&account)));
            assert_eq!(ours, model(&text, &held), "{text:?} with {held:?}");
        }
    }
}

#[test]
fn implication_is_by_meaning() {
    let texts =
        ["a", "b c", "a, b c", "b c,a", "a+b c", "a+a", "a, a", "a+b c+é", "a, b c, é", "é"];
    for (left, right) in texts.iter().flat_map(|left| texts.map(|right| (left, right))) {
        let expected = every_holding().all(|held| {
            model(left, &held) == Ok(Some(false)) || model(right, &held) == Ok(Some(true))
        });
        let parse = |text| Permission::parse(text).unwrap().unwrap();
        assert_eq!(parse(left).implies(&parse(right)), expected, "{left} => {right}");
        assert_eq!(parse(&parse(left).to_string()), parse(left));
    }
}

/// An `Access` built at random, with the model's (allowed, forbidden).
fn combination(rng: &mut Rng, depth: u8) -> (Access, (bool, bool)) {
    match rng.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => (Access::allowed(), (true, false)),
        1 => (Access::neutral(), (false, false)),
        2 => (Access::forbidden("no"), (false, true)),
        kind => {
            let ((left, own), (right, other)) =
                (combination(rng, depth - 1), combination(rng, depth - 1));
            let is_forbidden = own.1 || other.1;
            match kind % 2 {
                0 => (left.and(right), (own.0 && other.0, is_forbidden)),
                _ => (left.or(right), ((own.0 || other.0) && !is_forbidden, is_forbidden)),
            }
        }
    }
}

#[test]
fn access_combines_as_the_model_does() {
    for seed in cases(3000) {
        let (access, expected) = combination(&mut Rng::with_seed(seed), 4);
        assert_eq!((access.is_allowed(), access.is_forbidden()), expected, "seed {seed}");
        assert_eq!(access.reason().is_some(), expected.1, "seed {seed}");
    }
}

#[test]
fn the_reason_is_that_of_the_part_that_decides() {
    let neutral = |reason| Access::neutral().because(reason);
    assert_eq!(neutral("first").and(neutral("second")).reason(), Some("first"));
    assert_eq!(Access::neutral().or(neutral("second")).reason(), Some("second"));
    assert_eq!(neutral("first").and(Access::forbidden("banned")).reason(), Some("banned"));
    assert_eq!(Access::allowed().because("unused").reason(), None);
    assert_eq!(Access::forbidden_if(false, "unused"), Access::neutral());
    assert!(Access::forbidden_if(true, "banned").is_forbidden());
}

#[test]
fn the_anonymous_account_is_nobody() {
    for account in [Account::anonymous(), Account::named("")] {
        assert!(
            account.is_anonymous()
                && !account.is("")
                && !account.is("anonymous")
                && account.key().is_none()
        );
    }
}

#[test]
fn a_restriction_binds_administrators_and_only_ever_tightens() {
    let root = Account::named("root").administrator();
    assert!(root.has("anything") && root.is_administrator());
    let agent = root.restrict_to(["a", "b"]).restrict_to(["b", "c"]).grant(["c"]).administrator();
    assert_eq!(["a", "b", "c"].map(|name| agent.has(name)), [false, true, false]);
    assert!(!agent.is_administrator());
    assert!(!Account::named("ada").restrict_to(["a"]).has("a"), "a restriction grants nothing");
}

#[test]
fn no_two_callers_share_a_key() {
    let accounts = [
        Account::named("a"),
        Account::named("b"),
        Account::anonymous().with_session("a"),
        Account::named("a").in_tenant(""),
        Account::named("a").in_tenant("t"),
        Account::named("b:account:a").in_tenant("t"),
        Account::named("a").in_tenant("t:account:b"),
        Account::named("tenant:1:t:account:a"),
    ];
    let keys: std::collections::HashSet<_> =
        accounts.iter().map(|account| account.key().unwrap()).collect();
    assert_eq!(keys.len(), accounts.len());
}

#[test]
fn a_permission_in_words_says_whether_all_are_needed() {
    let words = |text| Permission::parse(text).unwrap().unwrap().in_words();
    assert_eq!(
        ["a", "a, b", "a+b"].map(words),
        ["the permission `a`", "the permissions `a` and `b`", "the permission `a` or `b`"]
    );
}

#[test]
fn an_account_prints_who_it_is_and_not_its_session() {
    let account = Account::named("ada").in_tenant("north").with_session("hunter2");
    assert_eq!(
        format!("{account:?}"),
        r#"Account { name: Some("ada"), tenant: Some("north"), .. }"#
    );
}

#[test]
fn scopes_narrow_like_a_restriction_and_outlast_a_new_account() {
    use tool_core::server::{has_apart_from_scopes, under_token_of};

    let claims = serde_json::json!({"sub": "ada"});
    let bearer =
        Account::named("ada").grant(["a", "b"]).scoped_to(["b", "c"]).with_claims(claims.clone());
    assert_eq!(["a", "b", "c"].map(|name| bearer.has(name)), [false, true, false]);
    assert_eq!(
        ["a", "b", "c"].map(|name| has_apart_from_scopes(&bearer, name)),
        [true, true, false]
    );
    assert!(!bearer.clone().scoped_to(["a"]).has("a"), "scopes only ever tighten");
    assert!(!has_apart_from_scopes(&bearer.clone().restrict_to(["b"]), "a"));

    let replaced = under_token_of(Account::named("root").administrator(), &bearer);
    assert_eq!(["a", "b", "c"].map(|name| replaced.has(name)), [false, true, true]);
    assert!(!replaced.is_administrator() && replaced.claims() == Some(&claims));
}
