//! The items that wait, beside or above the one that is selected.

use canopy_protocol::inbox::Item;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{item, picked_out, role_of, standing};
use crate::action::Action;
use crate::action::inbox::InboxAction;
use crate::area::{row, take_left, take_top};
use crate::keymap::Context;
use crate::state::Target;
use crate::state::inbox::{Selection, Spot};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::empty::Empty;
use crate::view::status::IDLE;

const BESIDE_FROM_WIDTH: u16 = 104;
const WIDEST_LIST: usize = 48;

pub fn draw(canvas: &mut Canvas, mut area: Rect, focused: bool) {
    let inbox = &canvas.state.inbox;
    let count = inbox.items.len();
    if count == 0 {
        return empty(canvas, area);
    }
    if area.width >= BESIDE_FROM_WIDTH {
        let width = WIDEST_LIST.min(usize::from(area.width) / 3);
        rows(canvas, take_left(&mut area, width), 2);
        for line in take_left(&mut area, 3).rows() {
            canvas.write(line, canvas.span(Role::Border, " │"));
        }
    } else if count > 1 || inbox.cursor().is_none() {
        let height = count.min(usize::from(area.height) / 4);
        rows(canvas, take_top(&mut area, height), 1);
        let rule = take_top(&mut area, height.min(1));
        canvas.rule(rule);
        if let Some(place) = inbox.cursor().filter(|_| height < count) {
            canvas
                .write_right(rule, canvas.span(Role::Muted, format!(" {} of {count}", place + 1)));
        }
    }
    match inbox.selected() {
        Some(selected) => item::draw(canvas, area, selected, focused),
        None => {
            let mut lines = gone(canvas, area.width);
            let next = Action::InInbox(InboxAction::Next);
            lines.push(canvas.hint(Some(Context::Inbox), next, "shows the next").into());
            canvas.write_lines(area, lines);
        }
    }
}

/// Each item takes `height` rows.
fn rows(canvas: &mut Canvas, area: Rect, height: usize) {
    let (inbox, fitting) = (&canvas.state.inbox, usize::from(area.height) / height);
    let place = match inbox.selection {
        Selection::Gone { place, .. } => place,
        _ => inbox.cursor().unwrap_or_default(),
    };
    let is_cut = height > 1 && inbox.items.len() > fitting;
    let fitting =
        if is_cut { usize::from(area.height.saturating_sub(1)) / height } else { fitting };
    let top = canvas.state.measures.inbox_top;
    let top = crate::view::list::first_in_view(top, Some(place), inbox.items.len(), fitting as u16);
    canvas.frame.measures.inbox_top = top;
    let mut rest = area;
    for (place, item) in inbox.items.iter().enumerate().skip(top).take(fitting) {
        entry(canvas, take_top(&mut rest, height), item, inbox.cursor() == Some(place));
    }
    let hidden = [("↑", top), ("↓", inbox.items.len().saturating_sub(top + fitting))];
    let hidden = hidden.into_iter().filter(|&(_, count)| is_cut && count > 0);
    let more =
        hidden.map(|(arrow, count)| canvas.span(Role::Muted, format!(" {arrow} {count} more ")));
    canvas.write(rest, Line::from_iter(more));
}

fn entry(canvas: &mut Canvas, area: Rect, item: &Item, is_selected: bool) {
    canvas.target(area, Target::InInbox(Spot::Item(item.id.clone())));
    if is_selected {
        canvas.tint(area, Role::Selection);
    }
    let (mark, word) = standing(item);
    let word = match item.consent.as_ref().map(|terms| terms.effective_risk) {
        Some(risk) => canvas.span(role_of(risk), risk.as_str()),
        None => canvas.span(Role::Muted, word),
    };
    let age = canvas.age(item.asked_at);
    let facts = vec![word, canvas.span(Role::Muted, format!(" · {age:>3} "))];
    let mut title = vec![" ".into(), canvas.mark(mark), canvas.span(Role::Text, &item.title)];
    let mut asker = vec![canvas.span(Role::Muted, format!("   {}", item.asker))];
    let wanted: usize = [&title, &asker, &facts].into_iter().flatten().map(Span::width).sum();
    if area.height == 1 && wanted < area.width.into() {
        title.append(&mut asker);
    }
    let [title, asker, facts] = [title, asker, facts].map(|it| picked_out(canvas, it, is_selected));
    if area.height == 1 {
        return canvas.write_ends(area, title, facts);
    }
    canvas.write(area, title);
    canvas.write_ends(row(area, 1), asker, facts);
}

/// What became of the item that was selected, with a gap after it.
fn gone(canvas: &Canvas, width: u16) -> Vec<Line<'static>> {
    let Selection::Gone { title, .. } = &canvas.state.inbox.selection else { return Vec::new() };
    let text = format!("Answered elsewhere, or no longer waiting: {title}");
    [canvas.marked(IDLE, Role::Muted, &text, width), vec![Line::default()]].concat()
}

fn empty(canvas: &mut Canvas, mut area: Rect) {
    let gone = gone(canvas, area.width);
    canvas.write_lines(take_top(&mut area, gone.len()), gone);
    let purpose = "Agents' requests and questions come here, as do blocked graphs and parked \
                   specs. One key answers each.";
    let ways = &[(Action::InInbox(InboxAction::NextPage), "shows what agents may do unasked")];
    Empty { title: "Nothing waits for you", purpose, ways, ..Empty::default() }.draw(canvas, area);
}
