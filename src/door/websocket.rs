//! `/sessions/ws`: frames in, replies and pushes out.

use std::sync::Arc;

use axum::Extension;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{State, WebSocketUpgrade};
use axum::response::Response;
use canopy_protocol::frame::{self, Request};
use canopy_protocol::{Error, ErrorCode, Event, MAX_FRAME_BYTES, Role};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Semaphore, broadcast, mpsc};
use tokio_util::sync::CancellationToken;

use super::Doors;
use crate::dispatch::{Call, Caller, Client, Dispatcher};

/// A client with this many requests unanswered is not read from until one ends.
const OPEN_REQUESTS: usize = 256;

pub async fn upgrade(
    State(doors): State<Doors>,
    Extension(caller): Extension<Caller>,
    upgrade: WebSocketUpgrade,
) -> Response {
    upgrade
        // The buffer is zeroed before each read, which a key's echo would pay for.
        .read_buffer_size(8 << 10)
        .max_frame_size(MAX_FRAME_BYTES)
        .max_message_size(MAX_FRAME_BYTES)
        .on_upgrade(|socket| converse(doors, caller, socket))
}

async fn converse(doors: Doors, caller: Caller, socket: WebSocket) {
    let (client, outbox) = Client::new();
    let events = doors.dispatcher.services.events.subscribe();
    let (sink, stream) = socket.split();
    let writer = write(sink, Event::Hello((doors.hello)()), outbox, events, caller.role);
    tokio::select! {
        biased;
        () = read(stream, &doors.dispatcher, caller, &client) => {}
        _ = writer => {}
    }
    client.close();
}

async fn read(
    mut stream: SplitStream<WebSocket>,
    dispatcher: &Arc<Dispatcher>,
    caller: Caller,
    client: &Arc<Client>,
) {
    let open_requests = Arc::new(Semaphore::new(OPEN_REQUESTS));
    let abandoned = CancellationToken::new();
    let _abandons_on_return = abandoned.clone().drop_guard();
    while let Some(Ok(message)) = stream.next().await {
        let (req, request) = match message {
            Message::Text(text) => Request::parse(&text),
            Message::Binary(_) => (None, Err(Error::bad_request("a frame must be a text message"))),
            _ => continue,
        };
        let Ok(slot) = open_requests.clone().acquire_owned().await else { return };
        let call = Call {
            caller: caller.clone(),
            client: Some(client.clone()),
            relayed: None,
            abandoned: abandoned.clone(),
        };
        let (dispatcher, client) = (dispatcher.clone(), client.clone());
        let mut answering = Box::pin(async move {
            if let Some(frame) = answer(&dispatcher, call, req.as_deref(), request).await {
                client.send(frame).await;
            }
            drop(slot);
        });
        // Requests start in order, so keys keep theirs, and a slow one holds up none behind it.
        if futures_util::poll!(&mut answering).is_pending() {
            tokio::spawn(answering);
        }
    }
}

/// A request with no `req` is answered only if it fails.
async fn answer(
    dispatcher: &Dispatcher,
    call: Call,
    req: Option<&str>,
    request: Result<Request, Error>,
) -> Option<String> {
    match async { dispatcher.dispatch(call, request?).await }.await {
        Ok(reply) => req.map(|req| frame::encode(reply.frame, Some(req), reply.fields)),
        Err(error) => Some(frame::encode("error", req, frame::fields_of(&error).ok()?)),
    }
}

async fn write(
    mut sink: SplitSink<WebSocket, Message>,
    hello: Event,
    mut outbox: mpsc::Receiver<String>,
    mut events: broadcast::Receiver<Arc<Event>>,
    role: Role,
) -> anyhow::Result<()> {
    sink.send(Message::text(serde_json::to_string(&hello)?)).await?;
    loop {
        // Events first, so that a client knows of a thing before the reply that names it.
        let frame = tokio::select! {
            biased;
            event = events.recv(), if role == Role::Owner => match event {
                Ok(event) => serde_json::to_string(&*event)?,
                Err(RecvError::Lagged(_)) => {
                    let missed = Error::new(ErrorCode::Internal, "events were missed; list again");
                    serde_json::to_string(&Event::Error(missed))?
                }
                Err(RecvError::Closed) => return Ok(()),
            },
            Some(frame) = outbox.recv() => frame,
            else => return Ok(()),
        };
        sink.send(Message::text(frame)).await?;
    }
}
