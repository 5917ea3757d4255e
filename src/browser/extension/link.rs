//! One browser's `Wire`, which outlasts the sockets of a service worker that is stopped and woken.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use crate::browser::Wire;

const GRACE: Duration = Duration::from_secs(60);
/// The extension's last word when it is unpaired.
const GOODBYE: &str = "bye";
const DROPPED: &str = "the browser's extension was cut off in mid-call, so the call may or may \
    not have taken effect; look at the tab before you repeat it";

/// The other end of a `Wire`.
pub struct FarEnd {
    pub calls: mpsc::UnboundedReceiver<String>,
    pub answers: mpsc::Sender<String>,
}

fn wire() -> (Wire, FarEnd) {
    let (outgoing, calls) = mpsc::unbounded_channel();
    let (answers, incoming) = mpsc::channel(16);
    (Wire { outgoing, incoming }, FarEnd { calls, answers })
}

/// Dropping it ends the `Wire`.
pub struct Link {
    pub id: String,
    sockets: mpsc::UnboundedSender<Wire>,
    socket: Option<mpsc::WeakUnboundedSender<String>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    id: Option<u64>,
    session_id: Option<String>,
}

impl Link {
    pub fn start() -> (Self, Wire) {
        let (lasting, browser) = wire();
        let (sockets, arrivals) = mpsc::unbounded_channel();
        tokio::spawn(relay(browser, arrivals));
        (Self { id: crate::id::new(), sockets, socket: None }, lasting)
    }

    /// Carries the link over a new socket, in place of any other.
    pub fn carry(&mut self) -> FarEnd {
        let (socket, far_end) = wire();
        self.socket = Some(socket.outgoing.downgrade());
        let _ = self.sockets.send(socket);
        far_end
    }

    pub fn has_ended(&self) -> bool {
        self.sockets.is_closed()
    }

    pub fn is_connected(&self) -> bool {
        self.socket.as_ref().and_then(|it| it.upgrade()).is_some_and(|it| !it.is_closed())
    }
}

/// Between two sockets, new calls wait in their channel.
async fn relay(mut browser: FarEnd, mut arrivals: mpsc::UnboundedReceiver<Wire>) -> Option<()> {
    let mut successor = None;
    loop {
        let mut socket = match successor.take() {
            Some(socket) => socket,
            None => tokio::time::timeout(GRACE, arrivals.recv()).await.ok()??,
        };
        let mut in_flight = HashMap::new();
        loop {
            tokio::select! {
                biased;
                heard = socket.incoming.recv() => {
                    let Some(message) = heard else { break };
                    if message == GOODBYE {
                        return None;
                    }
                    envelope(&message).id.and_then(|id| in_flight.remove(&id));
                    browser.answers.send(message).await.ok()?;
                }
                next = arrivals.recv() => {
                    successor = Some(next?);
                    break;
                }
                call = browser.calls.recv() => {
                    let call = call?;
                    let Envelope { id, session_id } = envelope(&call);
                    in_flight.extend(id.map(|id| (id, session_id)));
                    let _ = socket.outgoing.send(call);
                }
            }
        }
        for (id, session) in in_flight {
            let failure = json!({"id": id, "sessionId": session, "error": {"message": DROPPED}});
            browser.answers.send(failure.to_string()).await.ok()?;
        }
    }
}

fn envelope(message: &str) -> Envelope {
    serde_json::from_str(message).unwrap_or_default()
}
