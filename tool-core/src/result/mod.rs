//! What a tool gives back, and what its caller receives.

mod code;
mod content;
mod error;
mod failure;
mod minting;
mod outcome;
mod outputs;
mod question;

pub use code::{Category, Code};
pub use content::{Block, Content};
pub(crate) use error::{Cause, ErrorMapper};
pub use error::{PublicError, ToolError};
pub use failure::Failure;
pub(crate) use minting::Minted;
pub(crate) use outcome::{Extras, Produced};
pub use outcome::{Outcome, Output};
pub use outputs::{Outputs, Success};
pub use question::{Approval, Question};

/// How a call ended. Either side serializes as the documented result object.
pub type CallResult = Result<Success, Failure>;

/// The result as compact JSON: `{"success": true, "outputs": {...}}` or `{"success": false, ...}`.
pub fn result_json(result: &CallResult) -> String {
    match result {
        Ok(success) => success.to_json(),
        // A failure holds only strings as keys and finite numbers, so this cannot fail.
        Err(failure) => serde_json::to_string(failure).unwrap_or_default(),
    }
}
