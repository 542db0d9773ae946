//! What a store must be able to do.

use std::time::Duration;

use crate::result::ToolError;
use crate::sync::BoxFuture;

/// Where a value is kept.
#[derive(Clone, Copy, Debug)]
pub struct StoreKey<'a> {
    /// Whose it is: an [`Account::key`](crate::Account::key).
    pub owner: &'a str,
    /// Its name among the owner's values.
    pub name: &'a str,
}

/// Keeps handles and approvals. Replicas of a service share one.
///
/// When a store fails, the call that needed it fails. An error from `swap` may leave it open whether
/// the value was written.
pub trait Store: Send + Sync + 'static {
    /// The value, unless there is none or it has expired.
    fn get<'a>(&'a self, key: StoreKey<'a>) -> BoxFuture<'a, Result<Option<Vec<u8>>, ToolError>>;

    /// In one atomic step: if the value is `expected`, makes it `new` for `lifetime`, and gives
    /// `true`. `None` is no value.
    fn swap<'a>(
        &'a self,
        key: StoreKey<'a>,
        expected: Option<&'a [u8]>,
        new: Option<&'a [u8]>,
        lifetime: Duration,
    ) -> BoxFuture<'a, Result<bool, ToolError>>;
}
