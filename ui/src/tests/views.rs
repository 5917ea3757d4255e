//! Every view, as a terminal shows it.

use canopy_protocol::graph::{Condition, EdgeDocument, TranscriptEntry};
use canopy_protocol::screen::Row;
use canopy_protocol::{Error, Event as Pushed};

use super::agents::{answer, composing};
use super::copying::with_history;
use super::fixtures::{self, busy_day, watching};
use super::graphs;
use super::rig::Rig;
use crate::update::Event;

pub type Scene = fn(u16, u16) -> Rig;

pub fn pressing(mut rig: Rig, keys: &str) -> Rig {
    rig.press(keys);
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("first_run", Rig::first_run),
    ("sessions", busy_day),
    ("sidebar", |cols, rows| pressing(busy_day(cols, rows), "\x02sk")),
    ("prefix_box", prefix_box),
    ("needs_you", |cols, rows| pressing(fixtures::needy_day(cols, rows), "\x02s")),
    ("sidebar_filter", |cols, rows| pressing(fixtures::crowd(cols, rows), "\x02s/job-1")),
    ("palette", |cols, rows| pressing(busy_day(cols, rows), "\x02:")),
    ("palette_query", |cols, rows| pressing(busy_day(cols, rows), "\x02:re")),
    ("hub_settings", |cols, rows| pressing(busy_day(cols, rows), "\x1bOP")),
    ("hub_editing", |cols, rows| pressing(busy_day(cols, rows), "\x1bOPjjjjj\r")),
    ("hub_keys", |cols, rows| pressing(busy_day(cols, rows), "\x02?")),
    ("composer", |cols, rows| pressing(composing(cols, rows), "\t9am")),
    ("composer_receipts", receipts),
    ("new_session", new_session),
    ("run_backlog", |cols, rows| pressing(Rig::first_run(cols, rows), "rtasks")),
    ("confirm_kill", |cols, rows| pressing(busy_day(cols, rows), "\x02x")),
    ("zoomed", |cols, rows| pressing(busy_day(cols, rows), "\x02z")),
    ("swapping", |cols, rows| pressing(busy_day(cols, rows), "\x1b[<0;36;2M\x1b[<32;79;9M")),
    ("pane_menu", |cols, rows| pressing(busy_day(cols, rows), "\x1b[<2;36;2M")),
    ("rename_tab", |cols, rows| pressing(busy_day(cols, rows), "\x02,login")),
    ("copy_mode", |cols, rows| pressing(test_run(cols, rows), "\x02[?failed\rnVk")),
    ("copy_search", |cols, rows| pressing(test_run(cols, rows), "\x02[g/case_1")),
    ("search_all", |cols, rows| pressing(test_run(cols, rows), "\x02ffailed")),
    ("ended_session", ended_session),
    ("graph_running", |cols, rows| watching(fixtures::graph(), cols, rows)),
    ("graph_earlier_run", earlier_run),
    ("graph_in_a_split", |cols, rows| pressing(watching(fixtures::graph(), cols, rows), "\x02%")),
    ("graph_many_edges", many_edges),
    ("graph_blocked", |cols, rows| watching(fixtures::blocked(), cols, rows)),
    ("graph_ensemble", |cols, rows| watching(graphs::panel(), cols, rows)),
    ("graph_ensemble_result", |cols, rows| watching(graphs::summed_up(), cols, rows)),
    ("graph_member_blocked", |cols, rows| watching(graphs::blocked(), cols, rows)),
    ("graph_waiting", |cols, rows| watching(graphs::waiting(), cols, rows)),
    ("graph_interrupted", |cols, rows| watching(graphs::interrupted(), cols, rows)),
    ("graph_finished", |cols, rows| watching(fixtures::finished(), cols, rows)),
    ("graph_details", |cols, rows| pressing(watching(fixtures::blocked(), cols, rows), "i")),
];

fn test_run(cols: u16, rows: u16) -> Rig {
    with_history(cols, rows, 100, &[Row::plain("$")])
}

fn receipts(cols: u16, rows: u16) -> Rig {
    let mut rig = pressing(composing(cols, rows), "\x13");
    answer(&mut rig, 2, Some("add-search has ended; resume it first"));
    rig
}

fn prefix_box(cols: u16, rows: u16) -> Rig {
    let mut rig = pressing(busy_day(cols, rows), "\x02");
    rig.handle(Event::Clock(fixtures::after(1)));
    rig
}

fn new_session(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.refusal = Some(Error::bad_request("~/api/nowhere is not a folder; check the path"));
    pressing(rig, "\x02a\t/nowhere\r")
}

fn ended_session(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.push(Pushed::Exited { id: "s4".into(), code: 2 });
    rig
}

fn earlier_run(cols: u16, rows: u16) -> Rig {
    let mut rig = pressing(watching(fixtures::graph(), cols, rows), "[[[");
    let pieces = [
        "Building 1/9\rBuilding 9/9\ntest limit::window ... \x1b[3",
        "1mFAILED\x1b[0m\n\x1b]0;title\x07",
    ];
    let entries = pieces.map(|text| TranscriptEntry::Output { text: text.into() }).into();
    rig.push(Pushed::RunOutput { run_id: "check-1".into(), entries });
    rig
}

fn many_edges(cols: u16, rows: u16) -> Rig {
    let mut graph = fixtures::graph();
    let more = [
        ("implement", "implement", Condition::Error),
        ("check", "commit", Condition::Error),
        ("commit", "review", Condition::Fail),
    ];
    graph
        .document
        .edges
        .extend(more.map(|(from, to, condition)| EdgeDocument::new(from, condition, to)));
    watching(graph, cols, rows)
}

#[test]
fn every_view_looks_as_recorded() {
    look_as_recorded(SCENES);
}

pub fn look_as_recorded(scenes: &[(&str, Scene)]) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    for (name, scene) in scenes {
        for (cols, rows) in [(80, 24), (160, 45)] {
            insta::assert_snapshot!(format!("{name}_{cols}x{rows}"), scene(cols, rows).text());
        }
    }
}

#[test]
fn no_size_panics_and_growing_back_restores_the_screen() {
    survive_any_size(SCENES);
}

pub fn survive_any_size(scenes: &[(&str, Scene)]) {
    let small = (1..=14).flat_map(|cols| (1..=9).map(move |rows| (cols, rows)));
    let between = (15..=150).step_by(9).map(|cols| (cols, 10 + cols % 17));
    let sizes: Vec<_> =
        small.chain(between).chain([(1, 60), (250, 1), (100, 3), (250, 70)]).collect();
    for (name, scene) in scenes {
        let mut rig = scene(80, 24);
        let before = rig.text();
        sizes.iter().for_each(|&(cols, rows)| rig.resize(cols, rows));
        rig.resize(80, 24);
        assert_eq!(rig.text(), before, "{name}");
    }
}
