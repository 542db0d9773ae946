//! The process's standard streams, kept for the protocol alone.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

/// Standard input and output, for [`serve_lines`](super::serve_lines).
pub struct Stdio {
    /// What the client writes.
    pub input: Box<dyn AsyncRead + Send + Unpin>,
    /// What the client reads.
    pub output: Box<dyn AsyncWrite + Send + Unpin>,
}

impl std::fmt::Debug for Stdio {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Stdio").finish_non_exhaustive()
    }
}

impl Stdio {
    /// Takes the streams. Call it inside a tokio runtime, before anything prints.
    ///
    /// On Unix, what a tool or its child process prints then goes to stderr, and what it reads is
    /// empty.
    pub fn take() -> io::Result<Self> {
        take()
    }
}

#[cfg(not(unix))]
fn take() -> io::Result<Stdio> {
    Ok(Stdio { input: Box::new(tokio::io::stdin()), output: Box::new(tokio::io::stdout()) })
}

#[cfg(unix)]
fn take() -> io::Result<Stdio> {
    use std::fs::File;
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::fs::FileTypeExt;

    use tokio::net::{UnixStream, unix::pipe};

    fn socket(file: File) -> io::Result<UnixStream> {
        let stream = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
        stream.set_nonblocking(true)?;
        UnixStream::from_std(stream)
    }

    // These copies close when a child process starts.
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    // Clients give pipes or, as Node does, sockets. Only those can be polled without a thread.
    Ok(Stdio {
        input: match input.metadata()?.file_type() {
            kind if kind.is_fifo() => Box::new(pipe::Receiver::from_file(input)?),
            kind if kind.is_socket() => Box::new(socket(input)?),
            _ => Box::new(tokio::fs::File::from_std(input)),
        },
        output: match output.metadata()?.file_type() {
            kind if kind.is_fifo() => Box::new(pipe::Sender::from_file(output)?),
            kind if kind.is_socket() => Box::new(socket(output)?),
            _ => Box::new(tokio::fs::File::from_std(output)),
        },
    })
}
