//! Leaving the sessions to the next daemon, and taking them up: after a restart their programs are
//! still running, and after a reboot they are not.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use canopy_protocol::advisory::Level;
use canopy_protocol::session::{SessionKind, SessionStatus};
use futures_util::future::join_all;

use super::live::Live;
use super::memory::{Slot, Standing};
use super::records::{self, Record};
use super::resuming::{self, Way};
use super::{Attached, KILL_GRACE, Sessions, activity, place, prompt, screen, status};
use crate::harness::Harnesses;
use crate::process::{self, Environment, Process, family};
use crate::terminal::Size;
use crate::text::printable;

/// That of a program whose terminal went away.
const HUNG_UP: i32 = 128 + libc::SIGHUP;

impl Sessions {
    pub(super) async fn restore(self: &Arc<Self>) -> Result<()> {
        let mut cut_off = Vec::new();
        let loading = self.read_records().into_iter().map(|mut record| {
            let screens = self.screens.clone();
            tokio::task::spawn_blocking(move || {
                let item = &mut record.item;
                item.last_output_at = screens.written_at(&item.id).unwrap_or(item.last_output_at);
                (screens.load(item), record)
            })
        });
        for loaded in join_all(loading).await {
            let (screen, mut record) = loaded?;
            let (is_whole, is_closed) = (screen.is_whole, std::mem::take(&mut record.is_closed));
            let has_ended = record.item.exit_code.is_some();
            let live = self.enlist(record, screen);
            match self.services.processes.adopt(&live.id) {
                Some(process) if !(has_ended && process.has_ended()) => {
                    self.adopt(&live, process, is_whole)?;
                }
                None if !has_ended => {
                    self.note_cut_off(&live);
                    cut_off.extend((!is_closed).then(|| live.clone()));
                }
                _ => {}
            }
            if is_closed {
                self.kill(&live).await;
            }
        }
        if !cut_off.is_empty() {
            let env = environment_for_restoring().await;
            join_all(cut_off.iter().map(|live| self.revive(live, env.clone()))).await;
        }
        if let Err(cause) = self.restore_timed_prompts().await {
            tracing::warn!("the timed prompts cannot be read: {cause:#}");
        }
        Ok(())
    }

    /// Oldest first. What cannot be read is left as it is, with its screen.
    fn read_records(&self) -> Vec<Record> {
        let (mut ids, mut records) = (HashSet::new(), Vec::new());
        for (id, record) in records::load(&self.services.kept) {
            match record {
                Ok(record) if record.item.id == id => records.push(record),
                unusable => {
                    let cause =
                        unusable.err().map_or("it names another".into(), |it| it.to_string());
                    let text = format!(
                        "Session {id} is not restored: {cause}; deleting its file forgets it"
                    );
                    tracing::warn!("{text}");
                    self.services.advisories.set("sessions", Level::Warning, text);
                }
            }
            ids.insert(id);
        }
        self.screens.remove_all_but(|id| ids.contains(id));
        records.sort_by_key(|record| record.listed_at);
        records
    }

    fn adopt(self: &Arc<Self>, live: &Arc<Live>, process: Process, is_whole: bool) -> Result<()> {
        let processes = &self.services.processes;
        self.run(live, Attached::to(process)?);
        if let Some(standing) = Slot::Standing.recall::<Standing>(processes, &live.id) {
            standing.restore(&mut live.state(), &self.services.config);
        }
        let unsent = Slot::Input.recall::<String>(processes, &live.id);
        Slot::Input.clear(processes, &live.id);
        if let Some(bytes) = unsent.and_then(|text| STANDARD.decode(text).ok()) {
            // A program that has ended has no use for it.
            let _ = live.write(&bytes, None);
        }
        prompt::finish_typing(live);
        if !is_whole {
            tokio::spawn(ask_to_redraw(live.clone()));
        }
        Ok(())
    }

    fn note_cut_off(&self, live: &Live) {
        self.drop_empty_conversation(live);
        let record = &mut live.state().record;
        let item = &mut record.item;
        // What a shell has offered, and nobody has answered, is offered again.
        record.foreground = record.foreground.take().or(item.offer.take());
        (item.pid, item.exit_code, item.status) = (None, Some(HUNG_UP), SessionStatus::Unknown);
        (item.detail, item.background_jobs) = (None, 0);
    }

    /// Starts again what does nothing unasked, and offers the rest.
    async fn revive(self: &Arc<Self>, live: &Arc<Live>, env: Environment) {
        let record = live.state().record.clone();
        if record.item.kind == SessionKind::Agent {
            // Two agents must not be on one conversation.
            let id = live.id.clone();
            let _ =
                tokio::task::spawn_blocking(move || family::end_survivors(&id, KILL_GRACE)).await;
        }
        // The graph holds its spec still, and opens its conversation again when asked.
        if record.item.holds.is_some() {
            live.state().record.item.detail =
                Some("Canopy stopped; take the spec over again".into());
            return live.save();
        }
        let (way, mut failure) = (self.way_unasked(&record), None);
        if let Some(way) = way {
            match self.relaunch(live, way, env).await {
                Ok(()) => return,
                Err(cause) => failure = Some(cause.to_string()),
            }
        }
        let offer = match record.item.kind {
            SessionKind::Terminal if !record.command.is_empty() => {
                activity::shell_line(&record.command)
            }
            _ => None,
        };
        {
            let item = &mut live.state().record.item;
            item.offer = Some(printable(&offer.unwrap_or(record.item.cli)));
            item.detail = failure.as_deref().map(printable);
        }
        live.save();
    }

    fn way_unasked(&self, record: &Record) -> Option<Way> {
        if record.item.kind == SessionKind::Terminal {
            return record.runs_a_shell().then_some(Way::Anew);
        }
        let harnesses = Harnesses::load(&self.services.config.current().clis).ok()?;
        let profile = harnesses.get(&record.item.cli).ok()?;
        match &record.conversation {
            Some(_) => profile.resumes_by_id().then_some(Way::GoOn),
            None => resuming::has_said_nothing(record, profile).then_some(Way::Anew),
        }
    }

    /// Stops reading output, and saves what is not saved yet.
    pub async fn put_away(&self) {
        self.leaving.cancel();
        let open = self.open.lock().clone();
        for live in &open {
            let Some(pty) = live.pty() else { continue };
            status::look(live);
            let is_shell = live.state().record.runs_a_shell();
            let folder = live.item().pid.filter(|_| is_shell).and_then(family::current_folder);
            if let Some(folder) = folder {
                place::move_to(&mut live.state().record.item, &folder);
            }
            activity::note(live);
            live.save();
            let unsent = Some(STANDARD.encode(pty.take_unsent())).filter(|text| !text.is_empty());
            Slot::Input.put(&self.services.processes, &live.id, unsent.as_ref());
        }
        join_all(open.iter().map(|live| screen::put_away(live))).await;
    }
}

/// That of whoever started Canopy. A service manager gives little, so the login shell adds to it.
async fn environment_for_restoring() -> Environment {
    let (mut env, own) = (process::login_environment().await, process::own_environment());
    let path = process::joined_path([&own, &env]);
    env.extend(own);
    env.insert("PATH".into(), path);
    env
}

/// For a screen that lacks some of its output.
async fn ask_to_redraw(live: Arc<Live>) {
    const LONG_ENOUGH_TO_NOTICE: Duration = Duration::from_millis(100);
    let Some(pty) = live.pty() else { return };
    let size = live.state().emulator.size();
    pty.resize(Size::clamped(size.cols - 1, size.rows));
    tokio::time::sleep(LONG_ENOUGH_TO_NOTICE).await;
    pty.resize(live.state().emulator.size());
}
