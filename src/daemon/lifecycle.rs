//! What the daemon says of itself, and its end.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::daemon::{GetStatus, Hello, Introduce, Status, Stop};
use canopy_protocol::{Done, PROTOCOL_VERSION};

use crate::dispatch::{Call, Routes, Services};
use crate::graph::graphs;
use crate::harness::Harnesses;
use crate::process;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const FEATURES: &[&str] = &[
    "rows",
    "history",
    "search",
    "graph_control",
    "session_resume",
    "dir_list",
    "inbox",
    "host_metrics",
    "missions",
    "graph_add_spec",
    "shelf",
    "shelf_upload",
    "rag",
    "remote",
    "browser",
];

pub struct Lifecycle {
    services: Arc<Services>,
}

impl Lifecycle {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        Arc::new(Self { services })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::introduce).tool_name(None);
        routes.add(self, Self::status);
        routes.add(self, Self::stop);
    }

    pub fn hello(&self) -> Hello {
        Hello {
            home: std::env::home_dir().map(|path| path.to_string_lossy().into_owned()),
            proto: PROTOCOL_VERSION,
            version: VERSION.into(),
            host_label: self.services.host_label(),
            grant: None,
            features: FEATURES.iter().map(|&feature| feature.into()).collect(),
            harnesses: self.installed_harnesses(),
        }
    }

    fn installed_harnesses(&self) -> Vec<String> {
        // A fault in `[[clis]]` is told to whoever asks for an agent.
        let Ok(harnesses) = Harnesses::load(&self.services.config.current().clis) else {
            return Vec::new();
        };
        let env = process::own_environment();
        let installed = harnesses.iter().filter(|profile| profile.installed(&env));
        let mut names: Vec<_> = installed.map(|profile| profile.name.clone()).collect();
        names.sort();
        names
    }

    async fn introduce(self: Arc<Self>, call: Call, request: Introduce) -> Result<Done> {
        let mut env = request.env;
        // With a `PATH` or `BASH_ENV` of its own, an agent would choose what Canopy runs for it.
        if let Some(scope) = &call.caller.scope {
            let folder = env.remove_entry("PWD");
            let launched_in = self.services.tokens.environment_of(scope);
            env = launched_in.unwrap_or_else(crate::process::own_environment);
            env.extend(folder);
        }
        call.client()?.set_environment(env);
        Ok(Done {})
    }

    async fn status(self: Arc<Self>, _: Call, _: GetStatus) -> Result<Status> {
        Ok(Status {
            pid: std::process::id(),
            keeper_pid: std::os::unix::process::parent_id(),
            port: self.services.port,
            version: VERSION.into(),
        })
    }

    async fn stop(self: Arc<Self>, _: Call, _: Stop) -> Result<Done> {
        // Whoever ends everything does not expect the next start to spend tokens.
        let paused = self.services.store.transact(|db| graphs::pause_all_at_next_start(db));
        if let Err(cause) = paused.await {
            tracing::warn!("running graphs will go on at the next start: {cause:#}");
        }
        self.services.processes.stop_everything();
        Ok(Done {})
    }
}
