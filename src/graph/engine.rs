//! Launching graphs, and reaching the drivers of those that run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::graph::{Controlled, GraphStatus, LogKind, MAX_LANES, ReadLog, RunGraph};
use canopy_protocol::{Error, Event, Role};
use parking_lot::Mutex;
use rusqlite::Transaction;
use tokio::sync::{mpsc, oneshot};

use super::driver::{self, Aftermath, Answer, Assignment, Order, Start};
use super::store::graphs::{self, Record};
use super::store::log::{self, Line};
use super::store::{flights, lease, view};
use super::watch::DeviceWatches;
use super::{Course, admission, control, environments, strays};
use crate::backlog::queue;
use crate::dispatch::{Call, Services};
use crate::process::{self, Environment};
use crate::roster::{self, Arbiter};
use crate::store::Trouble;

const RECOVERY_PATIENCE: std::time::Duration = std::time::Duration::from_secs(3);

/// What to run a graph on.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// Its ids are whole ones.
    pub course: Course,
    pub idea: Option<String>,
    pub start_node: Option<String>,
    pub budget: canopy_protocol::graph::TypedBudget,
    /// For the caller to see to, since the engine makes no sandbox.
    pub wants_sandbox: bool,
}

/// How a stopped graph goes on.
#[derive(Debug, Clone, PartialEq)]
pub enum Resumption {
    /// At the first node without a verdict. A failed spec is tried again.
    Onward,
    RetryNode,
    SkipSpec,
    From {
        node: String,
    },
}

pub struct Engine {
    pub(super) services: Arc<Services>,
    arbiter: Arbiter,
    pub(super) device_watches: DeviceWatches,
    drivers: Mutex<HashMap<String, mpsc::UnboundedSender<Order>>>,
    /// Held while a spec is taken over or handed back, which takes several steps.
    pub(super) holding: tokio::sync::Mutex<()>,
}

/// Why a graph that is at rest is set going.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Going {
    Anew,
    Onward,
    /// It is sent back, handed back or skipped.
    ForOneSpec,
}

impl Engine {
    /// Takes up the graphs that were running. `restarted` means that their processes lived on.
    pub async fn start(
        services: Arc<Services>,
        arbiter: Arbiter,
        restarted: bool,
    ) -> Result<Arc<Self>> {
        let (device_watches, drivers, holding) = Default::default();
        let engine = Arc::new(Self { services, arbiter, device_watches, drivers, holding });
        let start = if restarted { Start::Restarted } else { Start::Rebooted };
        let running = engine.services.store.transact(|tx| {
            let running = graphs::with_background(tx)?
                .into_iter()
                .filter(|it| it.status == GraphStatus::Running);
            running
                .map(|graph| Ok((flights::all(tx, &graph.id)?, graph)))
                .collect::<Result<Vec<_>>>()
        });
        let running = match running.await {
            // Terminals must work all the same. A restore pauses the graphs.
            Err(failure) if failure.is::<Trouble>() => Vec::new(),
            running => running?,
        };
        strays::end_all_but(&engine.services, running.iter().flat_map(|(flights, _)| flights));
        let aftermath = (!running.is_empty()).then(Aftermath::survey);
        let mut pausing = Vec::new();
        // No driver runs before this ends, so every holder has its mutexes back before one is claimed.
        for (flights, graph) in running {
            let seized = flights.iter().flat_map(|it| driver::seize(&engine.arbiter, &graph, it));
            let (seized, aftermath) = (seized.collect(), aftermath.clone());
            let env = environments::recall(&engine.services.processes, &graph.id);
            let pauses = !restarted && graph.pause_pending;
            let orders = engine.drive(Assignment { graph, env, start, aftermath, seized });
            pausing.extend(pauses.then_some(orders));
        }
        // No client should see as running a graph that is about to be paused.
        let paused = futures_util::future::join_all(pausing.iter().map(|it| it.closed()));
        let _ = tokio::time::timeout(RECOVERY_PATIENCE, paused).await;
        Ok(engine)
    }

    /// Runs `arrange`, which gives a graph's id, and launches that graph in the same transaction,
    /// so a refusal leaves nothing made. The nodes get `env`, which is never stored.
    pub async fn launch<A>(self: &Arc<Self>, env: Environment, arrange: A) -> Result<String>
    where
        A: FnOnce(&Transaction) -> Result<String> + Send + 'static,
    {
        let arrange = |tx: &Transaction| {
            let id = arrange(tx)?;
            flights::unblock(tx, &id, None).map(|()| id)
        };
        self.begin(env, Going::Anew, Vec::new(), arrange).await
    }

    /// The graph and the launch that a request means. What it leaves out is
    /// as it was, if the graph is paused or has no specs of its own.
    pub async fn launch_of(&self, request: RunGraph) -> Result<(String, Launch)> {
        let RunGraph {
            graph_id,
            queue_id,
            idea,
            workdir,
            start_node_id: start_node,
            budget,
            lanes,
            sandbox,
        } = request;
        let lanes = checked_lanes(lanes)?;
        ensure!(
            idea.is_none() || queue_id.is_none(),
            Error::bad_request("an idea is run in place of a queue; give one of the two")
        );
        let workdir = workdir.map(existing_folder).transpose()?;
        let found = self.services.store.transact(move |tx| {
            let graph = graphs::named(tx, &graph_id)?;
            let named = queue_id.map(|wanted| queue::resolve(tx, &wanted)).transpose()?;
            let is_same_work =
                idea.is_none() && named.as_ref().is_none_or(|it| it == graph.queue_id());
            let is_stopped = graph.status == GraphStatus::Paused || start_node.is_some();
            let earlier = graph.course.lanes;
            let course = if is_same_work && is_stopped && workdir.is_none() {
                graph.course
            } else {
                let has_own = queue::progress(tx, &graph.definition.queue_id)?.1 > 0;
                let queue_id = named.or(graph.course.queue_id.filter(|_| !has_own));
                Course { queue_id, workdir, ..Course::default() }
            };
            let has_worktree = course.worktree.is_some() || graph.definition.worktree.is_some();
            let usual = graph.definition.lanes.filter(|_| !is_stopped);
            let wants_sandbox = sandbox || lanes.or(usual) > Some(1);
            let lanes = lanes.or(usual).or(earlier.filter(|_| has_worktree || sandbox));
            let course = Course { lanes, ..course };
            Ok((graph.id, Launch { course, idea, start_node, budget, wants_sandbox }))
        });
        found.await
    }

    /// With a pause pending, a person's run only cancels that.
    pub async fn run(self: &Arc<Self>, id: String, launch: Launch, env: Environment) -> Result<()> {
        let (wanted, asked) = (id.clone(), launch.clone());
        let read = self.services.store.transact(move |tx| {
            // Before anything slow, during which an agent could go on editing its draft.
            let before = graphs::adopt(tx, &wanted)?;
            let goes_on =
                control::keeps_flight(&before, &asked) && !flights::all(tx, &wanted)?.is_empty();
            let graph = Record { course: asked.course, ..before };
            let next = queue::next(tx, graph.queue_id())?.filter(|_| asked.idea.is_none());
            Ok((graph, next, goes_on || asked.start_node.is_some()))
        });
        let (graph, next, is_under_way) = read.await?;
        let is_plain =
            launch.idea.is_none() && launch.course.firing.is_none() && !launch.course.chained;
        if graph.pause_pending && is_plain && !is_under_way {
            let going_on = self.resume(id.clone(), Resumption::Onward, env);
            return self.with_budget(&id, launch.budget, going_on).await;
        }
        graph.refuse_if_running()?;
        graph.refuse_if_archived()?;
        let of_nodes = self.services.launch_environment(env.clone(), None);
        let mut warnings = admission::staffed(&graph, &self.services.config.current(), &of_nodes)?;
        if next.is_some() || launch.idea.is_some() {
            self.reopen(&graph, &env).await?;
        }
        if !is_under_way {
            let next = next.as_ref().map(|spec| spec.id.as_str());
            warnings.extend(admission::ready(&self.services.store, &graph, next, &env).await?);
        }
        let arrange = move |tx: &Transaction| control::run(tx, &id, launch).map(|()| id);
        self.begin(env, Going::Anew, warnings, arrange).await.map(drop)
    }

    /// How a graph stands after a request to control it, and with `launched`, that launch's warnings.
    pub async fn standing(&self, id: String, launched: bool) -> Result<Controlled> {
        let request =
            ReadLog { latest_launch: true, kinds: vec![LogKind::Warning], ..Default::default() };
        let page = self.services.store.transact(move |tx| match launched {
            true => log::read(tx, &id, &request).map(|page| (page.graph, page.events)),
            false => Ok((view::summary(tx, &id)?, Vec::new())),
        });
        let (graph, warnings) = page.await?;
        let warnings = warnings.into_iter().map(|entry| entry.message).collect();
        let message = if launched { self.budget_message(&graph.id).await? } else { None };
        Ok(Controlled {
            graph_id: graph.id,
            status: graph.status,
            pause_pending: graph.pause_pending,
            message,
            warnings,
        })
    }

    /// Tells every client how a graph stands now.
    pub async fn announce(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        let item = self.services.store.transact(move |tx| view::summary(tx, &id)).await?;
        self.services.events.publish(Event::GraphChanged { item });
        Ok(())
    }

    /// To be called once a graph's definition has been written.
    pub async fn edited(&self, id: &str) -> Result<()> {
        if let Some(orders) = self.drivers.lock().get(id) {
            let _ = orders.send(Order::Reload);
        }
        self.services.events.publish(Event::GraphEdited { id: id.into() });
        self.announce(id).await
    }

    /// The environment with which the graph was last launched, or else the login shell's.
    pub async fn environment_of(&self, id: &str) -> Environment {
        match environments::recall(&self.services.processes, id) {
            Some(env) => env,
            None => process::login_environment().await,
        }
    }

    /// The one in which a caller has the graph go on. A phone has no shell whose keys it could give.
    pub async fn environment_for(&self, call: &Call, id: &str) -> Environment {
        match call.given_environment().filter(|_| call.caller.role != Role::Device) {
            Some(env) if call.caller.role == Role::Owner => self.over_launch(id, env),
            Some(env) => env,
            None => self.environment_of(id).await,
        }
    }

    /// The launch's environment, with the owner's present variables on top. They may have mended a
    /// key, and may as well sit in a terminal that knows nothing of the project's tools.
    pub fn over_launch(&self, id: &str, present: Environment) -> Environment {
        let Some(mut env) = environments::recall(&self.services.processes, id) else {
            return present;
        };
        let path = process::joined_path([&env, &present]);
        env.extend(present);
        env.insert("PATH".into(), path);
        env
    }

    /// Cancels a pending pause, or goes on where the graph stopped.
    pub async fn resume(
        self: &Arc<Self>,
        id: String,
        how: Resumption,
        env: Environment,
    ) -> Result<()> {
        let order = |answer| Order::Control { pause: false, interrupt: false, answer };
        let only_goes_on = matches!(how, Resumption::Onward | Resumption::RetryNode);
        if only_goes_on && let Some(answer) = self.ask(&id, order).await {
            return answer;
        }
        let attempt_limit = self.services.config.current().spec_attempt_limit;
        let arrange =
            move |tx: &Transaction| control::resume(tx, &id, how, attempt_limit).map(|()| id);
        self.begin(env, Going::Onward, Vec::new(), arrange).await.map(drop)
    }

    /// `None` means that the graph is not running.
    pub(super) async fn ask(
        &self,
        graph_id: &str,
        order: impl FnOnce(Answer) -> Order,
    ) -> Option<Result<()>> {
        let (answer, answered) = oneshot::channel();
        self.drivers.lock().get(graph_id)?.send(order(answer)).ok()?;
        answered.await.ok()
    }

    pub(super) async fn begin<A>(
        self: &Arc<Self>,
        mut env: Environment,
        why: Going,
        warnings: Vec<String>,
        arrange: A,
    ) -> Result<String>
    where
        A: FnOnce(&Transaction) -> Result<String> + Send + 'static,
    {
        self.services.store.ensure_sound().await?;
        crate::git::forget_repository(&mut env);
        let (engine, settings) = (self.clone(), self.services.config.current());
        // In a task of its own, so that a client that leaves cannot strand a graph with no driver.
        let begun = tokio::spawn(async move {
            let stored = engine.services.store.transact(move |tx| {
                let id = graphs::adopt(tx, &arrange(tx)?)?.id;
                let kind =
                    if why == Going::Anew { LogKind::GraphStarted } else { LogKind::GraphResumed };
                let graph = super::budget::begin(tx, lease::begin(tx, &id, kind)?, why, &settings)?;
                for warning in warnings {
                    log::append(tx, &id, Line::new(LogKind::Warning, warning))?;
                }
                // Whoever starts a graph by hand may have paid or logged in.
                let is_by_hand = why != Going::Anew || graph.course.firing.is_none();
                for platform in admission::platforms(tx, &graph)?.iter().filter(|_| is_by_hand) {
                    roster::forgive(tx, platform)?;
                }
                Ok((graph, view::summary(tx, &id)?))
            });
            let (graph, item) = stored.await?;
            let id = graph.id.clone();
            engine.services.events.publish(Event::GraphChanged { item });
            engine.services.events.publish(Event::RosterChanged);
            let is_running =
                |id: &str| engine.drivers.lock().get(id).is_some_and(|it| !it.is_closed());
            environments::remember(&engine.services.processes, &id, env.clone(), is_running);
            let (env, seized) = (Some(env), HashMap::new());
            engine.drive(Assignment { graph, env, start: Start::Asked, aftermath: None, seized });
            Ok(id)
        });
        begun.await?
    }

    fn drive(&self, assignment: Assignment) -> mpsc::UnboundedSender<Order> {
        let id = assignment.graph.id.clone();
        let orders = driver::conduct(self.services.clone(), self.arbiter.clone(), assignment);
        let mut drivers = self.drivers.lock();
        drivers.retain(|_, orders| !orders.is_closed());
        drivers.insert(id, orders.clone());
        orders
    }
}

pub fn checked_lanes(lanes: Option<u32>) -> Result<Option<u32>, Error> {
    match lanes {
        Some(count) if !(1..=MAX_LANES).contains(&count) => {
            Err(Error::bad_request(format!("a run has 1 to {MAX_LANES} lanes, not {count}")))
        }
        lanes => Ok(lanes),
    }
}

fn existing_folder(path: String) -> Result<PathBuf, Error> {
    let found = Path::new(&path).canonicalize().ok().filter(|it| it.is_dir());
    found.filter(|_| Path::new(&path).is_absolute()).ok_or_else(|| {
        Error::bad_request(format!("`{path}` is not the absolute path of a folder that exists"))
    })
}
