//! Lines in and lines out, in bounded memory.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::{Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;

/// Enough for the fields that a client writes after the arguments.
const TAIL_BYTES: usize = 1024;
const READ_BYTES: usize = 64 << 10;
/// With this much unwritten, the client is not reading, and neither do we.
const BACKLOG_BYTES: usize = 1 << 20;

pub(super) enum Line {
    Whole(Bytes),
    /// The beginning of a line past the limit.
    TooLong(Bytes),
    /// The last bytes of such a line, if it did not come in one piece.
    Tail(Bytes),
}

pub(super) struct Reader<R> {
    input: R,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no newline.
    scanned: usize,
    pub(super) limit: usize,
    is_skipping: bool,
}

impl<R: AsyncRead + Unpin> Reader<R> {
    pub(super) fn new(input: R, limit: usize) -> Self {
        Self { input, buffer: BytesMut::new(), scanned: 0, limit, is_skipping: false }
    }

    /// `None` at the end of input. Nothing is lost if the future is dropped.
    pub(super) async fn next(&mut self) -> Option<Line> {
        loop {
            let newline =
                memchr::memchr(b'\n', &self.buffer[self.scanned..]).map(|at| self.scanned + at + 1);
            if let Some(end) = newline {
                let line = self.take(end);
                if std::mem::take(&mut self.is_skipping) {
                    return Some(Line::Tail(line.slice(end.saturating_sub(TAIL_BYTES)..)));
                }
                return Some(if end > self.limit {
                    Line::TooLong(line)
                } else {
                    Line::Whole(line)
                });
            }
            if self.buffer.len() > self.limit {
                let start = self.take(self.buffer.len().saturating_sub(TAIL_BYTES));
                if !std::mem::replace(&mut self.is_skipping, true) {
                    return Some(Line::TooLong(start));
                }
            }
            self.scanned = self.buffer.len();
            if self.buffer.capacity() - self.buffer.len() < READ_BYTES / 4 {
                self.buffer.reserve(READ_BYTES);
            }
            if !matches!(self.input.read_buf(&mut self.buffer).await, Ok(1..)) {
                let rest = self.take(self.buffer.len());
                if std::mem::take(&mut self.is_skipping) {
                    return Some(Line::Tail(rest));
                }
                return (!rest.is_empty()).then_some(Line::Whole(rest));
            }
        }
    }

    fn take(&mut self, end: usize) -> Bytes {
        self.scanned = 0;
        self.buffer.split_to(end).freeze()
    }
}

/// Collects lines, so that those which are ready together leave in one write.
#[derive(Clone, Default)]
pub(super) struct Outbox(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    filled: Notify,
    emptied: Notify,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    is_closed: bool,
}

impl Outbox {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn push(
        &self,
        write: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    ) -> io::Result<()> {
        let bytes = &mut self.queue().bytes;
        let start = bytes.len();
        write(bytes).inspect_err(|_| bytes.truncate(start))?;
        bytes.push(b'\n');
        if start == 0 {
            self.0.filled.notify_one();
        }
        Ok(())
    }

    pub(super) async fn room(&self) {
        while self.queue().bytes.len() > BACKLOG_BYTES {
            self.0.emptied.notified().await;
        }
    }

    pub(super) fn close(&self) {
        self.queue().is_closed = true;
        self.0.filled.notify_one();
    }

    /// Writes until the outbox is closed and empty.
    pub(super) async fn deliver(self, mut output: impl AsyncWrite + Unpin) -> io::Result<()> {
        let mut batch = Vec::new();
        loop {
            let is_closed = {
                let mut queue = self.queue();
                std::mem::swap(&mut queue.bytes, &mut batch);
                queue.is_closed
            };
            if !batch.is_empty() {
                self.0.emptied.notify_one();
                output.write_all(&batch).await?;
                output.flush().await?;
                batch.clear();
                batch.shrink_to(BACKLOG_BYTES);
            }
            if is_closed {
                return Ok(());
            }
            self.0.filled.notified().await;
        }
    }
}
