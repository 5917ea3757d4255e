//! Rows as escape sequences.

use std::fmt::Write;

use super::{Attributes, Color, Cursor, CursorShape, Row, Style};

const ATTRIBUTE_CODES: [(Attributes, &str); 11] = [
    (Attributes::BOLD, ";1"),
    (Attributes::DIM, ";2"),
    (Attributes::ITALIC, ";3"),
    (Attributes::INVERSE, ";7"),
    (Attributes::HIDDEN, ";8"),
    (Attributes::STRIKE, ";9"),
    (Attributes::UNDERLINE, ";4"),
    // A plain underline comes first, for terminals that skip the styled one.
    (Attributes::DOUBLE_UNDERLINE, ";4m\x1b[4:2"),
    (Attributes::UNDERCURL, ";4m\x1b[4:3"),
    (Attributes::DOTTED_UNDERLINE, ";4m\x1b[4:4"),
    (Attributes::DASHED_UNDERLINE, ";4m\x1b[4:5"),
];

/// Remembers the style and link in force, so that only changes are written.
#[derive(Debug, Default)]
pub struct Pen {
    style: Style,
    link: Option<Box<str>>,
}

impl Pen {
    pub fn set(&mut self, out: &mut String, style: Style, link: Option<&str>) {
        if style != self.style {
            write_style(out, style);
            self.style = style;
        }
        if link != self.link.as_deref() {
            out.push_str("\x1b]8;;");
            out.extend(link.unwrap_or_default().chars().filter(|c| !c.is_control()));
            out.push_str("\x1b\\");
            self.link = link.map(Into::into);
        }
    }

    pub fn reset(&mut self, out: &mut String) {
        self.set(out, Style::default(), None);
    }

    /// Writes the row from wherever the cursor is, and leaves no style in force.
    pub fn write_row(&mut self, out: &mut String, row: &Row) {
        for span in row.spans() {
            self.set(out, span.style, span.link);
            out.push_str(span.text);
        }
        self.reset(out);
    }
}

fn write_style(out: &mut String, style: Style) {
    out.push_str("\x1b[0");
    for (color, base) in [(style.fg, 30), (style.bg, 40)] {
        let _ = match color {
            None => Ok(()),
            Some(Color::Indexed(index @ 0..8)) => write!(out, ";{}", base + index),
            Some(Color::Indexed(index @ 8..16)) => write!(out, ";{}", base + 52 + index),
            Some(Color::Indexed(index)) => write!(out, ";{};5;{index}", base + 8),
            Some(Color::Rgb(r, g, b)) => write!(out, ";{};2;{r};{g};{b}", base + 8),
        };
    }
    for (attribute, code) in ATTRIBUTE_CODES {
        if style.attrs.contains(attribute) {
            out.push_str(code);
        }
    }
    out.push('m');
    let _ = match style.underline {
        None => Ok(()),
        Some(Color::Indexed(index)) => write!(out, "\x1b[58:5:{index}m"),
        Some(Color::Rgb(r, g, b)) => write!(out, "\x1b[58:2::{r}:{g}:{b}m"),
    };
}

/// Moves to a cell, counted from 0.
pub fn move_to(out: &mut String, col: u16, row: u16) {
    let _ = write!(out, "\x1b[{};{}H", u32::from(row) + 1, u32::from(col) + 1);
}

pub fn set_cursor_shape(out: &mut String, cursor: Cursor) {
    let steady = u8::from(!cursor.blinking);
    let code = match cursor.shape {
        CursorShape::Default => 0,
        CursorShape::Block => 1 + steady,
        CursorShape::Underline => 3 + steady,
        CursorShape::Bar => 5 + steady,
    };
    let _ = write!(out, "\x1b[{code} q");
}
