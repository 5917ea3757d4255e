use canopy_protocol::graph::{EdgeDocument, NodeDocument};
use serde_json::{Value, json};

use super::*;

/// Nodes are `(name, kind, config)`, and an edge reads `from condition to`.
pub fn document(nodes: &[(&str, &str, Value)], edges: &[&str]) -> GraphDocument {
    let nodes = nodes.iter().zip(1..).map(|((name, kind, config), position)| NodeDocument {
        id: String::new(),
        name: (*name).into(),
        kind: kind.parse().unwrap(),
        position,
        config: config.as_object().unwrap().clone(),
    });
    let edges = edges.iter().map(|edge| {
        let words: Vec<_> = edge.split(' ').collect();
        let condition = words[1].parse().unwrap();
        EdgeDocument::new(words[0], condition, words[2])
    });
    GraphDocument {
        name: "test".into(),
        nodes: nodes.collect(),
        edges: edges.collect(),
        ..GraphDocument::default()
    }
}

fn three(edges: &[&str]) -> Result<Shape, Error> {
    Shape::compile(&document(&["a", "b", "c"].map(|name| (name, "agent", json!({}))), edges))
}

#[test]
fn a_bad_config_is_refused_by_name() {
    for (kind, config, expected) in [
        ("agent", json!({"prompt": "hi"}), "unknown field `prompt`"),
        ("agent", json!({"prompt_template": "{{spec}}"}), "unknown marker {{spec}}"),
        ("agent", json!({"resume_prompt": "{{output:ghost}}"}), "marker {{output:ghost}}"),
        ("agent", json!({"timeout_minutes": -1}), "'timeout_minutes': give a time above zero"),
        ("agent", json!({"timeout_minutes": 1e300}), "within 30 days"),
        ("check", json!({}), "missing field `command`"),
        ("check", json!({"command": "echo {{spec_content}}"}), "marker {{spec_content}}"),
        ("check", json!({"command": "true", "success_condition": "ok"}), "use exit_code_0"),
        ("commit", json!({"message": "x"}), "unknown field `message`"),
    ] {
        let message = Shape::compile(&document(&[("n", kind, config)], &[])).unwrap_err().message;
        assert!(message.starts_with("node `n`") && message.contains(expected), "{message}");
    }
}

#[test]
fn dangling_and_ambiguous_edges_are_refused_when_written() {
    for (edges, expected) in [
        (&["a pass z"][..], "add a node `z`"),
        (&["z pass a"], "add a node `z`"),
        (&["a pass b", "a pass c"], "on pass, `a` leads to both `b` and `c`"),
        (&["a always b", "a fail c"], "on fail, `a` leads to both `b` and `c`"),
    ] {
        let message = three(edges).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn entry_and_reachability_are_judged_at_launch() {
    for (edges, expected) in [
        (&["b pass a", "a pass c"][..], Ok("b")),
        (&["a pass b", "b pass c", "c fail a"], Ok("a")),
        (&["a pass c", "b pass c"], Err("both `a` and `b` could be the entry")),
        (&["b pass c", "c pass b"], Err("no path leads from `a` to `b`")),
    ] {
        match (three(edges).unwrap().entry(), expected) {
            (Err(error), Err(expected)) => assert!(error.message.contains(expected), "{error}"),
            (entry, expected) => assert_eq!(entry.ok(), expected.ok(), "{edges:?}"),
        }
    }
}
