//! Conversations with Canopy itself. Wherever a request has an `id`, a unique prefix of a thread's
//! id does too, and so does the id of the session that it was escalated to.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Done;
use crate::graph::Spend;

/// Of a message, or a reason to escalate.
pub const MAX_MESSAGE_BYTES: usize = 64 << 10;

words! {
    #[derive(Default)]
    Tier {
        /// A headless agent that has Canopy's tools, and no shell or file tools.
        #[default]
        A = "tier_a",
        /// A full agent session, which now gets the thread's messages.
        B = "tier_b",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub thread_id: String,
    /// The full session at `tier_b`. Until then, the same as `threadId`.
    pub session_id: String,
    pub tier: Tier,
    /// The folder of the project that it is about. With none, it is about the whole machine.
    pub project_context_id: Option<String>,
    pub title: String,
    pub harness: String,
    pub model: Option<String>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    /// The turn that is under way.
    pub running_turn_id: Option<String>,
    /// Messages that wait for that turn to end.
    pub waiting_turns: u32,
    /// The `seq` of its newest row, or 0.
    pub last_seq: u64,
    /// What its turns that have ended took, as their harness told. Its full session is not counted.
    #[serde(default)]
    pub spend: Spend,
}

/// One thing that happened in a thread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadRow {
    /// Counts from 1 in each thread, with no gaps.
    pub seq: u64,
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// Absent from what belongs to no turn, such as a change of project.
    pub turn_id: Option<String>,
    #[serde(flatten)]
    pub body: RowBody,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum RowBody {
    /// Written when it is sent, which may be before its turn starts.
    UserMessage {
        text: String,
    },
    /// Comes again when an answer from the inbox reopens the turn.
    TurnStarted,
    /// A whole paragraph or more, in Markdown.
    AgentText {
        text: String,
    },
    ToolCallStarted {
        tool_call_id: String,
        tool_name: String,
        arguments: Value,
    },
    /// `text` is the start of the result, or of the error.
    ToolCallEnded {
        tool_call_id: String,
        tool_name: String,
        ok: bool,
        text: String,
    },
    /// Canopy's own words, such as why the thread is escalated.
    Narration {
        text: String,
    },
    /// The turn waits for the inbox's item `requestId`.
    ConsentParked {
        request_id: String,
        title: String,
    },
    /// That item has left the inbox.
    ConsentResolved {
        request_id: String,
    },
    /// The thread is now at `tier_b`.
    Escalated {
        deep_session_id: String,
    },
    TurnEnded,
    /// It was stopped or interrupted, or the harness failed.
    TurnFailed {
        error: String,
    },
}

impl RowBody {
    pub fn ends_turn(&self) -> bool {
        matches!(self, Self::TurnEnded | Self::TurnFailed { .. })
    }
}

operation! {
    /// Starts a thread.
    "thread_create", Low, [Owner],
    CreateThread {
        /// By default, the start of its first message.
        title: Option<String>,
        /// By default, the first installed one that can run with no shell or file tools.
        harness: Option<String>,
        model: Option<String>,
        /// An absolute path in the project that it is about.
        project: Option<String>,
    }
    -> Thread, "thread"
}

operation! {
    /// Lists the threads, the one that was last active first.
    "thread_list", Read, [Owner],
    ListThreads {}
    -> Threads, "threads"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Threads {
    pub threads: Vec<Thread>,
}

operation! {
    /// Gives one thread.
    "thread_get", Read, [Owner],
    GetThread { id: String }
    -> Thread, "thread"
}

operation! {
    /// Stops a thread and forgets it. A session that it was escalated to runs on.
    "thread_delete", High, [Owner],
    DeleteThread { id: String }
    -> Done, "ok"
}

operation! {
    /// Sends a message, and is answered once that is stored. Its turn follows any that is under
    /// way. At `tier_b` it becomes a prompt of the session, and its turn ends there.
    "thread_send", Medium, [Owner],
    SendTurn { id: String, message: String }
    -> TurnAccepted, "thread_turn"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnAccepted {
    pub thread_id: String,
    pub turn_id: String,
    /// Of the message's own row.
    pub seq: u64,
}

operation! {
    /// Stops the turn that is under way, and drops those that wait.
    "thread_stop", Low, [Owner],
    StopTurn { id: String }
    -> Thread, "thread"
}

operation! {
    /// Points a thread at a project, or with none at the whole machine.
    "thread_project", Low, [Owner],
    SetThreadProject {
        id: String,
        /// An absolute path in the project.
        project: Option<String>,
    }
    -> Thread, "thread"
}

operation! {
    /// Gives a thread's rows in order. Later ones come as `thread_row` events.
    "thread_rows", Read, [Owner],
    ReadThread {
        id: String,
        /// Only those with a greater `seq`.
        #[serde(default)]
        after: u64,
        /// 500 by default and at most.
        limit: Option<u32>,
        /// If there are none yet, waits this long for one: 60 at most.
        wait_secs: Option<u32>,
    }
    -> ThreadRows, "thread_rows"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ThreadRows {
    /// More rows follow these if its `lastSeq` is greater than theirs.
    pub thread: Thread,
    pub rows: Vec<ThreadRow>,
}

/// How a full session is started. Every field has a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SessionLaunch {
    /// By default, the thread's.
    pub harness: Option<String>,
    /// By default the thread's, if the harness is too.
    pub model: Option<String>,
    /// An absolute path. By default the thread's project, or else a new empty folder.
    pub folder: Option<String>,
    /// Gives it a git worktree and a branch of its own.
    pub worktree: bool,
}

operation! {
    /// Tells the reason in the thread, then opens a full agent session with the conversation so
    /// far. The same key gives the same session again, and is `busy` with any other request.
    "thread_escalate", High, [Owner],
    EscalateThread {
        id: String,
        /// Why the task needs a shell or files.
        reason: String,
        idempotency_key: String,
        #[serde(default)]
        launch: SessionLaunch,
        /// The session's name.
        title: Option<String>,
    }
    -> Escalation, "escalation"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Escalation {
    pub deep_session_id: String,
    /// The `threadId` of that session's asks, which every request about a thread takes too.
    pub deep_thread_id: String,
    /// As it now stands.
    pub thread: Thread,
}

operation! {
    /// Starts a thread at `tier_b`, with its full agent session. The key works as in escalating.
    "thread_session_create", High, [Owner],
    CreateThreadSession {
        idempotency_key: String,
        #[serde(default)]
        launch: SessionLaunch,
        title: Option<String>,
    }
    -> Thread, "thread"
}

operation! {
    /// Asks the user to move this conversation to a full agent session, which has a shell and
    /// files. Call it when the task needs those. If they allow it, end your turn.
    "escalate", High, [Agent],
    ProposeEscalation {
        /// Why the task needs a shell or files.
        reason: String,
        /// An absolute path to work in. By default, the thread's project.
        folder: Option<String>,
        /// Gives the session a git worktree and a branch of its own.
        #[serde(default)]
        worktree: bool,
    }
    -> Escalation, "escalation"
}
