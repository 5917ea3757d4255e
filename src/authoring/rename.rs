//! Renaming a node wherever its document names it.

use std::sync::LazyLock;

use canopy_protocol::graph::{GraphDocument, NodeDocument};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::graph::shape::{OUTPUT_MARKER, output_target, without_join};

/// An escaped opening is matched first, so that what follows it stays text.
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\\\{\{|\{\{(.*?)\}\}").expect("the pattern is sound"));

pub fn node(document: &mut GraphDocument, old: &str, new: &str) {
    for node in &mut document.nodes {
        prompts(node).for_each(|prompt| *prompt = in_prompt(prompt, old, new));
    }
    let ends = document.edges.iter_mut().flat_map(|edge| [&mut edge.from_node, &mut edge.to_node]);
    let names = document.nodes.iter_mut().map(|node| &mut node.name);
    for name in names.chain(ends).chain(&mut document.infra_node).filter(|name| *name == old) {
        *name = new.into();
    }
}

pub fn reads_output(node: &NodeDocument, name: &str) -> bool {
    let reads = |prompt: &mut String| MARKER.captures_iter(prompt).any(|it| names(&it, name));
    prompts(&mut node.clone()).any(reads)
}

fn prompts(node: &mut NodeDocument) -> impl Iterator<Item = &mut String> {
    let values = node.config.iter_mut().flat_map(|(key, value)| match (key.as_str(), value) {
        ("prompt_template" | "resume_prompt", prompt) => vec![prompt],
        ("members", Value::Array(members)) => {
            members.iter_mut().filter_map(|member| member.get_mut("prompt_override")).collect()
        }
        _ => Vec::new(),
    });
    values.filter_map(|value| if let Value::String(text) = value { Some(text) } else { None })
}

fn names(found: &Captures, name: &str) -> bool {
    found.get(1).and_then(|marker| output_target(marker.as_str().trim())) == Some(name)
}

fn in_prompt(prompt: &str, old: &str, new: &str) -> String {
    let renamed = MARKER.replace_all(prompt, |found: &Captures| {
        if !names(found, old) {
            return found[0].to_owned();
        }
        let marker = found[1].trim();
        let join = &marker[without_join(marker).len()..];
        format!("{{{{{OUTPUT_MARKER}{new}{join}}}}}")
    });
    renamed.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_markers_of_that_node_are_renamed() {
        let prompt = r"{{ output: a }} {{output:a (quorum)}} \{{output:a}} {{output:ab}} output:a";
        let renamed = r"{{output:$1}} {{output:$1 (quorum)}} \{{output:a}} {{output:ab}} output:a";
        assert_eq!(in_prompt(prompt, "a", "$1"), renamed);
    }
}
