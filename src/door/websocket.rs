//! `/sessions/ws`: frames in, replies and pushes out.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::extract::{State, WebSocketUpgrade};
use axum::response::Response;
use canopy_protocol::frame::Request;
use canopy_protocol::{Error, ErrorCode, Event, MAX_FRAME_BYTES, Role};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};
use tokio_util::sync::CancellationToken;

use super::Doors;
use super::guard::TokenEnd;
use super::requests::{self, Requests};
use crate::dispatch::{Caller, Client, Dispatcher, token_has_ended};

/// How long a client that does not read is kept, to be told why it is closed.
const PARTING: Duration = Duration::from_secs(1);

/// What a connection is told unasked.
pub struct Pushes {
    pub hello: Box<dyn FnOnce() -> serde_json::Result<String> + Send>,
    /// Gives as much of an event as it may hear.
    pub filter: Box<dyn Fn(Arc<Event>) -> Option<Arc<Event>> + Send + Sync>,
}

pub async fn upgrade(
    State(doors): State<Doors>,
    Extension(caller): Extension<Caller>,
    Extension(ended): Extension<TokenEnd>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let hello = Box::new(move || serde_json::to_string(&Event::Hello((doors.hello)())));
    accept(upgrade, doors.dispatcher, caller, ended, Pushes { hello, filter: Box::new(Some) })
}

pub fn accept(
    upgrade: WebSocketUpgrade,
    dispatcher: Arc<Dispatcher>,
    caller: Caller,
    TokenEnd(ended): TokenEnd,
    pushes: Pushes,
) -> Response {
    upgrade
        // The buffer is zeroed before each read, which a key's echo would pay for.
        .read_buffer_size(8 << 10)
        .max_frame_size(MAX_FRAME_BYTES)
        .max_message_size(MAX_FRAME_BYTES)
        .on_upgrade(|socket| converse(dispatcher, caller, ended, pushes, socket))
}

async fn converse(
    dispatcher: Arc<Dispatcher>,
    caller: Caller,
    ended: CancellationToken,
    pushes: Pushes,
    socket: WebSocket,
) {
    let (client, outbox) = Client::new();
    let events = dispatcher.services.events.subscribe();
    let (mut sink, stream) = socket.split();
    let writer = write(&mut sink, pushes, outbox, events, caller.role);
    let refusal = tokio::select! {
        biased;
        () = ended.cancelled(), if caller.scope.is_some() => Some(token_has_ended()),
        refusal = read(stream, &dispatcher, caller.clone(), &client) => refusal,
        _ = writer => None,
    };
    client.close();
    if let Some(refusal) = refusal {
        let _ = tokio::time::timeout(PARTING, part(sink, refusal)).await;
    }
}

async fn part(mut sink: SplitSink<WebSocket, Message>, refusal: Error) -> anyhow::Result<()> {
    let code =
        if refusal.code == ErrorCode::TooLarge { close_code::SIZE } else { close_code::POLICY };
    let close = CloseFrame { code, reason: refusal.message.as_str().into() };
    sink.feed(Message::text(serde_json::to_string(&Event::Error(refusal))?)).await?;
    Ok(sink.send(Message::Close(Some(close))).await?)
}

/// Gives why it reads no further, if the client is still there to be told.
async fn read(
    mut stream: SplitStream<WebSocket>,
    dispatcher: &Arc<Dispatcher>,
    caller: Caller,
    client: &Arc<Client>,
) -> Option<Error> {
    let requests = Requests::new(dispatcher, caller, client);
    loop {
        let parsed = match stream.next().await? {
            Ok(Message::Text(text)) => Request::parse(&text),
            Ok(Message::Binary(_)) => requests::not_text(),
            Ok(_) => continue,
            Err(failure) => return unreadable(failure),
        };
        requests.start(parsed).await;
    }
}

/// A frame that is too large is known by its header, so the rest is never read.
fn unreadable(failure: axum::Error) -> Option<Error> {
    let limit = MAX_FRAME_BYTES >> 20;
    match *failure.into_inner().downcast().ok()? {
        tungstenite::Error::Capacity(_) => {
            Some(Error::too_large(format!("a frame may hold {limit} MiB at most")))
        }
        tungstenite::Error::Utf8(_) => Some(Error::bad_request("a frame must be UTF-8")),
        _ => None,
    }
}

async fn write(
    sink: &mut SplitSink<WebSocket, Message>,
    Pushes { hello, filter }: Pushes,
    mut outbox: mpsc::Receiver<String>,
    mut events: broadcast::Receiver<Arc<Event>>,
    role: Role,
) -> anyhow::Result<()> {
    sink.send(Message::text(hello()?)).await?;
    loop {
        // Events first, so that a client knows of a thing before the reply that names it.
        let frame = tokio::select! {
            biased;
            event = events.recv(), if role == Role::Owner => match event {
                Ok(event) => match filter(event) {
                    Some(event) => serde_json::to_string(&*event)?,
                    None => continue,
                },
                Err(RecvError::Lagged(_)) => serde_json::to_string(&requests::missed_events())?,
                Err(RecvError::Closed) => return Ok(()),
            },
            Some(frame) = outbox.recv() => frame,
            else => return Ok(()),
        };
        sink.send(Message::text(frame)).await?;
    }
}
