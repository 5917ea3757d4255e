//! Reaching a person who is away.

use serde::{Deserialize, Serialize};

use crate::Done;

operation! {
    /// Says that this client's person has just typed, where no session got the key.
    "typing", Read, [Owner, Device],
    Typing {}
    -> Done, "ok"
}

operation! {
    /// Sends a test message to the command and the webhook that are set, and waits for both.
    "notify_test", Low, [Owner],
    TestNotifying {}
    -> Tested, "notify_tested"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tested {
    pub channels: Vec<TestedChannel>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestedChannel {
    pub setting: String,
    /// Absent if it took the message.
    pub failure: Option<String>,
}
