//! A graph as boxes and wires. The caller says how each node looks; `crate::diagram` says where.

mod boxes;
mod window;
mod wires;

use canopy_protocol::graph::{GraphDocument, NodeDocument};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::status::{IDLE, Mark};
use crate::diagram::worker;
use crate::state::Target;
use crate::theme::Role;
use window::Window;

pub struct Picture<'a> {
    pub document: &'a GraphDocument,
    /// One for each of the document's nodes, in its order.
    pub looks: Vec<Look>,
    /// The edges of the path taken, oldest first. The last stands out.
    pub taken: Vec<Step<'a>>,
    /// It has a heavy border, and is kept in view.
    pub selected: Option<&'a str>,
    /// Kept in view if nothing is selected.
    pub follow: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step<'a> {
    pub from: &'a str,
    pub to: &'a str,
}

/// What is shown of a node besides its name.
pub struct Look {
    pub mark: Mark,
    /// The second line, and its right end.
    pub detail: Line<'static>,
    pub time: Span<'static>,
    /// The lanes that are at it.
    pub lanes: Vec<u32>,
    /// What a click on it hits.
    pub target: Option<Target>,
}

impl Look {
    pub fn idle(canvas: &Canvas, node: &NodeDocument) -> Self {
        let detail = canvas.span(Role::Muted, worker(node)).into();
        Self { mark: IDLE, detail, time: Span::default(), lanes: Vec::new(), target: None }
    }
}

impl<'a> Picture<'a> {
    /// Of a graph that nothing has run in.
    pub fn idle(canvas: &Canvas, document: &'a GraphDocument) -> Self {
        let looks = document.nodes.iter().map(|node| Look::idle(canvas, node)).collect();
        Self { document, looks, taken: Vec::new(), selected: None, follow: None }
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.document.nodes.iter().position(|node| node.name == name)
    }
}

/// Draws at the top of the room, and gives how many rows it used.
pub fn draw(canvas: &mut Canvas, room: Rect, picture: &Picture) -> u16 {
    if room.is_empty() || picture.document.nodes.is_empty() {
        return 0;
    }
    let layout =
        canvas.state.diagrams.fitted(picture.document, room.width.into(), room.height.into());
    let selected = picture.selected.and_then(|name| picture.place(name));
    let focus = selected.or(picture.follow.and_then(|name| picture.place(name)));
    let mut window = Window::new(canvas, room, &layout, focus);
    for node in 0..layout.boxes.len().min(picture.looks.len()) {
        boxes::draw(&mut window, &layout, picture, node, selected == Some(node));
    }
    wires::draw(&mut window, &layout, picture, selected);
    for (&frame, look) in layout.boxes.iter().zip(&picture.looks) {
        boxes::lanes(&mut window, &layout, frame, &look.lanes);
    }
    window.finish(&layout, &picture.looks)
}
