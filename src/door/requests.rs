//! The requests of one connection, whatever carries its frames.

use std::sync::Arc;

use canopy_protocol::frame::{self, Request};
use canopy_protocol::{Error, ErrorCode, Event};
use tokio::sync::Semaphore;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::dispatch::{Call, Caller, Client, Dispatcher};

/// A client with this many requests unanswered is not read from until one ends.
const OPEN_REQUESTS: usize = 256;

/// A frame's `req`, and its request.
pub type Parsed = (Option<String>, Result<Request, Error>);

pub struct Requests {
    dispatcher: Arc<Dispatcher>,
    call: Call,
    client: Arc<Client>,
    open: Arc<Semaphore>,
    _abandons: DropGuard,
}

impl Requests {
    pub fn new(dispatcher: &Arc<Dispatcher>, caller: Caller, client: &Arc<Client>) -> Self {
        let abandoned = CancellationToken::new();
        Self {
            dispatcher: dispatcher.clone(),
            _abandons: abandoned.clone().drop_guard(),
            call: Call {
                caller,
                client: Some(client.clone()),
                req: None,
                relayed: None,
                browser_session: None,
                abandoned,
            },
            client: client.clone(),
            open: Arc::new(Semaphore::new(OPEN_REQUESTS)),
        }
    }

    pub async fn start(&self, (req, request): Parsed) {
        let slot = self.open.clone().acquire_owned().await;
        let (dispatcher, client) = (self.dispatcher.clone(), self.client.clone());
        let call = Call { req: req.clone(), ..self.call.clone() };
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

pub fn not_text() -> Parsed {
    (None, Err(Error::bad_request("a frame must be a text message")))
}

pub fn missed_events() -> Event {
    Event::Error(Error::new(ErrorCode::Internal, "events were missed; list again"))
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
