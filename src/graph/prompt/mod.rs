//! What a node is told: an agent's prompt, and the values behind markers and variables.

mod facts;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use canopy_protocol::graph::Severity;
use serde_json::Value;
use tokio::task::spawn_blocking;

use self::facts::as_feedback;
pub use self::facts::{Facts, variable_of};
use super::machine::{Cause, Conversation};
use super::shape::config::Route;
use super::shape::{Node, Router, Shape, check_prompt, output_target};
use super::store::runs;
use super::template::Template;
use super::{background, presets};
use crate::backlog::notes;
use crate::dispatch::Services;
use crate::home::Home;
use crate::process::Environment;
use crate::skills::Library;

/// All that goes into a prompt and has to be fetched.
pub struct Briefing<'a> {
    node: &'a Node,
    /// Absent when the agent has it already.
    task: Option<Template>,
    /// The agent was at work on another spec of the group.
    is_new_spec: bool,
    /// Its conversation was last held in another folder.
    has_moved: bool,
    has_feedback: bool,
    must_not_commit: bool,
    /// By node name, for the `output:` markers in use.
    outputs: BTreeMap<String, Value>,
    notes: String,
    skills: String,
}

impl<'a> Briefing<'a> {
    pub async fn gather(
        services: &Services,
        shape: &'a Shape,
        facts: &Facts<'_>,
        resumed: Option<&Conversation>,
        env: &Environment,
    ) -> Result<Self> {
        let dispatch = &facts.run.dispatch;
        let node = shape.node(&dispatch.node).context("the node is gone")?;
        let is_warm = resumed.is_some_and(|conversation| conversation.knows_spec);
        // A spec may have been rewritten while its graph stood still, so a continuation repeats it.
        let task = match dispatch.cause {
            Cause::Visit if is_warm => node.agent().and_then(|agent| agent.resume_prompt.clone()),
            Cause::Reminder if is_warm => None,
            _ => Some(task_of(services, shape, node, dispatch.seat).await?),
        };
        let markers = || task.iter().flat_map(Template::markers);
        let wanted: Vec<_> = markers().filter_map(output_target).map(String::from).collect();
        let (graph_id, spec_id) = (facts.graph.id.clone(), facts.spec.map(|spec| spec.id.clone()));
        let (own, first) = (dispatch.node.clone(), facts.first_agent());
        let stored = services.store.transact(move |tx| {
            let mut outputs = BTreeMap::new();
            for node in wanted {
                let output = runs::last_output(tx, &graph_id, spec_id.as_deref(), &node)?;
                outputs.extend(output.map(|output| (node, output)));
            }
            let notes = spec_id.map(|id| match is_warm {
                true => notes::hint_for_prompt(tx, &id),
                false => notes::for_prompt(tx, &id, &own, first.as_deref()),
            });
            Ok((outputs, notes.transpose()?.unwrap_or_default()))
        });
        let (outputs, notes) = stored.await?;
        let skills = match node.agent().filter(|it| resumed.is_none() && !it.skills.is_empty()) {
            Some(agent) => {
                let projects = [facts.graph.folder(), facts.graph.workdir()];
                let library = Library::new(&projects, &services.home, &services.config, env);
                library.sections(&agent.skills).await?
            }
            None => String::new(),
        };
        Ok(Self {
            has_feedback: (is_warm && dispatch.cause == Cause::Reminder)
                || markers()
                    .any(|marker| matches!(marker, "previous_feedback" | "previous_output")),
            has_moved: resumed.is_some_and(|it| it.is_away_from(facts.graph.folder())),
            is_new_spec: resumed.is_some() && !is_warm,
            must_not_commit: shape.guards_commits() && !node.may_commit(),
            skills,
            node,
            task,
            outputs,
            notes,
        })
    }

    pub fn prompt(&self, facts: &Facts) -> String {
        let fill = |template: &Template| {
            template.render(|marker| match output_target(marker) {
                Some(node) => as_feedback(self.outputs.get(node)),
                None => facts.value(marker),
            })
        };
        let built_in = |source: &str| fill(&Template::parse(source));
        let task = self.task.as_ref().map(|task| format!("# [SPEC]\n{}\n", fill(task).trim_end()));
        let feedback = (facts.machine.feedback.is_some() && !self.has_feedback)
            .then(|| built_in(include_str!("feedback.md")));
        if let Node::Router(router) = self.node {
            let sections =
                [Some(built_in(include_str!("router.md"))), task, feedback, Some(routes(router))];
            return Vec::from_iter(sections.into_iter().flatten()).join("\n");
        }
        let cause = facts.run.dispatch.cause;
        let when = |holds: bool, source| holds.then(|| built_in(source));
        let mut context = built_in(include_str!("context.md"));
        context.extend(when(self.must_not_commit, include_str!("no-commits.md")));
        context.extend(when(self.node.is_read_only(), include_str!("read-only.md")));
        context.extend(when(self.node.has_browser(), include_str!("browser.md")));
        let mut reporting = built_in(include_str!("reporting.md"));
        reporting.extend(
            self.block_on()
                .map(|it| include_str!("findings.md").replace("{severity}", it.as_str())),
        );
        let sections = [
            when(cause == Cause::Reminder, include_str!("report-required.md")),
            Some(context),
            when(self.has_moved, include_str!("new-folder.md")),
            when(self.is_new_spec, include_str!("new-spec.md")),
            when(
                matches!(cause, Cause::Continuation | Cause::Takeover),
                include_str!("continuation.md"),
            ),
            task.map(|task| task + &self.skills),
            feedback,
            (!self.notes.is_empty()).then(|| format!("# [SPEC NOTES]\n{}\n", self.notes)),
            Some(reporting),
        ];
        Vec::from_iter(sections.into_iter().flatten()).join("\n")
    }

    fn block_on(&self) -> Option<Severity> {
        let Node::Ensemble(ensemble, _) = self.node else { return None };
        ensemble.block_on
    }
}

/// A background agent is told what its owner wrote, and little else.
pub fn of_background(home: &Home, facts: &Facts) -> String {
    let firing = facts.graph.course.firing.clone().unwrap_or_default();
    let setting = Template::parse(include_str!("background.md")).render(|it| facts.value(it));
    format!("{}\n{setting}", background::prompt(home, facts.graph, &firing).trim_end())
}

async fn task_of(services: &Services, shape: &Shape, node: &Node, seat: usize) -> Result<Template> {
    let own = match node {
        Node::Router(router) => router.prompt_template.clone(),
        Node::Ensemble(ensemble, shared) if shared.crew.is_none() => {
            let member = ensemble.members.get(seat);
            member.and_then(|member| member.prompt_override.as_deref()).map(Template::parse)
        }
        _ => None,
    };
    if let Some(template) = own.or_else(|| node.agent()?.prompt_template.clone()) {
        return Ok(template);
    }
    let Some(name) = node.agent().and_then(|agent| agent.prompt_preset.clone()) else {
        return Ok(Template::parse("{{spec_content}}"));
    };
    let (home, place) = (services.home.clone(), format!("the preset `{name}`"));
    let template = Template::parse(&spawn_blocking(move || presets::read(&home, &name)).await??);
    check_prompt(&place, &template, |name| shape.node(name).is_some())?;
    Ok(template)
}

fn routes(router: &Router) -> String {
    let line = |route: &Route| match route {
        Route::Described { label, description: Some(text) } => format!("- {label}: {text}\n"),
        route => format!("- {}\n", route.label()),
    };
    let routes: String = router.routes.iter().map(line).collect();
    format!("# [ROUTES]\n{routes}\nAnswer with one of these labels and nothing else.\n")
}
