//! What a node is told: an agent's prompt, and the values behind markers and variables.

use std::collections::BTreeMap;

use serde_json::Value;

use super::machine::{Cause, Machine};
use super::shape::{Agent, OUTPUT_MARKER};
use super::store::graphs::Record;
use super::template::Template;
use crate::backlog::Spec;

const MAX_FEEDBACK_BYTES: usize = 16 << 10;
const FEEDBACK_MARKER: &str = "previous_feedback";

/// The markers that every node also gets as variables.
const EXPORTED: &[&str] = &[
    "graph_id",
    "graph_name",
    "workdir",
    "node_id",
    "spec_id",
    "spec_name",
    "spec_code",
    "spec_type",
    "spec_scope",
    "spec_commit_message",
    "spec_start_head",
    "spec_start_dirty",
    "spec_committed_head",
];

pub struct Facts<'a> {
    pub graph: &'a Record,
    pub spec: Option<&'a Spec>,
    pub machine: &'a Machine,
    pub run_id: &'a str,
    /// By node name, for the `output:` markers in use.
    pub outputs: BTreeMap<String, Value>,
}

/// How an agent comes to its prompt.
pub struct Occasion {
    pub cause: Cause,
    /// The agent still has the conversation in which it was given the spec.
    pub warm: bool,
    pub must_not_commit: bool,
}

pub fn variable_of(marker: &str) -> String {
    format!("CANOPY_{}", marker.to_uppercase())
}

impl Facts<'_> {
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let exported = EXPORTED.iter().map(|marker| (variable_of(marker), self.value(marker)));
        exported.chain([("CANOPY_NODE_RUN_ID".into(), self.run_id.into())])
    }

    /// What is unknown is empty.
    fn value(&self, marker: &str) -> String {
        let (spec, start) = (self.spec, self.machine.start.as_ref());
        let value = match marker {
            "graph_id" => Some(self.graph.id.clone()),
            "graph_name" => Some(self.graph.name().into()),
            "workdir" => Some(self.graph.folder().display().to_string()),
            "node" | "node_id" => Some(self.machine.node.clone()),
            "run_id" => Some(self.run_id.into()),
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
            FEEDBACK_MARKER => Some(as_feedback(self.machine.feedback.as_ref())),
            other => other.strip_prefix(OUTPUT_MARKER).map(|of| as_feedback(self.outputs.get(of))),
        };
        value.unwrap_or_default()
    }

    pub fn prompt(&self, agent: &Agent, occasion: Occasion) -> String {
        let Occasion { cause, warm, must_not_commit } = occasion;
        let fill = |template: &Template| template.render(|marker| self.value(marker));
        let built_in = |source| fill(&Template::parse(source));
        let mut sections = Vec::new();
        if cause == Cause::Reminder {
            sections.push(built_in(include_str!("prompts/report-required.md")));
        }
        let rights = if must_not_commit { include_str!("prompts/no-commits.md") } else { "" };
        sections.push(built_in(include_str!("prompts/context.md")) + rights);
        if cause == Cause::Continuation {
            sections.push(built_in(include_str!("prompts/continuation.md")));
        }
        let whole_spec = Template::parse("{{spec_content}}");
        // A spec may have been rewritten while its graph stood still, so a continuation repeats it.
        let task = match cause {
            Cause::Visit if warm => agent.resume_prompt.as_ref(),
            Cause::Reminder if warm => None,
            _ => Some(agent.prompt_template.as_ref().unwrap_or(&whole_spec)),
        };
        sections.extend(task.map(|task| format!("# [SPEC]\n{}\n", fill(task).trim_end())));
        let has_feedback = (warm && cause == Cause::Reminder)
            || task.is_some_and(|task| task.markers().any(|marker| marker == FEEDBACK_MARKER));
        if self.machine.feedback.is_some() && !has_feedback {
            sections.push(built_in(include_str!("prompts/feedback.md")));
        }
        sections.push(built_in(include_str!("prompts/reporting.md")));
        sections.join("\n")
    }
}

/// Pretty JSON. A long one loses its middle.
fn as_feedback(output: Option<&Value>) -> String {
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
