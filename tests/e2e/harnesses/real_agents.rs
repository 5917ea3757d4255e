//! Copilot, Qwen, Kilo, Cline and Mistral Vibe themselves. Only the model is a stand-in.

use serde_json::{Value, json};

use crate::status::{await_fields, await_status};
use crate::support::{Project, ScriptedModel, World, wait_until};

fn passing(summary: &str, command: &str) -> Value {
    let verdict = json!({"status": "pass", "summary": summary});
    json!([{"shell": command}, {"mcp": "graph_complete_node", "args": verdict}, {"say": "Over."}])
}

/// It edits a file, is sent back by the check, mends it, and is then refused by its provider.
fn works_as_a_node(cli: &str, model: &str) {
    let mut world = World::new();
    let rules = json!([
        {"when": "a test of the connection", "steps": [{"error": 401, "message": "Invalid API key"}]},
        {"when": "Review the work", "steps": passing("Sound.", "git status --short")},
        {"when": "node `implement`", "steps": passing("Written.", "sh try.sh")},
    ]);
    let scripted = ScriptedModel::start(&mut world, rules);
    scripted.add(&mut world, cli);
    let script = "if grep wrong answer; then echo right >answer; else echo wrong >answer; fi";
    let project = Project::new(&world, &[("answer", "right at first\n"), ("try.sh", script)]);
    let agent = format!("{cli}/{model}");
    project.canopy(&["run", "Answer it", "--agent", &agent, "--check", "grep right answer"]).ok();

    assert_eq!(project.git(&["diff", "--name-only", "main", "canopy/answer-it"]), "answer");
    assert_eq!(project.git(&["show", "canopy/answer-it:answer"]), "right");
    let requests = scripted.requests(&world);
    let retry =
        requests.iter().rfind(|it| it["prompt"].to_string().contains("node `implement`")).unwrap();
    assert_eq!(retry["model"], "priced");
    let has_resumed = retry["earlier"].to_string().contains("Implement this task");
    assert_eq!(has_resumed, cli != "cline", "{retry:#}");

    // Each of the three runs asks the model three times.
    let runs = project.canopy(&["graph", "runs", "answer-it"]).ok();
    let counted = if matches!(cli, "copilot" | "mistral") { 0 } else { 3 };
    assert_eq!(runs.matches(" 360 ").count(), counted, "{runs}");

    let probe = world.canopy(&["probe", cli, "--timeout=90"]).stdout;
    assert!(probe.starts_with(&format!("{cli}: login")), "{probe}");
}

struct Pane {
    cli: &'static str,
    args: &'static [&'static str],
    /// The key that allows a command.
    allow: &'static str,
    leave: &'static str,
}

/// It takes a prompt, asks, works, finishes, leaves, and comes back on its conversation.
fn works_in_a_pane(Pane { cli, args, allow, leave }: Pane) {
    let mut world = World::new();
    let steps = json!([{"shell": "sh make.sh"}, {"say": "The rowan is made."}]);
    let scripted = ScriptedModel::start(&mut world, json!([{"when": "make it", "steps": steps}]));
    scripted.add(&mut world, cli);
    let script = "touch made; until [ -e go ]; do sleep 0.1; done";
    let project = Project::new(&world, &[("make.sh", script)]);
    project.canopy(&[&["session", "new", "--name", "it", "--cli", cli, "--"], args].concat()).ok();
    // A dialog may ignore keys at first.
    let press_until = |key: &str, is_taken: &dyn Fn() -> bool| {
        wait_until("the dialog takes its key", || {
            if world.item("it")["status"] == "blocked" {
                world.canopy(&["session", "send", "it", key]).ok();
                world.canopy(&["session", "wait", "it", "--for", "idle", "--timeout=2"]);
            }
            is_taken()
        });
    };
    if cli == "copilot" {
        await_fields(&world, "it", json!({"detail": "trust this folder"}));
        press_until("2", &|| world.item("it")["status"] != "blocked");
    }
    // On a busy machine it draws its input box before it takes a paste.
    if cli == "kilo" {
        world.await_text("it", "1 MCP");
    }
    let prompt = |text| world.canopy(&["session", "prompt", "it", text, "--timeout=60"]);
    let screen = || world.await_text("it", "");

    let receipt = prompt("Please\n\nmake it");
    assert_eq!(receipt.code, 0, "{receipt:?}\n{}", screen());
    await_status(&world, "it", "blocked");
    assert!(!world.path("project/made").exists());
    press_until(allow, &|| world.path("project/made").exists());
    await_status(&world, "it", "working");
    project.write("go", "");
    await_status(&world, "it", "done");

    world.canopy(&["session", "send", "it", "fix the"]).ok();
    world.await_text("it", "fix the");
    let refusal = world.canopy(&["session", "prompt", "it", "never", "--timeout=1"]).refused();
    assert!(refusal.contains("holds a draft"), "{refusal}");
    world.canopy(&["session", "send", "it", &"\x7f".repeat(7)]).ok();

    // It may be gone before it can give a receipt.
    let receipt = prompt(leave);
    let ended = world.canopy(&["session", "wait", "it", "--for=exit", "--timeout=30"]);
    assert_eq!(ended.code, 0, "{receipt:?}\n{}", screen());
    let ended = world.canopy(&["session", "list", "--ended", "--json"]).json();
    assert_eq!(ended[0]["has_conversation"], true, "{}", screen());
    world.canopy(&["session", "resume", "it"]).ok();
    world.await_text("it", "The rowan is made.");
    assert_eq!(world.item("it")["exit_code"], json!(null));
}

fn answers_a_probe(agent: &str) {
    let mut world = World::new();
    let _model = ScriptedModel::start(&mut world, json!([{"when": "", "steps": [{"say": "OK"}]}]));
    world.canopy(&["daemon", "start"]).ok();
    let probe = &world.canopy(&["probe", agent, "--timeout=90", "--json"]).json()[0];
    assert_eq!((&probe["outcome"], &probe["detail"]), (&json!("ok"), &json!("OK")));
}

const USUAL: Pane = Pane { cli: "", args: &[], allow: "\r", leave: "/exit" };

// Kilo is slow to start, so its nodes are left to the test that moves one to another lane.
with_real_agents! {
    codex_answers_a_probe_outside_a_repository: answers_a_probe("codex");
    copilot_works_as_a_node: works_as_a_node("copilot", "priced");
    qwen_works_as_a_node: works_as_a_node("qwen", "priced");
    cline_works_as_a_node: works_as_a_node("cline", "priced");
    mistral_works_as_a_node: works_as_a_node("mistral", "priced");
    copilot_works_in_a_pane: works_in_a_pane(Pane { cli: "copilot", ..USUAL });
    qwen_works_in_a_pane: works_in_a_pane(Pane { cli: "qwen", leave: "/quit", ..USUAL });
    kilo_works_in_a_pane: works_in_a_pane(Pane { cli: "kilo", ..USUAL });
    cline_works_in_a_pane: works_in_a_pane(Pane {
        cli: "cline",
        args: &["--auto-approve=false"],
        allow: "y",
        leave: "/quit",
    });
    mistral_works_in_a_pane: works_in_a_pane(Pane { cli: "mistral", args: &["--trust"], ..USUAL });
}
