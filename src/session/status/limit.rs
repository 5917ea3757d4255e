//! The usage limit that an agent in a terminal has hit, from its report or from its screen.

use canopy_protocol::screen::Row;
use canopy_protocol::session::{Limit, Session, SessionStatus};
use jiff::ZonedDateTime;

use super::machine::Scene;
use super::menu::Menu;
use super::tracker::Tracker;
use crate::harness::is_frame;
use crate::harness::limit::{self, Trouble, TroubleKind};
use crate::terminal::Emulator;

/// How many of the last filled lines may hold the message: above an input box, and with a menu.
const LAST_LINES: usize = 6;
const LAST_LINES_WITH_MENU: usize = 16;
/// What agents put before a person's prompt when they show it again.
const ECHOES: [&str; 3] = ["❯ ", "› ", "> "];

#[derive(Default)]
pub struct LimitWatch {
    /// Since the last look, which a short turn may fit in whole.
    pub has_begun_turn: bool,
    /// What was last read, so that a key's echo costs no reading.
    read: String,
    /// A limit that a turn has followed, and that may still be on the screen.
    pub outlived: Option<String>,
}

/// The text of each row, without the frame around it.
fn unframed(rows: &[&Row]) -> Vec<String> {
    let mut lines: Vec<_> = rows.iter().map(|row| row.text.trim_matches(is_frame).into()).collect();
    // A row that the terminal wrapped may end within a word.
    for at in (1..rows.len()).rev().filter(|at| rows[at - 1].wrapped) {
        let rest: String = std::mem::take(&mut lines[at]);
        let gap = rows[at - 1].text.ends_with(' ') || rows[at].text.starts_with(' ');
        lines[at - 1] += &format!("{}{rest}", if gap { " " } else { "" });
    }
    lines
}

/// A limit lasts until the agent takes another turn, or leaves.
pub fn update(item: &mut Session, tracker: &mut Tracker, emulator: &mut Emulator) {
    let Some(agent) = tracker.agent.clone() else { return item.limit = None };
    let cursor = usize::from(emulator.state().cursor.row);
    let lines = screen(emulator);
    let (above, rest) = lines.split_at(cursor.min(lines.len()));
    let footer = rest.get(1..).unwrap_or_default().join("\n");
    let resumes_itself = agent.status.resumes_itself(&footer);
    let is_working = item.status == SessionStatus::Working && !resumes_itself;
    let (has_spoken, watch) = (tracker.has_spoken(), &mut tracker.limit_watch);
    if std::mem::take(&mut watch.has_begun_turn) || (is_working && has_spoken) {
        watch.read.clear();
        watch.outlived = item.limit.take().map(|limit| limit.message).or(watch.outlived.take());
    }
    if is_working {
        return;
    }
    let (said, follows_prompt) = match tracker.scene(emulator) {
        Scene::InputBox(_) => last_words(above, LAST_LINES),
        Scene::Undescribed => last_words(&lines, LAST_LINES),
        Scene::Dialog(_) | Scene::Other => last_words(&lines, LAST_LINES_WITH_MENU),
    };
    let has_failed = item.status == SessionStatus::Failed;
    let reported = item.detail.as_deref().filter(|_| has_failed).unwrap_or_default();
    let footer = if resumes_itself { footer.as_str() } else { "" };
    let watch = &mut tracker.limit_watch;
    let seen = format!("{has_failed}{reported}{said}{footer}");
    if std::mem::replace(&mut watch.read, seen) == watch.read {
        return;
    }
    let is_news = |trouble: &Trouble| {
        has_failed || follows_prompt || watch.outlived.as_ref() != Some(&trouble.message)
    };
    let found = read(reported, &said, footer, &ZonedDateTime::now()).filter(is_news);
    match (found, &mut item.limit) {
        // Read again later, `in 2 hours` would be another time.
        (Some(new), Some(old)) if new.message == old.message || old.resumes_itself => {
            old.resumes_itself = resumes_itself;
        }
        (Some(Trouble { resets_at, message, .. }), limit) => {
            *limit = Some(Limit { message, resets_at, resumes_itself });
        }
        // A screen that could not be restored is empty until the agent draws it again.
        (None, Some(_)) if lines.iter().all(String::is_empty) => {}
        (None, Some(old)) if has_spoken || agent.status.reports() => {
            old.resumes_itself = resumes_itself;
        }
        (None, limit) => *limit = None,
    }
}

pub fn screen(emulator: &mut Emulator) -> Vec<String> {
    unframed(&emulator.screen().collect::<Vec<_>>())
}

pub fn is_echo(line: &str) -> bool {
    ECHOES.iter().any(|mark| line.starts_with(mark))
}

/// The end of what the agent has shown since the last prompt, and whether that prompt is in view.
fn last_words(lines: &[String], count: usize) -> (String, bool) {
    let menu = Menu::find(lines).map(|menu| menu.top);
    let echo = lines[..menu.unwrap_or(lines.len())].iter().rposition(|line| is_echo(line));
    let since = &lines[echo.map_or(0, |echo| echo + 1)..];
    let mut filled = since.iter().enumerate().rev().filter(|(_, line)| !line.is_empty());
    let first = filled.nth(count - 1).map_or(0, |(at, _)| at);
    (since[first..].join("\n"), echo.is_some())
}

/// The first telling that gives a time, or else the first.
fn read(reported: &str, said: &str, footer: &str, now: &ZonedDateTime) -> Option<Trouble> {
    let paragraphs = said.split("\n\n").filter_map(|paragraph| limit::read(paragraph, now));
    let all = limit::read_error(reported, now).into_iter().chain(paragraphs);
    // A rate limit that the agent is retrying passes before anyone could act on it.
    let retried = limit::read_error(footer, now).filter(|it| it.kind != TroubleKind::Retry);
    let is_limit = |it: &Trouble| !matches!(it.kind, TroubleKind::Network | TroubleKind::Login);
    let mut first = all.chain(retried).filter(is_limit).min_by_key(|it| it.resets_at.is_none())?;
    // A dialog may give the time in a paragraph of its own.
    first.resets_at = first.resets_at.or_else(|| limit::read(said, now)?.resets_at);
    Some(first)
}
