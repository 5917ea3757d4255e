//! How each thing's state is shown: always a glyph as well as a colour.

use canopy_protocol::graph::{GraphStatus, GraphSummary, Halt, RunStatus, RunSummary, SpecStatus};
use canopy_protocol::layout::View;
use canopy_protocol::session::{Session, SessionKind, SessionStatus};
use jiff::{SignedDuration, Timestamp};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::{backlog, diff, graph_editor, inbox, panel, report, roster, shelf, thread};
use crate::state::State;
use crate::state::attention::Need;
use crate::state::graph::flight::{Hold, title_of};
use crate::state::graph::left_after_ending;
use crate::text::counted;
use crate::theme::Role;
use crate::when;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mark {
    pub glyph: &'static str,
    pub role: Role,
}

pub const WORKING: Mark = Mark { glyph: "●", role: Role::Working };
pub const IDLE: Mark = Mark { glyph: "○", role: Role::Muted };
pub const NEEDS_YOU: Mark = Mark { glyph: "◆", role: Role::Attention };
pub const DONE: Mark = Mark { glyph: "✓", role: Role::Done };
pub const FAILED: Mark = Mark { glyph: "✗", role: Role::Failed };
pub const WAITING: Mark = Mark { glyph: "◔", role: Role::Muted };
pub const PAUSED: Mark = Mark { glyph: "‖", role: Role::Text };
pub const PENDING: Mark = Mark { glyph: "·", role: Role::Muted };
pub const TAKEN_OVER: Mark = Mark { glyph: "◇", role: Role::Attention };
pub const OFFERED: Mark = Mark { glyph: "↻", ..IDLE };
const LIMITED: Mark = Mark { role: Role::Attention, ..WAITING };
const UNKNOWN: Mark = Mark { glyph: "?", role: Role::Muted };

pub fn of_need(need: Need) -> Mark {
    match need {
        Need::Blocked => NEEDS_YOU,
        Need::Failed => FAILED,
        Need::Finished => DONE,
    }
}

pub fn of_run(run: &RunSummary) -> Mark {
    match run.halt {
        Some(Halt::Blocked) => NEEDS_YOU,
        Some(Halt::Limit) => WAITING,
        _ => of_run_status(run.status),
    }
}

pub fn of_hold(hold: Hold) -> (Mark, &'static str) {
    match hold {
        Hold::TakenOver => (TAKEN_OVER, "taken over"),
        Hold::Blocked => (NEEDS_YOU, "blocked"),
        Hold::Asking => (NEEDS_YOU, "asks you"),
        Hold::Paused => (PAUSED, "paused"),
        Hold::Waiting(_) => (WAITING, "waiting"),
    }
}

pub fn of_run_status(status: RunStatus) -> Mark {
    match status {
        RunStatus::Running => WORKING,
        RunStatus::Waiting => WAITING,
        RunStatus::Pass => DONE,
        RunStatus::Fail | RunStatus::Error => FAILED,
        RunStatus::Interrupted => PAUSED,
    }
}

pub fn of_spec(status: SpecStatus) -> Mark {
    match status {
        SpecStatus::Pending => PENDING,
        SpecStatus::Running => WORKING,
        SpecStatus::Completed => DONE,
        SpecStatus::Failed => FAILED,
        SpecStatus::Skipped => Mark { glyph: "-", ..IDLE },
        SpecStatus::Interrupted => PAUSED,
    }
}

/// A session or a graph, as lists, tabs and pane titles show it.
pub struct Label<'a> {
    pub mark: Mark,
    pub name: &'a str,
    /// What it is, or how far it has come.
    pub detail: String,
    /// The same, for the sidebar's few columns.
    pub brief: String,
    /// Its state in words, if that is worth saying.
    pub condition: String,
    /// What it is doing, or what it shows, for after the name in its pane's title.
    pub about: Option<String>,
}

impl<'a> Label<'a> {
    pub fn of(state: &'a State, view: &View) -> Option<Self> {
        match view {
            View::Empty => None,
            View::Terminal(id) => state.session(id).map(|it| Self::of_session(state, it)),
            View::Graph(id) => state.graph(id).map(|it| Self::of_graph(state, it)),
            View::Thread(id) => Some(thread::label(state, id)),
            View::Panel(id) => Some(panel::label(state, id)),
            View::Backlog(id) => Some(backlog::label(state, id)),
            View::Background => Some(super::background::label(state)),
            View::Roster => Some(roster::label(state)),
            View::Metrics => Some(Self::named("metrics")),
            View::Missions => Some(super::missions::label(state)),
            View::Shelf => Some(shelf::label(state)),
            View::Rag => Some(super::rag::label(state)),
            View::Browser => Some(super::browser::label(state)),
            View::Remote => Some(super::remote::label(state)),
            View::Inbox => Some(inbox::label(state)),
            View::Report(id) => Some(report::label(state, id)),
            View::Diff(id) => Some(diff::label(state, id)),
            View::GraphEditor(id) => Some(graph_editor::label(state, id)),
        }
    }

    /// Of a view that has no state of its own to show.
    pub fn named(name: &'a str) -> Self {
        let [detail, brief, condition] = Default::default();
        Self { mark: Mark { glyph: "≡", ..IDLE }, name, detail, brief, condition, about: None }
    }

    pub fn about(&self) -> Option<&str> {
        self.about.as_deref().filter(|about| !about.is_empty() && *about != self.name)
    }

    fn of_session(state: &State, session: &'a Session) -> Self {
        let (mark, condition) = match (session.exit_code, Need::of_session(session)) {
            (Some(_), _) if session.offer.is_some() => (OFFERED, "not running".into()),
            (Some(code), _) => (if code == 0 { DONE } else { FAILED }, format!("exit {code}")),
            _ if state.asks(&session.id) => (NEEDS_YOU, "needs you".into()),
            _ if let Some(limit) = &session.limit => {
                let goes_on =
                    session.continues_at.or(limit.resets_at.filter(|_| limit.resumes_itself));
                let time = |at| when::brief(at, state.now, &state.zone);
                match (goes_on, limit.resets_at) {
                    (Some(at), _) => (WAITING, format!("goes on {}", time(at))),
                    (None, Some(at)) => (LIMITED, format!("resets {}", time(at))),
                    (None, None) => (LIMITED, "limit".into()),
                }
            }
            (_, Some(need @ Need::Blocked)) => (of_need(need), "needs you".into()),
            (_, Some(need @ Need::Failed)) => (of_need(need), "failed".into()),
            (_, Some(need @ Need::Finished)) => (of_need(need), "done".into()),
            (_, None) => match session.status {
                SessionStatus::Done => (DONE, "done".into()),
                SessionStatus::Failed => (FAILED, "failed".into()),
                SessionStatus::Working => (WORKING, String::new()),
                SessionStatus::Unknown if session.kind == SessionKind::Agent => {
                    (UNKNOWN, String::new())
                }
                _ => (IDLE, String::new()),
            },
        };
        let (mut brief, mut detail) = (String::new(), String::new());
        let is_told = session.limit.is_some() && session.continues_at.is_some();
        let prompts = session.waiting_prompts.saturating_sub(is_told.into());
        let counts = [
            (prompts, WAITING.glyph, "waiting prompt"),
            (session.background_jobs, "&", "background job"),
        ];
        for (count, sign, noun) in counts.into_iter().filter(|(count, ..)| *count > 0) {
            brief += &format!("{sign}{count} ");
            detail += &format!("{} · ", counted(count as usize, noun));
        }
        if let Some(changes) = session.changes.filter(|changes| changes.files > 0) {
            let files = counted(changes.files as usize, "file");
            detail += &format!("{files} +{} -{} · ", changes.added, changes.removed);
        }
        let cli = if session.cli == session.name { "" } else { &session.cli };
        let brief = if session.limit.is_some() {
            condition.clone()
        } else {
            (brief + cli).trim_end().into()
        };
        let detail = (detail + cli).trim_end_matches(" · ").into();
        let why = session.detail.clone().filter(|_| mark == OFFERED);
        let about = why.or_else(|| session.title.clone());
        Self { mark, name: &session.name, detail, brief, condition, about }
    }

    fn of_graph(state: &State, graph: &'a GraphSummary) -> Self {
        let mut brief = format!("{}/{}", graph.completed(), graph.total);
        let detail = graph.spend.cost().map_or(brief.clone(), |cost| format!("{brief} · {cost}"));
        let about = match state.graph_views.get(&graph.id).filter(|view| view.watched) {
            Some(view) => view.spec().map(title_of),
            None => graph.current_spec.clone(),
        };
        let (mark, condition) = match graph.status {
            _ if graph.taken_over > 0 && !graph.blocked => (TAKEN_OVER, "taken over".into()),
            _ if let Some(left) = left_after_ending(graph) => match left {
                0 => (FAILED, format!("{} parked", graph.parked)),
                _ => (PAUSED, format!("stopped, {left} to do")),
            },
            GraphStatus::Failed => (FAILED, "failed".into()),
            _ if graph.blocked => (NEEDS_YOU, "blocked".into()),
            _ if graph.awaits_answer => (NEEDS_YOU, "asks you".into()),
            GraphStatus::Running if let Some(waiting) = &graph.waiting => {
                brief = format!("until {}", when::brief(waiting.until, state.now, &state.zone));
                (WAITING, format!("waits {brief}"))
            }
            GraphStatus::Running => (WORKING, String::new()),
            GraphStatus::Completed => (DONE, "done".into()),
            GraphStatus::Paused => (PAUSED, "paused".into()),
            GraphStatus::Draft => (IDLE, "draft".into()),
        };
        Self { mark, name: &graph.name, brief, detail, condition, about }
    }
}

impl Canvas<'_> {
    /// The glyph and a space.
    pub fn mark(&self, mark: Mark) -> Span<'static> {
        self.span(mark.role, format!("{} ", mark.glyph))
    }

    /// The glyph between two margins, picked out if it is the selected one of a strip.
    pub fn mark_among(&self, mark: Mark, margin: &str, is_selected: bool) -> Span<'static> {
        let glyph = self.span(mark.role, format!("{margin}{}{margin}", mark.glyph));
        match is_selected {
            true => Span::styled(glyph.content, self.style(Role::Selection).patch(glyph.style)),
            false => glyph,
        }
    }

    /// The first column of a row in a list.
    pub fn cursor_bar(&self, is_selected: bool) -> Span<'static> {
        self.span(Role::Accent, if is_selected { "▎" } else { " " })
    }

    /// Text that hangs from a mark.
    pub fn marked(&self, mark: Mark, role: Role, text: &str, width: u16) -> Vec<Line<'static>> {
        let mut lines = self.paragraphs(role, text, width.saturating_sub(2));
        for (index, line) in lines.iter_mut().enumerate() {
            line.spans.insert(0, if index == 0 { self.mark(mark) } else { Span::raw("  ") });
        }
        lines
    }

    /// Puts the glyph of a tab's most pressing need after its name.
    pub fn marked_tab(
        &self,
        mut tab: Line<'static>,
        need: Option<Need>,
        current: bool,
    ) -> Line<'static> {
        let role = |mark: Mark| if current { Role::Badge } else { mark.role };
        tab.extend(need.map(of_need).map(|mark| self.mark(Mark { role: role(mark), ..mark })));
        tab
    }

    /// Notes when what is on screen will be out of date.
    pub fn outdate_at(&mut self, times: impl IntoIterator<Item = Timestamp>) {
        let stale_at = &mut self.frame.measures.stale_at;
        *stale_at = times.into_iter().chain(*stale_at).min();
    }

    /// `now`, `5m`, `3h` or `2d`. Notes when that will change.
    pub fn age(&mut self, start: Timestamp) -> String {
        let (age, changes_at) = when::age(start, self.state.now);
        self.outdate_at(changes_at);
        age
    }

    /// How long something took, or has taken so far; in that case, notes when the text will change.
    pub fn elapsed(&mut self, (start, end): (Timestamp, Option<Timestamp>)) -> String {
        let seconds = end.unwrap_or(self.state.now).duration_since(start).as_secs().max(0);
        if end.is_none() {
            let next = if seconds < 60 { seconds + 1 } else { (seconds / 60 + 1) * 60 };
            self.outdate_at(start.checked_add(SignedDuration::from_secs(next)));
        }
        match seconds {
            ..60 => format!("{seconds}s"),
            60..3600 => format!("{}m", seconds / 60),
            _ => format!("{}h{:02}", seconds / 3600, seconds / 60 % 60),
        }
    }
}
