//! Wires of one net join where they meet. Where two nets cross, the upright wire passes over the
//! level one, so a `┼` is always a junction.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::window::Window;
use super::{Picture, Step, boxes};
use crate::diagram::{Area, Layout, Point};
use crate::theme::Role;

const UP: usize = 1;
const DOWN: usize = 2;
const LEFT: usize = 4;
const RIGHT: usize = 8;
/// By the sides that a line leaves a cell on.
const JOINTS: [&str; 16] =
    [" ", "│", "│", "│", "─", "╯", "╮", "┤", "─", "╰", "╭", "├", "─", "┴", "┬", "┼"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Light {
    #[default]
    Off,
    Taken,
    /// The step just taken.
    Last,
}

impl Light {
    fn role(self, off: Role) -> Role {
        match self {
            Self::Off => off,
            Self::Taken => Role::Done,
            Self::Last => Role::Accent,
        }
    }
}

pub fn draw(window: &mut Window, layout: &Layout, picture: &Picture, selected: Option<usize>) {
    let (nodes, taken) = (&picture.document.nodes, &picture.taken);
    let steps: HashSet<_> = taken.iter().map(|step| (step.from, step.to)).collect();
    let light = |from: usize, to: usize| match (nodes[from].name.as_str(), nodes[to].name.as_str())
    {
        (from, to) if taken.last() == Some(&Step { from, to }) => Light::Last,
        step if steps.contains(&step) => Light::Taken,
        _ => Light::Off,
    };
    let mut wires: Vec<_> = layout.wires.iter().map(|it| (light(it.from, it.to), it)).collect();
    wires.sort_by_key(|&(light, _)| light);

    let mut cells = HashMap::<Point, BTreeMap<usize, (usize, Light)>>::new();
    for &(light, wire) in &wires {
        for (point, sides) in
            wire.points.windows(2).flat_map(|pair| stretch(window, pair[0], pair[1]))
        {
            let cell = cells.entry(point).or_default().entry(wire.net).or_default();
            *cell = (cell.0 | sides, light);
        }
    }
    for (point, nets) in cells {
        let (sides, light) = nets.into_values().max_by_key(|it| it.0 & UP).unwrap_or_default();
        window.write(point, window.canvas.span(light.role(Role::Border), JOINTS[sides]));
    }
    for (light, wire) in wires {
        let (&[start, second, ..], &[.., before, end]) = (&wire.points[..], &wire.points[..])
        else {
            continue;
        };
        let is_selected = selected == Some(wire.from);
        let (ports, arrows) =
            (if is_selected { ["┷", "┠", "┯"] } else { ["┴", "├", "┬"] }, ["▲", "▶", "▼"]);
        let heading = |from: Point, to: Point| (to.1.cmp(&from.1) as isize + 1) as usize;
        let border = boxes::border_role(picture, wire.from, is_selected);
        window.write(start, window.canvas.span(border, ports[heading(start, second)]));
        window
            .write(end, window.canvas.span(light.role(Role::Muted), arrows[heading(before, end)]));
        if let Some((place, text)) = &wire.label {
            window.write(*place, window.canvas.span(light.role(Role::Muted), text));
        }
    }
}

/// The cells in view of a straight line, each with the sides that the line leaves it on.
fn stretch(window: &Window, a: Point, b: Point) -> impl Iterator<Item = (Point, usize)> + use<> {
    let (first, last) = (a.min(b), a.max(b));
    let (back, on) = if first.1 == last.1 { (LEFT, RIGHT) } else { (UP, DOWN) };
    let (width, height) = (last.0 - first.0 + 1, last.1 - first.1 + 1);
    let shown = window.clip(Area { x: first.0, y: first.1, width, height }).unwrap_or_default();
    let points =
        (shown.y..shown.bottom()).flat_map(move |y| (shown.x..shown.right()).map(move |x| (x, y)));
    points.map(move |it| (it, if it == first { 0 } else { back } | if it == last { 0 } else { on }))
}
