//! The threads on which work runs that must not hold up the executor.

use std::future::poll_fn;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::time::{Duration, Instant};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tool_core::BoxFuture;

pub(crate) fn on_blocking_pool<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> JoinHandle<T> {
    // Not tokio's `block_on`, inside which a tool could not use that itself, and whose budget for one
    // poll a run of blocking nested calls would use up.
    tokio::task::spawn_blocking(move || pollster::block_on(work))
}

/// One caller's thread for work that makes very many small allocations. It starts when it is first
/// needed, and ends when this is dropped.
///
/// glibc keeps freed memory for the thread that used it. So on a pool, one caller could make each
/// thread in turn hold as much as its largest call takes.
#[derive(Debug, Default)]
pub(super) struct OwnThread(OnceLock<mpsc::Sender<BoxFuture<'static, ()>>>);

impl OwnThread {
    pub(super) fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let queue = self.0.get_or_init(|| {
            let (queue, jobs) = mpsc::channel::<BoxFuture<'static, ()>>();
            let runtime = Handle::current();
            std::thread::spawn(move || {
                let _inside = runtime.enter();
                for job in jobs {
                    pollster::block_on(job);
                }
            });
            queue
        });
        let (done, result) = oneshot::channel();
        let job = async move { drop(done.send(work.await)) };
        // The gate catches the panics of the work, so the thread lives as long as its queue.
        drop(queue.send(Box::pin(job)));
        result
    }
}

/// A poll that takes this long holds up other callers.
const SLOW_POLL: Duration = Duration::from_millis(20);
const REMEMBERED_FOR: Duration = Duration::from_mins(1);

/// When one caller's work last held up the executor.
#[derive(Clone, Debug, Default)]
pub(super) struct LastStall(Arc<Mutex<Option<Instant>>>);

impl LastStall {
    /// If that was lately, tokio moves this thread's other tasks to another while the work is polled.
    /// Doing so always would slow every large call.
    pub(super) fn guard<T: 'static>(
        &self,
        mut work: BoxFuture<'static, T>,
    ) -> BoxFuture<'static, T> {
        let last_stall = self.0.clone();
        Box::pin(poll_fn(move |task| {
            let last_stall = || last_stall.lock().unwrap_or_else(PoisonError::into_inner);
            let start = Instant::now();
            let is_suspect = last_stall().is_some_and(|last| start - last < REMEMBERED_FOR);
            let polled =
                if is_suspect && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread {
                    tokio::task::block_in_place(|| work.as_mut().poll(task))
                } else {
                    work.as_mut().poll(task)
                };
            if start.elapsed() > SLOW_POLL {
                *last_stall() = Some(Instant::now());
            }
            polled
        }))
    }
}
