//! Triggers, hooks, appointments and preflight.

mod appointments;
mod background;
mod cron;
mod hooks;
mod preflight;
mod watch;

use super::*;
use crate::support::eventually;

/// Waits in a check or a hook, as `hold` does in an agent's script.
const HOLD: &str = "echo $$ > ~/pid; touch ~/held; until test -e ~/go; do sleep 0.02; done";

impl Rig {
    /// A rig with one graph, whose login shell has only the test's own programs.
    fn standing(nodes: &[Value], edges: &[&str], settings: Value) -> Self {
        let rig = Self::new();
        let path = &rig.world.env["PATH"];
        rig.world.write(".profile", &format!("echo Welcome; export PATH='{path}' PROFILE=read\n"));
        rig.import(GRAPH, nodes, edges);
        rig.set_on(GRAPH, settings);
        rig
    }

    #[track_caller]
    fn set_on(&self, graph: &str, mut settings: Value) {
        settings["graph_id"] = graph.into();
        self.must("graph_update", settings);
    }

    fn entries_of(&self, graph: &str, kind: &str) -> Vec<Value> {
        let entries = self.world.canopy(&["graph", "log", graph, "--kind", kind, "--json"]).json();
        serde_json::from_value(entries).unwrap()
    }

    /// Waits until the log has this many entries of a kind, and gives them.
    #[track_caller]
    fn await_entries(&self, kind: &str, count: usize) -> Vec<Value> {
        eventually(|| match self.entries_of(GRAPH, kind) {
            entries if entries.len() >= count => Ok(entries),
            _ => Err(format!("{count} of {kind} in:\n{}", self.graph("log", &[]).stdout)),
        })
    }

    #[track_caller]
    fn await_file(&self, name: &str, contents: &str) {
        eventually(|| match self.world.read(name) {
            seen if seen == contents => Ok(()),
            seen => Err(format!("{contents:?}, not {seen:?}\n{}", self.graph("log", &[]).stdout)),
        })
    }

    /// Stops everything, does `meanwhile`, and starts again.
    fn while_down(&self, meanwhile: impl FnOnce()) {
        self.world.canopy(&["daemon", "stop", "--force"]).ok();
        meanwhile();
        self.world.canopy(&["daemon", "start"]).ok();
    }

    fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.world.path(".canopy/canopy.db")).unwrap()
    }

    fn rows_of(&self, table: &str) -> u32 {
        let count = format!("SELECT count(*) FROM {table}");
        self.database().query_row(&count, [], |row| row.get(0)).unwrap()
    }
}

fn from_now(milliseconds: i64) -> String {
    (jiff::Timestamp::now() + jiff::SignedDuration::from_millis(milliseconds)).to_string()
}

#[test]
fn log_entries_past_their_retention_are_dropped() {
    let rig = Rig::standing(&[check("a", "true")], &[], json!({"description": "kept a while"}));
    for idea in ["Old", "New"] {
        rig.launch(idea);
        rig.graph("wait", &[]).ok();
    }
    let first_end = rig.entries_of(GRAPH, "graph_completed")[0]["id"].as_i64();
    let age = "UPDATE graph_events SET created_at = ? WHERE id <= ?";
    rig.while_down(|| {
        rig.database().execute(age, (from_now(-864_000_000), first_end)).unwrap();
    });
    assert_eq!(rig.entries_of(GRAPH, "graph_started").len(), 2);
    rig.world.canopy(&["config", "set", "graph_event_retention_days", "9"]).ok();
    wait_until("the old entries' end", || rig.entries_of(GRAPH, "graph_started").len() == 1);
    assert_eq!(rig.entries_of(GRAPH, "spec_completed")[0]["spec"], "New");
}

#[test]
fn a_faulty_trigger_or_hook_is_refused_with_its_path() {
    let rig = Rig::standing(&[check("a", "true")], &[], json!({"description": "sound"}));
    for (key, value, said) in [
        ("trigger", json!({"kind": "cron", "schedule": "0 0 30 2 *"}), "`trigger.schedule`"),
        ("hooks", json!({"on_failed": [{"command": "a", "spec_ids": []}]}), "[0].spec_ids`"),
        ("hooks", json!({"on_blocked": [{"command": "a {{what}}"}]}), "unknown marker"),
    ] {
        let reply = rig.call(json!({"t": "graph_update", "graph_id": GRAPH, key: value}));
        assert_has(&reply["message"], &[said]);
    }
}
