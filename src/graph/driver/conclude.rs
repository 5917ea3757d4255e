//! What follows a flight: for its spec, its work and the rest of the backlog.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::graph::{LogKind, OnSpecFailure, SpecStatus};
use canopy_protocol::trigger::HookEvent;
use rusqlite::Connection;

use super::Driver;
use crate::backlog::{Spec, spec};
use crate::graph::machine::backlog::{Next, Tally, after_failure};
use crate::graph::machine::{Failure, NO_AGENT, Outcome};
use crate::graph::proof;
use crate::graph::shape::Node;
use crate::graph::store::flights::{self, Flight};
use crate::graph::store::log::{self, Line};
use crate::graph::store::owed::{self, Occasion};
use crate::graph::store::parked::{self, Saved, SetAside};
use crate::graph::store::stopping::{self, Stop};
use crate::graph::store::{graphs, intake, lanes, left_dirty, runs};
use crate::graph::workspace::{Author, saving_ref};
use crate::id;
use crate::roster::LOGIN_REJECTED;
use crate::wording::sentence;

/// How much of a failed preparation's output goes with its sentence.
const TAIL_LINES: usize = 15;
const OF_THE_LOGIN_SHELL: &str = "This run has only your login shell's variables, so export any API key in its profile. Then \
     answer `retry` to the agent's item in `canopy inbox`.";

/// What became of a failed spec's work.
enum Parking {
    /// It is still in the folder, so no other spec may start there.
    Left,
    SetAside(Option<Saved>),
}

impl Driver {
    pub(super) async fn conclude(
        &mut self,
        flight: Flight,
        spec: Option<Arc<Spec>>,
        mut outcome: Outcome,
    ) -> Result<()> {
        if let (Outcome::Blocked(why), Some(_)) = (&mut outcome, &self.graph.course.firing)
            && why.starts_with(NO_AGENT)
            && why.contains(LOGIN_REJECTED)
        {
            *why = format!("{} {OF_THE_LOGIN_SHELL}", sentence(why));
        }
        let interrupted = Some(SpecStatus::Interrupted);
        match (outcome, spec) {
            (outcome, Some(_)) if self.graph.is_background() => {
                self.conclude_background(flight, outcome).await
            }
            (Outcome::Completed, None) => self.finish_preparation().await,
            (Outcome::Failed(failure), None) => {
                self.fail_preparation(&flight.machine.node, &failure).await
            }
            (Outcome::Completed, Some(spec)) => self.complete_spec(flight, spec).await,
            (Outcome::Failed(failure), Some(spec))
                if failure.real && self.has_no_work(&flight)? =>
            {
                self.end_idle(flight, spec, failure).await
            }
            (Outcome::Failed(failure), Some(spec)) => self.fail_spec(flight, spec, failure).await,
            (Outcome::Paused, _) => self.halt(flight, None, None).await,
            (Outcome::Interrupted, _) => {
                let was_unasked = !flight.machine.pause_pending;
                self.halt(flight, interrupted, was_unasked.then_some(Stop::Paused)).await
            }
            (Outcome::Blocked(why), spec) => {
                // With no agent, any spec would be blocked. A trigger's own cannot be named.
                let own = spec.filter(|_| !why.starts_with(NO_AGENT) && !flight.is_of_trigger);
                let why = format!("`{}` is blocked: {why}", flight.machine.node);
                let blocker = own.map(|spec| {
                    let handle = spec.code.as_deref().unwrap_or(id::short(&spec.id));
                    stopping::of_one_spec(&self.graph.id, handle, &why)
                });
                let stop =
                    blocker.clone().map_or(Stop::blocked(&self.graph.id, &why), Stop::Blocked);
                self.halt(Flight { blocker, ..flight }, interrupted, Some(stop)).await
            }
        }
    }

    /// Asks for a stop in one transaction with the `work` that leads to it.
    async fn stop<W>(&self, stop: Option<Stop>, work: W) -> Result<()>
    where
        W: FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
    {
        let lane = Some(self.lane);
        let change = self.change(move |tx, id| {
            stop.map(|stop| stopping::ask(tx, id, stop, lane)).transpose()?;
            work(tx, id)
        });
        change.await
    }

    async fn halt(
        &mut self,
        flight: Flight,
        status: Option<SpecStatus>,
        stop: Option<Stop>,
    ) -> Result<()> {
        let (left, graph) = (self.work_left(&flight).await?, self.graph.clone());
        let stopped = self.stop(stop, move |tx, id| {
            if let Some(spec_id) = &flight.spec_id {
                status.map(|status| spec::set_status(tx, spec_id, status, None)).transpose()?;
                left_dirty::record(tx, &graph, spec_id, &left)?;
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
        let stop = Stop::Idle(format!("idle, since {}", failure.reason));
        let stopped = self.stop(Some(stop), move |tx, id| {
            flights::remove(tx, id, flight.lane)?;
            match flight.is_of_trigger {
                true => spec::delete(tx, &spec.id),
                false => spec::set_status(tx, &spec.id, SpecStatus::Pending, None),
            }
        });
        stopped.await
    }

    pub(super) async fn finish_preparation(&mut self) -> Result<()> {
        if let Some(workspace) = &mut self.workspace {
            workspace.settle().await?;
        }
        let lane = self.lane;
        let change = self.change(move |tx, id| {
            lanes::set_prepared(tx, id, lane, true).and(flights::remove(tx, id, lane))
        });
        change.await
    }

    async fn fail_preparation(&mut self, node: &str, failure: &Failure) -> Result<()> {
        if let Some(workspace) = &mut self.workspace {
            workspace.settle().await?;
        }
        let step = self.graph.preparation().iter().find(|step| step.name == node);
        let mut why = step.map_or(&failure.reason, |step| &step.on_failure).clone();
        if self.graph.lanes() > 1 {
            why += " Lanes run it side by side, so see that it shares no port or database; each has its own $PORT and $CANOPY_LANE.";
        }
        let (id, lane) = (self.graph.id.clone(), self.lane);
        let output = self.services.store.transact(move |tx| {
            let last = runs::of_lane(tx, &id, lane)?.pop();
            Ok(last.map(|run| runs::get(tx, &run.id)).transpose()?.map(|(run, _)| run.output))
        });
        let output = output.await?.unwrap_or_default();
        for part in ["stdout", "stderr", "error"].iter().filter_map(|key| output[key].as_str()) {
            let lines: Vec<_> = part.trim().lines().collect();
            let tail = &lines[lines.len().saturating_sub(TAIL_LINES)..];
            why.extend(tail.iter().map(|line| format!("\n  {line:.300}")));
        }
        self.stop(Some(Stop::Failed(why)), move |tx, id| flights::remove(tx, id, lane)).await
    }

    async fn complete_spec(&mut self, flight: Flight, spec: Arc<Spec>) -> Result<()> {
        let (commit, graph) = (flight.machine.committed_head.clone(), self.graph.clone());
        let mut warning = None;
        if let Some(commit) = &commit {
            warning = self.note_proof(&spec.id, commit).await.err();
        }
        let change = self.change(move |tx, id| {
            spec::set_status(tx, &spec.id, SpecStatus::Completed, None)?;
            left_dirty::forget(tx, &spec.id)?;
            flights::remove(tx, id, flight.lane)?;
            if flight.is_of_trigger && intake::has_queued(tx, &spec.id, &flight.machine.node)? {
                return Ok(());
            }
            let mut message = String::from("completed");
            if let (Some(commit), Some(start)) = (commit, flight.machine.start) {
                spec::set_commit(tx, &spec.id, Some(&commit))?;
                parked::note_landing(tx, id, &spec.id, &start.head, &commit)?;
                message += &format!(" as {commit:.7}");
            }
            graphs::count_parked(tx, id, false)?;
            log::append(tx, id, Line::of_spec(LogKind::SpecCompleted, &spec.id, message))?;
            if let Some(cause) = warning {
                let message = format!("its commit has no note: {cause:#}");
                log::append(tx, id, Line::of_spec(LogKind::Warning, &spec.id, message))?;
            }
            let (event, spec_id) = (HookEvent::SpecCompleted, Some(spec.id.clone()));
            owed::owe(tx, &graph, &Occasion { event, spec_id, node: None, blocker: None })
        });
        change.await
    }

    async fn note_proof(&self, spec_id: &str, commit: &str) -> Result<()> {
        let Some(workspace) = &self.workspace else { return Ok(()) };
        let (id, spec_id) = (self.graph.id.clone(), spec_id.to_owned());
        let note = self.services.store.transact(move |tx| proof::note(tx, &id, &spec_id)).await?;
        workspace.repo.add_note(commit, &note).await
    }

    async fn fail_spec(&mut self, flight: Flight, spec: Arc<Spec>, failure: Failure) -> Result<()> {
        let parking = self.park(&flight, &spec).await?;
        let mut why = failure.reason;
        if let Parking::SetAside(Some(Saved { reference, .. })) = &parking {
            why = sentence(&why);
            why += &format!("\nIts work is saved; see it with `git show {reference}`.");
        }
        let parked = !matches!(parking, Parking::Left);
        let attempts = spec.attempts + u32::from(failure.real);
        let attempt_limit = self.services.config.current().spec_attempt_limit;
        let left = if parked { Vec::new() } else { self.work_left(&flight).await? };
        let graph = self.graph.clone();
        let change = self.change(move |tx, id| {
            let parked_in_a_row = if parked { graphs::count_parked(tx, id, true)? } else { 0 };
            let whole = format!("\"{}\" failed, because {why}", spec.name);
            let stop =
                match after_failure(Tally { parked, parked_in_a_row, attempts, attempt_limit }) {
                    Next::GoOn if !flight.is_of_trigger => None,
                    Next::GoOn | Next::Fail => Some(Stop::failed(id, &whole)),
                    Next::Block(limit) => Some(Stop::blocked(id, &format!("{limit} {whole}"))),
                };
            stop.map(|stop| stopping::ask(tx, id, stop, Some(flight.lane))).transpose()?;
            spec::set_status(tx, &spec.id, SpecStatus::Failed, Some(&why))?;
            spec::set_attempts(tx, &spec.id, attempts)?;
            left_dirty::record(tx, &graph, &spec.id, &left)?;
            log::append(tx, id, Line::of_spec(LogKind::SpecFailed, &spec.id, why))?;
            let Parking::SetAside(saved) = parking else { return flights::save(tx, id, &flight) };
            let Flight { lane, machine, .. } = flight;
            parked::put(tx, id, &spec.id, &SetAside { lane, machine, saved, comeback: None })?;
            flights::remove(tx, id, lane)
        });
        change.await
    }

    async fn park(&mut self, flight: &Flight, spec: &Spec) -> Result<Parking> {
        if self.graph.definition.document.on_spec_failure == OnSpecFailure::Stop {
            return Ok(Parking::Left);
        }
        // Named after the last run, so that parking again after a crash finds what was saved.
        let reference = saving_ref(&self.graph, flight.last_run_id.as_ref().unwrap_or(&spec.id));
        let (Some(workspace), Some(start)) = (&mut self.workspace, &flight.machine.start) else {
            return Ok(Parking::Left);
        };
        if self.graph.worktree().is_none() {
            let now = workspace.snapshot(Author::Editor).await?;
            return Ok(if now.dirty_paths == 0 { Parking::SetAside(None) } else { Parking::Left });
        }
        let saved_before = workspace.repo.resolve(&reference).await?.is_some();
        let fresh =
            if saved_before { format!("{reference}-{:.4}", id::new()) } else { reference.clone() };
        let saved_now = workspace.save_and_reset(&start.head, &fresh).await?;
        let saved = Saved { reference, base: start.head.clone() };
        Ok(Parking::SetAside((saved_before || saved_now).then_some(saved)))
    }
}
