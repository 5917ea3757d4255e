//! What the terminal has said of its graphics, and which kind follows from that.

use ratatui::layout::Size;

use super::{Format, Protocol};

/// In pixels. A wider picture takes long to encode and to send.
const WIDEST: u16 = 2560;
const LARGEST_CELL: u16 = 128;
/// For a terminal that has sixel and does not say how many.
const USUAL_COLORS: u16 = 256;

/// The setting `tui.graphics`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Preference {
    #[default]
    Auto,
    Kitty,
    Sixel,
    Blocks,
}

impl Preference {
    pub fn named(name: &str) -> Self {
        match name {
            "kitty" => Self::Kitty,
            "sixel" => Self::Sixel,
            "blocks" => Self::Blocks,
            _ => Self::Auto,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Support {
    /// The window's size when it was last asked. A new size may come with a new font.
    pub asked_at: Option<Size>,
    pub has_kitty: bool,
    pub has_sixel: bool,
    pub sixel_colors: Option<u16>,
    pub sixel_width: Option<u16>,
    pub cell: Option<Size>,
}

impl Support {
    /// With none, pictures are half blocks.
    pub fn format(&self, preference: Preference) -> Option<Format> {
        let is_sound = |side| (2..=LARGEST_CELL).contains(&side);
        let cell = self.cell.filter(|cell| is_sound(cell.width) && is_sound(cell.height))?;
        let kitty = Format { protocol: Protocol::Kitty, cell, widest: WIDEST };
        let sixel = Format {
            protocol: Protocol::Sixel { colors: self.sixel_colors.unwrap_or(USUAL_COLORS).max(2) },
            widest: self.sixel_width.unwrap_or(WIDEST).clamp(cell.width, WIDEST),
            cell,
        };
        match preference {
            Preference::Kitty => Some(kitty),
            Preference::Sixel => Some(sixel),
            Preference::Auto if self.has_kitty => Some(kitty),
            Preference::Auto if self.has_sixel => Some(sixel),
            Preference::Auto | Preference::Blocks => None,
        }
    }
}
