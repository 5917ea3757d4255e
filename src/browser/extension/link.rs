//! One browser's `Wire`, which outlasts the sockets of a service worker that is stopped and woken.

use std::collections::HashSet;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use crate::browser::Wire;
use crate::browser::wire::PRESENCE;

const GRACE: Duration = Duration::from_secs(60);
/// The part of it in which calls wait. It is less than a caller's patience, so that no click lands
/// after its caller was told that it failed.
const WAKING: Duration = Duration::from_secs(20);
/// The extension's last word when it is unpaired.
const GOODBYE: &str = "bye";
const DROPPED: &str = "the browser's extension was cut off in mid-call, so the call may or may \
    not have taken effect; look at the tab before you repeat it";
const AWAY: &str = "the user's browser has closed, or its extension is off; try again in a minute, \
    when Canopy has it back or uses another";

/// The other end of a `Wire`.
pub struct FarEnd {
    pub calls: mpsc::UnboundedReceiver<String>,
    pub answers: mpsc::Sender<String>,
}

fn wire() -> (Wire, FarEnd) {
    let (wire, calls, answers) = Wire::new();
    (wire, FarEnd { calls, answers })
}

/// Dropping it ends the `Wire`.
pub struct Link {
    pub id: String,
    sockets: mpsc::UnboundedSender<Wire>,
    socket: Option<mpsc::WeakUnboundedSender<String>>,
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

async fn relay(mut browser: FarEnd, mut arrivals: mpsc::UnboundedReceiver<Wire>) -> Option<()> {
    let mut successor = None;
    loop {
        let mut socket = match successor.take() {
            Some(socket) => socket,
            None => {
                browser.answers.send(presence(false)).await.ok()?;
                next_socket(&mut browser, &mut arrivals).await?
            }
        };
        browser.answers.send(presence(true)).await.ok()?;
        let mut in_flight = HashSet::new();
        loop {
            tokio::select! {
                biased;
                heard = socket.incoming.recv() => {
                    let Some(message) = heard else { break };
                    if message == GOODBYE {
                        return None;
                    }
                    if let Some(id) = id_of(&message) {
                        in_flight.remove(&id);
                    }
                    browser.answers.send(message).await.ok()?;
                }
                next = arrivals.recv() => {
                    successor = Some(next?);
                    break;
                }
                call = browser.calls.recv() => {
                    let call = call?;
                    in_flight.extend(id_of(&call));
                    let _ = socket.outgoing.send(call);
                }
            }
        }
        for id in in_flight {
            browser.answers.send(failure(id, DROPPED)).await.ok()?;
        }
    }
}

async fn next_socket(
    browser: &mut FarEnd,
    arrivals: &mut mpsc::UnboundedReceiver<Wire>,
) -> Option<Wire> {
    let refusing = async {
        tokio::time::sleep(WAKING).await;
        loop {
            let id = id_of(&browser.calls.recv().await?)?;
            browser.answers.send(failure(id, AWAY)).await.ok()?;
        }
    };
    tokio::select! {
        socket = tokio::time::timeout(GRACE, arrivals.recv()) => socket.ok()?,
        nothing = refusing => nothing,
    }
}

fn presence(is_there: bool) -> String {
    json!({"method": PRESENCE, "params": is_there}).to_string()
}

fn failure(id: u64, message: &str) -> String {
    json!({"id": id, "error": {"message": message, "is_canopys": true}}).to_string()
}

/// An event has none.
fn id_of(message: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<u64>,
    }
    serde_json::from_str::<Envelope>(message).ok()?.id
}
