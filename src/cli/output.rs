//! Results go to standard output, and everything else to standard error.

use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::over_ssh::far;
use super::person;
use crate::redact::hide_tokens;
use crate::text::printable;

/// The other end of the pipe has what it wanted, as `head` does.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ReaderLeft;

/// Prints exactly these bytes.
pub fn raw(bytes: &[u8]) -> Result<()> {
    if let Some(caller) = far::caller() {
        return Ok(caller.print(bytes)?);
    }
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => bail!(ReaderLeft),
        outcome => Ok(outcome?),
    }
}

/// Prints a result. It may have several lines, and no other control character gets through.
pub fn line(text: &str) -> Result<()> {
    raw(as_lines(text).as_bytes())
}

/// As `line`, for one that may name a command, to which the person's side adds `--host`.
pub fn advice(text: &str) -> Result<()> {
    far::caller().map_or_else(|| line(text), |caller| Ok(caller.advise(as_lines(text))?))
}

/// As `line`, for what is not a result.
pub fn note(text: &str) {
    let text = &mut text.to_owned();
    hide_tokens(text);
    let _ = match far::caller() {
        Some(caller) => caller.note(text),
        None => io::stderr().write_all(as_lines(text).as_bytes()),
    };
}

/// Whether standard error is a terminal of this machine's.
pub fn can_redraw() -> bool {
    far::caller().is_none() && person::terminal().errors
}

/// Puts `text` in the place of what this last wrote there.
pub fn redraw(text: &str) {
    let _ = write!(io::stderr(), "\r{}\x1b[K", printable(text));
}

fn as_lines(text: &str) -> String {
    text.split('\n').map(|line| printable(line) + "\n").collect()
}

pub fn json(value: &impl Serialize) -> Result<()> {
    raw((serde_json::to_string_pretty(value)? + "\n").as_bytes())
}

/// Prints columns under their headings, lined up by display width.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<()> {
    let rows = rows.into_iter().map(|row| row.map(|cell| printable(&cell)));
    let rows: Vec<_> = [headings.map(str::to_uppercase)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let pad =
            |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width + 2 - cell.width());
        line(row.iter().zip(widths).map(pad).collect::<String>().trim_end())
    })
}

/// Asks before a risky step, and fails unless the answer is yes. `flag` skips the question.
pub fn confirm(consequence: &str, flag: &str) -> Result<()> {
    ensure!(person::terminal().input, "{consequence}; pass {flag} to go ahead");
    let answer =
        person::ask(&format!("canopy: {consequence}. Go ahead? [y/N] "))?.unwrap_or_default();
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was changed");
    Ok(())
}
