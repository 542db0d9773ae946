//! Timing in process. Each line of output is a row's name, a tab and nanoseconds.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use crate::cases;

/// Prints the time of one call in the fastest of several batches.
///
/// For a profiler, `PROFILE=NAME` runs only the row of that name, and for longer.
pub fn time<T>(name: &str, mut work: impl FnMut() -> T) {
    let batches = match std::env::var("PROFILE") {
        Ok(wanted) if wanted != name => return,
        Ok(_) => 200,
        Err(_) => 7,
    };
    let mut batch = |calls: u32| {
        let start = Instant::now();
        for _ in 0..calls {
            drop(black_box(work()));
        }
        start.elapsed()
    };
    let calls = (0..30)
        .map(|power| 1 << power)
        .find(|calls| batch(*calls) > Duration::from_millis(5))
        .unwrap();
    let fastest = (0..batches).map(|_| batch(calls)).min().unwrap();
    println!("{name}\t{}", fastest.as_secs_f64() * 1e9 / f64::from(calls));
}

/// Times every case, from the bytes of its arguments to the bytes of its result.
pub fn in_process(mut call: impl FnMut(&'static str, &[u8]) -> Vec<u8>) {
    for case in cases::sizes().into_iter().chain(cases::shapes()) {
        case.verify(&call(case.tool, case.arguments.as_bytes()));
        time(case.name, || call(black_box(case.tool), black_box(case.arguments.as_bytes())));
    }
}

/// None of the tools waits, so no executor is part of the time.
pub fn ready<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("the call had to wait"),
    }
}
