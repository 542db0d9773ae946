//! Keeps other crates from implementing a helper trait, so that it can gain methods.

/// A sealed trait has a constant of this type, which no other crate can name. A private supertrait
/// would do the same, but rustc would then blame that in place of the trait's own message.
#[derive(Debug)]
pub struct Seal;
