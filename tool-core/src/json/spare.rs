//! A thread's tapes take turns with a few buffers, which saves each call four allocations.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use super::{Tape, Token};

const LARGEST_KEPT_BYTES: usize = 64 << 10;

thread_local! {
    static TOKENS: Cell<Vec<Token>> = const { Cell::new(Vec::new()) };
    static BOXED: Cell<Option<Box<Tape<'static>>>> = const { Cell::new(None) };
}

impl<'source> Tape<'source> {
    /// A tape whose strings are lent by `source` wherever they have no escapes.
    #[inline]
    pub(crate) fn over(source: &'source str) -> Self {
        let mut tape = Self::default();
        tape.begin(source);
        tape
    }

    /// Makes a new, empty tape one [`over`](Self::over) `source`.
    #[inline]
    pub(crate) fn begin(&mut self, source: &'source str) {
        self.source = source;
        self.tokens = TOKENS.try_with(Cell::take).unwrap_or_default();
        // Typical JSON spends about seven bytes on a token, but one long string takes only one.
        self.tokens.reserve((source.len() / 6 + 8).min(1 << 17));
    }

    /// Empties the tape, and gives whether its buffers are worth keeping.
    #[inline]
    fn clear(&mut self) -> bool {
        self.side.clear();
        self.tokens.clear();
        (1..=LARGEST_KEPT_BYTES)
            .contains(&(self.side.capacity() + self.tokens.capacity() * size_of::<Token>()))
    }
}

impl Drop for Tape<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.clear() {
            // A thread that is ending keeps nothing.
            let _ = TOKENS.try_with(|spare| spare.set(std::mem::take(&mut self.tokens)));
        }
    }
}

/// A tape behind a pointer, because results are moved many times on their way out.
#[derive(Clone)]
pub(crate) struct BoxedTape(Option<Box<Tape<'static>>>);

impl Default for BoxedTape {
    #[inline]
    fn default() -> Self {
        Self(BOXED.try_with(Cell::take).ok().flatten().or_else(|| Some(Box::default())))
    }
}

impl Deref for BoxedTape {
    type Target = Tape<'static>;

    #[inline]
    fn deref(&self) -> &Tape<'static> {
        static EMPTY: Tape<'static> = Tape { source: "", side: String::new(), tokens: Vec::new() };
        self.0.as_deref().unwrap_or(&EMPTY)
    }
}

impl DerefMut for BoxedTape {
    #[inline]
    fn deref_mut(&mut self) -> &mut Tape<'static> {
        self.0.get_or_insert_default()
    }
}

impl Drop for BoxedTape {
    #[inline]
    fn drop(&mut self) {
        if self.clear() {
            let _ = BOXED.try_with(|spare| spare.set(self.0.take()));
        }
    }
}
