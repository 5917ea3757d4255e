//! What sets a background agent apart from other graphs. It leases no folder and ignores git,
//! its exit is its verdict, and a run that ends leaves nothing to continue.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;

use super::driver::Order;
use super::store::graphs::{self, Record};
use super::store::stopping::{self, Stop};
use super::store::{flights, log};
use super::template::Template;
use super::{Course, Engine, Firing};
use crate::backlog::spec;
use crate::config::Settings;
use crate::home::Home;
use crate::text::printable;

pub const SCHEMA: &str = "ALTER TABLE graphs ADD COLUMN background INTEGER NOT NULL DEFAULT 0;";

pub const MARKERS: [&str; 5] = ["TIMESTAMP", "TASK_ID", "LOG_PATH", "FILE_PATH", "EVENT_TYPE"];
/// The event of a run that a person asked for.
pub const MANUAL: &str = "manual";

pub fn log_file(home: &Home, id: &str) -> PathBuf {
    home.join("logs").join("agents").join(format!("{id}.log"))
}

/// Its prompt, filled in for this firing.
pub fn prompt(home: &Home, graph: &Record, firing: &Firing) -> String {
    let written = graph.definition.background.as_ref().map_or("", |orders| &orders.prompt);
    Template::parse(written).render(|marker| match marker {
        "TIMESTAMP" => {
            let now = Timestamp::now().to_zoned_datetime(TimeZone::system());
            now.strftime("%FT%T%:z").to_string()
        }
        "TASK_ID" => graph.id.clone(),
        "LOG_PATH" => log_file(home, &graph.id).display().to_string(),
        "FILE_PATH" => {
            let paths = firing.each().filter_map(|it| it.path.as_ref());
            Vec::from_iter(paths.map(|path| printable(&path.to_string_lossy()))).join("\n")
        }
        _ => Vec::from_iter(BTreeSet::from_iter(firing.each().map(|it| &*it.event))).join(", "),
    })
}

/// The stop for a run that failed, which says when to try again. `is_cut_off` means that Canopy
/// was stopped under it, so it need not wait.
pub(super) fn failure(
    db: &Connection,
    id: &str,
    settings: &Settings,
    why: String,
    is_cut_off: bool,
) -> Result<Stop> {
    let graph = graphs::get(db, id)?;
    let firing = graph.course.firing.clone().unwrap_or_default();
    let is_due = settings.retry_enabled && firing.retries < settings.retry_max;
    if firing.event == MANUAL || !graph.is_enabled() || !is_due {
        return Ok(Stop::Failed(why));
    }
    let minutes = if is_cut_off { 0 } else { settings.retry_delay_minutes };
    let at = Timestamp::now() + SignedDuration::from_mins(minutes);
    // Firings that come sooner than the retries would otherwise keep every failure from a person.
    let is_quiet = log::failures_in_a_row(db, id)? < settings.retry_max;
    Ok(Stop::Retrying { why, at, is_quiet })
}

/// Ends a firing that started no process: it was left for a session, or was refused.
pub fn settle(
    db: &Connection,
    id: &str,
    settings: &Settings,
    firing: Firing,
    outcome: Result<String, String>,
) -> Result<()> {
    let graph = graphs::get(db, id)?;
    forget_flights(db, id)?;
    graphs::set_course(db, id, &Course { firing: Some(firing), ..graph.course })?;
    stopping::clear(db, id)?;
    let stop = outcome.map(Stop::Completed).or_else(|why| failure(db, id, settings, why, false));
    stopping::carry_out(db, id, stop?)
}

/// With the specs that stood for their firings.
pub fn forget_flights(db: &Connection, id: &str) -> Result<()> {
    for flight in flights::all(db, id)? {
        flights::abandon(db, id, &flight)?;
        flight.spec_id.map(|spec_id| spec::delete(db, &spec_id)).transpose()?;
    }
    Ok(())
}

impl Engine {
    /// Has its process ended. Tells whether it was running.
    pub async fn interrupt(&self, id: &str) -> Result<bool> {
        let order = |answer| Order::Control { pause: true, interrupt: true, answer };
        Ok(self.ask(id, order).await.transpose()?.is_some())
    }
}
