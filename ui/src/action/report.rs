//! The actions of a graph's report.

use super::Action::{self, InReport};
use ReportAction::*;

table! {
    ReportAction:
    Runs "runs", "runs", "Show the spec's runs in the graph view";
    Diff "diff", "diff", "Read what the spec has changed";
    DiffAll "diff-all", "diff all", "Read what the whole run has changed";
    Screenshots "screenshots", "screenshots", "Show the spec's screenshots on the shelf";
    Retry "retry", "retry", "Send the spec back to its implementer, with a hint";
    TakeOver "take-over", "take over", "Open the conversation of a parked spec's agent";
    Land "land", "land", "Merge the run's branch into your checkout";
    First "first", "first", "Go to the first row";
    Last "last", "last", "Go to the last row";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InReport(Diff),
    InReport(Retry),
    InReport(TakeOver),
    InReport(Land),
    InReport(Runs),
    InReport(DiffAll),
    InReport(Screenshots),
];
