//! A run's timeout stands still while the run waits for a person's answer.

use anyhow::Result;
use canopy_protocol::graph::LogKind;
use jiff::Timestamp;
use serde_json::json;
use tokio::time::Instant;

use super::fly::Pilot;
use crate::graph::machine::Timer;
use crate::graph::store::journal::Journal;
use crate::graph::store::{flights, view};

impl Pilot<'_> {
    /// Stops or restarts the clock of each run whose wait has begun or ended, and stores that.
    pub(super) async fn follow_asks(&mut self) -> Result<()> {
        let (mut turned, mut restarted) = (Vec::new(), Vec::new());
        for (&seat, run) in &mut self.flight.runs {
            // After its verdict, a run has only its grace left.
            let waits = self.waiting.borrow().contains(&run.id)
                && self.flight.machine.verdict(seat).is_none();
            let timer = Timer::Seat(seat);
            let alarm = self.alarms.iter().find(|(set, _)| *set == timer);
            match (waits, run.time_left, alarm) {
                (true, None, Some((_, due))) => {
                    run.time_left = Some(due.saturating_duration_since(Instant::now()));
                    self.flight.alarms.retain(|(set, _)| *set != timer);
                }
                (false, Some(left), _) => {
                    run.time_left = None;
                    let due = Timestamp::now().checked_add(left).unwrap_or(Timestamp::MAX);
                    self.flight.alarms.push((timer, due));
                    restarted.push((timer, left));
                }
                _ => continue,
            }
            turned.push(run.clone());
        }
        if turned.is_empty() {
            return Ok(());
        }
        self.set_alarms(restarted);
        let (services, graph_id) = (&self.driver.services, self.driver.graph.id.clone());
        let flight = self.flight.clone();
        let stored = services.store.transact(move |db| {
            let (spec_id, lane) = (flight.spec_id.as_deref(), flight.lane);
            let journal = Journal { db, graph_id: &graph_id, spec_id, lane };
            for run in turned.iter().filter(|run| run.time_left.is_some()) {
                let message = "waits for your answer; see `canopy inbox`".into();
                journal.log(run, LogKind::NodeAsked, message, json!({}))?;
            }
            flights::save(db, &graph_id, &flight)?;
            view::summary(db, &graph_id)
        });
        services.events.publish(canopy_protocol::Event::GraphChanged { item: stored.await? });
        Ok(())
    }
}
