//! Going back to an agent's conversation.

use serde_json::json;

use crate::agents_live::trust_project;
use crate::support::{Project, ScriptedModel, World, wait_until};

const PROFILE: &str = r#"[[clis]]
name = "mine"
binary = "mine"
resume_args = "--again"
conversation_pattern = 'come back with (\w+)'
"#;

fn world_with_an_agent() -> World {
    let world = World::new();
    world.write(".canopy/config.toml", PROFILE);
    world.add_script(
        "mine",
        r#"echo "started [$*] on $(git branch --show-current)"; read line; echo "$line""#,
    );
    world
}

#[test]
fn an_ended_agent_comes_back_on_its_conversation_and_branch_after_a_restart() {
    let world = world_with_an_agent();
    let project = Project::new(&world, &[]);
    let id =
        project.canopy(&["session", "new", "--cli", "mine", "--name", "fixer", "--worktree"]).ok();
    assert_eq!(world.canopy(&["session", "resume", "fixer"]).ok(), id);
    assert_eq!(world.canopy(&["session", "list", "--ended", "--json"]).json(), json!([]));
    world.canopy(&["session", "send", "fixer", "come back with c42", "--enter"]).ok();
    wait_until("it has ended", || world.item("fixer")["exit_code"] == 0);
    world.canopy(&["daemon", "stop", "--force"]).ok();
    world.canopy(&["daemon", "start"]).ok();

    let ended = world.canopy(&["session", "list", "--ended", "--json"]).json();
    assert_eq!((&ended[0]["name"], &ended[0]["has_conversation"]), (&json!("fixer"), &json!(true)));
    assert_eq!(world.canopy(&["session", "resume", "fixer"]).ok(), id);
    assert!(world.await_text("fixer", "on canopy/fixer").contains("c42]"));
}

#[test]
fn what_has_no_conversation_is_refused_and_keeps_its_screen() {
    let world = world_with_an_agent();
    world.canopy(&["session", "new", "--cli", "mine"]).ok();
    world.canopy(&["session", "send", "mine", "no farewell", "--enter"]).ok();
    wait_until("it has ended", || world.item("mine")["exit_code"] == 0);
    assert!(world.canopy(&["session", "resume", "mine"]).refused().contains("has no conversation"));
    world.await_text("mine", "no farewell");
    let unknown = world.canopy(&["session", "resume", "nobody"]).refused();
    assert_eq!(unknown, "there is no session `nobody`; see `canopy session list --ended`");
}

/// Has a real agent answer, leave by its own command, and show that answer again when resumed.
fn resumes(cli: &str, leave: &str) {
    let mut world = World::new();
    let rules = json!([{"when": "name a tree", "steps": [{"say": "The rowan is one."}]}]);
    let _model = ScriptedModel::start(&mut world, rules);
    trust_project(&mut world);
    let project = Project::new(&world, &[]);
    project.canopy(&["session", "new", "--cli", cli]).ok();
    world.canopy(&["session", "prompt", cli, "Please name a tree", "--wait", "--timeout=90"]).ok();
    world.await_text(cli, "The rowan is one.");
    // It may be gone before it can give a receipt.
    let receipt = world.canopy(&["session", "prompt", cli, leave, "--timeout=30"]);
    let ended = world.canopy(&["session", "wait", cli, "--for=exit", "--timeout=30"]);
    assert_eq!(ended.code, 0, "{receipt:?}\n{}", world.await_text(cli, ""));
    let ended = world.canopy(&["session", "list", "--ended", "--json"]).json();
    assert_eq!(ended[0]["has_conversation"], true, "{}", world.await_text(cli, ""));

    world.canopy(&["session", "resume", cli]).ok();
    world.await_text(cli, "The rowan is one.");
    assert_eq!(world.item(cli)["exit_code"], json!(null));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_resumes_its_conversation() {
    resumes("claude", "/exit");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_resumes_its_conversation() {
    resumes("codex", "/quit");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_resumes_its_conversation() {
    resumes("opencode", "/exit");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_resumes_its_conversation() {
    resumes("gemini", "/quit");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn a_conversation_with_no_turn_is_not_offered() {
    let mut world = World::new();
    let _model = ScriptedModel::start(&mut world, json!([]));
    Project::new(&world, &[]).canopy(&["session", "new", "--cli", "claude"]).ok();
    world.canopy(&["session", "wait", "claude", "--for=idle", "--timeout=90"]).ok();
    world.canopy(&["session", "kill", "claude"]).ok();
    assert_eq!(world.canopy(&["session", "list", "--ended", "--json"]).json(), json!([]));
}
