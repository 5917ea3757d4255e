//! Nodes' processes that an earlier daemon started and no running graph knows of. A crash leaves
//! one between storing its end and telling the keeper, and a restored database leaves them all.

use super::driver::{self, SESSION_END_SUFFIX};
use super::store::flights::Flight;
use super::transcript::RunFolder;
use crate::dispatch::Services;

pub fn end_all_but<'a>(services: &Services, flights: impl Iterator<Item = &'a Flight> + Clone) {
    for key in services.processes.unclaimed() {
        let is_of_node = RunFolder::new(&services.home, &key).stdout().exists()
            || key.ends_with(SESSION_END_SUFFIX);
        if is_of_node && !flights.clone().any(|flight| flight.seat_of(&key).is_some()) {
            driver::abandon(services, &key);
        }
    }
}
