//! Files that agents and people pass to each other: a shelf for each session, and the host's.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

words! {
    #[derive(Default)]
    Sender {
        #[default]
        User = "user",
        Agent = "agent",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ShelfItem {
    pub file_id: String,
    /// None on the host's shelf.
    pub session_id: Option<String>,
    pub name: String,
    pub mime: String,
    pub size: u64,
    pub caption: Option<String>,
    pub from: Sender,
    pub created_at: Timestamp,
}
