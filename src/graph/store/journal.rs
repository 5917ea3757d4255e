//! Writing runs down. Each logs its start and its end.

use anyhow::Result;
use canopy_protocol::graph::{LogKind, Member, RunStatus, Tokens};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::flights::OpenRun;
use super::log::{self, Line};
use super::runs::as_duration;
use crate::graph::machine::{Cause, Dispatch, Finish};
use crate::id;

/// The runs of one spec in one graph.
pub struct Journal<'a> {
    pub db: &'a Connection,
    pub graph_id: &'a str,
    pub spec_id: Option<&'a str>,
}

/// What a harness told of a run, apart from its result.
#[derive(Default)]
pub struct Receipt {
    pub conversation: Option<String>,
    pub tokens: Option<Tokens>,
}

impl Journal<'_> {
    pub fn open(&self, run: &OpenRun, input: Option<&Value>) -> Result<()> {
        let Dispatch { node, iteration, worker, .. } = &run.dispatch;
        self.insert(&run.id, node, run.dispatch.member(), *iteration, worker)?;
        if let Some(input) = input.filter(|_| worker.platform.is_some()) {
            let mut keep = self.db.prepare_cached("UPDATE node_runs SET input = ? WHERE id = ?")?;
            keep.execute(params![input, run.id])?;
        }
        Ok(())
    }

    pub fn start(&self, run: &OpenRun) -> Result<()> {
        self.db
            .prepare_cached("UPDATE node_runs SET status = 'running', started_at = ? WHERE id = ?")?
            .execute(params![run.started_at, run.id])?;
        let Dispatch { iteration, cause, resume, worker, .. } = &run.dispatch;
        let mut message = String::from(match cause {
            Cause::Visit | Cause::Takeover => "started",
            Cause::Continuation => "started again",
            Cause::Reminder => "asked for its report",
            Cause::Recheck => "started again, since files were edited after it passed",
        });
        message.extend(worker.platform.is_some().then(|| format!(" with {}", worker.label())));
        message.extend((*iteration > 1).then(|| format!(", visit {iteration}")));
        let payload = json!({"iteration": iteration, "cause": cause, "resumed": resume.is_some()});
        self.log(run, LogKind::NodeStarted, message, payload)
    }

    pub fn close(&self, run: &OpenRun, finish: &Finish, receipt: Receipt) -> Result<()> {
        let now = self.end(&run.id, finish, receipt)?;
        let (Finish { status, summary, .. }, worker) = (finish, &run.dispatch.worker);
        let seconds = run.started_at.map_or(0.0, |start| now.duration_since(start).as_secs_f64());
        let payload = json!({
            "verdict": status, "platform": worker.platform, "model": worker.model,
            "duration_s": seconds,
        });
        let message = format!("{status} in {}: {summary}", as_duration(seconds));
        let message = message.trim_end_matches([':', ' ']).into();
        self.log(run, LogKind::NodeFinished, message, payload)
    }

    /// An ensemble's result is a run with no member and no length.
    pub fn join(&self, node: &str, iteration: u32, finish: &Finish) -> Result<()> {
        let (id, name) = (id::new(), format!("{node} (quorum)"));
        self.insert(&id, node, None, iteration, &Member::default())?;
        self.end(&id, finish, Receipt::default())?;
        let started = json!({"iteration": iteration});
        self.append(&id, &name, LogKind::NodeStarted, "summing up".into(), started)?;
        let message = format!("{}: {}", finish.status, finish.summary);
        let payload = json!({"verdict": finish.status, "duration_s": 0.0});
        self.append(&id, &name, LogKind::NodeFinished, message, payload)
    }

    pub fn log(&self, run: &OpenRun, kind: LogKind, message: String, payload: Value) -> Result<()> {
        self.append(&run.id, &run.dispatch.name(), kind, message, payload)
    }

    fn append(
        &self,
        run_id: &str,
        node: &str,
        kind: LogKind,
        message: String,
        payload: Value,
    ) -> Result<()> {
        let (spec_id, node) = (self.spec_id.map(String::from), Some(node.into()));
        let (run_id, payload) = (Some(run_id.into()), Some(payload));
        log::append(self.db, self.graph_id, Line { kind, message, spec_id, node, run_id, payload })
    }

    fn insert(
        &self,
        id: &str,
        node: &str,
        member: Option<u32>,
        iteration: u32,
        worker: &Member,
    ) -> Result<()> {
        let mut insert = self.db.prepare_cached(
            "INSERT INTO node_runs
             (id, graph_id, spec_id, node, member, iteration, status, platform, model, started_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let (Self { graph_id, spec_id, .. }, Member { platform, model, .. }) = (self, worker);
        let (status, now) = (RunStatus::Waiting.as_str(), Timestamp::now());
        insert.execute(params![
            id, graph_id, spec_id, node, member, iteration, status, platform, model, now
        ])?;
        Ok(())
    }

    fn end(&self, id: &str, finish: &Finish, receipt: Receipt) -> Result<Timestamp> {
        let (Finish { status, summary, output, .. }, now) = (finish, Timestamp::now());
        let stored = |count| i64::try_from(count).unwrap_or(i64::MAX);
        let (taken, given) = receipt.tokens.map(|it| (stored(it.input), stored(it.output))).unzip();
        let mut update = self.db.prepare_cached(
            "UPDATE node_runs SET status = ?, summary = ?, output = ?, conversation = ?, ended_at = ?,
                 input_tokens = ?, output_tokens = ? WHERE id = ?",
        )?;
        let (status, conversation) = (status.as_str(), receipt.conversation);
        update.execute(params![status, summary, output, conversation, now, taken, given, id])?;
        Ok(now)
    }
}
