//! `canopy demo`, with no agent CLI on the PATH.

use serde_json::Value;

use crate::support::{Outcome, Socket, World};

#[test]
fn each_demo_shows_lanes_bounces_and_a_limit_with_no_agent_and_no_git_identity() {
    let mut world = World::new();
    world.env.insert("CANOPY_DEMO_PACE_MS".into(), "25".into());
    let settings =
        "[user]\nuseConfigOnly = true\n[commit]\ngpgsign = true\n[core]\nautocrlf = true\n";
    world.write(".gitconfig", settings);

    for name in ["demo", "demo-2"] {
        let Outcome { code, stdout, stderr } = world.canopy(&["demo"]);

        assert!(code == 0 && stderr.contains("no model is called"), "{stdout}{stderr}");
        for part in ["abababab", "Add tests/guest.sh", "usage limit", "Resolved the conflict"] {
            assert!(stdout.contains(part), "{part:?} in:\n{stdout}");
        }
        let state = world.canopy(&["graph", "info", name, "--json"]).json()["state"].take();
        assert_eq!(state["lanes"].as_array().unwrap().len(), 3);
        let spent = ["tokens", "cost_usd"].map(|key| state["spend"].get(key));
        assert_eq!(spent, [Some(&Value::Null); 2], "{state:#}");
    }

    let roster = world.canopy(&["roster", "list", "--json"]).json();
    assert!(roster.as_array().unwrap().iter().all(|it| it["platform"] == "stand-in"), "{roster}");
    world.canopy(&["graph", "retry", "demo-2", "FEAT-1", "--hint", "Say \"why\"", "--wait"]).ok();
    let noted = world
        .program("git")
        .args(["log", "--all", "-p", "--", "TODO-*"])
        .current_dir(world.path(".canopy/demos/demo-2"))
        .output();
    assert!(String::from_utf8_lossy(&noted.unwrap().stdout).contains("+Say \"why\""));

    assert!(world.canopy(&["land", "demo"]).ok().starts_with("Landed 5 commits"));
    let folder = world.path(".canopy/demos/demo");
    let tested = Outcome::of(world.program("sh").arg("test.sh").current_dir(folder)).ok();
    assert_eq!(tested.lines().count(), 6, "{tested}");
    let readme = world.read(".canopy/demos/demo/README.md");
    assert_eq!(readme.lines().skip(2).map(|line| &line[..2]).collect::<String>(), "- - - ");
}

#[test]
fn the_stand_ins_count_as_installed_where_canopy_is_not_on_the_path() {
    let mut world = World::new();
    world.env.insert("CANOPY_DEMO_PACE_MS".into(), "0".into());
    let _ = std::fs::remove_file(std::path::Path::new(&world.env["PATH"]).join("canopy"));
    world.canopy(&["demo"]).ok();
    let request = serde_json::json!({"t": "graph_audit_node_configs", "graph_id": "demo"});
    let audit = Socket::open(&world).call(request);
    assert!(audit["t"] != "error" && !audit.to_string().contains("not installed"), "{audit}");
}
