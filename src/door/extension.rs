//! `/ext`: the browser extension's socket. It brings no token, but proves the secret of its pairing.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{State, WebSocketUpgrade};
use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::get;
use serde::Serialize;

use super::lobby::Ticket;
use crate::browser::extension::{Challenge, Extension, FarEnd};

const HANDSHAKE: Duration = Duration::from_secs(5);
/// The most that a stranger can make the daemon hold. A longer message comes in binary pieces of
/// this size, and a shorter piece ends it.
const PIECE_BYTES: usize = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 64 << 20;

pub fn routes(extension: Arc<Extension>) -> Router {
    Router::new().route("/ext", get(upgrade)).with_state(extension)
}

async fn upgrade(
    State(extension): State<Arc<Extension>>,
    axum::Extension(ticket): axum::Extension<Ticket>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response, (StatusCode, &'static str)> {
    let origin = headers.get(ORIGIN).map(|origin| origin.as_bytes());
    if !origin.is_some_and(|origin| origin.starts_with(b"chrome-extension://")) {
        return Err((StatusCode::FORBIDDEN, "only the browser extension may connect here"));
    }
    let upgrade =
        upgrade.read_buffer_size(8 << 10).max_frame_size(PIECE_BYTES).max_message_size(PIECE_BYTES);
    Ok(upgrade.on_upgrade(async move |mut socket| {
        let greeting = tokio::time::timeout(HANDSHAKE, shake_hands(&extension, &mut socket));
        if let Ok(Some(link)) = greeting.await {
            ticket.admit();
            converse(socket, link).await;
        }
    }))
}

async fn shake_hands(extension: &Extension, socket: &mut WebSocket) -> Option<FarEnd> {
    let challenge = Challenge::fresh();
    say(socket, &challenge).await?;
    let answer = serde_json::from_str(socket.recv().await?.ok()?.to_text().ok()?).ok()?;
    match extension.admit(challenge, answer).await {
        Ok((welcome, link)) => say(socket, &welcome).await.and(Some(link)),
        Err(refusal) => say(socket, &refusal).await.and(None),
    }
}

async fn say(socket: &mut WebSocket, message: &(impl Serialize + Sync)) -> Option<()> {
    socket.send(Message::text(serde_json::to_string(message).ok()?)).await.ok()
}

async fn converse(mut socket: WebSocket, mut link: FarEnd) -> Option<()> {
    let mut pieces = Vec::new();
    loop {
        let heard = tokio::select! {
            heard = socket.recv() => heard?.ok()?,
            call = link.calls.recv() => {
                socket.send(Message::text(call?)).await.ok()?;
                continue;
            }
        };
        let message = match heard {
            Message::Binary(piece) if pieces.len() + piece.len() <= MAX_MESSAGE_BYTES => {
                pieces.extend_from_slice(&piece);
                if piece.len() == PIECE_BYTES {
                    continue;
                }
                String::from_utf8(std::mem::take(&mut pieces)).ok()?
            }
            Message::Binary(_) | Message::Close(_) => return None,
            Message::Text(word) if word != "ping" => word.to_string(),
            _ => continue,
        };
        link.answers.send(message).await.ok()?;
    }
}
