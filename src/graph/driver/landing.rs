//! Putting a spec that has passed on the run's branch, one lane at a time.

use anyhow::{Context, Result};
use canopy_protocol::graph::LogKind;

use super::LaneOrder;
use super::fly::Pilot;
use crate::graph::definition::Worktree;
use crate::graph::machine::{Event, Outcome};
use crate::graph::restored::ledger::{self, Landing};
use crate::graph::store::flights;
use crate::graph::store::log::{self, Line};
use crate::graph::workspace::{Author, Workspace, saving_ref};
use crate::id;

/// A spec that has been sent back this often keeps its turn while it is mended, so that quicker
/// lanes cannot overtake it for ever.
const SENT_BACK_BEFORE_KEEPING_TURN: u32 = 2;

impl Pilot<'_> {
    /// `None` means that the machine has more to do first.
    pub(super) async fn land(&mut self) -> Result<Option<Outcome>> {
        let worktree = self.driver.graph.worktree().filter(|_| self.spec.is_some()).cloned();
        let Some(worktree) = worktree else {
            if let Some(head) = self.flight.machine.committed_head.clone() {
                self.enter_in_ledger(&head).await?;
            }
            return Ok(Some(Outcome::Completed));
        };
        if !self.await_turn().await? {
            return Ok(Some(Outcome::Paused));
        }
        let base = self.flight.machine.start.clone().context("the spec has no start")?.head;
        let repo = self.workspace()?.repo.clone();
        let tip = repo.branch_tip(&worktree.branch).await?.unwrap_or(base.clone());
        if let Some(mut head) = self.flight.rebasing.clone() {
            // A git that was cut off may have written files that its index does not know.
            repo.stand_at(&head).await?;
            self.tidy(&base, &mut head).await?;
            return self.rebase(&base, &head, tip).await.map(|()| None);
        }
        let mut head = repo.head().await?;
        let has_moved = tip != base && repo.count_commits(&head, &tip).await? > 0;
        if head != base && has_moved && repo.count_commits(&tip, &head).await? == 0 {
            // It landed just before a crash, and others have since.
            return Ok(Some(Outcome::Completed));
        }
        let unresolved = repo.with_markers(&self.flight.conflicts).await?;
        if !unresolved.is_empty() {
            repo.reset_soft(&base).await?;
            return self.report_conflict(unresolved, None).await.map(|()| None);
        }
        let rechecked = self.flight.machine.is_rechecked();
        let must_tidy = match rechecked {
            Some(counts) => has_moved || !counts,
            None => self.driver.graph.lanes() > 1 || (has_moved && head != base),
        };
        let was_tidied = must_tidy && self.tidy(&base, &mut head).await?;
        if head == base {
            self.flight.machine.committed_head = None;
            self.make_branch(&worktree, has_moved).await?;
            return Ok(Some(Outcome::Completed));
        }
        // The checks have passed only on the last commit, and may well have failed on the others.
        if rechecked.is_none() && repo.count_commits(&base, &head).await? > 1 {
            head = repo.squash(&base).await?;
        }
        if has_moved {
            return self.rebase(&base, &head, tip).await.map(|()| None);
        }
        if was_tidied || !rechecked.unwrap_or(!self.flight.machine.has_stale_checks(&self.shape)) {
            return self.recheck(base).await.map(|()| None);
        }
        // After a power cut, the flight must be no further back than the branch.
        self.driver.services.store.flush().await?;
        self.enter_in_ledger(&head).await?;
        self.flight.machine.committed_head = Some(self.workspace()?.advance(&worktree).await?);
        Ok(Some(Outcome::Completed))
    }

    /// Lets other lanes land, unless this one is about to.
    pub(super) fn yield_turn(&mut self) {
        let machine = &self.flight.machine;
        let is_favoured = machine.times_sent_back >= SENT_BACK_BEFORE_KEEPING_TURN;
        if !machine.is_landing() && (!is_favoured || machine.waiting().is_some()) {
            self.turn = None;
        }
    }

    /// `false` means that the lane was told to stop at once.
    async fn await_turn(&mut self) -> Result<bool> {
        let mut turn = Box::pin(self.driver.branch.clone().lock_owned());
        while self.turn.is_none() {
            tokio::select! {
                biased;
                turn = &mut turn => self.turn = Some(turn),
                Some(order) = self.driver.orders.recv() => {
                    let stops = matches!(order, LaneOrder::Pause { interrupt: true });
                    self.obey(order).await?;
                    if stops {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    async fn enter_in_ledger(&mut self, head: &str) -> Result<()> {
        let (Some(spec), Some(start)) = (&self.spec, &self.flight.machine.start) else {
            return Ok(());
        };
        let landing = Landing::new(&self.driver.graph, spec, &start.head, head);
        ledger::add(&self.driver.services.home, &landing).await
    }

    async fn make_branch(&mut self, worktree: &Worktree, has_moved: bool) -> Result<()> {
        if !has_moved {
            self.workspace()?.advance(worktree).await?;
        }
        Ok(())
    }

    /// Leaves nothing uncommitted, since no other lane would get it. Tells whether there was any.
    async fn tidy(&mut self, base: &str, head: &mut String) -> Result<bool> {
        let spec = self.spec.clone().context("there is no spec to land")?;
        let reference = saving_ref(&self.driver.graph, &id::new());
        let workspace = self.workspace()?;
        if !workspace.stage_work().await? {
            return Ok(false);
        }
        if head == base {
            workspace
                .repo
                .commit_staged(&spec.typed_message().unwrap_or(spec.name.clone()))
                .await?;
            *head = workspace.repo.head().await?;
            return Ok(true);
        }
        workspace.save_and_reset(head, &reference).await?;
        let message = format!("What its commit left out is saved as {reference}.");
        let line = Line::of_spec(LogKind::WorkSaved, &spec.id, message);
        self.driver.change(|tx, id| log::append(tx, id, line)).await.map(|()| true)
    }

    async fn rebase(&mut self, base: &str, head: &str, tip: String) -> Result<()> {
        // Stored first: after a crash, HEAD may be a commit that no check has seen.
        self.flight.rebasing = Some(head.into());
        let flight = self.flight.clone();
        self.driver.change(move |tx, id| flights::save(tx, id, &flight)).await?;
        self.driver.services.store.flush().await?;
        let conflicts = self.workspace()?.repo.rebase(base, head, &tip).await?;
        self.flight.rebasing = None;
        if !conflicts.is_empty() {
            // A binary file has no markers, so only this keeps the spec's side of it.
            let own = saving_ref(&self.driver.graph, head);
            self.workspace()?.repo.set_ref(&own, head).await?;
            return self.report_conflict(conflicts, Some(own)).await;
        }
        self.recheck(tip).await
    }

    async fn recheck(&mut self, onto: String) -> Result<()> {
        let now = self.workspace()?.snapshot(Author::Tool).await?;
        self.apply(Event::Rebased { onto, now }).await
    }

    async fn report_conflict(&mut self, paths: Vec<String>, own: Option<String>) -> Result<()> {
        let now = self.workspace()?.snapshot(Author::Editor).await?;
        self.flight.conflicts.clone_from(&paths);
        self.apply(Event::Conflicted { paths, own, now }).await
    }

    fn workspace(&mut self) -> Result<&mut Workspace> {
        self.driver.workspace.as_mut().context("there is no worktree")
    }
}
