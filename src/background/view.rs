//! Background agents as clients see them. This also works on a database that no daemon has open.

use anyhow::Result;
use canopy_protocol::background::{AgentStatus, BackgroundAgent, RunResult};
use canopy_protocol::graph::GraphStatus;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::Connection;

use super::{Draft, history};
use crate::graph::graphs::{self, Record};
use crate::graph::view;
use crate::schedule::Cron;
use crate::{id, trigger};

pub(super) fn records(db: &Connection) -> Result<Vec<Record>> {
    Ok(graphs::with_background(db)?.into_iter().filter(Record::is_background).collect())
}

pub fn find(db: &Connection, wanted: &str) -> Result<Record> {
    Ok(id::resolve("agent", wanted, records(db)?, |it| (&it.id, it.name()))?)
}

pub fn agents(db: &Connection) -> Result<Vec<BackgroundAgent>> {
    let mut records = records(db)?;
    records.sort_by_key(|record| record.name().to_lowercase());
    records.into_iter().map(|record| agent(db, record)).collect()
}

pub fn agent(db: &Connection, record: Record) -> Result<BackgroundAgent> {
    let (now, enabled) = (Timestamp::now(), record.is_enabled());
    let Draft { name, workdir, orders, yolo, .. } = Draft::of(&record);
    let (graph, last) = (view::summary(db, &record.id)?, history::last(db, &record.id, 1)?.pop());
    let schedule = orders.schedule.as_deref().filter(|_| enabled).map(Cron::parse).transpose()?;
    let slot = schedule.and_then(|cron| cron.next_after(now, &TimeZone::system()));
    let booked = trigger::next_due(db, &record.id, now)?;
    // The retry is booked a moment after the failure.
    let booked = booked.or(trigger::background::unbooked_retry(db, &record)?);
    let is_retry = booked.is_some() && orders.at.is_none_or(|at| at <= now);
    let watch_fault = trigger::watch_fault(db, &record.id)?;
    let status = match (graph.status, &last) {
        (GraphStatus::Running, _) if graph.waiting.is_some() => AgentStatus::Waiting,
        (GraphStatus::Running, _) => AgentStatus::Running,
        _ if !enabled => AgentStatus::Disabled,
        _ if watch_fault.is_some() => AgentStatus::NotWatching,
        (GraphStatus::Failed, _) if is_retry => AgentStatus::Retrying,
        (GraphStatus::Failed, _) => AgentStatus::Failed,
        _ if trigger::holds_back(db, &record.id)? => AgentStatus::HeldBack,
        _ if graph.blocked => AgentStatus::Blocked,
        (_, Some(_)) if orders.at.is_some() && booked.is_none() => AgentStatus::Done,
        _ => AgentStatus::Idle,
    };
    let next_at = graph.waiting.map(|it| it.until).or(slot.into_iter().chain(booked).min());
    let (id, workdir, spend) = (record.id, workdir.display().to_string(), graph.spend);
    Ok(BackgroundAgent {
        id,
        name,
        workdir,
        orders,
        yolo,
        enabled,
        status,
        next_at,
        last,
        spend,
        warnings: Vec::from_iter(watch_fault),
    })
}

/// Nothing runs then, whatever was stored last.
pub fn with_no_daemon(mut agent: BackgroundAgent) -> BackgroundAgent {
    if let Some(run) = agent.last.as_mut().filter(|run| run.result == RunResult::Running) {
        (run.result, agent.status) = (RunResult::Stopped, AgentStatus::Idle);
    }
    agent
}
