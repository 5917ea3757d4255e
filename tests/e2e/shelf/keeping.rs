//! How long files stay, and what they outlive.

use jiff::{SignedDuration, Timestamp};
use rustix::process::Signal;

use super::*;
use crate::support::send_signal;

fn record_path(item: &Value) -> String {
    format!(".canopy/shelf/{}.json", item["file_id"].as_str().unwrap())
}

fn record(world: &World, item: &Value) -> Value {
    serde_json::from_str(&world.read(record_path(item))).unwrap()
}

#[test]
fn files_outlive_a_crash_a_lost_database_and_a_damaged_record() {
    let world = started();
    world.session("work", "sleep 600");
    let mut socket = Socket::open(&world);
    let (kept, orphan) =
        (put(&mut socket, "work", "kept", b"1"), put(&mut socket, "work", "orphan", b"2"));
    let half = socket.call(beginning("", "half", b"ab"))["file_id"].take();
    socket.call(part(&half, 0, b"a"));
    world.write(record_path(&orphan), "{\"file_");
    let pid = world.status()["pid"].as_u64().unwrap();
    send_signal(pid, Signal::KILL);
    wait_until("a new daemon", || world.status()["pid"].as_u64().is_some_and(|new| new != pid));
    assert_eq!(unfinished(&world), 0);

    world.canopy(&["daemon", "stop", "--force"]).ok();
    world.write(".canopy/canopy.db", "not a database, and long enough to be taken for none");
    world.canopy(&["daemon", "start"]).ok();
    let mut socket = Socket::open(&world);
    assert_eq!(socket.call(json!({"t": "shelf_list", "id": "work"}))["items"], json!([kept]));
    assert_eq!(socket.call(json!({"t": "shelf_list"}))["items"][0]["name"], "orphan");
    assert_eq!([get(&mut socket, &kept), get(&mut socket, &orphan)], [b"1", b"2"]);
}

#[test]
fn files_go_a_week_after_their_session_or_when_cleaned() {
    let world = started();
    world.session("work", "sleep 600");
    let mut socket = Socket::open(&world);
    let items = ["overdue", "due", "recent"].map(|name| put(&mut socket, "work", name, b"x"));
    put(&mut socket, "", "hosts", b"x");
    let clean =
        |flags: &[&str]| world.canopy(&[&["clean", "--older-than", "0"], flags].concat()).ok();
    assert!(!clean(&[]).contains("shelved"));
    world.canopy(&["session", "kill", "work"]).ok();
    wait_until("the ends", || {
        items.iter().all(|it| record(&world, it)["session_ended_at"].is_string())
    });
    world.canopy(&["daemon", "stop", "--force"]).ok();
    let week_ago = Timestamp::now() - SignedDuration::from_hours(7 * 24);
    for (item, seconds) in items.iter().zip([-1, 2, 3600]) {
        let mut record = record(&world, item);
        record["session_ended_at"] = json!(week_ago + SignedDuration::from_secs(seconds));
        world.write(record_path(item), &record.to_string());
    }
    world.canopy(&["daemon", "start"]).ok();
    wait_until("two files to go", || names(&world) == ["hosts", "recent"]);
    assert!(!std::fs::exists(path_of(&items[1])).unwrap());
    assert!(clean(&["--dry-run"]).contains("Would remove 1 shelved file"));
    assert!(clean(&[]).contains("Removed 1 shelved file"));
    assert_eq!(names(&world), ["hosts"]);
}

#[test]
fn past_a_gibibyte_the_oldest_go() {
    let world = started();
    for name in ["first", "second"] {
        let item = put(&mut Socket::open(&world), "", name, b"");
        let file = std::fs::File::options().write(true).open(path_of(&item)).unwrap();
        file.set_len((512 << 20) - 1).unwrap();
    }
    world.canopy(&["daemon", "restart"]).ok();
    put(&mut Socket::open(&world), "", "fits", b"ab");
    assert_eq!(names(&world), ["fits", "second", "first"]);
    put(&mut Socket::open(&world), "", "over", b"a");
    assert_eq!(names(&world), ["over", "fits", "second"]);
}
