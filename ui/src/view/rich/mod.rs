//! Agents' Markdown and tables, as lines of a given width.

mod markdown;
mod table;

pub use markdown::markdown;
pub use table::table;
