//! Which `{{markers}}` each kind of text may hold.

use canopy_protocol::Error;

use super::Node;
use crate::graph::template::Template;

/// What `{{output:<node>}}` starts with.
pub const OUTPUT_MARKER: &str = "output:";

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

pub(super) fn check(place: &str, node: &Node, is_node: impl Fn(&str) -> bool) -> Result<(), Error> {
    let mut prompts = Vec::new();
    prompts.extend(
        node.agent()
            .into_iter()
            .flat_map(|agent| agent.prompt_template.iter().chain(&agent.resume_prompt).cloned()),
    );
    match node {
        Node::Ensemble(ensemble, _) => {
            let overrides = ensemble.members.iter().filter_map(|it| it.prompt_override.as_deref());
            prompts.extend(overrides.map(Template::parse));
        }
        Node::Router(router) => prompts.extend(router.prompt_template.clone()),
        Node::Check(check) => {
            let unknown = check.command.markers().find(|it| !COMMAND_MARKERS.contains(it));
            return refuse(place, unknown, &COMMAND_MARKERS.join(", "));
        }
        _ => {}
    }
    prompts.iter().try_for_each(|prompt| check_prompt(place, prompt, &is_node))
}

/// `is_node` tells whether the graph has a node of some name.
pub fn check_prompt(
    place: &str,
    prompt: &Template,
    is_node: impl Fn(&str) -> bool,
) -> Result<(), Error> {
    let unknown = (prompt.markers())
        .filter(|marker| !output_target(marker).is_some_and(&is_node))
        .find(|marker| !PROMPT_MARKERS.contains(marker));
    refuse(place, unknown, &(PROMPT_MARKERS.join(", ") + ", output:<node>"))
}

/// The node that an `output:` marker names. An ensemble also goes by its join's name.
pub fn output_target(marker: &str) -> Option<&str> {
    marker.strip_prefix(OUTPUT_MARKER).map(|name| super::without_join(name.trim()))
}

fn refuse(place: &str, unknown: Option<&str>, known: &str) -> Result<(), Error> {
    unknown.map_or(Ok(()), |marker| {
        Err(Error::bad_request(format!(
            "{place} has the unknown marker {{{{{marker}}}}}; put a backslash before it to keep \
             it as text, or use one of {known}"
        )))
    })
}
