//! Follows one terminal: who is in it, what they say, and what that makes its status.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use canopy_protocol::screen::Row;
use canopy_protocol::session::SessionStatus::{
    self, Blocked, Done, Failed, Idle, Unknown, Working,
};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::limit::{self, LimitWatch};
use super::machine::{Machine, Reading, Scene, Signal};
use super::menu::Menu;
use super::occupant;
use crate::config::Config;
use crate::harness::{Profile, StatusRules};
use crate::process::table;
use crate::terminal::Emulator;

/// A program that says nothing of itself is working until it has printed nothing for this long.
const QUIET: Duration = Duration::from_secs(2);
/// Output that follows a key this closely is its echo.
const ECHO: Duration = Duration::from_millis(300);
/// An input box may be missing for this long while the screen is drawn again.
const REDRAW: Duration = Duration::from_millis(300);
/// A screen may be this far behind the title that calls a turn over.
const LAG: Duration = Duration::from_secs(3);
const MOST_UNREAD_SIGNALS: usize = 64;
/// Enter, Ctrl+C and Ctrl+U: as bytes, in kitty's form, and in xterm's.
const EMPTYING_KEYS: [&str; 8] = [
    "\r",
    "\x03",
    "\x15",
    "\x1b[13u",
    "\x1b[99;5u",
    "\x1b[117;5u",
    "\x1b[27;5;99~",
    "\x1b[27;5;117~",
];

#[derive(Default)]
pub struct Tracker {
    /// The agent in the terminal, if there is one.
    pub agent: Option<Arc<Profile>>,
    /// The foreground process group.
    pub group: Option<Pid>,
    /// How often the agent has shown that a turn began, and that one ended.
    pub stirs: u64,
    pub turns_ended: u64,
    pub turn_ended_at: Option<jiff::Timestamp>,
    /// When a person last typed, and whether that may have left a draft.
    pub last_key: Option<(Instant, bool)>,
    /// A resumed agent has shown its conversation.
    pub has_loaded: bool,
    pub(super) limit_watch: LimitWatch,
    is_launched: bool,
    at_shell_prompt: bool,
    machine: Machine,
    unread: VecDeque<Signal>,
    has_finished: bool,
    printed_at: Option<Instant>,
    doubted_at: Option<Instant>,
    lags_since: Option<Instant>,
}

/// What a tracker cannot find out again by looking.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recollection {
    agent: Option<String>,
    group: Option<i32>,
    stirs: u64,
    turns_ended: u64,
    may_hold_draft: bool,
    has_loaded: bool,
    outlived_limit: Option<String>,
    machine: Machine,
    unread: VecDeque<Signal>,
    has_finished: bool,
    is_printing: bool,
}

pub struct Finding {
    /// `None` leaves the status as it was.
    pub reading: Option<Reading>,
    /// A turn has just ended by itself.
    pub finished: bool,
    /// When the status may change with no more output.
    pub stale_at: Option<Instant>,
}

impl Tracker {
    /// For a terminal that holds this agent from start to end.
    pub fn launched(agent: Arc<Profile>, pid: Option<Pid>) -> Self {
        Self { agent: Some(agent), group: pid, is_launched: true, ..Self::default() }
    }

    pub fn recollection(&self) -> Recollection {
        Recollection {
            agent: self.agent.as_ref().map(|agent| agent.name.clone()),
            group: self.group.map(Pid::as_raw_pid),
            stirs: self.stirs,
            turns_ended: self.turns_ended,
            may_hold_draft: self.last_key.is_some_and(|(_, drafts)| drafts),
            has_loaded: self.has_loaded,
            outlived_limit: self.limit_watch.outlived.clone(),
            machine: self.machine.clone(),
            unread: self.unread.clone(),
            has_finished: self.has_finished,
            is_printing: self.printed_at.is_some_and(|at| at.elapsed() < QUIET),
        }
    }

    pub fn take_on(&mut self, past: Recollection, config: &Config) {
        if !self.is_launched {
            let known = occupant::known_profiles(config);
            self.agent = known.iter().find(|it| Some(&it.name) == past.agent.as_ref()).cloned();
            self.group = past.group.and_then(Pid::from_raw);
        }
        (self.stirs, self.turns_ended) = (past.stirs, past.turns_ended);
        (self.has_loaded, self.has_finished) = (past.has_loaded, past.has_finished);
        (self.machine, self.unread) = (past.machine, past.unread);
        self.last_key = past.may_hold_draft.then(|| (Instant::now(), true));
        self.printed_at = past.is_printing.then(Instant::now);
        self.limit_watch.outlived = past.outlived_limit;
    }

    /// The foreground process group, unless a shell waits at its prompt.
    pub fn command_group(&self) -> Option<Pid> {
        self.group.filter(|_| !self.at_shell_prompt)
    }

    /// Only keeps it for the next look, since this is on the path of output.
    pub fn hear(&mut self, signal: Signal) {
        if self.unread.len() == MOST_UNREAD_SIGNALS {
            let is_title = |signal: &Signal| matches!(signal, Signal::Title(_));
            self.unread.remove(self.unread.iter().position(is_title).unwrap_or(0));
        }
        self.unread.push_back(signal);
    }

    pub fn note_keys(&mut self, bytes: &[u8]) {
        let empties = EMPTYING_KEYS.iter().any(|key| bytes.ends_with(key.as_bytes()));
        self.last_key = Some((Instant::now(), !empties));
    }

    pub fn note_output(&mut self, at: Instant) {
        if self.last_key.is_none_or(|(key, _)| at >= key + ECHO) {
            self.printed_at = Some(at);
        }
    }

    /// Enter was pressed so lately that what it starts may not show yet.
    pub fn has_unseen_enter(&self) -> bool {
        self.enter_shows_at(Instant::now()).is_some()
    }

    pub fn enter_shows_at(&self, now: Instant) -> Option<Instant> {
        self.last_key.filter(|(_, drafts)| !drafts).map(|(at, _)| at + ECHO).filter(|at| *at > now)
    }

    pub fn has_spoken(&self) -> bool {
        self.machine.said().is_some()
    }

    pub fn expect_turn(&mut self) {
        self.machine.expect_turn();
    }

    /// `own_shell` is the session's first process, if that is the user's shell.
    pub fn identify(
        &mut self,
        foreground: impl FnOnce() -> Option<Pid>,
        own_shell: Option<Pid>,
        known: &[Arc<Profile>],
    ) {
        if self.is_launched {
            return;
        }
        let group = foreground();
        if group != self.group {
            (self.group, self.agent, self.machine) = (group, None, Machine::default());
            (self.has_finished, self.limit_watch) = Default::default();
        }
        // A process may yet become an agent, by `exec`.
        let Some(group) = group.filter(|_| self.agent.is_none()) else { return };
        let command = table::command_line(group);
        self.agent = occupant::agent_of(&command, known);
        self.at_shell_prompt = self.agent.is_none()
            && (Some(group) == own_shell || occupant::is_interactive_shell(&command));
        if self.at_shell_prompt {
            self.unread.clear();
        } else if self.agent.is_none() && !self.unread.is_empty() {
            // A report's name also tells an agent that runs elsewhere, as over SSH.
            let app = self.unread.iter().find_map(Signal::app);
            let named = known.iter().find(|it| app.is_some() && it.status.app.as_deref() == app);
            self.agent = named.cloned().or_else(|| occupant::agent_in(group, known));
        }
    }

    pub fn find(&mut self, emulator: &mut Emulator, now: Instant) -> Finding {
        if self.at_shell_prompt {
            return Finding { reading: Some(Idle.into()), finished: false, stale_at: None };
        }
        self.unread.extend(self.shown(emulator).map(Signal::Shown));
        let (early_titles, believed_at) = self.take_early_titles(emulator, now).unzip();
        self.read_signals();
        self.unread = early_titles.unwrap_or_default();
        self.check_end(emulator);
        let quiet_at = self.printed_at.map(|at| at + QUIET).filter(|at| *at > now);
        let reading = self.machine.reading(|| self.scene(emulator), quiet_at.is_some());
        if !self.has_spoken() {
            return Finding { reading: Some(reading), finished: false, stale_at: quiet_at };
        }
        if reading.status == Unknown {
            let sure_at = *self.doubted_at.get_or_insert(now) + REDRAW;
            let stale_at = Some(sure_at).filter(|at| *at > now);
            return Finding {
                reading: stale_at.is_none().then_some(reading),
                finished: false,
                stale_at,
            };
        }
        self.doubted_at = None;
        let finished = std::mem::take(&mut self.has_finished) && is_at_rest(reading.status);
        Finding { reading: Some(reading), finished, stale_at: believed_at }
    }

    /// The status of an agent that tells it by its screen alone.
    fn shown(&self, emulator: &mut Emulator) -> Option<Reading> {
        let rules = &self.agent.as_ref().filter(|it| it.status.is_on_screen())?.status;
        let is_busy = rules.looks_busy(emulator.screen());
        match self.scene(emulator) {
            Scene::Dialog(ask) => Some(Reading::new(Blocked, Some(&ask))),
            _ if is_busy => Some(Working.into()),
            Scene::InputBox(_) | Scene::Undescribed => Some(Idle.into()),
            // A dialog that has gone blocks no more, and any other screen may be a redraw.
            Scene::Other => {
                self.machine.said().filter(|it| it.status == Blocked).map(|_| Unknown.into())
            }
        }
    }

    /// The titles that call a turn over before the screen shows how, and when to believe them anyway.
    fn take_early_titles(
        &mut self,
        emulator: &mut Emulator,
        now: Instant,
    ) -> Option<(VecDeque<Signal>, Instant)> {
        let since = self.lags_since.take().unwrap_or(now);
        let rules = &self.agent.as_ref()?.status;
        let is_rest =
            |it: &&Signal| matches!(it, Signal::Title(it) if rules.of_title(it) == Some(Idle));
        let count = self.unread.iter().rev().take_while(is_rest).count();
        if count == 0 || now >= since + LAG || !rules.looks_unfinished(|| last_turn(emulator)) {
            return None;
        }
        self.lags_since = Some(since);
        Some((self.unread.split_off(self.unread.len() - count), since + LAG))
    }

    /// A title and a busy mark look the same however a turn ended, so the screen is asked.
    fn check_end(&mut self, emulator: &mut Emulator) {
        let Some(rules) = self.agent.as_ref().map(|agent| &agent.status) else { return };
        if !rules.tells_ends_apart() || !self.machine.presumes_done() {
            return;
        }
        if let Some((status, cause)) = rules.bad_end(&last_turn(emulator)) {
            self.has_finished &= status == Failed;
            self.machine.correct_end(Reading::new(status, cause.as_deref()));
        }
    }

    fn read_signals(&mut self) {
        let no_rules = StatusRules::default();
        let rules = self.agent.as_ref().map_or(&no_rules, |agent| &agent.status);
        let said = |machine: &Machine| machine.said().map(|reading| reading.status);
        for signal in self.unread.drain(..) {
            let before = said(&self.machine);
            self.machine.hear(signal, rules);
            let Some(after) = said(&self.machine).filter(|after| Some(*after) != before) else {
                continue;
            };
            let finishes = matches!(after, Done | Failed);
            let is_interrupted = after == Idle && matches!(before, Some(Working | Blocked));
            self.stirs += u64::from(!matches!(after, Idle | Unknown));
            if finishes || is_interrupted {
                self.turns_ended += 1;
                self.turn_ended_at = Some(jiff::Timestamp::now());
            }
            self.has_finished |= finishes;
            self.limit_watch.has_begun_turn |= after == Working;
        }
    }

    /// No prompt is typed into a limit's menu, where Enter could buy something.
    pub fn scene(&self, emulator: &mut Emulator) -> Scene {
        match self.described_scene(emulator) {
            Scene::Other | Scene::Undescribed if self.limit_menu(emulator).is_some() => {
                Scene::Dialog("choose what to do at its usage limit".into())
            }
            scene => scene,
        }
    }

    pub fn limit_menu(&self, emulator: &mut Emulator) -> Option<Menu> {
        let is_unknown =
            matches!(self.described_scene(emulator), Scene::Other | Scene::Undescribed);
        (is_unknown && self.agent.is_some()).then(|| Menu::find(&limit::screen(emulator)))?
    }

    fn described_scene(&self, emulator: &mut Emulator) -> Scene {
        let Some(agent) = &self.agent else { return Scene::Undescribed };
        let state = emulator.state();
        let rows: Vec<_> = emulator.screen().collect();
        let (row, column) = (state.cursor.row.into(), state.cursor.col.into());
        let draft = agent.input_box.as_ref().map(|it| it.draft(&rows, row, column));
        match draft {
            Some(Some(draft)) => Scene::InputBox(draft),
            Some(None) => agent.status.dialog(&rows).map_or(Scene::Other, Scene::Dialog),
            None => agent.status.dialog(&rows).map_or(Scene::Undescribed, Scene::Dialog),
        }
    }
}

/// The rows between the last prompt and the cursor.
fn last_turn(emulator: &mut Emulator) -> Vec<&Row> {
    let cursor = emulator.state().cursor.row.into();
    let mut above = Vec::from_iter(emulator.screen().take(cursor));
    let prompt = above.iter().rposition(|row| limit::is_echo(row.text.trim_start()));
    above.split_off(prompt.map_or(0, |row| row + 1))
}

pub fn is_at_rest(status: SessionStatus) -> bool {
    matches!(status, Idle | Done | Failed)
}
