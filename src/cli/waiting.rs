//! The commands that only wait. They change nothing, so they go on after any interruption.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use canopy_protocol::agent::WaitForSession;
use canopy_protocol::client::ClientError;
use canopy_protocol::graph::ReadLog;
use serde::{Deserialize, Serialize};

use super::over_ssh::far;
use super::{Context, agent, daemon, graph};

/// What is left of such a command.
#[derive(Serialize, Deserialize)]
pub enum Wait {
    /// `farewell` is said if the graph completes.
    Progress {
        log: ReadLog,
        farewell: Option<String>,
    },
    Log(ReadLog),
    DaemonLog(daemon::Tail),
    Session(WaitForSession),
}

impl Wait {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Progress { log, farewell } => {
                return graph::follow(context, context.connect()?, log, farewell);
            }
            Self::Log(log) => graph::print_log(context, log, true)?,
            Self::DaemonLog(tail) => daemon::follow_log(&context.home.log(), tail)?,
            Self::Session(request) => for_session(context, &request)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Under `--host`, this is where to go on if the connection drops.
    pub fn mark(&self) -> Result<()> {
        far::caller().map_or(Ok(()), |caller| caller.may_resume(self))
    }

    pub fn timeout_secs(&self) -> Option<u32> {
        if let Self::Session(request) = self { request.timeout_secs } else { None }
    }

    pub fn after(self, waited_secs: u32) -> Self {
        match self {
            Self::Session(request) => Self::Session(shortened(&request, waited_secs)),
            other => other,
        }
    }
}

fn shortened(request: &WaitForSession, by_secs: u32) -> WaitForSession {
    let timeout_secs = request.timeout_secs.map(|secs| secs.saturating_sub(by_secs));
    WaitForSession { timeout_secs, ..request.clone() }
}

fn for_session(context: &Context, request: &WaitForSession) -> Result<()> {
    Wait::Session(request.clone()).mark()?;
    let began = Instant::now();
    loop {
        let mut connection = context.connect()?;
        let waited_secs = began.elapsed().as_secs().try_into().unwrap_or(u32::MAX);
        match connection.call(&shortened(request, waited_secs)) {
            // The daemon may be starting again, and the session goes on through that.
            Err(ClientError::Unreachable) => {}
            waited => return agent::in_time(waited?).map(drop),
        }
    }
}
