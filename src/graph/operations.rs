//! The engine's operations.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::graph::{
    CompleteNode, Continuation, ContinueGraph, Control, ControlGraph, Controlled, GetGraph, Graph,
    Graphs, Judgement, ListActiveGraphs, ListGraphs, ListRuns, LogPage, PauseGraph, ReadLog,
    ReportBlocker, ResetGraph, RetrySpec, RunDetail, Runs,
};
use canopy_protocol::takeover::NO_REPORT_WHILE_TAKEN_OVER;
use canopy_protocol::{Done, Error};

use super::driver::{Order, run_is_over};
use super::machine::{Report, Verdict};
use super::store::runs::Part;
use super::store::{graphs, log, runs, view};
use super::{Engine, Resumption, control};
use crate::dispatch::{Call, Routes, Scope};
use crate::id;

const MAX_SUMMARY_BYTES: usize = 16 << 10;
const MAX_OUTPUT_BYTES: usize = 1 << 20;

impl Engine {
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list);
        routes.add(self, Self::list_active);
        routes.add(self, Self::get);
        routes.add(self, Self::control);
        routes.add(self, Self::pause);
        routes.add(self, Self::go_on);
        routes.add(self, Self::retry_spec);
        routes.add(self, Self::reset);
        routes.add(self, Self::read_log);
        routes.add(self, Self::list_runs);
        routes.add(self, Self::get_run);
        routes.add(self, Self::get_transcript);
        routes.add(self, Self::complete_node).ungated().node_tool();
        routes.add(self, Self::report_blocker).ungated().node_tool();
        routes.add(self, Self::unwatch_graph);
        routes.add(self, Self::watch_run);
        routes.add(self, Self::unwatch_run);
    }

    pub(super) async fn resolve(&self, wanted: String) -> Result<String> {
        self.services.store.transact(move |tx| graphs::resolve(tx, &wanted)).await
    }

    /// The whole ids of the graph and the spec that a person means.
    pub async fn resolve_spec(&self, graph: String, spec: String) -> Result<(String, String)> {
        let found = self.services.store.transact(move |tx| {
            let id = graphs::resolve(tx, &graph)?;
            let spec_id = view::resolve_spec(tx, &id, Some(&spec))?;
            Ok((id, spec_id.unwrap_or_default()))
        });
        found.await
    }

    async fn list(self: Arc<Self>, _: Call, request: ListGraphs) -> Result<Graphs> {
        let store = &self.services.store;
        let graphs = store.transact(move |tx| view::summaries(tx, request.workdir.as_deref()));
        let mut graphs = graphs.await?;
        graphs.retain(|graph| request.include_archived || !graph.archived);
        Ok(Graphs { graphs })
    }

    async fn list_active(self: Arc<Self>, _: Call, _: ListActiveGraphs) -> Result<Graphs> {
        let graphs = self.services.store.transact(|tx| view::readable_summaries(tx)).await?;
        Ok(Graphs { graphs: view::active(graphs, jiff::Timestamp::now()) })
    }

    async fn get(self: Arc<Self>, _: Call, request: GetGraph) -> Result<Graph> {
        self.services.store.transact(move |tx| view::graph(tx, &request.graph_id)).await
    }

    async fn control(self: Arc<Self>, call: Call, request: ControlGraph) -> Result<Done> {
        let ControlGraph { id: graph_id, action, interrupt } = request;
        match action {
            Control::Pause => self.pause(call, PauseGraph { graph_id, interrupt }).await?,
            Control::Continue => {
                self.go_on(call, ContinueGraph { graph_id, ..Default::default() }).await?
            }
        };
        Ok(Done {})
    }

    async fn pause(self: Arc<Self>, _: Call, request: PauseGraph) -> Result<Controlled> {
        let PauseGraph { graph_id, interrupt } = request;
        let order = |answer| Order::Control { pause: true, interrupt, answer };
        let found = self.services.store.transact(move |tx| graphs::named(tx, &graph_id));
        let graph = found.await?;
        let idle = format!("`{}` is not running, so there is nothing to pause", graph.name());
        let (id, is_repeat) = (graph.id, graph.pause_pending && !interrupt);
        self.ask(&id, order).await.unwrap_or(Err(Error::bad_request(idle).into()))?;
        let message =
            is_repeat.then(|| "pause already pending; interrupt to end the node now".into());
        Ok(Controlled { message, ..self.standing(id, false).await? })
    }

    async fn go_on(self: Arc<Self>, call: Call, request: ContinueGraph) -> Result<Controlled> {
        let ContinueGraph { graph_id, action, node_id, spec_id, budget } = request;
        let how = match (action, node_id) {
            (None | Some(Continuation::RunFromNode), Some(node)) => Resumption::From { node },
            (None, None) if spec_id.is_none() => Resumption::Onward,
            (Some(Continuation::RetryCurrentNode), None) => Resumption::RetryNode,
            (Some(Continuation::SkipNextSpec), None) => Resumption::SkipSpec,
            _ => bail!(Error::bad_request(
                "run_from_node needs a node_id, which only it takes; a spec_id needs an action"
            )),
        };
        let id = self.resolve(graph_id).await?;
        let env = self.environment_for(&call, &id).await;
        let going_on = async {
            let Some(spec) = spec_id else { return self.resume(id.clone(), how, env).await };
            let (_, spec_id) = self.resolve_spec(id.clone(), spec).await?;
            self.resume_spec(&id, &spec_id, how, env).await
        };
        self.with_budget(&id, budget, going_on).await?;
        let message = self.budget_message(&id).await?;
        Ok(Controlled { message, ..self.standing(id, false).await? })
    }

    async fn retry_spec(self: Arc<Self>, call: Call, request: RetrySpec) -> Result<Controlled> {
        let RetrySpec { graph_id, spec_id, hint } = request;
        let (id, spec_id) = self.resolve_spec(graph_id, spec_id).await?;
        self.send_back(&id, &spec_id, hint, self.environment_for(&call, &id).await).await?;
        self.standing(id, false).await
    }

    async fn reset(self: Arc<Self>, _: Call, request: ResetGraph) -> Result<Controlled> {
        let id = self.resolve(request.graph_id.clone()).await?;
        let wanted = id.clone();
        self.services.store.transact(move |tx| control::reset(tx, &wanted, &request)).await?;
        self.announce(&id).await?;
        self.standing(id, false).await
    }

    async fn read_log(self: Arc<Self>, _: Call, request: ReadLog) -> Result<LogPage> {
        let store = &self.services.store;
        store
            .transact(move |tx| log::read(tx, &graphs::resolve(tx, &request.graph_id)?, &request))
            .await
    }

    async fn list_runs(self: Arc<Self>, _: Call, mut request: ListRuns) -> Result<Runs> {
        let runs = self.services.store.transact(move |tx| {
            request.graph_id = graphs::resolve(tx, &request.graph_id)?;
            request.spec_id =
                view::resolve_spec(tx, &request.graph_id, request.spec_id.as_deref())?;
            let nodes = graphs::get(tx, &request.graph_id)?.definition.document.nodes;
            let mut part = Part::Any;
            request.node_id = request.node_id.map(|wanted| {
                let name;
                let is_node = nodes.iter().any(|node| node.name == wanted);
                (name, part) =
                    if is_node { (wanted.as_str(), Part::Any) } else { Part::of(&wanted) };
                let found = id::resolve("node", name, nodes, |it| (&it.id, &it.name));
                found.map_or(name.into(), |node| node.name)
            });
            runs::list(tx, &request, part)
        });
        Ok(Runs { runs: runs.await? })
    }

    async fn complete_node(self: Arc<Self>, call: Call, request: CompleteNode) -> Result<Done> {
        let CompleteNode { status, summary, output, findings, run_id, node_id } = request;
        let output = output.unwrap_or_default();
        ensure!(
            summary.len() <= MAX_SUMMARY_BYTES
                && serde_json::to_vec(&(&output, &findings))?.len() <= MAX_OUTPUT_BYTES,
            Error::too_large(
                "a summary may hold 16 KiB and an output with its findings 1 MiB; report again with less"
            )
        );
        let report = Report { summary, output, findings };
        let verdict = match status {
            Judgement::Pass => Verdict::Pass(report),
            Judgement::Fail => Verdict::Fail(report),
        };
        self.report(&call, run_id, node_id, verdict).await
    }

    async fn report_blocker(self: Arc<Self>, call: Call, request: ReportBlocker) -> Result<Done> {
        let ReportBlocker { description, run_id, node_id } = request;
        ensure!(
            description.len() <= MAX_SUMMARY_BYTES,
            Error::too_large("a description may hold 16 KiB; report again with less")
        );
        self.report(&call, run_id, node_id, Verdict::Blocked { description }).await
    }

    /// The token says which run reports. The ids that came with it may only agree.
    async fn report(
        &self,
        call: &Call,
        named_run: Option<String>,
        named_node: Option<String>,
        verdict: Verdict,
    ) -> Result<Done> {
        // A script that serves as a harness reports whenever it runs, also as a hook or a probe.
        if let (Some(Scope::Errand(_)), Verdict::Pass { .. }) = (&call.caller.scope, &verdict) {
            return Ok(Done {});
        }
        if let Some(Scope::TakenOver(_)) = call.caller.scope {
            bail!(Error::forbidden(NO_REPORT_WHILE_TAKEN_OVER));
        }
        let Some(Scope::Run(run_id)) = call.caller.scope.clone() else {
            bail!(Error::forbidden("only a graph's node can report, and this is not one"));
        };
        let wanted = run_id.clone();
        let found = self.services.store.transact(move |tx| {
            let (RunDetail { run, .. }, graph_id) = runs::get(tx, &wanted)?;
            let definition = graphs::get(tx, &graph_id)?.definition;
            let nodes = definition.nodes_for(run.spec_id.as_deref().unwrap_or_default());
            let node_id = nodes.iter().find(|node| node.name == run.node).map(|it| it.id.clone());
            Ok((graph_id, run.lane, run.node, node_id.unwrap_or_default()))
        });
        let (graph_id, lane, node_name, node_id) = found.await?;
        let agrees = |named: &Option<String>, own: &str| {
            named.as_ref().is_none_or(|it| it.is_empty() || id::short(it) == id::short(own))
        };
        ensure!(
            agrees(&named_run, &run_id)
                && (agrees(&named_node, &node_id) || agrees(&named_node, &node_name)),
            Error::forbidden("a node reports only for its own run; leave out run_id and node_id")
        );
        let answer =
            self.ask(&graph_id, |answer| Order::Report { lane, run_id, verdict, answer }).await;
        answer.unwrap_or_else(|| Err(run_is_over()))?;
        Ok(Done {})
    }
}
