//! Which program a terminal is showing.

use std::path::Path;
use std::sync::Arc;

use rustix::process::Pid;

use crate::config::Config;
use crate::harness::{Harnesses, Profile};
use crate::process::{foreground, table};

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "ksh", "tcsh", "nu"];
const INTERPRETERS: &[&str] = &["node", "bun", "deno", "python", "python3"];

pub fn known_profiles(config: &Config) -> Arc<[Arc<Profile>]> {
    // Whoever starts an agent is told what is wrong with `[[clis]]`.
    let harnesses = Harnesses::load(&config.current().clis).or_else(|_| Harnesses::load(&[]));
    harnesses.map(Harnesses::into_profiles).unwrap_or_default()
}

/// A shell that reads commands from its terminal, and not from a script or `-c`.
pub fn is_interactive_shell(command: &[String]) -> bool {
    command.split_first().is_some_and(|(program, args)| {
        SHELLS.contains(&name(program)) && args.iter().all(|arg| arg.starts_with('-'))
    })
}

/// The agent that this command line runs, itself or as an interpreter's script.
pub fn agent_of(command: &[String], known: &[Arc<Profile>]) -> Option<Arc<Profile>> {
    let (program, args) = command.split_first()?;
    let program = name(program);
    let runs_scripts = SHELLS.contains(&program) || INTERPRETERS.contains(&program);
    let script = args.iter().take_while(|arg| *arg != "-c").find(|arg| !arg.starts_with('-'));
    let running = if runs_scripts { name(script?) } else { program };
    known.iter().find(|profile| profile.program_to_recognise().map(name) == Some(running)).cloned()
}

/// As `agent_of`, also through a launcher such as `npx` or a script.
pub fn agent_in(group: Pid, known: &[Arc<Profile>]) -> Option<Arc<Profile>> {
    foreground::launch_chain(group).find_map(|pid| agent_of(&table::command_line(pid), known))
}

/// A login shell's name starts with a dash.
fn name(program: &str) -> &str {
    let stem = Path::new(program).file_stem().and_then(|stem| stem.to_str());
    stem.unwrap_or(program).trim_start_matches('-')
}
