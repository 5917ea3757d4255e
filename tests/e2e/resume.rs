//! Going back to an agent's conversation.

use serde_json::json;

use crate::support::{Project, World, wait_until};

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
