//! What runs have spent, kept as running totals so that reading it never goes through the runs.

use std::collections::HashMap;

use anyhow::Result;
use canopy_protocol::graph::{Spend, Tokens};
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use crate::harness::Usage;

pub const SCHEMA: &str = include_str!("spend.sql");

const GRAPH: &str = "graph";
const LAUNCH: &str = "launch";
const MILLIONTHS: f64 = 1e6;
/// Far above any real figure, and low enough that SQLite's sums of them stay integers.
const LARGEST_FIGURE: u64 = 1 << 44;

/// Reads the columns that a run and an account have in common.
pub fn from_row(row: &Row) -> Result<Spend> {
    let (tokens, cost_usd) = figures(row)?;
    Ok(Spend {
        seconds: row.get("seconds")?,
        tokens,
        cost_usd,
        cost_is_partial: row.get("unpriced")?,
    })
}

fn figures(row: &Row) -> Result<(Option<Tokens>, Option<f64>)> {
    let count = |column| row.get::<_, Option<i64>>(column).map(|it| it.map(i64::unsigned_abs));
    let tokens = count("input_tokens")?.zip(count("output_tokens")?);
    let cost = count("cost")?.map(|millionths| millionths as f64 / MILLIONTHS);
    Ok((tokens.map(|(input, output)| Tokens { input, output }), cost))
}

/// Input, output and cost, as they are stored.
pub fn columns(tokens: Option<Tokens>, cost: Option<f64>) -> [Option<i64>; 3] {
    let millionths = cost.map(|cost| (cost * MILLIONTHS).round() as u64);
    [tokens.map(|it| it.input), tokens.map(|it| it.output), millionths]
        .map(|figure| figure.map(|it| it.min(LARGEST_FIGURE).cast_signed()))
}

/// A run's own share of what its harness said. `resumed` is the conversation that it was given,
/// and `held` the one that it names itself.
pub fn own_share(
    db: &Connection,
    platform: &str,
    [resumed, held]: [Option<&str>; 2],
    usage: Usage,
) -> Result<Spend> {
    let mut query =
        db.prepare_cached("SELECT * FROM conversation_totals WHERE platform = ? AND id = ?")?;
    let before = query.query_and_then(params![platform, resumed], figures)?.next().transpose()?;
    let (tokens_before, cost_before) = before.unwrap_or_default();
    // A total below the last one means that the harness has started its count again.
    let tokens = usage.conversation_tokens.map(|now| {
        let before = tokens_before.unwrap_or_default();
        let more = now.input.checked_sub(before.input).zip(now.output.checked_sub(before.output));
        more.map_or(now, |(input, output)| Tokens { input, output })
    });
    let cost = usage.conversation_cost.map(|now| {
        let [now, before] = [now, cost_before.unwrap_or(0.0)].map(|it| (it * MILLIONTHS).round());
        (if now < before { now } else { now - before }) / MILLIONTHS
    });
    let totals =
        (usage.conversation_tokens.or(tokens_before), usage.conversation_cost.or(cost_before));
    if let Some(id) = held.or(resumed).filter(|_| totals != (None, None)) {
        let [input, output, cost] = columns(totals.0, totals.1);
        db.prepare_cached("REPLACE INTO conversation_totals VALUES (?, ?, ?, ?, ?)")?
            .execute(params![platform, id, input, output, cost])?;
    }
    Ok(Spend {
        seconds: 0.0,
        tokens: tokens.or(usage.tokens),
        cost_usd: cost.or(usage.cost),
        cost_is_partial: usage.is_unpriced,
    })
}

/// Charges a run that has just ended to its spec, its graph and the latest launch.
pub fn add(
    db: &Connection,
    graph_id: &str,
    spec_id: Option<&str>,
    spend: &Spend,
    ended_at: Timestamp,
) -> Result<()> {
    let [input, output, cost] = columns(spend.tokens, spend.cost_usd);
    let mut charge = db.prepare_cached(
        "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET
             seconds = seconds + ?3,
             input_tokens = coalesce(input_tokens + ?4, input_tokens, ?4),
             output_tokens = coalesce(output_tokens + ?5, output_tokens, ?5),
             cost = coalesce(cost + ?6, cost, ?6),
             unpriced = unpriced OR ?7",
    )?;
    let Spend { seconds, cost_is_partial, .. } = spend;
    for account in [GRAPH, LAUNCH].into_iter().chain(spec_id) {
        charge.execute(params![
            graph_id,
            account,
            seconds,
            input,
            output,
            cost,
            cost_is_partial
        ])?;
    }
    db.prepare_cached(
        "UPDATE launches SET ended_at = ?1
         WHERE id = (SELECT max(id) FROM launches WHERE graph_id = ?2)
         AND julianday(ended_at) <= julianday(?1)",
    )?
    .execute(params![ended_at, graph_id])?;
    Ok(())
}

/// Starts the count that a budget is held against.
pub fn count_anew(db: &Connection, graph_id: &str) -> Result<()> {
    db.execute("DELETE FROM spending WHERE graph_id = ? AND account = ?", [graph_id, LAUNCH])?;
    Ok(())
}

pub fn open_launch(db: &Connection, graph_id: &str) -> Result<()> {
    let open = "INSERT INTO launches VALUES (NULL, ?1, ?2, ?2)";
    db.execute(open, params![graph_id, Timestamp::now()])?;
    Ok(())
}

/// When each launch began and ended, oldest first.
pub fn launches(db: &Connection, graph_id: &str) -> Result<Vec<(Timestamp, Timestamp)>> {
    let mut query = db.prepare_cached(
        "SELECT started_at, ended_at FROM launches WHERE graph_id = ? ORDER BY id",
    )?;
    Ok(query.query_map([graph_id], |row| row.try_into())?.collect::<Result<_, _>>()?)
}

pub fn of_graph(db: &Connection, graph_id: &str) -> Result<Spend> {
    of_account(db, graph_id, GRAPH)
}

pub fn of_launch(db: &Connection, graph_id: &str) -> Result<Spend> {
    of_account(db, graph_id, LAUNCH)
}

pub fn of_account(db: &Connection, graph_id: &str, account: &str) -> Result<Spend> {
    let mut query =
        db.prepare_cached("SELECT * FROM spending WHERE graph_id = ? AND account = ?")?;
    let found = query.query_and_then([graph_id, account], from_row)?.next();
    Ok(found.transpose()?.unwrap_or_default())
}

/// Over every graph that has worked on it.
pub fn of_spec(db: &Connection, spec_id: &str) -> Result<Spend> {
    db.prepare_cached("SELECT * FROM spending WHERE account = ?")?
        .query_and_then([spec_id], from_row)?
        .try_fold(Spend::default(), |sum, more| Ok(sum.plus(more?)))
}

/// By the id of a spec.
pub fn by_spec(db: &Connection, graph_id: &str) -> Result<HashMap<String, Spend>> {
    db.prepare_cached("SELECT * FROM spending WHERE graph_id = ?")?
        .query_and_then([graph_id], |row| Ok((row.get("account")?, from_row(row)?)))?
        .collect()
}
