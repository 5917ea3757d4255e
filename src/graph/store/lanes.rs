//! A graph's lanes: what each has of its own, and what listings show of its flight.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};
use canopy_protocol::graph::{GraphStatus, Lane, Stage};
use rusqlite::{Connection, OptionalExtension, params};

use super::graphs::Record;
use super::runs;

/// Below the ports that the system hands to outgoing connections. Each lane gets a block.
const FIRST_PORT: u16 = 20_000;
const PORTS_OF_A_LANE: u16 = 10;
const PORT_BLOCKS: u16 = 1200;

/// Every lane that may have a worktree, in order. The first is always among them.
pub fn numbers(db: &Connection, graph_id: &str) -> Result<Vec<u32>> {
    let mut query =
        db.prepare_cached("SELECT 1 UNION SELECT number FROM lanes WHERE graph_id = ? ORDER BY 1")?;
    Ok(query.query_map([graph_id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// Whether a spec can start in the lane with nothing done first.
pub fn is_prepared(db: &Connection, graph: &Record, lane: u32) -> Result<bool> {
    if graph.worktree().is_none() && graph.preparation().is_empty() {
        return Ok(true);
    }
    let query = "SELECT 1 FROM lanes WHERE graph_id = ? AND number = ? AND prepared";
    Ok(db.prepare_cached(query)?.exists(params![graph.id, lane])?)
}

pub fn set_prepared(db: &Connection, graph_id: &str, lane: u32, prepared: bool) -> Result<()> {
    let update = "UPDATE lanes SET prepared = ? WHERE graph_id = ? AND number = ?";
    db.execute(update, params![prepared, graph_id, lane])?;
    Ok(())
}

/// The first of the lane's ports. It stays the same, and no lane of a graph in progress shares it.
pub fn port(db: &Connection, graph_id: &str, lane: u32) -> Result<u16> {
    let mut own = db.prepare_cached("SELECT port FROM lanes WHERE graph_id = ? AND number = ?")?;
    if let Some(Some(port)) = own.query_row(params![graph_id, lane], |row| row.get(0)).optional()? {
        return Ok(port);
    }
    let mut used = db.prepare(
        "SELECT 1 FROM lanes JOIN graphs ON id = graph_id
         WHERE port = ? AND (status IN ('running', 'paused') OR id = ?)",
    )?;
    // From a place of chance, since another user's Canopy cannot be asked.
    let start = uuid::Uuid::new_v4().as_u128() as u16 % PORT_BLOCKS;
    let blocks = (start..PORT_BLOCKS).chain(0..start);
    let port = blocks.map(|block| FIRST_PORT + block * PORTS_OF_A_LANE).find(|&port| {
        used.exists(params![port, graph_id]) == Ok(false)
            && TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
    });
    let port = port.context("no port is free for the lane")?;
    db.execute(
        "INSERT INTO lanes (graph_id, number, port) VALUES (?, ?, ?3)
         ON CONFLICT DO UPDATE SET port = ?3",
        params![graph_id, lane, port],
    )?;
    Ok(port)
}

/// The lane in which a spec ran last.
pub fn last_of(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<u32>> {
    let mut query = db.prepare_cached(
        "SELECT lane FROM node_runs WHERE spec_id = ? AND graph_id = ? ORDER BY sequence DESC LIMIT 1",
    )?;
    Ok(query.query_row([spec_id, graph_id], |row| row.get(0)).optional()?)
}

/// The lane that stands for a graph: the one that stopped it, else the first with a spec or a
/// preparation, else the one that ran last.
pub fn foremost(db: &Connection, graph_id: &str) -> Result<u32> {
    let mut query = db.prepare_cached(
        "SELECT number FROM lanes JOIN graphs ON id = graph_id WHERE id = ?1 AND node IS NOT NULL
         ORDER BY number IS NOT stopping ->> 'lane', spec_id IS NULL, number LIMIT 1",
    )?;
    if let Some(lane) = query.query_row([graph_id], |row| row.get(0)).optional()? {
        return Ok(lane);
    }
    let last = "SELECT lane FROM node_runs WHERE graph_id = ? ORDER BY sequence DESC LIMIT 1";
    Ok(db.prepare_cached(last)?.query_row([graph_id], |row| row.get(0)).optional()?.unwrap_or(1))
}

/// The lanes in which a run waits for a person's answer.
pub fn awaiting_answers(db: &Connection, graph_id: &str) -> Result<Vec<u32>> {
    let mut query = db.prepare_cached(
        "SELECT DISTINCT number FROM lanes, json_each(flight, '$.runs')
         WHERE graph_id = ? AND value ->> 'time_left' IS NOT NULL",
    )?;
    Ok(query.query_map([graph_id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// As many as the graph was launched with, and any other that is in use.
pub fn view(db: &Connection, graph: &Record) -> Result<Vec<Lane>> {
    let mut lanes =
        Vec::from_iter((1..=graph.lanes()).map(|number| Lane { number, ..Lane::default() }));
    let mut query = db.prepare_cached("SELECT * FROM lanes WHERE graph_id = ? ORDER BY number")?;
    let (mut rows, awaiting) = (query.query([&graph.id])?, awaiting_answers(db, &graph.id)?);
    while let Some(row) = rows.next()? {
        let (number, is_running) = (row.get("number")?, graph.status == GraphStatus::Running);
        let waiting = row.get::<_, Option<_>>("waiting")?.filter(|_| is_running);
        let lane = Lane {
            number,
            stage: match row.get::<_, String>("stage")?.parse()? {
                Stage::Preparing | Stage::Working | Stage::Landing if !is_running => Stage::Stopped,
                stage => stage,
            },
            spec_id: row.get("spec_id")?,
            node: row.get("node")?,
            nodes: serde_json::from_value(row.get("node_statuses")?)?,
            waiting: waiting.map(serde_json::from_value).transpose()?,
            awaits_answer: is_running && awaiting.contains(&number),
            session_id: row.get("session_id")?,
            runs: runs::of_lane(db, &graph.id, number)?,
        };
        match lanes.iter_mut().find(|listed| listed.number == number) {
            Some(listed) => *listed = lane,
            None if lane.stage != Stage::Idle => lanes.push(lane),
            None => {}
        }
    }
    Ok(lanes)
}
