//! Damage stays with the session that it befalls.

use std::fs;

use serde_json::json;

use super::{arrange, await_saved, crash, history, layout, restart, start, stop, type_line};
use crate::status::await_fields;
use crate::support::{Socket, World};

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build panics on request")]
fn a_panic_of_the_emulator_costs_one_screen_also_when_it_is_restored() {
    let world = World::new();
    world.session("other", "echo untouched; cat");
    let poison = r"printf '\033]7999;canopy=panic\007'";
    let id =
        world.session("victim", &format!("seq 1 50; read go; {poison}; read go; echo alive; cat"));
    world.await_text("victim", "50");
    type_line(&world, "victim", "");
    await_saved(&world, &format!("screens/{id}"), "canopy=panic");
    type_line(&world, "victim", "");
    await_saved(&world, &format!("screens/{id}"), "alive");
    let shown = history(&world, "victim");
    assert!(shown.starts_with("1\n2\n") && !shown.contains("50"), "{shown}");

    crash(&world);

    assert_eq!((history(&world, "victim"), history(&world, "other")), (shown, "untouched".into()));
    type_line(&world, "victim", "still typing");
    world.await_text("victim", "still typing\nstill typing");
}

#[test]
fn files_that_are_torn_or_newer_cost_only_what_they_held() {
    let world = World::new();
    let ids = ["sound", "torn", "garbled", "newer"].map(|name| {
        let id = world.session(name, "echo early; read go; echo late; cat");
        world.await_text(name, "early");
        type_line(&world, name, "");
        world.await_text(name, "late");
        id
    });
    stop(&world);
    let screen = world.path(format!(".canopy/screens/{}", ids[1]));
    let bytes = fs::read(&screen).unwrap();
    let cut = bytes.windows(4).rposition(|it| it == b"late").unwrap();
    fs::write(screen, &bytes[..cut]).unwrap();
    let [garbled, newer] = [&ids[2], &ids[3]].map(|id| format!(".canopy/kept/session-{id}.json"));
    let from_the_future = world.read(&newer).replacen(r#""version":1"#, r#""version":2"#, 1);
    world.write(&newer, &from_the_future);
    world.write(garbled, "\0\0\0");
    world.write(".canopy/kept/layout.json", "");
    start(&world);

    assert_eq!(
        (history(&world, "sound"), history(&world, "torn")),
        ("early\n\nlate".into(), "early".into())
    );
    assert_eq!((world.item("garbled"), world.item("newer")), (json!(null), json!(null)));
    assert_eq!(world.read(&newer), from_the_future);
    assert!(world.path(format!(".canopy/screens/{}", ids[3])).exists());
    let advisories = Socket::open(&world).call(json!({"t": "advisory_list"})).to_string();
    assert!(advisories.contains("is not restored"), "{advisories}");
}

#[test]
fn sessions_outlive_a_restart_while_no_file_can_be_written() {
    let world = World::new();
    // A file in a folder's place fails every write, whoever the user is.
    let blocked = [".canopy/kept", ".canopy/screens"].map(|path| world.write(path, ""));
    let id = world.session("it", "seq 1 2000; cat");
    let layout_before = arrange(&world, &id, &world.session("other", "cat"));
    world.await_text("it", "2000");
    let (pid, shown) = (world.item("it")["pid"].take(), history(&world, "it"));

    restart(&world);
    assert_eq!((history(&world, "it"), layout(&world)), (shown.clone(), layout_before.clone()));
    assert_eq!(world.item("it")["pid"], pid);

    blocked.iter().for_each(|path| fs::remove_file(path).unwrap());
    stop(&world);
    start(&world);
    assert_eq!((history(&world, "it"), layout(&world)), (shown, layout_before));
}

#[test]
fn sessions_and_layout_need_no_database() {
    let world = World::new();
    let shell = world.canopy(&["session", "new", "--name", "desk"]).ok();
    let layout_before = arrange(&world, &shell, &world.session("other", "cat"));
    stop(&world);
    for file in ["canopy.db-wal", "canopy.db-shm"] {
        let _ = fs::remove_file(world.path(".canopy").join(file));
    }
    world.write(".canopy/canopy.db", &"not a database ".repeat(1000));
    start(&world);

    assert_eq!(layout(&world), layout_before);
    await_fields(&world, "desk", json!({"exit_code": null}));
    world.session("new", "echo works; cat");
    world.await_text("new", "works");
    world.canopy(&["session", "kill", "new"]).ok();
}
