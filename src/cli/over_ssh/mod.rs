//! `--host`. A command runs on the server, where its files, repository and daemon are, and its
//! person stays here: output, questions, the editor and the TUI are on the near side.

pub mod far;
mod messages;
pub mod near;
pub mod redial;
