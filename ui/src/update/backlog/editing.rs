//! What the backlog's forms ask of the daemon.

use canopy_protocol::Operation;
use canopy_protocol::backlog::{
    AddToQueue, CreateQueue, CreateSpec, DeleteQueue, DeleteSpec, ImportSpecs, SetGroup,
    SetSpecStatus, UpdateSpec,
};
use canopy_protocol::documents::NewGraph;
use canopy_protocol::graph::{Continuation, ContinueGraph, RunGraph, SpecStatus};

use super::Asked;
use crate::state::backlog::{Intent, forms};
use crate::state::form::Answers;
use crate::state::launch;
use crate::update::{Purpose, Step};

impl Step<'_> {
    pub(super) fn change(&mut self, operation: &impl Operation, said: impl Into<String>) {
        self.ask(operation, Purpose::Backlog(Asked::Changed(said.into())));
    }

    pub(super) fn set_status(&mut self, spec_id: String, status: SpecStatus) {
        let (status, reason) = (status.to_string(), "in the backlog view".into());
        self.change(&SetSpecStatus { spec_id, status, reason }, "");
    }

    pub(in crate::update) fn carry_out_in_backlog(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        let group = answers.given("Group");
        match intent {
            Intent::Create { queue, workdir } => {
                let (name, description) = match answers.given("Spec") {
                    Some(text) => forms::split_text(&text)?,
                    None => title_and_text(answers),
                };
                let (workdir, after) = (Some(workdir), listed(answers.text("After")));
                let request = CreateSpec {
                    name,
                    description,
                    workdir,
                    after,
                    queue_id: queue,
                    group,
                    ..CreateSpec::default()
                };
                self.ask(&request, Purpose::Backlog(Asked::Created));
            }
            Intent::Edit { spec, title, headed } => {
                let (name, body) = match answers.given("Spec") {
                    Some(text) => forms::split_text(&text)?,
                    None => title_and_text(answers),
                };
                let rewritten = answers.changed("Spec").or(answers.changed("Text")).is_some();
                let description = match headed {
                    true => Some(format!("# {name}\n\n{body}")),
                    false => rewritten.then_some(body),
                };
                let name = (name != title).then_some(name);
                if rewritten || name.is_some() {
                    let request =
                        UpdateSpec { spec_id: spec, name, description, ..UpdateSpec::default() };
                    self.change(&request, "Saved.");
                }
            }
            Intent::Import { queue } => {
                let from = answers.text("From");
                let path =
                    if from.starts_with('~') { self.state.typed_path(from) } else { from.into() };
                let request = ImportSpecs {
                    workdir: self.state.typed_path(answers.text("Project")),
                    paths: vec![path],
                    piped: Vec::new(),
                    queue_id: queue.or(answers.given("Queue")),
                };
                self.ask(&request, Purpose::Backlog(Asked::Imported));
            }
            Intent::Delete { spec } => self.change(&DeleteSpec { spec_id: spec }, "Deleted."),
            Intent::Group { queue, spec } => {
                self.change(&SetGroup { queue_id: queue, spec_id: spec, group }, "")
            }
            Intent::After { spec } if let Some(typed) = answers.changed("After") => {
                let after = Some(listed(&typed));
                self.change(&UpdateSpec { spec_id: spec, after, ..UpdateSpec::default() }, "");
            }
            Intent::After { .. } => {}
            Intent::Enqueue { spec, queues } => {
                let (name, spec_id) = (answers.text("Queue"), spec);
                let request = AddToQueue { queue_id: queues.id(name), spec_id, group };
                self.change(&request, format!("Added to {name}."));
            }
            Intent::Reopen { spec } => self.set_status(spec, SpecStatus::Pending),
            Intent::Abandon { graph, spec } => {
                let (action, spec_id) = (Some(Continuation::SkipNextSpec), Some(spec));
                let request =
                    ContinueGraph { graph_id: graph, action, spec_id, ..ContinueGraph::default() };
                self.ask(&request, Purpose::Announce("Skipped.".into()));
            }
            Intent::Run { queue, name, workdir, graphs } => {
                let launch = RunGraph {
                    queue_id: Some(queue),
                    sandbox: answers.is_on("Worktree"),
                    lanes: launch::lanes(answers)?,
                    budget: launch::budget(answers),
                    ..RunGraph::default()
                };
                match graphs.id(answers.text("Graph")) {
                    Some(graph_id) => self
                        .ask(&RunGraph { graph_id, ..launch }, Purpose::Backlog(Asked::Launched)),
                    None => {
                        let agent = launch::agent(answers, "Agent", "Model");
                        let check = answers.given("Check");
                        let request = NewGraph {
                            name,
                            workdir,
                            agent,
                            check,
                            template: answers.changed("Template"),
                            ..NewGraph::default()
                        };
                        self.ask(&request, Purpose::Backlog(Asked::GraphMade(launch.into())));
                    }
                }
            }
            Intent::NewQueue => {
                let request = CreateQueue { name: answers.text("Name").into() };
                self.ask(&request, Purpose::Backlog(Asked::QueueMade));
            }
            Intent::DeleteQueue { queue } => {
                self.ask(&DeleteQueue { queue_id: queue }, Purpose::Backlog(Asked::QueueDeleted))
            }
        }
        Ok(())
    }
}

/// A title alone is its own text.
fn title_and_text(answers: &Answers) -> (String, String) {
    let title = answers.text("Title");
    (title.into(), answers.given("Text").unwrap_or(title.into()))
}

fn listed(typed: &str) -> Vec<String> {
    typed.split(',').map(str::trim).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
