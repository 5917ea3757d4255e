//! Reading what agents have changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whose changes a diff shows. Ids are whole.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Spec {
        graph_id: String,
        spec_id: String,
    },
    /// Also a run's whole branch, by its graph's id.
    Sandbox(String),
    Session(String),
}
