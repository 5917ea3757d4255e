//! The keys that start, stop and redirect a graph.

use canopy_protocol::Error;
use canopy_protocol::graph::{
    Continuation, ContinueGraph, PauseGraph, ResetGraph, RetrySpec, RunGraph, TypedBudget,
};
use canopy_protocol::review::{Comment, Diff, GetDiff, SendComments, Sent};
use canopy_protocol::sandbox::GetSandbox;
use canopy_protocol::takeover::{HandBack, Handback};
use canopy_protocol::trigger::{ScheduleAutorun, ScheduleContinue, ScheduleRun, Scheduled};

use super::daemon::{push, sandbox};
use super::night::{budget_reached, draft, lanes, morning, taken_over, watching};
use crate::tests::fixtures::{self, after};
use crate::tests::views::pressing;

fn steered(action: Continuation, spec: &str, node: Option<&str>) -> ContinueGraph {
    ContinueGraph {
        graph_id: "g".into(),
        action: Some(action),
        spec_id: Some(spec.into()),
        node_id: node.map(String::from),
        ..Default::default()
    }
}

#[test]
fn enter_runs_a_draft_in_a_sandbox_and_the_form_takes_the_rest() {
    let plain =
        RunGraph { graph_id: "g".into(), sandbox: true, lanes: Some(1), ..Default::default() };
    assert_eq!(
        pressing(watching(draft(), 80, 24), "r\r").requests::<RunGraph>(),
        std::slice::from_ref(&plain)
    );

    let mut rig = pressing(watching(draft(), 80, 24), "r\x7fmany\r");
    rig.find("Lanes takes a whole number from 1 to 16");
    rig.on(|_: RunGraph| Err(Error::bad_request("`7 o'clock` is not a time")));
    rig.press("\x154\t \t$5\t\t7 o'clock\r");
    rig.find("is not a time");
    let budget = TypedBudget {
        max_cost: Some("$5".into()),
        max_tokens: None,
        until: Some("7 o'clock".into()),
    };
    let chosen = RunGraph { lanes: Some(4), queue_id: Some("q".into()), budget, ..plain };
    assert_eq!(rig.requests::<RunGraph>(), [chosen]);
}

#[test]
fn a_second_pause_interrupts_and_continue_takes_a_pause_back() {
    let mut rig = pressing(watching(lanes(), 80, 24), "p");
    rig.find("p interrupts now");
    rig.press("pc");
    let interrupts: Vec<_> = rig.requests::<PauseGraph>().iter().map(|it| it.interrupt).collect();
    assert_eq!((interrupts, rig.requests::<ContinueGraph>().len()), (vec![false, true], 1));
}

#[test]
fn continuing_past_a_budget_offers_its_figures() {
    for (keys, max_cost) in [("c\r", None), ("c\x15$9\r", Some("$9")), ("c\x15\r", Some("none"))] {
        let rig = pressing(watching(budget_reached(), 80, 24), keys);
        let budget = TypedBudget { max_cost: max_cost.map(String::from), ..Default::default() };
        assert_eq!(rig.requests::<ContinueGraph>()[0].budget, budget);
    }
}

#[test]
fn retry_skip_and_run_from_here_act_on_the_selected_spec() {
    let mut rig = pressing(watching(lanes(), 80, 24), "kkRuse jiff\r");
    let hint = Some("use jiff".into());
    let retry = RetrySpec { graph_id: "g".into(), spec_id: "FIX-4".into(), hint };
    assert_eq!(rig.requests::<RetrySpec>(), [retry]);
    rig.press("snhfsy");
    rig.press("jjhf");
    rig.find("This stops the node that is at work on FEAT-6");
    let asked = [
        steered(Continuation::RunFromNode, "FIX-4", Some("check")),
        steered(Continuation::SkipNextSpec, "FIX-4", None),
    ];
    assert_eq!(rig.requests::<ContinueGraph>(), asked);
}

#[test]
fn a_stopped_node_can_be_run_again_as_it_is() {
    let rig = pressing(fixtures::watching(fixtures::blocked(), 80, 24), "R\x1b[A \r");
    let again = steered(Continuation::RetryCurrentNode, "Rate limits", None);
    assert_eq!(rig.requests::<ContinueGraph>(), [again]);
}

#[test]
fn landing_counts_only_the_commits_that_have_not_landed_before() {
    for (left, said) in [(2, "This merges 2 commits"), (0, "has no commit left to land")] {
        let mut rig = watching(morning(), 80, 24);
        rig.on(move |_: GetSandbox| Ok(sandbox(left)));
        pressing(rig, "L").find(said);
    }
}

#[test]
fn reset_asks_first() {
    let mut rig = pressing(watching(morning(), 80, 24), "Xn");
    assert_eq!(rig.requests::<ResetGraph>(), []);
    rig.press("Xy");
    assert_eq!(rig.requests::<ResetGraph>().len(), 1);
}

#[test]
fn a_schedule_is_typed_shown_and_cancelled() {
    let mut rig = watching(budget_reached(), 80, 24);
    let done =
        |at| Ok(Scheduled { graph_id: "g".into(), at, changed: true, message: "Set.".into() });
    rig.on(move |_: ScheduleContinue| done(None));
    rig.on(move |_: ScheduleAutorun| done(None));
    rig.press("Ssoon\r");
    rig.find("`soon` is not a time");
    rig.press("\x15in 1h\r");
    let mut due = budget_reached();
    due.state.autorun_at = Some(after(3600));
    push(&mut rig, due);
    rig.find("Goes on by itself today at 23:00.");
    rig.press("S\r");
    push(&mut rig, draft());
    rig.on(move |_: ScheduleRun| done(None));
    rig.press("S23:30\t\x153\r");
    let ScheduleRun { at, run } = rig.requests().remove(0);
    assert_eq!((at, run.lanes, run.sandbox), (after(5400).to_string(), Some(3), true));
    let goes_on: Vec<_> = rig.requests::<ScheduleContinue>().into_iter().map(|it| it.at).collect();
    let starts: Vec<_> = rig.requests::<ScheduleAutorun>().into_iter().map(|it| it.at).collect();
    assert_eq!(goes_on, [Some(after(3600).to_string()), None]);
    assert_eq!(starts, [None, None]);
}

#[test]
fn a_key_that_cannot_act_says_why_and_asks_for_nothing() {
    for (graph, keys, key, reason) in [
        (lanes(), "", "r", "running already"),
        (lanes(), "", "X", "pause it first"),
        (lanes(), "", "f", "Select a node first"),
        (lanes(), "", "T", "Nothing here is taken over"),
        (lanes(), "h", "t", "Only an agent's run"),
        (lanes(), "k", "t", "This spec is over"),
        (lanes(), "jjjj", "d", "has not started"),
        (taken_over(), "", "s", "hand it back first"),
        (draft(), "", "c", "has not started"),
        (draft(), "", "\t", "No other lane"),
        (morning(), "", "R", "Select a spec first"),
    ] {
        let mut rig = pressing(watching(graph, 80, 24), keys);
        rig.sent.clear();
        rig.press(key);
        assert!(rig.text().lines().last().unwrap().contains(reason), "{key}:\n{}", rig.text());
        assert_eq!((rig.sent.len(), rig.state.dialogs.len()), (0, 0), "{key}");
    }
}

#[test]
fn steering_one_spec_says_that_a_stopped_graph_starts_again_and_landed_work_is_asked_about() {
    const RESTART: &str = "This starts the whole graph again";
    for (graph, keys, said, restarts) in [
        (fixtures::blocked(), "s", "Skip", true),
        (fixtures::blocked(), "hf", "Run from", true),
        (lanes(), "s", "Skip", false),
        (lanes(), "khf", "is done, and its commit", false),
    ] {
        let rig = pressing(watching(super::daemon::in_one_lane(graph), 80, 24), keys);
        rig.find(said);
        assert_eq!(rig.text().contains(RESTART), restarts, "{}", rig.text());
        assert_eq!(rig.requests::<ContinueGraph>(), []);
    }

    let mut rig = watching(morning(), 120, 24);
    let diff = Diff { comments: vec![Comment::default()], ..Diff::default() };
    rig.on(move |_: GetDiff| Ok(diff.clone()));
    rig.on(|_: SendComments| Ok(Sent { count: 1, to: vec!["FIX-3".into()], kept: Vec::new() }));
    pressing(pressing(rig, "D"), "S").find("The whole graph is running again. Sent 1 comment");
}

#[test]
fn a_typed_hint_or_note_outlasts_one_escape_and_enter_alone_passes_no_work() {
    for keys in ["Rmind it\x1b", "T\tmind it\x1b"] {
        let graph = if keys.starts_with('T') { taken_over() } else { lanes() };
        let mut rig = pressing(watching(graph, 80, 24), keys);
        rig.find("Press esc again");
        rig.press("\x1b");
        assert!(rig.state.dialogs.is_empty());
    }
    let rig = pressing(watching(taken_over(), 80, 24), "T\r");
    assert_eq!(rig.requests::<HandBack>()[0].answer, Handback::Retry);
}
