//! The graph view and its report.

mod browsing;
pub mod daemon;
mod ensembles;
mod night;
mod report;
mod standing;
mod steering;
mod takeover;

use canopy_protocol::graph::Graph;

pub use self::ensembles::{blocked, interrupted, panel, summed_up, waiting};
use super::diagrams::thirty_nodes;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use night::{budget_reached, draft, lanes, morning, taken_over, watching};

fn large(cols: u16, rows: u16) -> Rig {
    watching(Graph { document: thirty_nodes(), ..draft() }, cols, rows)
}

const SCENES: &[(&str, Scene)] = &[
    ("graph_lanes", |cols, rows| watching(lanes(), cols, rows)),
    ("graph_lanes_in_a_split", |cols, rows| pressing(watching(lanes(), cols, rows), "\x02%")),
    ("graph_parked", |cols, rows| pressing(watching(lanes(), cols, rows), "kk")),
    ("graph_finding", |cols, rows| pressing(watching(lanes(), cols, rows), "/feat")),
    ("graph_taken_over", |cols, rows| watching(taken_over(), cols, rows)),
    ("graph_taken_over_pane", takeover::stepped_in),
    ("graph_hand_back", |cols, rows| pressing(watching(taken_over(), cols, rows), "T")),
    ("graph_budget_reached", |cols, rows| watching(budget_reached(), cols, rows)),
    ("graph_draft", |cols, rows| watching(draft(), cols, rows)),
    ("graph_run_form", |cols, rows| pressing(watching(draft(), cols, rows), "r")),
    ("graph_thirty_nodes", |cols, rows| pressing(large(cols, rows), "llllll")),
    ("graph_morning", |cols, rows| watching(morning(), cols, rows)),
    ("run_output", |cols, rows| pressing(watching(lanes(), cols, rows), "\r")),
    ("run_prompt", |cols, rows| pressing(watching(lanes(), cols, rows), "\r\t")),
    ("run_verdict", |cols, rows| pressing(pressing(watching(lanes(), cols, rows), "kk"), "\r\t\t")),
    ("report", |cols, rows| pressing(watching(morning(), cols, rows), "o")),
    ("report_end", |cols, rows| pressing(watching(morning(), cols, rows), "oG")),
    ("report_empty", report::empty),
];

#[test]
fn each_state_looks_as_recorded() {
    look_as_recorded(SCENES);
}

#[test]
fn each_state_survives_any_size() {
    survive_any_size(SCENES);
}
