//! A thread's tapes take turns with a few buffers, which saves each call three allocations.

use std::cell::RefCell;

use super::{Tape, Token};

const MOST_KEPT: usize = 4;
const LARGEST_KEPT_BYTES: usize = 64 << 10;

thread_local! {
    static SPARE: RefCell<Vec<(String, Vec<Token>)>> = const { RefCell::new(Vec::new()) };
}

impl<'source> Tape<'source> {
    /// A tape whose strings are lent by `source` wherever they have no escapes.
    #[inline]
    pub(crate) fn over(source: &'source str) -> Self {
        let (side, mut tokens) =
            SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        // Typical JSON spends about seven bytes on a token, but one long string takes only one.
        tokens.reserve((source.len() / 6 + 8).min(1 << 17));
        Self { source, side, tokens }
    }
}

impl Drop for Tape<'_> {
    #[inline]
    fn drop(&mut self) {
        if !(1..=LARGEST_KEPT_BYTES)
            .contains(&(self.side.capacity() + self.tokens.capacity() * size_of::<Token>()))
        {
            return;
        }
        self.side.clear();
        self.tokens.clear();
        // A thread that is ending keeps nothing.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < MOST_KEPT {
                spare.push((std::mem::take(&mut self.side), std::mem::take(&mut self.tokens)));
            }
        });
    }
}
