//! Moving among lanes, specs, nodes and runs.

use canopy_protocol::Event as Pushed;
use canopy_protocol::graph::{
    GetRun, Graph, GraphStatus, ListRuns, SpecStatus, SpecSummary, Topology, TranscriptEntry,
    WatchRun,
};
use canopy_protocol::layout::View;
use canopy_protocol::review::Subject;
use serde_json::{from_value, json};

use super::daemon::{play, push};
use super::night::{budget_reached, lane, lanes, morning, runs, taken_over, watching};
use crate::state::graph::outlook::estimate;
use crate::tests::fixtures;
use crate::tests::rig::Rig;

fn shown(rig: &Rig) -> String {
    rig.requests::<WatchRun>().pop().unwrap().run_id
}

/// The first lane has gone on to another spec.
fn moved_on() -> Graph {
    let mut graph = lanes();
    graph.state.lanes[0] = lane(1, "FEAT-10", &[("implement", "running", 1)]);
    graph.state.specs[5].status = SpecStatus::Completed;
    graph
}

#[test]
fn keys_and_clicks_choose_a_lane_a_spec_a_node_and_a_run() {
    let mut rig = watching(lanes(), 160, 45);
    for (keys, run) in [
        ("\t", "FEAT-7/0"),
        ("\x1b[Z\x1b[Z", "FEAT-9/1"),
        ("\t", "FEAT-6/4"),
        ("h", "FEAT-6/3"),
        ("[[", "FEAT-6/1"),
        ("\x1b", "FEAT-6/4"),
        ("kk", "FIX-4/5"),
        ("hh", "FIX-4/3"),
        ("jj", "FEAT-6/2"),
    ] {
        rig.press(keys);
        assert_eq!(shown(&rig), run, "after {keys:?}");
    }
    for (text, run) in
        [("● FIX-8", "FIX-8/4"), ("the time zone", "FIX-4/5"), ("✓ check", "FIX-4/4")]
    {
        rig.click(text);
        assert_eq!(shown(&rig), run, "after a click on {text}");
    }
}

#[test]
fn a_lane_is_followed_to_its_next_spec_but_a_run_that_is_being_read_stays() {
    let mut rig = watching(lanes(), 80, 24);
    push(&mut rig, moved_on());
    assert_eq!(shown(&rig), "FEAT-10/0");

    let mut rig = watching(lanes(), 80, 24);
    rig.press("\r");
    push(&mut rig, moved_on());
    assert_eq!(rig.requests::<WatchRun>().len(), 1);
    rig.find("The window test fails");
    rig.press("\x1b");
    assert_eq!(shown(&rig), "FEAT-10/0");
}

#[test]
fn every_run_of_a_spec_is_fetched_page_by_page() {
    let mut rig = watching(lanes(), 80, 24);
    play(&mut rig, &lanes(), runs("DOCS-5", &[("check", "fail", 1); 450]));
    rig.press("k");
    let offsets: Vec<_> = rig.requests::<ListRuns>().iter().map(|ask| ask.offset).collect();
    assert_eq!(offsets, [Some(0), Some(200), Some(400)]);
    rig.press(&"[".repeat(449));
    assert_eq!(shown(&rig), "DOCS-5/0");
}

#[test]
fn finding_selects_as_it_is_typed_and_escape_takes_that_back() {
    let mut rig = watching(lanes(), 80, 24);
    rig.press("/parked");
    rig.find("1 of 12");
    rig.press("\x1b");
    assert_eq!(shown(&rig), "FEAT-6/4");
    rig.press("/fix\x1b[B\rd");
    let spec = Subject::Spec { graph_id: "g".into(), spec_id: "FIX-4".into() };
    assert_eq!(*rig.state.focused_view(), View::Diff(spec));
}

#[test]
fn the_reader_reaches_both_ends_of_a_long_output() {
    let mut rig = watching(lanes(), 80, 24);
    let entries = (1..=900).map(|it| TranscriptEntry::Text { text: format!("line {it}.") });
    rig.push(Pushed::RunOutput { run_id: "FEAT-6/4".into(), entries: entries.collect() });
    rig.press("\rg");
    rig.find("read   src/limit.rs ✓");
    rig.press("jj");
    assert!(!rig.text().contains("src/limit.rs"));
    rig.press("G");
    rig.find("line 900.");
}

#[test]
fn a_spec_with_nodes_of_its_own_shows_those() {
    let mut graph = lanes();
    let mut nodes = graph.document.nodes[..1].to_vec();
    nodes[0].name = "translate".into();
    graph.spec_nodes.insert("DOCS-5".into(), Topology { nodes, edges: Vec::new() });
    let mut rig = watching(graph, 80, 24);
    rig.press("k");
    rig.find("○ translate");
}

#[test]
fn nothing_ticks_while_no_node_runs() {
    let mut held = taken_over();
    held.state.lanes.drain(1..3);
    for graph in [held, budget_reached(), morning()] {
        assert_eq!(watching(graph, 160, 45).state.next_due(), None);
    }
    assert!(watching(lanes(), 160, 45).state.next_due().is_some());
}

#[test]
fn the_estimate_counts_lanes_and_is_withheld_when_it_would_be_a_guess() {
    let mut state = lanes().state;
    assert_eq!(estimate(&state), None, "a lane waits for a limit");
    state.lanes[3].waiting = None;
    // Five specs took 16 minutes each, and seven are left for four lanes.
    assert_eq!(estimate(&state).unwrap(), "about 30 min left");
    state.lanes.truncate(1);
    assert_eq!(estimate(&state).unwrap(), "about 2 h left");
    state.specs.drain(1..5);
    assert_eq!(estimate(&state), None, "one spec says too little");
    (state.specs, state.status) = (lanes().state.specs, GraphStatus::Paused);
    assert_eq!(estimate(&state), None);
}

#[test]
fn the_last_of_five_thousand_specs_can_be_found() {
    let mut graph = lanes();
    let last = graph.state.specs[11].clone();
    graph.state.specs.extend((13..=5000).map(|number| SpecSummary {
        id: number.to_string(),
        code: Some(format!("JOB-{number}")),
        ..last.clone()
    }));
    let mut rig = watching(graph, 160, 45);
    rig.press("/5000\r");
    rig.find("▎· JOB-5000");
    rig.find("4 of 5000 done");
}

#[test]
fn a_prompt_that_is_written_after_its_run_began_is_shown() {
    let run = fixtures::graph().state.runs.pop().unwrap();
    let answer = |prompt: Option<&str>| {
        let detail = json!({"run": run, "output": null, "prompt": prompt});
        move |_: GetRun| Ok(from_value(detail.clone()).unwrap())
    };
    for opens_first in [false, true] {
        let mut rig = fixtures::watching(fixtures::graph(), 80, 24);
        rig.on(answer(None));
        // Away and back, so that the run is in view before it has a prompt or any output.
        ["[", "]"].into_iter().for_each(|key| rig.press(key));
        rig.press(if opens_first { "\r\t" } else { "" });
        rig.on(answer(Some("Review it.")));
        match opens_first {
            true => {
                let entries = from_value(json!([{"kind": "text", "text": "Reading."}])).unwrap();
                rig.push(Pushed::RunOutput { run_id: run.id.clone(), entries });
            }
            false => rig.press("\r\t"),
        }
        assert!(rig.says("Review it."), "{}", rig.text());
    }
}
