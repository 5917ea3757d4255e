//! Which spec goes to which free lane. All of it happens in one transaction.

use std::collections::HashSet;

use anyhow::{Result, bail};
use canopy_protocol::graph::{Condition, LogKind, SpecStatus};
use rusqlite::Connection;

use crate::backlog::{Spec, queue, spec};
use crate::graph::admission;
use crate::graph::shape::Shape;
use crate::graph::store::flights::{self, Arrival, Flight};
use crate::graph::store::graphs::Record;
use crate::graph::store::log::{self, Line};
use crate::graph::store::parked::{self, Comeback, SetAside};
use crate::graph::store::{intake, lanes, runs};

pub struct Assigner<'a> {
    pub db: &'a Connection,
    pub graph: &'a Record,
    pub shape: &'a Shape,
}

impl Assigner<'_> {
    /// Stores a flight for each lane that can take a spec, or is to be prepared for one.
    /// `flying` are the flights that there are.
    pub fn assign(&self, flying: &[Flight], busy: &HashSet<u32>) -> Result<Vec<Flight>> {
        let Self { db, graph, .. } = *self;
        let is_taken = |lane: &u32| busy.contains(lane) || flying.iter().any(|it| it.lane == *lane);
        let free = (1..=graph.lanes()).filter(|lane| !is_taken(lane));
        let free = free.map(|lane| Ok((!lanes::is_prepared(db, graph, lane)?, lane)));
        let mut free: Vec<_> = free.collect::<Result<_>>()?;
        free.sort();
        if free.is_empty() || flying.iter().any(|flight| flight.is_of_trigger) {
            return Ok(Vec::new());
        }
        let in_hand = HashSet::<_>::from_iter(flying.iter().filter_map(|it| it.spec_id.as_deref()));
        let groups = in_hand.iter().map(|id| queue::group_of(db, graph.queue_id(), id));
        let mut groups: HashSet<_> = groups.filter_map(Result::transpose).collect::<Result<_>>()?;
        let mut nearly_free = flying.iter().filter(|flight| flight.spec_id.is_none()).count();
        let is_blocked = flying.iter().any(|flight| flight.blocker.is_some());
        let mut chosen = Vec::new();
        queue::each_ready(db, graph.queue_id(), |spec_id, group| {
            // A group's specs go one after another.
            if in_hand.contains(&*spec_id) || group.is_some_and(|group| !groups.insert(group)) {
                return Ok(true);
            }
            // Until a blocker is answered, only what a person has sent back starts.
            if is_blocked
                && parked::get(db, &graph.id, &spec_id)?.is_none_or(|it| it.comeback.is_none())
            {
                return Ok(true);
            }
            let home = self.home_of(&spec_id)?;
            match free.iter().position(|(_, lane)| home.is_none_or(|home| home == *lane)) {
                Some(place) if free[place].0 && home.is_none() && nearly_free > 0 => {
                    nearly_free -= 1
                }
                Some(place) => chosen.push((free.remove(place), spec_id)),
                None => {}
            }
            Ok(!free.is_empty())
        })?;
        let begin = |((is_unprepared, lane), spec_id): ((bool, u32), String)| {
            let flight = match is_unprepared {
                true => self.preparation(lane),
                false => self.begin(lane, &spec::get(db, &spec_id)?)?,
            };
            flights::save(db, &graph.id, &flight).map(|()| flight)
        };
        chosen.into_iter().map(begin).collect()
    }

    /// The lane that a spec waits for, since its agents' conversations are about that folder.
    fn home_of(&self, spec_id: &str) -> Result<Option<u32>> {
        let Self { db, graph, .. } = *self;
        if graph.lanes() == 1 {
            return Ok(None);
        }
        let home = match parked::get(db, &graph.id, spec_id)?.filter(|it| it.comeback.is_some()) {
            Some(aside) => Some(aside.lane).filter(|_| aside.machine.has_conversations()),
            None => self.warm_sibling(spec_id)?.map(|(_, lane)| lane),
        };
        Ok(home.filter(|lane| *lane <= graph.lanes()))
    }

    /// The completed spec before this one in its group, and the lane that it ran in.
    fn warm_sibling(&self, spec_id: &str) -> Result<Option<(String, u32)>> {
        let sibling = queue::earlier_sibling(self.db, self.graph.queue_id(), spec_id)?;
        let Some(sibling) = sibling.filter(|it| it.status == SpecStatus::Completed) else {
            return Ok(None);
        };
        Ok(lanes::last_of(self.db, &self.graph.id, &sibling.id)?.map(|lane| (sibling.id, lane)))
    }

    fn preparation(&self, lane: u32) -> Flight {
        let first = self.graph.preparation().first().map_or("", |step| &step.name);
        Flight { arrival: Some(Arrival::default()), ..Flight::new(lane, None, first) }
    }

    fn begin(&self, lane: u32, spec: &Spec) -> Result<Flight> {
        let Self { db, graph, .. } = *self;
        admission::typed(graph, spec)?;
        let aside = parked::get(db, &graph.id, &spec.id)?;
        if aside.is_some() {
            parked::forget(db, &graph.id, &spec.id)?;
        }
        let (flight, how) = match aside {
            Some(aside @ SetAside { comeback: Some(comeback), .. }) => {
                (Flight::back(lane, &spec.id, aside, comeback == Comeback::OnTip), "started again")
            }
            _ => (self.afresh(lane, &spec.id)?, "started"),
        };
        let place = if graph.lanes() > 1 { format!(" in lane {lane}") } else { String::new() };
        log::append(
            db,
            &graph.id,
            Line::of_spec(LogKind::SpecStarted, &spec.id, format!("{how}{place}")),
        )?;
        Ok(flight)
    }

    fn afresh(&self, lane: u32, spec_id: &str) -> Result<Flight> {
        let Self { db, graph, .. } = *self;
        let own =
            graph.definition.document_for(spec_id).map(|it| Shape::compile(&it)).transpose()?;
        let shape = own.as_ref().unwrap_or(self.shape);
        let mut flight = Flight::new(lane, Some(spec_id.into()), shape.entry()?);
        flight.arrival = graph.worktree().map(|_| Arrival::default());
        let intake = intake::of_spec(db, &graph.id, spec_id)?.or(graph.course.intake.clone());
        if let Some(intake) = intake.filter(|it| shape.node(&it.node).is_some()) {
            let Some(next) = shape.next(&intake.node, &Condition::Pass) else {
                bail!(
                    "`{}` queued a spec, but has no pass edge for it to take; add one",
                    intake.node
                );
            };
            let feedback = runs::last_output(db, &graph.id, Some(&intake.source_id), &intake.node)?;
            flight.machine.redirect(next, feedback);
        }
        if let Some((sibling, _)) = self.warm_sibling(spec_id)? {
            flight.warm_from(db, &graph.id, &sibling)?;
        }
        Ok(flight)
    }
}
