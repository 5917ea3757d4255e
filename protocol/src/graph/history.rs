//! What a graph has done: its event log, and the runs of its nodes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Finding, GraphSummary, RunSummary, TranscriptEntry};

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
        SpecRebased = "spec_rebased",
        SpecSentBack = "spec_sent_back",
        SpecRetried = "spec_retried",
        TakenOver = "taken_over",
        HandedBack = "handed_back",
        NodeStarted = "node_started",
        NodeAsked = "node_asked",
        NodeFinished = "node_finished",
        WorkSaved = "work_saved",
        GraphWaiting = "graph_waiting",
        GraphReset = "graph_reset",
        LimitHit = "limit_hit",
        BudgetSet = "budget_set",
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
    /// What an agent was told, or a check's command. Only the owner is given it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Those of its verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

operation! {
    /// Gives what a run has said, done and printed so far.
    "run_transcript", Read, [Owner],
    GetTranscript { run_id: String }
    -> Transcript, "run_transcript"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub entries: Vec<TranscriptEntry>,
}
