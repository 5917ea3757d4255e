//! Between two flights: hearing orders, waiting for hooks, and choosing what flies next.

use anyhow::{Result, bail};
use canopy_protocol::Event;
use canopy_protocol::graph::{Condition, LogKind, SpecStatus};
use rusqlite::Connection;

use super::stop::Stop;
use super::{Driver, Order, run_is_over};
use crate::backlog::{Spec, queue, spec};
use crate::graph::admission;
use crate::graph::definition::Intake;
use crate::graph::shape::Shape;
use crate::graph::store::flights::{self, Flight};
use crate::graph::store::log::{self, Line};
use crate::graph::store::{intake, left_dirty, runs, view};

type Next = Option<(Flight, Option<Spec>)>;

impl Driver {
    pub(super) async fn stored_flight(&self) -> Result<Next> {
        let id = self.graph.id.clone();
        let stored = self.services.store.transact(move |tx| {
            let Some(flight) = flights::get(tx, &id)? else { return Ok(None) };
            let spec = flight.spec_id.as_ref().map(|id| spec::get(tx, id)).transpose()?;
            Ok(Some((flight, spec)))
        });
        stored.await
    }

    /// Begins the preparation or the next spec. With `None`, the graph has stopped.
    pub(super) async fn next_flight(&mut self) -> Result<Next> {
        // It goes round again only if the queue was edited since the spec was picked.
        loop {
            self.await_hooks().await?;
            while let Ok(order) = self.orders.try_recv() {
                self.obey_between_flights(order).await?;
            }
            let graph = self.graph.clone();
            let picked = self.services.store.transact(move |tx| {
                let Some(spec) = queue::next(tx, graph.queue_id())? else { return Ok(None) };
                Ok(Some((left_dirty::by_others(tx, &graph, Some(&spec.id))?, spec)))
            });
            let Some((left, spec)) = picked.await? else {
                match self.finish_queue().await? {
                    true => return Ok(None),
                    false => continue,
                }
            };
            if self.pause_pending {
                return self.stop(Stop::Paused, |_, _| Ok(())).await.map(|()| None);
            }
            if !self.graph.prepared {
                self.clear_worktree().await?;
                match self.graph.preparation().first() {
                    Some(first) => return Ok(Some((Flight::new(None, &first.name), None))),
                    None => self.finish_preparation().await?,
                }
            }
            let (store, graph) = (&self.services.store, &self.graph);
            admission::typed(graph, &spec)?;
            let mut warning = None;
            if let Some(workspace) = &mut self.workspace {
                warning = admission::clean_enough(graph, workspace, left).await?;
            }
            let (id, queue_id) = (graph.id.clone(), graph.queue_id().to_owned());
            let taken_in = graph.course.intake.clone();
            let (shape, picked) = (self.shape_for(Some(&spec.id))?, spec.clone());
            let begun = store.transact(move |tx| {
                if queue::next(tx, &queue_id)?.as_ref() != Some(&picked) {
                    return Ok(None);
                }
                warning
                    .map(|text| log::append(tx, &id, Line::new(LogKind::Warning, text)))
                    .transpose()?;
                begin(tx, &id, &queue_id, &shape, &picked.id, taken_in).map(Some)
            });
            if let Some(flight) = begun.await? {
                return Ok(Some((flight, Some(spec))));
            }
        }
    }

    /// A spec's hooks see the folder as that spec left it.
    async fn await_hooks(&mut self) -> Result<()> {
        if self.graph.definition.document.hooks.is_empty() {
            return Ok(());
        }
        let (mut events, id) = (self.services.events.subscribe(), self.graph.id.clone());
        while !self.pause_pending {
            let wanted = id.clone();
            if !self
                .services
                .store
                .transact(move |tx| view::summary(tx, &wanted))
                .await?
                .hooks_pending
            {
                break;
            }
            let changed = async {
                let is_own =
                    |it: &Event| matches!(it, Event::GraphChanged { item } if item.id == id);
                while events.recv().await.is_ok_and(|event| !is_own(&event)) {}
            };
            tokio::select! {
                Some(order) = self.orders.recv() => self.obey_between_flights(order).await?,
                () = changed => {}
            }
        }
        Ok(())
    }

    async fn obey_between_flights(&mut self, order: Order) -> Result<()> {
        let _ = match order {
            Order::Control { pause, interrupt, answer } => {
                self.set_pause_pending(pause, interrupt).await?;
                answer.send(Ok(()))
            }
            Order::Report { answer, .. } => answer.send(Err(run_is_over())),
            Order::Reload => return self.reload().await,
        };
        Ok(())
    }
}

fn begin(
    db: &Connection,
    id: &str,
    queue_id: &str,
    shape: &Shape,
    spec_id: &str,
    taken_in: Option<Intake>,
) -> Result<Flight> {
    let mut flight = Flight::new(Some(spec_id.into()), shape.entry()?);
    if let Some(intake) =
        intake::of_spec(db, id, spec_id)?.or(taken_in).filter(|it| shape.node(&it.node).is_some())
    {
        let Some(next) = shape.next(&intake.node, &Condition::Pass) else {
            bail!("`{}` queued a spec, but has no pass edge for it to take; add one", intake.node);
        };
        let feedback = runs::last_output(db, id, Some(&intake.source_id), &intake.node)?;
        flight.machine.redirect(next, feedback);
    }
    let sibling = queue::earlier_sibling(db, queue_id, spec_id)?;
    if let Some(sibling) = sibling.filter(|sibling| sibling.status == SpecStatus::Completed) {
        flight.warm_from(db, id, &sibling.id)?;
    }
    flights::save(db, id, &flight)?;
    log::append(db, id, Line::of_spec(LogKind::SpecStarted, spec_id, "started"))?;
    Ok(flight)
}
