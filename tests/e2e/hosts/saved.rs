//! `canopy host` and `hosts.toml`.

use serde_json::json;

use crate::support::{Outcome, World};

#[test]
fn hosts_are_saved_even_when_out_of_reach_and_the_file_keeps_its_comments() {
    let world = World::new();
    world.write(".canopy/hosts.toml", "\u{feff}# Mine\r\n[alias]\r\n");
    let added = world.canopy(&["host", "add", "build", "me@build", "--folder", "~/my app"]);
    assert!(added.code == 0 && added.stderr.starts_with("Saved, but cannot reach build"));
    let listed = json!([
        {"name": "alias", "target": "alias", "canopy": null, "folder": null},
        {"name": "build", "target": "me@build", "canopy": null, "folder": "~/my app"},
    ]);
    assert_eq!(world.canopy(&["host", "list", "--json"]).json(), listed);
    assert!(world.read(".canopy/hosts.toml").starts_with("# Mine"));

    assert!(world.canopy(&["host", "add", "build"]).refused().contains("already"));
    let mut by_agent = world.command(&["host", "remove", "build"]);
    assert!(Outcome::of(by_agent.env("CANOPY_CALLER", "x")).refused().contains("may not"));
    world.canopy(&["host", "remove", "build"]).ok();
    assert!(world.canopy(&["host", "remove", "build"]).refused().contains("no host `build`"));
    assert_eq!(world.canopy(&["host", "list", "--json"]).json(), json!([listed[0]]));
}

#[test]
fn a_file_with_a_fault_is_named_and_left_as_it_is() {
    let world = World::new();
    let source = "[a]\ntarget = me@a\n";
    world.write(".canopy/hosts.toml", source);
    assert!(world.canopy(&["host", "add", "b"]).refused().contains("hosts.toml, line 2"));
    assert_eq!(world.read(".canopy/hosts.toml"), source);
}
