//! Things that live as long as one call, such as a transaction.

use super::current::Context;
use super::scope::AnyResource;
use crate::result::{Failure, ToolError};
use crate::sync::BoxFuture;

/// Something that opens for a call and finishes knowing how it ended.
///
/// Declare it with [`RegistryBuilder::resource`](crate::RegistryBuilder::resource). It opens after
/// the caller's permission has been checked, and only for calls that use it: tools take it with
/// `#[context]`, and loaders ask [`Context::resource`]. Nested calls share it.
///
/// Its `Drop` must roll back, as a database transaction's does. The value is just dropped if the host
/// drops a call's future, or if a rollback is still not done 1.5 seconds after the call's deadline.
pub trait Resource: Send + Sync + Sized + 'static {
    /// Opens it.
    fn open(context: &Context) -> impl Future<Output = Result<Self, ToolError>> + Send;

    /// Commits on `Ok` and rolls back on `Err`. An error here makes a successful call fail.
    ///
    /// A commit is awaited however long it takes, so that it is never reported as undone.
    fn finish(
        self,
        outcome: Result<(), &Failure>,
    ) -> impl Future<Output = Result<(), ToolError>> + Send;
}

type Finish =
    for<'a> fn(AnyResource, Result<(), &'a Failure>) -> BoxFuture<'a, Result<(), ToolError>>;

#[derive(Clone, Copy)]
pub(crate) struct ResourceType {
    pub(crate) open: for<'a> fn(&'a Context) -> BoxFuture<'a, Result<AnyResource, ToolError>>,
    pub(crate) finish: Finish,
}

impl ResourceType {
    pub(crate) fn of<R: Resource>() -> Self {
        Self {
            open: |context| {
                Box::pin(async { Ok(Box::new(R::open(context).await?) as AnyResource) })
            },
            finish: |resource, outcome| {
                Box::pin(async move {
                    let resource = resource.downcast::<R>();
                    resource
                        .map_err(|_| ToolError::internal("wrong resource type"))?
                        .finish(outcome)
                        .await
                })
            },
        }
    }
}
