//! Background agents: a stored prompt that runs on a schedule, at a time or when files change.
//! Wherever a request names one, its id, its name or a unique id prefix will do.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Done;
use crate::graph::Spend;
use crate::trigger::WatchEvent;

pub const DEFAULT_TIMEOUT_MINUTES: f64 = 15.0;

words! {
    #[derive(Default)]
    Delivery {
        #[default]
        Headless = "headless",
        SendToSession = "send_to_session",
    }
}

/// What a background agent is to do, and when. It has one of `schedule`, `at` and `watch`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Orders {
    pub prompt: String,
    pub delivery: Delivery,
    /// These three are for headless delivery.
    pub platform: Option<String>,
    pub model: Option<String>,
    pub timeout_minutes: f64,
    /// The name of the session that it is sent to.
    pub session: Option<String>,
    pub schedule: Option<String>,
    pub at: Option<Timestamp>,
    pub watch: Option<Watch>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    pub path: String,
    /// Empty for all.
    pub events: Vec<WatchEvent>,
    pub recursive: bool,
    pub debounce_seconds: Option<f64>,
    pub queue_changes: bool,
}

impl Orders {
    /// `harness`, `harness/model`, or the session.
    pub fn worker(&self) -> String {
        match (&self.session, self.platform.as_deref().unwrap_or_default(), &self.model) {
            (Some(session), ..) => format!("session {session}"),
            (None, platform, Some(model)) => format!("{platform}/{model}"),
            (None, platform, None) => platform.into(),
        }
    }

    pub fn trigger(&self) -> String {
        match (&self.schedule, &self.watch) {
            (Some(schedule), _) => schedule.clone(),
            (_, Some(watch)) => format!("watch {}", watch.path),
            _ => "once".into(),
        }
    }
}

words! {
    AgentStatus {
        /// For its next firing.
        Idle = "idle",
        Running = "running",
        /// In a run, for a usage limit to reset.
        Waiting = "waiting",
        /// Its last run failed, and `next_at` is when it is tried again.
        Retrying = "retrying",
        Failed = "failed",
        Blocked = "blocked",
        /// It seemed to be firing itself, and waits for a change that comes while it is idle.
        HeldBack = "held_back",
        /// Its watch could not start, or has ended. `warnings` says why.
        NotWatching = "not_watching",
        /// Its one time has come and gone.
        Done = "done",
        Disabled = "disabled",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BackgroundAgent {
    pub id: String,
    pub name: String,
    pub workdir: String,
    #[serde(flatten)]
    pub orders: Orders,
    pub yolo: bool,
    pub enabled: bool,
    pub status: AgentStatus,
    /// A watch has one only while a retry or a limit is waited for.
    pub next_at: Option<Timestamp>,
    pub last: Option<AgentRun>,
    /// Of every run that it has had.
    pub spend: Spend,
    /// Why it is not watching, or in the reply to an edit, what would keep it from working.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

words! {
    RunResult {
        Running = "running",
        Passed = "passed",
        Failed = "failed",
        Blocked = "blocked",
        Stopped = "stopped",
        /// Its prompt was left for the session, which takes it when it is ready.
        Sent = "sent",
    }
}

/// One firing, and what came of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentRun {
    pub fired_at: Timestamp,
    /// `cron`, `time`, `manual`, or what happened to the file.
    pub event: String,
    /// The first of its `files`.
    pub path: Option<String>,
    pub files: u32,
    /// Which retry this is, or 0.
    pub retry: u32,
    pub result: RunResult,
    /// The agent's last words, or why it failed.
    pub summary: String,
    /// The node run that has the transcript.
    pub run_id: Option<String>,
    pub ended_at: Option<Timestamp>,
    pub spend: Spend,
    /// How many slots or changes came while it ran, and fired nothing.
    pub passed_over: u32,
}

impl AgentRun {
    pub fn headline(&self) -> &str {
        self.summary.lines().next().unwrap_or_default()
    }

    /// What set it off, in a few words.
    pub fn cause(&self) -> String {
        let file = self.path.as_deref().and_then(|path| path.rsplit('/').next());
        let mut cause = file.map_or(self.event.clone(), |file| format!("{} {file}", self.event));
        cause.extend((self.files > 1).then(|| format!(" +{}", self.files - 1)));
        cause.extend((self.retry > 0).then(|| format!(", retry {}", self.retry)));
        cause
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Work {
    /// `send_to_session` if there is a `session`.
    pub delivery: Option<Delivery>,
    /// The live agent to prompt.
    pub session: Option<String>,
    #[serde(alias = "cli")]
    pub platform: Option<String>,
    pub model: Option<String>,
    pub workdir: Option<String>,
    /// 15 by default.
    pub timeout_minutes: Option<f64>,
    #[schemars(skip)]
    pub yolo: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timing {
    /// Five cron fields, in local time.
    pub schedule: Option<String>,
    /// One time, such as `tomorrow 9:00`.
    pub at: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watching {
    pub events: Option<Vec<WatchEvent>>,
    pub recursive: Option<bool>,
    pub debounce_seconds: Option<f64>,
    /// Changes during a run fire the next, its own too.
    pub queue_changes: Option<bool>,
}

operation! {
    /// Lists the background agents.
    "agent_list", Read, [Owner, Agent],
    ListAgents {}
    -> BackgroundAgents, "agent_list"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BackgroundAgents {
    /// By name.
    pub agents: Vec<BackgroundAgent>,
}

operation! {
    /// Gives one.
    "agent_get", Read, [Owner, Agent],
    GetAgent { id: String }
    -> BackgroundAgent, "agent"
}

operation! {
    /// Gives its last runs, the newest first.
    "agent_logs", Read, [Owner, Agent],
    GetAgentRuns { id: String, limit: Option<u32> }
    -> AgentRuns, "agent_logs"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentRuns {
    pub runs: Vec<AgentRun>,
}

operation! {
    /// Adds one with a `schedule` or an `at`.
    "agent_add", High, [Owner, Agent],
    AddAgent {
        name: String,
        /// May hold {{TIMESTAMP}}, {{TASK_ID}}, {{LOG_PATH}}, {{FILE_PATH}} and {{EVENT_TYPE}}.
        prompt: String,
        #[serde(flatten)]
        timing: Timing,
        #[serde(flatten)]
        work: Work,
    }
    -> BackgroundAgent, "agent"
}

operation! {
    /// Adds one that runs when a file or a folder's files change.
    "agent_watch", High, [Owner, Agent],
    AddWatchingAgent {
        name: String,
        prompt: String,
        path: String,
        #[serde(flatten)]
        watching: Watching,
        #[serde(flatten)]
        work: Work,
    }
    -> BackgroundAgent, "agent"
}

operation! {
    /// Changes what is given.
    "agent_update", High, [Owner, Agent],
    UpdateAgent {
        id: String,
        name: Option<String>,
        prompt: Option<String>,
        path: Option<String>,
        #[serde(flatten)]
        timing: Timing,
        #[serde(flatten)]
        watching: Watching,
        #[serde(flatten)]
        work: Work,
    }
    -> BackgroundAgent, "agent"
}

operation! {
    /// Stops it and deletes it with its history.
    "agent_remove", High, [Owner, Agent],
    RemoveAgent { id: String }
    -> Done, "ok"
}

operation! {
    /// Lets it fire again.
    "agent_enable", High, [Owner, Agent],
    EnableAgent { id: String }
    -> BackgroundAgent, "agent"
}

operation! {
    /// Keeps it from firing.
    "agent_disable", Medium, [Owner, Agent],
    DisableAgent { id: String }
    -> BackgroundAgent, "agent"
}

operation! {
    /// Starts a run now.
    "agent_run", High, [Owner, Agent],
    RunAgent { id: String }
    -> BackgroundAgent, "agent"
}

operation! {
    /// Ends a background agent's run, which is not tried again.
    "agent_stop", Medium, [Owner],
    StopAgent { id: String }
    -> BackgroundAgent, "agent"
}

impl From<AddAgent> for UpdateAgent {
    fn from(AddAgent { name, prompt, timing, work }: AddAgent) -> Self {
        Self { name: Some(name), prompt: Some(prompt), timing, work, ..Self::default() }
    }
}

impl From<AddWatchingAgent> for UpdateAgent {
    fn from(AddWatchingAgent { name, prompt, path, watching, work }: AddWatchingAgent) -> Self {
        let (name, prompt, path) = (Some(name), Some(prompt), Some(path));
        Self { name, prompt, path, watching, work, ..Self::default() }
    }
}
