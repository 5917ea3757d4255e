//! A backlog of any length, a few screens at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{QueueRow, SpecRow};

/// Which specs a backlog pane lists. Ids are whole.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    All,
    /// Those that the graph runs.
    Graph(String),
    Queue(String),
}

operation! {
    /// Gives the specs around one place in a queue, or among all specs.
    "backlog_window", Read, [Owner],
    GetWindow {
        scope: Scope,
        /// Words that are each in a spec's code, name, status or group.
        #[serde(default)]
        filter: String,
        /// The whole id of the spec to centre on.
        spec_id: Option<String>,
        /// Failing that, a place counted from 0. Failing both, the first spec that is not done.
        place: Option<usize>,
        /// How many specs to give on each side, up to 500.
        reach: usize,
    }
    -> Window, "backlog_window"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The queues, then the graphs that have specs of their own.
    pub lists: Vec<List>,
    /// The one that was asked for, unless that is all specs.
    pub list: Option<List>,
    /// How many specs pass the filter.
    pub total: usize,
    /// The places among them of the one that it is centred on, and of the first of `rows`.
    pub centre: usize,
    pub first: usize,
    pub rows: Vec<Listed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct List {
    #[serde(flatten)]
    pub queue: QueueRow,
    /// It is a graph's own, and goes with that.
    pub own: bool,
    /// The graph that drains it, or else the last that did.
    pub graph_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    #[serde(flatten)]
    pub spec: SpecRow,
    pub group: Option<String>,
    /// The graph that last worked on it.
    pub graph_id: Option<String>,
    pub parked: bool,
    /// It is in some queue.
    pub queued: bool,
}

operation! {
    /// Counts the specs that are neither completed nor skipped.
    "backlog_size", Read, [Owner],
    CountBacklog {}
    -> BacklogSize, "backlog_size"
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct BacklogSize {
    pub open: u32,
}

words! {
    #[derive(Default)]
    Shift {
        #[default]
        Up = "up",
        Down = "down",
        /// Ahead of all that have yet to run.
        Next = "next",
    }
}

operation! {
    /// Moves a spec one step. It hops over a group, and at the edge of its own takes that along.
    "queue_shift_spec", Low, [Owner],
    ShiftInQueue { queue_id: String, spec_id: String, shift: Shift }
    -> QueueRow, "queue_saved"
}
