//! Agents in sessions: seeing them, prompting them, and going back to their conversations.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;
use crate::session::{SessionStatus, Spawned};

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
    "prompt", High, [Owner, Device],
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
    /// Starts an ended agent again on its conversation, under the same id and name.
    /// For one that is live, it does nothing.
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
