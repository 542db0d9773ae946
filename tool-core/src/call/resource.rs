//! Things that live as long as one call, such as a transaction.

use std::any::{Any, TypeId};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use async_once_cell::OnceCell;

use super::Context;
use crate::result::{Failure, ToolError};
use crate::sync::BoxFuture;

/// Something that opens for a call and finishes knowing how it ended.
///
/// Declare it with [`RegistryBuilder::resource`](crate::RegistryBuilder::resource). It opens after
/// the caller has passed step 2, and only for calls that use it: tools take it with `#[context]`,
/// loaders ask [`Context::resource`]. Nested calls share it.
///
/// If the host drops a call's future, `finish` cannot run. The value is then just dropped, so its
/// `Drop` must roll back, as a database transaction's does.
pub trait Resource: Send + Sync + Sized + 'static {
    /// Opens it.
    fn open(context: &Context) -> impl Future<Output = Result<Self, ToolError>> + Send;

    /// Commits on `Ok` and rolls back on `Err`. An error here makes a successful call fail.
    fn finish(
        self,
        outcome: Result<(), &Failure>,
    ) -> impl Future<Output = Result<(), ToolError>> + Send;
}

type AnyResource = Box<dyn Any + Send + Sync>;
type Finish =
    for<'a> fn(AnyResource, Result<(), &'a Failure>) -> BoxFuture<'a, Result<(), ToolError>>;

#[derive(Clone, Copy)]
pub(crate) struct ResourceType {
    pub(crate) type_id: TypeId,
    pub(crate) open: for<'a> fn(&'a Context) -> BoxFuture<'a, Result<AnyResource, ToolError>>,
    pub(crate) finish: Finish,
}

impl ResourceType {
    pub(crate) fn of<R: Resource>() -> Self {
        Self {
            type_id: TypeId::of::<R>(),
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

/// What a call shares with the calls nested in it.
pub(crate) struct Scope {
    /// One for each of the registry's resource types.
    pub(crate) resources: Vec<OnceCell<AnyResource>>,
    /// A nested call that modifies state failed half way, so nothing may be committed.
    pub(crate) is_spoilt: AtomicBool,
    /// The handles written so far, to be put back if the call fails.
    pub(crate) handle_writes: Mutex<Vec<HandleWrite>>,
}

pub(crate) struct HandleWrite {
    pub(crate) name: String,
    pub(crate) before: Option<Vec<u8>>,
    pub(crate) after: Vec<u8>,
}

impl Scope {
    pub(crate) fn new(resource_count: usize) -> Self {
        Self {
            resources: (0..resource_count).map(|_| OnceCell::new()).collect(),
            is_spoilt: AtomicBool::new(false),
            handle_writes: Mutex::default(),
        }
    }

    pub(crate) fn note_handle_write(&self, name: String, before: Option<Vec<u8>>, after: Vec<u8>) {
        crate::sync::lock(&self.handle_writes).push(HandleWrite { name, before, after });
    }
}
