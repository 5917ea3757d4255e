//! Finds out beforehand which models there are, whether they answer, and what would stop a run.

mod probe;
mod skills;
mod tree;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::authoring::AuditGraphs;
use canopy_protocol::preflight::{
    ListModels, Models, Preflight, PreflightGraph, Probe, ProbeModel, ProbeOutcome,
};

use crate::authoring::{self, Authoring};
use crate::dispatch::{Call, Routes, Services};
use crate::graph::graphs::{self, Record};
use crate::graph::view;
use crate::harness::Harnesses;
use crate::roster::{Roster, crews};
use crate::{home, id};

const DEFAULT_SECONDS: u32 = 30;
const SECONDS: RangeInclusive<u32> = 5..=120;
/// A lone probe runs here, since an unattended launch trusts its folder and may edit it.
const EMPTY_FOLDER: &str = "probe";

pub struct Preflights {
    services: Arc<Services>,
    authoring: Arc<Authoring>,
}

#[derive(Default)]
struct Findings {
    problems: Vec<String>,
    warnings: Vec<String>,
}

impl Findings {
    fn add(&mut self, is_blocking: bool, message: String) {
        let list = if is_blocking { &mut self.problems } else { &mut self.warnings };
        if !list.contains(&message) {
            list.push(message);
        }
    }
}

impl Preflights {
    pub fn start(services: Arc<Services>, authoring: Arc<Authoring>) -> Arc<Self> {
        Arc::new(Self { services, authoring })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::preflight);
        routes.add(self, Self::list_models);
        routes.add(self, Self::probe);
    }

    async fn list_models(self: Arc<Self>, call: Call, request: ListModels) -> Result<Models> {
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        Ok(harnesses.get(&request.platform)?.list_models(&call.environment()).await)
    }

    async fn probe(self: Arc<Self>, call: Call, request: ProbeModel) -> Result<Probe> {
        let ProbeModel { platform, model, timeout_seconds } = request;
        let (timeout, cwd) = (timeout(timeout_seconds)?, self.services.home.join(EMPTY_FOLDER));
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        harnesses.headless(&platform, model.as_deref())?;
        let folder = cwd.clone();
        tokio::task::spawn_blocking(move || home::create_private_folder(&folder)).await??;
        let (services, env) = (self.services.clone(), call.environment());
        let bench = probe::Bench { services, cwd, env, timeout };
        let probe = probe::untried(platform, model);
        Ok(tokio::spawn(async move { bench.try_one(probe).await }).await?)
    }

    async fn preflight(self: Arc<Self>, call: Call, request: PreflightGraph) -> Result<Preflight> {
        let timeout = timeout(request.timeout_seconds)?;
        let stored = self.services.store.transact(move |tx| {
            let graph = graphs::named(tx, &request.graph_id)?;
            let posts = authoring::assignments(&graph, &crews::all(tx)?);
            let is_blocked = view::summary(tx, &graph.id)?.blocked;
            Ok((graph, is_blocked, posts, Roster::load(tx)?))
        });
        let (graph, is_blocked, posts, roster) = stored.await?;

        let mut findings =
            Findings { problems: standing(&graph, is_blocked), ..Findings::default() };
        let audit = AuditGraphs { graph_id: Some(graph.id.clone()) };
        for flaw in self.authoring.clone().audit(call.clone(), audit).await?.problems {
            findings.add(flaw.blocking, flaw.message);
        }
        let env = call.environment();
        tree::check(&graph, &env, &mut findings).await;
        skills::check(&self.services, &graph, &env, &mut findings).await?;

        let bench = probe::Bench {
            services: self.services.clone(),
            cwd: graph.definition.workdir.clone(),
            timeout,
            env,
        };
        // In a task of its own, so that a client that leaves cannot strand an agent.
        let probes = tokio::spawn(bench.try_all(posts, roster)).await?;
        let (absent, tried): (Vec<_>, Vec<_>) =
            probes.iter().partition(|probe| probe.outcome == ProbeOutcome::Unavailable);
        for probe in absent {
            let users = probe.used_by.join(", ");
            findings.add(
                false,
                format!("{} ({users}) is unavailable: {}", probe.label(), probe.detail),
            );
        }
        let Findings { problems, warnings } = findings;
        let ok = problems.is_empty() && tried.iter().all(|probe| probe.outcome == ProbeOutcome::Ok);
        Ok(Preflight { ok, problems, warnings, probes })
    }
}

fn timeout(seconds: Option<u32>) -> Result<Duration> {
    let seconds = seconds.unwrap_or(DEFAULT_SECONDS);
    let range = format!("the timeout may be {} to {} seconds", SECONDS.start(), SECONDS.end());
    ensure!(SECONDS.contains(&seconds), Error::bad_request(range));
    Ok(Duration::from_secs(seconds.into()))
}

/// Why `graph run` would refuse the graph as it stands, however sound it is.
fn standing(graph: &Record, is_blocked: bool) -> Vec<String> {
    let (name, id) = (graph.name(), id::short(&graph.id));
    let running = graph.refuse_if_running().err().filter(|_| !graph.pause_pending);
    let blocked =
        format!("`{name}` is blocked; see `canopy graph info {id}`, then continue or reset it");
    let archived = format!("`{name}` is archived; restore it first");
    [
        running.map(|it| it.to_string()),
        is_blocked.then_some(blocked),
        graph.archived.then_some(archived),
    ]
    .into_iter()
    .flatten()
    .collect()
}
