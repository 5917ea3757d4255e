//! The real agent CLIs in terminals. Only the model behind them is a stand-in.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::permissions::{answer, await_item, items};
use crate::status::{await_fields, await_status};
use crate::support::{Project, ScriptedModel, World, wait_until};

struct Cli {
    name: &'static str,
    /// These make it ask before it runs a command.
    args: &'static [&'static str],
    /// What the model adds to a command to have it asked about, and to leave it running.
    asking: fn() -> Value,
    backgrounding: Option<fn() -> Value>,
}

const CLAUDE: Cli = Cli {
    name: "claude",
    args: &["--permission-mode=manual"],
    asking: || json!({}),
    backgrounding: Some(|| json!({"run_in_background": true})),
};
const CODEX: Cli = Cli {
    name: "codex",
    args: &[],
    asking: || json!({"sandbox_permissions": "require_escalated", "justification": "May I?", "yield_time_ms": 30_000}),
    backgrounding: Some(|| json!({"yield_time_ms": 300})),
};
const OPENCODE: Cli =
    Cli { name: "opencode", args: &[], asking: || json!({}), backgrounding: None };
const GEMINI: Cli = Cli {
    name: "gemini",
    args: &["--model=flash"],
    asking: || json!({}),
    backgrounding: Some(|| json!({"is_background": true})),
};

pub fn trust_project(world: &mut World) {
    let trust = format!("\nprojects.{:?}.trust_level = 'trusted'", world.path("project"));
    world.write(".codex/config.toml", &(world.read(".codex/config.toml") + &trust));
    world.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());
}

#[track_caller]
fn prompt(world: &World, text: &str, more: &[&str]) {
    let outcome =
        world.canopy(&[&["session", "prompt", "it", text, "--timeout=90"], more].concat());
    assert_eq!(outcome.code, 0, "{outcome:?}\n{}", world.canopy(&["session", "read", "it"]).stdout);
}

/// Presses Enter for as long as it is blocked, since a dialog ignores keys at first.
pub fn approve(world: &World) {
    wait_until("the approval is taken", || {
        world.canopy(&["session", "send", "it", "", "--enter"]).ok();
        world.canopy(&["session", "wait", "it", "--for", "idle", "--timeout=2"]);
        world.item("it")["status"] != "blocked"
    });
}

fn goes_through_an_approval(cli: &Cli, by_hand: bool) {
    let mut world = World::new();
    let asking = (cli.asking)();
    let rules = json!([
        {"when": "make the file", "steps": [{"shell": "sh make.sh", "args": asking}, {"say": "Made."}]},
        {"when": "name a tree", "steps": [{"say": "The rowan is one."}]},
    ]);
    let model = ScriptedModel::start(&mut world, rules);
    trust_project(&mut world);
    let project =
        Project::new(&world, &[("make.sh", "touch made; until [ -e go ]; do sleep 0.1; done")]);
    if by_hand {
        project.canopy(&["session", "new", "--name", "it"]).ok();
        let command = format!("{} {}", cli.name, cli.args.join(" "));
        world.canopy(&["session", "send", "it", &command, "--enter"]).ok();
    } else {
        let new = ["session", "new", "--name", "it", "--cli", cli.name, "--"];
        project.canopy(&[&new, cli.args].concat()).ok();
    }
    await_fields(&world, "it", json!({"kind": "agent", "cli": cli.name, "status": "idle"}));

    let long = "A line of a long prompt.\n\n".repeat(60) + "Now make the file";
    prompt(&world, &long, &[]);
    await_fields(&world, "it", json!({"status": "blocked", "unseen": true}));
    assert!(!world.path("project/made").exists());
    approve(&world);
    wait_until("the command runs", || world.path("project/made").exists());
    assert_eq!(world.item("it")["status"], "working");
    project.write("go", "");
    await_fields(&world, "it", json!({"status": "done", "unseen": true, "background_jobs": 0}));

    world.canopy(&["session", "send", "it", "fix the"]).ok();
    world.await_text("it", "fix the");
    let refusal = world.canopy(&["session", "prompt", "it", "never", "--timeout=2"]).refused();
    assert!(refusal.contains("holds a draft"), "{refusal}");
    world.canopy(&["session", "send", "it", "\x15"]).ok();
    prompt(&world, "Please\n\nname a tree", &["--wait"]);
    world.await_text("it", "The rowan is one.");

    let requests = model.requests(&world);
    let last = requests.iter().rfind(|it| it["earlier"].to_string().contains("make the file"));
    let last = last.unwrap();
    assert_eq!(last["prompt"], "Please\n\nname a tree");
    assert_eq!(last["earlier"].to_string().matches("A line of").count(), 60, "{last:#}");

    // No completion is picked for its last word.
    prompt(&world, "Look at @READ", &["--wait"]);
    world.await_text("it", "Look at @READ\n");
    if by_hand {
        prompt(&world, if cli.name == "gemini" { "/quit" } else { "/exit" }, &[]);
        await_fields(&world, "it", json!({"kind": "terminal", "cli": "sh", "status": "idle"}));
    }
}

fn leaves_a_job_running(cli: &Cli) {
    let mut world = World::new();
    let job = json!({"shell": "sh job.sh", "args": cli.backgrounding.unwrap()()});
    let rules = json!([
        {"when": "start the job", "steps": [job, {"say": "Started."}]},
        {"when": "", "steps": [{"say": "The rowan is one."}]},
    ]);
    let _model = ScriptedModel::start(&mut world, rules);
    trust_project(&mut world);
    let project = Project::new(&world, &[("job.sh", "until [ -e go ]; do sleep 0.1; done")]);
    let new = ["session", "new", "--name", "it", "--cli", cli.name, "--"];
    project.canopy(&[&new, cli.args].concat()).ok();

    prompt(&world, "Please start the job", &[]);
    if cli.name != "codex" {
        await_status(&world, "it", "blocked");
        approve(&world);
    }
    await_fields(&world, "it", json!({"status": "done", "background_jobs": 1}));
    prompt(&world, "Please name a tree", &["--wait"]);
    world.await_text("it", "The rowan is one.");
    project.write("go", "");
    await_fields(&world, "it", json!({"background_jobs": 0}));
}

fn is_blocked_in_an_untrusted_folder(cli: &Cli) {
    let mut world = World::new();
    let _model = ScriptedModel::start(&mut world, json!([]));
    world.write("elsewhere/README.md", "");
    world.program("git").args(["init", "-q", "elsewhere"]).status().unwrap();
    world.canopy(&["session", "new", "--name", "it", "--cli", cli.name, "--dir", "elsewhere"]).ok();
    // It waits from the start, when Gemini CLI shows its input box for a moment.
    let prompting = world.command(&["session", "prompt", "it", "1"]).stderr(Stdio::piped()).spawn();
    await_fields(&world, "it", json!({"status": "blocked", "waiting_prompts": 1}));
    world.canopy(&["session", "cancel", "it"]).ok();
    let refusal = prompting.unwrap().wait_with_output().unwrap().stderr;
    assert_eq!(String::from_utf8_lossy(&refusal), "canopy: not submitted: it was cancelled\n");
    world.await_text("it", "rust");
    await_item(&world, "pane");
}

fn tells_a_failed_turn_from_a_stopped_one(cli: &str, args: &[&str]) {
    let mut world = World::new();
    let rules = json!([
        {"when": "be refused", "steps": [{"error": 400, "message": "It is malformed."}]},
        {"when": "go slowly", "steps": [{"say": "A slow line.\n", "repeat": 600, "delay": 0.2}]},
        {"when": "", "steps": [{"say": "The rowan is one."}]},
    ]);
    let model = ScriptedModel::start(&mut world, rules);
    model.add(&mut world, "qwen");
    trust_project(&mut world);
    let new = ["session", "new", "--name", "it", "--cli", cli, "--"];
    Project::new(&world, &[]).canopy(&[&new, args].concat()).ok();

    let failing = ["session", "prompt", "it", "Please be refused", "--wait", "--timeout=90"];
    let refusal = world.canopy(&failing).refused();
    assert!(
        refusal.contains("is failed ([API Error") && refusal.contains("malformed"),
        "{refusal}"
    );
    prompt(&world, "Please name a tree", &["--wait"]);
    assert_eq!(world.item("it")["status"], "done");
    prompt(&world, "Please go slowly", &[]);
    world.await_text("it", "A slow line.");
    world.canopy(&["session", "send", "it", "\x1b"]).ok();
    await_status(&world, "it", "idle");
}

with_real_agents! {
    gemini_tells_how_a_turn_ended: tells_a_failed_turn_from_a_stopped_one("gemini", GEMINI.args);
    qwen_tells_how_a_turn_ended: tells_a_failed_turn_from_a_stopped_one("qwen", &[]);
    claude_goes_through_an_approval: goes_through_an_approval(&CLAUDE, false);
    codex_goes_through_an_approval: goes_through_an_approval(&CODEX, false);
    opencode_goes_through_an_approval: goes_through_an_approval(&OPENCODE, false);
    gemini_goes_through_an_approval: goes_through_an_approval(&GEMINI, false);
    claude_is_followed_in_a_shell: goes_through_an_approval(&CLAUDE, true);
    codex_is_followed_in_a_shell: goes_through_an_approval(&CODEX, true);
    opencode_is_followed_in_a_shell: goes_through_an_approval(&OPENCODE, true);
    gemini_is_followed_in_a_shell: goes_through_an_approval(&GEMINI, true);
    claude_is_ready_beside_a_background_job: leaves_a_job_running(&CLAUDE);
    codex_is_ready_beside_a_background_job: leaves_a_job_running(&CODEX);
    gemini_is_ready_beside_a_background_job: leaves_a_job_running(&GEMINI);
    claude_is_blocked_in_an_untrusted_folder: is_blocked_in_an_untrusted_folder(&CLAUDE);
    codex_is_blocked_in_an_untrusted_folder: is_blocked_in_an_untrusted_folder(&CODEX);
    gemini_is_blocked_in_an_untrusted_folder: is_blocked_in_an_untrusted_folder(&GEMINI);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_takes_a_prompt_in_vim_normal_mode_and_none_in_a_menu() {
    let mut world = World::new();
    let rules = json!([{"when": "name a tree", "steps": [{"say": "The rowan is one."}]}]);
    let model = ScriptedModel::start(&mut world, rules);
    let state = world.read(".claude.json").replacen('{', r#"{"editorMode": "vim","#, 1);
    world.write(".claude.json", &state);
    Project::new(&world, &[]).canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
    let screen = || world.canopy(&["session", "read", "it"]).ok();
    world.await_text("it", "INSERT");
    world.canopy(&["session", "send", "it", "\x1b"]).ok();
    wait_until("normal mode", || !screen().contains("INSERT"));

    prompt(&world, "dd, then name a tree", &["--wait"]);
    world.await_text("it", "The rowan is one.");
    assert!(model.requests(&world).iter().any(|it| it["prompt"] == "dd, then name a tree"));
    prompt(&world, "/model", &[]);
    let refusal = world.canopy(&["session", "prompt", "it", "2", "--timeout=2"]).refused();
    assert!(refusal.contains("shows no input box"), "{refusal}");
    assert!(screen().contains("esc to cancel"), "{}", screen());
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_starts_prompts_waits_for_and_reads_codex() {
    let mut world = World::new();
    // The daemon lacks the logins, so the second agent can only have them from the first.
    world.canopy(&["daemon", "start"]).ok();
    let steps = json!([
        {"mcp": "session_launch", "args": {"cli": "codex", "name": "second"}},
        {"mcp": "session_prompt", "args": {"id": "second", "text": "Please name a tree"}},
        {"mcp": "session_wait", "args": {"id": "second", "for": "idle"}},
        {"mcp": "session_read", "args": {"id": "second"}},
        {"say": "I have its answer."},
    ]);
    let rules = json!([
        {"when": "ask another", "steps": steps},
        {"when": "name a tree", "steps": [{"say": "The rowan is one."}]},
    ]);
    let model = ScriptedModel::start(&mut world, rules);
    trust_project(&mut world);
    let new = ["session", "new", "--cli", "claude", "--name", "it"];
    let allowed = ["--", "--permission-mode=manual", "--allowedTools=mcp__canopy"];
    Project::new(&world, &[]).canopy(&[&new[..], &allowed].concat()).ok();

    prompt(&world, "Please ask another agent", &[]);
    wait_until("its turn's end", || {
        for item in items(&world).iter().filter(|item| item["kind"] == "consent") {
            answer(&world, item, &["allow"]).ok();
        }
        world.canopy(&["session", "read", "it"]).stdout.contains("I have its answer.")
    });

    let requests = model.requests(&world);
    let last = requests.iter().rfind(|it| it["prompt"] == "Please ask another agent").unwrap();
    assert!(last["results"][3].to_string().contains("The rowan is one."), "{last:#}");
}
