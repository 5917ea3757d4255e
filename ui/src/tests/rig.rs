//! The runtime's part, played without I/O: a terminal, and a daemon that answers from fixtures.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroU16;

use canopy_protocol::agent::Resume;
use canopy_protocol::backlog::{BacklogSize, Window};
use canopy_protocol::editing::Templates;
use canopy_protocol::frame::{Request, fields_of};
use canopy_protocol::graph::{Graph, Graphs, WatchedGraph};
use canopy_protocol::input::Input;
use canopy_protocol::layout::{EditLayout, Layout};
use canopy_protocol::screen::{Row, ScreenUpdate};
use canopy_protocol::session::{SendKeys, Session, Sessions, Spawned};
use canopy_protocol::settings::{SetSetting, SettingRow, SettingRows, Source};
use canopy_protocol::{Error, Event as Pushed, Operation};
use jiff::SignedDuration;
use ratatui::layout::Size;

use super::fixtures;
use super::session_text::SessionText;
use crate::Appearance;
use crate::input::Parser;
use crate::paint::Painter;
use crate::runtime::files;
use crate::state::host::HostId;
use crate::state::{Options, State};
use crate::update::{Effect, Event, Purpose, Reply, route, update};

pub struct Rig {
    pub state: State,
    pub terminal: vt100::Parser,
    painter: Painter,
    /// What the last event made the painter write, and whether the views were drawn for it.
    pub painted: String,
    pub drew: bool,
    pub sent: Vec<Request>,
    /// The effects that are not requests.
    pub effects: Vec<Effect>,
    pub layout: Layout,
    pub sessions: Vec<Session>,
    pub session_text: SessionText,
    pub graph: Option<Graph>,
    pub settings: Vec<SettingRow>,
    /// The answer to the next `spawn`, `run` or `config_set`.
    pub refusal: Option<Error>,
    /// While there is a list, the daemon hangs, and what it is asked is put here.
    pub unanswered: Option<Vec<Purpose>>,
    /// Orders for pictures go among the effects, and are not answered.
    pub holds_pictures: bool,
    /// They play the daemons of the hosts after the first.
    pub other_hosts: Vec<Rig>,
    /// By operation. They come before the fixtures.
    answerers: HashMap<&'static str, Box<dyn FnMut(Request) -> Reply>>,
}

fn non_zero(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}

impl Rig {
    /// Not yet connected.
    pub fn new(options: Options, cols: u16, rows: u16) -> Self {
        let mut state = State::new(options, Size::new(cols, rows), fixtures::now());
        state.host.hello = fixtures::hello();
        Self {
            state,
            terminal: vt100::Parser::new(non_zero(rows), non_zero(cols), 0),
            painter: Painter::default(),
            painted: String::new(),
            drew: false,
            sent: Vec::new(),
            effects: Vec::new(),
            layout: Layout::default(),
            sessions: Vec::new(),
            session_text: SessionText::default(),
            graph: None,
            settings: fixtures::settings(),
            refusal: None,
            unanswered: None,
            holds_pictures: false,
            other_hosts: Vec::new(),
            answerers: HashMap::new(),
        }
    }

    pub fn first_run(cols: u16, rows: u16) -> Self {
        let mut rig = Self::new(fixtures::options(), cols, rows);
        rig.handle(Event::Connected);
        rig
    }

    /// With one shell, whose id is `s1`.
    pub fn shell(cols: u16, rows: u16) -> Self {
        let mut rig = Self::first_run(cols, rows);
        rig.press("c");
        rig.show("s1", &[Row::plain("$")]);
        rig.sent.clear();
        rig
    }

    pub fn handle(&mut self, event: Event) {
        self.handle_for(self.state.host.id, event);
    }

    pub fn handle_for(&mut self, host: HostId, event: Event) {
        let mut events = VecDeque::from([(host, event)]);
        while let Some((host, event)) = events.pop_front() {
            for (host, effect) in route(&mut self.state, host, event) {
                let answers = self.daemon(host).carry_out(effect);
                events.extend(answers.into_iter().map(|answer| (host, answer)));
            }
        }
        self.painted.clear();
        let measures = self.painter.paint(&self.state, &mut self.painted);
        self.drew = measures.is_some();
        self.terminal.process(self.painted.as_bytes());
        if let Some(measures) = measures {
            assert_eq!(update(&mut self.state, Event::Drawn(measures)), []);
        }
    }

    pub fn daemon(&mut self, host: HostId) -> &mut Self {
        match host {
            0 => self,
            _ => &mut self.other_hosts[host - 1],
        }
    }

    fn carry_out(&mut self, effect: Effect) -> VecDeque<Event> {
        let mut events = VecDeque::new();
        match effect {
            Effect::Ask(_, purpose) if let Some(list) = &mut self.unanswered => list.push(purpose),
            // An agent may take any time, so a test answers for it.
            Effect::Ask(request, Purpose::Prompt(_)) => self.sent.push(request),
            Effect::Ask(request, purpose) => {
                let reply = self.answer(request, &mut events);
                events.push_back(Event::Replied(purpose, reply));
            }
            Effect::Tell(request) | Effect::TellPainted(request) => {
                self.answer(request, &mut events).unwrap();
            }
            Effect::ReadAppearance(names) => {
                let theme = Ok(self.state.options.theme.clone());
                let read = Appearance { theme, ..fixtures::appearance(&names) };
                events.push_back(Event::AppearanceRead(read.into()))
            }
            Effect::Inspect(paths) => events.push_back(Event::Inspected(files::inspect(paths))),
            Effect::ReadFile { number, path, offset, length } => {
                events.push_back(Event::FileRead(number, files::read(&path, offset, length)))
            }
            Effect::Develop(order) if !self.holds_pictures => {
                events.push_back(Event::Developed(order.develop().map_err(|it| it.to_string())))
            }
            Effect::ReadTimeZone => {}
            other => self.effects.push(other),
        }
        events
    }

    /// Ends the link to the host on screen, as the runtime tells of it.
    pub fn drop_link(&mut self) {
        let lost = self.unanswered.take().unwrap_or_default();
        self.handle(Event::Disconnected);
        lost.into_iter().for_each(|purpose| self.handle(Event::Unanswered(purpose)));
    }

    pub fn wait(&mut self, milliseconds: i64) {
        self.handle(Event::Clock(self.state.now + SignedDuration::from_millis(milliseconds)));
    }

    /// Plays the daemon for one operation.
    pub fn on<O: Operation>(
        &mut self,
        mut answer: impl FnMut(O) -> Result<O::Reply, Error> + 'static,
    ) {
        let answerer = move |request: Request| Ok(fields_of(&answer(request.decode()?)?).unwrap());
        self.answerers.insert(O::DECLARATION.name, Box::new(answerer));
    }

    fn answer(&mut self, request: Request, events: &mut VecDeque<Event>) -> Reply {
        self.sent.push(request.clone());
        if let Some(answerer) = self.answerers.get_mut(request.name.as_str()) {
            return answerer(request);
        }
        let reply = match request.name.as_str() {
            "spawn" | "run" | "config_set" if let Some(refusal) = self.refusal.take() => {
                return Err(refusal);
            }
            "list" => fields_of(&Sessions { items: self.sessions.clone() }),
            "catalog" => fields_of(&fixtures::catalog()),
            "graph_list" => {
                fields_of(&Graphs { graphs: self.graph.iter().map(fixtures::summary).collect() })
            }
            "backlog_size" => {
                let specs = self.graph.iter().flat_map(|graph| &graph.state.specs);
                fields_of(&BacklogSize {
                    open: specs.filter(|it| !it.status.is_done()).count() as u32,
                })
            }
            "graph_templates" => fields_of(&Templates { templates: super::diagrams::outlines() }),
            "backlog_window" => fields_of(&Window::default()),
            "config_list" => fields_of(&SettingRows { items: self.settings.clone() }),
            "config_set" | "config_reset" => fields_of(&self.write_setting(request)),
            "sandbox_list" => fields_of(&serde_json::json!({"sandboxes": []})),
            "resumable_list" => Ok(fixtures::resumables()),
            "session_resume" => fields_of(&Spawned { id: request.decode::<Resume>()?.id }),
            "graph_get" => fields_of(&self.graph),
            "graph_watch" => {
                fields_of(&self.graph.clone().map(|it| WatchedGraph::new(it, Default::default())))
            }
            "layout_get" => fields_of(&self.layout),
            "layout_edit" => {
                self.layout.apply(request.decode::<EditLayout>()?.edit)?;
                events.push_back(Event::Pushed(Pushed::LayoutChanged {
                    layout: self.layout.clone(),
                }));
                fields_of(&self.layout)
            }
            "history" => fields_of(&self.session_text.history(&request.decode()?)),
            "locate" => fields_of(&self.session_text.locate(&request.decode()?)),
            "session_search" => fields_of(&self.session_text.search(&request.decode()?)),
            "spawn" => {
                let id = format!("s{}", self.sessions.len() + 1);
                let item = fixtures::session(&id, "zsh");
                self.sessions.push(item.clone());
                events.push_back(Event::Pushed(Pushed::SessionAdded { item }));
                fields_of(&Spawned { id })
            }
            _ => Ok(Default::default()),
        };
        Ok(reply.unwrap())
    }

    fn write_setting(&mut self, request: Request) -> SettingRow {
        let typed = request.clone().decode::<SetSetting>().ok().map(|set| set.value);
        let key = request.fields["key"].clone();
        let row = self.settings.iter_mut().find(|row| key == row.key).unwrap();
        (row.value, row.source) = match typed {
            Some(typed) => (serde_json::from_str(&typed).unwrap_or(typed.into()), Source::File),
            None => (row.default.clone(), Source::Default),
        };
        row.clone()
    }

    pub fn push(&mut self, event: Pushed) {
        self.handle(Event::Pushed(event));
    }

    pub fn press(&mut self, bytes: &str) {
        let mut parser = Parser::default();
        let mut parsed = parser.feed(bytes.as_bytes());
        parsed.inputs.extend(parser.expire().inputs);
        self.handle(Event::Typed(parsed));
    }

    pub fn click(&mut self, text: &str) {
        let (col, row) = self.find(text);
        self.press(&format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", col + 1, row + 1));
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.terminal = vt100::Parser::new(non_zero(rows), non_zero(cols), 0);
        self.painter.forget_contents();
        self.handle(Event::Resized(Size::new(cols, rows)));
    }

    /// An update that gives the session these rows, at its pane's size, with the cursor after them.
    pub fn screen_of(&self, id: &str, rows: &[Row]) -> ScreenUpdate {
        let size = self.state.terminals[id].attached.unwrap();
        let all = rows.iter().cloned().chain(std::iter::repeat(Row::default()));
        let mut update =
            ScreenUpdate { changed: (0..size.height).zip(all).collect(), ..Default::default() };
        (update.state.cols, update.state.rows) = (size.width, size.height);
        let cursor = &mut update.state.cursor;
        (cursor.row, cursor.col) = (rows.len() as u16 - 1, rows[rows.len() - 1].columns() as u16);
        cursor.visible = true;
        update
    }

    pub fn show(&mut self, id: &str, rows: &[Row]) {
        self.push(Pushed::Rows { id: id.into(), update: self.screen_of(id, rows) });
    }

    pub fn text(&self) -> String {
        let rows = self.terminal.screen().rows(0, self.state.size.width);
        rows.map(|row| format!("{}\n", row.trim_end())).collect()
    }

    /// Whether the words are on screen, even if they are wrapped.
    pub fn says(&self, words: &str) -> bool {
        self.text()
            .replace('│', " ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .contains(words)
    }

    /// The column and row of text on a line with no wide characters.
    pub fn find(&self, wanted: &str) -> (u16, u16) {
        let text = self.text();
        let found = text
            .lines()
            .zip(0..)
            .find_map(|(line, row)| Some((line[..line.find(wanted)?].chars().count() as u16, row)));
        found.unwrap_or_else(|| panic!("no {wanted:?} in:\n{text}"))
    }

    pub fn requests<O: Operation>(&self) -> Vec<O> {
        let named = self.sent.iter().filter(|request| request.name == O::DECLARATION.name);
        named.map(|request| request.clone().decode().unwrap()).collect()
    }

    /// What the session was sent, apart from changes of focus.
    pub fn inputs(&self, id: &str) -> Vec<Input> {
        let keys = self.requests::<SendKeys>().into_iter().filter(|keys| keys.id == id);
        keys.flat_map(|keys| keys.inputs)
            .filter(|input| !matches!(input, Input::Focus(_)))
            .collect()
    }
}
