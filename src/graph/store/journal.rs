//! Writing runs down. Each logs its start and its end.

use anyhow::Result;
use canopy_protocol::graph::{Halt, LogKind, Member, RunStatus, RunSummary, Spend, as_duration};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::flights::OpenRun;
use super::log::{self, Line};
use super::spend;
use crate::graph::budget;
use crate::graph::machine::{Cause, Dispatch, Finish, Printed};
use crate::harness::Usage;
use crate::id;

/// The runs of one spec in one graph.
pub struct Journal<'a> {
    pub db: &'a Connection,
    pub graph_id: &'a str,
    pub spec_id: Option<&'a str>,
    pub lane: u32,
}

/// What a harness told of a run, apart from its result.
#[derive(Default)]
pub struct Receipt {
    pub conversation: Option<String>,
    pub usage: Usage,
    pub last_seen: Option<Timestamp>,
}

impl Receipt {
    pub fn of(printed: &Printed) -> Self {
        Self {
            conversation: printed.conversation.clone(),
            usage: printed.usage,
            last_seen: printed.last_seen,
        }
    }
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
            .prepare_cached("UPDATE node_runs SET status = 'running', started_at = ?, at_landing = ? WHERE id = ?")?
            .execute(params![run.started_at, run.dispatch.cause == Cause::Landing, run.id])?;
        let Dispatch { iteration, cause, resume, worker, .. } = &run.dispatch;
        let mut message = String::from(match cause {
            Cause::Visit | Cause::Takeover => "started",
            Cause::Continuation => "started again",
            Cause::Reminder => "asked for its report",
            Cause::Landing => "started again, on the branch's new tip",
            Cause::Recheck => "started again, since files were edited after it passed",
        });
        message.extend(worker.platform.is_some().then(|| format!(" with {}", worker.label())));
        message.extend((*iteration > 1).then(|| format!(", visit {iteration}")));
        let payload = json!({"iteration": iteration, "cause": cause, "resumed": resume.is_some()});
        self.log(run, LogKind::NodeStarted, message, payload)
    }

    pub fn close(&self, run: &OpenRun, finish: &Finish, receipt: Receipt) -> Result<()> {
        let (Finish { status, summary, .. }, Dispatch { worker, resume, .. }) =
            (finish, &run.dispatch);
        let conversations = [resume.as_ref().map(|it| &*it.id), receipt.conversation.as_deref()];
        let mut spend = match &worker.platform {
            Some(platform) => spend::own_share(self.db, platform, conversations, receipt.usage)?,
            None => Spend::default(),
        };
        let now = receipt
            .last_seen
            .map_or_else(Timestamp::now, |at| at.max(run.started_at.unwrap_or(at)));
        spend.seconds =
            run.started_at.map_or(0.0, |at| now.duration_since(at).as_secs_f64().max(0.0));
        self.end(&run.id, finish, receipt.conversation, &spend, now)?;
        spend::add(self.db, self.graph_id, self.spec_id, &spend, now)?;
        if let Some(platform) = worker.platform.as_ref().filter(|_| receipt.usage.has_no_price) {
            budget::note_unpriced(self.db, self.graph_id, platform)?;
        }
        let payload = json!({
            "verdict": status, "platform": worker.platform, "model": worker.model,
            "duration_s": spend.seconds, "spend": spend, "halt": halt(finish),
        });
        let usage = spend.usage().map(|usage| format!(" ({usage})")).unwrap_or_default();
        let end = if halt(finish) == Some(Halt::Blocked) { "blocked" } else { status.as_str() };
        let message = format!("{end} in {}{usage}: {summary}", as_duration(spend.seconds));
        let message = message.trim_end_matches([':', ' ']).into();
        self.log(run, LogKind::NodeFinished, message, payload)
    }

    /// An ensemble's result is a run with no member and no length.
    pub fn join(&self, node: &str, iteration: u32, finish: &Finish) -> Result<()> {
        let (id, name) = (id::new(), format!("{node} (quorum)"));
        self.insert(&id, node, None, iteration, &Member::default())?;
        self.end(&id, finish, None, &Spend::default(), Timestamp::now())?;
        let started = json!({"iteration": iteration});
        self.append(&id, &name, LogKind::NodeStarted, "summing up".into(), started)?;
        let message = format!("{}: {}", finish.status, finish.summary);
        let payload = json!({"verdict": finish.status, "duration_s": 0.0});
        self.append(&id, &name, LogKind::NodeFinished, message, payload)
    }

    /// A person's result for the node of `run` is a run with no agent and no length.
    pub fn by_hand(&self, run: &RunSummary, finish: &Finish) -> Result<()> {
        let id = id::new();
        self.insert(&id, &run.node, None, run.iteration, &Member::default())?;
        self.end(&id, finish, None, &Spend::default(), Timestamp::now())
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
             (id, graph_id, spec_id, node, member, iteration, status, platform, model, started_at, lane)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let (Self { graph_id, spec_id, .. }, Member { platform, model, .. }) = (self, worker);
        let (status, now) = (RunStatus::Waiting.as_str(), Timestamp::now());
        insert.execute(params![
            id, graph_id, spec_id, node, member, iteration, status, platform, model, now, self.lane
        ])?;
        Ok(())
    }

    fn end(
        &self,
        id: &str,
        finish: &Finish,
        conversation: Option<String>,
        spend: &Spend,
        now: Timestamp,
    ) -> Result<()> {
        let (Finish { status, summary, output, .. }, halt) =
            (finish, halt(finish).map(Halt::as_str));
        let [taken, given, cost] = spend::columns(spend.tokens, spend.cost_usd);
        let mut update = self.db.prepare_cached(
            "UPDATE node_runs SET status = ?, summary = ?, output = ?, conversation = ?, ended_at = ?,
                 input_tokens = ?, output_tokens = ?, cost = ?, unpriced = ?, seconds = ?, halt = ?
             WHERE id = ?",
        )?;
        let (status, Spend { cost_is_partial, seconds, .. }) = (status.as_str(), spend);
        update.execute(params![
            status,
            summary,
            output,
            conversation,
            now,
            taken,
            given,
            cost,
            cost_is_partial,
            seconds,
            halt,
            id
        ])?;
        Ok(())
    }
}

/// Reads the keys that the machine itself puts in an output. An agent's own are further down.
fn halt(Finish { status, output, .. }: &Finish) -> Option<Halt> {
    Some(match output["failure_kind"].as_str() {
        _ if *status == RunStatus::Interrupted => Halt::Interrupted,
        Some("unavailable") => Halt::Limit,
        Some("unreported" | "no_report") => Halt::Unreported,
        Some(_) => Halt::Crash,
        None if output["infra_crash"] == true => Halt::Crash,
        None if output["blocker"].is_string() => Halt::Blocked,
        None if output["error"] == "timed out" => Halt::Timeout,
        None => return None,
    })
}
