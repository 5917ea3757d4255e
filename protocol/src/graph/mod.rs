//! Graphs, the specs that go through them, and the runs of their nodes.
//! Wherever a request names a graph, its id, its name or a unique id prefix will do.

mod control;
mod document;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::control::*;
pub use self::document::*;
use crate::Done;

words! {
    GraphStatus {
        Draft = "draft",
        Running = "running",
        Paused = "paused",
        Completed = "completed",
        Failed = "failed",
    }
}

words! {
    SpecStatus {
        Pending = "pending",
        Running = "running",
        Completed = "completed",
        Failed = "failed",
        Skipped = "skipped",
        Interrupted = "interrupted",
    }
}

words! {
    RunStatus {
        /// For a mutex, or for a place among the members that may run at once.
        Waiting = "waiting",
        Running = "running",
        Pass = "pass",
        Fail = "fail",
        /// It ended with no verdict.
        Error = "error",
        Interrupted = "interrupted",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphSummary {
    pub id: String,
    pub name: String,
    pub status: GraphStatus,
    pub workdir: String,
    /// The names of the spec and node in flight.
    pub current_spec: Option<String>,
    pub current_node: Option<String>,
    pub done: u32,
    pub total: u32,
    pub blocked: bool,
    pub updated_at: Timestamp,
    /// It is running, but no agent of its node is available.
    #[serde(default)]
    pub waiting: Option<Waiting>,
    #[serde(default)]
    pub pause_pending: bool,
    /// Some of its hooks have still to run.
    #[serde(default)]
    pub hooks_pending: bool,
    #[serde(default)]
    pub archived: bool,
    /// When it is due to be run or continued by itself.
    #[serde(default)]
    pub autorun_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub reason: String,
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphState {
    pub status: GraphStatus,
    pub blocked: bool,
    /// Why the graph is blocked or has failed, with the next step.
    pub blocker: Option<String>,
    #[serde(default)]
    pub waiting: Option<Waiting>,
    #[serde(default)]
    pub pause_pending: bool,
    /// The node whose end a pending pause waits for.
    #[serde(default)]
    pub pause_waiting_for: Option<String>,
    #[serde(default)]
    pub autorun_at: Option<Timestamp>,
    /// Where its commits go.
    pub branch: Option<String>,
    pub current_spec_id: Option<String>,
    pub current_node: Option<String>,
    /// By node name, how each has done since the spec last went back. One not reached is absent.
    pub nodes: BTreeMap<String, RunStatus>,
    /// In queue order.
    pub specs: Vec<SpecSummary>,
    /// The runs of the spec in flight, or else of the last one, oldest first. Before the first
    /// spec, the runs that prepare the worktree, whose nodes are not in the document.
    pub runs: Vec<RunSummary>,
    /// The latest hooks, oldest first, each with the last line of its output.
    #[serde(default)]
    pub hooks: Vec<crate::trigger::HookFiring>,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecSummary {
    pub id: String,
    pub code: Option<String>,
    pub name: String,
    pub status: SpecStatus,
    /// How many of its executions have failed. One that is running is not counted.
    pub attempts: u32,
    pub commit: Option<String>,
    /// Why it failed, and where its work is kept.
    pub blocker: Option<String>,
    /// The sum over its runs in this graph.
    pub tokens: Option<Tokens>,
}

/// What a harness said that it spent. Input includes cached tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn plus(self, more: Self) -> Self {
        Self {
            input: self.input.saturating_add(more.input),
            output: self.output.saturating_add(more.output),
        }
    }
}

/// One attempt at a node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: String,
    pub spec_id: Option<String>,
    pub node: String,
    /// Which member of the ensemble `node` ran, counted from 1. The ensemble's result has none.
    #[serde(default)]
    pub member: Option<u32>,
    /// Which visit to the node this is, counted from 1.
    pub iteration: u32,
    pub status: RunStatus,
    pub platform: Option<String>,
    pub model: Option<String>,
    /// The verdict's summary, or why there is none.
    pub summary: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// Known once it has ended, if its harness counts them.
    pub tokens: Option<Tokens>,
}

impl RunSummary {
    /// Its node's name, with the number of a member.
    pub fn name(&self) -> String {
        self.member.map_or(self.node.clone(), |member| format!("{} [{member}]", self.node))
    }
}

/// A piece of a run's output. Its text is whatever the program wrote, escapes included.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TranscriptEntry {
    /// What an agent said.
    Text {
        text: String,
    },
    /// A tool call, with its main argument on one line.
    Tool {
        name: String,
        detail: String,
    },
    /// What a check or a plain harness printed. It may start and end within a line.
    Output {
        text: String,
    },
    Error {
        text: String,
    },
}

operation! {
    /// Lists the graphs, the most recently active first.
    "graph_list", Read, [Owner, Agent],
    ListGraphs {
        /// Only those of this folder.
        workdir: Option<String>,
        #[serde(default)]
        include_archived: bool,
    }
    -> Graphs, "graph_list"
}

operation! {
    /// Lists up to 50 graphs for a device: running, paused, failed, then those completed in the
    /// last 24 hours. Each `workdir` is the folder's name alone.
    "graphs", Read, [Owner, Device],
    ListActiveGraphs {}
    -> Graphs, "graphs"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graphs {
    pub graphs: Vec<GraphSummary>,
}

operation! {
    /// Gives a graph, then pushes `graph_state` each time that its state changes.
    /// A device may watch four at a time.
    "graph_watch", Read, [Owner, Device],
    WatchGraph { id: String }
    -> Graph, "graph"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub id: String,
    #[serde(default)]
    pub workdir: String,
    /// The queue that it drains, or last drained.
    #[serde(default)]
    pub queue_id: String,
    pub document: GraphDocument,
    /// By the id of a bound spec.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub spec_nodes: BTreeMap<String, Topology>,
    pub state: GraphState,
}

operation! {
    /// Ends the pushes that `graph_watch` started.
    "graph_unwatch", Read, [Owner, Device],
    UnwatchGraph { id: String }
    -> Done, "ok"
}

operation! {
    /// Pushes the end of a run's output so far as `run_output`, then the rest as it is written.
    "run_watch", Read, [Owner],
    WatchRun { run_id: String }
    -> Done, "ok"
}

operation! {
    /// Ends the pushes that `run_watch` started.
    "run_unwatch", Read, [Owner],
    UnwatchRun { run_id: String }
    -> Done, "ok"
}

operation! {
    /// Gives a graph's document and state.
    "graph_get", Read, [Owner, Agent],
    GetGraph { graph_id: String }
    -> Graph, "graph"
}

words! {
    #[derive(Default)]
    Judgement {
        Pass = "pass",
        #[default]
        Fail = "fail",
    }
}

words! {
    /// From the lightest to the gravest.
    Severity { Note = "note", Major = "major", Blocker = "blocker" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub text: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:", self.severity)?;
        self.file.iter().try_for_each(|file| write!(f, "{file}:"))?;
        self.line.iter().try_for_each(|line| write!(f, "{line}:"))?;
        write!(f, " {}", self.text)
    }
}

/// `severity[:file[:line]]: text`, as it is displayed.
impl std::str::FromStr for Finding {
    type Err = crate::Error;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        let (head, text) = written.split_once(": ").ok_or_else(|| {
            crate::Error::bad_request("write a finding as `severity[:file[:line]]: text`")
        })?;
        let (severity, place) = head.split_once(':').map_or((head, None), |it| (it.0, Some(it.1)));
        let numbered = place.and_then(|place| place.rsplit_once(':'));
        let numbered = numbered.and_then(|(file, line)| Some((file, line.parse().ok()?)));
        Ok(Self {
            severity: severity.trim().to_lowercase().parse()?,
            file: numbered.map(|(file, _)| file).or(place).map(String::from),
            line: numbered.map(|(_, line)| line),
            text: text.trim().into(),
        })
    }
}

operation! {
    /// Gives the verdict of the graph node that you are running as. Call it once, last of all.
    "graph_complete_node", Low, [Agent],
    CompleteNode {
        status: Judgement,
        /// What you did or found. After a fail, say what must change.
        #[serde(default)]
        summary: String,
        /// Details for the next node.
        #[schemars(with = "Option<String>")]
        output: Option<Value>,
        /// What a review found.
        #[serde(default)]
        findings: Vec<Finding>,
        /// Your own run by default.
        run_id: Option<String>,
        node_id: Option<String>,
    }
    -> Done, "ok"
}

operation! {
    /// Stops the graph for a person, when your node cannot go on without one.
    "graph_report_blocker", Low, [Agent],
    ReportBlocker {
        /// What is in the way, and what the person must do.
        description: String,
        /// Your own run by default.
        run_id: Option<String>,
        node_id: Option<String>,
    }
    -> Done, "ok"
}

words! {
    LogKind {
        GraphStarted = "graph_started",
        GraphPaused = "graph_paused",
        GraphResumed = "graph_resumed",
        GraphCompleted = "graph_completed",
        GraphFailed = "graph_failed",
        GraphBlocked = "graph_blocked",
        PauseRequested = "pause_requested",
        PauseCancelled = "pause_cancelled",
        SpecStarted = "spec_started",
        SpecCompleted = "spec_completed",
        SpecFailed = "spec_failed",
        SpecSkipped = "spec_skipped",
        NodeStarted = "node_started",
        NodeFinished = "node_finished",
        WorkSaved = "work_saved",
        GraphWaiting = "graph_waiting",
        GraphReset = "graph_reset",
        LimitHit = "limit_hit",
        MutexWaiting = "mutex_waiting",
        MutexAcquired = "mutex_acquired",
        HookFired = "hook_fired",
        TriggerFired = "trigger_fired",
        AutorunScheduled = "autorun_scheduled",
        ConfigChanged = "config_changed",
        EnsembleChanged = "ensemble_changed",
        Note = "note",
        Warning = "warning",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    pub id: i64,
    pub created_at: Timestamp,
    pub kind: LogKind,
    pub spec_id: Option<String>,
    /// The spec's name.
    pub spec: Option<String>,
    pub node: Option<String>,
    pub run_id: Option<String>,
    pub message: String,
    pub payload: Option<Value>,
}

operation! {
    /// Reads a page of a graph's event log, oldest first.
    "graph_events", Read, [Owner, Agent],
    ReadLog {
        graph_id: String,
        /// The `next_since_id` of the page before.
        since_id: Option<i64>,
        /// An RFC 3339 time.
        since_ts: Option<String>,
        /// Leaves out what came before the graph was last started or continued.
        #[serde(default)]
        latest_launch: bool,
        /// A spec's id, name or code.
        spec_id: Option<String>,
        #[serde(default)]
        kinds: Vec<LogKind>,
        /// 200 by default, and 1,000 at most.
        limit: Option<u32>,
        #[serde(default)]
        include_payload: bool,
    }
    -> LogPage, "graph_events"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogPage {
    pub events: Vec<LogEntry>,
    pub next_since_id: i64,
    pub has_more: bool,
    /// The graph as it was when the page was read.
    pub graph: GraphSummary,
}

operation! {
    /// Lists a graph's node runs, the newest first.
    "graph_node_runs_list", Read, [Owner, Agent],
    ListRuns {
        graph_id: String,
        /// A spec's id, name or code.
        spec_id: Option<String>,
        /// A node's name.
        node_id: Option<String>,
        /// 20 by default, and 200 at most.
        limit: Option<u32>,
        offset: Option<u32>,
    }
    -> Runs, "graph_node_runs"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Runs {
    pub runs: Vec<RunSummary>,
}

operation! {
    /// Gives one node run with its output.
    "graph_node_run_get", Read, [Owner, Agent],
    GetRun { run_id: String }
    -> RunDetail, "graph_node_run"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunDetail {
    pub run: RunSummary,
    /// The feedback that an agent was given. Null for other runs.
    #[serde(default)]
    pub input: Value,
    /// What the next node is given. Null until the run ends.
    pub output: Value,
    pub conversation: Option<String>,
}
