//! The engine's operations.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::graph::{
    CompleteNode, Control, ControlGraph, GetGraph, GetRun, Graph, Graphs, Judgement,
    ListActiveGraphs, ListGraphs, ListRuns, LogPage, ReadLog, ReportBlocker, RunDetail, RunGraph,
    Runs,
};
use canopy_protocol::{Done, Error};

use super::Engine;
use super::driver::{Order, run_is_over};
use super::machine::Verdict;
use super::store::{graphs, log, runs, view};
use crate::dispatch::{Call, Routes, Scope};
use crate::id;

const MAX_SUMMARY_BYTES: usize = 16 << 10;
const MAX_OUTPUT_BYTES: usize = 1 << 20;

impl Engine {
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list);
        routes.add(self, Self::list_active);
        routes.add(self, Self::get);
        routes.add(self, Self::run_graph);
        routes.add(self, Self::control);
        routes.add(self, Self::read_log);
        routes.add(self, Self::list_runs);
        routes.add(self, Self::get_run);
        routes.add(self, Self::complete_node).node_tool();
        routes.add(self, Self::report_blocker).node_tool();
        routes.add(self, Self::watch_graph);
        routes.add(self, Self::unwatch_graph);
        routes.add(self, Self::watch_run);
        routes.add(self, Self::unwatch_run);
    }

    pub(super) async fn resolve(&self, wanted: String) -> Result<String> {
        self.services.store.transact(move |tx| graphs::resolve(tx, &wanted)).await
    }

    async fn list(self: Arc<Self>, _: Call, request: ListGraphs) -> Result<Graphs> {
        let store = &self.services.store;
        let graphs = store.transact(move |tx| view::summaries(tx, request.workdir.as_deref()));
        let mut graphs = graphs.await?;
        graphs.retain(|graph| request.include_archived || !graph.archived);
        Ok(Graphs { graphs })
    }

    async fn list_active(self: Arc<Self>, _: Call, _: ListActiveGraphs) -> Result<Graphs> {
        let graphs = self.services.store.transact(|tx| view::summaries(tx, None)).await?;
        Ok(Graphs { graphs: view::active(graphs, jiff::Timestamp::now()) })
    }

    async fn get(self: Arc<Self>, _: Call, request: GetGraph) -> Result<Graph> {
        self.services.store.transact(move |tx| view::graph(tx, &request.graph_id)).await
    }

    async fn run_graph(self: Arc<Self>, call: Call, request: RunGraph) -> Result<Done> {
        let id = self.resolve(request.graph_id).await?;
        let course = super::Course { queue_id: request.queue_id, ..Default::default() };
        let launch = super::Launch { course, idea: request.idea, start_node: None };
        self.run(id, launch, call.environment()).await.map(|()| Done {})
    }

    async fn control(self: Arc<Self>, call: Call, request: ControlGraph) -> Result<Done> {
        let ControlGraph { id: wanted, action, interrupt } = request;
        let id = self.resolve(wanted.clone()).await?;
        match action {
            Control::Continue => {
                self.resume(id, super::Resumption::Onward, call.environment()).await?
            }
            Control::Pause => {
                let order = |answer| Order::Control { pause: true, interrupt, answer };
                let idle = format!("`{wanted}` is not running, so there is nothing to pause");
                self.ask(&id, order).await.unwrap_or(Err(Error::bad_request(idle)))?;
            }
        }
        Ok(Done {})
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
            runs::list(tx, &request)
        });
        Ok(Runs { runs: runs.await? })
    }

    async fn get_run(self: Arc<Self>, _: Call, request: GetRun) -> Result<RunDetail> {
        Ok(self.services.store.transact(move |tx| runs::get(tx, &request.run_id)).await?.0)
    }

    async fn complete_node(self: Arc<Self>, call: Call, request: CompleteNode) -> Result<Done> {
        let CompleteNode { status, summary, output, run_id, node_id, .. } = request;
        let output = output.unwrap_or_default();
        ensure!(
            summary.len() <= MAX_SUMMARY_BYTES && output.to_string().len() <= MAX_OUTPUT_BYTES,
            Error::too_large(
                "a summary may hold 16 KiB and an output 1 MiB; report again with less"
            )
        );
        let verdict = match status {
            Judgement::Pass => Verdict::Pass { summary, output },
            Judgement::Fail => Verdict::Fail { summary, output },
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
        let Some(Scope::Run(run_id)) = call.caller.scope.clone() else {
            bail!(Error::forbidden("only a graph's node can report, and this is not one"));
        };
        let wanted = run_id.clone();
        let (own, graph_id) =
            self.services.store.transact(move |tx| runs::get(tx, &wanted)).await?;
        let agrees = |named: Option<String>, own: &str| {
            named.is_none_or(|named| named.is_empty() || id::short(&named) == id::short(own))
        };
        ensure!(
            agrees(named_run, &run_id) && agrees(named_node, &own.run.node),
            Error::forbidden("a node reports only for its own run; leave out run_id and node_id")
        );
        let answer = self.ask(&graph_id, |answer| Order::Report { run_id, verdict, answer }).await;
        answer.unwrap_or_else(|| Err(run_is_over()))?;
        Ok(Done {})
    }
}
