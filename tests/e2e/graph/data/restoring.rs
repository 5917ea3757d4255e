//! A damaged database, and `doctor --restore`.

use super::*;

impl Rig {
    #[track_caller]
    fn restore(&self) -> String {
        self.world.canopy(&["doctor", "--restore", "--yes"]).ok()
    }

    fn set_aside(&self) -> Vec<PathBuf> {
        let is_meant = |it: &PathBuf| it.to_str().unwrap().contains("/replaced-");
        let is_database = |it: &PathBuf| it.extension().unwrap() == "db";
        self.files_in("backups").into_iter().filter(is_meant).filter(is_database).collect()
    }

    /// Backs up in the middle of the task `a`, and comes to rest in the middle of `c`.
    fn two_landings_after_a_backup(more: Value) -> Self {
        let rig = Self::new();
        rig.world.write("hold-a", "");
        rig.run_on_tasks(&["a", "b", "c"], more);
        rig.held();
        rig.back_up();
        rig.world.write(
            "script-implement",
            &IMPLEMENT.replace(
                "&& hold",
                "&& test ! -e ~/again && touch ~/in-$S && echo $$ > ~/pid && sleep 600",
            ),
        );
        rig.world.write("hold-c", "");
        rig.release();
        wait_until("the third task", || rig.world.path("in-c").exists());
        rig.world.write("again", "");
        rig
    }
}

#[test]
fn a_restore_with_no_daemon_keeps_the_damaged_file_and_lands_nothing_twice() {
    let rig = Rig::two_landings_after_a_backup(Value::Null);
    rig.stop();
    rig.spoil("specs");
    let damaged = fs::read(rig.world.path(DATABASE)).unwrap();
    let asked = rig.world.canopy(&["doctor", "--restore"]).refused();
    assert_has(asked, &["takes graphs, specs and logs back to 20", "ago)", "--yes"]);
    assert!(rig.set_aside().is_empty());

    let said = rig.restore();
    let [aside] = &rig.set_aside()[..] else { panic!("{said}") };
    assert!(fs::read(aside).unwrap() == damaged);
    assert_has(&said, &["Restored the database to 20", aside.to_str().unwrap(), "Paused: tasks."]);
    assert_has(said, &["2 specs committed since, and will not run again: a, b."]);
    assert_eq!(rig.world.status()["running"], false);

    rig.start();
    assert_eq!(rig.state()["status"], "paused");
    assert_eq!(rig.specs(), "completed completed pending");
    rig.graph("continue", &[]).ok();
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.on_the_branch(), "a b c");
    let report = rig.must("graph_report", json!({"graph_id": GRAPH}))["report"].take();
    assert_eq!(report["landed"][1]["commit"], rig.project().git(&["rev-parse", "canopy/tasks~"]));
}

#[test]
fn a_restore_under_a_running_daemon_keeps_sessions_and_ends_nodes() {
    let rig = Rig::two_landings_after_a_backup(json!({"in_place": true}));
    rig.world.session("shell", "exec sh");
    let shell = rig.world.item("shell")["pid"].take();
    let asked = rig.world.canopy(&["doctor", "--restore"]).refused();
    assert_has(asked, &["the database checks clean, but"]);

    assert_has(rig.restore(), &["will not run again: a, b.", "Paused: tasks."]);
    assert_eq!(rig.state()["status"], "paused");
    assert_eq!(count(&rig.set_aside()[0], "landings"), 2);
    assert_eq!(rig.world.item("shell")["pid"], shell);
    rig.shell_answers("shell", 41);
    wait_until("the node's end", || !is_alive(rig.world.read("pid").trim().parse().unwrap()));
    rig.graph("continue", &[]).ok();
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.project().subjects("main"), ["By the user", "a", "b", "c"]);
}

#[test]
fn a_run_that_the_backup_never_knew_does_not_land_its_tasks_again() {
    let rig = Rig::new();
    rig.back_up();
    rig.run_on_tasks(&["a", "b"], json!({"lanes": 2}));
    rig.graph("wait", &[]).ok();
    let landed = rig.on_the_branch();
    assert_has(rig.restore(), &["2 tasks committed since, which the backup lacks"]);
    assert_has(rig.graph("info", &[]).refused(), &["there is no graph"]);

    rig.run_on_tasks(&["a", "b", "c"], Value::Null);
    assert_has(rig.graph("wait", &[]).ok(), &["3 of 3 specs completed"]);
    assert_eq!(rig.on_the_branch(), landed + " c");
}

#[test]
fn a_graph_that_finished_after_the_backup_comes_back_completed() {
    let rig = Rig::new();
    rig.world.write("hold-a", "");
    rig.run_on_tasks(&["a"], Value::Null);
    rig.held();
    rig.back_up();
    rig.release();
    rig.graph("wait", &[]).ok();
    // Only its note still shows that the commit landed.
    rig.project().git(&["branch", "-D", "canopy/tasks"]);
    assert!(!rig.restore().contains("Paused"));
    assert_eq!(
        (rig.state()["status"].take(), rig.specs()),
        (json!("completed"), "completed".into())
    );
}

#[test]
fn a_landing_that_was_noted_but_did_not_take_place_is_made_after_a_restore() {
    let rig = Rig::new();
    rig.world.write("hold-a", "");
    rig.run_on_tasks(&["a"], Value::Null);
    rig.held();
    rig.back_up();
    let lock = rig.world.write("project/.git/refs/heads/canopy/tasks.lock", "");
    rig.release();
    assert_eq!(rig.graph("wait", &[]).code, 4);
    assert_has(rig.world.read(".canopy/backups/landings.jsonl"), &[r#""name":"a""#]);
    fs::remove_file(lock).unwrap();

    assert!(!rig.restore().contains("committed since"));
    rig.graph("continue", &[]).ok();
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.on_the_branch(), "a");
    assert_eq!(rig.project().git(&["show", "canopy/tasks:a.txt"]), "a");
}

#[test]
fn every_kind_of_damage_at_start_leaves_terminals_working_until_a_restore() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    let database = rig.world.path(DATABASE);
    let cut_to =
        |bytes| File::options().write(true).open(&database).unwrap().set_len(bytes).unwrap();
    let harms: [(&str, &dyn Fn()); 5] = [
        ("its header is unreadable", &|| fs::write(&database, "not SQLite ".repeat(900)).unwrap()),
        ("damaged (", &|| rig.spoil("graphs")),
        ("damaged (", &|| cut_to(9000)),
        ("its file is empty", &|| cut_to(0)),
        ("its file is missing", &|| fs::remove_file(&database).unwrap()),
    ];
    for (number, (detail, harm)) in (1..).zip(harms) {
        rig.stop();
        rig.sql("PRAGMA wal_checkpoint(TRUNCATE)");
        harm();
        age(&rig.world.path(DAILY), 2);
        let (damaged, name) = (fs::read(&database).ok(), format!("shell-{number}"));
        rig.start();
        assert_has(rig.advisory("database"), &[detail, "canopy doctor --restore"]);
        rig.world.session(&name, "exec sh");
        rig.shell_answers(&name, 10);
        rig.world.session("brief", "exec sh");
        rig.world.canopy(&["session", "kill", "brief"]).ok();
        for command in [["queue", "create", "lost"], ["graph", "run", GRAPH]] {
            assert_has(rig.world.canopy(&command).refused(), &[detail, "doctor --restore"]);
        }
        for listed in ["graph", "spec", "queue"] {
            assert_has(rig.world.canopy(&[listed, "list"]).stderr, &["doctor --restore"]);
        }
        assert!(fs::read(&database).ok() == damaged, "{detail}");

        assert_has(rig.restore(), &["(2 days ago)"]);
        assert_eq!(
            (rig.advisory("database"), &rig.state()["status"]),
            ("".into(), &json!("draft"))
        );
        rig.shell_answers(&name, 20);
    }
    assert_eq!(rig.set_aside().len(), 4);
}

#[test]
fn a_damaged_backup_is_passed_over_and_with_none_the_database_starts_empty() {
    let rig = Rig::new();
    let refusal = rig.world.canopy(&["doctor", "--restore", "--yes"]).refused();
    assert_has(refusal, &["no backup to restore"]);
    rig.import(GRAPH, &[check("a", "true")], &[]);
    rig.stop();
    let older = rig.world.path(".canopy/backups/before-upgrade.db");
    fs::copy(rig.world.path(DAILY), &older).unwrap();
    age(&older, 5);
    rig.world.write(DAILY, &"not SQLite ".repeat(900));
    rig.spoil("graphs");
    let outcome = rig.world.canopy(&["doctor", "--restore", "--yes"]);
    assert_has(&outcome.stderr, &["Passing over", "daily.db: it is damaged"]);
    assert_has(outcome.ok(), &["(5 days ago)"]);
    assert_eq!(count(&rig.world.path(DATABASE), "graphs"), 1);

    fs::remove_file(older).unwrap();
    rig.spoil("graphs");
    assert_has(rig.restore(), &["Started an empty database."]);
    rig.start();
    assert_eq!(rig.advisory("database"), "");
    assert_eq!(count(&rig.world.path(DATABASE), "graphs"), 0);
}

#[test]
fn a_restore_that_was_cut_short_long_ago_is_not_sprung_on_a_later_start() {
    let rig = Rig::new();
    rig.back_up();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    let staged = rig.world.path(".canopy/canopy.db.restored");
    fs::copy(rig.world.path(DAILY), &staged).unwrap();
    age(&staged, 1);
    rig.world.canopy(&["daemon", "restart"]).ok();
    assert_eq!((staged.exists(), &rig.state()["status"]), (false, &json!("draft")));
}
