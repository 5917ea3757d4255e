//! Between a session's cell styles and ratatui's.

use canopy_protocol::screen::{Attributes, Color, Style};
use ratatui::buffer::Cell;
use ratatui::style::{self as tui, Modifier};

const ATTRIBUTES: [(Attributes, Modifier); 7] = [
    (Attributes::BOLD, Modifier::BOLD),
    (Attributes::DIM, Modifier::DIM),
    (Attributes::ITALIC, Modifier::ITALIC),
    (Attributes::INVERSE, Modifier::REVERSED),
    (Attributes::HIDDEN, Modifier::HIDDEN),
    (Attributes::STRIKE, Modifier::CROSSED_OUT),
    (Attributes::UNDERLINE, Modifier::UNDERLINED),
];

const NAMED: [tui::Color; 16] = {
    use tui::Color::*;
    [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ]
};

pub fn to_ratatui(style: Style) -> tui::Style {
    let color = |color| match color {
        Color::Indexed(index) => tui::Color::Indexed(index),
        Color::Rgb(r, g, b) => tui::Color::Rgb(r, g, b),
    };
    let set = ATTRIBUTES.into_iter().filter(|(attribute, _)| style.attrs.contains(*attribute));
    let add_modifier = set.map(|(_, modifier)| modifier).collect();
    tui::Style {
        fg: style.fg.map(color),
        bg: style.bg.map(color),
        add_modifier,
        ..tui::Style::new()
    }
}

pub fn from_ratatui(cell: &Cell) -> Style {
    let color = |color| match color {
        tui::Color::Reset => None,
        tui::Color::Indexed(index) => Some(Color::Indexed(index)),
        tui::Color::Rgb(r, g, b) => Some(Color::Rgb(r, g, b)),
        named => {
            NAMED.iter().position(|&known| known == named).map(|index| Color::Indexed(index as u8))
        }
    };
    let set = ATTRIBUTES.into_iter().filter(|(_, modifier)| cell.modifier.contains(*modifier));
    let attrs = set.map(|(attribute, _)| attribute).collect();
    Style { fg: color(cell.fg), bg: color(cell.bg), underline: None, attrs }
}
