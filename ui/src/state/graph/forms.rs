//! What the graph view asks before it acts.

use canopy_protocol::backlog::QueueRow;
use canopy_protocol::graph::{Budget, Graph, GraphStatus, SpecStatus, SpecSummary, TypedBudget};
use canopy_protocol::sandbox::Sandbox;
use canopy_protocol::takeover::Handback;

use super::flight::{Flight, title_of};
use crate::state::State;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Answers, Field, Form};
use crate::state::launch::{self, BUDGET, LANES, WORKTREE};
use crate::text::counted;
use crate::theme::Role;
use crate::when;

pub const QUEUE: &str = "Queue";

pub const HINT: &str = "Hint";
pub const BACK_TO: &str = "Back to";
pub const IMPLEMENTER: &str = "its implementer";
pub const TIME: &str = "Time";
pub const START: &str = "Start";
pub const ANSWER: &str = "Answer";
pub const NOTE: &str = "Note";

/// What the daemon is told of a figure that was cleared.
const LIFTED: &str = "none";
const OWN_SPECS: &str = "its own specs";

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub struct Intent {
    pub graph: String,
    pub deed: Deed,
}

/// Specs are named by id.
#[derive(Debug, Clone, PartialEq)]
pub enum Deed {
    Run { queues: Vec<QueueRow>, from: Option<String> },
    Continue,
    Retry { spec: String },
    Skip { spec: String },
    RunFrom { spec: String, node: String },
    Reset,
    Schedule { is_paused: bool },
    HandBack { spec: String, session: Option<String> },
    Land,
}

fn intent(graph: &str, deed: Deed) -> dialog::Intent {
    dialog::Intent::Graph(Intent { graph: graph.into(), deed })
}

fn budget_fields(budget: Budget, state: &State) -> [Field; 3] {
    let cost = budget.max_cost.map(|most| format!("${most}")).unwrap_or_default();
    let tokens = budget.max_tokens.map(|most| most.to_string()).unwrap_or_default();
    let until = budget.until.filter(|&at| at > state.now);
    let until = until.map(|at| when::describe(at, state.now, &state.zone)).unwrap_or_default();
    launch::budget_fields([&cost, &tokens, &until])
}

/// For a new launch.
pub fn budget_given(answers: &Answers) -> TypedBudget {
    let given = |label| answers.given(label).or(answers.changed(label).map(|_| LIFTED.into()));
    let [max_cost, max_tokens, until] = BUDGET.map(given);
    TypedBudget { max_cost, max_tokens, until }
}

/// For a launch that goes on.
pub fn budget_changed(answers: &Answers) -> TypedBudget {
    let changed =
        |label| answers.changed(label).map(|_| answers.given(label).unwrap_or(LIFTED.into()));
    let [max_cost, max_tokens, until] = BUDGET.map(changed);
    TypedBudget { max_cost, max_tokens, until }
}

/// It opens with the last launch's choices.
pub fn run(state: &State, graph: &Graph, queues: Vec<QueueRow>, from: Option<String>) -> Form {
    let last = queues.iter().find(|queue| queue.id == graph.queue_id).map(|queue| &*queue.name);
    let names = last.is_none().then_some(OWN_SPECS).into_iter();
    let names = names.chain(queues.iter().map(|queue| &*queue.name));
    let folder = state.short_path(&graph.workdir);
    let worked_in_place = graph.state.status != GraphStatus::Draft && graph.state.branch.is_none();
    let mut fields = vec![
        launch::lanes_field(&graph.state.lanes.len().max(1).to_string()),
        Field::choice(QUEUE, names, last.unwrap_or(OWN_SPECS)),
        Field::switch(WORKTREE, !worked_in_place)
            .only_if(LANES, ["", "1"])
            .placeholder("yes, as always with several lanes")
            .note(
                "no",
                Role::Attention,
                &format!("Its agents may edit files, run commands and commit in {folder} itself."),
            ),
    ];
    fields.extend(budget_fields(Budget { until: None, ..graph.state.budget }, state));
    fields.push(Field::text(START, "").placeholder("now, or as in 23:00 or in 2h"));
    let start = from.as_ref().map(|node| format!(" from {node}")).unwrap_or_default();
    let title = format!("Run {}{start}", graph.document.name);
    Form::new(&title, "run", intent(&graph.id, Deed::Run { queues, from }), fields).noting(
        &format!(
            "Its agents may edit files and run commands in worktrees of {folder}. Your checkout is \
         left alone until you land."
        ),
    )
}

pub fn go_on(state: &State, graph: &Graph) -> Form {
    let fields = budget_fields(graph.state.budget, state).into();
    let title = format!("Continue {}", graph.document.name);
    Form::new(&title, "continue", intent(&graph.id, Deed::Continue), fields)
        .noting("A budget was reached. The count starts again from nothing, against these figures.")
}

/// `stopped_at` is the node that can be run again instead.
pub fn retry(graph: &str, spec: &str, title: &str, stopped_at: Option<&str>) -> Form {
    let hint = Field::text(HINT, "").placeholder("what to do differently, if anything");
    let fields = match stopped_at {
        None => vec![hint],
        Some(node) => {
            let again = format!("{node} again");
            let note = format!("This runs {node} once more, on the work as it is.");
            let choice = Field::choice(BACK_TO, [IMPLEMENTER, &again], IMPLEMENTER);
            vec![choice.note(&again, Role::Muted, &note), hint.only_if(BACK_TO, [IMPLEMENTER])]
        }
    };
    let intent = intent(graph, Deed::Retry { spec: spec.into() });
    Form::new(&format!("Retry {title}"), "retry", intent, fields)
        .noting("Its implementer gets the hint and the work done so far, and the graph goes on.")
        .starting_on(HINT)
}

/// For a graph that has stopped on its way. One that has yet to start has the form of `run`.
pub fn schedule(state: &State, graph: &Graph) -> Form {
    let is_paused = graph.state.status == GraphStatus::Paused || graph.state.pause_pending;
    let due = graph.state.autorun_at.map(|at| when::describe(at, state.now, &state.zone));
    let time = Field::text(TIME, "").placeholder("15:30, tomorrow 9am or in 2h");
    let (time, note) = match due {
        Some(due) => (time, format!("It is due {due}. Give no time to cancel that.")),
        None => {
            (time.required("Say when it is to go on."), "It goes on then where it stopped.".into())
        }
    };
    let title = format!("Schedule {}", graph.document.name);
    Form::new(&title, "schedule", intent(&graph.id, Deed::Schedule { is_paused }), vec![time])
        .noting(&note)
}

pub fn hand_back(graph: &str, flight: Flight) -> Option<Form> {
    let (spec, node) = (flight.spec?, flight.node().unwrap_or("the node"));
    let meaning = |answer| match answer {
        Handback::Pass => format!("The work is done: the spec goes on as if {node} had passed."),
        Handback::Fail => format!("The spec goes on as if {node} had failed."),
        Handback::Retry => format!("The agent runs {node} again, in the same conversation."),
    };
    // It may open by itself, and a stray Enter must not pass work.
    let choice = Field::choice(ANSWER, Handback::ALL, Handback::Retry.as_str());
    let choice = (Handback::ALL.iter())
        .fold(choice, |field, &it| field.note(it.as_str(), Role::Muted, &meaning(it)));
    let note = Field::text(NOTE, "").placeholder("what the next agent should know, if anything");
    let session = flight.session().map(String::from);
    let intent = intent(graph, Deed::HandBack { spec: spec.id.clone(), session });
    let title = format!("Hand back {}", title_of(spec));
    Some(Form::new(&title, "hand back", intent, vec![choice, note]))
}

/// Steering one spec sets a graph that has stopped going.
fn restart(flight: Flight) -> &'static str {
    match flight.state.status {
        GraphStatus::Running => "",
        _ => "\n\nThis starts the whole graph again, with all the specs that are left.",
    }
}

pub fn skip(graph: &str, spec: &SpecSummary, flight: Flight) -> Confirm {
    let stops = if flight.is_live() { "This stops its running node. " } else { "" };
    Confirm {
        title: format!("Skip {}?", title_of(spec)),
        consequence: format!(
            "{stops}Nothing of the spec is committed, and the graph goes on without it.{}",
            restart(flight)
        ),
        verb: "skip",
        intent: intent(graph, Deed::Skip { spec: spec.id.clone() }),
    }
}

pub fn run_from(graph: &str, spec: &SpecSummary, node: &str, flight: Flight) -> Confirm {
    let title = title_of(spec);
    let what = match spec.status {
        _ if flight.is_live() => {
            format!("This stops the node that is at work on {title}, and takes")
        }
        SpecStatus::Completed => format!("{title} is done, and its commit stays. This takes"),
        _ => "This takes".into(),
    };
    Confirm {
        title: format!("Run from {node}?"),
        consequence: format!("{what} the spec up again at {node}.{}", restart(flight)),
        verb: "run",
        intent: intent(graph, Deed::RunFrom { spec: spec.id.clone(), node: node.into() }),
    }
}

pub fn reset(graph: &Graph) -> Confirm {
    Confirm {
        title: format!("Reset {}?", graph.document.name),
        consequence: "The graph becomes a draft. Its unfinished specs lose their place in it, and \
                      start from the first node when it next runs. Commits and files stay."
            .into(),
        verb: "reset",
        intent: intent(&graph.id, Deed::Reset),
    }
}

pub fn land(state: &State, graph: &str, sandbox: &Sandbox) -> Confirm {
    let into = sandbox.lands_on.as_deref().unwrap_or("the branch that is checked out");
    Confirm {
        title: format!("Land {}?", sandbox.name),
        consequence: format!(
            "This merges {} from {} into {into} in {}. Nothing is pushed.",
            counted(sandbox.commits as usize, "commit"),
            sandbox.branch,
            state.short_path(&sandbox.workdir),
        ),
        verb: "land",
        intent: intent(graph, Deed::Land),
    }
}
