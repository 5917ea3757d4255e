//! Starting and steering a graph. Whatever sets one going shows all that it would run.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use canopy_protocol::Risk;
use canopy_protocol::graph::{ContinueGraph, GraphStatus, PauseGraph, ResetGraph, RunGraph};
use canopy_protocol::preflight::PreflightGraph;
use canopy_protocol::trigger::{ScheduleAutorun, ScheduleContinue};

use super::effects::Judge;
use super::{Risks, standing};
use crate::dispatch::{Assessment, Call, Routes};
use crate::graph::graphs::{self, Record};
use crate::graph::reset;
use crate::project::Project;
use crate::trigger::{continue_time, graph_meant};

impl Risks {
    pub(super) fn assess_launches(self: &Arc<Self>, routes: &mut Routes) {
        routes.assess(self, Self::run);
        routes.assess(self, Self::go_on);
        routes.assess(self, Self::pause);
        routes.assess(self, Self::reset);
        routes.assess(self, Self::preflight);
        routes.assess(self, Self::schedule_autorun);
        routes.assess(self, Self::schedule_continue);
    }

    async fn run(
        self: Arc<Self>,
        call: Call,
        request: RunGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        let (id, launch) = self.engine.launch_of(request).await?;
        let wants_sandbox = launch.wants_sandbox;
        let judged = self.judge(&call, move |judge| {
            let graph = Record { course: launch.course, ..graphs::get(judge.db, &id)? };
            graph.refuse_if_archived()?;
            if !graph.pause_pending {
                graph.refuse_if_running()?;
            }
            let mut assessment = usual.titled(format!("run the graph `{}`", graph.name()));
            let queue = launch.idea.is_none().then(|| graph.queue_id().to_owned());
            judge.launch(&graph, &BTreeSet::from_iter(queue), &mut assessment)?;
            Ok((assessment, graph))
        });
        let (mut assessment, graph) = judged.await?;
        if wants_sandbox && graph.definition.worktree.is_none() {
            let commands = Project::setup_for(graph.workdir(), &call.environment()).await?;
            // They run first, and go behind the graph's name and folder.
            assessment.details.splice(2..2, commands);
        }
        Ok(assessment)
    }

    async fn go_on(
        self: Arc<Self>,
        call: Call,
        request: ContinueGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        self.on_graph(&call, Some(request.graph_id), move |judge, graph| {
            if request.node_id.is_none()
                && request.spec_id.is_none()
                && graph.status != GraphStatus::Running
            {
                graph.refuse_unless_stopped()?;
            }
            launch(judge, &graph, usual.titled(format!("let the graph `{}` go on", graph.name())))
        })
        .await
    }

    async fn pause(
        self: Arc<Self>,
        call: Call,
        request: PauseGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        let verb = if request.interrupt { "interrupt" } else { "pause" };
        self.on_graph(&call, Some(request.graph_id), move |_, graph| {
            Ok(usual.titled(format!("{verb} the graph `{}`", graph.name())))
        })
        .await
    }

    /// It reopens specs and lifts a blocker, after which an armed graph runs.
    async fn reset(
        self: Arc<Self>,
        call: Call,
        request: ResetGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        self.on_graph(&call, Some(request.graph_id.clone()), move |judge, graph| {
            let mut assessment = usual.titled(format!("reset the graph `{}`", graph.name()));
            judge.undoing(|| {
                let before = judge.snapshot()?;
                reset(judge.db, &graph.id, &request)?;
                let placed = standing::survey(judge.db)?.remove(&graph.id).context("it is gone")?;
                match placed.is_armed {
                    true => judge.launch(&placed.graph, &placed.queues, &mut assessment),
                    false => judge.compare(&before, &mut assessment),
                }
            })?;
            Ok(assessment)
        })
        .await
    }

    /// A probe's prompt is Canopy's own, and no command of the graph is run.
    async fn preflight(
        self: Arc<Self>,
        call: Call,
        request: PreflightGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        self.on_graph(&call, Some(request.graph_id), |_, graph| {
            Ok(usual.titled(format!("try the agents of the graph `{}`", graph.name())))
        })
        .await
    }

    async fn schedule_autorun(
        self: Arc<Self>,
        call: Call,
        request: ScheduleAutorun,
        usual: Assessment,
    ) -> Result<Assessment> {
        let cancels = self.triggers.autorun_time(&request)?.is_none();
        self.on_graph(&call, request.graph_id, move |judge, graph| {
            let (name, usual) = (graph.name(), usual.at(Risk::Medium));
            if cancels {
                return Ok(usual.titled(format!("cancel the autorun of the graph `{name}`")));
            }
            let assessment = usual.titled(format!("have the graph `{name}` run later"));
            // Waiting out a limit: the graph was launched as it is, and any edit of it asks.
            if judge.own.is(&graph.id) { Ok(assessment) } else { launch(judge, &graph, assessment) }
        })
        .await
    }

    async fn schedule_continue(
        self: Arc<Self>,
        call: Call,
        request: ScheduleContinue,
        usual: Assessment,
    ) -> Result<Assessment> {
        let cancels = continue_time(&request)?.is_none();
        self.on_graph(&call, request.graph_id, move |judge, graph| {
            let name = graph.name();
            if cancels {
                return Ok(usual.titled(format!("cancel the scheduled continue of `{name}`")));
            }
            launch(judge, &graph, usual.titled(format!("have the graph `{name}` go on later")))
        })
        .await
    }

    /// With none named, a node means its own.
    async fn on_graph(
        &self,
        call: &Call,
        named: Option<String>,
        assess: impl FnOnce(&Judge, Record) -> Result<Assessment> + Send + 'static,
    ) -> Result<Assessment> {
        let scope = call.caller.scope.clone();
        self.judge(call, move |judge| {
            assess(judge, graphs::get(judge.db, &graph_meant(judge.db, named, scope)?)?)
        })
        .await
    }
}

fn launch(judge: &Judge, graph: &Record, mut assessment: Assessment) -> Result<Assessment> {
    judge.launch(graph, &BTreeSet::from([graph.queue_id().to_owned()]), &mut assessment)?;
    Ok(assessment)
}
