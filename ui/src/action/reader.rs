//! The actions while one run fills the graph's pane.

use super::Action::{self, InReader};
use super::graph::GraphAction;
use ReaderAction::*;

table! {
    ReaderAction:
    NextPage "next-page", "page", "Go round the output, the prompt and the verdict";
    PreviousPage "previous-page", "page before", "Go round them the other way";
    EarlierRun "earlier-run", "earlier", "Read the spec's run before";
    LaterRun "later-run", "later", "Read the spec's run after";
    Top "top", "top", "Go to the first line";
    Bottom "bottom", "bottom", "Go to the last line";
    TakeOver "take-over", "take over", "Open the agent's conversation in a pane";
    Diff "diff", "diff", "Read what the spec has changed";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InReader(NextPage),
    InReader(EarlierRun),
    InReader(LaterRun),
    InReader(TakeOver),
    InReader(Diff),
    InReader(Top),
    InReader(Bottom),
];

impl ReaderAction {
    /// The action of the graph view that it stands for.
    pub fn in_graph(self) -> Option<GraphAction> {
        match self {
            EarlierRun => Some(GraphAction::EarlierRun),
            LaterRun => Some(GraphAction::LaterRun),
            TakeOver => Some(GraphAction::TakeOver),
            Diff => Some(GraphAction::Diff),
            NextPage | PreviousPage | Top | Bottom => None,
        }
    }
}
