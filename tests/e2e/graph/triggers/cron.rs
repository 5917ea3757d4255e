use jiff::Timestamp;

use super::*;

const YEARLY: &str = "0 0 1 1 *";

impl Rig {
    fn yearly(command: &str) -> Self {
        let trigger = json!({"trigger": {"kind": "cron", "schedule": YEARLY}});
        let rig = Self::standing(&[check("a", command)], &[], trigger);
        wait_until("an armed trigger", || rig.rows_of("armed_triggers") == 1);
        rig
    }

    /// Moves the next slot while the daemon is down, and waits until the daemon has passed it.
    fn pass_slot(&self, slot: &str) {
        let set = "UPDATE armed_triggers SET mark = ?";
        self.while_down(|| assert_eq!(self.database().execute(set, [slot]).unwrap(), 1));
        let slot: Timestamp = slot.parse().unwrap();
        wait_until("the slot after", || self.next_slot() > slot.max(Timestamp::now()));
        wait_until("no waiting firing", || self.rows_of("firings") == 0);
    }

    fn next_slot(&self) -> Timestamp {
        self.database().query_row("SELECT mark FROM armed_triggers", [], |row| row.get(0)).unwrap()
    }
}

#[test]
fn a_slot_drains_the_named_queue_in_the_login_shell_s_environment() {
    let rig = Rig::yearly(r#"echo {{spec_name}} {{trigger_event}} "$PROFILE" >> ~/ran"#);
    rig.world.canopy(&["queue", "create", "nightly"]).ok();
    for name in ["One", "Two"] {
        let spec = ["spec", "create", "--name", name, "--description", name, "--queue", "nightly"];
        rig.project().canopy(&spec).ok();
    }
    rig.set_on(GRAPH, json!({"trigger": {"kind": "cron", "schedule": YEARLY, "queue": "nightly"}}));
    let info = rig.graph("info", &[]).ok();
    assert_has(info, &["Trigger: cron 0 0 1 1 * on nightly, next at ", "-01-01 00:00"]);
    rig.pass_slot(&from_now(1500));
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.world.read("ran"), "One cron read\nTwo cron read\n");
    assert_eq!(rig.entries_of(GRAPH, "trigger_fired")[0]["message"], format!("cron {YEARLY}"));
}

#[test]
fn the_slots_that_were_missed_make_one_run() {
    let rig = Rig::yearly("echo run >> ~/ran");
    rig.pass_slot("2001-01-01T00:00:00Z");
    rig.graph("wait", &[]).ok();
    rig.while_down(|| ());
    assert_eq!((rig.world.read("ran").as_str(), rig.rows_of("firings")), ("run\n", 0));
    assert_eq!(rig.entries_of(GRAPH, "trigger_fired").len(), 1);
}

#[test]
fn a_paused_graph_ignores_its_slot() {
    let rig = Rig::yearly(HOLD);
    rig.launch("By hand");
    rig.held();
    rig.graph("pause", &["--interrupt"]).ok();
    assert_eq!(rig.graph("wait", &[]).code, 4);
    rig.pass_slot(&from_now(-1000));
    assert_eq!(rig.entries_of(GRAPH, "trigger_fired"), [Value::Null; 0]);
    assert_eq!(rig.state()["status"], "paused");
}

#[test]
fn a_schedule_is_in_force_only_while_it_is_enabled_and_within_its_dates() {
    let rig = Rig::yearly("true");
    let armed = |count| wait_until("the arming", || rig.rows_of("armed_triggers") == count);
    rig.set_on(GRAPH, json!({"enabled": false}));
    armed(0);
    rig.set_on(GRAPH, json!({"enabled": true, "enable_at": "2090-06-01T00:00:00Z"}));
    armed(1);
    assert!(("2090-12-31".."2091-01-02").contains(&rig.next_slot().to_string().as_str()));
    rig.set_on(GRAPH, json!({"enable_at": "2001-01-01T00:00:00Z", "expires_at": from_now(500)}));
    armed(0);
}

#[test]
fn a_slot_that_cannot_start_the_graph_says_why() {
    let rig = Rig::yearly("true");
    rig.world.canopy(&["queue", "create", "gone"]).ok();
    rig.set_on(GRAPH, json!({"trigger": {"kind": "cron", "schedule": YEARLY, "queue": "gone"}}));
    rig.database().execute("DELETE FROM queues WHERE name = 'gone'", []).unwrap();
    rig.pass_slot(&from_now(-1000));
    assert_has(&rig.await_entries("warning", 1)[0], &["could not start", "no queue"]);
}
