//! What each session is doing, and who should be told.

mod audience;
mod limit;
mod machine;
mod menu;
mod occupant;
mod requests;
mod tracker;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use canopy_protocol::Event;
use canopy_protocol::session::SessionStatus::Blocked;
use canopy_protocol::session::{Session, SessionKind};
use futures_util::future::select_all;
use rustix::process::Pid;

use super::live::{Live, State};
use crate::config::Config;
use crate::harness::Profile;
use crate::process::{foreground, table};
pub use audience::Audience;
pub use machine::{Scene, Signal};
pub use menu::Menu;
pub use occupant::is_interactive_shell;
pub use tracker::{Recollection, Tracker, is_at_rest};

/// Output is looked at this long after it begins, so a flood costs 20 looks a second.
const SETTLE: Duration = Duration::from_millis(50);

pub fn tracker(item: &Session, config: &Config) -> Tracker {
    if item.kind != SessionKind::Agent {
        return Tracker::default();
    }
    let known = occupant::known_profiles(config);
    let profile = known.iter().find(|profile| profile.name == item.cli).cloned();
    let without_rules = || Arc::new(Profile::named(&item.cli));
    Tracker::launched(profile.unwrap_or_else(without_rules), first_process(item))
}

fn first_process(item: &Session) -> Option<Pid> {
    Pid::from_raw(item.pid?.try_into().ok()?)
}

/// Keeps the session's status and its count of jobs true. Only output and due changes wake it.
pub async fn follow(live: &Live) -> Infallible {
    let (never, _) = tokio::join!(follow_output(live), follow_jobs(live));
    never
}

async fn follow_output(live: &Live) -> Infallible {
    let mut changed = live.changed.subscribe();
    loop {
        let stale_at = look(live);
        let has_output = match stale_at {
            Some(at) => tokio::time::timeout_at(at.into(), changed.changed()).await.is_ok(),
            None => changed.changed().await.is_ok(),
        };
        if has_output {
            live.state().tracker.note_output(Instant::now());
            tokio::time::sleep(SETTLE).await;
            changed.mark_unchanged();
        }
    }
}

/// Brings the status up to date, and says when it may next change by itself.
pub fn look(live: &Live) -> Option<Instant> {
    let mut guard = live.state();
    let before = guard.item();
    let State { record, tracker, emulator, pty, .. } = &mut *guard;
    let item = &mut record.item;
    if item.exit_code.is_some() {
        return None;
    }
    let known = occupant::known_profiles(&live.services.config);
    let own_shell = first_process(item).filter(|_| record.is_shell);
    tracker.identify(|| pty.as_ref()?.foreground(), own_shell, &known);
    let now = Instant::now();
    let finding = tracker.find(emulator, now);
    let stale_at = finding.stale_at.into_iter().chain(tracker.enter_shows_at(now)).min();
    if let Some(reading) = finding.reading {
        (item.status, item.detail) = (reading.status, reading.detail);
    }
    limit::update(item, tracker, emulator);
    // What it asked for has been answered or refused from elsewhere.
    item.unseen &= !(before.status == Blocked && item.status != Blocked);
    let asks = item.status == Blocked
        && (before.status != Blocked || (item.detail != before.detail && !item.unseen));
    let calls = (asks || finding.finished) && !live.audience.sees(&live.id);
    item.unseen |= calls;
    let known_before = (record.has_spoken, record.has_turns);
    record.has_spoken |= tracker.has_spoken();
    record.has_turns |= tracker.stirs > 0;
    let knows_more = (record.has_spoken, record.has_turns) != known_before;
    let to_mend = (tracker.agent.clone().zip(record.conversation.clone()))
        .filter(|_| record.has_turns && !known_before.1);
    let after = guard.item();
    drop(guard);
    if let Some((agent, id)) = to_mend
        && let Some(env) = live.asked_in()
    {
        let folder = after.workdir.clone();
        tokio::spawn(async move { agent.mend(&id, folder.as_ref(), &env).await });
    }
    live.remember_standing();
    if after != before {
        live.announce();
    }
    if after.unseen != before.unseen || after.limit != before.limit || knows_more {
        live.save();
    }
    if calls {
        live.audience.tell(Event::Attention { item: after });
    }
    live.looked.send_replace(());
    stale_at
}

/// For a session whose exit code has just been set.
pub fn note_exit(live: &Live) {
    let mut state = live.state();
    state.tracker.agent = None;
    let is_listed = !state.record.is_closed;
    let item = &mut state.record.item;
    (item.detail, item.limit, item.background_jobs) = (None, None, 0);
    if is_listed && !live.audience.sees(&live.id) {
        let is_agent = item.kind == SessionKind::Agent;
        item.unseen |= is_agent || item.exit_code != Some(0);
        if is_agent {
            live.audience.tell(Event::Attention { item: item.clone() });
        }
    }
    live.looked.send_replace(());
}

/// Counts when an agent comes to rest, and again when one of its jobs ends.
async fn follow_jobs(live: &Live) -> Infallible {
    let stage = || {
        let State { tracker, record, .. } = &*live.state();
        let agent = tracker.group.filter(|_| tracker.agent.is_some());
        (
            agent.zip(first_process(&record.item)),
            is_at_rest(record.item.status),
            tracker.turns_ended,
        )
    };
    let (mut looked, mut jobs) = (live.looked.subscribe(), Vec::new());
    loop {
        let counted = stage();
        match counted {
            (None, ..) => jobs.clear(),
            (Some((agent, leader)), true, _) => {
                let (key, profile) = (live.id.clone(), live.state().tracker.agent.clone());
                let count = move || {
                    let mut jobs = foreground::jobs(agent, &key, leader);
                    // Codex detaches servers that are its own program.
                    jobs.retain(|job| {
                        occupant::agent_of(&table::command_line(*job), profile.as_slice()).is_none()
                    });
                    jobs
                };
                jobs = tokio::task::spawn_blocking(count).await.unwrap_or_default();
            }
            // In a turn, a new process may be a command that the agent waits for.
            (Some(_), false, _) => {}
        }
        let count = jobs.len() as u32;
        if std::mem::replace(&mut live.state().record.item.background_jobs, count) != count {
            live.announce();
        }
        let ends: Vec<_> = jobs.iter().map(|job| Box::pin(foreground::ended(*job))).collect();
        tokio::select! {
            _ = looked.wait_for(|()| stage() != counted) => {}
            ended = async { select_all(ends).await.1 }, if count > 0 => drop(jobs.remove(ended)),
        }
    }
}

#[cfg(test)]
mod tests;
