//! The real agent CLIs. Only the model behind them is a stand-in.

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, World};

const MANIFEST: &str =
    r#"{"name": "sums", "version": "1.0.0", "scripts": {"test": "node --test"}}"#;
const LOCKFILE: &str = r#"{"name": "sums", "version": "1.0.0", "lockfileVersion": 3,
    "packages": {"": {"name": "sums", "version": "1.0.0"}}}"#;

fn pass(summary: &str) -> Value {
    json!({"mcp": "graph_complete_node", "args": {"status": "pass", "summary": summary}})
}

fn test_of(name: &str, expected: i32) -> String {
    format!(
        r#"require("node:test")("{name} works", () => require("node:assert").equal(require("./{name}")(6, 3), {expected}))"#
    )
}

/// A rule by which the agent writes a function and its test, and says that it is done.
fn writes(when: &str, name: &str, operator: char, expected: i32) -> Value {
    let (code, test) =
        (format!("module.exports = (a, b) => a {operator} b"), test_of(name, expected));
    let shell = format!("echo '{code}' > {name}.js && echo '{test}' > {name}.test.js");
    json!({"when": when, "steps": [{"say": "Writing it."}, {"shell": shell}, pass("Written.")]})
}

fn text<'a>(request: &'a Value, key: &str) -> &'a str {
    request[key].as_str().unwrap_or_default()
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_implements_and_codex_reviews_three_specs_into_three_commits() {
    let mut world = World::new();
    let model = ScriptedModel::start(
        &mut world,
        json!([
            {"when": "[REPORT REQUIRED]", "steps": [{"say": "All done, everything passes."}]},
            {"when": "Review the work", "steps": [{"shell": "git status --short"}, pass("Sound.")]},
            writes("came back: multiply", "multiply", '*', 18),
            writes("this task: add", "add", '+', 9),
            writes("this task: multiply", "multiply", '+', 18),
            writes("this task: divide", "divide", '/', 2),
            {"when": "this task: stay silent", "steps": [{"shell": "touch silent.js"}, {"say": "Done."}]},
        ]),
    );
    let project = Project::new(
        &world,
        &[
            ("package.json", MANIFEST),
            ("package-lock.json", LOCKFILE),
            ("subtract.js", "module.exports = (a, b) => a - b"),
            ("subtract.test.js", &test_of("subtract", 3)),
            ("tasks/1.md", "# feat: add\nTwo numbers."),
            ("tasks/2.md", "# feat(math): multiply\nTwo numbers."),
            ("tasks/3.md", "# divide\nTwo numbers."),
        ],
    );
    project.write("README.md", "An edit of the user's own\n");
    let before = project.checkout();
    let run = ["run", "tasks/", "--agent", "claude", "--reviewer", "codex", "--check", "npm test"];

    let outcome = project.canopy(&run);

    assert!(outcome.stderr.contains("Set-up: `npm ci`"), "{outcome:#?}");
    assert!(!outcome.stderr.contains("approvals off"), "{outcome:#?}");
    outcome.ok();
    let commits = ["feat: add", "feat(math): multiply", "divide"];
    assert_eq!(project.subjects("main..canopy/tasks"), commits);
    let second = project.git(&["show", "--format=", "--name-only", "canopy/tasks~"]);
    assert_eq!(second, "multiply.js\nmultiply.test.js");
    assert!(project.git(&["show", "canopy/tasks~:multiply.js"]).ends_with("a * b"));
    assert_eq!(project.checkout(), before);

    let requests = model.requests(&world);
    let openings = |words: &str| -> Vec<&Value> {
        let opens = |request: &&Value| request["calls"] == json!([]) && request["call"].is_string();
        requests.iter().filter(opens).filter(|it| text(it, "prompt").contains(words)).collect()
    };
    let [sent_back] = openings("came back")[..] else { panic!("not one retry: {requests:#?}") };
    assert!(text(sent_back, "path").contains("/messages"));
    assert!(text(sent_back, "prompt").contains("9 == 18"), "{sent_back:#}");
    assert!(sent_back["earlier"].to_string().contains("this task: multiply"), "{sent_back:#}");
    assert_eq!(openings("Review the work").len(), 3);
    let seen_by_codex =
        requests.iter().filter(|request| text(request, "path").ends_with("/responses"));
    let seen_by_codex: String = seen_by_codex.map(|it| it["results"].to_string()).collect();
    assert!(seen_by_codex.contains("divide.test.js"), "{seen_by_codex}");

    project.write("tasks/4.md", "# stay silent");
    let silent = project.canopy(&run);
    assert_eq!(silent.code, 1, "{silent:#?}");
    assert!(
        silent.stdout.contains("without a report") || silent.stderr.contains("without a report")
    );
    assert_eq!(project.subjects("main..canopy/tasks"), commits);
}

fn passes_nodes_headless(agent: &str) {
    [false, true].into_iter().for_each(|is_installed| passes_nodes(agent, is_installed));
}

/// The CLI edits a file, is sent back by the check, goes on in the same conversation, and reviews.
fn passes_nodes(agent: &str, is_installed: bool) {
    let mut world = World::new();
    let model = ScriptedModel::start(
        &mut world,
        json!([
            {"when": "Review the work", "steps": [pass("Sound.")]},
            {"when": "came back", "steps": [{"shell": "echo right > answer"}, pass("Mended.")]},
            {"when": "Implement", "steps": [{"shell": "echo wrong > answer"}, pass("Written.")]},
        ]),
    );
    let project = Project::new(&world, &[("answer", "right at first\n")]);
    // A launch's own server must win over this one, or work with it.
    if is_installed {
        world.canopy(&["mcp", "install"]).ok();
    }

    project
        .canopy(&["run", "Give the answer", "--agent", agent, "--check", "grep right answer"])
        .ok();

    let branch = "canopy/give-the-answer";
    assert_eq!(project.git(&["diff", "--name-only", "main", branch]), "answer");
    assert_eq!(project.git(&["show", &format!("{branch}:answer")]), "right");
    let requests = model.requests(&world);
    let resumed = requests.iter().rfind(|it| text(it, "prompt").contains("came back")).unwrap();
    assert!(resumed["earlier"].to_string().contains("Implement this task"), "{resumed:#}");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_passes_nodes_headless() {
    passes_nodes_headless("claude/sonnet");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_passes_nodes_headless() {
    passes_nodes_headless("codex");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_passes_nodes_headless() {
    passes_nodes_headless("opencode/scripted/m");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_passes_nodes_headless() {
    passes_nodes_headless("gemini/flash");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_takes_a_prompt_and_answers_in_a_session() {
    let mut world = World::new();
    let rules = json!([{"when": "name a tree", "steps": [{"say": "The rowan is one."}]}]);
    let model = ScriptedModel::start(&mut world, rules);
    let project = Project::new(&world, &[]);

    project.canopy(&["session", "new", "--cli", "claude", "--name", "helper"]).ok();
    world.await_text("helper", "❯");
    world.canopy(&["session", "send", "helper", "Please name a tree"]).ok();
    world.await_text("helper", "Please name a tree");
    world.canopy(&["session", "send", "helper", "", "--enter"]).ok();

    world.await_text("helper", "The rowan is one.");
    assert!(model.requests(&world).iter().any(|it| text(it, "prompt").contains("name a tree")));
}
