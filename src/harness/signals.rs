//! The parts of a profile that say how to read a running agent: its status and its input box.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use canopy_protocol::screen::{Attributes, Row, Style};
use canopy_protocol::session::SessionStatus;
use regex::Regex;
use serde::Deserialize;
use unicode_width::UnicodeWidthStr;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StatusRules {
    /// What it calls itself in OSC 7501.
    pub app: Option<String>,
    /// The message of a `working` report that only means that commands are left running.
    only_jobs: Option<Pattern>,
    /// Below the cursor, says that it will go on by itself after a usage limit.
    resumes_itself: Option<Pattern>,
    /// Shows that a resumed conversation is loaded, for an agent that takes prompts before then.
    loaded: Option<Pattern>,
    /// On the screen while it works, for an agent that tells of its turns in no other way.
    busy: Option<Pattern>,
    /// What it shows of a turn that failed, where its title does not tell. The first group is why.
    failed: Option<Pattern>,
    /// The same for a turn that a person has stopped.
    interrupted: Option<Pattern>,
    /// Shows that the end of a turn is not drawn yet, for an agent whose title may run ahead.
    unfinished: Option<Pattern>,
    title: BTreeMap<SessionStatus, Pattern>,
    /// What it asks of a person, and the screen that asks it.
    dialogs: BTreeMap<String, Pattern>,
}

impl StatusRules {
    /// Whether the agent tells of its turns at all.
    pub fn reports(&self) -> bool {
        self.app.is_some() || !self.title.is_empty() || self.busy.is_some()
    }

    pub fn means_only_jobs(&self, message: &str) -> bool {
        self.only_jobs.as_ref().is_some_and(|pattern| pattern.is_match(message))
    }

    pub fn resumes_itself(&self, footer: &str) -> bool {
        self.resumes_itself.as_ref().is_some_and(|pattern| pattern.is_match(footer))
    }

    pub fn has_loaded(&self, screen: impl FnOnce() -> String) -> bool {
        self.loaded.as_ref().is_none_or(|pattern| pattern.is_match(&screen()))
    }

    pub fn looks_busy<'a>(&self, rows: impl Iterator<Item = &'a Row>) -> bool {
        self.busy.as_ref().is_some_and(|pattern| pattern.is_match(&text_of(rows)))
    }

    /// Whether its screen tells its status, in place of its title.
    pub fn is_on_screen(&self) -> bool {
        self.busy.is_some()
    }

    pub fn tells_ends_apart(&self) -> bool {
        self.failed.is_some() || self.interrupted.is_some()
    }

    pub fn looks_unfinished<'a>(&self, rows: impl FnOnce() -> Vec<&'a Row>) -> bool {
        self.unfinished.as_ref().is_some_and(|it| it.is_match(&text_of(rows().into_iter())))
    }

    /// The status and its cause, if the rows since a turn's prompt show that it did not end well.
    pub fn bad_end(&self, rows: &[&Row]) -> Option<(SessionStatus, Option<String>)> {
        let shown = text_of(rows.iter().copied());
        if let Some(found) = self.failed.as_ref().and_then(|pattern| pattern.captures(&shown)) {
            return Some((SessionStatus::Failed, found.get(1).map(|it| one_line(it.as_str()))));
        }
        self.interrupted.as_ref()?.is_match(&shown).then_some((SessionStatus::Idle, None))
    }

    pub fn of_title(&self, title: &str) -> Option<SessionStatus> {
        self.title.iter().find(|(_, pattern)| pattern.is_match(title)).map(|(status, _)| *status)
    }

    pub fn dialog(&self, rows: &[&Row]) -> Option<String> {
        let screen = text_of(rows.iter().copied());
        let shown = self.dialogs.iter().find(|(_, pattern)| pattern.is_match(&screen));
        shown.map(|(ask, _)| ask.clone())
    }
}

/// Without the frame or the scrollbar that ends each row.
fn one_line(rows: &str) -> String {
    let words = rows.split(is_frame).filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ")
}

pub fn is_frame(letter: char) -> bool {
    letter.is_whitespace() || ('─'..='▟').contains(&letter)
}

fn text_of<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    rows.map(|row| &*row.text).collect::<Vec<_>>().join("\n")
}

/// The rows around the cursor, between two edges. A dialog takes the cursor out of them.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputBox {
    top: Pattern,
    /// What it matches also gives the box's columns.
    bottom: Pattern,
    /// In some terminals it has no edges, and is rows of one background colour instead.
    #[serde(default)]
    shaded: bool,
    /// Characters that it scatters over the box for show, which read as blanks.
    ornaments: Option<Pattern>,
    /// Its hints are not dim. They are coloured, and begin at the cursor.
    #[serde(default)]
    coloured_hints: bool,
    /// Matches the rows between the edges. Its first group is what has been typed.
    text: Pattern,
    /// It takes one even if this daemon was not there to see it asked for.
    #[serde(default)]
    pub bracketed_paste: bool,
    /// As the agent starts, it shows before a dialog that then takes its place.
    #[serde(default)]
    pub shows_early: bool,
}

impl InputBox {
    /// What has been typed, or `None` if the cursor is in no such box.
    pub fn draft(&self, rows: &[&Row], cursor_row: usize, cursor_column: usize) -> Option<String> {
        let shaded = self.shaded.then(|| shaded_around(rows, cursor_row)).flatten();
        let (inside, columns) = shaded.or_else(|| self.edged_around(rows, cursor_row))?;
        let colour_hints_from = |index: usize| match index.cmp(&cursor_row) {
            Ordering::Equal if self.coloured_hints => cursor_column,
            Ordering::Greater if self.coloured_hints => 0,
            _ => usize::MAX,
        };
        let typed = |index| crop(rows[index], &columns, Some(colour_hints_from(index)));
        let inside: Vec<_> = inside.map(typed).collect();
        let inside = self.plain(&inside.join("\n"));
        let typed = self.text.captures(&inside)?.get(1).map_or("", |group| group.as_str());
        let is_frame = |it: char| it.is_whitespace() || ('─'..='╿').contains(&it);
        Some(typed.trim_matches(is_frame).into())
    }

    fn plain(&self, text: &str) -> String {
        let ornaments = self.ornaments.as_ref().and_then(Pattern::regex);
        ornaments.map_or(text.into(), |ornaments| ornaments.replace_all(text, " ").into())
    }

    fn edged_around(&self, rows: &[&Row], cursor_row: usize) -> Option<Area> {
        let mut below = rows.iter().enumerate().skip(cursor_row + 1);
        let (bottom, columns) = below.find_map(|(index, row)| {
            let edge = self.bottom.find(&row.text)?;
            Some((index, row.text[..edge.start()].width()..row.text[..edge.end()].width()))
        })?;
        let is_top = |row: &&Row| self.top.is_match(&crop(row, &columns, None));
        let first = rows[..bottom].iter().rposition(is_top).map_or(0, |top| top + 1);
        (first <= cursor_row).then_some((first..bottom, columns))
    }
}

/// Rows and columns.
type Area = (Range<usize>, Range<usize>);

fn shaded_around(rows: &[&Row], cursor_row: usize) -> Option<Area> {
    let shade = |row: &Row| row.spans().next()?.style.bg;
    let ours = shade(rows.get(cursor_row)?)?;
    let is_inside = |row: &&&Row| shade(row) == Some(ours);
    let above = rows[..cursor_row].iter().rev().take_while(is_inside).count();
    let below = rows[cursor_row..].iter().take_while(is_inside).count();
    Some((cursor_row - above..cursor_row + below, 0..usize::MAX))
}

/// With `coloured_from`, hints read as blanks: dim text, coloured text from that column on, and a
/// cursor that is drawn on the first letter of either.
fn crop(row: &Row, columns: &Range<usize>, coloured_from: Option<usize>) -> String {
    let (mut text, mut column, mut cells) = (String::new(), 0, row.cells().peekable());
    while let Some(cell) = cells.next() {
        let may_be_coloured = coloured_from.is_some_and(|from| column >= from);
        let is_faint = |style: Style| {
            style.attrs.contains(Attributes::DIM) || (may_be_coloured && style.fg.is_some())
        };
        let is_cursor =
            cell.style.attrs.contains(Attributes::INVERSE) || coloured_from == Some(column);
        let is_hint = is_faint(cell.style)
            || (is_cursor && cells.peek().is_some_and(|it| is_faint(it.style)));
        if columns.contains(&column) {
            // The marker in the first column may be dim too.
            let is_hidden = coloured_from.is_some() && is_hint && column > columns.start;
            text.push_str(if is_hidden { " " } else { cell.text });
        }
        column += usize::from(cell.width);
    }
    text
}

/// Compiled on first use, since most loads of a profile never look at a screen.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern {
    source: String,
    compiled: std::sync::OnceLock<Option<Regex>>,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        match regex_syntax::parse(&source) {
            Ok(_) => Ok(Self { source, compiled: Default::default() }),
            Err(_) => Err(format!("{source:?} is not a regular expression")),
        }
    }
}

impl Pattern {
    pub(super) fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.source).ok()).as_ref()
    }

    fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    fn find<'a>(&self, text: &'a str) -> Option<regex::Match<'a>> {
        self.regex()?.find(text)
    }

    fn captures<'a>(&self, text: &'a str) -> Option<regex::Captures<'a>> {
        self.regex()?.captures(text)
    }
}
