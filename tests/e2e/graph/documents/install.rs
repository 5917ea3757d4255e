//! Installing from a catalogue on loopback, a git repository and a file.

use serde_json::{Value, json};

use super::{Rig, assert_errors, assert_has, graph_names, published, validate};
use crate::support::{Outcome, Project, Site, World};

fn serve_catalogue(world: &World) -> Site {
    let site = Site::serve();
    world.canopy(&["config", "set", "graphs.catalogue_url", &site.url]).ok();
    let of_repositories = site.url.clone() + "/{owner}/{repo}/{ref}";
    world.canopy(&["config", "set", "graphs.repository_url", &of_repositories]).ok();
    site
}

fn fixer(prompt: &str) -> Value {
    json!({
        "format_version": 1, "name": "fixer", "kind": "agent", "description": "Mends things",
        "config": {"prompt_preset": "fixer"}, "preset": {"name": "fixer", "content": prompt},
    })
}

#[test]
fn a_graph_is_installed_only_after_its_review() {
    let rig = Rig::new();
    let catalogue = serve_catalogue(&rig.world);
    let mut document = published(6);
    document["nodes"][0]["config"]["command"] = "cat setup | sh\u{1b}[2K".into();
    document["hooks"] = json!({"on_completed": [{"command": "git push"}]});
    catalogue.put("/ann/flows/v1.2/graphs/tasks/graph.json", "200 OK", &document);
    let install = |flags: &[&str]| {
        rig.project().canopy(&[&["graph", "install", "ann/flows/tasks@v1.2"], flags].concat())
    };
    let asked = install(&[]);
    assert_has(
        &asked.stderr,
        &[
            "  | cat setup | sh [2K",
            "  | Be strict about",
            "prompt_template of `Do it`",
            "RISKY: the command of `Get ready` pipes into a shell",
            "RISKY: the command of hook 1 of on_completed pushes",
            "pass --yes",
        ],
    );
    assert!(asked.code == 1 && graph_names(&rig).is_empty());
    assert!(!rig.world.path(".canopy/prompts/strict.md").exists());
    install(&["--yes", "--name", "mine"]).ok();

    catalogue.put("/graphs/tasks/graph.json", "200 OK", &document);
    let mut request = json!({"t": "graph_install", "ref": "tasks", "workdir": rig.world.path("")});
    let pending = rig.call(request.clone());
    assert_eq!(pending["needs_review"], true);
    catalogue.put("/graphs/tasks/graph.json", "200 OK", published(6));
    (request["accept"], request["digest"]) = (true.into(), pending["review"]["digest"].clone());
    assert_has(rig.call(request.clone()), &["has changed since its review"]);
    request["digest"].take();
    assert_eq!(rig.call(request)["nodes_missing_platform"][0], "Look over");

    rig.project().canopy(&["graph", "install", "adversarial-pair", "--yes"]).ok();
    assert_eq!(graph_names(&rig), ["adversarial-pair", "mine", "tasks"]);
}

#[test]
fn what_a_catalogue_cannot_give_is_refused_by_its_cause() {
    let rig = Rig::new();
    let install = |slug: &str| rig.world.canopy(&["node", "install", slug, "--yes"]);
    assert_has(install("fixer").refused(), &["graphs.catalogue_url is not set"]);
    let catalogue = serve_catalogue(&rig.world);
    let path = "/nodes/fixer/node.json";
    let moved = |to: &str| format!("302 Found\r\nLocation: {to}");
    for (from, to) in [("/4", "/3"), ("/3", "/2"), ("/2", "/1")] {
        catalogue.put(from, &moved(to), "");
    }
    catalogue.put("/1", "200 OK", fixer("Mend"));
    for (status, body, expected) in [
        ("404 Not Found", String::new(), "there is nothing at"),
        ("410 Gone", String::new(), "withdrawn"),
        ("500 Oops", String::new(), "answered 500"),
        ("200 OK", " ".repeat((1 << 20) + 1), "larger than 1 MiB"),
        ("200 OK", "<html>".into(), "not JSON"),
        ("200 OK", published(6).to_string(), "is named \"tasks\""),
        ("200 OK", fixer("{{nonsense}}").to_string(), "unknown marker"),
        (&moved("/4"), String::new(), "more than 3 times"),
    ] {
        catalogue.put(path, status, body);
        assert_has(install("fixer").refused(), &[expected]);
    }
    catalogue.put(path, &moved("/3"), "");
    assert_eq!(install("fixer").ok(), "fixer");
}

#[test]
fn a_node_comes_from_git_or_a_file_with_no_daemon_and_keeps_to_its_source() {
    let world = World::new();
    let path = "nodes/fixer/node.json";
    let project = Project::new(&world, &[(path, &fixer("First").to_string())]);
    project.git(&["tag", "v1"]);
    project.commit(&[(path, &fixer("Second").to_string())]);
    let node = |args: &[&str]| world.canopy(&[&["node"], args].concat());
    let preset = |name: &str| world.read(format!(".canopy/prompts/{name}.md"));

    node(&["install", "project#fixer@v1", "--yes"]).ok();
    assert_eq!(preset("fixer"), "First");
    node(&["install", "./project#fixer", "--yes"]).ok();
    assert_eq!(preset("fixer"), "Second");
    world.write(".canopy/prompts/fixer.md", "Edited");
    assert_has(
        last_words(node(&["install", "project#fixer@v1", "--yes"])),
        &["differs from yours"],
    );
    assert_has(node(&["install", "project#absent"]).refused(), &["has no nodes/absent/node.json"]);
    node(&["install", "--", "--upload-pack=touch owned#fixer"]).refused();
    assert!(!world.path("owned").exists());

    world.write("other.json", &fixer("Third").to_string());
    assert_has(
        last_words(node(&["install", "other.json", "--yes"])),
        &["--as <name> or --replace"],
    );
    node(&["install", "other.json", "--yes", "--as", "second"]).ok();
    assert_eq!(node(&["show", "second"]).json()["config"]["prompt_preset"], "second");
    assert_eq!([preset("fixer"), preset("second")], ["Edited", "Third"]);
    node(&["install", "other.json", "--yes", "--replace"]).ok();
    assert_eq!(preset("fixer"), "Third");

    node(&["remove", "second"]).ok();
    assert_has(node(&["remove", "implementer"]).refused(), &["built in"]);
    assert_has(node(&["remove", "../config"]).refused(), &["cannot name"]);
    world.write(".canopy/nodes/torn.json", "{");
    let listed = node(&["list", "--json"]);
    assert_has(&listed.stderr, &["torn.json", "not JSON"]);
    let rows = listed.json();
    assert_eq!(rows.as_array().unwrap().len(), 7);
    assert_eq!(rows[3]["source"], json!(world.path("other.json")));
}

#[test]
fn a_node_file_names_no_harness_and_no_wiring() {
    let config = json!({"members": [{"model": "big"}, {}], "on_pass_to": "next", "cli": "a"});
    let node =
        json!({"format_version": 2, "name": "Big Pair", "kind": "ensemble", "config": config});
    assert_errors(
        &validate(&World::new(), "node.json", &node.to_string()).1,
        &[
            ("format_version", "is 1"),
            ("name", "cannot name"),
            ("config.on_pass_to", "unknown field"),
            ("config.cli", "names no harness"),
            ("config.members[0].model", "names no harness"),
        ],
    );
}

/// The refusal of a command that has shown a review first.
#[track_caller]
fn last_words(outcome: Outcome) -> String {
    assert_eq!(outcome.code, 1, "{outcome:#?}");
    outcome.stderr.lines().last().unwrap().into()
}
