//! What earlier tools of a registry have had worked out. Tools often take and return the same types.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::outputs::Returns;
use crate::tool::{DeclaredOutput, SchemaFn};

#[derive(Default)]
pub(super) struct Known {
    /// What schemars says of each type that refers to no definition.
    pub(super) inputs: HashMap<SchemaFn, Value>,
    pub(super) outputs: HashMap<DeclaredOutput, Arc<Returns>>,
}
