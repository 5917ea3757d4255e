//! The browsers' door: an event stream down, and a POST for each frame up.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Sse};
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::OWN_ROOM;
use super::accounts::Accounts;
use super::guests::Claim;
use super::limits::READ_BYTES;
use super::member::{Close, Member, Outgoing, Role, from_relay};
use super::refusal::Refusal;
use super::rooms::Rooms;
use super::server::{Connection, PATIENCE};

/// Proxies cut a stream that is silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(20);

#[derive(Clone)]
struct Door {
    rooms: Arc<Rooms>,
    accounts: Option<Arc<Accounts>>,
}

#[derive(Deserialize)]
struct Knock {
    guest_of: Option<u64>,
    invite: Option<String>,
}

pub fn routes(rooms: Arc<Rooms>, accounts: Option<Arc<Accounts>>) -> Router {
    Router::new()
        .route("/signal", get(listen))
        .route("/signal/{ticket}", post(speak))
        .with_state(Door { rooms, accounts })
}

async fn listen(
    State(door): State<Door>,
    Extension(connection): Extension<Connection>,
    headers: HeaderMap,
    knock: Result<Query<Knock>, QueryRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let accounts = door.accounts.as_deref();
    check_origin(&headers, accounts)?;
    let (session, user) = accounts.map(|it| it.signed_in(&headers)).transpose()?.unzip();
    let Query(Knock { guest_of, invite }) = knock.map_err(|_| Refusal::BadGuest)?;
    let (room, role) = match (accounts.zip(user.as_ref()), guest_of, invite) {
        (None, None, None) => (OWN_ROOM, Role::Device),
        (Some((accounts, user)), None, None) => (accounts.room_of(user)?, Role::Device),
        (Some((_, user)), Some(owner), invite) if owner != user.uid => {
            let claim = Claim::new(user.uid, invite.as_deref());
            (owner, Role::Guest { claim, vouched_by: String::new() })
        }
        _ => return Err(Refusal::BadGuest),
    };
    let address = format!("d:{:016x}", rand::random::<u64>());
    let (mut member, queued) = Member::new(room, address, role, user);
    (member.session, member.connection) = (session, Some(connection.keep()));
    let seat = door.rooms.enter(room, member, queued)?;
    let events = futures_util::stream::unfold(seat, async |mut seat| {
        let data = match seat.next().await? {
            Outgoing::Frame(frame) => frame,
            Outgoing::Close(Close { code, reason }) => {
                from_relay(&json!({"t": "closed", "code": code, "reason": reason}))
            }
        };
        Some((Ok::<_, Infallible>(Event::default().data(data)), seat))
    });
    let stream = Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE));
    Ok(([("x-accel-buffering", "no")], stream))
}

async fn speak(
    State(door): State<Door>,
    Path(ticket): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Refusal> {
    check_origin(&headers, door.accounts.as_deref())?;
    door.rooms.knows(&ticket)?;
    let read = timeout(PATIENCE, to_bytes(body, READ_BYTES)).await.map_err(|_| Refusal::TooSlow)?;
    door.rooms.hear(&ticket, &read.map_err(|_| Refusal::TooLarge)?)?;
    Ok(StatusCode::NO_CONTENT)
}

/// Refuses what another site's page asks for. Browsers name no origin on a GET of their own.
pub fn check_origin(headers: &HeaderMap, accounts: Option<&Accounts>) -> Result<(), Refusal> {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let own = accounts.map_or_else(|| format!("https://{host}"), |it| it.origin.clone());
    let is_own = headers.get_all(ORIGIN).iter().all(|origin| *origin == own)
        && headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin");
    is_own.then_some(()).ok_or(Refusal::ForbiddenOrigin)
}
