//! `canopy shelf`, here and under `--host`.

use super::*;
use crate::support::Sshd;

#[test]
fn files_are_added_listed_fetched_opened_sent_and_deleted() {
    let mut world = started();
    assert_eq!(world.canopy(&["shelf", "list", "--json"]).json(), json!([]));
    add_agent(&world);
    world.write("in/my notes.txt", "one");
    let add =
        ["shelf", "add", "in/my notes.txt", "--session", "it", "--caption", "read it", "--json"];
    let item = world.canopy(&add).json()[0].take();
    let line =
        format!("📎 the user attached my notes.txt (0.1 MB) → {} (read it);", path_of(&item));
    wait_until(&line, || world.read("submitted") == line);
    let partly = world.canopy(&["shelf", "add", "absent", "in", "submitted"]);
    assert!(partly.stdout.ends_with("/submitted\n"), "{partly:?}");
    let refusal = partly.refused();
    assert!(refusal.contains("absent: it cannot be found") && refusal.contains("in: it is not"));
    assert_eq!(world.canopy(&["shelf", "list", "--session", "it", "--json"]).json(), json!([item]));
    let listing = world.canopy(&["shelf", "list"]).ok();
    assert!(listing.contains("(host)") && listing.contains("my notes.txt  3 B"), "{listing}");

    let id = item["file_id"].as_str().unwrap();
    assert_eq!(world.canopy(&["shelf", "get", &id[..8]]).ok(), "my notes.txt");
    assert_eq!(world.read("my notes.txt"), "one");
    world.write("my notes.txt", "my own edit");
    assert!(world.canopy(&["shelf", "get", id]).refused().contains("--force"));
    assert_eq!(world.read("my notes.txt"), "my own edit");
    world.canopy(&["shelf", "get", id, "--force"]).ok();
    assert_eq!(world.read("my notes.txt"), "one");
    assert_eq!(world.canopy(&["shelf", "get", "my notes.txt", "--output", "-"]).ok(), "one");
    for place in ["absent/", "absent/notes.txt"] {
        let refusal = world.canopy(&["shelf", "get", id, "--output", place]).refused();
        assert!(refusal.starts_with("there is no folder absent"), "{refusal}");
    }

    if cfg!(target_os = "linux") {
        assert!(world.canopy(&["shelf", "open", id]).refused().ends_with(path_of(&item)));
    }
    add_desktop(&mut world);
    world.canopy(&["shelf", "open", id]).ok();
    wait_until("it opens", || world.read("opened") == "one");
    world.canopy(&["shelf", "send", id, "it"]).ok();
    wait_until("a second line", || world.read("submitted") == line.repeat(2));
    world.canopy(&["shelf", "delete", id]).ok();
    assert!(world.canopy(&["shelf", "get", id]).refused().contains("no shelf has a file"));
}

#[test]
#[ignore = "needs sshd"]
fn under_host_files_come_from_and_go_to_the_persons_machine() {
    let mut near = World::new();
    add_desktop(&mut near);
    let (far, bytes) = (Sshd::start(&near, "box", ""), noise(3 << 20));
    let on_box = |args: &[&str]| near.canopy(&[&["--host", "box", "shelf"], args].concat());
    std::fs::write(near.path("dump"), &bytes).unwrap();
    assert_eq!(on_box(&["add", "dump"]).code, 3);
    add_agent(&far.world);
    let item = on_box(&["add", "dump", "--session", "it", "--json"]).json()[0].take();
    assert!(path_of(&item).starts_with(&far.world.env["HOME"]));
    assert!(std::fs::read(path_of(&item)).unwrap() == bytes);
    wait_until("the agent is told", || far.world.read("submitted").contains(path_of(&item)));
    std::fs::File::create(near.path("huge")).unwrap().set_len(21 << 20).unwrap();
    assert!(on_box(&["add", "huge"]).refused().contains("over 20 MiB"));
    assert_eq!(on_box(&["list", "--json"]).json(), json!([item]));

    on_box(&["get", "dump", "-o", "back"]).ok();
    assert!(std::fs::read(near.path("back")).unwrap() == bytes);
    assert!(on_box(&["open", "dump"]).ok().starts_with(&near.env["TMPDIR"]));
    wait_until("it opens here", || std::fs::read(near.path("opened")).is_ok_and(|it| it == bytes));
    on_box(&["delete", "dump"]).ok();
    assert!(names(&far.world).is_empty());
    assert_eq!(near.status()["running"], false);
    near.await_no_ssh();
}
