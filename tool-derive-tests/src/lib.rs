//! The `#[tool]` macro as a user meets it. The tests are in `tests/`.
