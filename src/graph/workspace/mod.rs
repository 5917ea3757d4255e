//! The git checkout in which a graph's nodes run: what in it is work, and keeping that safe.

mod arrival;
mod leftovers;
mod worktrees;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;

pub use self::arrival::saving_ref;
use self::leftovers::Leftovers;
pub use self::leftovers::{Author, only_work};
pub use self::worktrees::{clear_unfinished, make_worktree};
use super::definition::Worktree;
use super::machine::Snapshot;
use super::store::graphs::Record;
use crate::clock::FILE_CLOCK_LAG;
use crate::git::{self, Change, Repo};
use crate::home;
use crate::process::Environment;

type Stamps = BTreeMap<PathBuf, leftovers::Stamp>;

pub struct Workspace {
    pub repo: Repo,
    leftovers: Leftovers,
    /// Where the leftovers are kept. Only a worktree of Canopy's own has any.
    ledger: Option<PathBuf>,
    /// The work as it was at the last look, and the paths in which it differed from the look before.
    stamps: Stamps,
    touched: Vec<String>,
}

struct Survey {
    snapshot: Snapshot,
    work: Vec<Change>,
    leftovers: Vec<Change>,
}

impl Workspace {
    /// `None` for a plain folder outside git, and for a background agent.
    pub async fn open(graph: &Record, env: &Environment) -> Result<Option<Self>> {
        let (folder, worktree) = (graph.folder(), graph.worktree());
        if worktree.is_some_and(|worktree| !worktree.path.join(".git").is_file()) {
            bail!(
                "the worktree {} is gone; start again with `canopy run` or `canopy graph run`",
                folder.display()
            );
        }
        if graph.is_background() || git::locate(folder).is_none() {
            return Ok(None);
        }
        let repo = Repo::discover(folder, env).await?;
        let (leftovers, stamps, touched) = Default::default();
        let mut workspace = Self { repo, leftovers, ledger: None, stamps, touched };
        if let Some(worktree) = worktree {
            let ledger = workspace.repo.private_path(leftovers::LEDGER).await?;
            if let Ok(saved) = tokio::fs::read(&ledger).await {
                workspace.leftovers =
                    spawn_blocking(move || serde_json::from_slice(&saved)).await??;
            }
            workspace.leftovers.withheld.clone_from(&worktree.withheld);
            workspace.ledger = Some(ledger);
        } else {
            workspace.leftovers.withheld.clone_from(&graph.definition.withheld);
        }
        Ok(Some(workspace))
    }

    /// Whether a spec may ever have run here.
    pub fn was_prepared(&self) -> bool {
        self.ledger.as_deref().is_some_and(Path::exists)
    }

    pub async fn snapshot(&mut self, author: Author) -> Result<Snapshot> {
        Ok(self.survey(author).await?.snapshot)
    }

    /// The paths that changed between the last two looks.
    pub fn touched(&self) -> &[String] {
        &self.touched
    }

    /// The paths with uncommitted work, sorted.
    pub async fn work_paths(&mut self) -> Result<Vec<String>> {
        self.survey(Author::Editor).await?;
        let paths = self.stamps.keys().map(|path| path.display().to_string());
        Ok(Vec::from_iter(paths.collect::<BTreeSet<_>>()))
    }

    /// Those paths, each with whether it has changed since `start`. A deletion has no time, and counts.
    pub async fn work_since(&mut self, start: Timestamp) -> Result<Vec<(String, bool)>> {
        self.survey(Author::Editor).await?;
        let start = start.checked_sub(FILE_CLOCK_LAG)?;
        let is_new = |path: &Path| {
            let found = self.repo.root().join(path).symlink_metadata().ok();
            let changed =
                found.and_then(|it| Timestamp::new(it.ctime(), it.ctime_nsec() as i32).ok());
            changed.is_none_or(|changed| changed >= start)
        };
        Ok(self.stamps.keys().map(|path| (path.display().to_string(), is_new(path))).collect())
    }

    /// Takes all that is uncommitted now as left by preparation.
    pub async fn settle(&mut self) -> Result<()> {
        if self.ledger.is_some() {
            let mut paths = self.repo.dirty_paths().await?;
            paths.retain(|path| path.ends_with('/'));
            self.leftovers.folders = paths;
            self.leftovers.claimed.clear();
            self.survey(Author::Preparation).await?;
        }
        Ok(())
    }

    /// Makes the index hold the work and nothing else, and tells whether there is any.
    pub async fn stage_work(&mut self) -> Result<bool> {
        let Survey { work, leftovers, .. } = self.survey(Author::Editor).await?;
        if let Some(submodule) = work.iter().find(|change| change.holds_edits) {
            bail!(
                "the submodule {} has edits, which no commit here can hold; undo them, or commit them inside it",
                self.repo.root().join(&submodule.path).display()
            );
        }
        self.repo.unstage(&paths(&leftovers, |change| change.staged)).await?;
        self.repo.stage(&paths(&work, |change| change.unstaged)).await?;
        Ok(!work.is_empty())
    }

    /// Puts the worktree back at `commit`. Any work and any commits that this would lose are
    /// first saved under `reference`, and the answer says whether there were some.
    pub async fn save_and_reset(&mut self, commit: &str, reference: &str) -> Result<bool> {
        let has_work =
            self.stage_work().await? || self.repo.count_commits(commit, "HEAD").await? > 0;
        if has_work {
            self.repo.save_index(reference, "Save unfinished work").await?;
        }
        // As with ignored files, what preparation made stays even if it was edited.
        self.repo.reset_soft(commit).await?;
        let (_, changes) = self.repo.changes().await?;
        let kept = paths(&changes, |change| change.staged && self.leftovers.covers(&change.path));
        self.repo.unstage(&kept).await?;
        self.repo.reset_tracked(commit).await?;
        self.leftovers.claimed.clear();
        self.survey(Author::Tool).await?;
        Ok(has_work)
    }

    /// Moves the branch forward to HEAD, and never under somebody's checkout. Gives HEAD.
    pub async fn advance(&self, worktree: &Worktree) -> Result<String> {
        let (branch, head) = (&worktree.branch, self.repo.head().await?);
        self.repo.reset_soft(&head).await?;
        let tip = self.repo.branch_tip(branch).await?;
        if tip.as_ref() == Some(&head) {
            return Ok(head);
        }
        if let Some(checkout) = self.repo.checkout_of(branch).await? {
            bail!("{branch} is checked out in {checkout}; switch to another branch there");
        }
        if let Some(tip) = &tip
            && self.repo.count_commits(&head, tip).await? > 0
        {
            let path = worktree.path.display();
            bail!("{branch} has commits that this run lacks; run `git rebase {branch}` in {path}");
        }
        self.repo.move_branch(branch, tip.as_deref(), &head).await.map(|()| head)
    }

    /// Removes the worktree if the branch holds all that is in it, and tells whether it did.
    pub async fn remove_if_clean(&mut self, worktree: &Worktree) -> Result<bool> {
        let Survey { snapshot, work, .. } = self.survey(Author::Editor).await?;
        let is_clean = work.is_empty()
            && self.is_on_branch(worktree, &snapshot.head).await?
            && !self.repo.has_work_in_submodules().await?;
        if is_clean {
            worktrees::remove(&self.repo, worktree).await?;
        }
        Ok(is_clean)
    }

    async fn is_on_branch(&self, worktree: &Worktree, commit: &str) -> Result<bool> {
        let Some(tip) = self.repo.branch_tip(&worktree.branch).await? else { return Ok(false) };
        Ok(tip == commit || self.repo.count_commits(&tip, commit).await? == 0)
    }

    async fn survey(&mut self, author: Author) -> Result<Survey> {
        let (head, changes) = self.repo.changes().await?;
        let (root, ledger) = (self.repo.root().to_owned(), self.ledger.clone());
        let mut known = std::mem::take(&mut self.leftovers);
        let (survey, stamps): (_, Stamps);
        (survey, stamps, self.leftovers) = spawn_blocking(move || {
            let (work, leftovers): (Vec<_>, _) =
                changes.into_iter().partition(|change| known.is_work(&root, change, author));
            if let Some(ledger) = ledger {
                let fresh = serde_json::to_vec(&known)?;
                if std::fs::read(&ledger).ok().as_ref() != Some(&fresh) {
                    home::replace_file(&ledger, &fresh)?;
                }
            }
            let stamp = |it: &Change| (it.path.clone(), leftovers::stamp(&root.join(&it.path)));
            let stamps = work.iter().map(stamp).collect();
            let snapshot = Snapshot { head, work: digest(&stamps), dirty_paths: work.len() };
            anyhow::Ok((Survey { snapshot, work, leftovers }, stamps, known))
        })
        .await??;
        let known: BTreeSet<_> = stamps.keys().chain(self.stamps.keys()).collect();
        let touched = known.into_iter().filter(|path| stamps.get(*path) != self.stamps.get(*path));
        self.touched = touched.map(|path| path.display().to_string()).collect();
        self.stamps = stamps;
        Ok(survey)
    }
}

fn paths(changes: &[Change], wanted: impl Fn(&Change) -> bool) -> Vec<&Path> {
    changes.iter().filter(|change| wanted(change)).map(|change| change.path.as_path()).collect()
}

fn digest(stamps: &Stamps) -> String {
    let mut digest = Sha256::new();
    for (path, stamp) in stamps {
        digest.update(path.as_os_str().as_bytes());
        digest.update(format!("\0{stamp:?}"));
    }
    hex::encode(&digest.finalize()[..16])
}
