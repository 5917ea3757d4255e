//! What follows a flight, and how a graph comes to a stop.

use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, LogKind, OnSpecFailure, SpecStatus};
use rusqlite::Connection;

use super::Driver;
use crate::backlog::{Spec, queue, spec};
use crate::graph::machine::backlog::{Next, Tally, after_failure};
use crate::graph::machine::{Failure, Outcome};
use crate::graph::store::flights::{self, Flight};
use crate::graph::store::log::{self, Line};
use crate::graph::store::owed::{self, Occasion};
use crate::graph::store::{graphs, runs};
use crate::graph::workspace::Author;
use crate::id;
use canopy_protocol::trigger::HookEvent;

/// How much of a failed preparation's output goes with its sentence.
const TAIL_LINES: usize = 15;

pub enum Stop {
    Paused,
    Blocked(String),
    Failed(String),
    Completed(String),
}

impl Stop {
    pub fn storing(self) -> impl FnOnce(&Connection, &str) -> Result<()> + Send + 'static {
        move |db, id| self.store(db, id)
    }

    fn store(&self, db: &Connection, id: &str) -> Result<()> {
        let (status, kind, message) = match self {
            Self::Paused => (GraphStatus::Paused, LogKind::GraphPaused, "paused"),
            Self::Blocked(why) => (GraphStatus::Paused, LogKind::GraphBlocked, why.as_str()),
            Self::Failed(why) => (GraphStatus::Failed, LogKind::GraphFailed, why.as_str()),
            Self::Completed(how) => (GraphStatus::Completed, LogKind::GraphCompleted, how.as_str()),
        };
        let blocker = matches!(self, Self::Blocked(_) | Self::Failed(_)).then_some(message);
        graphs::set_status(db, id, status, blocker)?;
        log::append(db, id, Line::new(kind, message))?;
        let event = match self {
            Self::Paused => return Ok(()),
            Self::Blocked(_) => HookEvent::Blocked,
            Self::Failed(_) => HookEvent::Failed,
            Self::Completed(_) => HookEvent::Completed,
        };
        let (spec_id, node) = flights::get(db, id)?.map(|it| (it.spec_id, it.machine.node)).unzip();
        let (spec_id, blocker) = (spec_id.flatten(), blocker.map(String::from));
        owed::owe(db, &graphs::get(db, id)?, &Occasion { event, spec_id, node, blocker })
    }
}

/// What became of a failed spec's work.
enum Parking {
    /// It is still in the folder, so no other spec may start there.
    Left,
    Saved(String),
    NothingToSave,
}

impl Driver {
    /// `Break` means that the graph has stopped.
    pub(super) async fn conclude(
        &mut self,
        flight: Flight,
        spec: Option<Spec>,
        outcome: Outcome,
    ) -> Result<ControlFlow<()>> {
        let interrupted = Some(SpecStatus::Interrupted);
        match (outcome, spec) {
            (Outcome::Completed, None) => self.finish_preparation().await.map(Continue),
            (Outcome::Failed(failure), None) => {
                self.fail_preparation(&flight.machine.node, &failure).await.map(Break)
            }
            (Outcome::Completed, Some(spec)) => {
                self.complete_spec(flight, spec).await.map(Continue)
            }
            (Outcome::Failed(failure), Some(spec)) => self.fail_spec(flight, spec, failure).await,
            (Outcome::Paused, _) => self.halt(flight, None, Stop::Paused).await.map(Break),
            (Outcome::Interrupted, _) => {
                self.halt(flight, interrupted, Stop::Paused).await.map(Break)
            }
            (Outcome::Blocked(why), _) => {
                let stop = self.blocked(&format!("`{}` is blocked: {why}", flight.machine.node));
                self.halt(flight, interrupted, stop).await.map(Break)
            }
        }
    }

    async fn halt(&self, flight: Flight, status: Option<SpecStatus>, stop: Stop) -> Result<()> {
        let change = self.change(move |tx, id| {
            if let (Some(spec_id), Some(status)) = (&flight.spec_id, status) {
                spec::set_status(tx, spec_id, status, None)?;
            }
            flights::save(tx, id, &flight)?;
            stop.store(tx, id)
        });
        change.await
    }

    /// Brings a worktree that an earlier launch used to the branch's tip, with no work in it.
    pub(super) async fn clear_worktree(&mut self) -> Result<()> {
        let reference = self.saving_ref(&id::new());
        let workspace = self.workspace.as_mut().filter(|workspace| workspace.was_prepared());
        let (Some(workspace), Some(worktree)) = (workspace, self.graph.worktree()) else {
            return Ok(());
        };
        let tip = match workspace.repo.branch_tip(&worktree.branch).await? {
            Some(tip) => tip,
            None => workspace.repo.head().await?,
        };
        if workspace.save_and_reset(&tip, &reference).await? {
            let message = format!("Edits found in the worktree are saved as {reference}.");
            self.change(|tx, id| log::append(tx, id, Line::new(LogKind::WorkSaved, message)))
                .await?;
        }
        Ok(())
    }

    pub(super) async fn finish_preparation(&mut self) -> Result<()> {
        if let Some(workspace) = &mut self.workspace {
            workspace.settle().await?;
        }
        self.graph.prepared = true;
        self.change(|tx, id| graphs::set_prepared(tx, id, true).and(flights::remove(tx, id))).await
    }

    async fn fail_preparation(&mut self, node: &str, failure: &Failure) -> Result<()> {
        if let Some(workspace) = &mut self.workspace {
            workspace.settle().await?;
        }
        let step = self.graph.definition.preparation.iter().find(|step| step.name == node);
        let mut why = step.map_or(&failure.reason, |step| &step.on_failure).clone();
        let node = node.to_owned();
        let change = self.change(move |tx, id| {
            let output = runs::last_output(tx, id, None, &node)?.unwrap_or_default();
            for part in ["stdout", "stderr", "error"].iter().filter_map(|key| output[key].as_str())
            {
                let lines: Vec<_> = part.trim().lines().collect();
                let tail = &lines[lines.len().saturating_sub(TAIL_LINES)..];
                why.extend(tail.iter().map(|line| format!("\n  {line:.300}")));
            }
            flights::remove(tx, id)?;
            Stop::Failed(why).store(tx, id)
        });
        change.await
    }

    async fn complete_spec(&mut self, flight: Flight, spec: Spec) -> Result<()> {
        let mut commit = flight.machine.committed_head;
        if let (Some(workspace), Some(worktree)) = (&self.workspace, self.graph.worktree()) {
            let head = workspace.advance(worktree).await?;
            commit = commit.and(Some(head));
        }
        self.graph.parked_in_a_row = 0;
        let change = self.change(move |tx, id| {
            spec::set_status(tx, &spec.id, SpecStatus::Completed, None)?;
            let mut message = String::from("completed");
            if let Some(commit) = commit {
                spec::set_commit(tx, &spec.id, &commit)?;
                message += &format!(" as {commit:.7}");
            }
            graphs::set_parked_in_a_row(tx, id, 0)?;
            flights::remove(tx, id)?;
            log::append(tx, id, Line::of_spec(LogKind::SpecCompleted, &spec.id, message))?;
            let (event, spec_id) = (HookEvent::SpecCompleted, Some(spec.id));
            owed::owe(
                tx,
                &graphs::get(tx, id)?,
                &Occasion { event, spec_id, node: None, blocker: None },
            )
        });
        change.await
    }

    async fn fail_spec(
        &mut self,
        flight: Flight,
        spec: Spec,
        failure: Failure,
    ) -> Result<ControlFlow<()>> {
        let parking = self.park(&flight, &spec).await?;
        let mut why = failure.reason;
        if let Parking::Saved(reference) = &parking {
            why += &format!("\nIts work is saved; see it with `git show {reference}`.");
        }
        let parked = !matches!(parking, Parking::Left);
        self.graph.parked_in_a_row += u32::from(parked);
        let tally = Tally {
            parked,
            parked_in_a_row: self.graph.parked_in_a_row,
            attempts: spec.attempts + u32::from(failure.real),
            attempt_limit: self.services.config.current().spec_attempt_limit,
        };
        let whole = format!("\"{}\" failed, because {why}", spec.name);
        let stop = match after_failure(tally) {
            Next::GoOn => None,
            Next::Fail => Some(Stop::Failed(self.with_next_step(&whole))),
            Next::Block(limit) => Some(self.blocked(&format!("{limit} {whole}"))),
        };
        let flow = if stop.is_some() { Break(()) } else { Continue(()) };
        let change = self.change(move |tx, id| {
            spec::set_status(tx, &spec.id, SpecStatus::Failed, Some(&why))?;
            spec::set_attempts(tx, &spec.id, tally.attempts)?;
            graphs::set_parked_in_a_row(tx, id, tally.parked_in_a_row)?;
            if parked {
                flights::remove(tx, id)?
            } else {
                flights::save(tx, id, &flight)?
            }
            log::append(tx, id, Line::of_spec(LogKind::SpecFailed, &spec.id, why))?;
            stop.map_or(Ok(()), |stop| stop.store(tx, id))
        });
        change.await.map(|()| flow)
    }

    async fn park(&mut self, flight: &Flight, spec: &Spec) -> Result<Parking> {
        if self.graph.definition.document.on_spec_failure == OnSpecFailure::Stop {
            return Ok(Parking::Left);
        }
        // Named after the last run, so that parking again after a crash finds what was saved.
        let reference = self.saving_ref(flight.last_run_id.as_ref().unwrap_or(&spec.id));
        let (Some(workspace), Some(start)) = (&mut self.workspace, &flight.machine.start) else {
            return Ok(Parking::Left);
        };
        if self.graph.worktree().is_none() {
            let now = workspace.snapshot(Author::Editor).await?;
            return Ok(if now.dirty_paths == 0 { Parking::NothingToSave } else { Parking::Left });
        }
        let saved_before = workspace.repo.resolve(&reference).await?.is_some();
        let fresh =
            if saved_before { format!("{reference}-{:.4}", id::new()) } else { reference.clone() };
        let saved_now = workspace.save_and_reset(&start.head, &fresh).await?;
        Ok(if saved_before || saved_now {
            Parking::Saved(reference)
        } else {
            Parking::NothingToSave
        })
    }

    /// Ends a graph that has no spec left to take.
    pub(super) async fn finish_queue(&mut self) -> Result<()> {
        let queue_id = self.graph.queue_id().to_owned();
        let progress = self.services.store.transact(move |tx| queue::progress(tx, &queue_id));
        let (done, total) = progress.await?;
        let mut how = format!("{done} of {total} specs completed");
        let worktree = self.graph.worktree();
        how.extend(worktree.map(|worktree| format!(" on {}", worktree.branch)));
        if done < total {
            let why = self.with_next_step(&format!("{how}, and {} failed.", total - done));
            return self.change(Stop::Failed(why).storing()).await;
        }
        if let (Some(workspace), Some(worktree)) = (&mut self.workspace, worktree) {
            let path = worktree.path.display();
            match workspace.remove_if_clean(worktree).await {
                Ok(true) => {}
                Ok(false) => how += &format!("; {path} is kept for its uncommitted work"),
                Err(cause) => how += &format!("; {path} could not be removed: {cause:#}"),
            }
        }
        self.change(Stop::Completed(how).storing()).await
    }

    fn with_next_step(&self, why: &str) -> String {
        let id = id::short(&self.graph.id);
        format!("{why}\nSee `canopy graph info {id}`; `canopy graph continue {id}` tries again.")
    }

    fn saving_ref(&self, unique: &str) -> String {
        format!("refs/canopy/saved/{}/{}", id::short(&self.graph.id), id::short(unique))
    }
}
