//! Waiting for something to happen in a session. Each look at it wakes the waiter.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::agent::{WaitForSession, Waited};
use canopy_protocol::session::SessionStatus::Blocked;
use regex::{Regex, RegexBuilder};
use tokio::time::Instant;

use super::Sessions;
use super::live::Live;
use super::memory::Progress;
use super::status::is_at_rest;
use crate::dispatch::Call;

/// Claude Code and OpenCode give up on a tool after 60 seconds.
const MCP_PATIENCE: Duration = Duration::from_secs(50);

#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Self = Self(None);

    pub fn of(call: &Call, seconds: Option<u32>) -> Self {
        let asked = seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds.into()));
        Self(asked).over_mcp(call, MCP_PATIENCE)
    }

    pub fn over_mcp(self, call: &Call, at_most: Duration) -> Self {
        let limit = call.client.is_none().then(|| Instant::now() + at_most);
        Self(self.0.into_iter().chain(limit).min())
    }

    pub async fn passed_or_abandoned(self, call: &Call) {
        match self.0 {
            Some(at) => drop(tokio::time::timeout_at(at, call.abandoned.cancelled()).await),
            None => call.abandoned.cancelled().await,
        }
    }
}

enum Condition {
    Idle,
    Blocked,
    Exit,
    Text(Regex),
}

impl Condition {
    fn parse(written: &str) -> Result<Self, Error> {
        match (written, written.strip_prefix("text:")) {
            ("idle", _) => Ok(Self::Idle),
            ("blocked", _) => Ok(Self::Blocked),
            ("exit", _) => Ok(Self::Exit),
            (_, Some(pattern)) => {
                RegexBuilder::new(pattern).multi_line(true).build().map(Self::Text).map_err(|_| {
                    Error::bad_request(format!(
                        "{pattern:?} is not a regular expression; put a backslash before ( [ and the like"
                    ))
                })
            }
            _ => Err(Error::bad_request(format!(
                "cannot wait for {written:?}; use idle, blocked, exit or text:<regex>"
            ))),
        }
    }
}

impl Sessions {
    pub(super) async fn wait(
        self: Arc<Self>,
        call: Call,
        request: WaitForSession,
    ) -> Result<Waited> {
        let (live, condition) = (self.find(&request.id)?, Condition::parse(&request.condition)?);
        let screen = live.state().emulator.state();
        let mut unread_from = (screen.epoch, screen.top);
        if let (Some(asked_at), Condition::Text(_)) = (request.asked_at, &condition) {
            let (key, (epoch, line)) = (format!("wait {asked_at}"), unread_from);
            let earlier = live.state().asks.get(&key);
            match earlier {
                Some(Progress::Watching { epoch, line }) => unread_from = (epoch, line),
                _ => live.note_progress(&key, Progress::Watching { epoch, line }),
            }
        }
        let holds = || {
            let item = live.item();
            let holds = match &condition {
                Condition::Exit => item.exit_code.is_some(),
                Condition::Blocked => item.status == Blocked,
                Condition::Idle => {
                    let is_settled =
                        !live.prompts.is_busy() && !live.state().tracker.has_unseen_enter();
                    is_at_rest(item.status) && item.exit_code.is_none() && is_settled
                }
                // What has scrolled off since the last look counts too.
                Condition::Text(pattern) => {
                    let now = live.state().emulator.state();
                    let (epoch, line) = std::mem::replace(&mut unread_from, (now.epoch, now.top));
                    let from = if epoch == now.epoch { line } else { now.top };
                    pattern.is_match(&live.text_from(from, false))
                }
            };
            if let (false, Some(code)) = (holds, item.exit_code) {
                bail!(Error::bad_request(format!(
                    "session `{}` ended with code {code} before that happened",
                    item.name
                )));
            }
            Ok(holds)
        };
        until(&live, &call, Deadline::of(&call, request.timeout_secs), holds).await
    }
}

pub async fn until(
    live: &Live,
    call: &Call,
    deadline: Deadline,
    mut holds: impl FnMut() -> Result<bool>,
) -> Result<Waited> {
    let mut looked = live.looked.subscribe();
    while !holds()? {
        tokio::select! {
            biased;
            () = deadline.passed_or_abandoned(call) => {
                return Ok(Waited { timed_out: true, session: live.item() });
            }
            _ = looked.changed() => {}
        }
    }
    Ok(Waited { timed_out: false, session: live.item() })
}
