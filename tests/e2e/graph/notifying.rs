//! The ends of runs, told to a webhook.

use super::standing::PICKY;
use super::*;
use crate::support::Webhook;

impl Rig {
    fn notify(&self) -> Webhook {
        let hook = Webhook::serve();
        self.world.canopy(&["config", "set", "notifications.webhook", &hook.url]).ok();
        hook
    }
}

#[test]
fn each_end_of_a_run_and_each_parked_spec_is_told_once() {
    let rig = Rig::new();
    let hook = rig.notify();
    rig.run_parking(&["Bad", "Good"]);
    assert_has(&hook.posts(2)[0].body, &["exited with 7", "\ncanopy inbox show "]);
    rig.crash();
    rig.world.write("mended", "");
    rig.graph("retry", &["Bad"]).ok();
    let told = [
        "graph tasks: \"Bad\" is parked",
        "tasks has finished: 1 of 2 specs completed, and 1 parked.",
        "tasks is complete: 2 of 2 specs completed",
    ];
    assert_eq!(hook.first_lines(3), told);
}

#[test]
fn neither_earlier_runs_nor_an_idle_trigger_are_told_and_a_failure_is_one_message() {
    let rig = Rig::started(&[check("gate", &format!("test -e ~/idle && exit 1\n{PICKY}"))], &[]);
    rig.graph("wait", &[]).ok();
    let hook = rig.notify();
    let trigger = json!({"kind": "cron", "schedule": "0 0 1 1 *"});
    rig.must("graph_update", json!({"graph_id": GRAPH, "trigger": trigger}));
    let idle = rig.world.write("idle", "");
    wait_until("an armed trigger", || rig.graph("info", &[]).ok().contains("next at"));
    rig.fire_schedule();
    assert_has(rig.graph("wait", &[]).ok(), &["idle"]);

    std::fs::remove_file(idle).unwrap();
    rig.launch("Bad");
    hook.posts(1);
    rig.launch("Good");
    let told =
        ["graph tasks: tasks has failed on \"Bad\"", "tasks is complete: 1 of 1 specs completed"];
    assert_eq!(hook.first_lines(2), told);
}
