//! When an action of the backlog applies, and why not.

use canopy_protocol::backlog::Listed;
use canopy_protocol::graph::{GraphStatus, SpecStatus};

use super::BacklogView;
use crate::action::backlog::BacklogAction::{self, *};
use crate::state::State;
use crate::state::availability::unless;

const NO_QUEUE: &str = "This is the list of all specs; go to a queue first.";

impl State {
    pub(in crate::state) fn backlog_refusal(&self, action: BacklogAction) -> Option<&'static str> {
        let Some(view) = self.focused_backlog() else { return Some("Open the backlog first.") };
        let graph = self.graph_of_queue(view);
        let running = graph.is_some_and(|graph| graph.status == GraphStatus::Running);
        match (action, view.list()) {
            (NextQueue | PreviousQueue, _) => unless(
                !view.lists().is_empty() || view.error.is_some(),
                "There is no queue yet; make one first.",
            ),
            _ if view.window.is_none() => Some("The specs are not here yet."),
            (New | NewOutside | Import | NewQueue, _) => None,
            (Filter, _) => unless(view.total() > 0 || !view.filter.is_empty(), "There is no spec."),
            (First | Last | Current, _) => None,
            (Run | Pause | DeleteQueue | MoveUp | MoveDown | MoveNext | Group | Unqueue, None) => {
                Some(NO_QUEUE)
            }
            (Run, _) if running => Some("A graph is running this queue already."),
            (Run, Some(list)) => {
                unless(list.queue.done < list.queue.total, "Nothing is left to run.")
            }
            (Pause, _) => unless(running, "No graph is running this queue."),
            (Graph, _) => unless(
                graph.is_some() || view.selected().is_some_and(|row| row.graph_id.is_some()),
                "No graph has run this yet.",
            ),
            (DeleteQueue, Some(list)) => unless(!list.own, "These specs are a graph's own."),
            _ => view
                .selected()
                .map_or(Some("Select a spec first."), |row| of_spec(view, row, action)),
        }
    }
}

fn of_spec(view: &BacklogView, row: &Listed, action: BacklogAction) -> Option<&'static str> {
    let status = row.spec.status;
    let begun =
        row.graph_id.is_some() && !matches!(status, SpecStatus::Pending | SpecStatus::Skipped);
    match action {
        MoveUp | MoveDown if !view.filter.is_empty() => Some("Clear the filter to move a spec."),
        MoveNext => unless(!status.is_done(), "This spec is done; reopen it first."),
        Enqueue => unless(
            view.lists().len() > usize::from(view.list().is_some()),
            "There is no queue to add it to; make one first.",
        ),
        Skip => unless(!status.is_done(), "This spec is done."),
        Reopen => unless(
            status.is_done() || status == SpecStatus::Failed,
            "Only a spec that has ended can be reopened.",
        ),
        Retry | Diff => unless(begun, "No graph has worked on this spec."),
        TakeOver => unless(begun && !status.is_done(), "No agent is in the middle of this spec."),
        _ => None,
    }
}
