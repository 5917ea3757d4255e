//! One task for each running graph. It keeps the lanes supplied, and stops the graph once none
//! of them has anything left to do.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use canopy_protocol::Event;
use canopy_protocol::graph::GraphSummary;
use futures_util::FutureExt;
use rusqlite::Connection;
use tokio::sync::broadcast::Receiver;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use super::round::Round;
use super::{Aftermath, Answer, Driver, LaneOrder, Order, Steering, abandon, room};
use crate::backlog::queue;
use crate::dispatch::Services;
use crate::graph::budget;
use crate::graph::shape::Shape;
use crate::graph::store::flights::{self, Flight};
use crate::graph::store::graphs::Record;
use crate::graph::store::stopping::{self, Stop};
use crate::process::{self, Environment};
use crate::roster::{Arbiter, Ticket};
use crate::store::Trouble;
use crate::{clock, home};

/// How a conductor comes to its graph.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Start {
    /// Someone launched or continued it.
    Asked,
    /// It was running under a daemon that died, and the keeper still holds its processes.
    Restarted,
    /// It was running when the keeper and every process ended.
    Rebooted,
}

pub struct Assignment {
    /// Its status is `running`.
    pub graph: Record,
    /// Absent for the login shell's.
    pub env: Option<Environment>,
    pub start: Start,
    /// For a graph that an earlier daemon was running.
    pub aftermath: Option<Arc<Aftermath>>,
    /// By run id, what its processes already hold.
    pub seized: HashMap<String, Ticket>,
}

pub struct Conductor {
    pub services: Arc<Services>,
    arbiter: Arbiter,
    pub graph: Arc<Record>,
    pub shape: Arc<Shape>,
    pub env: Arc<Environment>,
    orders: mpsc::UnboundedReceiver<Order>,
    start: Start,
    seized: HashMap<String, Ticket>,
    branch: Arc<Mutex<()>>,
    pub pause_pending: bool,
    pub flying: BTreeMap<u32, Flying>,
    ends: JoinSet<(Driver, Result<()>)>,
    pub idle_drivers: HashMap<u32, Driver>,
    /// The lanes that hit a fault outside their nodes, and are not to be started again unasked.
    pub faulty: HashSet<u32>,
    /// The lanes have been told to stop or to spend no more.
    is_winding_down: bool,
}

pub struct Flying {
    pub spec_id: Option<String>,
    pub orders: mpsc::UnboundedSender<LaneOrder>,
    /// Carried out when the lane has stopped.
    pub steerings: Vec<(Steering, Answer)>,
    is_of_trigger: bool,
}

pub fn conduct(
    services: Arc<Services>,
    arbiter: Arbiter,
    assignment: Assignment,
) -> mpsc::UnboundedSender<Order> {
    let Assignment { graph, env, start, aftermath, seized } = assignment;
    let (sender, orders) = mpsc::unbounded_channel();
    let mut conductor = Conductor {
        pause_pending: graph.pause_pending,
        graph: Arc::new(graph),
        shape: Arc::default(),
        env: Arc::default(),
        branch: Arc::default(),
        flying: BTreeMap::new(),
        ends: JoinSet::new(),
        idle_drivers: HashMap::new(),
        faulty: HashSet::new(),
        is_winding_down: false,
        services,
        arbiter,
        orders,
        start,
        seized,
    };
    tokio::spawn(async move {
        conductor.env = Arc::new(match env {
            Some(env) => env,
            None => process::login_environment().await,
        });
        let _awake = process::stay_awake(conductor.graph.name(), &conductor.env);
        let trouble = conductor.services.store.next_trouble();
        let worked = tokio::select! {
            biased;
            trouble = trouble => Err(trouble.into()),
            worked = without_panic(conductor.work(aftermath)) => worked,
        };
        if let Err(cause) = worked
            && let Err(unstored) = conductor.give_up(cause).await
        {
            tracing::error!("graph {} has stopped: {unstored:#}", conductor.graph.id);
        }
    });
    sender
}

async fn without_panic(work: impl Future<Output = Result<()>>) -> Result<()> {
    let bug = |_| Err(anyhow!("Canopy hit a bug; `canopy daemon logs` has the details"));
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(bug)
}

impl Conductor {
    async fn work(&mut self, aftermath: Option<Arc<Aftermath>>) -> Result<()> {
        self.shape = Arc::new(Shape::compile(&self.graph.definition.document)?);
        home::create_private_folder(&self.services.home.join("runs"))?;
        self.recover(aftermath).await?;
        loop {
            let mut news = self.services.events.subscribe();
            let round = self.begin_round().await?;
            let winds_down = round.is_stopping || round.spent.is_some();
            if winds_down && !std::mem::replace(&mut self.is_winding_down, true) {
                self.wind_down(round.is_stopping).await?;
            }
            self.is_winding_down = winds_down;
            if self.flying.is_empty() {
                if self.stop_if_due(&round).await? {
                    return Ok(());
                }
                // A spec has become ready since the round began.
                if round.flights.is_empty() && !round.summary.hooks_pending {
                    continue;
                }
            }
            let deadline = budget::deadline(&self.graph).filter(|_| round.spent.is_none());
            tokio::select! {
                biased;
                Some(order) = self.orders.recv() => self.obey(order).await?,
                Some(ended) = self.ends.join_next() => self.end_flight(ended?).await?,
                () = more_may_start(&mut news, &round.summary) => {}
                Some(()) = async { clock::sleep_until(deadline?).await; Some(()) } => {}
            }
        }
    }

    /// Gives the free lanes their flights, and starts all that can go on.
    async fn begin_round(&mut self) -> Result<Round> {
        let round = self.next_round().await?;
        let holds_back = self.pause_pending || round.is_stopping || round.spent.is_some();
        for flight in &round.flights {
            // It may have been paused with more lanes than it has now.
            let holds_back = holds_back || self.flying.len() as u32 >= self.graph.lanes();
            let is_seen_to =
                self.flying.contains_key(&flight.lane) || self.faulty.contains(&flight.lane);
            let awaits_a_person = flight.hold.is_some() || flight.blocker.is_some();
            if !(is_seen_to || awaits_a_person || (holds_back && flight.is_at_rest())) {
                self.launch(flight.clone(), round.is_stopping);
            }
        }
        // Only what was stored before this conductor came can have lost its processes.
        self.start = Start::Restarted;
        Ok(round)
    }

    fn launch(&mut self, flight: Flight, is_stopping: bool) {
        let (lane, (sender, orders)) = (flight.lane, mpsc::unbounded_channel());
        let runs = flight.runs.values().filter_map(|run| self.seized.remove_entry(&run.id));
        let seized = runs.collect();
        let known = self.idle_drivers.remove(&lane);
        let (workspace, notes) = known.map(|it| (it.workspace, it.notes)).unwrap_or_default();
        let mut driver = Driver {
            services: self.services.clone(),
            arbiter: self.arbiter.clone(),
            graph: self.graph_in(lane),
            shape: self.shape.clone(),
            env: self.env.clone(),
            branch: self.branch.clone(),
            start: self.start,
            pause_pending: self.pause_pending || is_stopping,
            port: None,
            lane,
            orders,
            seized,
            workspace,
            notes,
        };
        let (spec_id, is_of_trigger) = (flight.spec_id.clone(), flight.is_of_trigger);
        self.flying
            .insert(lane, Flying { spec_id, orders: sender, steerings: vec![], is_of_trigger });
        self.ends.spawn(async move {
            let ended = without_panic(driver.drive(flight)).await;
            // A report that came too late is answered by being dropped.
            driver.orders = mpsc::unbounded_channel().1;
            (driver, ended)
        });
    }

    async fn end_flight(&mut self, (driver, ended): (Driver, Result<()>)) -> Result<()> {
        let lane = driver.lane;
        let Some(flown) = self.flying.remove(&lane) else { return Ok(()) };
        match ended {
            Ok(()) => drop(self.idle_drivers.insert(lane, driver)),
            Err(fault) => {
                self.faulty.insert(lane);
                self.end_processes(move |flight| flight.lane == lane).await?;
                let stop = self.stop_for(fault, lane).await;
                self.change(move |db, id| stopping::ask(db, id, stop, Some(lane))).await?;
            }
        }
        if flown.is_of_trigger {
            // Its intake may have chosen the queue.
            self.reload().await?;
        }
        for (steering, answer) in flown.steerings {
            self.carry_out(steering, answer).await;
        }
        Ok(())
    }

    /// Has the lanes stop when their nodes end, or else look at the budget.
    async fn wind_down(&mut self, is_stopping: bool) -> Result<()> {
        if !is_stopping {
            return self.reload().await;
        }
        self.tell_lanes(|_| LaneOrder::Pause { interrupt: false });
        match self.flying.is_empty() {
            true => Ok(()),
            false => self.change(stopping::announce).await,
        }
    }

    /// With no lane flying. Tells whether the graph has stopped.
    async fn stop_if_due(&mut self, round: &Round) -> Result<bool> {
        let (graph, has_flights) = (self.graph.clone(), !round.flights.is_empty());
        let next = self.services.store.transact(move |db| queue::next(db, graph.queue_id()));
        let is_drained = !has_flights && next.await?.is_none();
        let blocked = round.flights.iter().find_map(|it| Some((it.lane, it.blocker.clone()?)));
        let stop = match &round.spent {
            _ if round.is_stopping => Stop::Paused,
            _ if round.summary.hooks_pending && !self.pause_pending => return Ok(false),
            _ if is_drained => return self.finish_queue().await,
            _ if let Some((lane, why)) = blocked => {
                let stop = Stop::Blocked(why);
                let asked = stop.clone();
                self.change(move |db, id| stopping::ask(db, id, asked, Some(lane))).await?;
                stop
            }
            _ if self.pause_pending => Stop::Paused,
            Some(spent) => Stop::over_budget(&self.graph.id, spent),
            // A person has what is left, or the queue has just been edited.
            None => return Ok(false),
        };
        self.stop(stop).await.map(|()| true)
    }

    /// Blocks the graph on a fault outside its lanes. Their flights stay as they were last stored.
    async fn give_up(&mut self, cause: anyhow::Error) -> Result<()> {
        tracing::warn!("graph {} stops: {cause:#}", self.graph.id);
        self.ends.shutdown().await;
        // Whoever asks from here on finds that the graph is not running.
        self.orders = mpsc::unbounded_channel().1;
        // The lanes have ended what they followed, and the rest may be unreadable.
        let _ = self.end_processes(|_| true).await;
        let (stop, store) = (self.stop_for(cause, 1).await, &self.services.store);
        loop {
            match self.stop(stop.clone()).await {
                Err(failure) if failure.downcast_ref() == Some(&Trouble::Full) => {
                    store.trouble().wait_for(|it| *it != Some(Trouble::Full)).await?;
                }
                stored => return stored,
            }
        }
    }

    /// Git and the file system have many ways to say that a disk is full.
    async fn stop_for(&self, fault: anyhow::Error, lane: u32) -> Stop {
        let lack = room::ensure_room(&self.services, self.graph_in(lane).folder()).await.err();
        Stop::fault(&self.graph.id, &lack.unwrap_or(fault))
    }

    async fn end_processes(&self, is_meant: impl Fn(&Flight) -> bool) -> Result<()> {
        let id = self.graph.id.clone();
        let flights = self.services.store.transact(move |db| flights::all(db, &id)).await?;
        for run in flights.iter().filter(|it| is_meant(it)).flat_map(|it| it.runs.values()) {
            abandon(&self.services, &run.id);
        }
        Ok(())
    }

    pub(super) fn graph_in(&self, lane: u32) -> Arc<Record> {
        if lane == 1 { self.graph.clone() } else { Arc::new(self.graph.in_lane(lane)) }
    }

    pub(super) async fn change<W>(&self, work: W) -> Result<()>
    where
        W: FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
    {
        super::change(&self.services, &self.graph.id, work).await
    }
}

/// Ends when a spec may have been queued, or the graph's hooks have run.
async fn more_may_start(news: &mut Receiver<Arc<Event>>, graph: &GraphSummary) {
    while let Ok(event) = news.recv().await {
        match &*event {
            Event::BacklogChanged => return,
            Event::GraphChanged { item }
                if item.id == graph.id && graph.hooks_pending && !item.hooks_pending =>
            {
                return;
            }
            _ => {}
        }
    }
}
