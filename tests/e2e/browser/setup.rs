//! `canopy browser setup`, and what `doctor` says of the browser.

use super::support::assert_has;
use crate::support::World;

const OF_CLAUDE: &str = ".claude/skills/canopy-browser/SKILL.md";
const SHARED: &str = ".agents/skills/canopy-browser/SKILL.md";

fn with_clis(names: &[&str]) -> World {
    let world = World::new();
    names.iter().for_each(|name| drop(world.add_script(name, "")));
    world
}

fn setup(world: &World, flags: &[&str]) -> String {
    world.canopy(&[&["browser", "setup"], flags].concat()).ok()
}

#[test]
fn it_equips_the_installed_clis_once_and_starts_nothing() {
    let world = with_clis(&["claude", "codex", "chromium"]);
    let (said, skill) = (setup(&world, &[]), setup(&world, &["--print-skill"]));
    for part in [
        "bin/chromium, started on first use",
        "Codex, tools: added to",
        "canopy stdio",
        "`canopy browser pair`",
    ] {
        assert_has(said.as_str(), part);
    }
    assert!(skill.starts_with("---\nname: canopy-browser\ndescription: "), "{skill}");
    let files =
        || [OF_CLAUDE, SHARED, ".claude.json", ".codex/config.toml"].map(|it| world.read(it));
    let written = files();
    assert!(written[..2].iter().all(|file| file.starts_with(&skill)));
    assert!(written[2..].iter().all(|file| file.contains("stdio")));

    assert_eq!(setup(&world, &[]).matches(": already in ").count(), 4);
    assert_eq!(files(), written);
    assert!(
        [".gemini", ".canopy/daemon.sock", ".canopy/browser"]
            .iter()
            .all(|it| !world.path(it).exists())
    );
}

#[test]
fn an_edited_skill_is_replaced_only_when_asked_and_then_kept_aside() {
    let world = with_clis(&["claude"]);
    setup(&world, &[]);
    let (ours, theirs) = (world.read(OF_CLAUDE), world.read(OF_CLAUDE).replace("Finish", "End"));
    world.write(OF_CLAUDE, &theirs);
    assert_has(setup(&world, &[]), "has your edits, and is kept; --replace-skill");
    assert_eq!(world.read(OF_CLAUDE), theirs);
    assert_has(setup(&world, &["--replace-skill"]), "yours is now");
    assert_eq!([world.read(OF_CLAUDE), world.read(format!("{OF_CLAUDE}.bak"))], [ours, theirs]);
}

#[test]
fn a_step_that_fails_is_named_and_the_rest_are_taken() {
    let mut world = with_clis(&["claude", "gemini"]);
    world.env.insert("CLAUDE_CONFIG_DIR".into(), world.path("moved").display().to_string());
    world.write("moved/.claude.json", "{");
    assert!(world.canopy(&["browser", "setup"]).refused().starts_with("Claude Code, tools: "));
    assert!(
        world.path("moved/skills/canopy-browser/SKILL.md").exists() && world.path(SHARED).exists()
    );

    world.env.insert("CANOPY_CALLER".into(), "any".into());
    assert_has(world.canopy(&["browser", "setup"]).refused(), "an agent may not");
    world.env.remove("CANOPY_CALLER");
}

#[test]
fn having_no_browser_is_told_and_naming_a_wrong_one_is_a_warning() {
    let world = World::new();
    let finding = || {
        let findings = world.canopy(&["doctor", "--json"]).stdout;
        let findings: serde_json::Value = serde_json::from_str(&findings).unwrap();
        let found = findings.as_array().unwrap().iter().find(|it| it["part"] == "browser").unwrap();
        format!("{} {}", found["status"], found["detail"])
    };
    assert_has(
        setup(&world, &[]),
        "no Chromium or Chrome is on PATH; for agents to have one, install",
    );
    assert_has(finding(), r#""ok" "no Chromium"#);
    world.write(".canopy/config.toml", "browser.binary = 'absent'");
    assert_has(finding(), r#""warning" "browser.binary names `absent`"#);
}
