//! A node's box.

use ratatui::text::{Line, Span};

use super::Picture;
use super::window::Window;
use crate::diagram::{Area, Density, Layout};
use crate::text::fit;
use crate::theme::Role;
use crate::view::status::{DONE, IDLE};

/// The corners clockwise from the top left, and then the level and the upright edge.
const LIGHT: [&str; 6] = ["╭", "╮", "╯", "╰", "─", "│"];
const HEAVY: [&str; 6] = ["┏", "┓", "┛", "┗", "━", "┃"];

pub fn border_role(picture: &Picture, node: usize, is_selected: bool) -> Role {
    match picture.looks.get(node).map(|look| look.mark.role) {
        _ if is_selected => Role::Focus,
        Some(role @ (Role::Working | Role::Failed | Role::Attention)) => role,
        _ => Role::Border,
    }
}

pub fn draw(
    window: &mut Window,
    layout: &Layout,
    picture: &Picture,
    node: usize,
    is_selected: bool,
) {
    let (frame, look) = (layout.boxes[node], &picture.looks[node]);
    if window.clip(frame).is_none() {
        return;
    }
    let style = window.canvas.style(border_role(picture, node, is_selected));
    let [a, b, c, d, level, upright] = if is_selected { HEAVY } else { LIGHT };
    for y in frame.y..frame.bottom() {
        let (left, fill, right) = match y {
            _ if y == frame.y => (a, level, b),
            _ if y + 1 == frame.bottom() => (d, level, c),
            _ => (upright, " ", upright),
        };
        let text = format!("{left}{}{right}", fill.repeat(frame.width - 2));
        window.write((frame.x, y), Span::styled(text, style));
    }

    let margin = 1 + layout.density.padding();
    let (x, width) = (frame.x + margin, frame.width - 2 * margin);
    let (canvas, name) = (&*window.canvas, &picture.document.nodes[node].name);
    let name = match look.mark {
        IDLE | DONE if !is_selected => canvas.span(Role::Text, name),
        _ => canvas.strong(Role::Text, name),
    };
    let title = Line::from(vec![canvas.mark(look.mark), name]);
    window.write((x, frame.y + 1), fit(title, width));
    if layout.density != Density::Tight {
        let time = fit(look.time.clone().into(), width / 2);
        let rest = width - time.width() - time.width().min(1);
        window.write((x, frame.y + 2), fit(look.detail.clone(), rest));
        window.write((x + width - time.width(), frame.y + 2), time);
    }
    look.target.iter().for_each(|target| window.target(frame, target.clone()));
}

/// Numbers on the top border and then the bottom one, wherever no wire meets it. If they do not
/// all fit, the last is a `+`.
pub fn lanes(window: &mut Window, layout: &Layout, frame: Area, lanes: &[u32]) {
    if lanes.is_empty() {
        return;
    }
    let ends =
        layout.wires.iter().flat_map(|it| it.points.first().into_iter().chain(it.points.last()));
    let ports: Vec<_> = ends.filter(|&&point| frame.contains(point)).collect();
    let (mut badges, mut waiting) = (Vec::new(), lanes.iter().map(u32::to_string).peekable());
    for y in [frame.y, frame.bottom() - 1] {
        let mut x = frame.x + 1;
        while let Some(end) =
            waiting.peek().map(|it| x + it.len()).filter(|&end| end < frame.right())
        {
            if (x..end).any(|x| ports.contains(&&(x, y))) {
                x += 1;
            } else {
                badges.extend(waiting.next().map(|number| ((x, y), number)));
                x = end + 1;
            }
        }
    }
    if let Some((_, last)) = badges.last_mut().filter(|_| waiting.peek().is_some()) {
        *last = "+".into();
    }
    for (point, number) in badges {
        window.write(point, window.canvas.strong(Role::Badge, number));
    }
}
