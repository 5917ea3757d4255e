//! One session: its terminal, its screen, and who is looking.

use std::sync::{Arc, Weak};
use std::time::Instant;

use canopy_protocol::input::Input;
use canopy_protocol::screen::Row;
use canopy_protocol::screen::ansi::Pen;
use canopy_protocol::session::{Session, SessionKind};
use canopy_protocol::{Error, Event};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, watch};

use super::memory::{Asks, Progress, Slot, Standing};
use super::prompt::Queue;
use super::pty::Pty;
use super::records::{self, Record};
use super::screen::{Change, Journal, Screen};
use super::sizing::{DEVICE_PACE, Sizing};
use super::status::{Audience, Tracker};
use super::viewer::Viewer;
use crate::dispatch::{Client, Services};
use crate::process::Environment;
use crate::terminal::{Emulator, Size};

pub struct Live {
    pub id: String,
    pub services: Arc<Services>,
    pub audience: Arc<Audience>,
    pub journal: Arc<Journal>,
    /// Fires for viewers when the screen may have changed.
    pub redrawn: watch::Sender<()>,
    /// Fires for everyone else once the viewers have had their turn.
    pub changed: watch::Sender<()>,
    /// Fires a little later, when the status is up to date with it, and at the end.
    pub looked: watch::Sender<()>,
    pub typed: Notify,
    pub prompts: Queue,
    state: Mutex<State>,
}

pub struct State {
    pub record: Record,
    /// While its program runs.
    pub pty: Option<Arc<Pty>>,
    pub emulator: Emulator,
    pub tracker: Tracker,
    pub sizing: Sizing,
    pub typed_at: Option<Instant>,
    pub asks: Asks,
    viewers: Vec<Weak<Viewer>>,
}

impl State {
    /// While an agent that was started by hand is in a terminal, the session is shown as that.
    pub fn item(&self) -> Session {
        let mut item = self.record.item.clone();
        if let Some(agent) = &self.tracker.agent {
            (item.kind, item.cli) = (SessionKind::Agent, agent.name.clone());
        }
        item
    }

    /// Makes way for another launch, and keeps what has been shown.
    pub fn begin_anew(&mut self, mut record: Record) {
        self.emulator.start_afresh();
        // What an agent showed before must not be taken for its input box or its last words.
        if record.item.kind == SessionKind::Agent {
            self.emulator.feed(b"\x1b[2J\x1b[H");
        }
        record.output_from = self.emulator.bookmark(self.emulator.state().top);
        let Session { name, cols, rows, waiting_prompts, continues_at, .. } =
            self.record.item.clone();
        record.item = Session { name, cols, rows, waiting_prompts, continues_at, ..record.item };
        self.record = record;
    }

    pub fn add_viewer(&mut self, viewer: &Arc<Viewer>) {
        self.viewers.retain(|viewer| viewer.strong_count() > 0);
        self.viewers.push(Arc::downgrade(viewer));
    }

    pub fn viewers(&self) -> impl Iterator<Item = Arc<Viewer>> {
        self.viewers.iter().filter_map(Weak::upgrade)
    }
}

impl Live {
    pub fn new(
        services: Arc<Services>,
        audience: Arc<Audience>,
        mut record: Record,
        Screen { emulator, journal, .. }: Screen,
    ) -> Arc<Self> {
        (record.item.waiting_prompts, record.item.continues_at) = (0, None);
        let Size { cols, rows } = emulator.size();
        (record.item.cols, record.item.rows) = (cols, rows);
        record.item.title = emulator.title().map(Into::into);
        let id = record.item.id.clone();
        let (pty, tracker, sizing, typed_at, asks, viewers) = Default::default();
        let state = State { record, pty, emulator, tracker, sizing, typed_at, asks, viewers };
        Arc::new(Self {
            id,
            services,
            audience,
            journal,
            redrawn: watch::Sender::new(()),
            changed: watch::Sender::new(()),
            looked: watch::Sender::new(()),
            typed: Notify::new(),
            prompts: Queue::default(),
            state: state.into(),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn item(&self) -> Session {
        self.state().item()
    }

    pub fn pty(&self) -> Option<Arc<Pty>> {
        self.state().pty.clone()
    }

    /// What an agent was asked for in, for the agents that it starts.
    pub fn asked_in(&self) -> Option<Environment> {
        Slot::Environment.recall(&self.services.processes, &self.id)
    }

    pub fn is_over(&self) -> bool {
        let state = self.state();
        state.record.is_closed || state.record.item.exit_code.is_some()
    }

    /// Tells every client how the session now stands.
    pub fn announce(&self) {
        let state = self.state();
        if !state.record.is_closed {
            self.services.events.publish(Event::SessionChanged { item: state.item() });
        }
    }

    pub fn save(&self) {
        let record = &self.state().record;
        if !record.is_closed {
            records::save(&self.services.kept, record);
        }
    }

    pub fn remember_standing(&self) {
        let state = self.state();
        if state.pty.is_some() {
            Slot::Standing.put(&self.services.processes, &self.id, Some(&Standing::of(&state)));
        }
    }

    pub fn note_progress(&self, key: &str, progress: Progress) {
        self.state().asks.note(key, progress);
        self.remember_standing();
    }

    /// Remembers which conversation the agent is in, so that it can be resumed.
    pub fn note_conversation(&self, id: &str) {
        let known = self.state().record.conversation.replace(id.into());
        if known.as_deref() != Some(id) {
            self.save();
        }
    }

    pub fn text(&self, history: bool, ansi: bool) -> String {
        let from = if history { 0 } else { self.state().emulator.state().top };
        self.text_from(from, ansi)
    }

    /// All that the running program has shown, without what came before it.
    pub fn text_of_this_launch(&self) -> String {
        let State { record, emulator, .. } = &mut *self.state();
        let from = emulator.locate(record.output_from).line;
        as_text(emulator.lines_from(from), false)
    }

    pub fn text_from(&self, line: u64, ansi: bool) -> String {
        as_text(self.state().emulator.lines_from(line), ansi)
    }

    pub fn send(&self, inputs: &[Input], from: Option<&Arc<Client>>) -> Result<(), Error> {
        let mut bytes = Vec::new();
        let state = self.state();
        inputs.iter().for_each(|input| state.emulator.encode(input, &mut bytes));
        drop(state);
        if bytes.is_empty() {
            return Ok(());
        }
        // A window that gains focus, or a pointer that passes over, is only looking.
        let types =
            |input: &Input| matches!(input, Input::Text(_) | Input::Key(_) | Input::Paste(_));
        self.write(&bytes, from.filter(|_| inputs.iter().any(types)))
    }

    pub fn write(&self, bytes: &[u8], typist: Option<&Arc<Client>>) -> Result<(), Error> {
        let mut state = self.state();
        let Some(pty) = state.pty.clone() else { return Err(takes_no_input(&state.record.item)) };
        state.typed_at = Some(Instant::now());
        if let Some(client) = typist {
            state.sizing.note_typing(client.id);
            state.tracker.note_keys(bytes);
            client.note_activity();
            // A script sends keys blind, and a guest is not who notifications are for.
            if client.is_watching() && !client.is_guest() {
                self.services.presence.note_typing();
            }
        }
        // The person has gone on to something else.
        let has_entered = state.tracker.has_unseen_enter();
        let declined = state.record.item.offer.take_if(|_| has_entered);
        drop(state);
        if declined.is_some() {
            self.announce();
            self.save();
        }
        self.typed.notify_waiters();
        // An Enter may start something that prints nothing, so it is looked into.
        if typist.is_some() && self.state().tracker.has_unseen_enter() {
            self.changed.send_replace(());
        }
        self.fit();
        pty.write(bytes)
    }

    /// Takes the size that its viewers ask for.
    fn fit(&self) {
        let wanted = self.state().sizing.wanted();
        if let Some(size) = wanted {
            self.resize(size);
        }
    }

    /// Sets the size until `client` lets go of it or goes.
    pub fn hold_size(self: &Arc<Self>, client: &Arc<Client>, size: Size) {
        self.state().sizing.hold(client.id, size);
        self.fit_until_gone(client);
    }

    /// The same, at the pace that devices are held to.
    pub fn hold_size_paced(self: Arc<Self>, client: &Arc<Client>, size: Size) {
        let Session { cols, rows, .. } = self.item();
        self.state().sizing.keep_former(Size { cols, rows });
        let rests = self.state().sizing.hold_paced(client.id, size);
        self.fit_until_gone(client);
        if !rests {
            return;
        }
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(DEVICE_PACE).await;
                if !self.state().sizing.end_rest() {
                    break;
                }
                self.fit();
            }
        });
    }

    fn fit_until_gone(self: &Arc<Self>, client: &Arc<Client>) {
        self.fit();
        let (live, holder) = (Arc::downgrade(self), client.id);
        client.on_close(format!("size {}", self.id), move || {
            live.upgrade().inspect(|live| live.release_size(holder));
        });
    }

    pub fn release_size(&self, client: u64) {
        if self.state().sizing.release(client) {
            self.services.events.publish(Event::SizeReleased { id: self.id.clone() });
            self.fit();
        }
    }

    pub fn offer_viewport(self: &Arc<Self>, client: &Arc<Client>, size: Size) {
        self.state().sizing.offer(client.id, size);
        self.fit();
        let (live, viewer) = (Arc::downgrade(self), client.id);
        client.on_close(format!("viewport {}", self.id), move || {
            live.upgrade().inspect(|live| live.withdraw_viewport(viewer));
        });
    }

    pub fn withdraw_viewport(&self, client: u64) {
        self.state().sizing.withdraw(client);
        self.fit();
    }

    pub fn resize(&self, size: Size) {
        let mut state = self.state();
        if size == state.emulator.size() || state.record.is_closed {
            return;
        }
        state.emulator.resize(size);
        self.journal.add(Change::Resize(size));
        self.journal.write();
        let Size { cols, rows } = size;
        (state.record.item.cols, state.record.item.rows) = (cols, rows);
        state.pty.iter().for_each(|pty| pty.resize(size));
        self.redrawn.send_replace(());
        self.changed.send_replace(());
        self.services.events.publish(Event::Resized { id: self.id.clone(), cols, rows });
    }
}

fn takes_no_input(Session { name, exit_code, offer, .. }: &Session) -> Error {
    Error::forbidden(match offer {
        Some(_) => format!(
            "nothing has run in session `{name}` since Canopy stopped; start it with `canopy session resume`"
        ),
        None => {
            let code = exit_code.unwrap_or_default();
            format!("session `{name}` has ended with code {code}, so it takes no input")
        }
    })
}

/// A line that was wrapped is one line again, and empty rows at the end are left out.
fn as_text(rows: impl Iterator<Item = Row>, ansi: bool) -> String {
    let (mut text, mut pen) = (String::new(), Pen::default());
    for row in rows {
        match ansi {
            true => pen.write_row(&mut text, &row),
            false if row.wrapped => text.push_str(&row.text),
            false => text.push_str(row.text.trim_end_matches(' ')),
        }
        if !row.wrapped {
            text.push('\n');
        }
    }
    text.truncate(text.trim_end_matches('\n').len());
    text
}
