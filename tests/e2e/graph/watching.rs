//! What `graph_watch` gives.

use super::*;

#[test]
fn a_watch_gives_the_exported_document_and_plain_results_by_name() {
    let rig = Rig::new();
    rig.world.write(".canopy/prompts/mine.md", "Do {{spec_content}}");
    let mute = with(with(agent("mute", "exit 3"), "prompt_preset", "mine"), "infra_retry_limit", 0);
    let panel = ensemble("panel", "cascade", &["script", "other"], "hold; pass");
    let nodes = [check("first", "true"), mute, panel, check("last", "true")];
    rig.import(GRAPH, &nodes, &["first pass mute", "mute error panel", "panel pass last"]);
    rig.launch("feat: the task");
    rig.held();

    let watched = rig.must("graph_watch", json!({"id": GRAPH}));
    rig.graph("export", &["--output", "exported.json"]).ok();
    let exported: Value = serde_json::from_str(&rig.world.read("exported.json")).unwrap();
    assert_eq!(watched["document"], exported);
    assert_eq!(
        [&exported["ensembles"][0]["name"], &exported["prompt_presets"][0]["name"]],
        ["panel", "mine"]
    );
    assert_eq!(watched["stored"], rig.must("graph_get", json!({"graph_id": GRAPH}))["document"]);
    let state = &watched["state"];
    assert_eq!(state["current_node"], "panel");
    assert_eq!(state["nodes"], json!({"first": "pass", "mute": "fail", "panel": "running"}));
    assert_eq!(state["lanes"][0]["nodes"]["mute"], "error");
    rig.release();
}
