//! One agent starting another.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::agent::StartAgent;
use canopy_protocol::session::{SessionKind, Spawn, Spawned};

use super::live::Live;
use super::{Sessions, spawning};
use crate::dispatch::{Call, Scope};
use crate::process::{self, Environment};

/// Wide enough that an answer reads well with nobody attached.
const SIZE: (u16, u16) = (120, 40);

impl Sessions {
    /// The folder in which the agent would start, unless that is certain to be refused.
    pub async fn vet_start(&self, call: &Call, request: &StartAgent) -> Result<PathBuf> {
        let (spawn, env) = self.spawn_for(call, request.clone())?;
        Ok(spawning::describe(&self.services, &spawn, &env).await?.item.workdir.into())
    }

    pub(super) async fn start_agent(
        self: Arc<Self>,
        call: Call,
        request: StartAgent,
    ) -> Result<Spawned> {
        let (spawn, env) = self.spawn_for(&call, request)?;
        let _one_at_a_time = self.delegating.lock().await;
        let limit = self.services.config.current().max_started_by_agents;
        let counts = |live: &&Arc<Live>| !live.is_over() && live.state().record.started_by_agent;
        ensure!(
            self.open.lock().iter().filter(counts).count() < limit,
            Error::busy(format!(
                "agents may run {limit} sessions at once (`sessions.max_started_by_agents`); prompt one that is running, or ask the user to end one"
            ))
        );
        let id = self.create(spawn, env).await?;
        let live = self.find(&id)?;
        live.state().record.started_by_agent = true;
        live.save();
        Ok(Spawned { id })
    }

    fn spawn_for(&self, call: &Call, request: StartAgent) -> Result<(Spawn, Environment)> {
        let caller = call.caller.session().and_then(|id| self.find(id).ok());
        // Never an environment that the agent hands over, since its PATH would choose the program.
        let (env, here) = match call.caller.scope {
            // The dispatcher has put the owner's in its place.
            Some(Scope::Thread(_)) => {
                (call.given_environment(), call.folder().map(|it| it.display().to_string()))
            }
            _ => caller.map_or((None, None), |it| (it.asked_in(), Some(it.item().workdir))),
        };
        let workdir = request.workdir.or(here);
        let workdir = workdir.with_context(|| {
            Error::bad_request("session_launch: field 'workdir' is needed outside a session")
        })?;
        let spawn = Spawn {
            kind: SessionKind::Agent,
            workdir,
            cli: Some(request.cli),
            model: request.model,
            name: request.name,
            worktree: request.worktree,
            cols: Some(SIZE.0),
            rows: Some(SIZE.1),
            ..Spawn::default()
        };
        Ok((spawn, env.unwrap_or_else(process::own_environment)))
    }
}
