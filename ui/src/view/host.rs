//! How a host stands: its heading's words, the page for one with nothing to show, the line over
//! the last picture, an upload's progress, and its advisories.

use canopy_protocol::advisory::Level;
use canopy_protocol::shelf::size_in_words;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::canvas::Canvas;
use super::status::{FAILED, IDLE, Mark, WAITING};
use crate::action::Action;
use crate::area::centred;
use crate::state::geometry::{BANNER_MARGIN, inside};
use crate::state::host::{Probe, Standing};
use crate::state::upload::Transfer;
use crate::state::{State, Target};
use crate::text::{fit, sentence};
use crate::theme::Role;

const PAGE_WIDTH: u16 = 60;
const BAR_CELLS: u64 = 10;

pub fn in_a_word(standing: Standing) -> Option<(Mark, &'static str)> {
    match standing {
        Standing::Present => None,
        Standing::Connecting => Some((WAITING, "connecting")),
        Standing::Starting => Some((WAITING, "starting")),
        Standing::Unreachable(_) => Some((FAILED, "unreachable")),
        Standing::GaveUp(_) => Some((FAILED, "failed")),
        Standing::Stopped => Some((IDLE, "stopped")),
    }
}

pub fn of_level(level: Level) -> Mark {
    match level {
        Level::Notice => Mark { glyph: "i", role: Role::Muted },
        Level::Warning => Mark { glyph: "!", role: Role::Attention },
        Level::Fault => FAILED,
    }
}

/// What is the matter, and what happens next.
fn trouble(state: &State) -> Option<(Mark, String, &'static str)> {
    let daemon = state.host_name().unwrap_or("the daemon");
    let on_host = state.host_name().map(|name| format!(" on {name}")).unwrap_or_default();
    let holds_up = state.typing.is_late && (!state.loaded || state.has_held_keys());
    Some(match state.standing() {
        Standing::Present if holds_up || state.typing.probe == Probe::Late => {
            (WAITING, format!("Waiting for {daemon} to answer…"), "")
        }
        Standing::Present => return None,
        Standing::Connecting if state.loaded => {
            (WAITING, format!("Lost the link to {daemon}."), "Reconnecting…")
        }
        Standing::Connecting => (WAITING, format!("Connecting to {daemon}…"), ""),
        Standing::Starting => (WAITING, format!("Starting the daemon{on_host}…"), ""),
        Standing::Stopped => (IDLE, format!("No daemon is running{on_host}."), "Enter starts it."),
        Standing::GaveUp(cause) => (FAILED, sentence(cause), "Enter restarts it."),
        Standing::Unreachable(cause) => {
            let text = format!("Cannot reach {daemon}: {}.", cause.trim().trim_end_matches('.'));
            (WAITING, text, "Still trying; Enter tries now.")
        }
    })
}

/// In place of the panes, for a host that has none to show.
pub fn page(canvas: &mut Canvas, frame: Rect) {
    let (state, room) = (canvas.state, inside(frame));
    canvas.border(frame, if state.sidebar_cursor.is_none() { Role::Focus } else { Role::Border });
    let Some((mark, matter, next)) = trouble(state) else { return };
    let width = PAGE_WIDTH.min(room.width);
    let mut lines = canvas.marked(mark, Role::Text, &matter, width);
    lines.push(Line::default());
    lines.extend(canvas.marked(Mark { glyph: " ", ..mark }, Role::Muted, next, width));
    let area = centred(room, lines.iter().map(Line::width).max().unwrap_or_default(), lines.len());
    canvas.write_lines(area, lines);
    if state.standing().can_be_revived() {
        canvas.target(area, Target::Action(Action::Open));
    }
}

/// What goes on between this window and its host, if anything, and what a click on it does.
pub fn status(canvas: &Canvas, width: u16) -> (Vec<Line<'static>>, Option<Action>) {
    let state = canvas.state;
    match (trouble(state).filter(|_| state.loaded), state.uploads.queue.front()) {
        (Some((mark, matter, next)), _) => {
            let (mark, text) = (Mark { role: Role::Attention, ..mark }, format!("{matter} {next}"));
            (canvas.marked(mark, Role::Attention, &text, width), None)
        }
        (None, Some(transfer)) => {
            (vec![progress(canvas, transfer, width)], Some(Action::CancelUpload))
        }
        (None, None) => (Vec::new(), None),
    }
}

fn progress(canvas: &Canvas, transfer: &Transfer, width: u16) -> Line<'static> {
    let (sent, all) = transfer.progress();
    let filled = (sent.min(all) * BAR_CELLS).checked_div(all).unwrap_or_default();
    let amount = format!(" {} of {}  ", size_in_words(sent), size_in_words(all));
    let mut rest = Line::from(vec![
        canvas.span(Role::Working, format!("  {}", "━".repeat(filled as usize))),
        canvas.span(Role::Border, "─".repeat((BAR_CELLS - filled) as usize)),
        canvas.span(Role::Muted, amount),
    ]);
    rest.extend(canvas.hint(None, Action::CancelUpload, "cancels"));
    let name = canvas.span(Role::Text, transfer.dropped.title());
    let name = Line::from(vec![canvas.span(Role::Working, "↑ "), name]);
    let mut line = fit(name, usize::from(width).saturating_sub(rest.width()));
    line.extend(rest);
    line
}

/// Above the panes, for as long as something does not work.
pub fn banner(canvas: &mut Canvas, area: Rect) {
    if area.is_empty() {
        return;
    }
    let text = area.inner(Margin::new(BANNER_MARGIN, 0));
    canvas.write_lines(text, canvas.paragraphs(Role::Failed, &canvas.state.faults(), text.width));
    canvas.write(area.inner(Margin::new(1, 0)), canvas.span(Role::Failed, FAILED.glyph));
    let style = canvas.style(Role::Failed).patch(Style::new().bold().reversed());
    canvas.frame.buffer.set_style(area, style);
    canvas.target(area, Target::Action(Action::Advisories));
}

pub fn advisories(canvas: &Canvas, width: u16) -> Vec<Line<'static>> {
    let each = canvas.state.advisories().into_iter().map(|(owner, advisory)| {
        let host = owner.host_name().map(|name| format!("{name}: ")).unwrap_or_default();
        let text = format!("{host}{}", advisory.text);
        canvas.marked(of_level(advisory.level), Role::Text, &text, width)
    });
    match each.collect::<Vec<_>>() {
        all if all.is_empty() => canvas.paragraphs(Role::Muted, "All is well.", width),
        all => all.join(&Line::default()),
    }
}
