//! `canopy completions`

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{Arguments, output};

pub fn print(shell: Shell) -> Result<()> {
    let whole = Arguments::command();
    // The generators would offer Canopy's hidden roles too.
    let visible = whole.get_subcommands().filter(|command| !command.is_hide_set());
    let mut offered = Command::new("canopy")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(visible)
        .disable_help_subcommand(true);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut offered, "canopy", &mut script);
    output::raw(&script)
}
