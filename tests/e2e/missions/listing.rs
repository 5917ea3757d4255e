//! `canopy missions`, the view and the toast.

use canopy_protocol::Risk;
use canopy_protocol::tools::Operations;

use super::*;

const LEDGER: &str = ".canopy/kept/missions.json";

#[test]
fn the_json_has_its_shape_with_no_daemon_and_starts_none() {
    let world = World::new();
    let listed = world.canopy(&["missions", "--json"]).json();
    assert!(!world.path(".canopy").exists());
    let keys = |value: &Value| {
        let mut keys = Vec::from_iter(value.as_object().unwrap().keys().cloned());
        keys.sort();
        keys.join(" ")
    };
    assert_eq!(keys(&listed), "missions total unlocked");
    assert_eq!([&listed["unlocked"], &listed["total"]], [0, TRIED.len()]);
    let all = listed["missions"].as_array().unwrap();
    for mission in all {
        assert_eq!(keys(mission), "category challenge icon id title unlocked_at");
        assert_eq!(mission["icon"].as_str().unwrap().chars().count(), 1, "{mission}");
    }
    assert_eq!(all.chunk_by(|one, next| one["category"] == next["category"]).count(), 6);
}

#[test]
fn each_says_how_with_the_keys_of_the_users_keymap() {
    let world = World::new();
    for (keymap, split) in [("default", "[ctrl+b %]"), ("alt", "[alt+v]"), ("own", "[ctrl+a %]")] {
        world.write(".canopy/keymaps/own.toml", "prefix = 'ctrl+a'");
        world.write(".canopy/config.toml", &format!("tui.keymap = '{keymap}'"));
        let text = world.canopy(&["missions"]).ok();
        assert!(text.contains(&format!("Press {split} for a shell")), "{text}");
        // A name that is no action stays in its braces.
        assert!(!text.contains('{'), "{text}");
        let mut instructions = text.lines().filter(|line| line.starts_with("    "));
        assert_eq!(instructions.clone().count(), TRIED.len());
        assert_eq!(instructions.find(|it| !it.contains('[') && !it.contains("palette")), None);
    }
    world.write(".canopy/keymaps/own.toml", "prefix = 2");
    let faulty = world.canopy(&["missions"]);
    assert!(faulty.stderr.contains("keymaps/own.toml: line 1"), "{faulty:?}");
    assert!(faulty.ok().contains("Press [ctrl+b %] for a shell"));
}

#[test]
fn the_manual_lists_each() {
    let listed = World::new().canopy(&["missions", "--json"]).json();
    for mission in listed["missions"].as_array().unwrap() {
        let cells = ["category", "title", "challenge"].map(|key| mission[key].as_str().unwrap());
        let row = format!("| {} |", cells.join(" | "));
        assert!(include_str!("../../../docs/missions.md").contains(&row), "{row}");
    }
}

#[test]
fn the_only_request_about_missions_reads() {
    let reply = Socket::open(&started()).call(json!({"t": "operation_list"}));
    let mut all = serde_json::from_value::<Operations>(reply).unwrap().operations;
    all.retain(|it| it.name.starts_with("mission"));
    assert_eq!(
        Vec::from_iter(all.iter().map(|it| (&*it.name, it.risk))),
        [("mission_list", Risk::Read)]
    );
}

#[test]
fn a_file_that_cannot_be_read_is_told_of_and_not_written_over() {
    let world = World::new();
    world.write(LEDGER, "{\"version\": 1, \"docu");
    assert!(world.canopy(&["missions"]).refused().contains("missions.json cannot be read"));
    world.canopy(&["config", "set", "tui.theme", "light"]).ok();
    assert!(world.canopy(&["missions"]).refused().ends_with("`canopy daemon restart`"));
    world.canopy(&["daemon", "stop"]).ok();
    assert_eq!(world.read(LEDGER), "{\"version\": 1, \"docu");
}

#[test]
fn a_newer_canopys_mission_is_kept_and_not_counted() {
    let world = World::new();
    let document = json!({"from-the-future": {"unlocked_at": "2030-01-01T00:00:00Z"}});
    world.write(LEDGER, &json!({"version": 1, "document": document}).to_string());
    world.canopy(&["config", "set", "tui.theme", "light"]).ok();
    world.canopy(&["daemon", "stop"]).ok();
    assert_eq!(unlocked(&world), ["at-home"]);
    assert!(world.read(LEDGER).contains("from-the-future"));
}

#[test]
fn the_hub_starts_a_mission_whose_toast_leads_to_the_list_until_a_setting_turns_toasts_off() {
    let world = World::new();
    let mut terminal = world.tui_with_shell("work");
    terminal.send("\x1bOP3");
    terminal.wait_for(&format!("0 of {} unlocked", TRIED.len()));
    terminal.send("\r");
    let toast = terminal.find("✓ Mission: First split");
    terminal.click(0, toast, 1);
    terminal.wait_for(&format!("1 of {} unlocked", TRIED.len()));
    terminal.wait("the toast's end", |text| !text.contains("Mission:"));

    world.canopy(&["config", "set", "tui.mission_toasts", "false"]).ok();
    world.canopy(&["config", "set", "tui.keymap", "default"]).ok();
    assert!(!terminal.wait_for("✓ At home").contains("Mission:"));
}
