//! The missions of specs and graphs.

use super::*;
use crate::missions::{Trial, Unlocked, await_progress, unlocked};
use crate::support::Bridge;

const IMPLEMENT: &str = r#"echo work >> "$CANOPY_SPEC_NAME.txt"; pass"#;

impl Rig {
    /// Has the graph complete one more spec, and waits until that has been counted as the nth.
    #[track_caller]
    fn complete_spec(&self, nth: u64) {
        self.launch(&format!("feat: task {nth}"));
        self.graph("wait", &[]).ok();
        await_progress(&self.world, "finish-specs", nth);
    }

    fn of_one_node(node: Value) -> Self {
        let rig = Self::new();
        rig.import(GRAPH, &[node], &[]);
        rig
    }
}

pub fn demo(trial: Trial) -> Unlocked {
    let mut world = World::new();
    world.env.insert("CANOPY_DEMO_PACE_MS".into(), "0".into());
    world.canopy(&["daemon", "start"]).ok();
    let proof = trial.unlocked_by(&world, || world.canopy(&["demo"]).ok());
    await_progress(&world, "detour", 1);
    assert_eq!(unlocked(&world), ["demo", "detour"]);
    proof
}

pub fn write_specs(trial: Trial) -> Unlocked {
    let rig = Rig::of_one_node(check("a", "true"));
    let mut agent = Bridge::open(&mut rig.world.command(&["stdio"]));
    agent.call("spec_create", json!({"name": "an agent's", "description": "It"})).unwrap();
    rig.project().write("task.md", "# Imported");
    (0..2).for_each(|_| drop(rig.project().canopy(&["spec", "import", "task.md"]).ok()));
    rig.bind_spec("bound");
    trial.has_counted(&rig.world, 2);
    let spec = json!({"name": "written", "description": "It"});
    trial.unlocked_by(&rig.world, || rig.must("spec_create", spec))
}

pub fn finish_specs(trial: Trial) -> Unlocked {
    let rig = Rig::of_one_node(check("a", "true"));
    rig.complete_spec(1);
    rig.bind_spec("claimed");
    let claim = json!({"spec_id": "claimed", "status": "completed", "reason": "I say so"});
    rig.must("spec_set_status", claim);
    rig.complete_spec(2);
    // The next daemon reads the last launch's log again.
    rig.crash();
    rig.bind_spec("third");
    trial.has_counted(&rig.world, 2);
    trial.unlocked_by(&rig.world, || rig.graph("run", &[]).ok())
}

pub fn drained(trial: Trial) -> Unlocked {
    let rig = Rig::of_one_node(agent("a", "test $N = 4 && hold; pass"));
    (1..=2).for_each(|nth| rig.complete_spec(nth));
    ["one", "two"].iter().for_each(|name| rig.bind_spec(name));
    rig.graph("run", &[]).ok();
    rig.held();
    await_progress(&rig.world, "finish-specs", 3);
    trial.unlocked_by(&rig.world, || rig.release())
}

pub fn land(trial: Trial) -> Unlocked {
    let rig = Rig::new();
    rig.backlog(&["one"], [IMPLEMENT, "true", "pass"]).ok();
    trial.unlocked_by(&rig.world, || rig.project().canopy(&["land"]).ok())
}

pub fn own_graph(trial: Trial) -> Unlocked {
    let rig = Rig::new();
    let new = |template| {
        let flags = ["--template", template, "--agent", "script", "--check", "true"];
        rig.project().canopy(&[&["graph", "new", "mine"], &flags[..]].concat())
    };
    new("no-such").refused();
    trial.unlocked_by(&rig.world, || new("gated-implement").ok())
}

pub fn preflight(trial: Trial) -> Unlocked {
    let rig = Rig::of_one_node(agent("a", "pass"));
    rig.world.write("script-", "exit 2");
    assert_eq!(rig.graph("preflight", &[]).code, 1);
    rig.world.write("script-", "echo OK; pass");
    trial.unlocked_by(&rig.world, || rig.graph("preflight", &[]).ok())
}

pub fn second_try(trial: Trial) -> Unlocked {
    let rig = Rig::new();
    let nodes = [agent("write", "pass"), agent("read", "test $N = 2 && fail no || pass")];
    rig.import(GRAPH, &nodes, &["write pass read", "read fail write"]);
    rig.complete_spec(1);
    trial.unlocked_by(&rig.world, || rig.complete_spec(2))
}

pub fn lanes(trial: Trial) -> Unlocked {
    let rig = Rig::new();
    rig.backlog(&["alone"], [IMPLEMENT, "true", "pass"]).ok();
    await_progress(&rig.world, "finish-specs", 1);
    let both_began =
        "touch ~/in-$CANOPY_LANE; until test -e ~/in-1 -a -e ~/in-2; do sleep 0.02; done";
    rig.world.write("script-implement", &format!("{both_began}; {IMPLEMENT}"));
    ["a", "b"]
        .iter()
        .for_each(|it| rig.project().write(&format!("pair/{it}.md"), &format!("# {it}")));
    let run = ["run", "pair", "--agent", "script", "--check", "true", "--lanes", "2"];
    trial.unlocked_by(&rig.world, || rig.project().canopy(&run).ok())
}

pub fn ensemble(trial: Trial) -> Unlocked {
    let rig = Rig::new();
    rig.backlog(&["alone"], [IMPLEMENT, "true", "pass"]).ok();
    await_progress(&rig.world, "finish-specs", 1);
    let run = ["run", "Add a file", "--agent", "script,other", "--check", "true"];
    trial.unlocked_by(&rig.world, || rig.project().canopy(&run).ok())
}

pub fn budget(trial: Trial) -> Unlocked {
    let rig = Rig::of_one_node(check("a", "true"));
    rig.complete_spec(1);
    rig.bind_spec("two");
    trial.unlocked_by(&rig.world, || rig.graph("run", &["--until", "3h"]).ok())
}

pub fn detour(trial: Trial) -> Unlocked {
    let limit = json!({"type": "result", "is_error": true, "result": "Usage limit reached"});
    let script = format!("test $M$N = 12 && {{ echo '{limit}'; exit 1; }}; pass");
    let rig = Rig::of_one_node(super::ensemble("a", "cascade", &["counting", "other"], &script));
    rig.complete_spec(1);
    trial.unlocked_by(&rig.world, || rig.complete_spec(2))
}

pub fn take_over(trial: Trial) -> Unlocked {
    let rig = Rig::new();
    rig.world.add_script("warm-harness", &format!("test -t 0 && exec sh\n{WARM_HARNESS}"));
    rig.import(GRAPH, &[with(agent("a", "hold"), "platform", "warm")], &[]);
    rig.launch("feat: the task");
    rig.held();
    rig.graph("hand-back", &["pass"]).refused();
    rig.graph("take-over", &[]).ok();
    trial.has_counted(&rig.world, 1);
    trial.unlocked_by(&rig.world, || rig.graph("hand-back", &["pass"]).ok())
}

pub fn background_run(trial: Trial) -> Unlocked {
    let rig = Rig::new();
    let add =
        ["agent", "add", "deps", "--cli", "script", "--schedule", "@yearly", "--prompt", "Look"];
    rig.project().canopy(&add).ok();
    let run = |script| {
        rig.world.add_script("harness", script);
        rig.world.canopy(&["agent", "run", "deps", "--wait"])
    };
    assert_eq!(run("exit 1").code, 1);
    let proof = trial.unlocked_by(&rig.world, || run("echo Nothing is old.").ok());
    // It is a graph inside, and counts for none of theirs.
    await_progress(&rig.world, "finish-specs", 0);
    assert_eq!(unlocked(&rig.world), ["background-run"]);
    proof
}

#[test]
fn what_is_unlocked_or_counted_outlasts_a_reboot_a_clean_and_an_older_database() {
    let rig = Rig::new();
    let backup = rig.world.path(".canopy/backups/daily.db");
    rig.world.canopy(&["daemon", "stop"]).ok();
    rig.world.canopy(&["daemon", "start"]).ok();
    wait_until("a backup with no graph", || backup.exists());
    rig.import(GRAPH, &[check("a", "true")], &[]);
    (1..=2).for_each(|nth| rig.complete_spec(nth));
    let listed = || rig.world.canopy(&["missions"]).ok();
    let before = listed();
    assert_has(&before, &["✓ Blueprint", "○ Hat trick (2/3)"]);

    rig.crash();
    assert_eq!(listed(), before);
    rig.reboot();
    assert_eq!(listed(), before);
    rig.world.canopy(&["clean", "--yes"]).ok();
    rig.world.canopy(&["doctor", "--restore", "--yes"]).ok();
    assert_eq!(rig.world.canopy(&["graph", "list", "--json"]).json(), json!([]));
    assert_eq!(listed(), before);
    rig.world.canopy(&["daemon", "stop"]).ok();
    assert_eq!(listed(), before);
}
