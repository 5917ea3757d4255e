//! What follows a flight: for its spec, its work and the rest of the backlog.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::graph::{LogKind, OnSpecFailure, SpecStatus};
use canopy_protocol::trigger::HookEvent;
use rusqlite::Connection;

use super::Driver;
use super::stop::Stop;
use crate::backlog::{Spec, spec};
use crate::graph::machine::backlog::{Next, Tally, after_failure};
use crate::graph::machine::{Failure, Outcome};
use crate::graph::shape::Node;
use crate::graph::store::flights::{self, Flight};
use crate::graph::store::log::{self, Line};
use crate::graph::store::owed::{self, Occasion};
use crate::graph::store::{graphs, intake, left_dirty, runs};
use crate::graph::workspace::Author;
use crate::id;

/// How much of a failed preparation's output goes with its sentence.
const TAIL_LINES: usize = 15;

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
        spec: Option<Arc<Spec>>,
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
            (Outcome::Failed(failure), Some(spec))
                if failure.real && self.has_no_work(&flight)? =>
            {
                self.end_idle(flight, spec, failure).await.map(Break)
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

    async fn halt(&mut self, flight: Flight, status: Option<SpecStatus>, stop: Stop) -> Result<()> {
        let left = self.work_left(&flight).await?;
        let stopped = self.stop(stop, move |tx, id| {
            if let Some(spec_id) = &flight.spec_id {
                status.map(|status| spec::set_status(tx, spec_id, status, None)).transpose()?;
                left_dirty::record(tx, &graphs::get(tx, id)?, spec_id, &left)?;
            }
            flights::save(tx, id, &flight)
        });
        stopped.await
    }

    /// The uncommitted paths, each with whether it was written while the flight was going.
    async fn work_left(&mut self, flight: &Flight) -> Result<Vec<(String, bool)>> {
        match &mut self.workspace {
            Some(workspace) => workspace.work_since(flight.going_since).await,
            None => Ok(Vec::new()),
        }
    }

    /// Under a trigger, a check at the entry asks whether there is anything to do.
    fn has_no_work(&self, flight: &Flight) -> Result<bool> {
        let (shape, machine) = (self.shape_for(flight.spec_id.as_deref())?, &flight.machine);
        Ok(self.graph.course.firing.is_some()
            && matches!(&machine.trail[..], [only] if only.node == machine.node)
            && machine.is_at_its_first_node()
            && shape.entry()? == machine.node
            && matches!(shape.node(&machine.node), Some(Node::Check(_))))
    }

    async fn end_idle(&self, flight: Flight, spec: Arc<Spec>, failure: Failure) -> Result<()> {
        let stop = Stop::Completed(format!("idle, since {}", failure.reason));
        let stopped = self.stop(stop, move |tx, id| {
            flights::remove(tx, id)?;
            match flight.is_of_trigger {
                true => spec::delete(tx, &spec.id),
                false => spec::set_status(tx, &spec.id, SpecStatus::Pending, None),
            }
        });
        stopped.await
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
        let step = self.graph.preparation().iter().find(|step| step.name == node);
        let mut why = step.map_or(&failure.reason, |step| &step.on_failure).clone();
        let node = node.to_owned();
        let id = self.graph.id.clone();
        let output =
            self.services.store.transact(move |tx| runs::last_output(tx, &id, None, &node));
        let output = output.await?.unwrap_or_default();
        for part in ["stdout", "stderr", "error"].iter().filter_map(|key| output[key].as_str()) {
            let lines: Vec<_> = part.trim().lines().collect();
            let tail = &lines[lines.len().saturating_sub(TAIL_LINES)..];
            why.extend(tail.iter().map(|line| format!("\n  {line:.300}")));
        }
        self.stop(Stop::Failed(why), flights::remove).await
    }

    async fn complete_spec(&mut self, flight: Flight, spec: Arc<Spec>) -> Result<()> {
        let mut commit = flight.machine.committed_head.clone();
        if let (Some(workspace), Some(worktree)) = (&self.workspace, self.graph.worktree()) {
            let head = workspace.advance(worktree).await?;
            commit = commit.and(Some(head));
        }
        self.graph.parked_in_a_row = 0;
        let change = self.change(move |tx, id| {
            spec::set_status(tx, &spec.id, SpecStatus::Completed, None)?;
            left_dirty::forget(tx, &spec.id)?;
            if flight.is_of_trigger && intake::has_queued(tx, &spec.id, &flight.machine.node)? {
                return flights::remove(tx, id);
            }
            let mut message = String::from("completed");
            if let Some(commit) = commit {
                spec::set_commit(tx, &spec.id, &commit)?;
                message += &format!(" as {commit:.7}");
            }
            graphs::set_parked_in_a_row(tx, id, 0)?;
            flights::remove(tx, id)?;
            log::append(tx, id, Line::of_spec(LogKind::SpecCompleted, &spec.id, message))?;
            let (event, spec_id) = (HookEvent::SpecCompleted, Some(spec.id.clone()));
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
        spec: Arc<Spec>,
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
            Next::GoOn if !flight.is_of_trigger => None,
            Next::GoOn | Next::Fail => Some(Stop::Failed(self.with_next_step(&whole))),
            Next::Block(limit) => Some(self.blocked(&format!("{limit} {whole}"))),
        };
        let left = if parked { Vec::new() } else { self.work_left(&flight).await? };
        let record = move |tx: &Connection, id: &str| {
            spec::set_status(tx, &spec.id, SpecStatus::Failed, Some(&why))?;
            spec::set_attempts(tx, &spec.id, tally.attempts)?;
            left_dirty::record(tx, &graphs::get(tx, id)?, &spec.id, &left)?;
            graphs::set_parked_in_a_row(tx, id, tally.parked_in_a_row)?;
            log::append(tx, id, Line::of_spec(LogKind::SpecFailed, &spec.id, why))?;
            if parked { flights::remove(tx, id) } else { flights::save(tx, id, &flight) }
        };
        match stop {
            Some(stop) => self.stop(stop, record).await.map(Break),
            None => self.change(record).await.map(Continue),
        }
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

    fn saving_ref(&self, unique: &str) -> String {
        format!("refs/canopy/saved/{}/{}", id::short(&self.graph.id), id::short(unique))
    }
}
