//! A graph's report.

use canopy_protocol::graph::{
    GraphReport, ReportOnGraph, RetrySpec, Screenshot, SpecStatus, SpecSummary,
};
use canopy_protocol::layout::View;
use canopy_protocol::review::Subject;
use canopy_protocol::run::Land;
use canopy_protocol::shelf::{ListShelf, Shelved};
use canopy_protocol::takeover::TakeOver;

use super::daemon::{play, push, report};
use super::night::{draft, morning, watching};
use super::takeover::offering;
use crate::tests::fixtures::after;
use crate::tests::rig::Rig;
use crate::tests::views::pressing;
use crate::update::Event;

pub fn empty(cols: u16, rows: u16) -> Rig {
    let mut graph = draft();
    graph.state.specs.clear();
    let mut rig = watching(morning(), cols, rows);
    play(&mut rig, &graph, Vec::new());
    rig.press("o");
    push(&mut rig, graph);
    rig.handle(Event::Clock(after(1)));
    rig
}

#[test]
fn closing_a_view_uncovers_the_one_that_it_was_opened_from() {
    let mut rig = pressing(watching(morning(), 80, 24), "o");
    rig.press("D");
    assert!(matches!(rig.state.focused_view(), View::Diff(_)));
    for uncovered in [View::Report("g".into()), View::Graph("g".into())] {
        rig.press("q");
        assert_eq!(*rig.state.focused_view(), uncovered);
    }
    rig.press("q");
    assert_ne!(*rig.state.focused_view(), View::Graph("g".into()));
}

#[test]
fn a_finished_graph_leads_to_its_report_whose_rows_lead_on() {
    let mut rig = pressing(watching(morning(), 80, 24), "\r");
    assert_eq!(*rig.state.focused_view(), View::Report("g".into()));
    rig.press("Rmind the zone\r");
    rig.press("d");
    assert_eq!(rig.requests::<RetrySpec>()[0].hint.as_deref(), Some("mind the zone"));
    let spec = Subject::Spec { graph_id: "g".into(), spec_id: "FIX-4".into() };
    assert_eq!(*rig.state.focused_view(), View::Diff(spec));

    let mut rig = pressing(watching(morning(), 80, 24), "oLy");
    rig.find("Landed 11 commits from canopy/nightly on main.");
    rig.press("jt");
    assert_eq!(rig.requests::<Land>(), [Land { graph: "g".into() }]);
    rig.find("Select a spec first.");
    rig.press("k\r");
    rig.find("Parked: review failed 2 times");
    offering(&mut rig);
    rig.press("ot");
    assert_eq!(rig.requests::<TakeOver>()[0].spec_id.as_deref(), Some("FIX-4"));
}

#[test]
fn a_specs_latest_screenshots_are_named_and_lead_to_the_shelf() {
    let mut rig = watching(morning(), 80, 24);
    let mut told = report(&morning());
    told.parked[0].screenshots = Vec::from_iter((1..=4).map(|number| Screenshot {
        file_id: format!("f{number}"),
        node: "look".into(),
        caption: Some(format!("step {number}")),
        path: format!("/shelf/f{number}/t1.png"),
    }));
    rig.on(move |_: ReportOnGraph| {
        Ok(GraphReport { markdown: String::new(), report: told.clone() })
    });
    rig.on(|_: ListShelf| Ok(Shelved { id: None, items: Vec::new() }));
    push(&mut rig, morning());
    rig.handle(Event::Clock(after(1)));
    rig.press("o");
    for text in ["Screenshot by look: step 2", "/shelf/f4/t1.png", "and 1 earlier screenshot on"] {
        rig.find(text);
    }
    rig.press("jjo");
    rig.find("No node took a screenshot for it.");
    rig.press("go");
    assert_eq!(
        (rig.state.focused_view(), rig.state.shelf.selected.as_deref()),
        (&View::Shelf, Some("f4"))
    );
}

#[test]
fn it_is_read_again_when_its_graph_changes_and_the_cursor_keeps_its_spec() {
    let mut rig = pressing(watching(morning(), 160, 45), "o");
    assert_eq!(rig.requests::<ReportOnGraph>().len(), 1);
    let mut graph = morning();
    graph.state.specs[3].status = SpecStatus::Completed;
    play(&mut rig, &graph, Vec::new());
    push(&mut rig, graph);
    rig.handle(Event::Clock(after(1)));
    rig.find("▎✓ FIX-4");
}

#[test]
fn the_cursor_stays_in_view_all_the_way_through_a_long_report() {
    let mut graph = morning();
    let (parked, landed) = (graph.state.specs[3].clone(), graph.state.specs[0].clone());
    graph.state.specs.extend((0..40).map(|number| SpecSummary {
        id: number.to_string(),
        ..if number % 4 == 0 { &parked } else { &landed }.clone()
    }));
    let mut rig = pressing(watching(graph, 80, 24), "o");
    for key in ["j"; 54].into_iter().chain(["k"; 54]) {
        rig.press(key);
        let is_head = |line: &str| ["▎✓", "▎✗", "▎◔", "▎○"].iter().any(|it| line.contains(it));
        assert!(is_head(&rig.text()), "{}", rig.text());
    }
}
