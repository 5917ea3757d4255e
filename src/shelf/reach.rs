//! Which files an agent may shelve: what it shelves can be fetched from other machines.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// The folders of Canopy's home in which agents work.
const WORKPLACES: [&str; 2] = ["worktrees", "demos"];

pub struct Reach {
    pub workdir: Option<PathBuf>,
    pub temporary: Vec<PathBuf>,
    pub canopy_home: PathBuf,
}

impl Reach {
    /// `real` has no link in it. It blocks.
    pub fn check(&self, real: &Path) -> Result<()> {
        let holds = |folder: &Path| folder.canonicalize().is_ok_and(|it| real.starts_with(it));
        let is_in_workdir = self.workdir.as_deref().is_some_and(holds);
        let is_own_work =
            is_in_workdir && WORKPLACES.iter().any(|name| holds(&self.canopy_home.join(name)));
        ensure!(
            is_own_work || !holds(&self.canopy_home),
            "it is one of Canopy's own files, which are never shelved"
        );
        ensure!(
            is_in_workdir || self.temporary.iter().any(|folder| holds(folder)),
            "it is outside your workdir and the temporary folder; ask the user to add it"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_canopys_home_only_its_own_worktree_is_in_reach() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home/worktrees/mine", "home/worktrees/other", "tmp", "tmp2"] {
            std::fs::create_dir_all(root.join(name)).unwrap();
        }
        let allows = |workdir: &str, file: &str| {
            let (temporary, canopy_home) = (vec![root.join("tmp")], root.join("home"));
            let reach = Reach { workdir: Some(root.join(workdir)), temporary, canopy_home };
            reach.check(&root.join(file)).is_ok()
        };
        assert!(allows("home/worktrees/mine", "home/worktrees/mine/a"));
        assert!(allows("home/worktrees/mine", "tmp/a"));
        assert!(!allows("home/worktrees/mine", "tmp2/a"));
        assert!(!allows("home/worktrees/mine", "home/worktrees/other/a"));
        assert!(!allows("home", "home/daemon.token") && !allows("", "home/daemon.token"));
    }
}
