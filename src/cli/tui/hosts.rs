//! The daemons that the TUI shows, each with its way to connect again.

use canopy_protocol::client::Connection;
use canopy_ui::{Absence, Host, Reach};

use crate::cli::Context;
use crate::cli::over_ssh::redial::Redial;
use crate::ssh::Server;

pub fn local(context: &Context, connection: Connection) -> Host {
    let context = context.clone();
    let connect = move |reach| {
        let found = match reach {
            Reach::IfRunning => context.connect_if_running(),
            Reach::OrStart => context.connect_or_start().map(Some),
        };
        let explain = |cause: anyhow::Error| match context.keeper_gave_up() {
            true => Absence::GaveUp(cause.to_string()),
            false => Absence::Unreachable(format!("{cause:#}")),
        };
        found.map_err(explain)?.ok_or(Absence::Stopped)
    };
    let (name, connection) = ("local".into(), Some(connection));
    Host { name, remote: false, folder: None, connection, connect: Box::new(connect) }
}

pub fn remote(server: &Server, connection: Option<Connection>) -> Host {
    let (name, mut redial) = (server.name.clone(), Redial::new(server.clone()));
    let connect = move |reach| redial.connect(reach);
    Host {
        name,
        remote: true,
        folder: server.folder.clone(),
        connection,
        connect: Box::new(connect),
    }
}
