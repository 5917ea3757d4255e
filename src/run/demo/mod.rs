//! The demo: a scratch project with five tasks, worked on by two stand-ins for the agents.

mod script;
mod stage;
pub mod stand_in;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use canopy_protocol::run::RunBacklog;

use crate::git::Repo;
use crate::process::Environment;
use crate::wording::slug;
use script::{Script, Task};

pub const NOTE: &str = "This is a demo: stand-ins play the agents and a usage limit from a script, and no model is called. The lanes, the check and the commits are real.";
/// The one that runs into a limit.
pub const FIRST_AGENT: &str = "stand-in";
const SECOND_AGENT: &str = "stand-in-2";
const LANES: u32 = 3;

/// Makes a folder for one more demo, named `demo`, `demo-2` and so on.
pub fn new_folder(parent: &Path) -> Result<PathBuf> {
    crate::home::create_private_folder(parent)?;
    let mut folder = parent.join("demo");
    for number in 2.. {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                folder.set_file_name(format!("demo-{number}"));
            }
            outcome => {
                outcome?;
                break;
            }
        }
    }
    Ok(folder)
}

/// Makes the project in `folder`, and gives the request that runs its backlog.
pub async fn set_up(folder: &Path, env: &Environment) -> Result<RunBacklog> {
    let Script { mut files, tasks } = Script::load()?;
    for (number, Task { title, text, .. }) in (1..).zip(tasks) {
        let path = format!("tasks/{number}-{}.md", slug(&title));
        files.insert(path, format!("# {title}\n\n{text}\n"));
    }
    for (path, content) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, content)?;
    }
    Repo::create_scratch(folder, env, "Start a small shell library").await?;
    Ok(RunBacklog {
        workdir: folder.display().to_string(),
        tasks: vec!["tasks".into()],
        agent: Some(format!("{FIRST_AGENT},{SECOND_AGENT}")),
        reviewer: Some(SECOND_AGENT.into()),
        lanes: Some(LANES),
        check: Some("sh test.sh".into()),
        name: folder.file_name().map(|name| name.to_string_lossy().into_owned()),
        ..RunBacklog::default()
    })
}
