//! The example programs, run as a user runs them.

mod contract;
mod greeting;
mod mock;
mod newsroom;
#[cfg(unix)]
mod on_redis;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const GREETING: &str = env!("CARGO_BIN_EXE_greeting");
const MOCK: &str = env!("CARGO_BIN_EXE_mock");
const NEWSROOM: &str = env!("CARGO_BIN_EXE_newsroom");

#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    fn assert(&self, code: i32, text: &str) {
        assert!(
            self.code == code && (self.out.contains(text) || self.err.contains(text)),
            "{self:?}"
        );
    }
}

/// An empty working folder.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).expect("a writable folder");
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).expect("balanced quotes")).current_dir(self.0.path());
        command.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.envs(std::env::vars().filter(|(name, _)| name == "NEWSROOM_DRAFTS"));
        command
    }

    fn run(&self, program: &str, line: &str) -> Ran {
        self.pipe(b"", program, line)
    }

    fn pipe(&self, input: &[u8], program: &str, line: &str) -> Ran {
        let mut child = self.command(program, line).spawn().expect("the program starts");
        // A program that refuses its input may stop reading it.
        let _ = child.stdin.take().expect("a pipe").write_all(input);
        let ended = child.wait_with_output().expect("the program ends");
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
        Ran {
            code: ended.status.code().unwrap_or(-1),
            out: text(ended.stdout),
            err: text(ended.stderr),
        }
    }
}

/// The same text as different editors save it.
fn as_saved(text: &str) -> [Vec<u8>; 5] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.replace('\n', "\r\n").into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}
