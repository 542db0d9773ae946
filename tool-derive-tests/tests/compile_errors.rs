//! Each fixture makes one mistake, is named for it, and goes on to use the item.

/// The compiler's own wording changes between versions, so these run on one.
#[rustversion::attr(not(stable(1.100)), ignore = "the expected errors are those of Rust 1.100")]
#[test]
fn each_mistake_gives_its_error() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}

#[test]
fn one_mistake_gives_one_error() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compile_fail");
    let mut fixtures = 0;
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "stderr") {
            let text = std::fs::read_to_string(&path).unwrap();
            let errors = text.lines().filter(|line| line.starts_with("error")).count();
            let expected = if path.ends_with("independent_mistakes.stderr") { 4 } else { 1 };
            assert_eq!(errors, expected, "{}", path.display());
            fixtures += 1;
        }
    }
    assert!(fixtures > 40);
}
