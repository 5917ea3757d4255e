//! The engine's operations.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::graph::{
    CompleteNode, Control, ControlGraph, GetGraph, GetRun, Graph, GraphDocument, Graphs,
    ImportGraph, Judgement, ListActiveGraphs, ListGraphs, ListRuns, LogPage, ReadLog,
    ReportBlocker, RunDetail, RunGraph, Runs,
};
use canopy_protocol::{Done, Error, Event, frame};
use serde_json::Value;

use super::driver::{Order, run_is_over};
use super::machine::Verdict;
use super::store::{graphs, log, runs, view};
use super::{Definition, Engine, OnSpecFailure};
use crate::backlog::{NewSpec, queue, spec};
use crate::dispatch::{Call, Routes, Scope};
use crate::id;

const MAX_SUMMARY_BYTES: usize = 16 << 10;
const MAX_OUTPUT_BYTES: usize = 1 << 20;

impl Engine {
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list);
        routes.add(self, Self::list_active);
        routes.add(self, Self::get);
        routes.add(self, Self::import);
        routes.add(self, Self::run);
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
        Ok(Graphs { graphs: graphs.await? })
    }

    async fn list_active(self: Arc<Self>, _: Call, _: ListActiveGraphs) -> Result<Graphs> {
        let graphs = self.services.store.transact(|tx| view::summaries(tx, None)).await?;
        Ok(Graphs { graphs: view::active(graphs, jiff::Timestamp::now()) })
    }

    async fn get(self: Arc<Self>, _: Call, request: GetGraph) -> Result<Graph> {
        self.services.store.transact(move |tx| view::graph(tx, &request.graph_id)).await
    }

    async fn import(self: Arc<Self>, _: Call, request: ImportGraph) -> Result<Graph> {
        let Value::Object(fields) = request.document else {
            bail!(Error::bad_request("a graph's document must be a JSON object"));
        };
        let document: GraphDocument = frame::decode("the document", fields.clone())?;
        refuse_unknown_keys(&fields.into(), &serde_json::to_value(&document)?)?;
        let given = Path::new(&request.workdir);
        let found = tokio::fs::canonicalize(given).await.ok();
        let workdir =
            found.filter(|path| given.is_absolute() && path.is_dir()).ok_or_else(|| {
                Error::not_found(format!("{} is not a folder; give a whole path", given.display()))
            })?;
        let stored = self.services.store.transact(move |tx| {
            let definition = Definition {
                queue_id: queue::create(tx, &document.name)?,
                document,
                workdir,
                worktree: None,
                preparation: Vec::new(),
                on_spec_failure: OnSpecFailure::Stop,
                yolo: false,
            };
            let id = graphs::create(tx, &definition)?;
            Ok((view::graph(tx, &id)?, view::summary(tx, &id)?))
        });
        let (graph, item) = stored.await?;
        self.services.events.publish(Event::GraphChanged { item });
        Ok(graph)
    }

    async fn run(self: Arc<Self>, call: Call, request: RunGraph) -> Result<Done> {
        let launched = self.launch(call.environment(), move |tx| {
            let graph = graphs::get(tx, &graphs::resolve(tx, &request.graph_id)?)?;
            if let Some(description) = request.idea {
                let name = format!("{:.72}", description.trim().lines().next().unwrap_or_default());
                let workdir = graph.definition.workdir.display().to_string();
                let idea = NewSpec { name, description, workdir, ..NewSpec::default() };
                queue::add(tx, &graph.definition.queue_id, &spec::create(tx, &idea)?)?;
            }
            Ok(graph.id)
        });
        launched.await.map(|_| Done {})
    }

    async fn control(self: Arc<Self>, call: Call, request: ControlGraph) -> Result<Done> {
        let ControlGraph { id: wanted, action, interrupt } = request;
        let id = self.resolve(wanted.clone()).await?;
        match action {
            Control::Continue => self.resume(id, call.environment()).await?,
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
        let CompleteNode { status, summary, output, run_id, node_id } = request;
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

/// A key that did not survive being read and written again is one that nothing reads.
fn refuse_unknown_keys(given: &Value, understood: &Value) -> Result<(), Error> {
    match (given, understood) {
        (Value::Object(given), Value::Object(understood)) => {
            given.iter().try_for_each(|(key, value)| match understood.get(key) {
                Some(kept) => refuse_unknown_keys(value, kept),
                None => {
                    Err(Error::bad_request(format!("the document has the unknown key `{key}`")))
                }
            })
        }
        (Value::Array(given), Value::Array(understood)) => given
            .iter()
            .zip(understood)
            .try_for_each(|(value, kept)| refuse_unknown_keys(value, kept)),
        _ => Ok(()),
    }
}
