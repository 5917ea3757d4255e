//! What git leaves in a repository when it is killed. These block.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::locate::{checkout_holding, common_dir, git_dir};
use super::notes::NOTES_REF;
use super::refs::SAVED_REFS;

/// The files that lock the checkout at `folder`, `branch` or Canopy's own refs, made before `time`.
pub fn locks(folder: &Path, branch: Option<&str>, time: SystemTime) -> Vec<PathBuf> {
    let Some(own) = checkout_holding(folder).map(git_dir) else { return Vec::new() };
    let common = common_dir(&own).unwrap_or_else(|| own.clone());
    let mut found = files_in(&own);
    found.extend(files_in(&common.join(SAVED_REFS)).iter().flat_map(|it| files_in(it)));
    found.retain(|path| path.extension().is_some_and(|ending| ending == "lock"));
    let refs = branch.map(|branch| format!("refs/heads/{branch}")).into_iter();
    let refs = refs.chain([NOTES_REF, "packed-refs", "reftable/tables.list"].map(String::from));
    found.extend(refs.map(|name| common.join(name + ".lock")));
    found.push(common.join("packed-refs.new"));
    found.retain(|path| path.metadata().and_then(|it| it.modified()).is_ok_and(|made| made < time));
    found
}

/// Removes a worktree that git had only half made or half removed, and so would not accept.
pub fn wipe_worktree(checkout: &Path, worktree: &Path) -> std::io::Result<()> {
    if worktree.exists() {
        fs::remove_dir_all(worktree)?;
    }
    let (Some(own), Some(parent), Some(name)) =
        (checkout_holding(checkout).map(git_dir), worktree.parent(), worktree.file_name())
    else {
        return Ok(());
    };
    let link = parent.canonicalize()?.join(name).join(".git");
    for record in files_in(&common_dir(&own).unwrap_or(own).join("worktrees")) {
        let is_its = match fs::read_to_string(record.join("gitdir")).unwrap_or_default().trim_end()
        {
            "" => record.file_name() == Some(name),
            named => Path::new(named) == link,
        };
        if is_its {
            fs::remove_dir_all(record)?;
        }
    }
    Ok(())
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
