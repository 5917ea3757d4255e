//! The profiles of CLIs that cannot be run here, against scripts that note their arguments.

use crate::support::{Project, Socket, World};

const CURSOR_HELP: &str = "Usage: agent [options] [command] [prompt...] Start the Cursor Agent";

fn install(world: &World, binary: &str, help: &str) {
    let body = format!(
        r#"echo "$*" >>"$HOME/{binary}.log"
        case "$1" in --help) echo '{help}' ;; --version) echo '{binary} 1.2.3' ;; *) echo OK ;; esac"#
    );
    world.add_script(binary, &body);
}

fn offered(world: &World) -> Vec<String> {
    let catalog = Socket::open(world).call(serde_json::json!({"t": "catalog"}));
    let clis = catalog["clis"].as_array().unwrap().iter();
    clis.map(|it| format!("{} {}", it["cli"].as_str().unwrap(), it["untested"])).collect()
}

#[test]
fn each_is_launched_as_its_manual_says_and_called_untested() {
    let world = World::new();
    install(&world, "agent", CURSOR_HELP);
    install(&world, "kiro-cli", "");
    install(&world, "agy", "Usage of agy:");
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["probe", "cursor/m", "kiro/m", "antigravity/m"]).ok();
    for (binary, before, after) in [
        ("agent", "--trust -p This is", "OK --yolo --model=m"),
        ("kiro-cli", "chat --no-interactive This is", "OK --trust-all-tools --model=m"),
        ("agy", "--print-timeout 24h -p=This is", "OK --dangerously-skip-permissions --model=m"),
    ] {
        let log = world.read(format!("{binary}.log"));
        let line = log.lines().last().unwrap();
        assert!(line.starts_with(before) && line.ends_with(after), "{line}");
    }
    assert_eq!(offered(&world), ["cursor true", "kiro true", "antigravity true"]);
    let report = world.canopy(&["doctor"]).stdout;
    assert_eq!(report.matches("its profile is untested").count(), 3, "{report}");
}

#[test]
fn another_program_called_agent_is_asked_once_and_never_taken_for_cursor() {
    let world = World::new();
    install(&world, "agent", "Usage: agent, which rotates logs");
    let project = Project::new(&world, &[("a.txt", "")]);
    let refusal = project.canopy(&["run", "Do it", "--check=true", "--wait"]).refused();
    assert!(refusal.contains("no agent CLI is installed"), "{refusal}");
    assert_eq!((offered(&world), world.read("agent.log")), (vec![], "--help\n".into()));

    assert!(!world.canopy(&["doctor"]).stdout.contains("bin/agent"));
    let refusal = world.canopy(&["session", "new", "--cli", "cursor"]).refused();
    assert!(refusal.contains("does not answer as Cursor"), "{refusal}");
    assert!(world.canopy(&["probe", "cursor"]).stdout.contains("does not answer as Cursor"));
    assert!(world.read("agent.log").lines().all(|line| line == "--help"));

    install(&world, "agent", CURSOR_HELP);
    assert_eq!(offered(&world), ["cursor true"]);
}
