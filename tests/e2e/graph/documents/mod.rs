//! Graphs and nodes as files.

mod install;
mod templates;

use serde_json::{Value, json};

use super::{Rig, assert_has};
use crate::support::World;

const NIGHT: &str = r#"
[nodes.work]
agent = "script"
prompt = """
Café: {{spec_content}}
and no more"""
on_pass = "the check"

[nodes."the check"]
command = "echo first >> ~/checked"
on_fail = "work"
"#;

/// As graphs are published: with no harness, empty members and spaces in its names.
fn published(version: u32) -> Value {
    json!({
        "format_version": version, "name": "tasks",
        "nodes": [
            {"name": "Get ready", "kind": "check", "position": 1, "config": {"command": "true"}},
            {"name": "Look over", "kind": "agent", "position": 2, "config": {"prompt_preset": "strict"}},
        ],
        "edges": [],
        "ensembles": [{
            "name": "Do it", "kind": "cascade", "prompt_template": "{{spec_content}}",
            "entry_from_node": "Get ready", "entry_condition": "pass", "on_pass_to": "Look over",
            "min_pass": 1, "timeout_minutes": 15, "members": [{}, {}],
        }],
        "prompt_presets": [{"name": "strict", "content": "Be strict about {{spec_name}}"}],
    })
}

fn graph_names(rig: &Rig) -> Vec<String> {
    let graphs = rig.world.canopy(&["graph", "list", "--json"]).json();
    let names = graphs.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

fn import(rig: &Rig, document: &Value, flags: &[&str]) -> crate::support::Outcome {
    rig.project().write("my graph.json", &document.to_string());
    rig.project().canopy(&[&["graph", "import", "my graph.json"], flags].concat())
}

fn validate(world: &World, name: &str, text: &str) -> (i32, Value) {
    world.write(name, text);
    let outcome = world.canopy(&["graph", "validate", name, "--json"]);
    (outcome.code, serde_json::from_str(&outcome.stdout).unwrap())
}

#[track_caller]
fn assert_errors(found: &Value, expected: &[(&str, &str)]) {
    let errors = found["errors"].as_array().unwrap();
    for (path, part) in expected {
        let matches =
            |it: &Value| it["path"] == *path && it["message"].as_str().unwrap().contains(part);
        assert!(errors.iter().any(matches), "{path}: {part} in {errors:#?}");
    }
    assert_eq!(errors.len(), expected.len(), "{errors:#?}");
}

#[test]
fn validation_lists_every_problem_at_its_path_with_no_daemon() {
    let world = World::new();
    let (code, found) = validate(&world, "good.json", &published(6).to_string());
    assert_eq!(
        (code, &found["needs_harness"]),
        (0, &json!(["Look over", "Do it [1]", "Do it [2]"]))
    );
    assert_has(&found["warnings"], &["`Get ready` has a pass edge but no fail edge"]);

    let mut bad = published(9);
    bad["colour"] = "red".into();
    bad["trigger_prompt"] = "Tick".into();
    bad["hooks"] = json!({"on_failed": [{"command": "true", "spec_ids": ["a"]}], "on_tuesday": []});
    bad["prompt_presets"][0] = json!({"name": "other", "content": "{{output:nobody}}"});
    bad["nodes"][0]["config"] = json!({"command": 5, "timeout_seconds": -1, "mutex": ["CPU"]});
    bad["nodes"][1]["config"]["prompt"] = "Hello".into();
    bad["ensembles"][0]["min_pass"] = 10.into();
    bad["ensembles"][0]["kind"] = "parallel".into();
    bad["ensembles"][0]["members"] = json!(vec![json!({}); 9]);
    bad["ensembles"][0]["on_fail_to"] = "Nowhere".into();
    bad["edges"] = json!([{"from_node": "Look over", "to_node": "Ship", "condition": "pass"}]);
    bad["nodes"].as_array_mut().unwrap().extend([
        json!({"name": "Ship", "kind": "deliver", "config": {"to": "a"}}),
        json!({"name": "Ship", "kind": "commit"}),
        json!({"name": "Astray", "kind": "check", "config": {"command": "true"}}),
    ]);
    let (code, found) = validate(&world, "bad.json", &bad.to_string());
    assert_eq!(code, 1);
    assert_errors(
        &found,
        &[
            ("format_version", "version 9 is unknown"),
            ("colour", "unknown field"),
            ("trigger_prompt", "not supported"),
            ("hooks.on_failed[0].spec_ids", "cannot be filtered"),
            ("hooks.on_tuesday", "one of on_spec_completed"),
            ("prompt_presets[0].content", "{{output:nobody}}"),
            ("nodes[0].config.command", "expected a string"),
            ("nodes[0].config.timeout_seconds", "above zero"),
            ("nodes[1].config.prompt", "did you mean `prompt_template`?"),
            ("nodes[1].config.prompt_preset", "neither bundled nor built in"),
            ("nodes[2].kind", "`deliver` nodes are not supported"),
            ("nodes[3].name", "two nodes are named `Ship`"),
            ("nodes[4]", "could be the entry"),
            ("nodes[0].config.mutex[0]", "cannot name a mutex"),
            ("ensembles[0].min_pass", "from 1 to 9"),
            ("ensembles[0].members", "may have 8 members"),
            ("ensembles[0].on_fail_to", "dangles"),
        ],
    );
    assert!(!world.path(".canopy").exists());
}

#[test]
fn a_fault_in_toml_is_shown_at_its_line() {
    let world = World::new();
    for (from, to, expected) in [
        ("on_fail = \"work\"", "on_fail = \"wrok\"", "night.toml:11: error: nodes[1].on_fail: "),
        ("{{spec_content}}", "{{spec_contnt}}", "night.toml:4: error: nodes[0].prompt: "),
        ("command =", "#", "night.toml:9: error: nodes[1]: say what it does"),
        ("agent =", "agnet =", "night.toml:3: error: nodes[0].agnet: "),
        ("\"script\"", "script", "night.toml:3: error: not TOML: "),
    ] {
        world.write("night.toml", &NIGHT.replace(from, to));
        let outcome = world.canopy(&["graph", "validate", "night.toml"]);
        assert!(outcome.code == 1 && outcome.stdout.starts_with(expected), "{outcome:#?}");
    }
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let world = World::new();
    let node = |number| {
        format!("[nodes.n{number}]\ncommand = 'true'\non_pass = 'n{}'\n", (number + 1) % 500)
    };
    assert_eq!(validate(&world, "most.toml", &String::from_iter((0..500).map(node))).0, 0);
    for (text, expected) in [
        (String::from_iter((0..501).map(node)), "may have 500 nodes"),
        (format!("description = '{}'", "a".repeat(4 << 20)), "may hold 4 MiB"),
        (format!("a = {}{}", "[".repeat(20), "]".repeat(20)), "more than 16 levels"),
        (format!("a = {}", "[".repeat(100_000)), "not TOML"),
        ("{\"a\":".repeat(100_000), "not JSON"),
        (String::new(), "it is empty"),
    ] {
        let (code, found) = validate(&world, "past.toml", &text);
        assert_eq!((code, found["errors"].as_array().unwrap().len()), (1, 1), "{expected}");
        assert_has(&found["errors"][0], &[expected]);
    }
}

#[test]
fn each_version_imports_as_a_new_graph_and_exports_the_same() {
    let rig = Rig::new();
    for version in 1..=7 {
        let outcome = import(&rig, &published(version), &[]);
        assert_has(&outcome.stderr, &["need an agent before it can run: Look over, Do it [1]"]);
        assert_eq!(
            rig.world.canopy(&["graph", "export", &outcome.ok()]).json()["ensembles"],
            published(6)["ensembles"]
        );
    }
    assert_eq!(graph_names(&rig)[..3], ["tasks", "tasks (2)", "tasks (3)"]);
    assert_eq!(rig.graph("export", &[]).json(), published(6));
    assert_has(
        rig.graph("export", &["--format", "mermaid"]).ok(),
        &["n1 -->|\"pass\"| n3", "n3[[\"Do it<br>cascade of 2\"]]"],
    );

    rig.graph("export", &["--output", "copy.toml"]).ok();
    rig.world
        .canopy(&["graph", "import", "copy.toml", "--name", "copy", "--agent", "script/big"])
        .ok();
    let copy = rig.world.canopy(&["graph", "export", "copy"]).json();
    let bound = json!({"platform": "script", "model": "big"});
    assert_eq!(copy["ensembles"][0]["members"], json!([bound, bound]));
    assert_eq!(copy["nodes"][1]["config"]["model"], "big");
}

#[test]
fn a_preset_that_differs_refuses_the_whole_import() {
    let rig = Rig::new();
    let mut document = published(6);
    document["nodes"][1]["config"]["crew"] = "night".into();
    document["prompt_presets"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!({"name": "new", "content": "New"}));
    rig.world.write(".canopy/prompts/strict.md", "Mine");
    assert_has(import(&rig, &document, &[]).refused(), &["`strict` differs from yours"]);
    assert_has(
        import(&rig, &document, &["--replace", "--workdir", "gone"]).refused(),
        &["not a folder"],
    );
    assert_has(import(&rig, &document, &["--replace", "--agent", "nobody"]).refused(), &["nobody"]);
    assert!(graph_names(&rig).is_empty() && !rig.world.path(".canopy/prompts/new.md").exists());

    assert_has(import(&rig, &document, &["--as", "their"]).stderr, &["canopy crew create`: night"]);
    assert_eq!(
        rig.graph("export", &[]).json()["nodes"][1]["config"]["prompt_preset"],
        "their-strict"
    );
    let texts =
        ["strict", "their-strict"].map(|it| rig.world.read(format!(".canopy/prompts/{it}.md")));
    assert_eq!(texts, ["Mine", "Be strict about {{spec_name}}"]);

    rig.world.write(".canopy/prompts/strict.md", "\u{feff}Be strict about {{spec_name}}\r\n");
    import(&rig, &document, &[]).ok();
}

#[test]
fn running_a_file_again_updates_its_graph() {
    let rig = Rig::new();
    rig.world.write("script-work", "pass");
    let run = |text: &str| {
        rig.project().write("nuit d'été.toml", text);
        rig.project().canopy(&["graph", "run", "./nuit d'été.toml", "--idea", "tidy", "--wait"])
    };
    run(&format!("\u{feff}{}", NIGHT.replace('\n', "\r\n"))).ok();
    assert_has(rig.world.read("prompt-work-1"), &["Café: tidy\nand no more"]);
    assert_has(run(&NIGHT.replace("on_fail", "on_fial")).refused(), &["line 11", "`on_fail`"]);
    run(&NIGHT.replace("first", "second")).ok();
    assert_eq!(rig.world.read("checked"), "first\nsecond\n");
    assert_eq!(graph_names(&rig), ["nuit d'été"]);
}

#[test]
fn a_built_in_preset_is_seeded_once_and_read_when_a_node_starts() {
    let rig = Rig::new();
    assert_has(rig.world.read(".canopy/prompts/reviewer.md"), &["{{spec_content}}"]);
    rig.world.write(
        ".canopy/prompts/implementer.md",
        "---\r\ntitle: Mine\r\n---\r\nMy way: {{spec_name}}",
    );
    rig.world.canopy(&["daemon", "stop"]).ok();
    rig.world.canopy(&["daemon", "start"]).ok();
    rig.import(
        "tasks",
        &[super::with(super::agent("work", "pass"), "prompt_preset", "implementer")],
        &[],
    );
    rig.launch("tidy");
    rig.stops(0, "work:pass");
    let prompt = rig.world.read("prompt-work-1");
    assert!(prompt.contains("My way: tidy") && !prompt.contains("title"), "{prompt}");
    assert_has(&rig.graph("export", &[]).json()["prompt_presets"], &["My way"]);
}

#[test]
fn the_operations_take_a_document_as_an_object_or_as_text() {
    let rig = Rig::new();
    let path = rig.world.write("night.toml", NIGHT);
    assert_eq!(rig.call(json!({"t": "graph_validate", "path": path}))["valid"], true);
    assert_eq!(rig.call(json!({"t": "graph_validate", "document": published(0)}))["valid"], false);
    assert_eq!(rig.call(json!({"t": "graph_validate", "path": "night.toml"}))["code"], "not_found");

    let (text, workdir) = (format!("name = 'tasks'{NIGHT}"), rig.world.path("project"));
    let imported = rig.call(json!({"t": "graph_import", "document": text, "workdir": workdir}));
    let exported = rig.call(json!({"t": "graph_export", "graph_id": imported["id"]}));
    assert_eq!(exported["document"]["nodes"][1]["name"], "the check");
    assert_eq!(rig.call(json!({"t": "node_get", "name": "cargo-gates"}))["kind"], "check");
}

#[test]
fn the_committed_schema_is_the_one_that_is_printed() {
    let committed =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/graph.schema.json"))
            .unwrap();
    let printed = World::new().canopy(&["graph", "schema"]).ok();
    assert!(printed == committed.trim(), "run `canopy graph schema > docs/graph.schema.json`");
}

#[test]
fn the_whole_reply_of_an_export_is_taken_as_a_document() {
    let rig = Rig::new();
    import(&rig, &published(6), &["--agent", "script"]).ok();
    for format in ["json", "toml"] {
        let document = rig.must("graph_export", json!({"graph_id": "tasks", "format": format}));
        assert_eq!(rig.must("graph_validate", json!({"document": document}))["errors"], json!([]));
        let workdir = rig.world.path("project");
        rig.must("graph_import", json!({"document": document, "workdir": workdir}));
    }
    assert_eq!(graph_names(&rig), ["tasks", "tasks (2)", "tasks (3)"]);
}

#[test]
fn validation_names_a_misspelt_platform_and_a_marker_that_cannot_expand() {
    let world = World::new();
    let hook = "[[hooks.on_failed]]\nplatform = 'codx'\nprompt = 'Tell'";
    let text = NIGHT.replace("script", "cluade") + hook;
    let (code, found) = validate(&world, "night.toml", &text);
    assert_eq!(code, 0, "{found}");
    let warning = |word: &str| {
        let mut warnings = found["warnings"].as_array().unwrap().iter();
        warnings.find(|it| it.to_string().contains(word)).expect(word).clone()
    };
    assert_has(warning("cluade")["message"].as_str().unwrap(), &["did you mean \"claude\"?"]);
    assert_eq!(warning("cluade")["line"], 2);
    assert_has(&warning("codx")["message"], &["on_failed #1", "did you mean"]);

    let text = NIGHT.replace("echo first", r"cat <<'EOF'\n{{spec_name}}\nEOF\necho");
    let (code, found) = validate(&world, "night.toml", &text);
    assert_eq!(code, 1);
    assert_has(&found["errors"], &["write <<EOF in place of <<'EOF'"]);
}
