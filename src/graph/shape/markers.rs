//! Which `{{markers}}` each kind of text may hold.

use std::collections::BTreeSet;

use canopy_protocol::Error;

use super::{Fault, Node, nearest};
use crate::graph::template::Template;

/// What `{{output:<node>}}` starts with.
pub const OUTPUT_MARKER: &str = "output:";

const MAX_LISTED: usize = 20;

const PROMPT_MARKERS: &[&str] = &[
    "graph_name",
    "workdir",
    "spec_id",
    "spec_name",
    "spec_content",
    "spec_code",
    "spec_type",
    "spec_scope",
    "spec_commit_message",
    "node",
    "node_id",
    "run_id",
    "previous_feedback",
    "previous_output",
    "trigger_path",
    "trigger_event",
];

const COMMAND_MARKERS: &[&str] = &[
    "graph_name",
    "workdir",
    "spec_id",
    "spec_name",
    "spec_start_head",
    "spec_start_dirty",
    "spec_committed_head",
    "trigger_path",
    "trigger_event",
];

/// Paths start inside the config.
pub(super) fn faults(node: &Node, is_node: impl Fn(&str) -> bool) -> Vec<Fault> {
    if let Node::Check(check) = node {
        let messages = unknown(check.command.markers(), COMMAND_MARKERS).into_iter();
        return messages
            .chain(check.command.command_fault())
            .map(|message| Fault::new("command", message))
            .collect();
    }
    let of_prompt = |(path, prompt): &(String, Template)| {
        let messages = unknown_in_prompt(prompt, &is_node).into_iter();
        messages.map(|message| Fault::new(path, message)).collect::<Vec<_>>()
    };
    node.prompts().iter().flat_map(of_prompt).collect()
}

/// `is_node` tells whether the graph has a node of some name.
pub fn check_prompt(
    place: &str,
    prompt: &Template,
    is_node: impl Fn(&str) -> bool,
) -> Result<(), Error> {
    let first = unknown_in_prompt(prompt, is_node).into_iter().next();
    first.map_or(Ok(()), |message| Err(Error::bad_request(format!("{place}: {message}"))))
}

/// A sentence for each marker that a prompt may not hold.
pub fn unknown_in_prompt(prompt: &Template, is_node: impl Fn(&str) -> bool) -> Vec<String> {
    let markers = prompt.markers().filter(|marker| !output_target(marker).is_some_and(&is_node));
    unknown(markers, PROMPT_MARKERS)
}

/// The node that an `output:` marker names. An ensemble also goes by its join's name.
pub fn output_target(marker: &str) -> Option<&str> {
    marker.strip_prefix(OUTPUT_MARKER).map(|name| super::without_join(name.trim()))
}

fn unknown<'a>(markers: impl Iterator<Item = &'a str>, known: &[&str]) -> Vec<String> {
    let unknown: BTreeSet<_> = markers.filter(|marker| !known.contains(marker)).collect();
    let explain = |marker: &str| {
        let advice = match (output_target(marker), nearest(marker, known.iter().copied())) {
            (Some(node), _) if known == PROMPT_MARKERS => format!("add a node `{node:.80}`"),
            (_, Some(meant)) if meant.len() < marker.len() + 3 => format!("write {{{{{meant}}}}}"),
            _ => format!("use one of {}", known.join(", ")),
        };
        format!(
            "unknown marker {{{{{marker:.80}}}}}; put a backslash before it to keep it as text, \
             or {advice}"
        )
    };
    unknown.into_iter().take(MAX_LISTED).map(explain).collect()
}
