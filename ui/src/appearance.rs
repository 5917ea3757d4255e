//! Themes and keymaps by name. The program that runs the interface reads their files.

use crate::{Keymap, Theme};

/// As the name of a theme, it picks one to suit the terminal's background.
pub const AUTOMATIC_THEME: &str = "auto";
/// The two that it chooses from.
pub const DARK_AND_LIGHT: [&str; 2] = ["default", "light"];

/// Reads the theme and the keymap of these names.
pub type LoadAppearance<'a> = &'a dyn Fn(&Names) -> Appearance;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Names {
    pub theme: String,
    pub keymap: String,
}

#[derive(Debug)]
pub struct Appearance {
    /// Or what is wrong with its file.
    pub theme: Result<Theme, String>,
    pub keymap: Result<Keymap, String>,
    /// The names that there are to choose from.
    pub themes: Vec<String>,
    pub keymaps: Vec<String>,
}

impl Names {
    pub(crate) fn theme_on(&self, background: Option<[u8; 3]>) -> &str {
        match self.theme.as_str() {
            AUTOMATIC_THEME => DARK_AND_LIGHT[usize::from(background.is_some_and(is_light))],
            name => name,
        }
    }
}

pub fn is_light([r, g, b]: [u8; 3]) -> bool {
    3 * u32::from(r) + 6 * u32::from(g) + u32::from(b) > 1280
}
