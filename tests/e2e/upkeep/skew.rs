//! A client and a daemon of different versions, both real.

use super::*;

#[track_caller]
fn assert_names_the_older(said: &str, older: &str) {
    assert_has(said, &[older]);
    assert!(!said.contains("daemon stop"), "{said}");
}

#[test]
fn each_side_works_with_the_other_names_the_older_and_ends_no_session() {
    let world = World::new();
    let newer = install(&world, "newer/canopy", &NEWER_BINARY);
    let pid = start_witness(&world);
    let old_daemon = format!("the daemon ({VERSION}) is older than this client ({})", *NEWER);
    let old_client = format!("this client ({VERSION}) is older than the daemon ({})", *NEWER);

    let clients = [("new", newer.as_path(), old_daemon), ("old", Path::new(BINARY), old_client)];
    for (word, client, older) in clients {
        let canopy = |args: &[&str]| run(&world, client, args);
        let listed = canopy(&["session", "list", "--json"]);
        assert_eq!(listed.stderr, "");
        assert_eq!(listed.json()[0]["name"], "witness");
        canopy(&["session", "send", "witness", word, "--enter"]).ok();
        canopy(&["session", "wait", "witness", "--for", &format!("text:{word} from {pid}")]).ok();
        assert_names_the_older(&canopy(&["mutex", "list"]).refused(), &older);
        assert_names_the_older(&canopy(&["daemon", "start"]).refused(), &older);
        assert_names_the_older(&canopy(&["daemon", "start", "--foreground"]).refused(), &older);
        assert_names_the_older(&canopy(&["daemon", "status"]).stderr, &older);
        assert_names_the_older(&canopy(&["doctor"]).ok(), &older);

        // The newer client upgrades the daemon, and the older one does not take that back.
        let before = world.status()["pid"].take();
        canopy(&["daemon", "restart"]).ok();
        assert_ne!(world.status()["pid"], before);
        assert_eq!(world.status()["version"], NEWER.as_str());
    }
    run(&world, &newer, &["mutex", "list"]).ok();
    assert_eq!(ask_witness(&world, "last"), pid);
}

#[test]
fn an_open_tui_goes_on_through_an_upgrade_by_a_package_manager() {
    let world = World::new();
    let installed = install_this(&world, "usr/canopy");
    run(&world, &installed, &["daemon", "start"]).ok();
    let pid = start_witness(&world);
    let mut tui = crate::support::Terminal::open(world.command(&["attach", "witness"]), 160, 24);
    tui.wait_for("first from");
    assert_eq!(advisory(&world, "upgrade"), None);

    install(&world, "usr/canopy", &NEWER_BINARY);
    assert_has(advisory(&world, "upgrade").unwrap(), &["was replaced; `canopy daemon restart`"]);
    run(&world, &installed, &["daemon", "restart"]).ok();

    assert_eq!(advisory(&world, "upgrade"), None);
    tui.wait_for("is older than the daemon");
    assert_eq!(ask_witness(&world, "second"), pid);
    tui.wait_for("second from");
    tui.send("third\r");
    tui.wait_for(&format!("third from {pid}"));
}
