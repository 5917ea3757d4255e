//! Starting, stopping and redirecting a graph.

use canopy_protocol::backlog::ListQueues;
use canopy_protocol::graph::{
    Continuation, ContinueGraph, GraphStatus, PauseGraph, ResetGraph, RetrySpec, RunGraph, Stage,
};
use canopy_protocol::run::Land;
use canopy_protocol::sandbox::{GetSandbox, Sandbox};
use canopy_protocol::trigger::{ScheduleAutorun, ScheduleContinue, ScheduleRun};

use super::{Errand, about};
use crate::action::graph::GraphAction;
use crate::state::dialog::Dialog;
use crate::state::form::Answers;
use crate::state::graph::flight::title_of;
use crate::state::graph::forms::{self, Deed};
use crate::state::graph::{Intent, outlook};
use crate::state::{State, launch};
use crate::theme::Role;
use crate::update::{Purpose, Step};
use crate::when;

fn saying(graph: &str, text: &str) -> Purpose {
    about(graph, Errand::Steer(text.into()))
}

fn dialog_for(state: &State, id: &str, action: GraphAction) -> Option<Dialog> {
    let view = state.graph_views.get(id)?;
    let (graph, flight) = (view.graph.as_ref()?, view.flight()?);
    Some(match action {
        GraphAction::Retry => {
            let stopped_at = flight.node().filter(|_| flight.is_at(Stage::Stopped));
            Dialog::Form(forms::retry(id, &flight.spec?.id, &title_of(flight.spec?), stopped_at))
        }
        GraphAction::Schedule => Dialog::Form(forms::schedule(state, graph)),
        GraphAction::Skip => Dialog::Confirm(forms::skip(id, flight.spec?, flight)),
        GraphAction::Reset => Dialog::Confirm(forms::reset(graph)),
        _ => return None,
    })
}

impl Step<'_> {
    pub(super) fn ask_before(&mut self, id: &str, action: GraphAction) {
        let dialog = dialog_for(self.state, id, action);
        self.state.dialogs.extend(dialog);
    }

    pub(super) fn ask_how_to_run(&mut self, id: &str, from: Option<String>, later: bool) {
        self.ask(&ListQueues {}, about(id, Errand::Queues { from, later }));
    }

    /// Only git knows what is left to land: some of the graph's commits may have landed before.
    pub(in crate::update) fn ask_before_landing(&mut self, id: &str) {
        self.ask(&GetSandbox { sandbox_id: id.into() }, about(id, Errand::Sandbox));
    }

    pub(super) fn confirm_landing(&mut self, id: &str, sandbox: Sandbox) {
        match sandbox.problem {
            Some(problem) => self.state.notify(Role::Failed, problem),
            None if sandbox.commits == 0 => {
                let text = format!("{} has no commit left to land.", sandbox.branch);
                self.state.announce(Role::Attention, text);
            }
            None => self.confirm_first(forms::land(self.state, id, &sandbox)),
        }
    }

    pub(super) fn pause_graph(&mut self, id: &str) {
        let Some(graph) = &mut self.graph_view(id).graph else { return };
        // Noted here, since the second press may come before the daemon has told of the first.
        let interrupt = std::mem::replace(&mut graph.state.pause_pending, true);
        let text = if interrupt { "Interrupted." } else { "Pausing once what is running ends." };
        self.ask(&PauseGraph { graph_id: id.into(), interrupt }, saying(id, text));
    }

    pub(super) fn continue_graph(&mut self, id: &str) {
        let state = &*self.state;
        let Some(graph) = state.graph_views.get(id).and_then(|it| it.graph.as_ref()) else {
            return;
        };
        let budgets = outlook::budgets(&graph.state, state.now, &state.zone);
        if graph.state.status != GraphStatus::Running && budgets.iter().any(|(_, reached)| *reached)
        {
            return self.open_form(forms::go_on(state, graph));
        }
        self.go_on(id, ContinueGraph::default(), "Going on.");
    }

    pub(super) fn run_from_here(&mut self, id: &str) {
        let Some(view) = self.state.graph_views.get(id) else { return };
        let (Some(flight), Some(node)) = (view.flight(), view.picked.node.clone()) else { return };
        match flight.spec.filter(|_| flight.state.status != GraphStatus::Draft) {
            None => self.ask_how_to_run(id, Some(node), false),
            Some(spec)
                if flight.is_live()
                    || spec.status.is_done()
                    || flight.state.status != GraphStatus::Running =>
            {
                self.confirm_first(forms::run_from(id, spec, &node, flight))
            }
            Some(spec) => self.run_from(id, spec.id.clone(), node),
        }
    }

    fn run_from(&mut self, id: &str, spec: String, node: String) {
        let text = format!("Running from {node}.");
        let (action, node_id) = (Some(Continuation::RunFromNode), Some(node));
        self.select_spec(id, spec.clone());
        self.go_on(
            id,
            ContinueGraph { action, node_id, spec_id: Some(spec), ..Default::default() },
            &text,
        );
    }

    fn go_on(&mut self, id: &str, how: ContinueGraph, text: &str) {
        self.ask(&ContinueGraph { graph_id: id.into(), ..how }, saying(id, text));
    }

    fn go_on_with(&mut self, id: &str, spec: String, action: Continuation, text: &str) {
        let how = ContinueGraph { action: Some(action), spec_id: Some(spec), ..Default::default() };
        self.go_on(id, how, text);
    }

    /// A form was submitted, or a confirmation given.
    pub(in crate::update) fn carry_out_in_graph(
        &mut self,
        Intent { graph: id, deed }: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        let graph_id = id.clone();
        match deed {
            Deed::Run { queues, from } => {
                let lanes = launch::lanes(answers)?;
                let queue = queues.into_iter().find(|it| it.name == answers.text(forms::QUEUE));
                let request = RunGraph {
                    graph_id,
                    queue_id: queue.map(|queue| queue.id),
                    // The switch is hidden for several lanes, which always have worktrees.
                    sandbox: answers.text(launch::WORKTREE) != "no",
                    start_node_id: from,
                    budget: forms::budget_given(answers),
                    lanes,
                    ..RunGraph::default()
                };
                match when::parse(answers.text(forms::START), self.state.now, &self.state.zone)? {
                    None => self.ask(&request, about(&id, Errand::Run)),
                    Some(at) => {
                        let request = ScheduleRun { at: at.to_string(), run: request };
                        self.ask(&request, about(&id, Errand::Schedule));
                    }
                }
            }
            Deed::Continue => {
                let budget = forms::budget_changed(answers);
                self.go_on(&id, ContinueGraph { budget, ..Default::default() }, "Going on.");
            }
            Deed::Retry { spec } => match answers.text(forms::BACK_TO) {
                "" | forms::IMPLEMENTER => {
                    let request =
                        RetrySpec { graph_id, spec_id: spec, hint: answers.given(forms::HINT) };
                    self.ask(&request, saying(&id, "Sent back to its implementer."));
                }
                _ => self.go_on_with(&id, spec, Continuation::RetryCurrentNode, "Trying again."),
            },
            Deed::Skip { spec } => {
                self.go_on_with(&id, spec, Continuation::SkipNextSpec, "Skipped.")
            }
            Deed::RunFrom { spec, node } => self.run_from(&id, spec, node),
            Deed::Reset => {
                let request = ResetGraph { graph_id, ..ResetGraph::default() };
                self.ask(&request, saying(&id, "The graph is a draft again."));
            }
            Deed::Schedule { is_paused } => {
                self.schedule(&id, answers.text(forms::TIME), is_paused)?
            }
            Deed::HandBack { spec, session } => self.hand_back(&id, spec, session, answers)?,
            Deed::Land => {
                self.state.notify(Role::Muted, "Landing…");
                self.ask(&Land { graph: graph_id }, about(&id, Errand::Land));
            }
        }
        Ok(())
    }

    /// The daemon keeps one time for a pause and one for the rest. A person sees only one.
    fn schedule(&mut self, id: &str, typed: &str, is_paused: bool) -> Result<(), String> {
        let at = when::parse(typed, self.state.now, &self.state.zone)?;
        let at = at.or((!typed.is_empty()).then_some(self.state.now)).map(|at| at.to_string());
        let purpose = match at {
            Some(_) => about(id, Errand::Schedule),
            None => Purpose::Announce("The schedule is cancelled.".into()),
        };
        let autorun = ScheduleAutorun { graph_id: Some(id.into()), ..Default::default() };
        let go_on = ScheduleContinue { graph_id: Some(id.into()), ..Default::default() };
        if is_paused {
            self.tell(&autorun);
            self.ask(&ScheduleContinue { at, ..go_on }, purpose);
        } else {
            self.tell(&go_on);
            self.ask(&ScheduleAutorun { at, ..autorun }, purpose);
        }
        Ok(())
    }
}
