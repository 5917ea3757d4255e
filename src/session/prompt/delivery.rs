//! Getting one prompt into an agent: one paste, then Enter, each checked against what follows.

use std::time::{Duration, Instant};

use canopy_protocol::input::{Input, KeyCode};
use canopy_protocol::session::SessionStatus::{Blocked, Unknown, Working};
use canopy_protocol::{Error, ErrorCode};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use crate::session::live::{Live, State};
use crate::session::memory::Progress;
use crate::session::status::{self, Scene, is_at_rest};

/// How long an agent must have looked ready, and a person not have typed.
const STEADY: Duration = Duration::from_millis(400);
/// The most that a first prompt gives a start-up dialog to replace the input box.
const EARLY_BOX: Duration = Duration::from_secs(3);
/// By this age an agent with no described input box has said that it is ready, or never will.
const START_UP: Duration = Duration::from_secs(15);
/// By this age a resumed agent has loaded its conversation, whatever its screen shows.
const LOADING: Duration = Duration::from_secs(30);
/// How long a paste may take to show.
const PASTE_PATIENCE: Duration = Duration::from_secs(6);
/// An Enter that comes sooner after a paste may be taken as a part of it.
const AFTER_PASTE: Duration = Duration::from_millis(150);
/// How long each Enter gets, in milliseconds.
const ENTER_PATIENCE: [u64; 3] = [1000, 2500, 4500];
/// A command may open a dialog, in which an Enter too many would choose something.
const COMMAND_PATIENCE: [u64; 2] = [3000, 5000];
/// How long after the input box has emptied the turn may begin, for a prompt and for a command.
const TURN_PATIENCE: Duration = Duration::from_secs(10);
const COMMAND_TURN_PATIENCE: Duration = Duration::from_secs(1);

/// The agent's counts from just before the prompt was submitted.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Receipt {
    pub stirs: u64,
    pub turns_ended: u64,
}

/// A prompt that has been pasted. With this, another daemon can see it through.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Typing {
    is_command: bool,
    /// Once Enter has been pressed.
    receipt: Option<Receipt>,
}

pub fn not_submitted(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::DeliveryFailed, format!("not submitted: {why}"))
}

/// All that delivery goes by, at one moment.
#[derive(PartialEq)]
struct Sight {
    /// Its process group, while there is an agent.
    agent: Option<Option<Pid>>,
    scene: Scene,
    stirs: u64,
    last_key: Option<(Instant, bool)>,
}

fn sight(live: &Live) -> Sight {
    let State { tracker, emulator, .. } = &mut *live.state();
    Sight {
        agent: tracker.agent.as_ref().map(|_| tracker.group),
        scene: tracker.scene(emulator),
        stirs: tracker.stirs,
        last_key: tracker.last_key,
    }
}

fn age(live: &Live) -> Duration {
    jiff::Timestamp::now().duration_since(live.item().started_at).unsigned_abs()
}

/// A machine that was slow to start the agent is as slow to show its dialog.
fn time_to_stand(live: &Live) -> Duration {
    let may_be_early = {
        let tracker = &live.state().tracker;
        let input_box = tracker.agent.as_ref().and_then(|agent| agent.input_box.as_ref());
        tracker.stirs == 0 && input_box.is_some_and(|it| it.shows_early)
    };
    if may_be_early { (age(live) / 3).clamp(STEADY, EARLY_BOX) } else { STEADY }
}

fn is_loading(live: &Live) -> bool {
    let agent = {
        let State { record, tracker, .. } = &*live.state();
        let is_resumed = !record.is_fresh && record.conversation.is_some();
        tracker.agent.clone().filter(|_| is_resumed && !tracker.has_loaded)
    };
    let Some(agent) = agent else { return false };
    let has_loaded = age(live) >= LOADING || agent.status.has_loaded(|| live.text_of_this_launch());
    live.state().tracker.has_loaded = has_loaded;
    !has_loaded
}

/// Why a prompt cannot be typed now.
pub fn obstacle(live: &Live) -> Option<&'static str> {
    let (now, status) = (sight(live), live.item().status);
    match (status, now.scene) {
        (Working, _) => Some("is working"),
        (Blocked, _) => Some("waits for a person's answer"),
        (_, Scene::InputBox(draft)) if !draft.is_empty() => Some("holds a draft"),
        (_, Scene::InputBox(_)) => is_loading(live).then_some("loads its conversation"),
        (_, Scene::Dialog(_) | Scene::Other) => Some("shows no input box"),
        (Unknown, Scene::Undescribed) => Some("has not said that it is ready"),
        (_, Scene::Undescribed) => {
            now.last_key.filter(|(_, drafts)| *drafts).map(|_| "holds a draft")
        }
    }
}

/// Waits until the agent can take a prompt. It types nothing, so it may be given up at any time.
pub async fn await_readiness(live: &Live) -> Result<(), Error> {
    status::look(live);
    let mut looked = live.looked.subscribe();
    loop {
        let before = sight(live);
        if before.agent.is_none() {
            return Err(not_submitted("the agent has left its session"));
        }
        if obstacle(live).is_none() {
            tokio::time::sleep(time_to_stand(live)).await;
            status::look(live);
            if sight(live) == before && obstacle(live).is_none() {
                return Ok(());
            }
        } else if before.scene == Scene::Undescribed && !live.state().tracker.has_spoken() {
            let left = START_UP.saturating_sub(age(live)).max(STEADY);
            tokio::time::timeout(left, looked.changed()).await.map(drop).map_err(|_| {
                not_submitted(
                    "this agent does not show when it is ready; give it an `input_box` under [[clis]], or use `canopy session send`",
                )
            })?;
        } else {
            // With no box to show it, a key may end a draft and cause no output.
            tokio::select! {
                _ = looked.changed() => {}
                () = live.typed.notified() => {}
                () = tokio::time::sleep(LOADING.saturating_sub(age(live))), if age(live) < LOADING => {}
            }
        }
    }
}

/// For an agent that is ready. The text is never sent a second time.
pub async fn submit(live: &Live, key: &str, text: &str) -> Result<Receipt, Error> {
    let before = sight(live);
    let is_command = text.starts_with('/');
    // On a last word such as `@src`, Enter would pick a completion and so change the prompt.
    let last_word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
    let opens_menu = !is_command && last_word.starts_with(['@', '$', '#', ':', '/']);
    let typing = Typing { is_command, receipt: None };
    live.note_progress(key, Progress::Typing(typing));
    let outcome = match paste(live, &format!("{text}{}", if opens_menu { " " } else { "" })) {
        Ok(()) => enter(live, key, typing, before).await,
        Err(cause) => Err(cause),
    };
    settle(live, key, outcome)
}

/// For a prompt that the last daemon was typing.
pub async fn finish(live: &Live, key: &str, typing: Typing) -> Result<Receipt, Error> {
    let Some(receipt) = typing.receipt else {
        let outcome = enter(live, key, typing, sight(live)).await;
        return settle(live, key, outcome);
    };
    let has_begun = |now: &Sight| now.stirs != receipt.stirs;
    let patience = Duration::from_millis(COMMAND_PATIENCE[0]);
    let outcome = match until(live, patience, |now| has_begun(now) || !holds_text(now)).await {
        true => {
            let patience = if typing.is_command { COMMAND_TURN_PATIENCE } else { TURN_PATIENCE };
            until(live, patience, has_begun).await;
            Ok(receipt)
        }
        false => enter(live, key, typing, sight(live)).await,
    };
    settle(live, key, outcome)
}

fn settle(live: &Live, key: &str, outcome: Result<Receipt, Error>) -> Result<Receipt, Error> {
    live.note_progress(key, Progress::Settled(outcome.clone()));
    outcome
}

async fn enter(live: &Live, key: &str, typing: Typing, before: Sight) -> Result<Receipt, Error> {
    let Typing { is_command, mut receipt } = typing;
    until(live, PASTE_PATIENCE, holds_text).await;
    tokio::time::sleep(AFTER_PASTE).await;
    // The agent may be drawing its box again just now, as Gemini does to add a hint on a long paste.
    status::look(live);
    until(live, PASTE_PATIENCE, holds_text).await;

    for patience in if is_command { &COMMAND_PATIENCE[..] } else { &ENTER_PATIENCE } {
        check_undisturbed(live, &before)?;
        let first = *receipt.get_or_insert_with(|| {
            let tracker = &mut live.state().tracker;
            tracker.expect_turn();
            Receipt { stirs: tracker.stirs, turns_ended: tracker.turns_ended }
        });
        live.note_progress(key, Progress::Typing(Typing { is_command, receipt }));
        live.send(&[Input::Key(KeyCode::Enter.into())], None)?;
        let has_begun = |now: &Sight| now.stirs != first.stirs || now.agent != before.agent;
        let is_taken = |now: &Sight| has_begun(now) || !holds_text(now);
        if until(live, Duration::from_millis(*patience), is_taken).await {
            // Whoever waits for the agent next must not find it idle before its turn.
            let patience = if is_command { COMMAND_TURN_PATIENCE } else { TURN_PATIENCE };
            until(live, patience, has_begun).await;
            let now = sight(live);
            if now.agent.is_none() && now.stirs == first.stirs && !is_command {
                let unsure = "the agent left as Enter was pressed, so the prompt may be lost";
                return Err(Error::new(ErrorCode::DeliveryFailed, unsure));
            }
            // A box that was only being drawn again holds the text still, and no new draft.
            if is_taken(&now) || now.last_key != before.last_key {
                return Ok(first);
            }
        }
    }
    Err(match before.scene {
        Scene::Undescribed if is_command => Error::new(
            ErrorCode::DeliveryFailed,
            "the command was typed once, but the agent gave no sign of it; look at the session",
        ),
        _ => not_submitted("the agent does not react to Enter; the text is left in its input box"),
    })
}

fn paste(live: &Live, text: &str) -> Result<(), Error> {
    let state = live.state();
    let input_box = state.tracker.agent.as_ref().and_then(|agent| agent.input_box.as_ref());
    let is_bracketed =
        state.emulator.brackets_pastes() || input_box.is_some_and(|it| it.bracketed_paste);
    drop(state);
    if is_bracketed {
        return live
            .write(format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r")).as_bytes(), None);
    }
    if text.contains(['\n', '\t']) {
        return Err(not_submitted("this agent takes no pastes; send one line with no tabs"));
    }
    live.write(text.as_bytes(), None)
}

/// As far as can be seen.
fn holds_text(now: &Sight) -> bool {
    match &now.scene {
        Scene::InputBox(draft) => !draft.is_empty(),
        Scene::Undescribed => true,
        Scene::Dialog(_) | Scene::Other => false,
    }
}

/// Enter is pressed only on our own text, alone in the box that it was pasted into.
fn check_undisturbed(live: &Live, before: &Sight) -> Result<(), Error> {
    status::look(live);
    let (now, status) = (sight(live), live.item().status);
    // An agent that says nothing of itself counts as working while it shows the paste.
    let is_busy = live.state().tracker.has_spoken() && !is_at_rest(status) && status != Unknown;
    let why = if now.agent != before.agent {
        "the agent left while the text was being typed"
    } else if now.last_key != before.last_key {
        "someone typed at the same time; the text is left in the input box"
    } else if is_busy {
        "the agent turned to something else; the text may be left in its input box"
    } else if !holds_text(&now) {
        "the text did not show in the agent's input box; look at the session"
    } else {
        return Ok(());
    };
    Err(not_submitted(why))
}

/// Whether it came to hold in time.
async fn until(live: &Live, patience: Duration, holds: impl Fn(&Sight) -> bool) -> bool {
    let mut looked = live.looked.subscribe();
    let holding = looked.wait_for(|()| holds(&sight(live)));
    tokio::time::timeout(patience, holding).await.is_ok()
}
