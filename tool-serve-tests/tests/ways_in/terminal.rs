use std::fs::File;
use std::io::{Read, Write};

use rustix::fs::{Mode, OFlags};
use rustix::process::Signal;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::clients::{Process, fixture};

struct Terminal(Process, File);

impl Terminal {
    fn run(line: &str) -> std::io::Result<Self> {
        let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        grantpt(&screen).and_then(|()| unlockpt(&screen))?;
        let device = rustix::fs::open(
            ptsname(&screen, Vec::new())?,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let mut command = fixture(line);
        command
            .env_clear()
            .env("TERM", "xterm")
            .stdin(device.try_clone()?)
            .stdout(device.try_clone()?)
            .stderr(device);
        Ok(Self(Process(command.spawn()?), screen.into()))
    }

    fn until(&mut self, words: &str) -> String {
        let mut shown = String::new();
        let mut chunk = [0; 4096];
        while !shown.contains(words) {
            let count = self.1.read(&mut chunk).unwrap_or(0);
            assert!(count > 0, "`{words}` never came: {shown}");
            shown += &String::from_utf8_lossy(&chunk[..count]);
        }
        shown
    }

    fn code(mut self) -> Option<i32> {
        self.0.0.wait().ok()?.code()
    }
}

#[test]
fn a_destructive_tool_asks() {
    for (answer, code) in [("y\n", 0), ("\n", 3), ("yes please\n", 3)] {
        let mut terminal = Terminal::run("run wipe --as wri").unwrap();
        terminal.until("Run it? [y/N]");
        terminal.1.write_all(answer.as_bytes()).unwrap();
        assert_eq!(terminal.code(), Some(code));
    }
}

#[test]
fn progress_is_a_bar_and_ctrl_c_cancels() {
    let mut terminal = Terminal::run("run block -i millis=50000").unwrap();
    terminal.until("/5000");
    terminal.0.signal(Signal::INT);
    terminal.until("cancelled");
    assert_eq!(terminal.code(), Some(1));
}

#[test]
fn a_terminal_gets_colour_and_never_a_tools_escapes() {
    assert!(Terminal::run("list").unwrap().until("whoami").contains("\x1b[1mID"));
    let shown = Terminal::run(r#"run echo -i '{"value": "\u001b[2Jend"}'"#).unwrap().until("end");
    assert!(!shown.contains("\x1b[2J"), "{shown:?}");
}

#[test]
fn the_question_shows_the_arguments_and_a_no_is_declined() {
    let mut terminal =
        Terminal::run("run erase_note --as wri --json id=4 password=hunter2").unwrap();
    let question = terminal.until("[y/N]");
    assert!(question.contains("  id: 4\r\n  password: (not shown)"), "{question}");
    terminal.1.write_all(b"n\n").unwrap();
    terminal.until(r#""code":"declined""#);
    assert_eq!(terminal.code(), Some(3));
}

#[test]
fn a_destructive_tool_cannot_be_reached_through_one_that_does_not_ask() {
    let code = |flags| {
        fixture(&format!("run relay --as wri tool=wipe 'arguments={{}}' {flags}"))
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!([code(""), code("--yes")], [Some(3), Some(0)]);
}
