use super::*;
use crate::support::Terminal;

fn world_with_agents() -> World {
    let world = World::new();
    world.add_script("claude", "echo '2.1.7 (Claude Code)'");
    world.add_script("codex", "echo codex-cli 0.9.0");
    world.add_script("gemini", "echo A browser for the small web");
    world
}

fn has_service(world: &World) -> bool {
    [".config/systemd/user/canopy.service", "Library/LaunchAgents/canopy.plist"]
        .iter()
        .any(|file| world.path(file).exists())
}

#[test]
fn each_step_is_asked_for_and_defaults_to_no() {
    let world = world_with_agents();
    let mut terminal = Terminal::open(world.command(&["setup"]), 200, 24);
    for (question, answer) in
        [("settings of Claude Code", "\r"), ("settings of Codex", "y\r"), ("at each login", "no\r")]
    {
        terminal.wait_for(question);
        terminal.send(answer);
    }
    assert_eq!(terminal.wait_for_exit(), 0);
    assert_has(terminal.text(), &["claude: Claude Code 2.1.7 at", "does not answer as Gemini CLI"]);
    assert_has(world.read(".codex/config.toml"), &["mcp_servers.canopy"]);
    assert!(
        !world.path(".claude.json").exists()
            && !world.path(".gemini").exists()
            && !has_service(&world)
    );
}

#[test]
fn with_no_terminal_it_needs_yes_and_offers_only_what_is_left() {
    let world = world_with_agents();
    let asked = world.canopy(&["setup"]);
    assert_eq!((asked.code, world.path("").read_dir().unwrap().count()), (1, 0));
    assert_has(
        asked.stderr,
        &["pass --yes", "`canopy mcp install codex`", "`canopy daemon install-service`"],
    );

    // A step that fails does not keep the others from being taken.
    world.write(".claude.json", "{ broken");
    let taken = world.canopy(&["setup", "--yes"]);
    assert_has(&taken.stderr, &["`canopy mcp install claude` failed", "1 optional step failed"]);
    assert!(taken.code == 1 && has_service(&world) && world.read(".claude.json") == "{ broken");
    world.write(".claude.json", "{}");
    assert!(world.canopy(&["setup"]).stderr.ends_with("pick from `canopy mcp install claude`\n"));
    world.canopy(&["setup", "--yes"]).ok();
    world.canopy(&["setup"]).ok();
}
