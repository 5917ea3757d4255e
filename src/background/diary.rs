//! Tells of each run's end, and writes it to the agent's log file, which its later runs can read.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::background::{AgentRun, RunResult};
use canopy_protocol::graph::GraphStatus;
use jiff::Timestamp;
use tokio::sync::broadcast::error::RecvError;
use tokio::task::spawn_blocking;

use super::history;
use crate::dispatch::Services;
use crate::graph::background::log_file;
use crate::home;
use crate::schedule::local;

/// So many may have ended since the last look.
const RUNS_READ: u32 = 5;

/// Starts before the engine, which may end a run at once.
pub fn follow(services: Arc<Services>) {
    let (mut events, began) = (services.events.subscribe(), Timestamp::now());
    tokio::spawn(async move {
        let mut told_until = HashMap::new();
        loop {
            match events.recv().await.as_deref() {
                Ok(Event::GraphChanged { item })
                    if item.background && item.status != GraphStatus::Running =>
                {
                    let until = told_until.entry(item.id.clone()).or_insert(began);
                    if let Err(cause) = tell(&services, &item.id, until).await {
                        tracing::warn!("a run of `{}` is not in its log: {cause:#}", item.name);
                    }
                }
                Ok(Event::GraphRemoved { id }) => {
                    told_until.remove(id);
                    let file = log_file(&services.home, id);
                    for file in [file.with_added_extension("1"), file] {
                        let _ = tokio::fs::remove_file(file).await;
                    }
                }
                Err(RecvError::Closed) => return,
                _ => {}
            }
        }
    });
}

async fn tell(services: &Services, id: &str, until: &mut Timestamp) -> Result<()> {
    let agent_id = id.to_owned();
    let runs = services.store.transact(move |db| history::last(db, &agent_id, RUNS_READ)).await?;
    for run in runs.into_iter().rev() {
        let Some(ended_at) = run.ended_at.filter(|ended_at| ended_at > until) else { continue };
        *until = ended_at;
        let passed = matches!(run.result, RunResult::Passed | RunResult::Sent);
        let file = log_file(&services.home, id);
        let written = spawn_blocking(move || append(&file, &run)).await;
        services.events.publish(Event::AgentRunEnded { agent_id: id.into(), passed });
        written??;
    }
    Ok(())
}

fn append(path: &Path, run: &AgentRun) -> Result<()> {
    let mut file = home::rotating_log(path, 1)?;
    let entry = format!(
        "## {} ({}): {}\n{}\n\n",
        local(run.fired_at),
        run.cause(),
        run.result,
        run.summary
    );
    Ok(file.write_all(entry.as_bytes())?)
}
