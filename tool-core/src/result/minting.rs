//! The new handles in a tool's outputs, on their way to the gate.

use std::cell::{Cell, RefCell};

/// A new handle in a tool's outputs, not stored yet.
pub(crate) struct Minted {
    pub(crate) kind: &'static str,
    pub(crate) token: String,
    pub(crate) entity: Vec<u8>,
}

thread_local! {
    /// While a tool's outputs are being serialized on this thread, how many handles they hold.
    static COUNT: Cell<Option<usize>> = const { Cell::new(None) };
    static MINTED: RefCell<Vec<Minted>> = const { RefCell::new(Vec::new()) };
}

/// Collects the handles that `Serialize` mints, which has no other way to reach the call.
pub(crate) struct Minting {
    outer_count: Option<usize>,
}

impl Minting {
    #[inline]
    pub(crate) fn begin() -> Self {
        Self { outer_count: COUNT.replace(Some(0)) }
    }

    /// The handles so far, if there are any.
    #[inline]
    pub(crate) fn take(&self) -> Option<Vec<Minted>> {
        let count = COUNT.replace(Some(0)).filter(|count| *count > 0)?;
        Some(MINTED.with_borrow_mut(|all| all.split_off(all.len() - count)))
    }
}

impl Drop for Minting {
    #[inline]
    fn drop(&mut self) {
        self.take();
        COUNT.set(self.outer_count);
    }
}

impl Minted {
    pub(crate) fn collect(self) -> Result<(), &'static str> {
        COUNT.set(Some(1 + COUNT.get().ok_or("a handle serializes only as a tool's output")?));
        MINTED.with_borrow_mut(|all| all.push(self));
        Ok(())
    }
}
