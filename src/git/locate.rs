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
    let git_dir = git_dir(root);
    let main_checkout = common_dir(&git_dir)
        .filter(|common| common.ends_with(".git"))
        .and_then(|common| common.parent().map(Path::to_owned));
    Some(Location {
        project: main_checkout.unwrap_or_else(|| root.to_owned()),
        branch: line(&git_dir.join("HEAD"), "ref: refs/heads/").filter(|name| name != ".invalid"),
    })
}

/// HEAD's commit, where it stands plainly in a file, as it does after any commit. Else ask git.
pub fn plain_head(root: &Path) -> Option<String> {
    let git_dir = git_dir(root);
    let holder = line(&git_dir.join("HEAD"), "ref: ").unwrap_or("HEAD".into());
    line(&git_dir.join(holder), "").filter(|hash| hash.len() >= 40 && hex::decode(hash).is_ok())
}

/// In a worktree or a submodule, `.git` is a file that points to the real folder.
pub(super) fn git_dir(root: &Path) -> PathBuf {
    root.join(line(&root.join(".git"), "gitdir: ").unwrap_or(".git".into()))
}

/// What a worktree shares with the main checkout, which has none itself.
pub(super) fn common_dir(git_dir: &Path) -> Option<PathBuf> {
    git_dir.join(line(&git_dir.join("commondir"), "")?).canonicalize().ok()
}

fn line(file: &Path, prefix: &str) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim_end().to_owned())
}
