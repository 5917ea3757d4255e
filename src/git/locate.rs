//! Which project a folder belongs to, cheaply enough to ask often: no process is started.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Debug, PartialEq)]
pub struct Location {
    /// The main checkout, also for a folder in one of its worktrees.
    pub project: PathBuf,
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
}

/// An empty `.git`, such as an agent's sandbox may leave in the temporary folder, makes none.
pub fn checkout_holding(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").is_file() || folder.join(".git/HEAD").exists())
}

pub fn locate(folder: &Path) -> Option<Location> {
    let root = checkout_holding(folder)?;
    // In a worktree or a submodule, `.git` is a file that points to the real folder.
    let git_dir = root.join(line(&root.join(".git"), "gitdir: ").unwrap_or(".git".into()));
    let main_checkout = line(&git_dir.join("commondir"), "")
        .and_then(|common| git_dir.join(common).canonicalize().ok())
        .filter(|common| common.ends_with(".git"))
        .and_then(|common| common.parent().map(Path::to_owned));
    Some(Location {
        project: main_checkout.unwrap_or_else(|| root.to_owned()),
        branch: line(&git_dir.join("HEAD"), "ref: refs/heads/").filter(|name| name != ".invalid"),
    })
}

fn line(file: &Path, prefix: &str) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim_end().to_owned())
}
