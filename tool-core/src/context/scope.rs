//! What a call shares with the calls nested in it, until the outermost one commits or rolls back.

use std::any::Any;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use async_once_cell::OnceCell;

use crate::store::HandleChanges;
use crate::sync::Signal;

pub(crate) type AnyResource = Box<dyn Any + Send + Sync>;

pub(crate) struct Scope {
    /// One for each of the registry's resource types, filled on first use.
    pub(crate) resources: Vec<OnceCell<AnyResource>>,
    /// New and changed handles. Nested calls see them here; the store gets them with the commit.
    pub(crate) handle_changes: Mutex<HandleChanges>,
    /// For each nested call that was given up while it ran on another thread, its end.
    pub(crate) stragglers: Mutex<Vec<Signal>>,
    is_spoilt: AtomicBool,
}

impl Scope {
    pub(crate) fn new(resource_count: usize) -> Self {
        Self {
            resources: (0..resource_count).map(|_| OnceCell::new()).collect(),
            handle_changes: Mutex::default(),
            stragglers: Mutex::default(),
            is_spoilt: AtomicBool::new(false),
        }
    }

    pub(crate) fn has_open_resource(&self) -> bool {
        self.resources.iter().any(|resource| resource.get().is_some())
    }

    /// Notes that a nested call stopped half way through its writes. They are in the shared
    /// transaction, where nothing can pick them out, so none of it may be committed.
    pub(crate) fn spoil(&self) {
        if self.has_open_resource() {
            self.is_spoilt.store(true, Ordering::SeqCst);
        }
    }

    pub(crate) fn is_spoilt(&self) -> bool {
        self.is_spoilt.load(Ordering::SeqCst)
    }
}
