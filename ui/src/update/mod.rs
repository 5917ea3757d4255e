//! `update` changes the state for an event and says what should be done. It does no I/O.

mod advisories;
mod arrange;
mod aside;
mod background;
mod backlog;
mod browser;
mod composer;
mod copy;
mod daemon;
mod dialog;
mod diff;
mod form;
mod graph;
mod graph_editor;
mod hosts;
mod hub;
mod inbox;
mod keys;
mod line;
mod metrics;
mod missions;
mod models;
mod mouse;
mod outage;
mod outer;
mod palette;
mod panel;
mod perform;
mod rag;
mod remote;
mod report;
mod roster;
mod scrollback;
mod search;
mod select;
mod sessions;
mod settings;
mod shelf;
mod sidebar;
mod subscriptions;
mod thread;
mod trail;
mod upload;
mod views;

use std::path::PathBuf;

use canopy_protocol::frame::Request;
use canopy_protocol::input::Input;
use canopy_protocol::layout::{Edit, EditLayout, PaneId, Side, View};
use canopy_protocol::notify::Typing;
use canopy_protocol::session::Match;
use canopy_protocol::{Error, Operation};
use jiff::Timestamp;
use ratatui::layout::Size;
use serde_json::{Map, Value};

use crate::appearance::{Appearance, Names};
use crate::dropped::LocalFile;
use crate::host::{Absence, Reach};
use crate::input::{MAX_PASTE_BYTES, Parsed, Report};
use crate::picture::{Order, Picture};
use crate::state::host::HostId;
use crate::state::launch::Launch;
use crate::state::{Measures, Prefix, State};
use crate::theme::Role;
pub use form::{Edited, MAX_TEXT_BYTES};
use hosts::Arrival;
pub use hosts::route;

pub type Reply = Result<Map<String, Value>, Error>;

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "an event is handled at once, and never stored")]
pub enum Event {
    Clock(Timestamp),
    Resized(Size),
    Typed(Parsed),
    Drawn(Measures),
    AppearanceRead(Box<Appearance>),
    TimeZoneRead(jiff::tz::TimeZone),
    Connected,
    Disconnected,
    /// An attempt to connect has failed.
    Absent(Absence),
    /// The link dropped before the reply came.
    Unanswered(Purpose),
    Shown(Arrival),
    Hidden,
    Pushed(canopy_protocol::Event),
    Replied(Purpose, Reply),
    Edited(Edited),
    Inspected(Vec<LocalFile>),
    /// For the upload with this number.
    FileRead(u64, Result<Vec<u8>, String>),
    Opened(Result<(), String>),
    /// By the terminal's device, and not among its input.
    Reported(Report),
    Developed(Result<Picture, String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Ask(Request, Purpose),
    Tell(Request),
    /// Sent once the screen shows the state.
    TellPainted(Request),
    Bell,
    Copy(String),
    Notify(String),
    TakeMouse(bool),
    ReadAppearance(Names),
    ReadTimeZone,
    /// After the first time, only the size of a cell.
    AskAboutGraphics {
        is_first: bool,
    },
    Develop(Order),
    /// Runs `$EDITOR` on a file that holds the text and whose name ends with `suffix`.
    Edit {
        text: String,
        suffix: &'static str,
    },
    /// Finds which of these lists of paths names files of this machine.
    Inspect(Vec<Vec<PathBuf>>),
    ReadFile {
        number: u64,
        path: PathBuf,
        offset: u64,
        length: usize,
    },
    /// With this machine's program for the file's type.
    Open(PathBuf),
    /// The same for a file of another machine.
    OpenCopy {
        name: String,
        bytes: Vec<u8>,
    },
    /// Without waiting out the pause between attempts.
    Connect(Reach),
    /// Carried out by `route`.
    Show(HostId, Arrival),
    /// The only daemon is gone, and nothing is going to start it.
    GiveUp,
    Suspend,
    Exit(Exit),
}

/// Why the interface closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Detached,
    DaemonStopped,
    /// By a signal, or because the terminal is gone.
    HungUp,
}

/// What a request was sent for. It comes back with the reply.
#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Sessions,
    Graphs,
    Layout,
    /// An edit whose pane gets the focus.
    Move,
    Catalog(Option<Launch>),
    /// For the form that runs a backlog.
    Templates,
    Spawn(Option<Side>),
    /// An edit that leaves the focus where it is.
    Reshape,
    Rename,
    Scrollback(String, scrollback::Errand),
    /// Of every session, for this text.
    Search(String),
    Hit(String, Match),
    Run,
    Settings,
    /// A change to the setting with this key.
    Setting(String),
    Advisories,
    /// To hear that the link still carries.
    Probe,
    /// By its number.
    Upload(u64),
    Specs,
    Resumables,
    Sandboxes,
    Continuing,
    /// By the number of its receipt.
    Prompt(u64),
    /// With the receipts of the prompts that were queued for a time.
    Cancelled(Vec<u64>),
    /// To say this once it is done.
    Announce(String),
    /// The request that a form waits for, by the number of its submission.
    Submitted(u64, Box<Purpose>),
    Aside(aside::Asked),
    Graph(graph::Asked),
    Thread(thread::Asked),
    Panel(panel::Asked),
    Backlog(backlog::Asked),
    Background(background::Asked),
    Roster(roster::Asked),
    Missions,
    Models(models::Asked),
    Shelf(shelf::Asked),
    Rag(rag::Asked),
    Browser(browser::Asked),
    Remote(remote::Asked),
    Inbox(inbox::Asked),
    Report(report::Asked),
    Diff(diff::Asked),
    GraphEditor(graph_editor::Asked),
}

impl Purpose {
    fn moves_focus(&self) -> bool {
        matches!(self, Self::Sessions | Self::Move | Self::Catalog(Some(_)) | Self::Spawn(_))
            || matches!(self, Self::Reshape | Self::Rename | Self::Scrollback(..) | Self::Hit(..))
            || matches!(self, Self::Templates | Self::Roster(roster::Asked::Saved(_)))
            || matches!(
                self,
                Self::Background(background::Asked::Form { .. } | background::Asked::Saved)
            )
            || matches!(self, Self::Backlog(asked) if asked.holds_keys())
            || matches!(self, Self::Browser(asked) if asked.holds_keys())
            || matches!(self, Self::Graph(asked) if asked.moves_focus())
            || matches!(self, Self::Submitted(_, purpose) if purpose.moves_focus())
    }
}

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let window_was_focused = state.window_focused;
    let mut step = Step { state, effects: Vec::new(), outgoing: None, submitting: None };
    match event {
        Event::Clock(now) if step.state.pointer.due.is_some_and(|due| due <= now) => {
            set_clock(step.state, now);
            step.pointer_is_due();
            step.outage_goes_on();
        }
        Event::Clock(now) if step.state.next_due().is_some_and(|due| due <= now) => {
            set_clock(step.state, now);
            step.outage_goes_on();
        }
        Event::Clock(now) => {
            step.state.now = now;
            return Vec::new();
        }
        Event::Drawn(measures) => {
            step.state.inbox.sight.drawn(measures.inbox_showing, step.state.now);
            (step.state.measures, step.state.dirty) = (measures, false);
        }
        Event::Resized(size) => {
            (step.state.size, step.state.dirty) = (size, true);
            step.refit_text_boxes();
        }
        Event::Typed(parsed) => {
            step.take_reports(&parsed.reports);
            let last = std::mem::replace(&mut step.state.typed_at, step.state.now);
            let is_news = last.as_second() != step.state.now.as_second()
                && parsed.inputs.iter().any(|input| !matches!(input, Input::Focus(_)));
            if !step.state.connected && !parsed.inputs.is_empty() {
                step.effects.push(Effect::Connect(Reach::IfRunning));
            }
            step.state.dirty |= step.state.typing.is_late;
            step.state.typed_ahead.extend(parsed.inputs);
            step.take_typed();
            // Keys that go to a session say so themselves. An older daemon would refuse this.
            if is_news && step.state.connected && step.state.has_inbox() && step.outgoing.is_none()
            {
                step.tell(&Typing {});
            }
            if parsed.refused_paste {
                let limit = MAX_PASTE_BYTES >> 20;
                let text = format!("That paste is over {limit} MiB and was not sent; use a file.");
                step.state.notify(Role::Failed, text);
            }
        }
        Event::AppearanceRead(appearance) => step.put_appearance(*appearance),
        Event::TimeZoneRead(zone) => (step.state.zone, step.state.dirty) = (zone, true),
        Event::Edited(edited) => {
            step.edited(edited);
            step.take_typed();
        }
        Event::Connected => step.connected(),
        Event::Disconnected => step.disconnected(),
        Event::Absent(absence) => step.absent(absence),
        Event::Unanswered(purpose) => step.unanswered(purpose),
        Event::Hidden => step.hidden(),
        Event::Shown(arrival) => {
            step.shown(arrival);
            step.take_typed();
        }
        Event::Inspected(files) => {
            step.inspected(files);
            step.take_typed();
        }
        Event::FileRead(number, outcome) => step.file_read(number, outcome),
        Event::Opened(outcome) => step.opened(outcome),
        Event::Reported(report) => step.take_reports(&[report]),
        Event::Developed(outcome) => step.developed(outcome),
        Event::Pushed(event) => step.pushed(event),
        Event::Replied(purpose, result) => {
            step.replied(purpose, result);
            step.take_typed();
        }
    }
    if step.state.dirty && step.state.connected {
        step.follow_view();
    }
    if step.state.connected && (step.state.dirty || step.state.window_focused != window_was_focused)
    {
        step.report_watching();
    }
    if step.state.sidebar_cursor.is_none() {
        step.end_sidebar_filter();
    }
    step.follow_names();
    step.send_outgoing();
    step.time_the_answer();
    step.effects
}

fn set_clock(state: &mut State, now: Timestamp) {
    (state.now, state.dirty) = (now, true);
    state.notice.take_if(|notice| notice.until.is_some_and(|until| until <= now));
    state.missions.toast.take_if(|toast| toast.until <= now);
    if matches!(state.prefix, Prefix::Pressed(at) if at <= now) {
        state.prefix = Prefix::Explained;
    }
}

/// One event being handled.
struct Step<'a> {
    state: &'a mut State,
    effects: Vec<Effect>,
    /// Input gathered for one session, so that a burst of keys is one request.
    outgoing: Option<canopy_protocol::session::SendKeys>,
    /// The submission that the next request belongs to.
    submitting: Option<u64>,
}

impl Step<'_> {
    fn send(&mut self, operation: &impl Operation, effect: impl FnOnce(Request) -> Effect) {
        self.send_outgoing();
        match Request::new(operation) {
            Ok(request) => self.effects.push(effect(request)),
            Err(error) => self.state.notify(Role::Failed, error.message),
        }
    }

    fn send_outgoing(&mut self) {
        if let Some(keys) = self.outgoing.take() {
            self.tell(&keys);
        }
    }

    fn tell(&mut self, operation: &impl Operation) {
        self.send(operation, Effect::Tell);
    }

    fn ask(&mut self, operation: &impl Operation, purpose: Purpose) {
        let purpose = match self.submitting.take() {
            Some(number) => Purpose::Submitted(number, purpose.into()),
            None => purpose,
        };
        self.state.moves_awaited += usize::from(purpose.moves_focus() && self.state.connected);
        self.send(operation, |request| Effect::Ask(request, purpose));
    }

    fn edit_and_follow(&mut self, edit: Edit) {
        if let Edit::Open { view, .. } | Edit::Split { view, .. } | Edit::Show { view, .. } = &edit
            && let View::Backlog(scope) = view
        {
            self.fetch_now(scope);
        }
        self.ask(&EditLayout { edit }, Purpose::Move);
    }

    /// Moves this client's focus, and has the daemon remember it for the next to attach.
    fn focus(&mut self, pane: PaneId) {
        if pane != self.state.focus && self.state.connected {
            self.tell(&EditLayout { edit: Edit::Focus { pane } });
        }
        self.set_focus(pane);
        self.state.sidebar_cursor = None;
    }

    fn set_focus(&mut self, pane: PaneId) {
        self.forget_bells([self.state.focus, pane]);
        let State { visited, layout, focus, dirty, .. } = self.state;
        visited.retain(|known| *known != pane && layout.pane(*known).is_some());
        visited.push(pane);
        (*focus, *dirty) = (pane, true);
    }
}
