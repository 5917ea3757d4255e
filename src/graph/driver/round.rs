//! A conductor's look at its graph, in which the free lanes get their flights.

use std::collections::HashSet;

use anyhow::Result;
use canopy_protocol::graph::GraphSummary;
use rusqlite::Connection;

use super::assign::Assigner;
use super::conductor::Conductor;
use crate::backlog::queue;
use crate::graph::store::flights::{self, Flight};
use crate::graph::store::graphs::Record;
use crate::graph::store::stopping::{self, Stop};
use crate::graph::store::{lanes, left_dirty, view};
use crate::graph::workspace::Workspace;
use crate::graph::{admission, budget};

/// How the graph stands, and what can start.
pub struct Round {
    pub flights: Vec<Flight>,
    /// Some lane has come to a stop for the whole graph.
    pub is_stopping: bool,
    pub spent: Option<String>,
    /// No spec was assigned, since another may have left work in the folder.
    may_be_dirty: bool,
    pub summary: GraphSummary,
}

impl Conductor {
    pub(super) async fn next_round(&self) -> Result<Round> {
        let round = self.survey(false).await?;
        if !round.may_be_dirty {
            return Ok(round);
        }
        self.refuse_if_dirty().await?;
        self.survey(true).await
    }

    /// Unless `is_cleared`, it assigns nothing while another spec's work may be in the folder.
    async fn survey(&self, is_cleared: bool) -> Result<Round> {
        let (graph, shape, is_paused) =
            (self.graph.clone(), self.shape.clone(), self.pause_pending);
        let busy = HashSet::from_iter(self.flying.keys().copied());
        let round = self.services.store.transact(move |db| {
            let mut round = Round {
                flights: flights::all(db, &graph.id)?,
                is_stopping: stopping::get(db, &graph.id)?.is_some(),
                spent: budget::reached(db, &graph)?,
                may_be_dirty: false,
                summary: view::summary(db, &graph.id)?,
            };
            // A spec's hooks see the folder as that spec left it.
            let waits = round.summary.hooks_pending || is_paused;
            if waits || round.is_stopping || round.spent.is_some() {
                return Ok(round);
            }
            if !is_cleared && busy.is_empty() && round.flights.is_empty() {
                round.may_be_dirty = !left_by_others(db, &graph)?.is_empty();
            }
            if !round.may_be_dirty {
                let assigner = Assigner { db, graph: &graph, shape: &shape };
                db.execute_batch("SAVEPOINT assigning")?;
                match assigner.assign(&round.flights, &busy) {
                    Ok(assigned) => round.flights.extend(assigned),
                    Err(fault) => {
                        db.execute_batch("ROLLBACK TO assigning")?;
                        stopping::ask(db, &graph.id, Stop::fault(&graph.id, &fault), None)?;
                        round.is_stopping = true;
                    }
                }
                db.execute_batch("RELEASE assigning")?;
            }
            Ok(round)
        });
        round.await
    }

    async fn refuse_if_dirty(&self) -> Result<()> {
        let graph = self.graph.clone();
        let left = self.services.store.transact(move |db| left_by_others(db, &graph)).await?;
        let Some(mut workspace) = Workspace::open(&self.graph, &self.env).await? else {
            return Ok(());
        };
        self.warn_of(admission::clean_enough(&self.graph, &mut workspace, left).await?).await
    }
}

/// What the next spec would start on top of. Where a lane is cleared first, there is nothing.
fn left_by_others(db: &Connection, graph: &Record) -> Result<Vec<left_dirty::Left>> {
    if graph.lanes() > 1 || left_dirty::by_others(db, graph, None)?.is_empty() {
        return Ok(Vec::new());
    }
    match queue::next(db, graph.queue_id())? {
        Some(next) if lanes::is_prepared(db, graph, 1)? => {
            left_dirty::by_others(db, graph, Some(&next.id))
        }
        _ => Ok(Vec::new()),
    }
}
