//! Bringing back a sandbox's branch, and each of its worktrees with the work that was in it.

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;

use super::Sandboxes;
use super::store::{self, Record, Saved, SavedLane};
use super::survey::Survey;
use crate::graph::graphs;
use crate::project::Project;

impl Sandboxes {
    pub(super) async fn restore_surveyed(&self, survey: &Survey) -> Result<()> {
        let (repo, branch, record) = (&survey.repo, survey.branch(), &survey.entry.record);
        // A branch that has moved on since is newer than what was saved.
        let saved = record.saved.as_ref().filter(|it| survey.tip.is_none() || survey.tip == it.tip);
        let mut lanes = missing_lanes(survey, saved);
        let tip = survey.tip.as_ref().or(saved.and_then(|saved| saved.tip.as_ref()));
        let tip = tip.or(lanes.first().map(|lane| &lane.head)).cloned().with_context(|| {
            Error::not_found(format!(
                "{branch} was deleted outside Canopy, so nothing was saved; `git fsck --lost-found` may find its commits"
            ))
        })?;
        if !record.worktree.path.exists() && lanes.iter().all(|lane| lane.number != 1) {
            lanes.push(SavedLane { number: 1, head: tip.clone(), files: None });
        }
        if lanes.is_empty() {
            let path = record.worktree.path.display();
            bail!(Error::bad_request(format!("its worktree is still at {path}")));
        }
        if survey.tip.is_none() {
            repo.move_branch(branch, None, &tip).await?;
        }
        let mut worktrees = Vec::new();
        for SavedLane { number, head, files } in &lanes {
            let path = record.worktree.in_lane(*number).path;
            if survey.lanes.iter().any(|lane| lane.number == *number) {
                repo.remove_worktree(&path).await?;
            }
            let worktree = match record.session.is_some() && *head == tip {
                true => repo.add_branch_worktree(&path, branch, head).await?,
                false => repo.add_worktree(&path, head).await?,
            };
            if let Some(files) = files {
                worktree.bring_back_files(files).await?;
            }
            worktrees.push(worktree);
        }
        let reference = record.saved.as_ref().and_then(|saved| saved.reference.clone());
        let saved = Some(Saved { reference, tip: Some(tip), lanes: Vec::new() });
        let (record, is_current) =
            (Record { ending: None, saved, ..record.clone() }, survey.entry.graph_status.is_some());
        let stored = self.services.store.transact(move |tx| {
            // What its set-up had installed was ignored by git, and is gone.
            if is_current && !graphs::get(tx, &record.graph_id)?.preparation().is_empty() {
                graphs::unprepare(tx, &record.graph_id)?;
            }
            store::save(tx, &record)
        });
        stored.await?;
        let root = repo.root().to_owned();
        let project = tokio::task::spawn_blocking(move || Project::read(&root)).await??;
        for worktree in &worktrees {
            project.copy_ignored_files(repo, worktree).await?;
        }
        Ok(())
    }
}

/// Those whose folder was deleted by hand, and those that were saved and removed.
fn missing_lanes(survey: &Survey, saved: Option<&Saved>) -> Vec<SavedLane> {
    let deleted = survey.lanes.iter().filter(|lane| !lane.has_folder);
    let deleted =
        deleted.map(|it| SavedLane { number: it.number, head: it.head.clone(), files: None });
    let is_gone = |it: &&SavedLane| survey.lanes.iter().all(|lane| lane.number != it.number);
    deleted.chain(saved.iter().flat_map(|saved| &saved.lanes).filter(is_gone).cloned()).collect()
}
