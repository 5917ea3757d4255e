//! Removing a sandbox. Nothing goes before the work of every lane is saved and that is recorded.

use std::path::Path;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::sandbox::SandboxStatus;

use super::DISCARDED_REFS;
use super::Sandboxes;
use super::land::refuse_if_checked_out;
use super::store::{self, Entry, Record, Saved, SavedLane};
use super::survey::{Lane, Survey};
use crate::git::Repo;
use crate::id;
use crate::wording::counted;

impl Sandboxes {
    pub(super) async fn discard_surveyed(&self, survey: &Survey, force: bool) -> Result<()> {
        refuse_if_occupied(&survey.entry)?;
        let (branch, id) = (survey.branch(), &survey.entry.record.id);
        if survey.lanes.is_empty() && (survey.tip.is_none() || !survey.owns_branch()) {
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
            !survey.lanes.is_empty() || survey.tip.is_some() && survey.entry.record.base.is_some();
        match survey.is_spent() && has_remains {
            true => self.remove(survey, survey.outcome()).await,
            false => Ok(()),
        }
    }

    async fn remove(&self, survey: &Survey, ending: SandboxStatus) -> Result<()> {
        let (repo, branch, record) = (&survey.repo, survey.branch(), &survey.entry.record);
        let branch_goes =
            record.base.is_some() || ending == SandboxStatus::Discarded && survey.owns_branch();
        let checkout = repo.checkout_of(branch).await?;
        let is_own = |path: String| survey.lanes.iter().any(|lane| lane.path == Path::new(&path));
        if branch_goes && !checkout.is_some_and(is_own) {
            refuse_if_checked_out(repo, branch).await?;
        }
        let saved = save(survey, ending == SandboxStatus::Discarded).await?;
        let kept = Record { saved: Some(saved), ..record.clone() };
        // Its graph may have been continued, or its session resumed, while it was being saved.
        let (stored, sessions) = (kept.clone(), self.adopt_sessions().await?);
        let still_idle = self.services.store.transact(move |tx| {
            refuse_if_occupied(&store::find(tx, &sessions, &stored.id)?)?;
            store::save(tx, &stored)
        });
        still_idle.await?;
        for (removed, Lane { path, .. }) in survey.lanes.iter().enumerate() {
            if let Err(cause) = repo.remove_worktree(path).await {
                let is_half_gone = path.exists() && !path.join(".git").exists();
                if removed == 0 && !is_half_gone {
                    self.store(record.clone()).await?;
                }
                return Err(cause.context(format!("cannot remove the worktree of {branch}")));
            }
        }
        if let Some(tip) = survey.tip.as_deref().filter(|_| branch_goes) {
            repo.delete_branch(branch, tip).await?;
        }
        self.store(Record { ending: Some(ending), ..kept }).await
    }
}

/// What is only being tidied away is all on the branch that it landed on, and needs no ref.
async fn save(survey: &Survey, needs_ref: bool) -> Result<Saved> {
    let (repo, record) = (&survey.repo, &survey.entry.record);
    let (message, mut lanes) = (format!("Save the work of {}", survey.branch()), Vec::new());
    for lane in &survey.lanes {
        let (worktree, mut files) = (repo.other_checkout(&lane.path), None);
        refuse_inner_work(&worktree, lane).await?;
        if !lane.changes.is_empty() {
            files = Some(worktree.commit_of_files(&record.worktree.withheld, &message).await?);
        }
        lanes.push(SavedLane { number: lane.number, head: lane.head.clone(), files });
    }
    // An earlier try may have removed some lanes and then failed.
    let earlier = record.saved.iter().filter(|it| record.ending.is_none() && it.tip == survey.tip);
    let is_gone = |it: &&SavedLane| survey.lanes.iter().all(|lane| lane.number != it.number);
    lanes.extend(earlier.flat_map(|saved| &saved.lanes).filter(is_gone).cloned());
    lanes.sort_by_key(|lane| lane.number);

    let mut reference = None;
    if needs_ref {
        let name = format!("{DISCARDED_REFS}/{}/{}", record.id, id::short(&id::new()));
        let files = lanes.iter().filter_map(|lane| lane.files.as_deref());
        let heads = lanes.iter().map(|lane| &*lane.head);
        repo.keep(&name, &Vec::from_iter(files.chain(survey.tips()).chain(heads)), &message)
            .await?;
        // The first ref holds it all, but shows the files of one lane only.
        for SavedLane { number, files, .. } in lanes.iter().filter(|_| lanes.len() > 1) {
            let own = Vec::from_iter(files.as_deref());
            repo.keep(&format!("{name}-lane-{number}"), &own, &message).await?;
        }
        reference = Some(name);
    }
    Ok(Saved { reference, tip: survey.tip.clone(), lanes })
}

async fn refuse_inner_work(worktree: &Repo, lane: &Lane) -> Result<()> {
    let mut paths = lane.changes.iter().map(|change| lane.path.join(&change.path));
    let inner = match paths.find(|path| path.join(".git").exists()) {
        Some(path) => path.display().to_string(),
        None if worktree.has_work_in_submodules().await? => {
            format!("a submodule in {}", lane.path.display())
        }
        None => return Ok(()),
    };
    bail!(Error::bad_request(format!(
        "{inner} is a repository with work of its own, which no ref here can hold; move or delete it first"
    )))
}

fn refuse_if_occupied(entry: &Entry) -> Result<()> {
    match (&entry.occupant, &entry.tenant) {
        (Some(graph), _) => bail!(Error::busy(format!(
            "`{graph}` is running in it; wait for that, or stop it with `canopy graph pause --interrupt`"
        ))),
        (None, Some(session)) => bail!(Error::busy(format!(
            "the session `{}` is running in it; end it with `canopy session kill {}`",
            session.name,
            id::short(&session.id)
        ))),
        (None, None) => Ok(()),
    }
}
