//! Why the graph or the shown spec stands still, and the keys that do something about it.

use canopy_protocol::graph::{Fate, GraphState, GraphStatus, SpecStatus, without_commands};
use ratatui::text::{Line, Span};

use super::Shown;
use crate::action::Action::{self, HandBack, InDiff, InGraph};
use crate::action::diff::DiffAction::Restore;
use crate::action::graph::GraphAction::*;
use crate::keymap::Context;
use crate::state::graph::flight::{Hold, title_of};
use crate::state::graph::left_after_ending;
use crate::text::counted;
use crate::view::canvas::Canvas;
use crate::view::report::loss;
use crate::view::status::{DONE, FAILED, IDLE, Mark, NEEDS_YOU, PAUSED, TAKEN_OVER, WAITING};
use crate::when;

const KEY_GAP: &str = "   ";

type Keys = &'static [(Action, &'static str)];
type Outcome = (Mark, String, Keys);

pub fn lines(canvas: &Canvas, shown: Shown, width: u16) -> Vec<Line<'static>> {
    let state = shown.flight.state;
    let (of_spec, of_graph) = (of_spec(canvas, shown), of_graph(canvas, shown));
    let is_enough = of_spec.is_some() && !shown.view.is_following();
    let due = state.autorun_at.filter(|_| would_be_set_going(state)).map(|at| -> Outcome {
        let verb = if matches!(state.status, GraphStatus::Draft | GraphStatus::Completed) {
            "Starts"
        } else {
            "Goes on"
        };
        let at = when::describe(at, canvas.state.now, &canvas.state.zone);
        (
            WAITING,
            format!("{verb} by itself {at}."),
            &[(InGraph(Schedule), "changes or cancels that")],
        )
    });
    let outcomes = [of_spec, of_graph.filter(|_| !is_enough), due.filter(|_| !is_enough)];
    let lay_out = |(mark, text, keys): Outcome| {
        let mut lines = canvas.marked(mark, mark.role, &text, width);
        let (keys, last) = (self::keys(canvas, shown, keys, width), lines.last_mut());
        match last.filter(|last| last.width() + KEY_GAP.len() + keys.width() <= width.into()) {
            _ if keys.spans.is_empty() => {}
            Some(last) => last.extend([Span::raw(KEY_GAP)].into_iter().chain(keys)),
            None => lines.push([Span::raw("  ")].into_iter().chain(keys).collect()),
        }
        lines
    };
    outcomes.into_iter().flatten().flat_map(lay_out).collect()
}

/// Whether what is scheduled would do anything to the graph as it stands.
fn would_be_set_going(state: &GraphState) -> bool {
    match state.status {
        GraphStatus::Draft | GraphStatus::Failed => true,
        GraphStatus::Completed => state.autorun_launches,
        GraphStatus::Paused => !state.autorun_launches,
        GraphStatus::Running => state.pause_pending && !state.autorun_launches,
    }
}

/// As many of those that apply as fit on a line.
fn keys(canvas: &Canvas, shown: Shown, keys: Keys, width: u16) -> Line<'static> {
    let applies = |action| !matches!(action, InGraph(it) if shown.view.refusal(it).is_some());
    let mut line = Line::default();
    for &(action, label) in keys.iter().filter(|(action, _)| applies(*action)) {
        let context = if matches!(action, InDiff(_)) { Context::Diff } else { Context::Graph };
        let hint = Line::from(canvas.hint(Some(context), action, label));
        let gap = Span::raw(if line.spans.is_empty() { "" } else { KEY_GAP });
        if hint.width() > 0 && line.width() + gap.width() + hint.width() + 2 <= width.into() {
            line.extend([gap].into_iter().chain(hint));
        }
    }
    line
}

fn of_spec(canvas: &Canvas, Shown { view, flight, .. }: Shown) -> Option<Outcome> {
    let spec = flight.spec?;
    let why = spec.blocker.as_deref().map(|why| format!(": {why}")).unwrap_or(".".into());
    Some(match (flight.hold(), spec.status) {
        (Some(Hold::TakenOver), _) => (
            TAKEN_OVER,
            format!("You have taken over {} at {}.", title_of(spec), flight.node()?),
            &[(InGraph(TakeOver), "shows the agent"), (HandBack, "hands it back")],
        ),
        (Some(Hold::Asking), _) => {
            (NEEDS_YOU, format!("{} waits for your answer in the inbox.", flight.node()?), &[])
        }
        (Some(Hold::Waiting(waiting)), _) => {
            let at = when::describe(waiting.until, canvas.state.now, &canvas.state.zone);
            (WAITING, format!("Goes on by itself {at}. {}", waiting.reason), &[])
        }
        _ if view.is_following() => return None,
        (_, SpecStatus::Failed) => (
            FAILED,
            format!("{}{why}", if spec.parked { "Parked" } else { "Failed" }),
            &[
                (InGraph(Retry), "retries with a hint"),
                (InGraph(TakeOver), "takes over"),
                (InGraph(Diff), "shows its work"),
            ],
        ),
        (_, SpecStatus::Completed) => {
            let commit = spec.commit.as_ref().map(|commit| format!(" as {commit:.7}"));
            let text = format!("Done{}, in {}.", commit.unwrap_or_default(), spec.spend);
            (DONE, text, &[(InGraph(Diff), "shows its work")])
        }
        _ => return None,
    })
}

fn of_graph(canvas: &Canvas, Shown { graph, view, .. }: Shown) -> Option<Outcome> {
    const GOING_ON: Keys = &[
        (InGraph(Continue), "continues"),
        (InGraph(Retry), "retries with a hint"),
        (InGraph(Skip), "skips"),
        (InGraph(Land), "lands the branch"),
    ];
    const READING: Keys = &[
        (InGraph(Report), "opens the report"),
        (InGraph(DiffAll), "shows the diff"),
        (InGraph(Land), "lands the branch"),
    ];
    let state = &graph.state;
    if let Some(text) = loss(view.fate.as_ref(), state.branch.as_deref()) {
        let keys: Keys = match view.fate {
            Some(Fate::Discarded { .. }) => {
                &[(InGraph(DiffAll), "shows it"), (InDiff(Restore), "there restores it")]
            }
            _ => &[],
        };
        return Some((NEEDS_YOU, text, keys));
    }
    let made = match &state.branch {
        None => counted(view.commits(), "commit"),
        Some(_) if view.unmerged() == 0 && view.commits() > 0 => "all of its commits landed".into(),
        Some(branch) => format!("{} on {branch}", counted(view.unmerged(), "commit")),
    };
    let (status, blocker) = match canvas.state.graph(&graph.id).and_then(left_after_ending) {
        Some(0) => (GraphStatus::Completed, &None),
        Some(left) => {
            let text = format!("Stopped, with {} to do.", counted(left, "spec"));
            return Some((
                PAUSED,
                text,
                &[(InGraph(Continue), "continues"), (InGraph(Run), "runs it anew")],
            ));
        }
        None => (state.status, &state.blocker),
    };
    Some(match (status, blocker) {
        (GraphStatus::Running, Some(blocker)) => (
            NEEDS_YOU,
            format!(
                "{}\nIt stops when its running nodes end.",
                blocker.lines().next().unwrap_or_default()
            ),
            &[(InGraph(Pause), "interrupts now")],
        ),
        (GraphStatus::Failed, Some(blocker)) => {
            (FAILED, without_commands(blocker).into(), GOING_ON)
        }
        (_, Some(blocker)) => (NEEDS_YOU, without_commands(blocker).into(), GOING_ON),
        (GraphStatus::Running, _) if state.pause_pending => (
            IDLE,
            match state.pause_waiting_for.as_ref().filter(|_| state.lanes.len() < 2) {
                Some(node) => format!("Pauses when {node} ends."),
                None => "Pauses when its running nodes end.".into(),
            },
            &[(InGraph(Pause), "interrupts now"), (InGraph(Continue), "goes on instead")],
        ),
        (GraphStatus::Running, _) => return None,
        (GraphStatus::Draft, _) if state.specs.is_empty() => (
            IDLE,
            "This graph has no specs yet.".into(),
            &[
                (InGraph(Queue), "writes some"),
                (InGraph(Run), "runs a queue"),
                (InGraph(Edit), "edits it"),
            ],
        ),
        (GraphStatus::Draft, _) => {
            let waiting = state.specs.iter().filter(|spec| spec.status == SpecStatus::Pending);
            let place = canvas.state.short_path(&graph.workdir);
            let text =
                format!("A draft, with {} to do in {place}.", counted(waiting.count(), "spec"));
            (IDLE, text, &[(InGraph(Run), "runs it")])
        }
        (GraphStatus::Completed, _) if let Some(commits) = view.landed => {
            (DONE, format!("Landed {}.", counted(commits as usize, "commit")), &READING[..1])
        }
        (GraphStatus::Completed, _) => (DONE, format!("Finished, with {made}."), READING),
        (GraphStatus::Failed, _) => (FAILED, format!("Failed, with {made}."), GOING_ON),
        (GraphStatus::Paused, _) => (PAUSED, "Paused.".into(), GOING_ON),
    })
}
