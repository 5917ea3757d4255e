//! Worktrees that nothing will go on in: those of sandboxes, and those that nothing lists.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use canopy_protocol::clean::Stale;
use jiff::{SignedDuration, Timestamp};

use super::files;
use super::sweep::Sweep;
use crate::git::{self, Repo};
use crate::id;
use crate::sandbox::{Footprint, Sandboxes};

const LEFTOVER_REFS: &str = "refs/canopy/saved/leftover";
/// A launch makes its worktree before anything lists it.
const TIME_TO_LAUNCH: SignedDuration = SignedDuration::from_mins(10);

impl Sweep<'_> {
    pub async fn worktrees(&mut self, sandboxes: &Arc<Sandboxes>) -> Result<()> {
        let mut strays = all_in(self.services.home.join("worktrees")).await;
        for sandbox in sandboxes.footprints().await? {
            let real = Vec::from_iter(sandbox.folders.iter().flat_map(|it| it.canonicalize()));
            strays.retain(|stray| !real.iter().any(|folder| folder.starts_with(stray)));
            self.sandbox(sandbox, sandboxes).await;
        }
        strays.retain(|stray| !self.has_session_in(stray));
        let cutoff = self.cutoff.min(Timestamp::now() - TIME_TO_LAUNCH);
        for (path, bytes) in files::older_than(cutoff, strays).await {
            let shown = path.display();
            match self.save_and_remove(&path).await {
                Ok(None) => self.removed(Stale::Worktree, format!("the worktree {shown}"), bytes),
                Ok(Some(reference)) => {
                    let what = format!("the worktree {shown}, with its work saved as {reference}");
                    self.removed(Stale::Worktree, what, bytes);
                }
                Err(why) => self.kept(shown, format!("{why:#}")),
            }
        }
        Ok(())
    }

    async fn sandbox(&mut self, sandbox: Footprint, sandboxes: &Arc<Sandboxes>) {
        let Footprint { id, folders, is_wanted, .. } = sandbox;
        if is_wanted || folders.is_empty() || folders.iter().any(|it| self.has_session_in(it)) {
            return;
        }
        let old = files::older_than(self.cutoff, folders.clone()).await;
        if old.len() < folders.len() {
            return;
        }
        let what = format!("the worktree {}", folders[0].display());
        match sandboxes.clone().clear(id, self.dry_run, self.env.clone()).await {
            Ok(()) => self.removed(Stale::Worktree, what, old.iter().map(|(_, size)| size).sum()),
            Err(why) => self.kept(folders[0].display(), format!("{why:#}")),
        }
    }

    /// Gives the ref that holds its work, if it had any that no branch has.
    async fn save_and_remove(&self, path: &Path) -> Result<Option<String>> {
        const BY_HAND: &str = "take what you need from it, then delete it";
        let project = git::locate(path).map(|found| found.project).filter(|it| it != path);
        let project = project
            .filter(|_| path.join(".git").is_file())
            .with_context(|| format!("no repository has it, so it cannot be saved; {BY_HAND}"))?;
        let repo = Repo::discover(&project, &self.env).await?;
        let worktree = repo.other_checkout(path);
        let (head, changes) = worktree.changes().await?;
        let has_inner = changes.iter().any(|it| path.join(&it.path).join(".git").exists());
        ensure!(
            !has_inner && !worktree.has_work_in_submodules().await?,
            "it holds another repository with work of its own; {BY_HAND}"
        );
        let has_work = !changes.is_empty() || repo.count_unique_commits(&[&head], None).await? > 0;
        let reference = has_work.then(|| format!("{LEFTOVER_REFS}/{}", id::short(&id::new())));
        if self.dry_run {
            return Ok(reference.map(|_| format!("a ref under {LEFTOVER_REFS}")));
        }
        if let Some(reference) = &reference {
            let message = format!("Save the work left in {}", path.display());
            repo.set_ref(reference, &worktree.commit_of_files(&[], &message).await?).await?;
        }
        repo.remove_worktree(path).await.map(|()| reference)
    }
}

/// A worktree is in `folder`, or in a folder there that is named by a project's hash.
async fn all_in(folder: PathBuf) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in files::entries(folder.canonicalize().unwrap_or(folder)).await {
        match hex::decode(path.file_name().unwrap_or_default().as_encoded_bytes()) {
            Ok(_) => found.extend(files::entries(path).await),
            Err(_) => found.push(path),
        }
    }
    found.retain(|path| path.is_dir() && !path.is_symlink());
    found
}
