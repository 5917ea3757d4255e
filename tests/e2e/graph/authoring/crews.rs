//! Crews, and what is bound to them.

use super::*;
use crate::support::Outcome;

fn crew(author: &Author, line: &str) -> Outcome {
    author.rig.world.canopy(&Vec::from_iter(["crew"].into_iter().chain(line.split(' '))))
}

#[test]
fn a_crew_gets_a_new_version_when_its_members_change() {
    let author = Author::new();
    assert_eq!(crew(&author, "list --json").json(), json!([]));
    let made = crew(&author, "create free --member script/org/big,script --member lost");
    assert_has(&made.stderr, &["warning", "lost"]);
    assert_eq!(made.ok(), "free, version 1\n  1. script/org/big\n  2. script\n  3. lost");
    assert_has(crew(&author, "edit free --description Cheap").ok(), &["version 1\nCheap\n"]);
    crew(&author, "edit free --member script/x").ok();
    crew(&author, "edit free --member script/x").ok();
    assert_eq!(
        crew(&author, "list").ok(),
        "NAME  VERSION  BOUND  MEMBERS\nfree  2        0      script/x"
    );
    assert_eq!(crew(&author, "show free --json").json()["members"], members(&["x"]));

    assert_has(crew(&author, "create free --member script").refused(), &["already"]);
    assert_eq!([crew(&author, "create b").code, crew(&author, "edit free").code], [2, 2]);
    for (members, word) in [
        (json!([]), "1 to 16"),
        (members(&["x"; 17]), "1 to 16"),
        (json!([{"model": "x"}]), "no platform"),
        (json!([{"platform": "script", "prompt_override": "Go."}]), "prompt_override"),
        (json!([{"platform": "script", "timeout_minutes": -1}]), "timeout"),
    ] {
        author.refused("crew_update", json!({"name": "free", "members": members}), &[word]);
    }
    assert_eq!(author.ok("crew_get", json!({"name": "free"}))["version"], 2);
    crew(&author, "delete free").ok();
    assert_has(crew(&author, "show free").refused(), &["no crew `free`"]);
}

#[test]
fn what_is_bound_follows_its_crew_and_keeps_it_from_being_deleted() {
    let author = Author::new();
    crew(&author, "create free --member script/a,script/b,script/c").ok();
    author.add("work", "agent", json!({"platform": "script", "model": "own"}));
    author.ok("graph_update_node", json!({"node_id": "work", "config": {"crew": "free"}}));
    author.ok(
        "graph_add_ensemble",
        json!({"name": "panel", "crew": "free", "from_node": "work", "min_pass": 3}),
    );
    author
        .ok("graph_update", json!({"hooks": {"on_failed": [{"crew": "free", "prompt": "Look."}]}}));
    let panel = |mut fields: Value| {
        fields["ensemble_id"] = "panel".into();
        fields
    };
    author.refused("graph_update_ensemble", panel(json!({"crew": "lost"})), &["no crew `lost`"]);
    author.refused(
        "graph_update_ensemble",
        panel(json!({"members": members(&["x", "y"])})),
        &["crew: null"],
    );
    author.refused(
        "crew_update",
        json!({"name": "free", "members": members(&["x"; 9])}),
        &["`tasks`", "panel"],
    );

    crew(&author, "edit free --rename cheap --member script/x,script/y").ok();
    let table = "\
NODE          KIND      CREW      AGENTS
work          agent     cheap v2  script/x, script/y
panel         parallel  cheap v2  script/x, script/y
on_failed #1  hook      cheap v2  script/x, script/y";
    assert_eq!(author.rig.graph("crew", &[]).ok(), table);
    assert_eq!(author.log("ensemble_changed"), ["`panel`: the crew `cheap` is at version 2"]);
    assert_has(
        crew(&author, "delete cheap").refused(),
        &["`work` in `tasks`", "panel", "on_failed #1"],
    );

    author.ok("graph_update_ensemble", panel(json!({"crew": null})));
    author.ok("graph_update_node", json!({"node_id": "work", "config": {"platform": "script"}}));
    author.ok("graph_update", json!({"hooks": {}}));
    crew(&author, "edit cheap --member script/z").ok();
    crew(&author, "delete cheap").ok();
    assert_eq!(author.node("panel")["config"]["members"], members(&["x", "y"]));
    assert_eq!(author.node("panel")["config"]["min_pass"], 2);
    assert_eq!(author.node("work")["config"], json!({"platform": "script"}));
}

#[test]
fn a_crew_made_from_an_ensemble_fills_a_graph_that_lacked_it() {
    let author = Author::new();
    let given = json!([{"model": "x", "prompt_override": "Look."}, {"model": "y"}]);
    author
        .ok("graph_add_ensemble", json!({"name": "panel", "platform": "script", "members": given}));
    let waiting = json!({"format_version": 5, "name": "waiting", "edges": [],
        "nodes": [{"name": "go", "kind": "check", "position": 1, "config": {"command": "true"}}],
        "ensembles": [{"name": "fix", "prompt_template": "Go.", "crew": "free", "min_pass": 1,
            "entry_from_node": "go", "entry_condition": "pass", "on_pass_to": "go", "timeout_minutes": 5}]});
    let workdir = author.rig.world.path("project");
    author.ok("graph_import", json!({"graph_id": null, "document": waiting, "workdir": workdir}));
    let of_waiting = |name| author.ok(name, json!({"graph_id": "waiting"}));
    assert_has(of_waiting("graph_audit_node_configs"), &["missing crew `free`"]);

    assert_has(crew(&author, "create free --from-ensemble panel").stderr, &["prompt_override"]);
    assert_eq!(
        of_waiting("graph_get")["document"]["nodes"][1]["config"]["members"],
        members(&["x", "y"])
    );
    assert_eq!(
        column(&author.ok("crew_get", json!({"name": "free"}))["bindings"], "name"),
        ["fix"]
    );
}

#[test]
fn a_running_graph_takes_up_a_changed_crew_at_its_next_node() {
    let author = Author::new();
    let rig = &author.rig;
    rig.world.write("script-work", "hold; pass");
    rig.world.write("script-panel", "pass");
    crew(&author, "create free --member script,script,script").ok();
    author.add("work", "agent", json!({"crew": "free"}));
    let panel = json!({"name": "panel", "crew": "free", "from_node": "work", "min_pass": 3});
    author.ok("graph_add_ensemble", panel);
    rig.launch("the task");
    rig.held();
    crew(&author, "edit free --rename cheap --member counting,counting").ok();
    rig.release();
    rig.stops(0, "work:pass panel1:pass panel2:pass panel:pass");
    let runs = rig.state()["runs"].take();
    assert_eq!([0, 1, 2].map(|run| &runs[run]["platform"]), ["script", "counting", "counting"]);
}
