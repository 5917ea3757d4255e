//! What the program that runs the interface tells it.

use crate::appearance::Names;
use crate::keymap::Keymap;
use crate::notification::Notifier;
use crate::picture::Preference;
use crate::theme::Theme;

/// What the interface opens on.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Start {
    #[default]
    AsLeft,
    /// By its whole id.
    Session(String),
    /// By its whole id, with what the person should know of a run that has just started.
    Graph { id: String, notes: Vec<String> },
}

#[derive(Debug, Clone)]
pub struct Options {
    pub start: Start,
    pub theme: Theme,
    pub keymap: Keymap,
    /// As the settings give them.
    pub names: Names,
    pub notifications: bool,
    pub notifier: Notifier,
    pub mouse: bool,
    /// Lines for each notch of the wheel.
    pub scroll_step: u16,
    pub mission_toasts: bool,
    pub graphics: Preference,
    /// Where new work starts when no session suggests a folder.
    pub workdir: String,
    /// The user's home folder, which paths show as `~`.
    pub home: Option<String>,
    /// The process that leads this terminal, which is a session's when Canopy runs inside one.
    pub terminal_leader: Option<u32>,
    /// Shown until the first key.
    pub warnings: Vec<String>,
}
