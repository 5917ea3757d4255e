//! What follows a background agent's flight.

use anyhow::Result;

use super::{Driver, Start};
use crate::graph::background::{failure, forget_flights};
use crate::graph::machine::Outcome;
use crate::graph::store::flights::Flight;
use crate::graph::store::runs;
use crate::graph::store::stopping::{self, Stop};

const CUT_OFF: &str = "Canopy was stopped while it ran";

impl Driver {
    pub(super) async fn conclude_background(&self, flight: Flight, outcome: Outcome) -> Result<()> {
        let settings = self.services.config.current();
        let is_cut_off = self.start == Start::Rebooted && self.graph.pause_pending;
        let change = self.change(move |db, id| {
            let last = flight.last_run_id.map(|run_id| runs::get(db, &run_id)).transpose()?;
            let said = last.and_then(|(detail, _)| detail.run.summary);
            let stop = match outcome {
                Outcome::Completed => Stop::Completed(said.unwrap_or_default()),
                Outcome::Failed(it) => {
                    failure(db, id, &settings, said.unwrap_or(it.reason), false)?
                }
                Outcome::Blocked(why) => Stop::Blocked(why),
                _ if is_cut_off => failure(db, id, &settings, CUT_OFF.into(), true)?,
                Outcome::Paused | Outcome::Interrupted => Stop::Paused,
            };
            stopping::ask(db, id, stop, Some(flight.lane))?;
            forget_flights(db, id)
        });
        change.await
    }
}
