//! Results to stdout, everything else to stderr, and colour only on a terminal.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::exit::Stop;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();

/// Text that cannot steer the terminal.
pub(super) fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_active(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}

pub(super) fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", inert(text))
}

/// A reader that has gone, like `head`, is no error.
fn finish(written: io::Result<()>) -> Result<(), Stop> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Stop::failure(anyhow::Error::new(error).context("cannot write the output")))
        }
        _ => Ok(()),
    }
}

/// Prints our own text, whose styles are dropped unless stdout is a terminal.
pub(super) fn print(text: &str) -> Result<(), Stop> {
    finish(writeln!(anstream::stdout().lock(), "{}", text.trim_end()))
}

/// Prints data exactly, unless a terminal would obey it.
pub(super) fn print_data(text: &str) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { inert(text) } else { text.into() };
    finish(writeln!(stdout, "{text}").and_then(|()| stdout.flush()))
}

pub(super) fn print_json(value: &impl Serialize) -> Result<(), Stop> {
    print_data(&serde_json::to_string_pretty(value).map_err(Stop::failure)?)
}

fn say(style: Style, heading: &str, message: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = writeln!(anstream::stderr().lock(), "{} {}", styled(style, heading), inert(message));
}

pub(super) fn error(message: &str) {
    say(RED, "error:", message);
}

pub(super) fn warning(message: &str) {
    say(YELLOW, "warning:", message);
}

pub(super) fn note(message: &str) {
    say(BOLD, "note:", message);
}

/// Aligned columns under a bold heading. A cell shows its first line only.
pub(super) fn table(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let heading: Vec<_> = heading.iter().map(|cell| (*cell).to_owned()).collect();
    let first_line = |cell: String| inert(cell.lines().next().unwrap_or("")).into_owned();
    let rows: Vec<Vec<_>> = [heading]
        .into_iter()
        .chain(rows)
        .map(|row| row.into_iter().map(first_line).collect())
        .collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let lines = rows.iter().enumerate().map(|(index, row)| {
        let line: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count()))
            .collect();
        if index == 0 { styled(BOLD, line.trim_end()) } else { line.trim_end().to_owned() }
    });
    lines.collect::<Vec<_>>().join("\n")
}
