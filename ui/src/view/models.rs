//! The model picker: a filter, the models, and what came of trying one.

use canopy_protocol::preflight::ProbeOutcome;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::form;
use super::status::{DONE, FAILED, Mark, WORKING};
use crate::area::{take_bottom, take_left, take_top};
use crate::state::Target;
use crate::state::dialog::Part;
use crate::state::models::{Candidate, ModelPicker, Picks, Trial};
use crate::theme::Role;

const NOTE_ROWS: usize = 3;

pub fn draw(canvas: &mut Canvas, picker: &ModelPicker) {
    let candidates = picker.candidates();
    let cursor = picker.place(&candidates);
    let verb = if picker.picks == Picks::Agents { "add" } else { "pick" };
    let keys = [("enter", verb), ("ctrl+t", "try it"), ("↑↓", "move"), ("esc", "back")];
    let (title, wanted) = match picker.platform() {
        Some(platform) => (format!("Models of {platform}"), "part of a name, or any other model"),
        None => ("Agents and models".into(), "part of a name, or any cli/model"),
    };
    let height = usize::from(canvas.state.size.height).saturating_sub(8).clamp(7, 20);
    let mut body = canvas.dialog(&title, canvas.dialog_width(70), height, &keys);
    let mut query = take_top(&mut body, 1);
    canvas.write(take_left(&mut query, 3), canvas.strong(Role::Key, " ›"));
    form::text(canvas, query, &picker.query, wanted, true);
    canvas.rule(take_top(&mut body, 1));
    let (role, note) = note(picker, candidates.get(cursor));
    let foot = take_bottom(&mut body, NOTE_ROWS);
    canvas.write_lines(foot, canvas.paragraphs(role, &note, foot.width));
    canvas.rule(take_bottom(&mut body, 1));
    let first = canvas.scroll_to(body, cursor, candidates.len());
    for (row, (index, candidate)) in body.rows().zip(candidates.iter().enumerate().skip(first)) {
        canvas.target(row, Target::Dialog(Part::Row(index)));
        entry(canvas, row, picker, candidate, index == cursor);
    }
}

fn entry(canvas: &mut Canvas, row: Rect, picker: &ModelPicker, it: &Candidate, selected: bool) {
    let role = |role| if selected { Role::Selection } else { role };
    if selected {
        canvas.tint(row, Role::Selection);
    }
    let name = picker.text_of(it);
    let gloss = match it.model {
        _ if it.is_typed => "  as typed",
        None if name.is_empty() => "the agent's default",
        None => "  its default model",
        Some(_) => "",
    };
    let left = [canvas.span(role(Role::Text), name), canvas.span(role(Role::Muted), gloss)];
    let result = picker.trials.get(&it.label()).map(in_a_word).map(|(mark, word)| {
        let mark = Mark { role: role(mark.role), ..mark };
        Line::from(vec![canvas.mark(mark), canvas.span(mark.role, word)])
    });
    canvas.write_ends(
        row.inner(Margin::new(1, 0)),
        Line::from_iter(left),
        result.unwrap_or_default(),
    );
}

fn in_a_word(trial: &Trial) -> (Mark, String) {
    match trial {
        Trial::Asking => (WORKING, "asking".into()),
        Trial::Ended(it) if it.outcome == ProbeOutcome::Ok => (DONE, format!("{:.1}s", it.seconds)),
        Trial::Ended(it) => (FAILED, it.outcome.to_string().replace('_', " ")),
        Trial::Refused(_) => (FAILED, "not tried".into()),
    }
}

fn note(picker: &ModelPicker, selected: Option<&Candidate>) -> (Role, String) {
    let label = selected.map(Candidate::label).unwrap_or_default();
    let mut lists = picker.lists.iter();
    let own =
        lists.clone().find(|list| selected.is_some_and(|it| it.platform == list.offered.platform));
    match (picker.trials.get(&label), own.map(|list| &list.offered)) {
        (Some(Trial::Asking), _) => (Role::Working, format!("Waiting for {label} to answer…")),
        (Some(Trial::Ended(probe)), _) if probe.outcome == ProbeOutcome::Ok => {
            (Role::Done, format!("{label} answered: {}", probe.detail))
        }
        (Some(Trial::Ended(probe)), _) => {
            (Role::Failed, format!("{label} did not answer: {}", probe.detail))
        }
        (Some(Trial::Refused(why)), _) => (Role::Failed, format!("{label} was not tried: {why}")),
        (None, Some(own)) if let Some(fault) = &own.fault => {
            (Role::Attention, format!("{} lists no models: {fault}", own.platform))
        }
        _ if let Some(list) = lists.find(|list| list.is_awaited) => {
            (Role::Working, format!("Asking {} for its models…", list.offered.platform))
        }
        (None, Some(own)) if own.models.is_empty() => {
            (Role::Muted, format!("{} has no list of models. Type the name of one.", own.platform))
        }
        _ => (Role::Muted, "Trying one sends it a one-line prompt, from your account.".into()),
    }
}
