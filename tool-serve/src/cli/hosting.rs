//! What `mcp` and `serve` share.

use std::io;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::args::Narrowing;
use super::exit::Stop;
use super::program::Program;
use crate::call::host::Host;

#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct Hosting {
    #[command(flatten)]
    narrowing: Narrowing,
    /// Which tools need an approval from the caller's user
    #[arg(long, value_enum, value_name = "WHICH", default_value = "marked")]
    confirm: Confirm,
    /// Offer three tools in place of all: search, describe and call
    #[arg(long)]
    searchable: bool,
    /// The deadline of a call whose tool has none of its own; 0 for none
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u64,
    /// Drop this argument, which a client adds to every call; repeatable
    #[arg(long, value_name = "KEY")]
    ignore_key: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Confirm {
    /// Those marked `confirm`
    Marked,
    /// Every destructive tool too
    Destructive,
}

impl Hosting {
    pub(super) async fn host(&self, program: &mut Program) -> Result<Host, Stop> {
        program.change_registry(|registry| registry.ignore_keys(&self.ignore_key));
        let mut registry = self.narrowing.apply(program.connect().await?);
        if self.confirm == Confirm::Destructive {
            registry = registry.confirming_destructive();
        }
        if self.searchable {
            registry = registry.searchable();
        }
        Ok(program
            .host(registry)
            .timeout((self.timeout > 0).then(|| Duration::from_secs(self.timeout))))
    }
}

/// Ends at the first SIGTERM or Ctrl-C. A second one ends the process without waiting.
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
    // On a task of its own, so that asking costs a server little for each message.
    let (stopped, stop) = tokio::sync::oneshot::channel();
    tokio::spawn(async move {
        // Gives the exit code by which a shell would report the signal.
        let mut next_signal = async || {
            tokio::select! {
                _ = terminate.recv() => 143,
                Ok(()) = tokio::signal::ctrl_c() => 130,
            }
        };
        next_signal().await;
        let _ = stopped.send(());
        std::process::exit(next_signal().await);
    });
    Ok(async move { drop(stop.await) })
}
