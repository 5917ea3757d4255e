use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::support::{Project, ScriptedModel};

/// A world in which nothing is wrong.
fn healthy() -> World {
    let world = World::new();
    Project::new(&world, &[]);
    world.add_script("claude", "echo '2.1.7 (Claude Code)'");
    world
}

/// The exit code, and a line for each finding that is not ok.
fn troubles(world: &World) -> (i32, Vec<String>) {
    let outcome = world.canopy(&["doctor", "--json"]);
    let findings: Vec<serde_json::Value> = serde_json::from_str(&outcome.stdout).unwrap();
    let line = |it: &serde_json::Value| {
        ["status", "part", "detail"].map(|key| it[key].as_str().unwrap()).join(": ")
    };
    (outcome.code, findings.iter().filter(|it| it["status"] != "ok").map(line).collect())
}

#[track_caller]
fn assert_troubles(world: &World, code: i32, expected: &[&[&str]]) {
    let found = troubles(world);
    assert_eq!((found.0, found.1.len()), (code, expected.len()), "{found:#?}");
    found.1.iter().zip(expected).for_each(|(line, parts)| assert_has(line, parts));
}

#[test]
fn with_nothing_wrong_it_says_so_and_makes_nothing() {
    let world = healthy();
    let outcome = world.canopy(&["doctor"]);
    assert_eq!(outcome.stderr, "All is well.\n", "{outcome:#?}");
    assert_has(outcome.ok(), &["Claude Code 2.1.7 at", "not running", "update.url is not set"]);
    assert!(!world.path(".canopy").exists());
    world.canopy(&["daemon", "start"]).ok();
    assert_troubles(&world, 0, &[]);
    assert_has(world.canopy(&["doctor"]).ok(), &[&format!("pid {}", world.status()["pid"])]);
}

#[test]
fn each_slip_in_the_settings_is_named_with_its_fix() {
    let world = healthy();
    world.canopy(&["daemon", "start"]).ok();
    let config = "[tui]\nmose = true\nscroll_step = 0\ntheme = 'dusk'\n[[clis]]\nname = 'mine'\nbinary = 'absent'";
    world.write(CONFIG, config);
    assert_troubles(
        &world,
        0,
        &[
            &["warning: settings: tui.scroll_step: 0 is not a whole number"],
            &["warning: settings", "did you mean `tui.mouse`?"],
            &["warning: theme", "`dusk`"],
            &["warning: mine", "`absent` is not a program on PATH"],
        ],
    );
    world.write(CONFIG, "[[clis]]\nname = 'mine'\nbinery = 'x'");
    assert_troubles(&world, 1, &[&["fault: harnesses", "bad key `binery`"]]);
}

#[test]
fn it_works_when_the_daemon_cannot_start() {
    let mut world = healthy();
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["daemon", "stop"]).ok();
    world.write(CONFIG, "\n[tui\n");
    world.canopy(&["daemon", "start"]).refused();
    std::fs::set_permissions(world.path(".canopy"), PermissionsExt::from_mode(0o755)).unwrap();
    let faults: [&[_]; 2] = [&["fault: home", "chmod 700"], &["fault: settings", "at line 2"]];
    assert_troubles(&world, 1, &faults);
    std::fs::set_permissions(world.path(".canopy"), PermissionsExt::from_mode(0o1777)).unwrap();
    assert_has(&troubles(&world).1[0], &["fault: home", "or shared; set CANOPY_HOME"]);

    world.env.insert(
        "CANOPY_HOME".into(),
        world.write("a file", "").join("below").display().to_string(),
    );
    assert_has(&troubles(&world).1[0], &["fault: home", "a file is no folder"]);
}

#[test]
fn a_damaged_or_newer_database_and_a_bad_backup_are_named_and_left_untouched() {
    let world = healthy();
    let (database, backup) = (world.path(".canopy/canopy.db"), ".canopy/backups/daily.db");
    // The daemon that makes a database does not back it up at once.
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["daemon", "restart"]).ok();
    crate::support::wait_until("the backup", || world.path(backup).exists());
    world.canopy(&["daemon", "stop"]).ok();
    assert_has(world.canopy(&["doctor"]).ok(), &["it checks clean", "daily.db, of"]);

    // Closing this also empties the write-ahead log into the file.
    rusqlite::Connection::open(&database)
        .unwrap()
        .pragma_update(None, "user_version", 9999)
        .unwrap();
    assert_troubles(&world, 1, &[&["fault: database", "a newer Canopy wrote it"]]);

    let rubbish = "no database ".repeat(1000);
    world.write(&database, &rubbish);
    let damaged: &[_] = &["fault: database", "damaged", "`canopy doctor --restore`"];
    assert_troubles(&world, 1, &[damaged]);
    assert_eq!(world.read(&database), rubbish);
    // The daemon says it too, and it is listed once.
    world.canopy(&["daemon", "start"]).ok();
    assert_troubles(&world, 1, &[damaged]);
    world.canopy(&["doctor", "--restore", "--yes"]).ok();
    assert_troubles(&world, 0, &[]);

    world.canopy(&["daemon", "stop"]).ok();
    world.write(backup, &rubbish);
    assert_troubles(&world, 0, &[&["warning: backup", "cannot be restored"]]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_takes_no_more_is_a_fault() {
    let world = healthy();
    world.canopy(&["daemon", "start"]).ok();
    let limited =
        run(&world, Path::new("sh"), &["-c", r#"ulimit -f 100; exec "$0" doctor"#, BINARY]);
    assert_eq!(limited.code, 1, "{limited:#?}");
    assert_has(limited.stdout, &["the disk is full; free some room", "Claude Code 2.1.7"]);
}

#[test]
fn a_keeper_that_has_given_up_is_a_fault() {
    let world = healthy();
    let installed = install_this(&world, "tools/canopy");
    run(&world, &installed, &["daemon", "start"]).ok();
    install(&world, "tools/canopy", b"#!/bin/sh\nexit 7");
    crate::support::send_signal(
        world.status()["pid"].as_u64().unwrap(),
        rustix::process::Signal::KILL,
    );
    assert_troubles(
        &world,
        1,
        &[&["fault: daemon", "ended with code 7", "`canopy daemon restart`"]],
    );
    world.canopy(&["daemon", "restart"]).ok();
    assert_troubles(&world, 0, &[]);
}

#[test]
fn programs_that_are_absent_broken_or_something_else_are_named() {
    let world = World::new();
    // On some machines git would make up an address.
    world.write(".gitconfig", "[user]\nuseConfigOnly = true");
    assert_troubles(
        &world,
        0,
        &[&["warning: git", "user.name"], &["warning: harnesses", "no agent CLI"]],
    );

    std::fs::remove_file(Path::new(&world.env["PATH"]).join("git")).unwrap();
    world.add_script("git", "echo git version 2.9.5");
    world.add_script("canopy", "");
    world.add_script("claude", "echo 'node: not found' >&2; exit 127");
    world.add_script("codex", "yes");
    world.add_script("gemini", "echo A browser for the small web");
    // Its profile does not say how to ask, so a flag could be taken for a task.
    world.add_script("mine", "touch ~/asked");
    world.write("state/config.toml", "[[clis]]\nname = 'mine'\nbinary = 'mine'");
    std::fs::set_permissions(world.path("state"), PermissionsExt::from_mode(0o700)).unwrap();
    std::fs::rename(world.path("state"), world.path(".canopy")).unwrap();
    assert_troubles(
        &world,
        1,
        &[
            &["warning: binary", "`canopy` on PATH is"],
            &["fault: git", "2.9.5; install 2.30 or later"],
            &["warning: claude", "node: not found"],
            &["warning: codex", "does not answer as Codex"],
            &["warning: gemini", "A browser for the small web"],
        ],
    );
    assert!(!world.path("asked").exists());
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_real_clis_are_known_by_their_pinned_versions() {
    let mut world = World::new();
    let model = ScriptedModel::start(&mut world, json!([]));
    let said = world.canopy(&["setup"]).stdout;
    let pins = include_str!("../../../scripts/agent-pins.txt");
    for (label, package) in [
        ("Claude Code", "claude-code@"),
        ("Codex", "codex@"),
        ("OpenCode", "opencode-ai@"),
        ("Gemini CLI", "gemini-cli@"),
    ] {
        let version = pins.split_once(package).unwrap().1.lines().next().unwrap();
        assert_has(&said, &[&format!("{label} {version} at")]);
    }
    assert_has(&said, &["opencode: models scripted/m, scripted/priced"]);
    assert_eq!(model.requests(&world).len(), 0);
}
