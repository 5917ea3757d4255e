//! Prompts with receipts: a queue for each session, and the requests that fill it.

mod after_limit;
mod delivery;
mod left;
mod queue;
mod schedule;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use canopy_protocol::agent::{CancelPrompts, Prompt, PromptSession, Waited};
use canopy_protocol::session::SessionStatus::{Blocked, Working};
use canopy_protocol::session::{Session, SessionKind};
use canopy_protocol::{Done, Error, ErrorCode, Role};
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::Sessions;
use super::live::Live;
use super::memory::Progress;
use super::waiting::{self, Deadline};
use crate::dispatch::{Call, Caller, Routes};
use crate::id;
use delivery::not_submitted;
pub use delivery::{Receipt, Typing};
use queue::Waiting;
pub use queue::{Queue, finish_typing};
pub use schedule::{SCHEMA, forget_due_prompts};

const LONGEST_PROMPT: usize = 1 << 20;
/// Leaves time to type a prompt and confirm it before an MCP client gives up.
const MCP_QUEUE_PATIENCE: Duration = Duration::from_secs(25);

impl Sessions {
    pub(super) fn prompt_routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::prompt);
        routes.add(self, Self::prompt_and_wait);
        routes.add(self, Self::continue_after_limit);
        routes.add(self, Self::cancel_prompts);
    }

    pub(super) async fn restore_timed_prompts(&self) -> Result<()> {
        for (session, prompt) in schedule::load(&self.services.store).await? {
            match self.find(&session) {
                Ok(live) => queue::add(&live, prompt),
                Err(_) => {
                    tracing::warn!("session {session} ended before its prompt {:?}", prompt.text);
                    schedule::remove(&self.services.store, prompt.id).await?;
                }
            }
        }
        Ok(())
    }

    async fn prompt(self: Arc<Self>, call: Call, request: Prompt) -> Result<Done> {
        let live = self.find(&request.id)?;
        // A stored prompt would outlive a guest's grant, where one that waits ends with its channel.
        ensure!(
            request.at.is_none() || call.caller.role != Role::Guest,
            Error::forbidden("a guest's prompt cannot be stored for later; leave `at` out")
        );
        let text = accept(&live, &call.caller, &request.text)?;
        match request.at {
            None => drop(submit(&live, &call, id::new(), text, Deadline::NEVER).await?),
            Some(due) => {
                let prompt = Waiting { id: id::new(), text, due, after_limit: false, asker: None };
                schedule::save(&self.services.store, &live.id, &prompt, |_| Ok(())).await?;
                queue::add(&live, prompt);
            }
        }
        Ok(Done {})
    }

    /// The session that would be prompted, unless the prompt is certain to be refused.
    pub fn vet_prompt(&self, caller: &Caller, request: &PromptSession) -> Result<Session> {
        let live = self.find(&request.id)?;
        accept(&live, caller, &request.text).map(|_| live.item())
    }

    async fn prompt_and_wait(
        self: Arc<Self>,
        call: Call,
        request: PromptSession,
    ) -> Result<Waited> {
        let live = self.find(&request.id)?;
        let deadline = Deadline::of(&call, request.timeout_secs);
        let receipt = match earlier_receipt(&live, request.asked_at).await? {
            Some(receipt) => receipt,
            None => {
                let text = accept(&live, &call.caller, &request.text)?;
                let key = request.asked_at.map_or_else(id::new, |at| at.to_string());
                submit(&live, &call, key, text, deadline.over_mcp(&call, MCP_QUEUE_PATIENCE))
                    .await?
            }
        };
        let turn_is_over = || {
            let state = live.state();
            let (tracker, status) = (&state.tracker, state.record.item.status);
            let began_none = tracker.stirs == receipt.stirs;
            let has_ended = tracker.turns_ended != receipt.turns_ended;
            ((began_none || has_ended) && status != Working) || tracker.agent.is_none()
        };
        waiting::until(&live, &call, deadline, || Ok(!request.wait || turn_is_over())).await
    }

    async fn cancel_prompts(self: Arc<Self>, _: Call, request: CancelPrompts) -> Result<Done> {
        queue::cancel(&*self.find(&request.id)?, |_| true).await?;
        Ok(Done {})
    }
}

/// Gives the text as it will be pasted.
fn accept(live: &Live, caller: &Caller, text: &str) -> Result<String> {
    super::status::look(live);
    let item = live.item();
    let name = &item.name;
    ensure!(item.exit_code.is_none(), not_submitted(format!("session `{name}` has ended")));
    ensure!(
        item.kind == SessionKind::Agent,
        not_submitted(format!(
            "no agent is running in `{name}`; start one, or type with `canopy session send`"
        ))
    );
    ensure!(
        text.len() <= LONGEST_PROMPT,
        Error::too_large("a prompt may hold 1 MiB at most; put it in a file and name that instead")
    );
    // JavaScript takes a byte order mark for a space, so one could hide a command's slash.
    let text = text.trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    ensure!(!text.is_empty(), Error::bad_request("the prompt is empty; give it some text"));
    if let Some(key) = text.chars().find(|it| it.is_control() && !matches!(it, '\n' | '\t')) {
        bail!(Error::bad_request(format!(
            "the prompt holds the control character {key:?}, which would act as a key; remove it"
        )));
    }
    if caller.role == Role::Agent {
        ensure!(
            caller.session() != Some(&live.id),
            Error::bad_request("an agent cannot prompt itself; name another session")
        );
        // These run commands and change permissions with no approval.
        ensure!(
            !text.starts_with(['/', '!']),
            Error::forbidden("only the user may send a command; start the prompt with a word")
        );
    }
    live.prompts.check_room()?;
    Ok(text)
}

/// What came of a prompt that was asked for before, if it got as far as being typed.
async fn earlier_receipt(live: &Live, asked_at: Option<Timestamp>) -> Result<Option<Receipt>> {
    let Some(asked_at) = asked_at else { return Ok(None) };
    ensure!(
        asked_at >= live.item().started_at,
        Error::new(
            ErrorCode::DeliveryFailed,
            "the agent has been started again since, so the prompt may be lost; look at the session"
        )
    );
    let progress = || live.state().asks.get(&asked_at.to_string());
    let mut looked = live.looked.subscribe();
    looked.wait_for(|()| !matches!(progress(), Some(Progress::Typing(_)))).await?;
    match progress() {
        Some(Progress::Settled(outcome)) => Ok(Some(outcome?)),
        _ => Ok(None),
    }
}

/// A prompt is withdrawn when its asker goes or gives up, unless it is already being typed.
async fn submit(
    live: &Arc<Live>,
    call: &Call,
    id: String,
    text: String,
    deadline: Deadline,
) -> Result<Receipt> {
    let (asker, mut answer) = oneshot::channel();
    let due = Timestamp::now();
    queue::add(live, Waiting { id: id.clone(), text, due, after_limit: false, asker: Some(asker) });
    tokio::select! {
        biased;
        answer = &mut answer => return Ok(answer??),
        () = deadline.passed_or_abandoned(call) => {}
    }
    if queue::withdraw(live, &id).is_some() {
        let why = delivery::obstacle(live).unwrap_or("has earlier prompts to take");
        let Session { id, name, status, detail, .. } = live.item();
        bail!(not_submitted(match status {
            Blocked => format!(
                "`{name}` still {why}{}; answer it with `canopy attach {}`, then send it again",
                detail.map(|it| format!(" ({it})")).unwrap_or_default(),
                id::short(&id)
            ),
            _ => format!("`{name}` still {why}; send it again once that has changed"),
        }));
    }
    Ok(answer.await??)
}
