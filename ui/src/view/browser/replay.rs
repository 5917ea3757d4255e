//! The list of recordings, and one step of a recording on its timeline.

use canopy_protocol::browser::Step;
use ratatui::layout::{Margin, Rect};

use super::{divide, picture, steps};
use crate::area::{row, take_left};
use crate::state::Target;
use crate::state::browser::areas::Areas;
use crate::state::browser::replay::Replay;
use crate::state::browser::{Picker, Spot};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::list::first_in_view;
use crate::view::status::{IDLE, WORKING};
use crate::when;

pub fn picker(canvas: &mut Canvas, room: Rect, picker: &Picker) {
    let (state, area) = (canvas.state, room.inner(Margin::new(1, 0)));
    let Some(recordings) = &picker.recordings else { return };
    if recordings.is_empty() {
        return picture::say(canvas, area, "Nothing is recorded until an agent opens a page.");
    }
    let top = first_in_view(0, Some(picker.cursor), recordings.len(), area.height);
    for (line, (place, recording)) in area.rows().zip(recordings.iter().enumerate().skip(top)) {
        let role = |usual| if place == picker.cursor { Role::Selection } else { usual };
        if place == picker.cursor {
            canvas.tint(line, Role::Selection);
        }
        let is_open = state.browser.lane.sessions.iter().any(|it| it.id == recording.id);
        let mark = canvas.mark(if is_open { WORKING } else { IDLE });
        let name = vec![mark, canvas.span(role(Role::Text), &recording.name)];
        let began = when::describe(recording.started_at, state.now, &state.zone);
        canvas.write_ends(line, name, canvas.span(role(Role::Muted), began));
        canvas.target(line, Target::InBrowser(Spot::Recording(place)));
    }
    canvas.scrollbar(area, top, recordings.len());
}

pub fn draw(canvas: &mut Canvas, areas: Areas, replay: &Replay) {
    let view = &canvas.state.browser;
    let (steps, tabs) = (replay.steps(&view.log), view.log.tabs());
    let cursor = replay.cursor(&steps);
    let (list, log) = divide(canvas, &areas, tabs.len() + 1);
    filters(canvas, list, &tabs, replay);
    let Some(step) = steps.get(cursor) else {
        let said = if view.log.is_whole { "This recording has no steps." } else { "" };
        return picture::say(canvas, areas.picture, said);
    };
    steps::draw(canvas, log, &steps, Some(cursor));

    let time = canvas.span(Role::Muted, steps::time(canvas, step));
    canvas.write_ends(row(areas.head, 0), steps::deed(canvas, step, Role::Text, true), time);
    let url = canvas.span(Role::Muted, &step.url);
    match step.outcome.is_empty() {
        true => drop(canvas.write(row(areas.head, 1), url)),
        false => {
            canvas.write_ends(row(areas.head, 1), steps::outcome(canvas, step, Role::Text), url)
        }
    }
    let missing = if view.shot().is_some() { "" } else { "No picture was taken before this step." };
    picture::draw(canvas, areas.picture, missing);
    timeline(canvas, areas.foot, &steps, cursor, replay.is_playing);
}

fn filters(canvas: &mut Canvas, area: Rect, tabs: &[&str], replay: &Replay) {
    let choices = Vec::from_iter([None].into_iter().chain(tabs.iter().copied().map(Some)));
    let chosen = choices.iter().position(|tab| *tab == replay.only_tab.as_deref());
    let top = first_in_view(0, chosen, choices.len(), area.height);
    for (line, (place, tab)) in area.rows().zip(choices.into_iter().enumerate().skip(top)) {
        let role = |usual| if Some(place) == chosen { Role::Selection } else { usual };
        if Some(place) == chosen {
            canvas.tint(line, Role::Selection);
        }
        let mut known = canvas.state.browser.log.steps.iter();
        let first = tab.and_then(|tab| known.find(|it| it.tab == tab && !it.url.is_empty()));
        let place = first.map(|it| steps::without_scheme(&it.url));
        let name = canvas.span(role(Role::Text), place.or(tab).unwrap_or("every tab"));
        canvas.write_ends(line, name, canvas.span(role(Role::Muted), tab.unwrap_or_default()));
        canvas.target(line, Target::InBrowser(Spot::Filter(tab.map(str::to_owned))));
    }
}

fn timeline(canvas: &mut Canvas, mut line: Rect, steps: &[&Step], cursor: usize, is_playing: bool) {
    let count = steps.len().to_string();
    let state = if is_playing { "playing " } else { "paused  " };
    let taken = canvas.write(line, canvas.span(Role::Muted, state));
    take_left(&mut line, taken.width.into());
    let place = format!(" {:>1$}/{count}", cursor + 1, count.len());
    line.width -= canvas.write_right(line, canvas.span(Role::Muted, place)).width;

    let Some(last_cell) = usize::from(line.width).checked_sub(1) else { return };
    let cell_of = |place: usize| place * last_cell / (steps.len() - 1).max(1);
    let mut cells = vec![(Role::Border, "─"); last_cell + 1];
    cells[..cell_of(cursor)].fill((Role::Accent, "━"));
    for (place, _) in steps.iter().enumerate().filter(|(_, step)| step.failed) {
        cells[cell_of(place)] = (Role::Failed, "✗");
    }
    cells[cell_of(cursor)] = (Role::Accent, "●");
    let spans = Vec::from_iter(cells.into_iter().map(|(role, text)| canvas.span(role, text)));
    canvas.write(line, spans);
    canvas.target(line, Target::InBrowser(Spot::Timeline(line)));
}
