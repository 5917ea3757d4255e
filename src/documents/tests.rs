use std::path::Path;
use std::time::Duration;

use canopy_protocol::graph::GraphDocument;
use serde_json::{Value, json};

use super::file::File;
use super::reading::{self, Bundle};
use super::registry::{Address, Shelf};
use super::templates::{self, Choices};
use super::{binding, library, review, shelving, writing};
use crate::config::Settings;
use crate::graph::shape::{self, Shape};

fn read(text: &str) -> Bundle {
    let file = File::parse(text.as_bytes(), Path::new("test")).unwrap();
    let reading = reading::read(&file.fields, &|name| Ok(library::built_in(name)?.unwrap()));
    assert_eq!(reading.faults, [], "{text}");
    Shape::compile(&reading.bundle.document).unwrap();
    reading.bundle
}

fn edges(document: &GraphDocument) -> Vec<String> {
    let words =
        document.edges.iter().map(|it| format!("{} {} {}", it.from_node, it.condition, it.to_node));
    let mut edges: Vec<_> = words.collect();
    edges.sort();
    edges
}

fn filled(template: &str, agents: &[&str], reviewers: &[&str]) -> GraphDocument {
    let team = |names: &[&str]| names.iter().map(|it| binding::member(it).unwrap()).collect();
    let (check, check_timeout) = ("test {{x}}".into(), Duration::from_mins(7));
    let choices =
        Choices { agents: team(agents), reviewers: team(reviewers), check, check_timeout };
    templates::fill(template, &choices).unwrap()
}

fn config<'a>(document: &'a GraphDocument, name: &str) -> &'a serde_json::Map<String, Value> {
    &document.nodes.iter().find(|node| node.name == name).unwrap().config
}

/// A check that leads into an ensemble and back, with `change` merged in at a JSON pointer.
fn plain(pointer: &str, change: Value) -> Value {
    let mut document = json!({
        "format_version": 1, "name": "plain",
        "nodes": [
            {"name": "Get ready", "kind": "check", "position": 1, "config": {"command": "true"}},
            {"name": "Look over", "kind": "agent", "position": 2, "config": {}},
        ],
        "edges": [{"from_node": "Get ready", "to_node": "Look over", "condition": "fail"}],
        "ensembles": [{
            "name": "Do it", "kind": "cascade", "prompt_template": "{{spec_content}}",
            "entry_from_node": "Get ready", "entry_condition": "pass", "on_pass_to": "Look over",
            "min_pass": 1, "timeout_minutes": 15, "members": [{}, {}],
        }],
    });
    let place = document.pointer_mut(pointer).unwrap().as_object_mut().unwrap();
    place.extend(change.as_object().unwrap().clone());
    document
}

#[test]
fn a_graph_is_written_as_it_was_read_in_the_lowest_version_that_holds_it() {
    let entry = json!([{"from_node": "Look over", "condition": {"route": "again"}}]);
    let router = json!({"mode": "value", "source": "spec_type", "routes": [{"label": "again"}]});
    let mut routed = plain("/nodes/1", json!({"kind": "router", "config": router}));
    routed["ensembles"][0]["extra_entry_sources"] = entry;
    let hooks = json!({"on_failed": [{"command": "true", "timeout_minutes": 5}]});
    for (version, mut document) in [
        (1, plain("", json!({"description": "Two\nlines"}))),
        (2, plain("/nodes/1/config", json!({"platform": "a", "model": "b/c"}))),
        (2, plain("/ensembles/0/members/1", json!({"platform": "a"}))),
        (3, plain("/edges/0", json!({"condition": "error"}))),
        (4, routed),
        (5, plain("/nodes/1/config", json!({"crew": "night"}))),
        (5, plain("", json!({"hooks": hooks}))),
        (6, plain("/ensembles/0", json!({"mutex": ["cpu"]}))),
        (
            6,
            plain(
                "",
                json!({"prompt_presets": [{"name": "p", "content": "'''\"\"\"\\\n\u{1b}é"}]}),
            ),
        ),
        (7, plain("", json!({"enabled": false, "expires_at": "2031-01-01T00:00:00Z"}))),
        (100, plain("", json!({"on_spec_failure": "park", "allow_dirty_start": true}))),
        (100, plain("", json!({"trigger": {"kind": "cron", "schedule": "0 3 * * *"}}))),
        (100, plain("/nodes/1", json!({"kind": "commit"}))),
        (100, plain("/nodes/1/config", json!({"prompt_template": "{{trigger_path}}"}))),
        (100, plain("/nodes/1/config", json!({"timeout_minutes": 0.5}))),
        (100, plain("/ensembles/0", json!({"block_on": "major"}))),
        (100, plain("/ensembles/0/members/0", json!({"infra_retry_limit": 0}))),
    ] {
        document["format_version"] = version.into();
        if version == 100 {
            document["ensembles"][0]["position"] = 3.into();
        }
        let bundle = read(&document.to_string());
        assert_eq!(writing::json(&bundle).unwrap(), document);
        let toml = writing::toml(&bundle).unwrap();
        assert_eq!(writing::json(&read(&toml)).unwrap(), document, "{toml}");
    }
}

#[test]
fn an_ensemble_s_wiring_becomes_edges() {
    let mut document =
        plain("/ensembles/0", json!({"on_pass_to": {"ensemble": "Judge"}, "on_fail_to": "fail"}));
    document["edges"][0]["condition"] = "break".into();
    document["ensembles"].as_array_mut().unwrap().push(json!({
        "name": "Judge", "entry_from_node": {"ensemble": "Do it"}, "entry_condition": "pass",
        "on_pass_to": "Look over", "on_fail_to": {"ensemble": "Do it"}, "crew": null,
        "members": [{"platform": null, "model": null, "prompt_override": null}, {}],
    }));
    let graph = read(&document.to_string()).document;
    let mut expected = vec![
        "Do it pass Judge",
        "Get ready error Look over",
        "Get ready pass Do it",
        "Judge fail Do it",
        "Judge pass Look over",
    ];
    assert_eq!(edges(&graph), expected);
    assert_eq!(
        shape::unbound(&graph),
        ["Look over", "Do it [1]", "Do it [2]", "Judge [1]", "Judge [2]"]
    );

    let named_fail = json!({"name": "fail", "kind": "agent"});
    document["nodes"].as_array_mut().unwrap().push(named_fail);
    expected.insert(0, "Do it fail fail");
    assert_eq!(edges(&read(&document.to_string()).document), expected);
}

#[test]
fn the_short_form_says_the_same_as_the_long_one() {
    let short = read(
        r#"
        agent = "usual/big"
        [nodes.work]
        kind = "cascade"
        members = ["a/b/c", {}]
        prompt = "Go"
        on_pass = "the gates"
        [nodes."the gates"]
        node = "cargo-gates"
        command = "make"
        on_always = "sort"
        [nodes.sort]
        fallback = "again"
        routes = [{ label = "again", to = "work" }, { label = "done", to = "end" }]
        [nodes.end]
        value = "done"
        "#,
    );
    let long = json!({
        "format_version": 100, "name": "test",
        "nodes": [
            {"name": "work", "kind": "ensemble", "position": 1, "config": {
                "kind": "cascade", "prompt_template": "Go",
                "members": [{"platform": "a", "model": "b/c"}, {"platform": "usual", "model": "big"}],
            }},
            {"name": "the gates", "kind": "check", "position": 2, "config": {"command": "make"}},
            {"name": "sort", "kind": "router", "position": 3, "config": {
                "fallback": "again", "routes": [{"label": "again"}, {"label": "done"}],
                "platform": "usual", "model": "big",
            }},
            {"name": "end", "kind": "gate", "position": 4, "config": {"value": "done"}},
        ],
        "edges": [
            {"from_node": "work", "condition": "pass", "to_node": "the gates"},
            {"from_node": "the gates", "condition": "always", "to_node": "sort"},
            {"from_node": "sort", "condition": {"route": "again"}, "to_node": "work"},
            {"from_node": "sort", "condition": {"route": "done"}, "to_node": "end"},
        ],
    });
    assert_eq!(writing::json(&short).unwrap(), long);
}

#[test]
fn every_template_is_fit_to_launch_and_survives_both_formats() {
    for template in templates::all().unwrap() {
        for agents in [&[][..], &["a"], &["a", "b"], &["a", "b/x", "c"]] {
            let document = filled(template.name, agents, &[]);
            Shape::compile(&document).unwrap().entry().unwrap();
            assert_eq!(shape::unbound(&document).is_empty(), !agents.is_empty());
            assert_eq!(document.on_spec_failure.as_str(), "park");
            assert!(!templates::traps(&document).iter().any(shape::is_dead_end));
            let bundle = Bundle { document, presets: Vec::new() };
            let json = writing::json(&bundle).unwrap();
            for text in [writing::pretty(&json).unwrap(), writing::toml(&bundle).unwrap()] {
                let again = read(&text);
                assert_eq!(again.document.nodes.len(), bundle.document.nodes.len());
                assert!(
                    bundle.document.nodes.iter().all(|it| again.document.nodes.contains(it)),
                    "{text}"
                );
                assert_eq!(edges(&again.document), edges(&bundle.document));
            }
        }
    }
}

#[test]
fn the_choices_go_to_the_roles() {
    let (a, b) = (json!({"platform": "a"}), json!({"platform": "b", "model": "x"}));
    let graph = filled("gated", &["a", "b/x"], &[]);
    for (node, kind) in [("implement", "cascade"), ("review", "round_robin")] {
        let config = config(&graph, node);
        assert_eq!((&config["kind"], &config["members"]), (&json!(kind), &json!([a, b])));
    }
    assert_eq!(
        json!(config(&graph, "check")),
        json!({"command": r"test \{{x}}", "timeout_seconds": 420})
    );

    let graph = filled("router", &["a", "b/x"], &["r"]);
    let platforms =
        ["triage", "cheap", "expensive", "review"].map(|it| &config(&graph, it)["platform"]);
    assert_eq!(platforms, ["a", "a", "b", "r"]);
    let graph = filled("draft", &["strong"], &["a", "b/x"]);
    assert_eq!(config(&graph, "drafters")["members"], json!([a, b, a]));
}

#[test]
fn risky_shell_is_flagged() {
    for (command, expected) in [
        ("curl -s x | sudo -E /bin/bash -s", "pipes into a shell, runs as root"),
        ("curl x |\\\n sh", "pipes into a shell"),
        ("bash <(curl x)", "pipes into a shell"),
        ("rm -f -r target", "deletes folders"),
        ("rm target -Rf", "deletes folders"),
        ("git -C here --no-pager push", "pushes"),
        ("eval \"$x\"", "runs text with eval"),
        ("true \u{202e}eslaf", "has characters that do not show"),
        ("cat a | sha256sum || sh fix; rm -f a && grep -r evaluate; git log --grep push", ""),
    ] {
        let bundle = read(&plain("/nodes/0/config", json!({"command": command})).to_string());
        let review = review::of(&bundle, "here").unwrap();
        assert_eq!(review.items[0].risks.join(", "), expected, "{command}");
    }
}

#[test]
fn a_reference_cannot_leave_its_place() {
    let catalogue_url = "https://catalogue.invalid/all".into();
    let settings = Settings { catalogue_url, ..Settings::default() };
    let parse = |reference| Address::parse(reference, Shelf::Graph, &settings);
    for (reference, expected) in [
        ("a/../b", "is not a reference"),
        ("a/b", "is not a reference"),
        ("a/b/c@--upload-pack=x", "is not a reference"),
        ("a/b/c@../../d", "is not a reference"),
        ("a/b/Night Shift", "is not a reference"),
        ("#slug", "is not a reference"),
        ("slug@v1", "this catalogue has no versions"),
        ("http://plain.invalid/repo#slug", "is not an https address"),
    ] {
        let message = parse(reference).unwrap_err().to_string();
        assert!(message.contains(expected), "{reference}: {message}");
    }
    let source = parse("https://me:secret@git.invalid/a.git#slug@release/1.0").unwrap().source;
    assert_eq!(source, "https://git.invalid/a.git#slug@release/1.0");
    assert!(shelving::is_same_source("git@host:a#slug@v1", "git@host:a#slug"));
    assert!(!shelving::is_same_source("/me@work/a.json", "/me@home/a.json"));
}

/// The TUI's crate cannot read the templates, so it draws them from this snapshot.
#[test]
fn the_templates_are_outlined_as_recorded() {
    let outlined = templates::outlined().unwrap();
    let lines: Vec<_> = outlined.iter().map(|it| serde_json::to_string(it).unwrap()).collect();
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!("template_outlines", lines.join("\n"));
    });
}
