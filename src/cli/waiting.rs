//! The commands that only wait. They change nothing, so they go on after any interruption.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail};
use canopy_protocol::Operation;
use canopy_protocol::agent::{WaitForSession, Waited};
use canopy_protocol::client::ClientError;
use canopy_protocol::graph::ReadLog;
use canopy_protocol::session::Session;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::context::OutOfOrder;
use super::over_ssh::far;
use super::{Context, daemon, graph};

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
    let waited = through_restarts(context, request.timeout_secs, |timeout_secs, asked_at| {
        WaitForSession { timeout_secs, asked_at, ..request.clone() }
    });
    let Waited { timed_out, session } = waited?;
    if !timed_out {
        return Ok(());
    }
    match request.condition.strip_prefix("text:") {
        Some(pattern) => bail!(
            "timed out with no text that matches `{pattern}`; see `canopy session read {}`",
            shlex::try_quote(&session.name)?
        ),
        None => bail!("timed out waiting for {}: {}", request.condition, standing(&session)),
    }
}

pub fn standing(session: &Session) -> String {
    let detail = session.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
    format!("the status of `{}` is {}{detail}", session.name, session.status)
}

/// Asks again of each daemon that takes another's place. `request` gets the seconds that are left,
/// and when it was first asked.
pub fn through_restarts<O: Operation>(
    context: &Context,
    timeout_secs: Option<u32>,
    request: impl Fn(Option<u32>, Option<Timestamp>) -> O,
) -> Result<O::Reply> {
    let mut connection = context.connect()?;
    let (asked_at, began) = (Timestamp::now(), Instant::now());
    loop {
        let waited_secs = began.elapsed().as_secs().try_into().unwrap_or(u32::MAX);
        let left = timeout_secs.map(|secs| secs.saturating_sub(waited_secs));
        match connection.call(&request(left, Some(asked_at))) {
            Err(ClientError::Unreachable) => {}
            outcome => return Ok(outcome?),
        }
        let stopped = "it stopped before it could answer; start it, and look at the session";
        connection = context.connect().map_err(|failure| match failure.is::<OutOfOrder>() {
            true => failure,
            false => failure.context(OutOfOrder(stopped.into())),
        })?;
    }
}
