//! The ways in. A door authenticates and translates; it decides nothing.

mod channel;
mod extension;
mod guard;
mod lane;
mod lobby;
mod local;
mod mcp;
mod requests;
mod rest;
mod websocket;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::routing::get;
use canopy_protocol::daemon::Hello;
use tokio::sync::mpsc;

use crate::browser::extension::Extension;
use crate::dispatch::{Dispatcher, Gate, Routes, Services};
use crate::remote::Visit;
use guard::Guarded;
pub use lane::LaneDoors;
use mcp::Toolbox;
pub use mcp::{McpRequest, McpServer, ToolSource};

#[derive(Clone)]
pub struct Doors {
    dispatcher: Arc<Dispatcher>,
    toolbox: Arc<Toolbox>,
    extension: Arc<Extension>,
    lane: Arc<LaneDoors>,
    /// Makes the first frame of a connection.
    hello: Arc<dyn Fn() -> Hello + Send + Sync>,
}

impl Doors {
    pub fn new(
        services: Arc<Services>,
        mut routes: Routes,
        gate: Arc<dyn Gate>,
        extension: Arc<Extension>,
        lane: Arc<LaneDoors>,
        hello: impl Fn() -> Hello + Send + Sync + 'static,
    ) -> Self {
        let toolbox = Arc::new(Toolbox::default());
        toolbox.routes(&mut routes);
        let dispatcher = Dispatcher::new(services, routes, gate);
        toolbox.serve(&dispatcher);
        Self { dispatcher, toolbox, extension, lane, hello: Arc::new(hello) }
    }

    /// Speaks on each data channel that opens.
    pub fn receive(&self, mut visits: mpsc::UnboundedReceiver<Visit>) {
        let doors = self.clone();
        tokio::spawn(async move {
            while let Some(visit) = visits.recv().await {
                tokio::spawn(channel::converse(doors.clone(), visit));
            }
        });
    }

    /// Serves both listeners for as long as the runtime lives.
    pub fn open(
        self,
        local: std::os::unix::net::UnixListener,
        tcp: std::net::TcpListener,
    ) -> Result<()> {
        let routes = Router::new()
            .route("/sessions/ws", get(websocket::upgrade))
            .route_service("/mcp", mcp::service(self.toolbox.clone()))
            .with_state(self.clone())
            .merge(rest::routes(self.dispatcher.clone()));
        // These need no bearer token, and each guards itself.
        let tokenless =
            self.lane.on_loopback(&self.dispatcher).merge(extension::routes(self.extension));
        self.lane.open_to_the_cloud(&self.dispatcher, &self.toolbox)?;
        local.set_nonblocking(true)?;
        tcp.set_nonblocking(true)?;
        let local = local::Listener(tokio::net::UnixListener::from_std(local)?);
        let tcp = lobby::Listener::new(tokio::net::TcpListener::from_std(tcp)?);
        Guarded::new(routes, tokenless, self.dispatcher).serve(local, tcp);
        Ok(())
    }
}
