//! Following and steering a graph from the phone.

use serde_json::json;

use super::{host, paired};
use crate::support::World;

/// With the queue `specs`, and the graph `nightly`, whose first node waits for the file `go`.
fn host_with(specs: &str) -> World {
    let world = host();
    let check = |name, position, command| json!({"name": name, "kind": "check", "position": position, "config": {"command": command}});
    let held = "while [ ! -e \"$HOME/go\" ]; do sleep 0.05; done";
    let graph = json!({
        "format_version": 7,
        "name": "nightly",
        "nodes": [check("build", 0, held), check("gates", 1, "true")],
        "edges": [{"from_node": "build", "condition": "pass", "to_node": "gates"}],
    });
    world.write("graph.json", &graph.to_string());
    world.write("specs.md", specs);
    world.canopy(&["graph", "import", "graph.json"]).ok();
    world.canopy(&["queue", "create", "specs"]).ok();
    world.canopy(&["spec", "import", "specs.md", "--queue", "specs"]).ok();
    world
}

#[test]
#[ignore = "needs Chromium"]
fn a_skipped_spec_does_not_count_as_done() {
    let world = host_with("- [ ] Rate limits\n- [ ] Old idea\n");
    world.canopy(&["spec", "skip", "Old idea", "--reason", "Late"]).ok();
    world.canopy(&["graph", "run", "nightly", "--queue", "specs"]).ok();
    let mut phone = paired(&world);
    phone.tap("Graphs").see("0/2").tap("nightly").see("gates").see("0/2");
    world.write("go", "");
    phone.see("Completed").see("1/2");
}

#[test]
#[ignore = "needs Chromium"]
fn a_graph_is_followed_paused_given_a_spec_and_continued() {
    let world = host_with("- [ ] Rate limits\n");
    let mut phone = paired(&world);
    phone.tap("Graphs").see("No graph is at work");

    world.canopy(&["graph", "run", "nightly", "--queue", "specs"]).ok();
    phone.see("Rate limits · build").tap("nightly").see("gates");
    phone.until("!!document.querySelector('[aria-current=step] [aria-label=running]')");
    phone.tap("Pause").see("Pausing after this step");
    world.write("go", "");
    phone.see("Paused").tap("Add a spec").fill("Name", "Wrap long rows");
    phone.fill("Description", "Also after a resize.").tap("Add").see("0/2").see("Wrap long rows");
    phone.tap("Continue").see("2/2");
    phone.until("!document.body.innerText.includes('Add a spec')");

    let spec = world.canopy(&["spec", "show", "Wrap long rows", "--json"]).json().to_string();
    assert!(spec.contains("Also after a resize.") && spec.contains("completed"), "{spec}");
}
