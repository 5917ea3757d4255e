//! A command that would open the TUI, typed in one of that TUI's own panes.

use anyhow::{Result, bail};
use canopy_protocol::client::Connection;
use canopy_protocol::layout::{Edit, EditLayout, View};
use canopy_protocol::session::GetSession;
use canopy_ui::Start;

use super::output;
use crate::session::ID_VARIABLE;

/// In a container the leader may be out of sight, with the id 0, on which rustix would panic.
pub fn terminal_leader() -> Option<u32> {
    // SAFETY: it takes no pointer and changes nothing.
    u32::try_from(unsafe { libc::getsid(0) }).ok()
}

/// The variable alone does not tell: a window that was opened from a pane inherits it.
pub fn is_inside_a_pane(connection: &mut Connection) -> bool {
    let session =
        std::env::var(ID_VARIABLE).ok().and_then(|id| connection.call(&GetSession { id }).ok());
    session.is_some_and(|session| session.pid.is_some() && session.pid == terminal_leader())
}

/// Shows it in the TUI that is already open.
pub fn open_in_a_tab(connection: &mut Connection, start: Start) -> Result<()> {
    let view = match start {
        Start::AsLeft => {
            bail!("you are in Canopy already; to nest it, run `env -u {ID_VARIABLE} canopy`")
        }
        Start::Session(id) => View::Terminal(id),
        Start::Graph { id, .. } => View::Graph(id),
    };
    let layout = connection.call(&EditLayout { edit: Edit::Open { view, from: None } })?;
    output::note(&format!("It is open in tab {}.", layout.tab_of(layout.focus).unwrap_or(0) + 1));
    Ok(())
}
