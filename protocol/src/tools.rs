//! The MCP tools, for `canopy stdio`. Through a connection they get its client's environment.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Risk, Role};

operation! {
    /// Lists every request that this daemon takes.
    "operation_list", Read, [Owner],
    ListOperations {}
    -> Operations, "operations"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Operations {
    pub operations: Vec<Declared>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub name: String,
    /// Before the arguments and the caller are looked at.
    pub risk: Risk,
    pub callers: Vec<Role>,
    /// An agent's call of it would come before the gate.
    pub gated: bool,
}

operation! {
    /// Lists the MCP tools that the caller is shown.
    "tool_list", Read, [Owner, Agent],
    ListTools {}
    -> Tools, "tools"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tools {
    pub tools: Vec<Tool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
    pub read_only: bool,
}

operation! {
    /// Calls an MCP tool as an agent. The operation behind it has a risk and callers of its own.
    "tool_call", Read, [Owner, Agent],
    CallTool {
        name: String,
        #[serde(default)]
        arguments: Map<String, Value>,
        /// It was sent before and never answered, so it is refused unless twice does no harm.
        #[serde(default)]
        again: bool,
    }
    -> ToolCalled, "tool_called"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCalled {
    pub outcome: ToolOutcome,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolOutcome {
    Answered(Map<String, Value>),
    Refused(String),
    NoSuchTool(String),
}

/// In a reply's field `image`, it reaches an MCP client as image content.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub mime: String,
    pub base64: String,
}
