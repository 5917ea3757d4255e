//! What the daemon pushes and answers.

use canopy_protocol::advisory::{Advisories, ListAdvisories};
use canopy_protocol::editing::Templates;
use canopy_protocol::graph::{Graphs, ListGraphs};
use canopy_protocol::layout::{Edit, GetLayout, Layout, Side, View};
use canopy_protocol::run::RunStarted;
use canopy_protocol::session::{Ack, GetCatalog, ListSessions, Session, Sessions, Spawned};
use canopy_protocol::settings::{ListSettings, SettingRows};
use canopy_protocol::{Error, ErrorCode, Event, frame};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Effect, Purpose, Reply, Step, inbox};
use crate::state::dialog::Dialog;
use crate::state::host::Probe;
use crate::state::launch::Launch;
use crate::theme::Role;

/// Starts the complaint about a reply that cannot be read.
const REPLY: &str = "the daemon's reply";

impl Step<'_> {
    pub(super) fn pushed(&mut self, event: Event) {
        match event {
            Event::Rows { id, update } => {
                if self.state.typing_into() == Some(&id) {
                    self.echoed();
                }
                let terminal = self.state.terminals.get_mut(&id);
                if let Some(terminal) = terminal.filter(|terminal| terminal.attached.is_some()) {
                    self.state.dirty |= terminal.apply(update) || self.state.measures.covered;
                    self.send(&Ack { id }, Effect::TellPainted);
                }
            }
            Event::Bell { id } => self.ring(&id),
            Event::Warning { id, text } => self.warn(&id, &text),
            Event::Clipboard { id, text } => self.program_copied(&id, text),
            Event::Hello(hello) => self.greeted(hello),
            Event::Stopping => self.stopping(),
            Event::AdvisoriesChanged { items } => self.put_advisories(items),
            Event::Error(error) => self.resynchronise(error),
            Event::SessionAdded { ref item } | Event::SessionChanged { ref item } => {
                self.put_session(item.clone());
                self.push_to_views(event);
            }
            Event::SessionRemoved { id } => self.remove_session(&id),
            Event::Attention { item } => self.raise_notification(&item),
            Event::SettingsChanged { ref items } => {
                self.put_settings(items.clone());
                self.push_to_views(event);
            }
            Event::AppearanceChanged => self.read_appearance(),
            Event::Exited { id, code } => {
                if let Some(session) = self.state.session(&id) {
                    self.put_session(Session { exit_code: Some(code), ..session.clone() });
                }
            }
            Event::LayoutChanged { layout } => self.put_layout(layout),
            Event::GraphChanged { ref item } if item.background => self.background_pushed(&event),
            Event::GraphChanged { ref item } => {
                self.put_graph(item.clone());
                self.push_to_views(event);
            }
            Event::GraphRemoved { .. } => {
                self.ask(&ListGraphs::default(), Purpose::Graphs);
                self.background_pushed(&event);
            }
            other => self.push_to_views(other),
        }
    }

    /// Either events were missed, or this client acted on something that is gone.
    fn resynchronise(&mut self, error: Error) {
        if error.code != ErrorCode::NotFound {
            self.state.notify(Role::Failed, error.message);
        }
        self.outdate_views();
        self.ask(&ListSessions {}, Purpose::Sessions);
        self.ask(&GetLayout {}, Purpose::Layout);
        self.ask(&ListGraphs::default(), Purpose::Graphs);
        self.ask(&ListSettings {}, Purpose::Settings);
        self.ask(&ListAdvisories {}, Purpose::Advisories);
    }

    fn put_layout(&mut self, layout: Layout) {
        if layout.revision < self.state.layout.revision {
            return;
        }
        let old = std::mem::replace(&mut self.state.layout, layout);
        let (layout, focus) = (&self.state.layout, self.state.focus);
        self.state.dirty |= old.tabs != layout.tabs;
        if layout.pane(focus).is_none() {
            let heir = old.neighbours(focus).into_iter().find(|&pane| layout.pane(pane).is_some());
            self.set_focus(heir.unwrap_or(layout.focus));
        }
    }

    pub(super) fn replied(&mut self, purpose: Purpose, reply: Reply) {
        self.state.dirty = true;
        if purpose.holds_keys() {
            self.state.moves_awaited = self.state.moves_awaited.saturating_sub(1);
            // It was meant for a pane that never opened.
            self.state.typed_ahead.retain(|_| reply.is_ok());
        }
        if let (Purpose::Submitted(_, purpose), Err(_)) = (&purpose, &reply)
            && let Purpose::Inbox(inbox::Asked::Answer(id)) = &**purpose
        {
            self.answer_refused(id);
        }
        let purpose = match purpose {
            Purpose::Submitted(number, _) if self.form_answered(number, reply.as_ref().err()) => {
                return;
            }
            Purpose::Submitted(_, purpose) => *purpose,
            purpose => purpose,
        };

        let Err(mut error) = self.take_reply(purpose.clone(), reply) else { return };
        if error.message.starts_with(REPLY) {
            error.message = self.state.host.hello.explain(&error.message);
        }
        match purpose {
            Purpose::Rename if let Some(Dialog::Rename(rename)) = self.state.dialogs.last_mut() => {
                rename.error = Some(error.message)
            }

            Purpose::Scrollback(id, _) => self.scrollback_failed(&id, error),
            Purpose::Setting(key) => self.setting_refused(key, error.message),

            Purpose::Move if !self.state.loaded => {
                self.state.notify(Role::Failed, error.message);
                self.ask(&GetLayout {}, Purpose::Layout);
            }
            _ => self.state.notify(Role::Failed, error.message),
        }
    }

    fn take_reply(&mut self, purpose: Purpose, reply: Reply) -> Result<(), Error> {
        match purpose {
            Purpose::Sessions => self.put_sessions(read::<Sessions>(reply?)?.items),
            Purpose::Graphs => self.put_graphs(read::<Graphs>(reply?)?.graphs),
            Purpose::Layout => {
                self.put_layout(read(reply?)?);
                self.state.loaded = true;
            }
            Purpose::Move => self.moved(read(reply?)?),
            Purpose::Catalog(launch) => {
                let catalog = read(reply?)?;
                if let Some(launch) = launch {
                    self.open_form(self.state.launch_form(launch, &catalog));
                }
                self.state.put_catalog(catalog);
            }
            Purpose::Templates => {
                self.state.templates = read::<Templates>(reply?)?.templates;
                self.ask(&GetCatalog {}, Purpose::Catalog(Some(Launch::Backlog)));
            }
            Purpose::Spawn(side) => self.spawned(read(reply?)?, side),
            Purpose::Reshape => self.put_layout(read(reply?)?),
            Purpose::Rename => {
                reply?;
                self.state.dialogs.pop_if(|top| matches!(top, Dialog::Rename(_)));
            }
            Purpose::Scrollback(id, errand) => self.scrollback_replied(&id, errand, reply?)?,
            Purpose::Search(query) => self.searched(query, reply.and_then(read)),
            Purpose::Hit(query, hit) => self.show_hit(query, hit, &read(reply?)?),
            Purpose::Run => {
                let RunStarted { graph_id, notes, .. } = read(reply?)?;
                self.state.notice = None;
                self.open_run(graph_id, notes);
            }
            Purpose::Settings => self.put_settings(read::<SettingRows>(reply?)?.items),
            Purpose::Setting(_) => self.setting_written(read(reply?)?),
            Purpose::Specs => self.offer_specs(read(reply?)?),
            Purpose::Continuing => self.continuing(read(reply?)?),
            Purpose::Sandboxes => self.offer_sandboxes(read(reply?)?),
            Purpose::Resumables => self.offer_resumables(read(reply?)?),
            Purpose::Prompt(number) => self.prompt_answered(number, reply.map(drop)),
            Purpose::Cancelled(numbers) => reply.map(|_| self.prompts_cancelled(numbers))?,
            Purpose::Announce(text) => reply.map(|_| self.state.announce(Role::Text, text))?,
            Purpose::Submitted(_, purpose) => self.take_reply(*purpose, reply)?,
            Purpose::Upload(number) => self.upload_replied(number, reply),
            Purpose::Missions => self.missions_listed(reply),
            Purpose::Probe => self.state.typing.probe = Probe::Needless,
            // An older daemon has none, and may still be of another version.
            Purpose::Advisories => {
                let listed = reply.and_then(read::<Advisories>).unwrap_or_default();
                self.put_advisories(listed.items);
            }
            Purpose::Aside(asked) => self.aside_replied(asked, reply)?,
            Purpose::Graph(asked) => self.graph_replied(asked, reply)?,
            Purpose::Thread(asked) => self.thread_replied(asked, reply)?,
            Purpose::Panel(asked) => self.panel_replied(asked, reply)?,
            Purpose::Backlog(asked) => self.backlog_replied(asked, reply)?,
            Purpose::Background(asked) => self.background_replied(asked, reply)?,
            Purpose::Roster(asked) => self.roster_replied(asked, reply)?,
            Purpose::Models(asked) => self.models_replied(asked, reply),
            Purpose::Shelf(asked) => self.shelf_replied(asked, reply)?,
            Purpose::Rag(asked) => self.rag_replied(asked, reply)?,
            Purpose::Browser(asked) => self.browser_replied(asked, reply)?,
            Purpose::Remote(asked) => self.remote_replied(asked, reply)?,
            Purpose::Inbox(asked) => self.inbox_replied(asked, reply)?,
            Purpose::Report(asked) => self.report_replied(asked, reply)?,
            Purpose::Diff(asked) => self.diff_replied(asked, reply)?,
            Purpose::GraphEditor(asked) => self.graph_editor_replied(asked, reply)?,
        }
        Ok(())
    }

    fn moved(&mut self, layout: Layout) {
        let pane = layout.focus;
        self.put_layout(layout);
        if self.state.layout.pane(pane).is_some() {
            self.set_focus(pane);
        }
        (self.state.sidebar_cursor, self.state.loaded) = (None, true);
    }

    fn spawned(&mut self, spawned: Spawned, side: Option<Side>) {
        let view = View::Terminal(spawned.id);
        match side {
            Some(side) => self.edit_and_follow(Edit::Split { pane: self.state.focus, side, view }),
            None => self.open(view),
        }
    }

    pub(super) fn open(&mut self, view: View) {
        if self.state.layout.showing(&view).is_none() {
            self.state.ways_back.remove(&view);
        }
        self.edit_and_follow(Edit::Open {
            view,
            from: self.state.loaded.then_some(self.state.focus),
        });
    }

    pub(super) fn open_run(&mut self, id: String, notes: Vec<String>) {
        let view = self.state.graph_views.entry(id.clone()).or_default();
        (view.notes, view.landed) = (notes, None);
        self.open(View::Graph(id));
    }
}

pub(super) fn read<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, Error> {
    frame::decode(REPLY, fields)
}
