//! The actions of the graph editor.

use super::Action::{self, InGraphEditor};
use GraphEditorAction::*;

table! {
    GraphEditorAction:
    Left "left", "left", "Go to the node on the left";
    Right "right", "right", "Go to the node on the right";
    Next "next", "next", "Go to the next node with a problem; while wiring, to the next result";
    Add "add-node", "add", "Add a node or an ensemble beside this one";
    Edit "edit-node", "edit", "Edit this node; while wiring, lead the edge here";
    Members "edit-members", "members", "Edit this ensemble's members and their own prompts";
    Rename "rename-node", "rename", "Rename this node, wherever the graph names it";
    Delete "delete-node", "delete", "Delete this node; while wiring, take the edge away";
    Wire "wire", "wire", "Choose where each result of this node leads";
    Entry "set-entry", "start here", "Have specs start at this node";
    Undo "undo", "undo", "Take back your last edit";
    Redo "redo", "redo", "Make again the edit that you took back";
    Settings "graph-settings", "settings", "Edit what belongs to the whole graph";
    Toml "edit-toml", "TOML", "Edit the whole graph as TOML in your editor";
    Problems "problems", "problems", "Read every fault and warning in full";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InGraphEditor(Edit),
    InGraphEditor(Add),
    InGraphEditor(Wire),
    InGraphEditor(Delete),
    InGraphEditor(Undo),
    InGraphEditor(Toml),
    InGraphEditor(Members),
    InGraphEditor(Redo),
    InGraphEditor(Settings),
    InGraphEditor(Rename),
    InGraphEditor(Entry),
];
