//! Graphs and sizes, as the owner's device meets them.

use std::time::Instant;

use serde_json::{Value, json};

use super::{Rig, outcome, text};
use crate::support::{Outcome, wait_until};

/// Its one node notes each spec, and waits for the file `go`.
fn import(rig: &mut Rig, name: &str) -> String {
    let workdir = rig.world.write("project/file", "").parent().unwrap().to_owned();
    let command = format!(
        "echo >> ~/specs; pwd; until test -e {}/go; do sleep 0.02; done",
        workdir.display()
    );
    let nodes =
        json!([{"name": "work", "kind": "check", "position": 0, "config": {"command": command}}]);
    let document = json!({"format_version": 100, "name": name, "nodes": nodes, "edges": []});
    text(&rig.ask(json!({"t": "graph_import", "document": document, "workdir": workdir}))["id"])
}

fn spec(graph: &str, name: &str) -> Value {
    json!({"t": "graph_add_spec", "id": graph, "name": name, "description": ""})
}

#[test]
fn a_running_graph_takes_up_a_devices_spec_and_shows_it_no_path() {
    let mut rig = Rig::new();
    let (id, mut phone) = (import(&mut rig, "nightly"), rig.paired(None).connect(&mut rig));
    // An idea has a queue of its own, which is not the graph's.
    rig.ask(json!({"t": "graph_run", "graph_id": id, "idea": "first"}));
    wait_until("the first spec", || rig.world.path("specs").exists());
    let mut seen =
        vec![phone.call(json!({"t": "graphs"})), phone.call(json!({"t": "graph_watch", "id": id}))];
    assert_eq!([&seen[0]["graphs"][0]["workdir"], &seen[1]["workdir"]], ["project"; 2]);

    assert_eq!(phone.call(spec(&id, "fix: second"))["graph_id"], id);
    rig.world.write("project/go", "");
    while seen.last().unwrap()["state"]["status"] != "completed" {
        seen.push(phone.next("graph_state"));
    }
    let specs = seen.last().unwrap()["state"]["specs"].clone();
    assert_eq!([&specs[1]["code"], &specs[1]["status"]], ["FIX-1", "completed"]);
    assert_eq!(rig.world.read("specs"), "\n\n");
    assert!(seen[1..].windows(2).all(|pair| pair[0]["state"] != pair[1]["state"]));
    let home = rig.world.env["HOME"].clone();
    assert!(!format!("{seen:?} {:?}", phone.pushed).contains(&home), "{seen:?}");

    let refusal = phone.call(spec(&id, "third"));
    assert!(text(&refusal["message"]).contains("nothing would take the spec up"), "{refusal}");
    let trigger = json!({"kind": "cron", "schedule": "0 0 29 2 *"});
    rig.ask(
        json!({"t": "graph_update", "graph_id": id, "trigger": trigger, "require_spec_type": true}),
    );
    assert!(text(&phone.call(spec(&id, "untyped"))["message"]).contains("`fix: untyped`"));
    assert_eq!(outcome(&phone.call(spec(&id, "docs: third"))), "edited");
    assert_eq!(rig.ask(json!({"t": "spec_list"}))["specs"].as_array().unwrap().len(), 3);
}

#[test]
fn a_graph_that_a_device_or_another_shell_lets_go_on_keeps_the_environment_of_its_launch() {
    let mut rig = Rig::new();
    rig.world.canopy(&["config", "set", "spec_attempt_limit", "9"]).ok();
    let command = "echo $MY_KEY >> ~/keys; false";
    let nodes = json!([{"name": "work", "kind": "check", "config": {"command": command}}]);
    let document = json!({"format_version": 100, "name": "keyed", "nodes": nodes, "edges": []});
    let workdir = rig.world.path("");
    let id = rig.ask(json!({"t": "graph_import", "document": document, "workdir": workdir}))["id"]
        .take();
    let mut run = rig.world.command(&["graph", "run", "keyed", "--idea", "Do it", "--wait"]);
    assert_eq!(Outcome::of(run.env("MY_KEY", "given")).code, 1);
    let mut phone = rig.paired(None).connect(&mut rig);

    let reply = phone.call(json!({"t": "graph_control", "id": id, "action": "continue"}));

    assert_eq!(outcome(&reply), "ok");
    assert_eq!(rig.world.canopy(&["graph", "wait", "keyed"]).code, 1);
    assert_eq!(rig.world.canopy(&["graph", "continue", "keyed", "--wait"]).code, 1);
    let mut mended = rig.world.command(&["graph", "retry", "keyed", "Do it", "--wait"]);
    assert_eq!(Outcome::of(mended.env("MY_KEY", "mended")).code, 1);
    assert_eq!(rig.world.read("keys"), "given\ngiven\ngiven\nmended\n");
}

#[test]
fn a_device_has_four_watches_and_none_of_an_archived_graph() {
    let mut rig = Rig::new();
    let ids = ["a", "b", "c", "d", "e"].map(|name| import(&mut rig, name));
    let mut phone = rig.paired(None).connect(&mut rig);
    let watches = ids.clone().map(|id| outcome(&phone.call(json!({"t": "graph_watch", "id": id}))));
    assert_eq!(watches, ["graph", "graph", "graph", "graph", "busy"]);
    phone.call(json!({"t": "graph_unwatch", "id": ids[0]}));
    rig.ask(json!({"t": "graph_archive", "graph_id": ids[0]}));
    let again = [&ids[0], "nothing", &ids[4]]
        .map(|id| outcome(&phone.call(json!({"t": "graph_watch", "id": id}))));
    assert_eq!(again, ["not_found", "not_found", "graph"]);
    assert!(text(&phone.call(spec(&ids[0], "late"))["message"]).contains("archived"));
}

#[test]
fn a_graph_that_cannot_be_read_is_left_out_of_the_list() {
    let mut rig = Rig::new();
    let ids = ["sound", "spoilt"].map(|name| import(&mut rig, name));
    let database = rusqlite::Connection::open(rig.world.path(".canopy/canopy.db")).unwrap();
    database.execute("UPDATE graphs SET status = 'failed'", []).unwrap();
    database.execute("UPDATE graphs SET updated_at = 'soon' WHERE id = ?", [&ids[1]]).unwrap();
    let listed = rig.ask(json!({"t": "graphs"}))["graphs"].take();
    assert_eq!((listed.as_array().unwrap().len(), text(&listed[0]["name"])), (1, "sound".into()));
}

#[test]
fn of_a_burst_of_sizes_ten_a_second_are_taken_and_the_latest_wins() {
    let mut rig = Rig::new();
    let (id, phone) = (rig.world.session("cat", "cat"), rig.paired(None).connect(&mut rig));
    let began = Instant::now();
    for cols in (21..80).chain([9000]) {
        phone.send(json!({"t": "resize", "id": id, "cols": cols, "rows": 900}));
    }
    let mut earlier = 0;
    while rig.owner.next("resized")["cols"] != 500 {
        earlier += 1;
    }
    assert!(earlier <= began.elapsed().as_millis() / 100, "{earlier} in {:?}", began.elapsed());
    assert_eq!(rig.world.item("cat")["rows"], 200);
}
