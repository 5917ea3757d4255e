//! Who is calling, whether they may, and which capability answers. Every door comes through here.

mod advisories;
mod client;
mod dispatcher;
mod events;
mod gate;
mod lane;
mod peers;
mod presence;
pub mod pushes;
mod routes;
mod services;
mod tokens;

use std::path::PathBuf;
use std::sync::Arc;

use canopy_protocol::{Error, Role};
use tokio_util::sync::CancellationToken;

use crate::process::{self, Environment};
pub use advisories::Advisories;
pub use client::{Client, Peer};
pub use dispatcher::{Dispatcher, token_has_ended};
pub use events::Events;
pub use gate::{Assessment, Caution, Deed, Gate, Stages};
pub use lane::BROWSER_TOOLS;
pub use presence::Presence;
pub use routes::Routes;
pub use services::Services;
pub use tokens::{CALLER_VARIABLE, Scope, Tokens, private_token};

/// Of a request or a reply.
pub type Fields = serde_json::Map<String, serde_json::Value>;

#[derive(Debug, Clone, PartialEq)]
pub struct Caller {
    pub role: Role,
    /// What its token was issued for. The owner's token has no scope.
    pub scope: Option<Scope>,
    /// It came by the cockpit or by cloud mode's listener, which open the browser lane alone.
    pub is_lane_only: bool,
}

impl Caller {
    pub fn new(role: Role, scope: Option<Scope>) -> Self {
        Self { role, scope, is_lane_only: false }
    }

    /// The id of the session that it runs in.
    pub fn session(&self) -> Option<&str> {
        self.scope.as_ref()?.session()
    }
}

/// The circumstances of one request.
#[derive(Clone)]
pub struct Call {
    pub caller: Caller,
    /// Absent at a door that cannot push.
    pub client: Option<Arc<Client>>,
    /// The frame's own `req`, for `shelf_get`, which answers in many frames.
    pub req: Option<String>,
    /// The environment of the bridge that relayed it, or of the thread that it comes from.
    pub relayed: Option<Environment>,
    /// The `X-Canopy-Session` header.
    pub browser_session: Option<String>,
    /// Cancelled when nobody is left to read the answer.
    pub abandoned: CancellationToken,
}

impl Call {
    pub fn client(&self) -> Result<&Arc<Client>, Error> {
        let refusal = || Error::bad_request("this request needs a connection to /sessions/ws");
        self.client.as_ref().ok_or_else(refusal)
    }

    /// The paired browser that it comes from.
    pub fn peer(&self) -> Option<Peer> {
        self.client.as_ref()?.peer.lock().clone()
    }

    /// False for a guest whose grant leaves that session out, or with None the host's shelf.
    pub fn sees(&self, session: Option<&str>) -> bool {
        self.caller.role != Role::Guest
            || self.peer().and_then(|peer| peer.trust).is_some_and(|trust| trust.covers(session))
    }

    /// The asking client's environment, or the daemon's if it gave none.
    pub fn environment(&self) -> Environment {
        self.given_environment().unwrap_or_else(process::own_environment)
    }

    /// Where the asking client is, if it has said.
    pub fn folder(&self) -> Option<PathBuf> {
        self.given_environment()?.remove("PWD").map(PathBuf::from)
    }

    pub fn given_environment(&self) -> Option<Environment> {
        self.relayed.clone().or_else(|| self.client.as_ref()?.environment())
    }
}
