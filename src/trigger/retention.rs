//! Drops old log entries. The log grows only when graphs run, so this needs no timer.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{graph_at_rest, or_warn};
use crate::dispatch::Services;
use crate::graph::log;

pub async fn enforce(services: Arc<Services>) {
    let (mut events, mut settings) = (services.events.subscribe(), services.config.subscribe());
    loop {
        let days = settings.borrow_and_update().graph_event_retention_days;
        let oldest = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days));
        let pruned = services.store.transact(move |tx| log::drop_before(tx, oldest));
        or_warn("dropping old log entries", pruned.await);
        tokio::select! {
            () = graph_at_rest(&mut events) => {}
            Ok(()) = settings.changed() => {}
        }
    }
}
