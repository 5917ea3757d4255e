//! The demo: a scratch project with three tasks, worked on by a stand-in for the agents.

pub mod stand_in;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use canopy_protocol::run::RunBacklog;
use serde::Deserialize;

use crate::git::Repo;
use crate::process::Environment;
use crate::wording::slug;

pub const NOTE: &str = "This is a demo: a stand-in plays both agents from a script, and no model is called. The check, the commits and all else are real.";

type Files = BTreeMap<PathBuf, String>;

#[derive(Deserialize)]
struct Script {
    files: Files,
    tasks: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    title: String,
    text: String,
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
struct Attempt {
    thoughts: Vec<String>,
    files: Files,
    summary: String,
    #[serde(default)]
    approved: bool,
    #[serde(default)]
    review: String,
}

impl Script {
    fn load() -> Result<Self> {
        toml_edit::de::from_str(include_str!("script.toml")).context("the demo's script is broken")
    }
}

/// Makes a folder for one more demo, named `demo`, `demo-2` and so on.
pub fn new_folder(parent: &Path) -> Result<PathBuf> {
    fs::create_dir_all(parent)?;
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
        files.insert(path.into(), format!("# {title}\n\n{text}\n"));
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
        agent: Some("stand-in/implementer".into()),
        reviewer: Some("stand-in/reviewer".into()),
        check: Some("sh test.sh".into()),
        name: folder.file_name().map(|name| name.to_string_lossy().into_owned()),
        ..RunBacklog::default()
    })
}
