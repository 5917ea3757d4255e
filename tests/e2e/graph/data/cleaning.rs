//! `canopy clean`, and what the daemon removes by itself.

use super::*;

impl Rig {
    #[track_caller]
    fn clean(&self, flags: &[&str]) -> String {
        self.world.canopy(&[&["clean"], flags].concat()).ok()
    }

    fn saved_refs(&self) -> Vec<String> {
        let listing = self.project().git(&["for-each-ref", "--format=%(refname)", "refs/canopy"]);
        listing.lines().map(String::from).collect()
    }

    fn output_folders(&self) -> Vec<PathBuf> {
        self.files_in("runs").into_iter().filter(|it| it.is_dir()).collect()
    }

    fn report_of_landings(&self) -> Value {
        self.must("graph_report", json!({"graph_id": GRAPH}))["report"].take()
    }

    /// A worktree in Canopy's folder that nothing lists.
    fn stray_worktree(&self, name: &str) -> PathBuf {
        let path = self.world.path(".canopy/worktrees").join(name);
        self.project().git(&["worktree", "add", "--detach", path.to_str().unwrap()]);
        path
    }
}

#[test]
fn old_output_and_uploads_go_and_a_dry_run_says_the_same() {
    let rig = Rig::new();
    rig.world.write("hold-b", "");
    rig.run_on_tasks(&["a", "b"], Value::Null);
    rig.held();
    assert_eq!(rig.clean(&[]), "There is nothing to remove.");
    let precious = rig.world.write("precious/file", "mine");
    let [old, new] =
        ["old", "new"].map(|it| rig.world.write(format!(".canopy/uploads/{it}/a b"), "x"));
    std::os::unix::fs::symlink(precious.parent().unwrap(), old.with_file_name("link")).unwrap();
    let log = rig.world.write(".canopy/logs/daemon.log.1", "earlier");
    for path in [old.parent().unwrap(), &rig.world.path(".canopy/runs"), &log] {
        age(path, 8);
    }
    age(new.parent().unwrap(), 6);
    let before = rig.output_folders();

    let planned = rig.clean(&["--dry-run"]);
    assert!(old.exists() && log.exists() && rig.output_folders() == before);
    let done = rig.clean(&[]);
    assert_eq!(planned.replace("Would remove", "Removed").replace("Would free", "Freed"), done);
    assert_has(done, &["Removed 1 upload (", "1 old log file", "output folders"]);
    assert!(!old.exists() && !log.exists() && new.exists() && precious.exists());

    let runs = rig.must("graph_node_runs_list", json!({"graph_id": GRAPH}))["runs"].take();
    let ids = runs.as_array().unwrap().iter().filter(|it| it["node"] == "implement");
    let [open, ended] = Vec::from_iter(ids.map(|it| it["id"].as_str().unwrap()))[..] else {
        panic!("{runs}")
    };
    let has_output = |id| rig.world.path(".canopy/runs").join(id).exists();
    assert_eq!((has_output(open), has_output(ended)), (true, false));
    assert_has(rig.world.canopy(&["graph", "transcript", ended]).ok(), &["no longer kept"]);
    rig.release();
    rig.graph("wait", &[]).ok();

    rig.world.canopy(&["config", "set", "clean.retention_days", "5"]).ok();
    let cleaned = rig.world.canopy(&["clean", "--json"]).json();
    assert_eq!((cleaned["removed"][0]["kind"].as_str(), new.exists()), (Some("upload"), false));
    assert_eq!(rig.world.canopy(&["clean", "--older-than", "3651"]).code, 2);
    rig.stop();
    assert_eq!(rig.world.canopy(&["clean"]).code, 3);
}

#[test]
fn a_report_reads_the_same_after_everything_old_has_gone() {
    let implement = r#"
        test $S = b && ! test -e ~/limited && { touch ~/limited; echo "You've hit your usage limit. Try again in 1 second." >&2; exit 1; }
        grep -q '^<<<<<<<' shared && echo both > shared || { echo $S > shared; meet 2; }; pass"#;
    let check = "seq 9000; ! grep -q '^<<<<<<<' shared";
    let rig = Rig::in_lanes(&["a", "b"], [implement, check, "pass"], 2);
    rig.graph("wait", &[]).ok();
    let (report, database) = (rig.report_of_landings(), rig.world.path(DATABASE));
    let conflicts = report["landed"].as_array().unwrap().iter().map(|it| it["conflicts"].as_u64());
    assert_eq!((conflicts.sum(), report["limits"].as_array().unwrap().len()), (Some(1), 1));
    let entries = count(&database, "graph_events");
    assert_eq!(rig.saved_refs().len(), 1);

    rig.world.canopy(&["config", "set", "clean.reclaim_min_deleted_rows", "1"]).ok();
    assert_has(rig.clean(&["--older-than", "0", "--dry-run"]), &["lines of graphs' logs"]);
    assert_eq!((count(&database, "graph_events"), rig.saved_refs().len()), (entries, 1));
    let said = rig.clean(&["--older-than", "0"]);
    assert_has(
        said,
        &["the stored output of", "Removed refs/canopy/saved/", "Rewrote the database"],
    );
    assert_eq!((count(&database, "graph_events"), rig.saved_refs().len()), (3, 0));
    assert_eq!(
        (
            count(&database, "pragma_freelist_count WHERE freelist_count = 0"),
            rig.files_in("runs").len()
        ),
        (1, 0)
    );
    assert_eq!(count(&database, "node_runs WHERE instr(output, '8999')"), 0);
    assert_eq!(rig.report_of_landings(), report);
}

#[test]
fn the_database_is_rewritten_only_after_enough_rows_and_unless_told_not_to() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    let rewrites = |threshold, flags: &[&str]| {
        rig.launch("Something");
        rig.graph("wait", &[]).ok();
        rig.world.canopy(&["config", "set", "clean.reclaim_min_deleted_rows", threshold]).ok();
        rig.clean(&[&["--older-than", "0"], flags].concat()).contains("Rewrote")
    };
    let seen = [rewrites("50", &[]), rewrites("2", &["--no-reclaim"]), rewrites("2", &[])];
    assert_eq!(seen, [false, false, true]);
}

#[test]
fn the_daemon_drops_output_past_its_retention_by_itself() {
    let rig = Rig::started(&[check("a", "true"), check("b", "true")], &["a pass b"]);
    rig.graph("wait", &[]).ok();
    let [older, newer] = &rig.output_folders()[..] else { panic!("not two runs") };
    age(older, 31);
    age(newer, 29);
    rig.world.canopy(&["daemon", "restart"]).ok();
    wait_until("the older one's end", || !older.exists());
    assert!(newer.exists());
    rig.world.canopy(&["config", "set", "log_retention_days", "28"]).ok();
    wait_until("the newer one's end", || !newer.exists());
}

#[test]
fn nothing_is_removed_under_a_mistyped_retention() {
    let rig = Rig::started(&[check("a", "true")], &[]);
    rig.graph("wait", &[]).ok();
    let output = rig.output_folders().remove(0);
    age(&output, 31);
    rig.stop();
    let typos = "log_retention_days = 9999\nclean.retention_days = 9999\n";
    rig.world.write(".canopy/config.toml", &format!("{typos}{CONFIG}"));
    rig.start();
    assert_has(rig.world.canopy(&["clean"]).refused(), &["clean.retention_days", "mend it"]);
    let log = || rig.world.canopy(&["daemon", "logs"]).ok();
    wait_until("the warning", || log().contains("log_retention_days in config.toml is not"));
    assert!(output.exists());
}

#[test]
fn a_stray_worktree_goes_only_with_all_its_work_saved() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    let [busy, empty, nested, inhabited, recent] =
        ["busy", "0123456789ab/empty", "nested", "inhabited", "recent"]
            .map(|it| rig.stray_worktree(it));
    let git_in = |folder: &Path, args: &[&str]| {
        rig.project().git(&[&["-C", folder.to_str().unwrap()], args].concat())
    };
    git_in(&busy, &["commit", "--allow-empty", "-m", "Unmerged"]);
    fs::write(busy.join("README.md"), "edited").unwrap();
    fs::write(busy.join("-né w"), "untracked").unwrap();
    git_in(&nested, &["init", "inner"]);
    let plain = rig.world.write(".canopy/worktrees/plain/notes", "no repository has this");
    let mut new = rig.world.command(&["session", "new", "--", "sh"]);
    Outcome::of(new.current_dir(&inhabited)).ok();
    age(&rig.world.path(".canopy/worktrees"), 8);
    fs::write(recent.join("README.md"), "edited today").unwrap();

    assert_has(rig.clean(&["--dry-run"]), &["Would remove the worktree", "busy, with its work"]);
    assert!(busy.exists() && empty.exists() && rig.saved_refs().is_empty());
    let said = rig.clean(&[]);
    let [saved] = &rig.saved_refs()[..] else { panic!("{said}") };
    assert_has(
        said,
        &[saved, "nested: it holds another repository", "plain: no repository has it"],
    );
    assert!(!busy.exists() && !empty.exists());
    assert!(nested.exists() && inhabited.exists() && recent.exists() && plain.exists());
    let shown =
        ["README.md", "-né w"].map(|it| rig.project().git(&["show", &format!("{saved}:{it}")]));
    assert_eq!(shown, ["edited", "untracked"]);
    assert!(rig.project().subjects(saved).contains(&"Unmerged".into()));

    fs::remove_dir_all(recent).unwrap();
    assert_has(rig.clean(&["--older-than", "0"]), &["may be the only copy"]);
    let asked = rig.world.canopy(&["clean", "--older-than", "0", "--hard"]).refused();
    assert_has(asked, &["removes for good", saved, "--yes"]);
    rig.clean(&["--hard", "--yes"]);
    assert_eq!(rig.saved_refs().len(), 1);
    rig.clean(&["--older-than", "0", "--hard", "--yes"]);
    assert!(rig.saved_refs().is_empty());
}

#[test]
fn parked_work_and_a_sandbox_with_work_stay_and_a_spent_one_goes() {
    let rig = Rig::new();
    let scripts = ["echo x > $CANOPY_SPEC_NAME; pass", "! test -e b || test -e ~/mended", "pass"];
    assert_eq!(rig.backlog(&["a", "b"], scripts).code, 1);
    let [worktree] = &rig.files_in("worktrees")[..] else { panic!("not one worktree") };
    let everything = ["--older-than", "0", "--hard", "--yes"];
    assert_has(rig.clean(&everything), &["a spec that is parked"]);
    assert!(worktree.exists() && rig.saved_refs().len() == 1);

    // A reset leaves nothing that would go on in it.
    rig.graph("reset", &["--yes"]).ok();
    assert_has(rig.clean(&["--older-than", "0"]), &["holds work that is not landed"]);
    rig.project().git(&["merge", "canopy/tasks"]);
    fs::write(worktree.join("note"), "by hand").unwrap();
    assert_has(rig.clean(&["--older-than", "0"]), &["holds work that is not landed"]);
    fs::remove_file(worktree.join("note")).unwrap();
    assert_has(rig.clean(&["--older-than", "0"]), &["Removed the worktree"]);
    assert!(!worktree.exists());
}

#[test]
fn only_a_hard_clean_forgets_a_project_whose_folder_is_gone() {
    let rig = Rig::new();
    rig.run_on_tasks(&["a", "b"], Value::Null);
    rig.graph("wait", &[]).ok();
    let elsewhere = rig.world.path("");
    let nodes = [check("a", "true")];
    let document = json!({"format_version": 100, "name": "other", "nodes": nodes, "edges": []});
    rig.must("graph_import", json!({"document": document, "workdir": elsewhere}));
    rig.must("graph_add_spec", json!({"graph_id": "other", "name": "own", "description": "x"}));
    assert_eq!(rig.clean(&["--hard"]), "There is nothing to remove.");
    fs::rename(rig.world.path("project"), rig.world.path("moved")).unwrap();

    assert_has(rig.clean(&[]), &["folder is gone; --hard forgets"]);
    assert_has(rig.clean(&["--hard", "--dry-run"]), &["with 1 graph and 2 specs"]);
    assert_has(rig.world.canopy(&["clean", "--hard"]).refused(), &["the project", "--yes"]);
    assert_eq!(rig.state()["status"], "completed");
    assert_has(rig.clean(&["--hard", "--yes"]), &["with 1 graph and 2 specs"]);
    let left = ["graphs", "specs", "queues", "node_runs", "pragma_foreign_key_check"];
    assert_eq!(left.map(|rows| count(&rig.world.path(DATABASE), rows)), [1, 1, 1, 0, 0]);
    rig.world.canopy(&["graph", "run", "other", "--wait"]).ok();
}

#[test]
fn an_old_demo_goes_with_its_graph_unless_it_was_edited() {
    let mut rig = Rig::new();
    rig.world.env.insert("CANOPY_DEMO_PACE_MS".into(), "0".into());
    rig.world.canopy(&["demo"]).ok();
    let note = rig.world.write(".canopy/demos/demo/note", "mine");
    age(&rig.world.path(".canopy/demos"), 8);
    assert_has(rig.clean(&[]), &["demo has uncommitted changes"]);
    fs::remove_file(note).unwrap();
    assert_eq!(rig.clean(&[]), "There is nothing to remove.");
    age(&rig.world.path(".canopy/demos"), 8);
    assert_has(rig.clean(&[]), &["Removed the demo"]);
    assert!(rig.files_in("demos").is_empty());
    assert_eq!(rig.world.canopy(&["graph", "list", "--json"]).json(), json!([]));
}

#[test]
fn a_demo_in_the_place_of_one_that_went_inherits_none_of_its_landings() {
    let mut rig = Rig::new();
    rig.world.env.insert("CANOPY_DEMO_PACE_MS".into(), "0".into());
    let restore = || rig.world.canopy(&["doctor", "--restore", "--yes"]).ok();
    rig.back_up();
    rig.world.canopy(&["demo"]).ok();
    assert_has(restore(), &["5 tasks committed since, which the backup lacks"]);
    assert_has(rig.clean(&["--older-than", "0"]), &["Removed the demo"]);
    assert_eq!(count(&rig.world.path(DATABASE), "forgotten_landings"), 0);
    assert!(!restore().contains("committed since"));

    assert!(!rig.world.canopy(&["demo"]).ok().contains("restored"));
    assert_has(rig.clean(&["--older-than", "0"]), &["Removed refs/", "Removed the demo"]);
}
