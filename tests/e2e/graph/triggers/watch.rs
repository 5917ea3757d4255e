use super::*;

const NOTE: &str = r#"echo {{trigger_event}} "$(basename {{trigger_path}})" >> ~/ran"#;

impl Rig {
    fn watching(path: &str, events: &[&str], command: &str) -> Self {
        let trigger =
            json!({"type": "watch", "path": path, "events": events, "debounce_seconds": 0.1});
        let rig = Self::standing(&[check("a", command)], &[], json!({"trigger": trigger}));
        wait_until("an armed trigger", || rig.rows_of("armed_triggers") == 1);
        rig
    }

    /// Puts a file in place whole, as a careful script does.
    fn deliver(&self, path: &str) {
        let (whole, path) = (self.world.write("whole", &from_now(0)), self.world.path(path));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::rename(whole, path).unwrap();
    }

    fn await_rest(&self, runs: usize) {
        assert_eq!(self.await_entries("graph_completed", runs).len(), runs);
    }
}

#[test]
fn a_rename_onto_an_absent_path_is_a_modify() {
    let command = format!(r#"{NOTE}; test -s "$CANOPY_TRIGGER_PATH""#);
    let rig = Rig::watching("~/.canopy/inbox/an issue; é.json", &["modify"], &command);
    for run in 1..=2 {
        rig.deliver(".canopy/inbox/an issue; é.json");
        rig.await_rest(run);
    }
    assert_eq!(rig.world.read("ran"), "modify an issue; é.json\n".repeat(2));
}

#[test]
fn files_that_arrive_during_a_run_wait_their_turn_through_a_crash() {
    let rig = Rig::watching("~/in", &["create"], &format!("{NOTE}; {HOLD}"));
    rig.deliver("in/first");
    rig.held();
    for (waiting, name) in (1..).zip(["in/second", "in/gone", "in/third"]) {
        rig.deliver(name);
        wait_until("a waiting file", || rig.rows_of("firings") == waiting);
    }
    std::fs::remove_file(rig.world.path("in/gone")).unwrap();
    rig.crash();
    rig.release();
    rig.await_rest(3);
    assert_eq!(rig.world.read("ran"), "create first\ncreate second\ncreate third\n");
}

#[test]
fn a_file_that_came_while_the_daemon_was_down_gets_its_run() {
    let rig = Rig::watching("~/in", &["create"], NOTE);
    rig.deliver("in/seen");
    rig.await_rest(1);
    rig.while_down(|| rig.deliver("in/missed"));
    rig.await_rest(2);
    assert_eq!(rig.world.read("ran"), "create seen\ncreate missed\n");
}

#[test]
fn a_run_that_removes_its_file_does_not_fire_again() {
    let rig = Rig::watching("inbox", &["all"], &format!("{NOTE}; rm {{{{trigger_path}}}}"));
    for (run, name) in (1..).zip(["project/inbox/one", "project/inbox/two"]) {
        rig.deliver(name);
        rig.await_rest(run);
    }
    assert_eq!(rig.world.read("ran"), "create one\ncreate two\n");
}

#[test]
fn a_graph_that_edits_what_it_watches_is_held_until_a_foreign_change() {
    let rig = Rig::watching("~/notes", &["modify"], "echo more >> ~/notes");
    for outside in 1..=2 {
        rig.deliver("notes");
        assert_has(&rig.await_entries("warning", outside)[0], &["Holding back", "notes"]);
        rig.await_rest(3 * outside);
    }
}

#[test]
fn a_firing_waits_for_another_graph_to_leave_the_folder() {
    let rig = Rig::watching("~/in", &["create"], NOTE);
    rig.import("other", &[check("a", HOLD)], &[]);
    rig.must("graph_run", json!({"graph_id": "other", "idea": "Hold the folder"}));
    rig.held();
    rig.deliver("in/one");
    assert_has(&rig.await_entries("warning", 1)[0], &["waits its turn", "other"]);
    rig.release();
    rig.await_file("ran", "create one\n");
    assert_eq!(rig.entries_of(GRAPH, "trigger_fired").len(), 1);
}

#[test]
fn a_watch_begins_at_enable_at() {
    let rig = Rig::watching("~/in", &["create"], NOTE);
    rig.set_on(GRAPH, json!({"enable_at": "2090-01-01T00:00:00Z"}));
    wait_until("no armed trigger", || rig.rows_of("armed_triggers") == 0);
    rig.deliver("in/early");
    rig.set_on(GRAPH, json!({"enable_at": from_now(300)}));
    wait_until("an armed trigger", || rig.rows_of("armed_triggers") == 1);
    rig.state();
    rig.deliver("in/late");
    rig.await_file("ran", "create late\n");
}
