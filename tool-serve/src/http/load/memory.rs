//! The memory that the bodies and answers of all callers may take together.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tool_core::Failure;

use crate::call::alarm::Alarm;
use crate::call::places::busy;

#[derive(Clone)]
pub(in crate::http) struct Memory {
    free_kib: Arc<Semaphore>,
    total_kib: u32,
}

fn kib(bytes: usize) -> u32 {
    bytes.div_ceil(1024).min((u32::MAX >> 3) as usize) as u32
}

impl Memory {
    pub(in crate::http) fn new(bytes: usize) -> Self {
        Self { free_kib: Arc::new(Semaphore::new(kib(bytes) as usize)), total_kib: kib(bytes) }
    }

    /// One thing counts as half of the total at most, so that it never shuts out everything else.
    pub(in crate::http) fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Failure> {
        static FULL: Alarm = Alarm::new();
        self.free_kib.clone().try_acquire_many_owned(kib(bytes).min(self.total_kib / 2)).map_err(
            |_| {
                FULL.raise(format_args!(
                    "bodies and answers take all the memory that they may (`--max-memory`)"
                ));
                busy()
            },
        )
    }
}

/// The same bytes. `charges` are dropped with the last copy of them, wherever that has got to.
pub(in crate::http) fn charged(bytes: Bytes, charges: impl Send + 'static) -> Bytes {
    struct Charged<T>(Bytes, T);

    impl<T> AsRef<[u8]> for Charged<T> {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }

    Bytes::from_owner(Charged(bytes, charges))
}
