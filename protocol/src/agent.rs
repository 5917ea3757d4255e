//! Agents in sessions: seeing them, prompting them, and going back to their conversations.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;
use crate::session::{Session, SessionStatus, Spawned};

operation! {
    /// Says which sessions this client's person can see now: none while its window has no focus.
    /// What happens in those is never `unseen`.
    "watching", Read, [Owner, Device],
    Watching { ids: Vec<String> }
    -> Done, "ok"
}

operation! {
    /// Submits a prompt to an agent exactly once. It waits while the agent is busy, asks something
    /// or holds a person's draft, and is answered once the agent has taken it.
    "prompt", High, [Owner, Device, Guest],
    Prompt {
        id: String,
        text: String,
        /// Not before this RFC 3339 time. The answer then comes as soon as the prompt is queued.
        #[schemars(with = "Option<String>")]
        at: Option<Timestamp>,
    }
    -> Done, "ok"
}

operation! {
    /// Has an agent that hit a usage limit go on at the reset, unless it has by then. In a limit
    /// menu it picks the option that waits, and refuses if there is none.
    "session_continue", High, [Owner, Device],
    ContinueAfterLimit {
        id: String,
        /// The prompt, in place of `continue`.
        text: Option<String>,
        /// In place of the time that the agent gave, as RFC 3339.
        #[schemars(with = "Option<String>")]
        at: Option<Timestamp>,
    }
    -> Continuing, "continuing"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Continuing {
    pub at: Option<Timestamp>,
    /// The agent goes on unasked, so nothing will be sent.
    pub by_itself: bool,
}

operation! {
    /// Drops the prompts that wait for a session.
    "prompt_cancel", Low, [Owner, Device],
    CancelPrompts { id: String }
    -> Done, "ok"
}

operation! {
    /// Lists the 50 newest ended agent sessions that can be resumed.
    "resumable_list", Read, [Owner, Device],
    ListResumable {}
    -> Resumables, "resumable"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resumables {
    pub sessions: Vec<Resumable>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resumable {
    pub id: String,
    pub name: String,
    pub cli: String,
    pub workdir: String,
    pub started_at: Timestamp,
    /// Its conversation is known by id.
    pub has_conversation: bool,
}

operation! {
    /// Starts an ended agent again on its conversation, under the same id and name, or runs a
    /// session's `offer`. For any other that is live, it does nothing.
    "session_resume", High, [Owner, Device],
    Resume { id: String }
    -> Spawned, "spawned"
}

operation! {
    /// Gives an agent's status, from one of its hooks. It counts unless the agent uses OSC 7501.
    "session_signal", Low, [Owner, Agent],
    SignalStatus {
        id: String,
        status: SessionStatus,
        /// What it asks for, or why it failed.
        detail: Option<String>,
        /// The id by which its conversation can be resumed.
        conversation: Option<String>,
    }
    -> Done, "ok"
}

operation! {
    /// Submits a prompt to an agent exactly once, as soon as it is ready for one. A failure says
    /// `not submitted`, and nothing is sent later. Over MCP it waits 25 seconds for a busy agent.
    "session_prompt", High, [Owner, Agent, Device],
    PromptSession {
        /// The session's name or id.
        id: String,
        text: String,
        /// Also waits until the turn ends: over MCP, for 50 seconds in all.
        #[serde(default)]
        wait: bool,
        timeout_secs: Option<u32>,
        /// When it was first asked. Asked again with this after a restart, it is still typed once.
        #[schemars(skip)]
        asked_at: Option<Timestamp>,
    }
    -> Waited, "waited"
}

operation! {
    /// Waits for something to happen in a session. Over MCP it waits 50 seconds at most, so call
    /// it again while `timed_out` is true and the session's status is not `blocked`.
    "session_wait", Read, [Owner, Agent, Device],
    WaitForSession {
        /// The session's name or id.
        id: String,
        /// `idle` (ready for a prompt, with none waiting), `blocked`, `exit` or `text:<regex>`.
        #[serde(rename = "for")]
        condition: String,
        timeout_secs: Option<u32>,
        /// When it was first asked. Asked again with this after a restart, it misses no text.
        #[schemars(skip)]
        asked_at: Option<Timestamp>,
    }
    -> Waited, "waited"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Waited {
    pub timed_out: bool,
    pub session: Session,
}

operation! {
    /// Starts another coding agent in a session of its own, with its approval prompts on. Give it
    /// work with `session_prompt`. By default, 8 sessions that agents started may run at once.
    "session_launch", High, [Owner, Agent],
    StartAgent {
        /// Such as claude, codex, opencode or gemini.
        cli: String,
        model: Option<String>,
        name: Option<String>,
        /// An absolute path. By default, the caller's folder.
        workdir: Option<String>,
        /// Gives it a git worktree and a branch of its own.
        #[serde(default)]
        worktree: bool,
    }
    -> Spawned, "spawned"
}
