//! A graph as a mermaid flowchart.

use canopy_protocol::graph::{Condition, NodeKind};

use super::tidy;
use crate::documents::reading::Bundle;
use crate::graph::shape::Node;

pub fn mermaid(bundle: &Bundle) -> String {
    let document = tidy(bundle).document;
    let mut lines = vec!["flowchart LR".to_owned()];
    for (node, number) in document.nodes.iter().zip(1..) {
        let mut label = escaped(&node.name);
        if let Ok(Node::Ensemble(ensemble, shared)) = Node::parse(node, |_| true) {
            let who = shared.crew.unwrap_or(ensemble.members.len().to_string());
            label += &format!("<br>{} of {}", ensemble.kind, escaped(&who));
        }
        let (open, close) = match node.kind {
            NodeKind::Agent => ("(", ")"),
            NodeKind::Check => ("[", "]"),
            NodeKind::Gate => ("{{", "}}"),
            NodeKind::Router => ("{", "}"),
            NodeKind::Commit => ("[(", ")]"),
            NodeKind::Ensemble => ("[[", "]]"),
        };
        lines.push(format!("    n{number}{open}\"{label}\"{close}"));
    }
    let number = |name: &str| document.nodes.iter().take_while(|it| it.name != name).count() + 1;
    for edge in &document.edges {
        let is_setback = matches!(edge.condition, Condition::Fail | Condition::Error);
        let arrow = if is_setback { "-.->" } else { "-->" };
        let (from, to) = (number(&edge.from_node), number(&edge.to_node));
        lines.push(format!("    n{from} {arrow}|\"{}\"| n{to}", escaped(edge.condition.as_str())));
    }
    lines.join("\n") + "\n"
}

/// No name can end its label, or be read as HTML or Markdown.
fn escaped(text: &str) -> String {
    let escape = |it: char| match it.is_alphanumeric() || " -_.,/()".contains(it) {
        true => it.to_string(),
        false => format!("#{};", u32::from(it)),
    };
    text.chars().map(escape).collect()
}
