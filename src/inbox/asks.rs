//! The table of asks.

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::inbox::Item;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, Params, params};
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, to_value};

use crate::dispatch::{Fields, Scope};

pub const SCHEMA: &str = include_str!("schema.sql");

/// For so long after it is settled, the same call gets its result. Later it is a new call.
const REJOINING: SignedDuration = SignedDuration::from_mins(10);
/// For so long, `ask_wait` still gives a result.
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Debug, Clone)]
pub struct Ask {
    pub ticket: String,
    /// Absent for an agent that Canopy did not start.
    pub asker: Option<Scope>,
    pub item: Item,
    /// Whatever the one who opened it needs to act on an answer.
    pub payload: Value,
    pub settlement: Option<Settlement>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settlement {
    /// The reply to the call that asked.
    pub result: Result<Fields, Error>,
    /// A message for an asker that no longer waits on that call.
    pub telling: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Open,
    Taken,
    Settled,
}

impl State {
    fn word(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Taken => "taken",
            Self::Settled => "settled",
        }
    }
}

pub fn insert(db: &Connection, ask: &Ask, likeness: &str) -> Result<()> {
    db.execute(
        "DELETE FROM asks WHERE state IN ('settled', 'delivered') AND changed_at < ?",
        [(Timestamp::now() - KEPT).as_second()],
    )?;
    let (asker, item) = (key_of(ask.asker.as_ref())?, to_value(&ask.item)?);
    db.execute(
        "INSERT INTO asks VALUES (?, ?, ?, ?, ?, 'open', NULL, unixepoch())",
        params![ask.ticket, asker, likeness, item, ask.payload.to_string()],
    )?;
    Ok(())
}

/// Puts another item and payload in an open ask.
pub fn restate(db: &Connection, ask: &Ask) -> Result<()> {
    let sql = "UPDATE asks SET item = ?, payload = ? WHERE ticket = ? AND state = 'open'";
    let values = params![to_value(&ask.item)?, ask.payload.to_string(), ask.ticket];
    ensure!(db.execute(sql, values)? == 1, no_longer_open());
    Ok(())
}

/// Fails unless the ask was open, so that one answer at most is acted on.
pub fn take(db: &Connection, ticket: &str) -> Result<()> {
    let sql = "UPDATE asks SET state = 'taken' WHERE ticket = ? AND state = 'open'";
    ensure!(db.execute(sql, [ticket])? == 1, no_longer_open());
    Ok(())
}

fn no_longer_open() -> Error {
    Error::busy("this item has just been answered or withdrawn; see `canopy inbox log`")
}

pub fn settle(db: &Connection, ticket: &str, settlement: &Settlement) -> Result<()> {
    db.execute(
        "UPDATE asks SET state = 'settled', settlement = ?, changed_at = unixepoch() WHERE ticket = ?",
        params![to_value(settlement)?, ticket],
    )?;
    Ok(())
}

pub fn deliver(db: &Connection, ticket: &str) -> Result<()> {
    let sql = "UPDATE asks SET state = 'delivered' WHERE ticket = ? AND state = 'settled'";
    Ok(db.execute(sql, [ticket]).map(drop)?)
}

pub fn get(db: &Connection, ticket: &str) -> Result<Option<Ask>> {
    Ok(select(db, "ticket = ?", [ticket])?.pop())
}

pub fn undelivered(db: &Connection, ticket: &str) -> Result<Option<Ask>> {
    Ok(select(db, "ticket = ? AND state = 'settled'", [ticket])?.pop())
}

pub fn all(db: &Connection, state: State) -> Result<Vec<Ask>> {
    select(db, "state = ?", [state.word()])
}

/// The ask that the same call from the same asker made, if its result is still owed.
pub fn alike(db: &Connection, asker: Option<&Scope>, likeness: &str) -> Result<Option<Ask>> {
    let filter = "asker = ? AND likeness = ? \
                  AND (state IN ('open', 'taken') OR state = 'settled' AND changed_at > ?)";
    let since = (Timestamp::now() - REJOINING).as_second();
    Ok(select(db, filter, params![key_of(asker)?, likeness, since])?.pop())
}

/// The asker's ask whose ticket starts so, or else its oldest whose result is owed.
pub fn awaited(db: &Connection, asker: Option<&Scope>, id: Option<&str>) -> Result<Option<Ask>> {
    let filter = "asker = ?1 AND iif(?2 IS NULL, state != 'delivered', instr(ticket, ?2) = 1)";
    Ok(select(db, filter, params![key_of(asker)?, id])?.into_iter().next())
}

/// For a restored database, whose asks may have been allowed and run since.
pub fn forget_asks(db: &Connection) -> Result<()> {
    Ok(db.execute("DELETE FROM asks", []).map(drop)?)
}

fn key_of(asker: Option<&Scope>) -> Result<String> {
    Ok(serde_json::to_string(&asker)?)
}

fn select(db: &Connection, filter: &str, values: impl Params) -> Result<Vec<Ask>> {
    let mut query = db.prepare_cached(&format!(
        "SELECT ticket, asker, item, payload, ifnull(settlement, 'null') FROM asks
         WHERE {filter} ORDER BY rowid"
    ))?;
    let asks = query.query_and_then(values, |row| {
        Ok(Ask {
            ticket: row.get(0)?,
            asker: from_value(row.get(1)?)?,
            item: from_value(row.get(2)?)?,
            payload: row.get(3)?,
            settlement: from_value(row.get(4)?)?,
        })
    })?;
    asks.collect()
}
