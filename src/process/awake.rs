//! Holding off the machine's idle sleep.

use std::path::Path;
use std::process::Stdio;

use tokio::process::{Child, Command};

use super::{Environment, find_program};

/// The hold lasts until the child is dropped. The system's tool holds it for a `cat`, which ends
/// with its input, so a daemon that dies leaves none behind. A system with no such tool has no hold.
pub fn stay_awake(graph: &str, env: &Environment) -> Option<Child> {
    let why = format!("--why=The graph {graph} is running");
    let (tool, args) = match cfg!(target_os = "macos") {
        true => ("caffeinate", vec!["-i"]),
        false => ("systemd-inhibit", vec!["--what=idle", "--who=Canopy", &why]),
    };
    let mut command = Command::new(find_program(tool, env, Path::new("/"))?);
    command.args(args).arg("cat").env_clear().envs(env).current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}
