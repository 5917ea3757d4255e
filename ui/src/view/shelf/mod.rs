//! Draws the shelf, in a pane or in the hub: the files, and a preview of the selected one.

mod picture;
mod preview;

use canopy_protocol::layout::View;
use canopy_protocol::shelf::{Sender, ShelfItem};
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::empty::Empty;
use super::list::first_in_view;
use super::status::Label;
use crate::action::Action;
use crate::action::shelf::ShelfAction;
use crate::area::{centred, take_left, take_top};
use crate::state::shelf::Spot;
use crate::state::{State, Target};
use crate::text::counted;
use crate::theme::Role;

/// In a narrower view the list lies above the preview.
const SIDE_BY_SIDE: u16 = 68;
const LIST_WIDTH: std::ops::RangeInclusive<u16> = 28..=46;

pub fn label(state: &State) -> Label<'_> {
    let (count, filter) = (state.shelf.items.iter().flatten().count(), &state.shelf.filter);
    let detail = match count {
        0 => String::new(),
        _ if filter.is_empty() => counted(count, "file"),
        _ => format!("/{filter} · {} of {count}", state.shelf_rows().len()),
    };
    Label { detail, ..Label::named("shelf") }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect) {
    let state = canvas.state;
    let rows = state.shelf_rows();
    let (cursor, mut extent) = (state.shelf_cursor(&rows), state.extent(&View::Shelf));
    let Some(selected) = rows.get(cursor) else { return nothing(canvas, area) };
    if state.shelf.looking.is_none() {
        let list = if area.width >= SIDE_BY_SIDE {
            let width = (area.width / 3).clamp(*LIST_WIDTH.start(), *LIST_WIDTH.end());
            let list = take_left(&mut area, width.into());
            for row in take_left(&mut area, 3).rows() {
                canvas.write(row, canvas.span(Role::Border, " │"));
            }
            list
        } else {
            let height = rows.len().min((area.height / 3).max(1).into());
            let list = take_top(&mut area, height);
            canvas.rule(take_top(&mut area, 1));
            list
        };
        extent.top = first_in_view(extent.top, Some(cursor), rows.len(), list.height);
        for (place, (line, item)) in (extent.top..).zip(list.rows().zip(&rows[extent.top..])) {
            row(canvas, line, item, place == cursor);
        }
        canvas.scrollbar(list, extent.top, rows.len());
    }
    extent.overflow = preview::draw(canvas, area, selected);
    canvas.frame.measures.extents.insert(View::Shelf, extent);
}

fn row(canvas: &mut Canvas, line: Rect, item: &ShelfItem, is_selected: bool) {
    let role = |usual| if is_selected { Role::Selection } else { usual };
    if is_selected {
        canvas.tint(line, Role::Selection);
    }
    let way = if item.from == Sender::Agent { " ← " } else { " → " };
    let name = vec![canvas.span(role(Role::Muted), way), canvas.span(role(Role::Text), &item.name)];
    let shelf = canvas.span(role(Role::Muted), format!("{} ", canvas.state.shelf_name(item)));
    canvas.write_ends(line, name, shelf);
    canvas.target(line, Target::InShelf(Spot(item.file_id.clone())));
}

fn nothing(canvas: &mut Canvas, area: Rect) {
    let width = area.width.min(54);
    let said = |text| canvas.paragraphs(Role::Muted, text, width);
    let lines = match &canvas.state.shelf.items {
        _ if !canvas.state.has_feature("shelf") => {
            said("This daemon is too old to have a shelf; upgrade it.")
        }
        None => return,
        Some(items) if !items.is_empty() => said("No file has those words; esc clears the filter."),
        Some(_) => {
            let purpose = "Agents leave screenshots, reports and logs here for you: ask one to \
                           send you a file. What you add, here or from your phone, you can hand \
                           to an agent.";
            let ways = &[(
                Action::InShelf(ShelfAction::Add),
                "adds a file, and so does dropping one here",
            )];
            return Empty { title: "The shelf is empty", purpose, ways, ..Empty::default() }
                .draw(canvas, area);
        }
    };
    canvas.write_lines(centred(area, width.into(), lines.len()), lines);
}
