//! Canopy's terminal interface. It knows the daemon only through the protocol.
//!
//! `runtime` does all the I/O. It turns what happens into events for `update`, which changes the
//! `state` and returns effects. `view` draws the state, and `paint` writes what changed.

mod action;
mod appearance;
mod area;
mod cell_style;
mod data_file;
mod diagram;
mod dropped;
mod host;
mod input;
mod instructions;
mod keymap;
mod notification;
mod paint;
mod picture;
pub mod qr;
mod runtime;
mod state;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod update;
mod view;
mod when;

pub use appearance::{AUTOMATIC_THEME, Appearance, DARK_AND_LIGHT, Names};
pub use data_file::FileError;
pub use host::{Absence, Connect, Host, Reach};
pub use keymap::Keymap;
pub use notification::Notifier;
pub use picture::Preference as Graphics;
pub use runtime::desktop::{open_on_desktop, temporary_copy};
pub use runtime::{Failure, pane_size, require_terminal, run};
pub use state::drafts::Drafts;
pub use state::{Options, Start};
pub use theme::{ColorDepth, Theme};
pub use update::Exit;
