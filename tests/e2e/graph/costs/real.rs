//! What the real CLIs say that they spend. The scripted model bills 120 tokens for each request.

use super::*;
use crate::support::ScriptedModel;

/// The figures of an agent's three runs in one conversation: the first and third make three
/// requests each, and the second is killed after two. Also gives the log.
fn three_runs(platform: &str, model: Option<&str>) -> (Vec<String>, String) {
    let mut world = World::new();
    let pass =
        json!({"mcp": "graph_complete_node", "args": {"status": "pass", "summary": "Done."}});
    let (done, hold) = (json!({"say": "Done."}), json!({"shell": "echo $$ > held; sleep 100"}));
    let rules = json!([
        {"when": "[CONTINUATION]", "steps": [{"shell": "true"}, pass, done]},
        {"when": "Mend it", "steps": [{"shell": "true"}, hold]},
        {"when": "Write it", "steps": [{"shell": "echo oops; exit 3"}, pass, done]},
    ]);
    let _model = ScriptedModel::start(&mut world, rules);
    Project::new(&world, &[]);
    world.canopy(&["daemon", "start"]).ok();
    let rig = Rig { world };
    let mut config =
        json!({"platform": platform, "prompt_template": "Write it.", "resume_prompt": "Mend it."});
    model.inspect(|model| config["model"] = (*model).into());
    let nodes = [
        json!({"name": "write", "kind": "agent", "config": config}),
        check("test", "test -e held"),
    ];
    rig.import(GRAPH, &nodes, &["write pass test", "test fail write"]);
    rig.graph("run", &["--idea", "The task", "--max-cost", "5"]).ok();
    wait_until("the second run's command", || rig.world.path("project/held").exists());
    rig.graph("pause", &["--interrupt"]).ok();
    assert_eq!(rig.graph("wait", &[]).code, 4);
    rig.graph("continue", &["--wait"]).ok();

    let runs = Vec::from_iter(runs(&rig).into_iter().filter(|run| run["node"] == "write"));
    let first = rig.world.canopy(&["graph", "transcript", runs[0]["id"].as_str().unwrap()]).ok();
    assert_has(first, &["Write it.", "echo oops; exit 3", "✗ ", "▸ graph_complete_node pass\n  ✓"]);
    (runs.iter().map(figures).collect(), rig.graph("log", &[]).ok())
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claudes_cost_and_codexs_tokens_are_differences_that_lose_no_killed_run() {
    let (claude, log) = three_runs("claude", None);
    assert_eq!(claude, ["360 0.0024", "240 null+", "360 0.004"]);
    assert!(!log.contains("reports no cost"), "{log}");
    let (codex, log) = three_runs("codex", None);
    assert_eq!(codex, ["360 null+", "0 null+", "600 null+"]);
    assert_has(log, &["codex reports no cost"]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_gives_a_cost_only_for_a_model_with_prices() {
    let (priced, log) = three_runs("opencode", Some("scripted/priced"));
    assert_eq!(priced, ["360 0.0018", "120 0.0006+", "360 0.0018"]);
    assert!(!log.contains("reports no cost"), "{log}");
    let (unpriced, log) = three_runs("opencode", None);
    assert_eq!(unpriced, ["360 null+", "120 null+", "360 null+"]);
    assert_eq!(log.matches("opencode reports no cost").count(), 2, "once in each launch: {log}");
}
