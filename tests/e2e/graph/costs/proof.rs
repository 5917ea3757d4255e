//! The notes on landed commits, and the report of a night on lanes.

use super::*;

/// The first agent is out. `second` and `third` finish after `first` has landed: one conflicts
/// with it, and the other is checked again. `never` starts a new conversation each time.
const IMPLEMENT: &str = r#"
test $M = 1 && { echo "You've hit your limit · resets 5pm (UTC)"; exit 1; }
landed() { until git cat-file -e canopy/tasks:$1 2>/dev/null; do sleep 0.02; done; }
case $CANOPY_SPEC_NAME in
first) until test -e ~/second -a -e ~/third; do sleep 0.02; done; echo 1 > shared ;;
second) touch ~/second; landed shared; echo 2 > shared ;;
third) touch ~/third; landed shared; touch third ;;
never) rm -f ~/total-never*; touch draft; test -e ~/mended || { spend 10; fail 'It cannot be'; exit; } ;;
esac
spend 10; pass"#;

#[test]
fn the_notes_and_the_report_are_true_under_lanes_a_conflict_and_a_retry() {
    let (rig, secret) = (Rig::new(), format!("ghp_{}", "a1".repeat(20)));
    let review = format!(
        "canopy report pass --summary \"$(printf 'Sound.\\nCheck: \\033[2J{secret}')\" --finding 'note:a.rs:3: Odd'"
    );
    rig.world.write("script-implement", &format!("{SPEND}{IMPLEMENT}"));
    rig.world.write("script-review", &review);
    let project = rig.project();
    for (number, name) in ["first", "second", "third", "never"].iter().enumerate() {
        project.write(&format!("tasks/{number}.md"), &format!("# feat: {name}"));
    }
    let team = ["--agent", "other,warm", "--reviewer", "script", "--check", "true", "--lanes", "3"];
    assert_eq!(project.canopy(&[&["run", "tasks"], &team[..]].concat()).code, 1);

    let (report, runs) = (rig.graph("report", &["--json"]).json(), runs(&rig));
    let note = |spec: &Value| {
        project.git(&["notes", "--ref", "canopy", "show", spec["commit"].as_str().unwrap()])
    };
    let [first, second, third] = &report["landed"].as_array().unwrap()[..] else {
        panic!("{report:#}")
    };
    let verdict = "\nCheck: check passed: true\nReview: review passed by script: Sound. Check: [redacted]\nFinding: note:a.rs:3: Odd\n";
    assert_has(
        note(first),
        &[
            "Spec: FEAT-1 first\nGraph: tasks (",
            "Agent: other at implement, 1 run, 1 stopped by a limit\nAgent: warm at implement, 1 run\n",
            verdict,
            "1k tokens, $0.10+",
        ],
    );
    assert_has(note(second), &["Agent: warm at implement, 2 runs", verdict]);
    assert_has(note(third), &[verdict, "Check: check passed again on the branch's tip: true"]);
    assert!(!note(first).contains("again"));
    let conflicts =
        [first, second, third].map(|it| json!([it["conflicts"], it["conflicted_files"]]));
    assert_eq!(json!(conflicts), json!([[0, []], [1, ["shared"]], [0, []]]));
    let [limit] = &report["limits"].as_array().unwrap()[..] else { panic!("{report:#}") };
    let stopped = runs.iter().filter(|run| run["halt"] == "limit").count();
    assert_eq!(
        json!([limit["agent"], limit["runs"], limit["taken_up_by"]]),
        json!(["other", stopped, ["warm"]])
    );
    let paid = runs.iter().filter(|run| run["platform"] == "warm").count();
    assert_eq!(figures(&report), format!("{} {}+", paid * 1000, paid as f64 / 10.0));
    let parked = &report["parked"][0];
    assert_eq!(
        project.git(&["ls-tree", "--name-only", parked["work"].as_str().unwrap(), "draft"]),
        "draft"
    );
    let retry = parked["retry"].as_str().unwrap();
    let page = rig.graph("report", &[]).ok();
    assert_has(
        &page,
        &[
            "3 of 4 specs committed on canopy/tasks, 1 parked.",
            "resolved 1 conflict.",
            "It cannot be",
            retry,
            "\nTo land 3 commits: `canopy land ",
            "\nTo start every parked spec afresh: `canopy graph continue ",
        ],
    );
    assert_eq!(page.matches("3 of 4").count(), 1, "{page}");

    rig.world.write("mended", "");
    project.canopy(&Vec::from_iter(retry.split(' ').skip(1).chain(["--wait"]))).ok();

    let after = rig.graph("report", &["--json"]).json();
    assert_eq!(
        json!([after["parked"], after["launches"], after["landed"][3]["why"]]),
        json!([[], 2, null])
    );
    assert_eq!(after["launch_spend"]["cost_usd"], 0.6, "a retry goes on counting");
    assert_has(rig.graph("report", &[]).ok(), &["2 launches. Since it was last started or"]);
    assert_has(note(&after["landed"][3]), &["Spec: FEAT-4 never", verdict]);
    rig.graph("reset", &["--specs", "FEAT-4", "--yes"]).ok();
    let reset = rig.graph("report", &["--json"]).json();
    assert_eq!(
        (&reset["spend"], &reset["remaining"][0]["commit"]),
        (&after["spend"], &Value::Null)
    );
    assert_eq!(reset["remaining"][0]["spend"], after["landed"][3]["spend"]);
}
