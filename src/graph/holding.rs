//! Keeping a spec still for a person, and going on with what they say. Every id is a whole one.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::{LogKind, Member, RunDetail, RunStatus, RunSummary, SpecStatus};
use canopy_protocol::takeover::Handback;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::Engine;
use super::driver::{lane_files, lane_variables};
use super::machine::{Cause, Conversation, Dispatch, Effect, Finish};
use super::prompt::Facts;
use super::steering::{call_back, checked_hint};
use super::store::flights::{self, Flight, Hold, OpenRun};
use super::store::graphs::{self, Record};
use super::store::journal::Journal;
use super::store::log::{self, Line};
use super::store::parked::{self, Comeback, Saved, SetAside};
use super::store::{lanes, runs};
use super::workspace::{Workspace, make_worktree, saving_ref};
use crate::backlog::spec;
use crate::git::Repo;
use crate::harness::Approvals;
use crate::home::Home;
use crate::id;
use crate::process::Environment;

/// A spec that stands still for a person.
pub struct Held {
    pub spec_id: String,
    pub node: String,
    /// Who ran the node. A check's is empty.
    pub worker: Member,
    /// The node asks before its tools, and has no grants to pass on.
    pub asks: bool,
    pub conversation: Option<String>,
    pub folder: PathBuf,
    /// The folder in which the conversation was held, if it is not this one.
    pub moved_from: Option<PathBuf>,
    /// What the node's process had beside the launch's environment, but for its token.
    pub variables: Environment,
    /// What `note_session` was last told.
    pub session_id: Option<String>,
}

/// What a person says as they hand a spec back.
pub struct Parting {
    pub answer: Handback,
    pub note: Option<String>,
    /// The conversation as it now is in the held folder, if that is not the run's own there.
    pub conversation: Option<String>,
}

impl Engine {
    /// Stops the spec of a run at that run's node, with its work in a folder that nothing else
    /// touches until `hand_back`. Asking again gives the same.
    pub async fn hold(
        self: &Arc<Self>,
        graph_id: &str,
        run_id: &str,
        env: Environment,
    ) -> Result<Held> {
        let (_alone, wanted) = (self.holding.lock().await, run_id.to_owned());
        let run = self.services.store.transact(move |tx| runs::get(tx, &wanted)).await?.0.run;
        let no_spec = || Error::bad_request("that run only prepared a worktree, and has no spec");
        let spec_id = run.spec_id.clone().ok_or_else(no_spec)?;
        let wanted = spec_id.clone();
        self.steer(graph_id, &spec_id, None, move |db, graph| hold(db, graph, &wanted, &run))
            .await?;
        let (graph, mut flight) = self.held_flight(graph_id, &spec_id).await?;
        if flight.arrival.is_some() {
            let in_lane = graph.in_lane(flight.lane);
            make_worktree(&in_lane, &env).await?;
            let found = match Workspace::open(&in_lane, &env).await? {
                Some(mut workspace) => workspace.receive(&in_lane, &mut flight).await?,
                None => None,
            };
            let flight = flight.clone();
            let store = move |db: &Connection, graph: &Record| {
                flights::save_arrived(db, &graph.id, &flight, found.as_deref())
            };
            self.steer(graph_id, &spec_id, None, store).await?;
        }
        let home = self.services.home.clone();
        self.services.store.transact(move |tx| describe(tx, &home, &graph, flight)).await
    }

    pub async fn note_session(&self, graph_id: &str, spec_id: &str, id: &str) -> Result<()> {
        let (graph, spec_id, id) = (graph_id.to_owned(), spec_id.to_owned(), id.to_owned());
        let stored = self.services.store.transact(move |tx| {
            let (mut flight, hold) = held(tx, &graph, &spec_id)?;
            flight.hold = Some(Hold { session_id: Some(id), ..hold });
            flights::save(tx, &graph, &flight)
        });
        stored.await?;
        self.announce(graph_id).await
    }

    /// The person's session must have ended. A stopped graph goes on.
    pub async fn hand_back(
        self: &Arc<Self>,
        graph_id: &str,
        spec_id: &str,
        parting: Parting,
        env: Environment,
    ) -> Result<()> {
        let parting = Parting { note: checked_hint(parting.note)?, ..parting };
        let _alone = self.holding.lock().await;
        let (graph, flight) = self.held_flight(graph_id, spec_id).await?;
        let (moving, wanted) = (self.pack_up(&graph, &flight, &env).await?, spec_id.to_owned());
        let left_behind = moving.clone().filter(|_| flight.lane > graph.lanes());
        let change = move |db: &Connection, graph: &Record| {
            let flight = hand_back(db, graph, &wanted, &parting)?;
            let Some(saved) = moving.clone() else { return flights::save(db, &graph.id, &flight) };
            let Flight { lane, mut machine, .. } = flight;
            machine.forget_conversations();
            flights::remove(db, &graph.id, lane)?;
            let aside = SetAside { lane, machine, saved: Some(saved), comeback: None };
            call_back(db, graph, &wanted, aside, Comeback::OnOwnBase)
        };
        self.steer(graph_id, spec_id, Some(env.clone()), change).await?;
        // No spec will clear a spare lane, and its files would pass for unfinished work.
        if let Some(Saved { base, .. }) = left_behind {
            let spare = graph.in_lane(flight.lane);
            Repo::discover(spare.folder(), &env).await?.reset_tracked(&base).await?;
        }
        Ok(())
    }

    /// No check could pass in a worktree that was never set up, so the work there is saved for a
    /// lane that was.
    async fn pack_up(
        &self,
        graph: &Record,
        flight: &Flight,
        env: &Environment,
    ) -> Result<Option<Saved>> {
        let (in_lane, lane, graph) = (graph.in_lane(flight.lane), flight.lane, graph.clone());
        let is_ready = self.services.store.transact(move |tx| lanes::is_prepared(tx, &graph, lane));
        let (false, Some(_), Some(start), None) =
            (is_ready.await?, in_lane.worktree(), &flight.machine.start, &flight.arrival)
        else {
            return Ok(None);
        };
        let mut workspace =
            Workspace::open(&in_lane, env).await?.context("the worktree is gone")?;
        let reference = saving_ref(&in_lane, &id::new());
        workspace.stage_work().await?;
        workspace.repo.save_index(&reference, "Save a person's work").await?;
        Ok(Some(Saved { reference, base: start.head.clone() }))
    }

    async fn held_flight(&self, graph_id: &str, spec_id: &str) -> Result<(Record, Flight)> {
        let (id, spec_id) = (graph_id.to_owned(), spec_id.to_owned());
        let read = self
            .services
            .store
            .transact(move |tx| Ok((graphs::get(tx, &id)?, held(tx, &id, &spec_id)?.0)));
        read.await
    }
}

/// The id of the run at which a spec is taken over.
pub fn held_run(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<String>> {
    Ok(flights::of_spec(db, graph_id, spec_id)?.and_then(|it| it.hold).map(|hold| hold.run_id))
}

fn held(db: &Connection, graph_id: &str, spec_id: &str) -> Result<(Flight, Hold)> {
    match flights::of_spec(db, graph_id, spec_id)?.map(|flight| (flight.hold.clone(), flight)) {
        Some((Some(hold), flight)) => Ok((flight, hold)),
        _ => bail!(Error::bad_request(format!(
            "`{}` is not taken over",
            spec::get(db, spec_id)?.name
        ))),
    }
}

fn hold(db: &Connection, graph: &Record, spec_id: &str, run: &RunSummary) -> Result<()> {
    graph.node_named(spec_id, &run.node)?;
    let mut flight = match flights::of_spec(db, &graph.id, spec_id)? {
        Some(flight) if flight.hold.is_some() => return Ok(()),
        Some(flight) => flight,
        None => {
            let spec = spec::get(db, spec_id)?;
            let Some(aside) = parked::get(db, &graph.id, spec_id)?.filter(|_| !spec.is_done())
            else {
                bail!(Error::bad_request(format!(
                    "`{}` is {}, with no work in hand; only a running, stopped or parked spec can be taken over",
                    spec.name, spec.status
                )));
            };
            parked::forget(db, &graph.id, spec_id)?;
            Flight::back(free_lane(db, graph, run.lane)?, spec_id, aside, false)
        }
    };
    flight.hold = Some(Hold {
        run_id: run.id.clone(),
        node: run.node.clone(),
        home: run.lane,
        session_id: None,
    });
    flights::save(db, &graph.id, &flight)?;
    spec::set_status(db, spec_id, SpecStatus::Running, None)?;
    let line = Line::of_spec(LogKind::TakenOver, spec_id, "taken over by a person");
    log::append(
        db,
        &graph.id,
        Line { node: Some(run.name()), run_id: Some(run.id.clone()), ..line },
    )
}

/// `home` if it is free, else another lane, else a spare one.
fn free_lane(db: &Connection, graph: &Record, home: u32) -> Result<u32> {
    let flights = flights::all(db, &graph.id)?;
    let is_free = |lane: &u32| flights.iter().all(|flight| flight.lane != *lane);
    let last = if graph.worktree().is_some() { u32::MAX } else { 1 };
    let busy =
        || Error::busy("another spec is in the folder now; take this one over when that ends");
    Ok([home.min(last)].into_iter().chain(1..=last).find(is_free).ok_or_else(busy)?)
}

fn worker_of(run: &RunSummary) -> Member {
    Member { platform: run.platform.clone(), model: run.model.clone(), ..Member::default() }
}

fn seat_of(run: &RunSummary) -> usize {
    run.member.map_or(0, |member| member.saturating_sub(1) as usize)
}

fn describe(db: &Connection, home: &Home, graph: &Record, flight: Flight) -> Result<Held> {
    let (Some(spec_id), Some(hold)) = (flight.spec_id, flight.hold) else {
        bail!("nothing is held")
    };
    let RunDetail { run, conversation, .. } = runs::get(db, &hold.run_id)?.0;
    let (in_lane, worker, mut machine) =
        (graph.in_lane(flight.lane), worker_of(&run), flight.machine);
    machine.node.clone_from(&run.node);
    // A run that was ended before its harness spoke has only the conversation that it resumed.
    let resumed = machine.conversation(seat_of(&run), &worker).cloned();
    let (conversation, last_folder) = match resumed {
        Some(Conversation { id, left_in: Some(folder), .. }) => (Some(id), folder),
        resumed => {
            (conversation.or(resumed.map(|it| it.id)), graph.in_lane(hold.home).folder().to_owned())
        }
    };
    let dispatch = Dispatch {
        node: run.node.clone(),
        seat: seat_of(&run),
        is_member: run.member.is_some(),
        worker: worker.clone(),
        iteration: run.iteration,
        cause: Cause::Continuation,
        resume: None,
        claims: false,
    };
    let (spec, open) = (
        spec::get(db, &spec_id)?,
        OpenRun { id: run.id, dispatch, started_at: None, time_left: None },
    );
    let port = graph.worktree().map(|_| lanes::port(db, &graph.id, flight.lane)).transpose()?;
    let facts = Facts { graph: &in_lane, spec: Some(&spec), machine: &machine, run: &open };
    let mut variables = Environment::from_iter(facts.variables());
    variables.extend(lane_variables(flight.lane, port));
    let [spec_file, _] = lane_files(home, &graph.id, flight.lane);
    std::fs::write(&spec_file, &spec.description)?;
    variables.insert("CANOPY_SPEC_FILE".into(), spec_file.display().to_string());
    let shape = graph.shape_for(&spec_id)?;
    let agent = shape.node(&run.node).and_then(|node| node.agent());
    Ok(Held {
        asks: agent.is_some_and(|agent| agent.approvals == Approvals::Ask),
        spec_id,
        node: run.node,
        worker,
        conversation,
        folder: in_lane.folder().to_owned(),
        moved_from: Some(last_folder).filter(|last| last != in_lane.folder()),
        variables,
        session_id: hold.session_id,
    })
}

fn hand_back(db: &Connection, graph: &Record, spec_id: &str, parting: &Parting) -> Result<Flight> {
    let (mut flight, hold) = held(db, &graph.id, spec_id)?;
    let (RunDetail { run, input, .. }, _) = runs::get(db, &hold.run_id)?;
    let shape = graph.shape_for(spec_id)?;
    flight.hold = None;
    flights::ground(db, &graph.id, &mut flight)?;
    let (machine, node) = (&mut flight.machine, shape.node(&run.node));
    // The next nodes look for the work where this one would have left it, uncommitted.
    let folds = shape.guards_commits() && node.is_some_and(|node| !node.may_commit());
    if folds && graph.worktree().is_some() && flight.arrival.is_none() {
        let committed =
            machine.committed_head.clone().filter(|_| machine.had_committed_at(&run.node));
        flight
            .pending
            .extend(committed.or_else(|| machine.uncommit()).map(|onto| Effect::Fold { onto }));
    }
    if let Some(id) = parting.conversation.clone() {
        let left_in = Some(graph.in_lane(flight.lane).folder().to_owned());
        let held = Conversation { id, knows_spec: true, left_in };
        machine.remember(&run.node, seat_of(&run), worker_of(&run).label(), held);
    }
    let note = parting.note.as_deref();
    let status = match parting.answer {
        // Only its own exit code passes a check.
        Handback::Pass if node.is_some_and(|node| node.agent().is_some()) => Some(RunStatus::Pass),
        Handback::Fail => Some(RunStatus::Fail),
        Handback::Pass | Handback::Retry => None,
    };
    let feedback = json!({
        "summary": "A person took this over and has handed it back. They may have edited the files. Finish the work, and report.",
        "hint": note,
        "earlier_feedback": input,
    });
    machine.redirect(
        &run.node,
        Some(if status.is_some() { input } else { feedback }).filter(|it| *it != Value::Null),
    );
    if let Some(status) = status {
        let summary = note.map_or(format!("a person gave {status}"), String::from);
        let output =
            json!({"status": status, "summary": summary, "by_hand": true, "node": run.node});
        let finish = Finish::judged(status, summary, output);
        Journal { db, graph_id: &graph.id, spec_id: Some(spec_id), lane: flight.lane }
            .by_hand(&run, &finish)?;
        machine.decree(finish);
    }
    spec::set_attempts(db, spec_id, 0)?;
    let said = note.and_then(|note| note.lines().next()).map(|line| format!(": {line:.200}"));
    let message = format!("handed back with {}{}", parting.answer, said.unwrap_or_default());
    let line = Line::of_spec(LogKind::HandedBack, spec_id, message);
    log::append(db, &graph.id, Line { node: Some(run.name()), ..line })?;
    Ok(flight)
}
