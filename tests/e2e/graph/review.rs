//! The diffs of specs and of a run's branch, comments on them, and the worktrees of lanes.

use std::fs;
use std::path::Path;

use canopy_protocol::review::{Comment, Diff};
use serde_json::{Value, json};

use super::{GRAPH, Rig, agent, assert_has, commit};
use crate::support::wait_until;

impl Rig {
    fn diff(&self, flags: &[&str]) -> Diff {
        let diff = self.world.canopy(&[&["diff", GRAPH, "--json"], flags].concat()).json();
        serde_json::from_value(diff).unwrap()
    }

    fn comment(&self, diff: &Diff, code: &str, text: &str) {
        let found = diff.files.iter().find_map(|file| {
            let at = file.lines.iter().position(|line| line.text == code)?;
            Some(Comment::on(file, at..at + 1))
        });
        let comment = Comment { text: text.into(), ..found.unwrap() };
        self.must("comment_save", json!({"subject": diff.subject, "comment": comment}));
    }

    fn listed(&self) -> Value {
        self.world.canopy(&["sandbox", "list", "--json"]).json()[0].take()
    }

    fn run_on_lanes(&self, script: &str, specs: &[&str], lanes: &str) {
        self.import(GRAPH, &[agent("implement", script), commit()], &["implement pass commit"]);
        self.must("graph_update", json!({"graph_id": GRAPH, "on_spec_failure": "park"}));
        specs.iter().for_each(|name| self.bind_spec(name));
        self.graph("run", &["--sandbox", "--lanes", lanes]).ok();
    }
}

fn paths(diff: &Diff) -> Vec<&str> {
    diff.files.iter().map(|file| &*file.path).collect()
}

#[test]
fn each_spec_has_its_diff_and_comments_on_the_branch_go_to_the_spec_that_wrote_the_line() {
    let rig = Rig::new();
    let script = r#"S=$CANOPY_SPEC_NAME
        if grep -q 'been reviewed' ~/prompt-implement-$N; then
            cp ~/prompt-implement-$N ~/hint-$S; echo "mended $S" > mended-$S; pass; exit
        fi
        echo "by $S" >> shared; echo x > $S
        case $S in two) rm README.md; hold; pass ;; bad) fail 'cannot' ;; *) pass ;; esac"#;
    rig.run_on_lanes(script, &["one", "two", "bad"], "1");
    rig.held();
    let flying = rig.diff(&["--spec", "two"]);
    assert_eq!(
        (&*flying.standing, paths(&flying)),
        ("in flight", vec!["README.md", "shared", "two"])
    );
    assert_eq!(paths(&rig.diff(&[])), ["one", "shared"]);
    assert_eq!(paths(&rig.diff(&["--spec", "bad"])), [""; 0]);
    rig.release();
    rig.graph("wait", &[]);

    let (landed, parked) = (rig.diff(&["--spec", "two"]), rig.diff(&["--spec", "bad"]));
    assert_eq!(landed.files, flying.files);
    assert_has(landed.standing + &landed.note.unwrap(), &["committed as", "script"]);
    assert_eq!((&*parked.standing, paths(&parked)), ("parked", vec!["bad", "shared"]));
    rig.comment(&parked, "by bad", "Try once more");
    rig.must("comments_send", json!({"subject": parked.subject}));
    rig.graph("wait", &[]).ok();
    assert_has(rig.world.read("hint-bad"), &[r"1. shared:3\n> +by bad\nTry once more"]);

    // The worktree has gone with the run's end, and the sandbox goes with its landing.
    let branch = rig.diff(&[]);
    rig.comment(&branch, "by one", "For the first");
    rig.comment(&branch, "A project", "For the second");
    rig.comment(&branch, "by one", &"too long ".repeat(2000));
    let sent = rig.must("comments_send", json!({"subject": branch.subject}));
    assert_eq!(sent["count"], 2);
    assert_has(&sent["kept"], &["shared:1: one message holds 12 KiB"]);
    rig.graph("wait", &[]).ok();
    let (first, second) = (rig.world.read("hint-one"), rig.world.read("hint-two"));
    assert_has(&first, &[r"shared:1\n> +by one\nFor the first"]);
    assert_has(&second, &[r"README.md:1 (removed)\n> -A project\nFor the second"]);
    assert!(!first.contains("the second") && rig.diff(&[]).comments.len() == 1);
    assert_eq!((&rig.listed()["status"], &rig.listed()["commits"]), (&json!("kept"), &json!(5)));

    let before = rig.diff(&[]);
    rig.world.canopy(&["sandbox", "land", GRAPH]).ok();
    assert_eq!(
        (rig.listed()["status"].take(), rig.diff(&[]).files),
        (json!("merged"), before.files)
    );

    // A landed sandbox has neither branch nor worktree, until a spec is sent back.
    rig.world.write("script-implement", "echo again > again; hold; pass");
    ["held", "go"].iter().for_each(|file| fs::remove_file(rig.world.path(file)).unwrap());
    rig.graph("retry", &["one", "--hint", "Once more"]).ok();
    rig.held();
    assert_eq!(
        (&rig.listed()["status"], &rig.listed()["uncommitted"]),
        (&json!("active"), &json!(["again"]))
    );
    rig.release();
    rig.graph("wait", &[]).ok();
    assert_eq!(
        (rig.listed()["status"].take(), paths(&rig.diff(&[]))),
        (json!("kept"), vec!["again"])
    );
}

#[test]
fn the_work_of_every_lane_is_listed_saved_and_brought_back() {
    let rig = Rig::new();
    let script = r#"S=$CANOPY_SPEC_NAME; echo $S > $S
        test $S = quick || { echo $S >> README.md; touch ~/began-$S; hold; }; pass"#;
    rig.run_on_lanes(script, &["quick", "left", "right"], "2");
    wait_until("both lanes hold", || {
        ["began-left", "began-right"].iter().all(|it| rig.world.path(it).exists())
    });
    let discard = ["sandbox", "discard", GRAPH, "--discard-unique-commits"];
    assert_has(rig.world.canopy(&discard).refused(), &["is running in it"]);
    rig.graph("pause", &["--interrupt"]).ok();
    rig.graph("wait", &[]);

    let before = rig.listed();
    let folders: Vec<String> = serde_json::from_value(before["worktrees"].clone()).unwrap();
    let edits = || {
        Vec::from_iter(
            folders.iter().map(|it| fs::read_to_string(Path::new(it).join("README.md")).ok()),
        )
    };
    let held = edits();
    assert_eq!((folders.len(), &before["commits"]), (2, &json!(1)));
    assert_has(&before["uncommitted"], &["\"README.md\"", "README.md (lane 2)", "left", "right"]);
    assert_has(rig.diff(&[]).note.unwrap(), &["left out: lane 1, lane 2"]);

    rig.world.canopy(&discard).ok();
    rig.project().git(&["reflog", "expire", "--expire=now", "--all"]);
    rig.project().git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!((edits(), rig.listed()["status"].take()), (vec![None, None], json!("discarded")));
    let second = format!("{}-lane-2:README.md", rig.listed()["saved_as"].as_str().unwrap());
    assert_eq!(Some(rig.project().git(&["show", &second]) + "\n"), held[1]);
    assert!(paths(&rig.diff(&[])).contains(&"quick"));

    rig.world.canopy(&["sandbox", "restore", GRAPH]).ok();
    assert_eq!((edits(), &rig.listed()["uncommitted"]), (held, &before["uncommitted"]));
    assert_has(rig.world.canopy(&["sandbox", "land", GRAPH]).ok(), &["Landed 1 commit"]);
    assert_eq!(rig.project().git(&["ls-files"]), "README.md\nquick");
    assert_eq!(rig.listed()["worktrees"], before["worktrees"]);
}

#[test]
fn the_report_has_every_commit_of_a_spec_and_says_when_the_branch_has_gone() {
    let rig = Rig::new();
    rig.run_on_lanes("echo more >> file; pass", &["one"], "1");
    rig.graph("wait", &[]).ok();
    rig.graph("retry", &["one", "--hint", "Again", "--wait"]).ok();
    let (project, report) = (rig.project(), || rig.graph("report", &[]).ok());
    let branch = rig.listed()["branch"].as_str().unwrap().to_owned();
    let [first, second] = ["~", ""].map(|it| project.git(&["rev-parse", &format!("{branch}{it}")]));
    let both = format!("one as `{first:.7}`, `{second:.7}`");
    assert_has(report(), &["1 of 1 spec committed", &both]);

    let restore = |page: String| {
        assert!(!page.contains("committed on"), "{page}");
        page.split("To restore it: `").nth(1).unwrap().split('`').next().unwrap().to_owned()
    };
    project.git(&["branch", "-D", &branch]);
    assert_has(report(), &["that branch was deleted"]);
    project.git(&Vec::from_iter(restore(report()).split(' ').skip(1)));
    rig.world.canopy(&["sandbox", "discard", GRAPH, "--discard-unique-commits"]).ok();
    assert_has(report(), &["was discarded"]);
    project.canopy(&Vec::from_iter(restore(report()).split(' ').skip(1))).ok();

    rig.world.write("script-implement", "fail 'cannot'");
    rig.graph("retry", &["one", "--hint", "Once more", "--wait"]);
    assert_has(report(), &["1 parked", "## Committed", &both, "taken up again"]);
    let fate = rig.graph("report", &["--json"]).json()["fate"].take();
    assert_eq!(fate, json!({"kind": "kept", "unmerged": 2}));
    rig.must(
        "graph_continue",
        json!({"graph_id": GRAPH, "spec_id": "one", "action": "skip_next_spec"}),
    );
    rig.graph("wait", &[]);
    assert_eq!(rig.must("graph_list", json!({}))["graphs"][0]["skipped"], 1);
}
