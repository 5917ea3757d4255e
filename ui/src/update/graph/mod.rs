//! Keys, clicks and replies in the graph view.

mod browse;
mod steer;
mod takeover;
mod watch;

use canopy_protocol::Error;
use canopy_protocol::backlog::{Queues, Scope};
use canopy_protocol::graph::WatchedGraph;
use canopy_protocol::graph::{Controlled, RunSummary, SpecSummary};
use canopy_protocol::layout::View;
use canopy_protocol::review::Subject;
use canopy_protocol::run::Landed;
use canopy_protocol::trigger::Scheduled;

use super::daemon::read;
use super::{Purpose, Reply, Step};
use crate::action::graph::GraphAction;
use crate::state::dialog::{Dialog, Page};
use crate::state::graph::{GraphView, forms};
use crate::text::counted;
use crate::theme::Role;

/// What a request was sent for, and about which graph.
#[derive(Debug, Clone, PartialEq)]
pub struct Asked {
    graph: String,
    errand: Errand,
}

#[derive(Debug, Clone, PartialEq)]
enum Errand {
    Watch,
    /// A page of the spec's runs, after these newer ones.
    History(Box<SpecSummary>, Vec<RunSummary>),
    Detail,
    /// For the form that starts the graph, at this node if any, and whether later.
    Queues {
        from: Option<String>,
        later: bool,
    },
    Run,
    /// To say this, unless the daemon has more to say.
    Steer(String),
    Schedule,
    TakeOver,
    HandBack(Option<String>),
    /// For the confirmation of a landing.
    Sandbox,
    Land,
}

impl Asked {
    pub(super) fn is_routine(&self) -> bool {
        matches!(self.errand, Errand::Watch | Errand::History(..) | Errand::Detail)
    }

    /// What is typed meanwhile is meant for the form or the session that the reply opens.
    pub(super) fn holds_keys(&self) -> bool {
        matches!(self.errand, Errand::Queues { .. } | Errand::Sandbox | Errand::TakeOver)
    }
}

fn about(graph: &str, errand: Errand) -> Purpose {
    Purpose::Graph(Asked { graph: graph.into(), errand })
}

impl Step<'_> {
    pub(super) fn graph_view(&mut self, id: &str) -> &mut GraphView {
        self.state.graph_views.entry(id.into()).or_default()
    }

    pub(super) fn perform_in_graph(&mut self, id: &str, action: GraphAction) {
        use GraphAction::*;
        match action {
            Run => self.ask_how_to_run(id, None, false),
            Schedule if self.graph_view(id).awaits_a_launch() => {
                self.ask_how_to_run(id, None, true)
            }
            Pause => self.pause_graph(id),
            Continue => self.continue_graph(id),
            RunFromHere => self.run_from_here(id),
            Retry | Skip | Reset | Schedule => self.ask_before(id, action),
            Land => self.ask_before_landing(id),
            TakeOver => self.take_over_shown(id),
            Diff => self.diff_shown(id),
            DiffAll => self.visit(View::Diff(Subject::Sandbox(id.into()))),
            Edit => self.visit(View::GraphEditor(id.into())),
            Queue => self.visit(View::Backlog(Scope::Graph(id.into()))),
            Inspect if !self.graph_view(id).is_summed_up() => self.open_reader(id),
            Report | Inspect => self.visit(View::Report(id.into())),
            Details => {
                self.state.dialogs.push(Dialog::Page { page: Page::Details(id.into()), scroll: 0 })
            }
            NextLane => self.step_lane(id, true),
            PreviousLane => self.step_lane(id, false),
            NextSpec => self.step_spec(id, 1),
            PreviousSpec => self.step_spec(id, -1),
            FindSpec => self.find_spec(id),
            NodeLeft => self.step_node(id, -1, 0),
            NodeRight => self.step_node(id, 1, 0),
            NodeAbove => self.step_node(id, 0, -1),
            NodeBelow => self.step_node(id, 0, 1),
            EarlierRun => self.step_run(id, -1),
            LaterRun => self.step_run(id, 1),
        }
    }

    fn diff_shown(&mut self, id: &str) {
        let view = self.graph_view(id);
        let subject = match view.spec() {
            Some(spec) => Subject::Spec { graph_id: id.into(), spec_id: spec.id.clone() },
            None => Subject::Sandbox(id.into()),
        };
        self.visit(View::Diff(subject));
    }

    pub(super) fn graph_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        let id = &asked.graph;
        match asked.errand {
            Errand::Watch => {
                self.graph_read(id, reply.and_then(read).map(WatchedGraph::into_stored))
            }
            Errand::History(spec, newer) => self.history_read(id, *spec, newer, read(reply?)?),
            Errand::Detail => self.graph_view(id).detail = Some(read(reply?)?),
            Errand::Queues { from, later } => {
                let Queues { queues } = read(reply?)?;
                if let Some(graph) = self.state.graph_views.get(id).and_then(|it| it.graph.as_ref())
                {
                    let form = forms::run(self.state, graph, queues, from);
                    self.open_form(if later { form.starting_on(forms::START) } else { form });
                }
            }
            Errand::Run => {
                let Controlled { message, warnings, .. } = read(reply?)?;
                let view = self.graph_view(id);
                (view.notes, view.picked) =
                    (message.into_iter().chain(warnings).collect(), Default::default());
            }
            Errand::Steer(text) => self.announce_steered(text, read(reply?)?),
            Errand::Schedule => self.state.announce(Role::Text, read::<Scheduled>(reply?)?.message),
            Errand::TakeOver => self.taken_over(id, read(reply?)?),
            Errand::HandBack(session) => self.handed_back(id, session, read(reply?)?),
            Errand::Sandbox => self.confirm_landing(id, read(reply?)?),
            Errand::Land => {
                let Landed { branch, into, commits, .. } = read(reply?)?;
                self.graph_view(id).landed = Some(commits);
                let commits = counted(commits as usize, "commit");
                self.state
                    .announce(Role::Done, format!("Landed {commits} from {branch} on {into}."));
            }
        }
        Ok(())
    }

    fn announce_steered(&mut self, text: String, Controlled { message, warnings, .. }: Controlled) {
        match warnings.is_empty() {
            true => self.state.announce(Role::Text, message.unwrap_or(text)),
            false => self.state.notify(Role::Attention, format!("{text}\n{}", warnings.join("\n"))),
        }
    }
}
