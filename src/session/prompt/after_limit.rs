//! Has an agent go on when its usage limit resets.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::agent::{ContinueAfterLimit, Continuing};
use canopy_protocol::input::{Input, KeyCode};
use jiff::Timestamp;

use super::queue::{self, Waiting};
use super::{accept, schedule};
use crate::dispatch::Call;
use crate::harness::limit::after_reset;
use crate::id;
use crate::session::Sessions;
use crate::session::live::{Live, State};
use crate::session::status::{self, Menu};

const DEFAULT_PROMPT: &str = "continue";
/// How long a menu gets to follow a key.
const KEY_PATIENCE: Duration = Duration::from_secs(5);
/// How long the choice must stand, with nobody typing, before Enter.
const STEADY: Duration = Duration::from_millis(300);

impl Sessions {
    pub(super) async fn continue_after_limit(
        self: Arc<Self>,
        call: Call,
        request: ContinueAfterLimit,
    ) -> Result<Continuing> {
        let live = self.find(&request.id)?;
        let text = accept(&live, &call.caller, request.text.as_deref().unwrap_or(DEFAULT_PROMPT))?;
        let item = live.item();
        let name = &item.name;
        let Some(limit) = &item.limit else {
            bail!(Error::bad_request(format!(
                "`{name}` shows no usage limit; to prompt it later, use `canopy session prompt --at`"
            )));
        };
        let Some(due) = request.at.or_else(|| time_to_go_on(&live)) else {
            bail!(Error::bad_request(format!(
                "`{name}` does not say when its limit resets; give a time with `canopy session continue --at`"
            )));
        };
        leave_menu(&live).await?;
        // A second `continue` could have it do its work twice.
        if live.item().limit.is_some_and(|limit| limit.resumes_itself) {
            return Ok(Continuing { at: limit.resets_at, by_itself: true });
        }
        let prompt = Waiting { id: id::new(), text, due, after_limit: true, asker: None };
        queue::cancel(&live, |earlier| earlier.after_limit).await?;
        schedule::save(&self.services.store, &live.id, &prompt, |_| Ok(())).await?;
        queue::add(&live, prompt);
        Ok(Continuing { at: Some(due), by_itself: false })
    }
}

fn time_to_go_on(live: &Live) -> Option<Timestamp> {
    let (reset, now) = (live.item().limit?.resets_at?, Timestamp::now());
    Some(after_reset(reset, &live.services.config.current(), now).unwrap_or(now))
}

/// For when the time has come. It is not if the agent has gone on meanwhile, or will by itself.
pub async fn is_still_wanted(live: &Live) -> Result<bool, Error> {
    let is_stuck = || {
        status::look(live);
        live.item().limit.is_some_and(|limit| !limit.resumes_itself)
    };
    if is_stuck() {
        leave_menu(live).await?;
    }
    Ok(is_stuck())
}

fn menu(live: &Live) -> Option<Menu> {
    let State { tracker, emulator, .. } = &mut *live.state();
    tracker.limit_menu(emulator)
}

/// Moves to the option that waits, one key at a time, and presses Enter only while the screen
/// shows that very label as chosen.
async fn leave_menu(live: &Live) -> Result<(), Error> {
    let Some(mut shown) = menu(live) else { return Ok(()) };
    let last_key = live.state().tracker.last_key;
    let ask = |why: &str| {
        let name = live.item().name;
        Error::busy(format!(
            "`{name}` shows a menu that {why}; choose in it yourself, then try again"
        ))
    };
    let wanted = shown.free_choice().ok_or_else(|| ask("has no option to wait for free"))?;
    let label = shown.labels[wanted].clone();
    for _ in 0..=shown.labels.len() {
        tokio::time::sleep(STEADY).await;
        if menu(live).as_ref() != Some(&shown) || live.state().tracker.last_key != last_key {
            break;
        }
        let key = match shown.labels.iter().position(|it| *it == label) {
            Some(at) if at == shown.selected => KeyCode::Enter,
            Some(at) if at < shown.selected => KeyCode::Up,
            Some(_) => KeyCode::Down,
            None => break,
        };
        let mut looked = live.looked.subscribe();
        live.send(&[Input::Key(key.into())], None)?;
        // While it is drawn again, a menu may be missing for a moment.
        let has_followed = |(): &()| match menu(live) {
            Some(now) => key != KeyCode::Enter && now != shown,
            None => key == KeyCode::Enter,
        };
        if tokio::time::timeout(KEY_PATIENCE, looked.wait_for(has_followed)).await.is_err() {
            break;
        }
        match menu(live) {
            Some(now) => shown = now,
            None if key == KeyCode::Enter => {
                tokio::time::sleep(STEADY).await;
                status::look(live);
                return Ok(());
            }
            None => break,
        }
    }
    Err(ask("did not follow Canopy's keys"))
}
