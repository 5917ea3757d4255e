//! Draws a diff: what it is of, its files, and their lines.

mod code;
mod files;
mod patch;
mod rows;

use canopy_protocol::review::{Diff, Subject};
use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::canvas::Canvas;
use super::status::Label;
use crate::action::Action;
use crate::action::diff::DiffAction;
use crate::area::{take_left, take_top};
use crate::keymap::Context;
use crate::state::diff::DiffView;
use crate::state::{State, Target};
use crate::text::counted;
use crate::theme::Role;
pub use patch::patch;

/// In a narrower pane, the files are listed above the lines.
const FILES_BESIDE_FROM: u16 = 110;

/// What its pane and its tab are called.
pub fn label<'a>(state: &'a State, subject: &Subject) -> Label<'a> {
    let diff = state.diff_views.get(subject).and_then(|view| view.diff.as_ref());
    let detail = diff.map(|it| counted(it.files.len() + it.unlisted as usize, "file"));
    Label {
        about: diff.map(|it| it.title.clone()),
        detail: detail.unwrap_or_default(),
        ..Label::named("diff")
    }
}

pub fn draw(canvas: &mut Canvas, room: Rect, subject: &Subject) {
    let mut room = room.inner(Margin::new(1, 0));
    let Some(view) = canvas.state.diff_views.get(subject) else { return };
    if let Some(error) = &view.error {
        let lines = canvas.paragraphs(Role::Failed, error, room.width);
        canvas.write_lines(take_top(&mut room, lines.len()), lines);
    }
    let Some(diff) = &view.diff else {
        let waiting = if view.error.is_none() { "Reading the changes…" } else { "" };
        canvas.write(room, canvas.span(Role::Muted, waiting));
        return;
    };
    summary(canvas, take_top(&mut room, 1), diff);
    if diff.files.is_empty() {
        take_top(&mut room, 1);
        let lines = canvas.paragraphs(Role::Muted, nothing_changed(diff), room.width);
        canvas.write_lines(take_top(&mut room, lines.len() + 1), lines);
    } else {
        list_files(canvas, &mut room, view, diff);
    }
    rows::draw(canvas, room, subject, view, diff);
}

fn summary(canvas: &mut Canvas, mut row: Rect, diff: &Diff) {
    let (added, removed) = diff.files.iter().fold((0, 0), |(added, removed): (u32, u32), file| {
        (added.saturating_add(file.added), removed.saturating_add(file.removed))
    });
    let taken = canvas.write_right(row, counts(canvas, added, removed));
    row.width = row.width.saturating_sub(taken.width + 2);
    if !diff.comments.is_empty() {
        let (send, unsent) =
            (Action::InDiff(DiffAction::Send), counted(diff.comments.len(), "comment"));
        let mut spans = vec![canvas.span(Role::Attention, format!("{unsent}  "))];
        spans.extend(canvas.hint(Some(Context::Diff), send, "sends"));
        let taken = canvas.write_right(row, spans);
        canvas.target(taken, Target::Action(send));
        row.width = row.width.saturating_sub(taken.width + 2);
    }
    canvas.write(
        row,
        canvas.span(if diff.is_discarded { Role::Attention } else { Role::Muted }, &diff.standing),
    );
}

fn nothing_changed(diff: &Diff) -> &'static str {
    match diff.subject {
        _ if diff.is_discarded => "It was discarded; restore it to go on with it.",
        Subject::Spec { .. } => {
            "This spec has changed nothing. Its work shows here, for you to read and comment on."
        }
        Subject::Sandbox(_) => {
            "This branch has nothing that your checkout lacks. Each spec shows here once it is done."
        }
        Subject::Session(_) => {
            "Nothing has changed. This session's edits and new files show here, for you to read and comment on."
        }
    }
}

fn list_files(canvas: &mut Canvas, room: &mut Rect, view: &DiffView, diff: &Diff) {
    if view.hides_files || diff.files.len() == 1 {
        return;
    }
    if room.width < FILES_BESIDE_FROM {
        let height = diff.files.len().min(usize::from(room.height / 4));
        return files::draw(canvas, take_top(room, height), view, diff);
    }
    let width = usize::from(room.width / 4).min(44);
    files::draw(canvas, take_left(room, width), view, diff);
    for cell in take_left(room, 3).rows() {
        canvas.write(cell, canvas.span(Role::Border, " │"));
    }
}

fn counts(canvas: &Canvas, added: u32, removed: u32) -> Vec<Span<'static>> {
    let added = (added > 0).then(|| canvas.span(Role::Added, format!(" +{added}")));
    let removed = (removed > 0).then(|| canvas.span(Role::Removed, format!(" -{removed}")));
    added.into_iter().chain(removed).collect()
}
