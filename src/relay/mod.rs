//! Passes signalling between hosts and browsers, and serves the page.
//!
//! `canopy relay` runs it for many accounts. A daemon with no relay runs it for itself alone.

mod accounts;
mod guests;
mod hosts;
mod limits;
mod member;
mod page;
mod public;
mod refusal;
mod room;
mod rooms;
mod server;
mod sign_in;
mod signal;
#[cfg(test)]
mod tests;
mod tls;
mod turn;

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

pub use accounts::OAuthApp;
pub use hosts::{HOST_ID_HEADER, HOST_LABEL_HEADER};
pub use limits::{FRAME_BYTES, LABEL_CHARS};
pub use member::{Close, Outgoing};
pub use public::{Options, PublicRelay};
pub use rooms::Rooms;
pub use server::serve;
pub use tls::{Certificate, Tls};
pub use turn::{Secret, Turn};

/// The only room of a relay that has no accounts. GitHub gives nobody this id.
pub const OWN_ROOM: u64 = 0;

/// All that a daemon's own listener serves.
pub fn routes_without_accounts(rooms: Arc<Rooms>) -> Router {
    let routes = signal::routes(rooms, None)
        .route("/auth/me", get(async || Json(json!({"login": null}))))
        .route("/turn", get(async || Json(json!({"iceServers": []}))));
    page::around(routes)
}

/// 128 bits that nobody can guess.
fn secret() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}
