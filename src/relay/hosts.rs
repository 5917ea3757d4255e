//! The hosts' door: `/ws/host`.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use percent_encoding::percent_decode;
use tokio::time::{Instant, timeout, timeout_at};

use super::accounts::Accounts;
use super::limits::{LABEL_CHARS, READ_BYTES};
use super::member::{Close, Outgoing};
use super::refusal::Refusal;
use super::rooms::{Rooms, Seat};
use super::server::PATIENCE;

pub const HOST_ID_HEADER: &str = "x-canopy-host-id";
pub const HOST_LABEL_HEADER: &str = "x-canopy-host-label";
/// A host pings every 20 s.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const FAREWELL: Duration = Duration::from_secs(1);

pub fn routes(rooms: Arc<Rooms>, accounts: Arc<Accounts>) -> Router {
    Router::new().route("/ws/host", get(admit)).with_state((rooms, accounts))
}

async fn admit(
    State((rooms, accounts)): State<(Arc<Rooms>, Arc<Accounts>)>,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refusal> {
    let user = accounts.bearer(&headers).await?;
    let room = accounts.room_of(&user)?;
    let host_id = host_id(&headers).ok_or(Refusal::BadHostId)?;
    let label = label(&headers).ok_or(Refusal::BadLabel)?;
    let upgrade = match upgrade {
        Ok(upgrade) => upgrade.max_message_size(READ_BYTES).max_frame_size(READ_BYTES),
        Err(rejection) => return Ok(rejection.into_response()),
    };
    let seat = rooms.enter_as_host(room, host_id, label)?;
    tracing::info!("host {host_id} of {} has joined", user.login);
    let upgrade = upgrade.read_buffer_size(4 << 10).max_write_buffer_size(READ_BYTES);
    Ok(upgrade.on_upgrade(async |socket| drop(converse(socket, seat).await)))
}

fn host_id(headers: &HeaderMap) -> Option<&str> {
    let id = headers.get(HOST_ID_HEADER)?.to_str().ok()?;
    (id.len() == 16 && id.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))).then_some(id)
}

fn label(headers: &HeaderMap) -> Option<String> {
    let label = percent_decode(headers.get(HOST_LABEL_HEADER)?.as_bytes()).decode_utf8().ok()?;
    let is_a_line = !label.trim().is_empty() && !label.contains(char::is_control);
    (is_a_line && label.chars().count() <= LABEL_CHARS).then(|| label.into())
}

/// Until the host leaves, falls silent, stops reading or is put out.
async fn converse(mut socket: WebSocket, mut seat: Seat) -> anyhow::Result<()> {
    let mut last_heard = Instant::now();
    let Close { code, reason } = loop {
        tokio::select! {
            biased;
            outgoing = seat.next() => match outgoing {
                Some(Outgoing::Frame(frame)) => timeout(PATIENCE, socket.send(frame.into())).await??,
                Some(Outgoing::Close(close)) => break close,
                None => return Ok(()),
            },
            message = timeout_at(last_heard + LONGEST_SILENCE, socket.recv()) => {
                last_heard = Instant::now();
                match message?.transpose()? {
                    Some(Message::Text(frame)) => seat.say(frame.as_bytes()),
                    // Whatever it holds, it is a bad frame.
                    Some(Message::Binary(_)) => seat.say(b""),
                    Some(_) => {}
                    None => return Ok(()),
                }
            }
        }
    };
    let farewell = async {
        socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await?;
        // Closing with frames unread would reset the connection, and might lose the reason.
        while socket.recv().await.transpose()?.is_some() {}
        Ok(())
    };
    timeout(FAREWELL, farewell).await?
}
