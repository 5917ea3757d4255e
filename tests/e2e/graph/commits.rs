//! Who may commit, what is committed, and what becomes of work that failed.

use std::fs;

use super::*;

const COMMITS: &str = "echo 1 > one; git add one; git commit -qm 'By the agent'; pass";

impl Rig {
    pub fn hook(&self, name: &str, body: &str) {
        let hooks = self.world.path("project/.git/hooks");
        fs::create_dir_all(&hooks).unwrap();
        fs::rename(self.world.add_script(name, body), hooks.join(name)).unwrap();
    }
}

#[test]
fn in_the_users_checkout_a_commit_without_the_rights_fails_and_stays() {
    let rig = Rig::started(&[agent("a", COMMITS), commit()], &["a pass commit"]);
    assert_has(rig.stops(1, "a:fail"), &["without commit rights"]);
    assert_has(&rig.output_of_run(0)["commits"], &["By the agent"]);
    assert_eq!(rig.project().subjects("main"), ["By the user", "By the agent"]);
}

#[test]
fn in_a_worktree_it_is_folded_into_the_specs_commit() {
    let rig = Rig::new();
    rig.backlog(&["fix: one"], [COMMITS, "true", "git diff HEAD > ~/reviewed; pass"]).ok();
    assert_has(rig.world.read("reviewed"), &["+1"]);
    assert_eq!(rig.project().subjects("main..canopy/tasks"), ["fix: one"]);
    assert_eq!(rig.project().git(&["show", "canopy/tasks:one"]), "1");
}

#[test]
fn edits_after_the_check_are_checked_again() {
    let rig = Rig::new();
    let review = "case $N in 1) echo bad > one ;; 2) echo better > one ;; esac; pass";
    rig.backlog(&["one"], ["echo good > one; pass", "! grep bad one", review]);
    let round = "implement:pass check:pass review:pass";
    rig.stops(0, &format!("{round} check:fail {round} check:pass commit:pass"));
    assert_eq!(rig.project().git(&["show", "canopy/tasks:one"]), "better");
}

#[test]
fn nothing_to_commit_and_a_failing_hook_go_back_with_the_reason() {
    let rig = Rig::new();
    rig.hook("pre-commit", "grep -q 3 one || { echo the hook wants three; exit 1; }");
    let nodes = [agent("a", "test $N = 1 || echo $N > one; pass"), commit()];
    rig.import(GRAPH, &nodes, &["a pass commit", "commit fail a"]);
    rig.launch("One");
    rig.stops(0, "a:pass commit:fail a:pass commit:fail a:pass commit:pass");
    assert_has(rig.world.read("prompt-a-2"), &["nothing to commit"]);
    assert_has(rig.world.read("prompt-a-3"), &["the hook wants three"]);
    assert_eq!(rig.project().subjects("main"), ["By the user", "One"]);
}

#[test]
fn failed_specs_are_parked_with_their_work_until_three_fail_in_a_row() {
    let rig = Rig::new();
    let implement =
        r#"touch "$CANOPY_SPEC_NAME"; test "$CANOPY_SPEC_NAME" = good && pass || fail 'too hard'"#;
    let tasks = ["bad1", "good", "bad2", "bad3", "bad4", "last"];
    let outcome = rig.backlog(&tasks, [implement, "true", "pass"]);
    assert_eq!(outcome.code, 4);
    assert_has(outcome.stdout, &["3 specs in a row have failed"]);
    let specs = rig.state()["specs"].take();
    let statuses = Vec::from_iter(specs.as_array().unwrap().iter().map(|spec| &spec["status"]));
    assert_eq!(statuses, ["failed", "completed", "failed", "failed", "failed", "pending"]);
    let changed = |from, to| rig.project().git(&["diff", "--name-only", from, to]);
    assert_eq!(changed("main", "canopy/tasks"), "good");
    let told = specs[3]["blocker"].as_str().unwrap();
    let saved = told.split(['`', ' ']).find(|word| word.starts_with("refs/")).unwrap();
    assert_eq!(changed("canopy/tasks", saved), "bad3");
}

#[test]
fn a_folder_is_leased_to_one_graph_at_a_time() {
    let rig = Rig::started(&[agent("a", "hold; pass")], &[]);
    rig.import("other", &[check("b", "true")], &[]);
    let refusal = rig.call(json!({"t": "graph_run", "graph_id": "other", "idea": "More"}));
    assert_eq!(refusal["code"], "busy");
    assert_eq!(
        rig.world.canopy(&["graph", "info", "other", "--json"]).json()["state"]["specs"],
        json!([])
    );
}
