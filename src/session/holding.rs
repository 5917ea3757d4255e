//! Sessions in which a person has taken over a spec.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::session::{SessionKind, Spawn};
use canopy_protocol::takeover::HeldSpec;

use super::live::Live;
use super::records::{self, Record};
use super::{KILL_GRACE, Sessions, spawning};
use crate::harness::Conversation;
use crate::process::Environment;

/// Enough to close a dialog, end a turn, clear a draft, and then leave slowly.
const CTRL_C_PRESSES: u32 = 12;
const BETWEEN_PRESSES: Duration = Duration::from_millis(400);

pub struct Opening {
    /// A name that is taken gets a number.
    pub spawn: Spawn,
    pub holds: HeldSpec,
    /// Its agent asks as in any pane, without the grants of an unattended run.
    pub asks: bool,
    /// The id of the conversation that its agent goes on with.
    pub conversation: Option<String>,
    /// Lines that it shows before its program starts.
    pub banner: Vec<String>,
}

/// What is known of a session, which may have ended.
#[derive(Default)]
pub struct Trace {
    pub is_running: bool,
    pub conversation: Option<String>,
}

impl Sessions {
    /// Refuses what `open` would refuse of the program and the folder.
    pub async fn check_spawn(&self, spawn: &Spawn, env: &Environment) -> Result<()> {
        spawning::describe(&self.services, spawn, env).await.map(drop)
    }

    pub async fn open(self: &Arc<Self>, opening: Opening, env: Environment) -> Result<String> {
        let Opening { spawn, holds, asks, conversation, banner } = opening;
        let mut record = spawning::describe(&self.services, &spawn, &env).await?;
        (record.item.holds, record.is_fresh) = (Some(holds), conversation.is_none());
        record.is_ungranted = asks;
        let id = conversation.or(record.conversation);
        record.conversation = id.clone();
        let conversation = match record.is_fresh {
            true => Conversation::New(id.as_deref()),
            false => Conversation::Resumed(id.as_deref()),
        };
        let plan = spawning::prepare(&self.services, record.clone(), &spawn, conversation, env);
        let plan = plan.await.map(|plan| spawning::Plan { banner, ..plan });
        self.launch_new(record, plan).await
    }

    pub async fn trace(&self, id: &str) -> Result<Trace> {
        // One that is being killed may yet say which conversation it was in.
        self.killed_ones_retired().await;
        let record = match self.find(id) {
            Ok(live) => Some(live.state().record.clone()),
            Err(_) => records::get_ended(&self.services.store, id.into()).await?,
        };
        Ok(record.map_or_else(Trace::default, |Record { item, conversation, .. }| Trace {
            is_running: self.exists(id) && item.exit_code.is_none(),
            conversation,
        }))
    }

    /// Ends a session if it is still there, and returns once nothing of it runs.
    pub async fn dismiss(&self, id: &str) -> Result<Trace> {
        if let Ok(live) = self.find(id) {
            self.kill(&live).await;
        }
        self.trace(id).await
    }
}

/// The person may have begun another conversation, which only the agent's farewell names.
pub(super) fn must_be_asked_to_leave(live: &Live) -> bool {
    let state = live.state();
    let item = &state.record.item;
    let needs_keys = state.tracker.agent.as_ref().is_some_and(|agent| agent.leaves_by_ctrl_c);
    needs_keys && item.kind == SessionKind::Agent && item.holds.is_some() && item.pid.is_some()
}

pub(super) async fn ask_to_leave(live: Arc<Live>) {
    for _ in 0..CTRL_C_PRESSES {
        if live.item().exit_code.is_some() {
            return;
        }
        // Once it has given the terminal back, another press would cut its farewell off.
        if live.pty().is_some_and(|pty| pty.is_raw()) {
            let _ = live.write(b"\x03", None);
        }
        tokio::time::sleep(BETWEEN_PRESSES).await;
    }
    live.services.processes.end(&live.id, KILL_GRACE);
}
