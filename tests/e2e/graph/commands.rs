//! `canopy graph list|info|log|wait`, and the frames that list and watch.

use super::*;

#[test]
fn list_and_log_filter_and_a_follower_ends_with_the_graph() {
    let rig = Rig::started(&[agent("a", "hold; pass"), check("b", "true")], &["a pass b"]);
    rig.import("draft", &[check("b", "true")], &[]);
    rig.held();
    let listed = |flags: &[&str]| {
        let rows = rig.world.canopy(&[&["graph", "list", "--json"], flags].concat()).json();
        Vec::from_iter(rows.as_array().unwrap().iter().map(|row| row["name"].clone()))
    };
    assert_eq!(listed(&["--workdir", "project"]).len(), 2);
    assert_eq!(listed(&["--workdir", "."]).len(), 0);
    assert_eq!(listed(&["--running"]), [GRAPH]);
    let active = rig.call(json!({"t": "graphs"}));
    let [row] = &active["graphs"].as_array().unwrap()[..] else { panic!("{active}") };
    assert_eq!([&active["t"], &row["workdir"], &row["current_node"]], ["graphs", "project", "a"]);
    assert_has(rig.world.canopy(&["graph", "wait", "draft"]).refused(), &["has not been started"]);

    let mut watcher = Socket::open(&rig.world);
    assert_eq!(
        watcher.call(json!({"t": "graph_watch", "id": GRAPH}))["state"]["nodes"]["a"],
        "running"
    );
    let followed = std::thread::scope(|scope| {
        let follower = scope.spawn(|| rig.graph("log", &["--follow"]).ok());
        rig.release();
        follower.join().unwrap()
    });
    watcher.next_where(|frame| frame["state"]["status"] == "completed");

    let kinds = |log: &str| {
        Vec::from_iter(log.lines().map(|line| line.split(' ').nth(1).unwrap())).join(" ")
    };
    let nodes = "NODE_STARTED NODE_FINISHED NODE_STARTED NODE_FINISHED";
    let of_spec = format!("SPEC_STARTED {nodes} SPEC_COMPLETED");
    assert_eq!(kinds(&followed), format!("GRAPH_STARTED {of_spec} GRAPH_COMPLETED"));
    let logged = |flags: &[&str]| kinds(&rig.graph("log", flags).ok());
    assert_eq!(logged(&["--spec", "FEAT-1", "--since", "2h"]), of_spec);
    assert_eq!(logged(&["--kind", "node_started", "--kind", "node_finished"]), nodes);
    assert_eq!(logged(&["--since", "2999-01-01T00:00:00Z"]), "");
    assert_eq!(rig.graph("log", &["--json"]).json()[3]["payload"]["verdict"], "pass");
    assert_has(rig.graph("log", &["--since", "soon"]).refused(), &["`soon` is not a time"]);
    assert_has(rig.graph("log", &["--spec", "ghost"]).refused(), &["has no spec `ghost`"]);
    assert_eq!(rig.graph("log", &["--kind", "gossip"]).code, 2);
    for verb in ["info", "log", "wait", "pause", "continue"] {
        assert_has(rig.world.canopy(&["graph", verb, "ghost"]).refused(), &["ghost"]);
    }
}

#[test]
fn info_shows_tokens_and_with_list_needs_no_daemon() {
    let usage = json!({"type": "result", "usage": {"input_tokens": 100, "output_tokens": 7}});
    let script = format!("echo '{usage}'; echo '{usage}'; pass \"$(printf 'a\\033[2Jb')\"");
    let nodes = ["a", "b"].map(|name| with(agent(name, &script), "platform", "counting"));
    let rig = Rig::started(&nodes, &["a pass b"]);
    assert!(!rig.stops(0, "a:pass b:pass").contains('\x1b'));
    let info = rig.graph("info", &[]).ok();
    assert_has(
        &info,
        &["completed", "428 tokens (400 in, 28 out), no cost given", "FEAT-1", " 214 "],
    );
    assert!(!info.contains('\x1b'));

    rig.world.canopy(&["daemon", "stop"]).ok();
    assert_eq!(rig.graph("info", &[]).ok(), info);
    assert_has(rig.world.canopy(&["graph", "list"]).ok(), &[GRAPH, "completed", "1/1"]);
    for args in [["list", "--json"], ["list", "--running"], ["log", GRAPH], ["wait", GRAPH]] {
        assert_eq!(rig.world.canopy(&["graph", args[0], args[1]]).code, 3, "{args:?}");
    }
}

#[test]
fn a_report_tells_what_was_done_found_and_met_with_names_as_text() {
    let write = r#"test $M = 1 && { echo "You've hit your limit · resets 5pm (UTC)"; exit 1; }
        test "$CANOPY_SPEC_NAME" = Bad && { fail 'It cannot be'; exit; }
        sleep 0.1; touch work; canopy report pass --finding 'note:a.rs:3: Odd <name>'"#;
    let nodes = [ensemble("write", "cascade", &["other", "script"], write), commit()];
    let rig = Rig::with_specs(&nodes, &["write pass commit"], &["fix: *one*", "Bad", "Later"]);
    assert_eq!(rig.graph("wait", &[]).code, 1);

    let report = rig.graph("report", &[]).ok();

    let commit = rig.project().git(&["rev-parse", "--short=7", "HEAD"]);
    assert_has(
        &report,
        &[
            "# tasks\n\nThe graph has failed: 1 of 3 specs committed, 2 to do.",
            &format!("## Committed\n\n- FIX-1 \\*one\\* as `{commit}` ("),
            "\n  - write, note:a.rs:3: Odd \\<name\\>",
            "## Still to do\n\n- Bad (",
            "It cannot be",
            "\n- Later\n",
            "other was stopped in 1 run",
            "The work went on with script.",
        ],
    );
    assert!(!report.contains("ran for 0.0s"), "{report}");
}
