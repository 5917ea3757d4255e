//! Whoever typed the command, which under `--host` is at another machine.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::over_ssh::far;
use crate::text::printable;

/// Which of their standard streams are a terminal, and what it is like.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Terminal {
    pub input: bool,
    pub output: bool,
    pub errors: bool,
    pub colours: bool,
    /// The columns and rows of a session in a tab of its own.
    pub pane: (u16, u16),
}

impl Terminal {
    pub fn can_show_tui(self) -> bool {
        self.input && self.output
    }
}

pub fn terminal() -> Terminal {
    let own = || Terminal {
        input: io::stdin().is_terminal(),
        output: io::stdout().is_terminal(),
        errors: io::stderr().is_terminal(),
        colours: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        pane: canopy_ui::pane_size(),
    };
    far::caller().map_or_else(own, |caller| caller.terminal)
}

pub fn require_terminal() -> Result<()> {
    ensure!(terminal().can_show_tui(), canopy_ui::Failure::NoTerminal);
    Ok(())
}

/// The line that they answer with, or `None` at the end of input.
pub fn ask(question: &str) -> Result<Option<String>> {
    if let Some(caller) = far::caller() {
        return caller.ask(question);
    }
    write!(io::stderr(), "{}", printable(question))?;
    Ok(io::stdin().lines().next().transpose()?)
}

pub fn stdin() -> Result<io::Stdin> {
    far::caller().map_or(Ok(()), far::Caller::fetch_input)?;
    Ok(io::stdin())
}
