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
        ("check", json!({"command": " "}), "'command': it is empty"),
        ("check", json!({"command": "true", "mutex": ["CPU"]}), "'mutex[0]': `CPU` cannot name"),
        ("gate", json!({"value": "x", "evaluate": "regex"}), "unknown value `regex`"),
        ("agent", json!({"read_only": true, "commit_rights": true}), "excludes `commit_rights`"),
        ("agent", json!({"platform": "a", "crew": "b"}), "both a platform and a crew"),
        ("agent", json!({"prompt_preset": "../key"}), "cannot name a preset"),
        ("agent", json!({"skills": ["a/b"]}), "not a path"),
        ("ensemble", json!({}), "neither members nor a crew"),
        ("ensemble", json!({"members": [{}]}), "at least 2 members"),
        ("ensemble", json!({"members": vec![json!({}); 17]}), "may have 16 members, not 17"),
        ("ensemble", json!({"members": [{}, {}], "min_pass": 3}), "give from 1 to 2"),
        ("ensemble", json!({"crew": "c", "min_pass": 0}), "min_pass is 0"),
        ("ensemble", json!({"crew": "c", "min_pas": 1}), "did you mean `min_pass`?"),
        ("ensemble", json!({"crew": "c", "quorum_grace_minutes": -1}), "give a time"),
        ("ensemble", json!({"members": [{}, {"timeout_minutes": -1}]}), "'members[1].timeout"),
        ("ensemble", json!({"crew": "c", "kind": "random"}), "`random` ensembles are not"),
        ("router", json!({"routes": ["a"], "fallback": "a"}), "from 2 to 8 routes"),
        ("router", json!({"routes": ["a", "a"], "fallback": "a"}), "two routes are labelled"),
        ("router", json!({"routes": ["a", "b"]}), "a `fallback` is needed"),
        ("router", json!({"routes": ["a", "b"], "fallback": "c"}), "`c` is no route"),
        ("router", json!({"routes": ["a"], "mode": "value"}), "say what to match"),
        ("router", json!({"decision": true}), "`decision` routers are not supported"),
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

#[test]
fn a_route_must_be_declared_when_written_and_wired_at_launch() {
    let router = json!({"routes": ["exhausted", "broken"], "fallback": "broken"});
    let nodes = [("why", "router", router), ("b", "agent", json!({})), ("c", "agent", json!({}))];
    let compile = |edges: &[&str]| Shape::compile(&document(&nodes, edges));
    for (edges, expected) in [
        (&["why route:lost b"][..], "has no route `lost`"),
        (&["b route:broken c"], "`b` is no router"),
        (&["why route:exhausted b", "why route:exhausted c"], "an ensemble of kind `cascade`"),
    ] {
        let message = compile(edges).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
    let unfinished = compile(&["why route:exhausted b", "b pass c"]).unwrap();
    assert!(unfinished.entry().unwrap_err().message.contains("`broken` of `why` is not wired"));
    assert_eq!(
        compile(&["why route:exhausted b", "why route:broken c"]).unwrap().entry(),
        Ok("why")
    );
}

#[test]
fn each_trap_is_warned_of_and_a_sound_graph_is_not() {
    let agent = |name, platform: &str| (name, "agent", json!({"platform": platform}));
    let check = |command: &str| ("b", "check", json!({"command": command}));
    let router = ("a", "router", json!({"routes": ["x", "y"], "fallback": "x"}));
    let jobs = json!([{"prompt_override": "speed"}, {"prompt_override": "safety"}]);
    let (a, b, c) = (agent("a", "one"), agent("b", "one"), agent("c", "two"));
    let round = ["a pass b", "a fail a", "b fail a"];
    for (nodes, edges, expected) in [
        (vec![a.clone(), b.clone()], &round[..], ""),
        (vec![a.clone(), b.clone()], &["a pass b"], "no fail edge"),
        (vec![a.clone(), b.clone()], &["a always b"], "work that failed goes on"),
        (vec![a.clone(), b.clone()], &["a fail b", "b pass a", "b fail b"], "one usage limit"),
        (vec![a.clone(), c.clone()], &["a fail c", "c pass a", "c fail c"], ""),
        (vec![a.clone(), b.clone(), c], &["a fail b", "b fail c"], "kind `cascade`"),
        (vec![a.clone(), check("cargo fmt --check")], &round, "formatting alone"),
        (vec![a, check("test -n {{spec_committed_head}}")], &round, "stays empty"),
        (vec![router, b], &["a route:x b", "a route:y b", "b fail a"], "the same way"),
        (vec![("a", "agent", json!({"prompt_template": "No git commit"}))], &[], "any may commit"),
        (vec![("a", "ensemble", json!({"members": jobs, "min_pass": 1}))], &[], "lets one fail"),
    ] {
        let found = warnings(&document(&nodes, edges));
        assert_eq!(found.len(), usize::from(!expected.is_empty()), "{edges:?}: {found:?}");
        assert!(found.concat().contains(expected), "{found:?}");
    }
}
