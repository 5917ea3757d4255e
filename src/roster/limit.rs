//! Reads what a harness said when it could not work.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: TroubleKind,
    /// As the harness gave it, with no margin.
    pub resets_at: Option<Timestamp>,
    /// The harness's own sentence.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    /// A usage limit, which lifts by itself.
    Wait,
    /// A rate limit or an overload, which passes within minutes.
    Retry,
    Pay,
    Network,
    Login,
}
