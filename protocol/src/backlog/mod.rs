//! Specs, their notes, and queues. Wherever a request names a spec or a queue, its id, its name or
//! a unique id prefix will do, and for a spec also its code.

mod window;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::window::*;
use crate::Done;
use crate::graph::SpecStatus;

impl SpecStatus {
    /// Nothing is left to do, and the specs that come after it may go ahead.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Completed | Self::Skipped)
    }
}

/// A spec without its body.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecRow {
    pub id: String,
    pub code: Option<String>,
    pub name: String,
    pub status: SpecStatus,
    /// How many of its executions have failed.
    pub attempts: u32,
    pub workdir: Option<String>,
    pub spec_type: Option<String>,
    pub spec_scope: Option<String>,
    /// It waits until each of these is completed or skipped.
    pub after: Vec<SpecLink>,
    pub commit: Option<String>,
    /// Why it failed.
    pub blocker: Option<String>,
    /// Why its status was set by hand.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecLink {
    pub id: String,
    pub code: Option<String>,
    pub name: String,
    pub status: SpecStatus,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecDetail {
    #[serde(flatten)]
    pub spec: SpecRow,
    pub description: String,
    pub commit_message: Option<String>,
    /// The file, checklist item or issue that it was read from.
    pub origin: Option<String>,
    pub queues: Vec<Membership>,
    /// By every graph that has worked on it.
    #[serde(default)]
    pub spend: crate::graph::Spend,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub screenshots: Vec<crate::graph::Screenshot>,
}

/// A queue that a spec is in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    pub id: String,
    pub name: String,
    pub group: Option<String>,
}

operation! {
    /// Lists specs, oldest first, without their bodies.
    "spec_list", Read, [Owner, Agent],
    ListSpecs { workdir: Option<String>, status: Option<SpecStatus>, spec_type: Option<String> }
    -> Specs, "specs"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Specs {
    pub specs: Vec<SpecRow>,
}

operation! {
    /// Gives a spec with its body. A graph node's own is the default.
    "spec_get", Read, [Owner, Agent],
    GetSpec { spec_id: Option<String> }
    -> SpecDetail, "spec"
}

operation! {
    /// Gives one section of a spec, by its tag or heading.
    "spec_section_get", Read, [Owner, Agent],
    GetSection { spec_id: Option<String>, section: String }
    -> SpecSection, "spec_section"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecSection {
    pub spec_id: String,
    pub section: String,
    pub content: String,
}

operation! {
    /// Gives a spec's notes in full. A graph node's own spec is the default.
    "spec_notes_get", Read, [Owner, Agent],
    GetNotes { spec_id: Option<String> }
    -> Notes, "spec_notes"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    pub spec_id: String,
    /// Oldest first.
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// A node's name, or `operator`.
    pub owner: String,
    pub body: String,
    pub updated_at: Timestamp,
}

operation! {
    /// Makes a spec: one task for a graph. It runs once it is in a queue.
    "spec_create", Low, [Owner, Agent],
    CreateSpec {
        /// A title. `fix(ui): subject` also sets the type and scope.
        name: String,
        /// Markdown, or <spec> holding <objective>, <functional_requirements> and <guidelines>.
        description: String,
        workdir: Option<String>,
        /// A Conventional Commits type.
        spec_type: Option<String>,
        spec_scope: Option<String>,
        /// Specs that must be done first.
        #[serde(default)]
        after: Vec<String>,
        /// Also adds it to this queue.
        queue_id: Option<String>,
        group: Option<String>,
    }
    -> SpecRow, "spec_saved"
}

operation! {
    /// Changes the given fields of a spec. An empty type, scope or `after` clears it.
    "spec_update", Low, [Owner, Agent],
    UpdateSpec {
        spec_id: String,
        name: Option<String>,
        description: Option<String>,
        workdir: Option<String>,
        spec_type: Option<String>,
        spec_scope: Option<String>,
        after: Option<Vec<String>>,
    }
    -> SpecRow, "spec_saved"
}

operation! {
    /// Deletes a spec with its notes.
    "spec_delete", Medium, [Owner, Agent],
    DeleteSpec { spec_id: String }
    -> SpecRow, "spec_deleted"
}

operation! {
    /// Completes, skips or reopens a spec by hand.
    "spec_set_status", Low, [Owner, Agent],
    SetSpecStatus {
        spec_id: String,
        /// completed, skipped or pending.
        status: String,
        reason: String,
    }
    -> SpecRow, "spec_saved"
}

operation! {
    /// Leaves a note on a spec for later nodes, replacing your last. A graph node needs no ids.
    "spec_note_write", Low, [Owner, Agent],
    WriteNote {
        /// 2,500 characters at most.
        body: String,
        run_id: Option<String>,
        spec_id: Option<String>,
    }
    -> NoteWritten, "spec_note"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NoteWritten {
    pub spec_id: String,
    pub owner: String,
    pub chars: usize,
}

operation! {
    /// Makes specs from Markdown files, checklists and `gh issue list` JSON. A refusal leaves
    /// nothing made, and a second import makes no duplicates.
    "spec_import", Low, [Owner],
    ImportSpecs {
        /// The folder that the paths start from. Its checkout is the specs' workdir.
        workdir: String,
        paths: Vec<String>,
        /// The contents of files that have no path, such as a pipe.
        #[serde(default)]
        piped: Vec<String>,
        /// It is made if there is none of that name.
        queue_id: Option<String>,
    }
    -> Imported, "specs_imported"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub specs: Vec<ImportedSpec>,
    /// What was passed over or decided, a sentence each.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportedSpec {
    #[serde(flatten)]
    pub spec: SpecRow,
    pub outcome: ImportOutcome,
}

words! {
    ImportOutcome { Created = "created", Updated = "updated", Unchanged = "unchanged" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueueRow {
    pub id: String,
    pub name: String,
    /// How many members are completed or skipped.
    pub done: u32,
    pub total: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueueDetail {
    #[serde(flatten)]
    pub queue: QueueRow,
    /// In order.
    pub specs: Vec<QueueMember>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueueMember {
    #[serde(flatten)]
    pub spec: SpecRow,
    pub group: Option<String>,
}

operation! {
    /// Makes an empty queue of specs, which any graph can drain.
    "queue_create", Low, [Owner, Agent],
    CreateQueue { name: String }
    -> QueueRow, "queue_saved"
}

operation! {
    /// Lists the queues.
    "queue_list", Read, [Owner, Agent],
    ListQueues {}
    -> Queues, "queues"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Queues {
    pub queues: Vec<QueueRow>,
}

operation! {
    /// Gives a queue's specs in order.
    "queue_get", Read, [Owner, Agent],
    GetQueue { queue_id: Option<String> }
    -> QueueDetail, "queue"
}

operation! {
    /// Adds a spec to a queue, at the end or behind its group.
    "queue_add_spec", Low, [Owner, Agent],
    AddToQueue {
        /// For a graph node, its graph's by default.
        queue_id: Option<String>,
        spec_id: String,
        /// Specs of one group run in a row and share a warm session.
        group: Option<String>,
    }
    -> QueueRow, "queue_saved"
}

operation! {
    /// Moves a queued spec into a group, or with none out of its group.
    "queue_set_group", Low, [Owner, Agent],
    SetGroup { queue_id: String, spec_id: String, group: Option<String> }
    -> QueueRow, "queue_saved"
}

operation! {
    /// Takes a spec out of a queue. The spec stays.
    "queue_remove_spec", Low, [Owner, Agent],
    RemoveFromQueue { queue_id: String, spec_id: String }
    -> QueueRow, "queue_saved"
}

operation! {
    /// Orders a queue. Pending specs that are not named go last. No group may be split.
    "queue_reorder", Low, [Owner, Agent],
    ReorderQueue { queue_id: String, spec_ids: Vec<String> }
    -> QueueRow, "queue_saved"
}

operation! {
    /// Moves a spec to a place in its queue, counted from 1. No group may be split.
    "queue_move_spec", Low, [Owner],
    MoveInQueue { queue_id: String, spec_id: String, position: usize }
    -> QueueRow, "queue_saved"
}

operation! {
    /// Deletes a queue that no graph refers to. Its specs stay.
    "queue_delete", Medium, [Owner],
    DeleteQueue { queue_id: String }
    -> Done, "ok"
}
