//! The box that every dialog sits in, confirmations, and pages of text.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::canvas::Canvas;
use super::{composer, form, graph, host, hub, menu, palette, rename, search};
use crate::area::{centred, take_bottom, take_left};
use crate::picture::blocks::HALF;
use crate::state::Target;
use crate::state::dialog::{Confirm, Dialog, Page, Part};
use crate::theme::Role;

pub fn draw(canvas: &mut Canvas, dialog: &Dialog) {
    if matches!(dialog, Dialog::SidebarFilter(_) | Dialog::Line(_)) {
        return;
    }
    let screen = canvas.frame.buffer.area;
    canvas.frame.buffer.set_style(screen, Style::new().dim());
    // Only the upper half of a picture's cell would dim, and it would be striped.
    for cell in canvas.frame.buffer.content.iter_mut().filter(|cell| cell.symbol() == HALF) {
        cell.set_style(Style::new().not_dim());
    }
    canvas.frame.measures.targets.clear();
    match dialog {
        Dialog::Form(form) => form::draw(canvas, form),
        Dialog::Models(picker) => super::models::draw(canvas, picker),
        Dialog::Menu(menu) => menu::draw(canvas, menu),
        Dialog::Rename(rename) => rename::draw(canvas, rename),
        Dialog::Search(search) => search::draw(canvas, search),
        Dialog::Hub(open) => hub::draw(canvas, open),
        Dialog::Palette(open) => palette::draw(canvas, open),
        Dialog::Composer => composer::draw(canvas),
        Dialog::SidebarFilter(_) | Dialog::Line(_) => {}
        Dialog::Pairing(open) => super::remote::codes::pairing(canvas, open),
        Dialog::Invitation(made) => super::remote::codes::invitation(canvas, made),
        Dialog::Confirm(confirm) => confirmation(canvas, confirm),
        Dialog::Page { page, scroll } => reading(canvas, page, *scroll),
    }
}

fn confirmation(canvas: &mut Canvas, confirm: &Confirm) {
    let width = canvas.dialog_width(56);
    let lines = canvas.paragraphs(Role::Text, &confirm.consequence, width);
    let keys = [("y", confirm.verb), ("n", "cancel")];
    let body = canvas.dialog(&confirm.title, width, lines.len(), &keys);
    canvas.write_lines(body, lines);
}

fn reading(canvas: &mut Canvas, page: &Page, scroll: usize) {
    let width = canvas.dialog_width(90);
    let (title, lines) = match page {
        Page::Details(id) => ("Details", graph::details(canvas, id, width)),
        Page::Advisories => ("Advisories", host::advisories(canvas, width)),
        Page::Text { title, text } => (title.as_str(), canvas.paragraphs(Role::Text, text, width)),
    };
    let fits = lines.len() + 4 <= canvas.state.size.height.into();
    let keys = [("↑↓", "scroll"), ("esc", "close")];
    let body = canvas.dialog(title, width, lines.len(), &keys[usize::from(fits)..]);
    let overflow = lines.len().saturating_sub(body.height.into());
    canvas.frame.measures.dialog_overflow = overflow;
    canvas.write_lines(body, lines.into_iter().skip(scroll.min(overflow)));
}

impl Canvas<'_> {
    /// As many of these columns as a dialog's body can have.
    pub fn dialog_width(&self, wanted: u16) -> u16 {
        wanted.min(self.state.size.width.saturating_sub(6))
    }

    /// Draws a box in the middle of the screen, and gives the room for its body.
    pub fn dialog(
        &mut self,
        title: &str,
        width: u16,
        height: usize,
        keys: &[(&str, &str)],
    ) -> Rect {
        let area = centred(self.frame.buffer.area, usize::from(width) + 6, height + 4);
        self.dialog_frame(area, title, keys);
        area.inner(Margin::new(3, 2))
    }

    pub fn dialog_frame(&mut self, area: Rect, title: &str, keys: &[(&str, &str)]) {
        let is_of_all = matches!(
            self.state.dialogs.last(),
            Some(Dialog::Palette(_) | Dialog::Page { page: Page::Advisories, .. })
        );
        match self.state.host_name().filter(|_| !is_of_all) {
            Some(host) => self.titled_box(area, &format!("{title} · {host}")),
            None => self.titled_box(area, title),
        }
        self.clickable_hints(take_bottom(&mut area.inner(Margin::new(2, 0)), 1), keys);
    }

    /// At the right of the edge. A click on one presses its key.
    fn clickable_hints(&mut self, mut edge: Rect, keys: &[(&str, &str)]) {
        let hint = |(index, &(key, label)): (usize, &(&str, &str))| {
            let mut line = Line::from(if index == 0 { " " } else { "  " });
            line.extend(self.key_hint(key, &format!("{label} ")));
            (line, key.parse().ok())
        };
        let hints: Vec<_> = keys.iter().enumerate().map(hint).collect();
        let width = hints.iter().map(|(line, _)| line.width()).sum();
        let spare = usize::from(edge.width).saturating_sub(width);
        take_left(&mut edge, spare);
        for (line, key) in hints {
            let taken = self.write(edge, line);
            take_left(&mut edge, taken.width.into());
            key.into_iter().for_each(|key| self.target(taken, Target::Dialog(Part::Key(key))));
        }
    }

    pub fn titled_box(&mut self, area: Rect, title: &str) {
        self.clear(area);
        self.border(area, Role::Focus);
        self.write(area.inner(Margin::new(2, 0)), self.strong(Role::Focus, format!(" {title} ")));
    }
}
