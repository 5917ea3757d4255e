//! The doors of the browser lane alone: the REST mirror, the cockpit, and cloud mode's listener.

mod cloud;
mod cockpit;
mod entrance;
mod mirror;
mod passes;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::HeaderMap;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::get;
use canopy_protocol::Error;
use canopy_protocol::browser::{CockpitLink, GetCockpitLink, SESSION_HEADER};

use super::guard::MAX_BODY_BYTES;
use super::lobby::{self, Ticket};
use super::mcp::{self, Toolbox};
use super::rest::Refusal;
use crate::dispatch::{Call, Dispatcher, Routes, Services};
use crate::embedded::with_headers;
use cloud::Cloud;
use entrance::Entrance;
use passes::Passes;

pub struct LaneDoors {
    port: u16,
    /// For the daemon's own port. Cloud mode has others.
    passes: Arc<Passes>,
    cloud: Option<Arc<Cloud>>,
}

impl LaneDoors {
    pub fn start(services: &Services) -> Result<Arc<Self>> {
        let passes = Arc::new(Passes::new(services.tokens.owner_secret()));
        Ok(Arc::new(Self { port: services.port, passes, cloud: Cloud::load(services)? }))
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::link);
    }

    /// Its address, which holds no credential.
    pub fn cockpit(&self) -> String {
        match &self.cloud {
            Some(cloud) => format!("{}/", cloud.cockpit_origin()),
            None => format!("http://127.0.0.1:{}/", self.port),
        }
    }

    async fn link(self: Arc<Self>, _: Call, request: GetCockpitLink) -> Result<CockpitLink> {
        let passes = self.cloud.as_ref().map_or(&self.passes, |cloud| &cloud.passes);
        let session = request.session.map(|name| format!("&{}", cockpit::session_query(&name)));
        let (code, session) = (passes.new_code(), session.unwrap_or_default());
        Ok(CockpitLink { link: format!("{}?token={code}{session}", self.cockpit()) })
    }

    /// The routes that the daemon's own listeners serve.
    pub fn on_loopback(&self, dispatcher: &Arc<Dispatcher>) -> Router {
        let (dispatcher, passes) = (dispatcher.clone(), self.passes.clone());
        behind(Entrance { dispatcher, passes, cloud: None }, Router::new())
    }

    pub fn open_to_the_cloud(
        &self,
        dispatcher: &Arc<Dispatcher>,
        toolbox: &Arc<Toolbox>,
    ) -> Result<()> {
        let Some(cloud) = &self.cloud else { return Ok(()) };
        let address = cloud.address;
        let socket = std::net::TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}, which CANOPY_BIND gives"))?;
        socket.set_nonblocking(true)?;
        let listener = lobby::Listener::new(tokio::net::TcpListener::from_std(socket)?);
        let entrance = Entrance {
            dispatcher: dispatcher.clone(),
            passes: cloud.passes.clone(),
            cloud: Some(cloud.clone()),
        };
        let elsewhere = Router::new()
            .fallback(async || {
                Refusal::from(Error::not_found("only the browser lane is served here"))
            })
            .layer(from_fn_with_state(entrance.clone(), entrance::admit));
        let mcp = Router::new().route_service("/mcp", mcp::service(toolbox.clone()));
        let routes = behind(entrance, mcp).fallback_service(elsewhere);
        let with_tickets = routes.into_make_service_with_connect_info::<Ticket>();
        tokio::spawn(axum::serve(listener, with_tickets).into_future());
        tracing::info!("cloud mode: the browser lane is served on {address}");
        Ok(())
    }
}

/// The mirror, the cockpit's socket and `more` behind the entrance, and the shell before it.
fn behind(entrance: Entrance, more: Router<Entrance>) -> Router {
    more.merge(mirror::routes())
        .route("/ws", get(cockpit::upgrade))
        .method_not_allowed_fallback(async || Refusal::wrong_method())
        .route_layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .route_layer(from_fn_with_state(entrance.clone(), entrance::admit))
        .route("/", get(cockpit::shell))
        .route("/app/{*path}", get(cockpit::asset))
        .route_layer(map_response(with_headers))
        .with_state(entrance)
}

/// The name of the client's default session.
pub fn browser_session(headers: &HeaderMap) -> Option<String> {
    headers.get(SESSION_HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()).into())
}
