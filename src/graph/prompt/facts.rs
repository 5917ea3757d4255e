//! The values behind a node's markers and variables.

use canopy_protocol::graph::{NodeDocument, NodeKind};
use serde_json::Value;

use crate::backlog::Spec;
use crate::graph::machine::Machine;
use crate::graph::store::flights::OpenRun;
use crate::graph::store::graphs::Record;

const MAX_FEEDBACK_BYTES: usize = 16 << 10;

/// The markers that every node also gets as variables.
const EXPORTED: &[&str] = &[
    "graph_id",
    "graph_name",
    "workdir",
    "node_id",
    "node_name",
    "node_member",
    "node_run_id",
    "spec_id",
    "spec_name",
    "spec_code",
    "spec_type",
    "spec_scope",
    "spec_commit_message",
    "spec_start_head",
    "spec_committed_head",
    "trigger_path",
    "trigger_event",
];

pub struct Facts<'a> {
    pub graph: &'a Record,
    pub spec: Option<&'a Spec>,
    pub machine: &'a Machine,
    pub run: &'a OpenRun,
}

pub fn variable_of(marker: &str) -> String {
    format!("CANOPY_{}", marker.to_uppercase())
}

impl Facts<'_> {
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        EXPORTED.iter().map(|marker| (variable_of(marker), self.value(marker)))
    }

    /// What is unknown is empty.
    pub fn value(&self, marker: &str) -> String {
        let (spec, start) = (self.spec, self.machine.start.as_ref());
        let (firing, node) = (self.graph.course.firing.as_ref(), &self.machine.node);
        let value = match marker {
            "graph_id" => Some(self.graph.id.clone()),
            "graph_name" => Some(self.graph.name().into()),
            "workdir" => Some(self.graph.folder().display().to_string()),
            "node" | "node_name" => Some(node.clone()),
            "node_id" => self.nodes().find(|it| it.name == *node).map(|it| it.id.clone()),
            "node_member" => self.run.dispatch.member().map(|member| member.to_string()),
            "run_id" | "node_run_id" => Some(self.run.id.clone()),
            "trigger_event" => firing.map(|firing| firing.event.clone()),
            "trigger_path" => {
                firing.and_then(|it| it.path.as_ref()).map(|it| it.display().to_string())
            }
            "spec_id" => spec.map(|spec| spec.id.clone()),
            "spec_name" => spec.map(|spec| spec.name.clone()),
            "spec_content" => spec.map(|spec| spec.description.clone()),
            "spec_code" => spec.and_then(|spec| spec.code.clone()),
            "spec_type" => spec.and_then(|spec| spec.spec_type.clone()),
            "spec_scope" => spec.and_then(|spec| spec.spec_scope.clone()),
            "spec_commit_message" => spec.and_then(Spec::typed_message),
            "spec_start_head" => start.map(|start| start.head.clone()),
            "spec_start_dirty" => start.map(|start| start.dirty_paths.to_string()),
            "spec_committed_head" => self.machine.committed_head.clone(),
            "previous_feedback" | "previous_output" => {
                Some(as_feedback(self.machine.feedback.as_ref()))
            }
            _ => None,
        };
        value.unwrap_or_default()
    }

    /// The node whose note, most often a plan, every agent is shown.
    pub fn first_agent(&self) -> Option<String> {
        let agents =
            self.nodes().filter(|it| matches!(it.kind, NodeKind::Agent | NodeKind::Ensemble));
        agents.min_by_key(|node| node.position).map(|node| node.name.clone())
    }

    fn nodes(&self) -> impl Iterator<Item = &NodeDocument> {
        self.spec.into_iter().flat_map(|spec| self.graph.definition.nodes_for(&spec.id))
    }
}

/// Pretty JSON. A long one loses its middle.
pub fn as_feedback(output: Option<&Value>) -> String {
    let Some(output) = output else { return "(none)".into() };
    let text = format!("{output:#}");
    if text.len() <= MAX_FEEDBACK_BYTES {
        return text;
    }
    let start = text.floor_char_boundary(MAX_FEEDBACK_BYTES / 4);
    let end = text.ceil_char_boundary(text.len() - MAX_FEEDBACK_BYTES / 4 * 3);
    format!("{}\n[{} bytes left out]\n{}", &text[..start], end - start, &text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_feedback_keeps_both_ends() {
        let text = as_feedback(Some(&format!("first{}last", "é".repeat(20_000)).into()));
        assert!(text.starts_with("\"first") && text.ends_with("last\""));
        assert!(text.contains(" bytes left out]") && text.len() < MAX_FEEDBACK_BYTES + 40);
    }
}
