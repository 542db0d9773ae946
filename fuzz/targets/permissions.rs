//! The permission parser against a naive model.
#![no_main]

use tool_core::{Account, Permission};

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (holding, text) = input;
    let names: Vec<_> = text.split([',', '+']).map(str::trim_ascii).collect();
    let is_faulty =
        (text.contains(',') && text.contains('+')) || (!text.is_empty() && names.contains(&""));
    let parsed = Permission::parse(text);
    assert_eq!(parsed.is_err(), is_faulty);
    let Ok(Some(permission)) = parsed else { return assert!(is_faulty || text.is_empty()) };
    let held: Vec<_> = (0..8)
        .zip(&names)
        .filter(|(bit, _)| holding >> bit & 1 == 1)
        .map(|(_, name)| *name)
        .collect();
    let count = names.iter().filter(|name| held.contains(name)).count();
    let is_enough = if text.contains(',') { count == names.len() } else { count > 0 };
    assert_eq!(permission.is_held_by(&Account::named("ada").grant(held)), is_enough);
    assert_eq!(Permission::parse(&permission.to_string()), Ok(Some(permission)));
});
