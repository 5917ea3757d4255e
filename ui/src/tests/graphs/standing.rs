//! What the graph view and the report say of how a graph stands.

use canopy_protocol::Event as Pushed;
use canopy_protocol::graph::{
    Fate, GraphReport, GraphStatus, Report, ReportOnGraph, SpecStatus, SpecSummary, Spend,
};

use super::daemon::{push, report};
use super::night::{lanes, morning, watching};
use crate::tests::fixtures::{self, after};
use crate::tests::rig::Rig;
use crate::tests::views::pressing;
use crate::update::Event;

fn reporting(change: impl Fn(&mut Report) + 'static) -> Rig {
    let mut rig = watching(morning(), 80, 40);
    rig.on(move |_: ReportOnGraph| {
        let mut report = report(&morning());
        change(&mut report);
        Ok(GraphReport { markdown: String::new(), report })
    });
    rig.push(Pushed::SandboxesChanged);
    rig.handle(Event::Clock(after(1)));
    rig
}

#[test]
fn work_that_has_gone_is_not_called_landed_and_can_be_restored() {
    let restore = String::from("git branch b 1234");
    for (fate, said) in [
        (Fate::Discarded { restore: restore.clone() }, "D shows it   U there restores it"),
        (Fate::Deleted { restore }, "git branch b 1234"),
    ] {
        let mut rig = reporting(move |report| report.fate = Some(fate.clone()));
        for key in ["", "o"] {
            rig.press(key);
            rig.find(said);
            let text = rig.text().to_lowercase();
            assert!(!text.contains("land") && !text.contains("merges"), "{text}");
        }
        pressing(rig, "L").find("restore it first");
    }
}

#[test]
fn commits_that_were_merged_are_not_counted() {
    for (unmerged, said) in [(2, "Finished, with 2 commits on"), (0, "all of its commits landed")] {
        reporting(move |report| report.fate = Some(Fate::Kept { unmerged })).find(said);
    }
}

#[test]
fn every_commit_of_a_spec_is_listed_even_once_it_is_parked() {
    let rig = reporting(|report| {
        let mut reopened = report.parked[0].clone();
        (reopened.commit, reopened.earlier_commits) =
            (Some("bbbbbbb".into()), vec!["aaaaaaa".into()]);
        report.reopened = vec![reopened];
    });
    let rig = pressing(rig, "o");
    rig.find("bbbbbbb");
    rig.find("Committed earlier as aaaaaaa");
}

#[test]
fn a_lane_that_blocks_says_why_while_the_others_work() {
    let mut graph = lanes();
    graph.state.pause_pending = true;
    graph.state.blocker = Some("It needs a key.\nGo on with `canopy graph continue g`.".into());
    let rig = watching(graph, 80, 24);
    rig.find("It needs a key.");
    rig.find("It stops when its running nodes end.");
}

#[test]
fn a_spec_added_after_the_end_is_work_to_do() {
    let (mut rig, mut graph) = (watching(morning(), 120, 30), morning());
    let (needs, first) = (rig.state.needs().len(), graph.state.specs[0].clone());
    graph.state.specs.push(SpecSummary {
        id: "new".into(),
        status: SpecStatus::Pending,
        commit: None,
        ..first
    });
    push(&mut rig, graph);
    rig.find("Stopped, with 1 spec to do.   c continues   r runs it anew");
    assert!(!rig.text().contains("failed."), "{}", rig.text());
    assert_eq!(rig.state.needs().len(), needs);
}

#[test]
fn a_schedule_shows_only_where_it_would_act() {
    use GraphStatus::*;
    for (status, launches, shows) in [
        (Running, false, false),
        (Completed, false, false),
        (Completed, true, true),
        (Paused, false, true),
    ] {
        let mut graph = morning();
        let state = &mut graph.state;
        (state.status, state.blocker) = (status, None);
        (state.autorun_at, state.autorun_launches) = (Some(after(3600)), launches);
        assert_eq!(watching(graph, 80, 24).text().contains("by itself"), shows, "{status}");
    }
}

#[test]
fn figures_say_what_they_count() {
    let mut graph = lanes();
    graph.state.launch_spend = Spend { cost_usd: Some(1.2), ..Spend::default() };
    let mut item = fixtures::summary(&graph);
    (item.done, item.skipped) = (6, 2);
    let mut rig = watching(graph, 120, 30);
    rig.push(Pushed::GraphChanged { item });
    rig.find("4/12");
    rig.find("$1.20 of $10.00 this launch");

    pressing(watching(morning(), 80, 24), "r").find("yes, as always with several lanes");
    pressing(fixtures::watching(super::summed_up(), 80, 24), "\r").find("✓ result");
}
