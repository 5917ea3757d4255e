//! Removing a sandbox, and bringing it back. Nothing goes before it is saved and that is recorded.

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::sandbox::SandboxStatus;

use super::Sandboxes;
use super::land::refuse_if_checked_out;
use super::store::{self, Entry, Record, Saved};
use super::survey::Survey;
use crate::graph::graphs;
use crate::id;
use crate::project::Project;
use crate::wording::counted;

impl Sandboxes {
    pub(super) async fn discard_surveyed(&self, survey: &Survey, force: bool) -> Result<()> {
        refuse_if_occupied(&survey.entry)?;
        let (branch, id) = (survey.branch(), &survey.entry.record.id);
        if survey.head.is_none() && (survey.tip.is_none() || !survey.owns_branch()) {
            return Ok(());
        }
        if survey.unique > 0 && !force {
            bail!(Error::bad_request(format!(
                "{branch} has {} on no other branch; land it with `canopy sandbox land {id}`, or pass --discard-unique-commits (as a tool, `force`)",
                counted(survey.unique as usize, "commit")
            )));
        }
        self.remove(survey, SandboxStatus::Discarded).await
    }

    /// Removes what is left of one that holds no work. A run's branch stays for its next tasks.
    pub(super) async fn remove_if_spent(&self, survey: &Survey) -> Result<()> {
        let has_remains =
            survey.head.is_some() || survey.tip.is_some() && survey.entry.record.base.is_some();
        match survey.is_spent() && has_remains {
            true => self.remove(survey, survey.outcome()).await,
            false => Ok(()),
        }
    }

    async fn remove(&self, survey: &Survey, ending: SandboxStatus) -> Result<()> {
        let (repo, branch, mut record) =
            (&survey.repo, survey.branch(), survey.entry.record.clone());
        let branch_goes =
            record.base.is_some() || ending == SandboxStatus::Discarded && survey.owns_branch();
        if branch_goes {
            refuse_if_checked_out(repo, branch).await?;
        }
        let saved = save(survey, ending == SandboxStatus::Discarded).await?;
        let kept = Record { saved: Some(saved), ..record.clone() };
        // Its graph may have been continued while it was being saved.
        let stored = kept.clone();
        let still_idle = self.services.store.transact(move |tx| {
            refuse_if_occupied(&store::find(tx, &stored.id)?)?;
            store::save(tx, &stored)
        });
        still_idle.await?;
        if survey.head.is_some() {
            let path = &record.worktree.path;
            if let Err(cause) = repo.remove_worktree(path).await {
                if path.exists() && !path.join(".git").exists() {
                    record = kept;
                }
                self.store(record).await?;
                return Err(cause.context(format!("cannot remove the worktree of {branch}")));
            }
        }
        if let Some(tip) = survey.tip.as_deref().filter(|_| branch_goes) {
            repo.delete_branch(branch, tip).await?;
        }
        self.store(Record { ending: Some(ending), ..kept }).await
    }

    pub(super) async fn restore_surveyed(&self, survey: &Survey) -> Result<()> {
        let (repo, branch, record) = (&survey.repo, survey.branch(), &survey.entry.record);
        let path = &record.worktree.path;
        ensure!(
            survey.worktree.is_none(),
            Error::bad_request(format!("its worktree is still at {}", path.display()))
        );
        let saved = record.saved.as_ref().filter(|_| survey.head.is_none());
        // A branch that has moved on since is newer than what was saved.
        let saved = saved.filter(|saved| survey.tip.is_none() || survey.tip == saved.tip);
        let tip = survey.tip.as_ref().or(saved.and_then(|saved| saved.tip.as_ref()));
        let head = survey.head.as_ref().or(saved.and_then(|saved| saved.head.as_ref())).or(tip);
        let head = head.with_context(|| {
            Error::not_found(format!(
                "{branch} was deleted outside Canopy, so nothing was saved; `git fsck --lost-found` may find its commits"
            ))
        })?;
        if survey.tip.is_none() {
            repo.move_branch(branch, None, tip.unwrap_or(head)).await?;
        }
        if survey.head.is_some() {
            repo.remove_worktree(path).await?;
        }
        let worktree = repo.add_worktree(path, head).await?;
        if let Some(files) = saved.and_then(|saved| saved.files.as_ref()) {
            worktree.bring_back_files(files).await?;
        }
        let (tip, head) = (tip.cloned(), Some(head.clone()));
        let reference = record.saved.as_ref().and_then(|saved| saved.reference.clone());
        let saved = Some(Saved { reference, tip, head, files: None });
        let (record, is_current) =
            (Record { ending: None, saved, ..record.clone() }, survey.entry.graph_status.is_some());
        let stored = self.services.store.transact(move |tx| {
            // What its set-up had installed was ignored by git, and is gone.
            if is_current && !graphs::get(tx, &record.graph_id)?.preparation().is_empty() {
                graphs::set_prepared(tx, &record.graph_id, false)?;
            }
            store::save(tx, &record)
        });
        stored.await?;
        let root = repo.root().to_owned();
        let project = tokio::task::spawn_blocking(move || Project::read(&root)).await??;
        project.copy_ignored_files(repo, &worktree).await.map(drop)
    }
}

/// What is only being tidied away is all on the branch that it landed on, and needs no ref.
async fn save(survey: &Survey, needs_ref: bool) -> Result<Saved> {
    let record = &survey.entry.record;
    let message = format!("Save the work of {}", survey.branch());
    let mut files = None;
    if let Some(worktree) = &survey.worktree {
        let root = worktree.root();
        let is_repository = |path: &std::path::Path| root.join(path).join(".git").exists();
        let inner = survey.changes.iter().find(|change| is_repository(&change.path));
        let inner = match inner {
            Some(change) => Some(root.join(&change.path).display().to_string()),
            None if worktree.has_unpushed_submodules().await? => {
                Some(format!("a submodule in {}", root.display()))
            }
            None => None,
        };
        if let Some(inner) = inner {
            bail!(Error::bad_request(format!(
                "{inner} is a repository with work of its own, which no ref here can hold; move or delete it first"
            )));
        }
        if !survey.changes.is_empty() {
            files = Some(worktree.commit_of_files(&record.worktree.withheld, &message).await?);
        }
    }
    let mut reference = None;
    if needs_ref {
        let name = format!("refs/canopy/discarded/{}/{}", record.id, id::short(&id::new()));
        let commits: Vec<_> = files.as_deref().into_iter().chain(survey.tips()).collect();
        survey.repo.keep(&name, &commits, &message).await?;
        reference = Some(name);
    }
    Ok(Saved { reference, tip: survey.tip.clone(), head: survey.head.clone(), files })
}

fn refuse_if_occupied(entry: &Entry) -> Result<()> {
    match &entry.occupant {
        Some(graph) => bail!(Error::busy(format!(
            "`{graph}` is running in it; wait for that, or stop it with `canopy graph pause --interrupt`"
        ))),
        None => Ok(()),
    }
}
