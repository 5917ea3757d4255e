//! One session: its terminal, its screen, and who is looking.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use canopy_protocol::input::Input;
use canopy_protocol::screen::Row;
use canopy_protocol::screen::ansi::Pen;
use canopy_protocol::session::{Session, SessionKind};
use canopy_protocol::{Error, Event};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, watch};

use super::prompt::Queue;
use super::pty::Pty;
use super::records::{self, Record};
use super::sizing::Sizing;
use super::status::{Observer, Tracker};
use super::viewer::Viewer;
use crate::dispatch::{Client, Services};
use crate::process::Environment;
use crate::terminal::{Emulator, Size};

pub struct Live {
    pub id: String,
    pub services: Arc<Services>,
    pub observer: Arc<Observer>,
    pub pty: Pty,
    /// Fires for viewers when the screen may have changed.
    pub redrawn: watch::Sender<()>,
    /// Fires for everyone else once the viewers have had their turn.
    pub changed: watch::Sender<()>,
    /// Fires a little later, when the status is up to date with it, and at the end.
    pub looked: watch::Sender<()>,
    pub typed: Notify,
    pub prompts: Queue,
    /// What an agent was asked for in, for the agents that it starts. It is never stored.
    pub environment: OnceLock<Environment>,
    state: Mutex<State>,
}

pub struct State {
    pub record: Record,
    pub emulator: Emulator,
    pub tracker: Tracker,
    pub sizing: Sizing,
    pub typed_at: Option<Instant>,
    /// It has been taken off the list, and nothing more is said of it.
    pub removed: bool,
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
        observer: Arc<Observer>,
        mut record: Record,
        pty: Pty,
    ) -> Arc<Self> {
        (record.item.waiting_prompts, record.item.continues_at) = (0, None);
        let size = Size::clamped(record.item.cols, record.item.rows);
        let emulator = Emulator::new(size, services.config.current().scrollback_lines);
        let id = record.item.id.clone();
        let (sizing, viewers) = Default::default();
        let tracker = observer.tracker(&record.item, &services.config);
        let state =
            State { record, emulator, tracker, sizing, typed_at: None, removed: false, viewers };
        Arc::new(Self {
            id,
            services,
            observer,
            pty,
            redrawn: watch::Sender::new(()),
            changed: watch::Sender::new(()),
            looked: watch::Sender::new(()),
            typed: Notify::new(),
            prompts: Queue::default(),
            environment: OnceLock::new(),
            state: state.into(),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn item(&self) -> Session {
        self.state().item()
    }

    pub fn is_over(&self) -> bool {
        let state = self.state();
        state.removed || state.record.item.exit_code.is_some()
    }

    /// Tells every client how the session now stands.
    pub fn announce(&self) {
        let state = self.state();
        if !state.removed {
            self.services.events.publish(Event::SessionChanged { item: state.item() });
        }
    }

    pub fn save(&self) -> impl Future<Output = anyhow::Result<()>> + use<> {
        records::save(&self.services.store, self.state().record.clone())
    }

    /// Remembers which conversation the agent is in, so that it can be resumed.
    pub fn note_conversation(&self, id: &str) {
        let known = self.state().record.conversation.replace(id.into());
        if known.as_deref() != Some(id) {
            // The work is queued by the call; a failure costs only this, and only after a crash.
            drop(self.save());
        }
    }

    pub fn text(&self, history: bool, ansi: bool) -> String {
        let from = if history { 0 } else { self.state().emulator.state().top };
        self.text_from(from, ansi)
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
        if let Session { name, exit_code: Some(code), .. } = &state.record.item {
            return Err(Error::forbidden(format!(
                "session `{name}` has ended with code {code}, so it takes no input"
            )));
        }
        state.typed_at = Some(Instant::now());
        if let Some(client) = typist {
            state.sizing.note_typing(client.id);
            state.tracker.note_keys(bytes);
            client.note_activity();
        }
        drop(state);
        self.typed.notify_waiters();
        // An Enter may start something that prints nothing, so it is looked into.
        if typist.is_some() && self.state().tracker.has_unseen_enter() {
            self.changed.send_replace(());
        }
        self.fit();
        self.pty.write(bytes)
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

    fn resize(&self, size: Size) {
        let mut state = self.state();
        if size == state.emulator.size() || state.removed {
            return;
        }
        state.emulator.resize(size);
        let Size { cols, rows } = size;
        (state.record.item.cols, state.record.item.rows) = (cols, rows);
        self.pty.resize(size);
        self.redrawn.send_replace(());
        self.changed.send_replace(());
        self.services.events.publish(Event::Resized { id: self.id.clone(), cols, rows });
    }
}

/// A line that was wrapped is one line again, and empty rows at the end are left out.
fn as_text<'a>(rows: impl Iterator<Item = &'a Row>, ansi: bool) -> String {
    let (mut text, mut pen) = (String::new(), Pen::default());
    for row in rows {
        match ansi {
            true => pen.write_row(&mut text, row),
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
