use serde_json::json;

use super::Desk;
use crate::graph::assert_has;

#[test]
fn a_groups_pending_specs_stay_side_by_side() {
    let desk = Desk::new();
    let queue_id = desk.run("queue create q").ok();
    for (name, flags) in [("a", "--group g"), ("b", ""), ("c", "--group g"), ("d", "")] {
        desk.spec(name, &format!("--queue q {flags}"));
    }
    assert_eq!(desk.order("q"), "a:g c:g b d");
    desk.run("queue group q d g").ok();
    assert_eq!(desk.order("q"), "a:g c:g d:g b");

    let reorder = |ids| desk.tool("queue_reorder", json!({"queue_id": queue_id, "spec_ids": ids}));
    assert_has(reorder(json!(["a", "b", "c", "d"])).unwrap_err(), &["split the group `g`"]);
    assert_has(reorder(json!(["b", "b"])).unwrap_err(), &["twice"]);
    assert_has(desk.run("queue move q b 2").refused(), &["split the group `g`"]);
    assert_eq!(desk.order("q"), "a:g c:g d:g b");

    reorder(json!(["b", "d", "c", "a"])).unwrap();
    desk.run("queue group q c --clear").ok();
    assert_eq!(desk.order("q"), "b d:g a:g c");
    desk.run("queue move q c 1").ok();
    desk.run("queue move q b 99").ok();
    assert_eq!(desk.order("q"), "c d:g a:g b");
    desk.run("queue reorder q b").ok();
    assert_eq!(desk.order("q"), "b c d:g a:g");
}

#[test]
fn a_queue_counts_its_members_and_never_takes_a_spec_with_it() {
    let desk = Desk::new();
    desk.0.import("graph", &[crate::graph::check("test", "true")], &[]);
    assert_eq!(desk.run("queue list --json").json(), json!([]));
    let id = desk.tool("queue_create", json!({"name": "q"})).unwrap()["id"].take();
    assert_has(desk.run("queue create q").refused(), &["already a queue `q`"]);
    ["a", "b", "c"].iter().for_each(|name| drop(desk.spec(name, "")));
    desk.run("queue add q a b c").ok();
    assert_has(desk.run("queue add q a").refused(), &["`a` is already in"]);
    desk.run("spec skip a --reason no").ok();
    desk.tool("queue_remove_spec", json!({"queue_id": id, "spec_id": "b"})).unwrap();
    assert_has(desk.run("queue remove q b").refused(), &["`b` is not in"]);
    assert_has(
        desk.run("spec create --name d --description d --queue none").refused(),
        &["no queue"],
    );

    let row = json!({"id": id, "name": "q", "done": 1, "total": 2});
    assert_eq!(desk.run("queue list --json").json(), json!([row]));
    assert_has(desk.run("queue delete graph").refused(), &["the graph `graph`"]);
    desk.run("queue delete q --yes").ok();
    assert_eq!(desk.run("queue list --json").json(), json!([]));
    assert_eq!(desk.column("name"), json!(["a", "b", "c"]));
}

#[test]
fn a_queue_and_a_code_that_two_projects_have_mean_those_of_this_one() {
    let desk = Desk::new();
    desk.0.world.write("other/file", "");
    desk.spec("fix: theirs", "--workdir ../other");
    let spec = desk.spec("fix: ours", "");
    let [_, ours] = ["other", "project"].map(|folder| {
        let graph = json!({"name": "night", "workdir": desk.0.world.path(folder)});
        desk.0.must("graph_create", graph)["id"].as_str().unwrap().to_owned()
    });
    desk.run("queue add night FIX-1").ok();
    desk.spec("more", "--queue night");
    assert_eq!(desk.order("night"), "ours more");
    let graph = desk.run(&format!("graph info {ours} --json")).json();
    assert_eq!(graph["state"]["specs"][0]["id"], spec);
}
