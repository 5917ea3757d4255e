//! A paired browser's data channel: frames in, replies and pushes out.

mod splitting;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use canopy_protocol::frame::{self, Request};
use canopy_protocol::{Error, ErrorCode, Event, Role};
use parking_lot::Mutex;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Notify, mpsc};
use webrtc::data_channel::{DataChannel, DataChannelEvent};

use super::Doors;
use super::requests::{self, Requests};
use crate::dispatch::{Caller, Client, Peer, pushes};
use crate::remote::{Visit, Welcome};
use window::{BULKY_BYTES, Window};

/// How often a transfer is looked at. On a TURN path the library also needs waking that often, or
/// it leaves its acknowledgements unsent.
const TRANSFER_TICK: Duration = Duration::from_millis(5);
const TRANSFER_LINGER: Duration = Duration::from_millis(200);
/// How long the last frame is given to arrive.
const PARTING: Duration = Duration::from_millis(300);

struct Conversation {
    doors: Doors,
    visit: Visit,
    client: Arc<Client>,
    takes_parts: AtomicBool,
    /// The browser has acknowledged enough for more to leave, or has begun to send much.
    stirred: Notify,
    receiving_until: Mutex<Instant>,
    window: Mutex<Window>,
}

pub async fn converse(doors: Doors, visit: Visit) {
    let (client, outbox) = Client::new();
    let conversation = Conversation {
        doors,
        visit,
        client,
        takes_parts: false.into(),
        stirred: Notify::new(),
        receiving_until: Instant::now().into(),
        window: Mutex::default(),
    };
    let Conversation { visit, client, .. } = &conversation;
    let mut welcome = visit.welcome.clone();
    let last_word = tokio::select! {
        biased;
        () = visit.ended.cancelled() => None,
        // Before all else, so that nothing more is read or written for one that must go.
        last_word = async {
            let ended = welcome.wait_for(|now| !matches!(now, Welcome::Stay(_))).await;
            last_word(&*ended.ok()?)
        } => last_word,
        _ = conversation.write(outbox) => None,
        () = conversation.read() => None,
    };
    client.close();
    if let Some(event) = last_word {
        let _ = tokio::time::timeout(PARTING, part(&*visit.channel, &event)).await;
    }
    let _ = visit.channel.close().await;
    tokio::time::sleep(TRANSFER_TICK).await;
}

fn last_word(welcome: &Welcome) -> Option<Event> {
    Some(match welcome {
        Welcome::Revoked => {
            Event::Error(Error::new(ErrorCode::Revoked, "the host has removed this device"))
        }
        Welcome::Narrowed => Event::Error(Error::forbidden("the host has narrowed your grant")),
        Welcome::Dismissed => Event::Stopping,
        Welcome::Stay(_) | Welcome::Interrupted => return None,
    })
}

async fn part(channel: &dyn DataChannel, event: &Event) -> Result<()> {
    channel.send_text(&serde_json::to_string(event)?).await?;
    while channel.outstanding_bytes().await? > 0 {
        tokio::time::sleep(TRANSFER_TICK).await;
    }
    Ok(())
}

impl Conversation {
    /// Gives the client the grant that holds now.
    fn peer(&self) -> Option<Peer> {
        let Welcome::Stay(trust) = self.visit.welcome.borrow().clone() else { return None };
        let peer = Peer { device_id: self.visit.device_id.clone(), trust };
        Some(self.client.peer.lock().insert(peer).clone())
    }

    async fn read(&self) {
        let Some(Peer { trust, .. }) = self.peer() else { return };
        let role = if trust.is_some() { Role::Guest } else { Role::Device };
        let requests = Requests::new(&self.doors.dispatcher, Caller::new(role, None), &self.client);
        while let Some(event) = self.visit.channel.poll().await {
            let message = match event {
                DataChannelEvent::OnMessage(message) => message,
                DataChannelEvent::OnClose | DataChannelEvent::OnClosing => return,
                _ => {
                    self.stirred.notify_one();
                    continue;
                }
            };
            if self.visit.may_be_relayed && message.data.len() >= BULKY_BYTES {
                *self.receiving_until.lock() = Instant::now() + TRANSFER_LINGER;
                self.stirred.notify_one();
            }
            let text = str::from_utf8(&message.data).ok().filter(|_| message.is_string);
            let (req, request) = text.map_or_else(requests::not_text, Request::parse);
            let reply = |name| frame::encode(name, req.as_deref(), Default::default());
            match request.as_ref().map_or("", |request| &request.name) {
                "ping" => self.client.send(reply("pong")).await,
                "parts" => {
                    self.takes_parts.store(true, Relaxed);
                    if req.is_some() {
                        self.client.send(reply("ok")).await;
                    }
                }
                name => {
                    if matches!(name, "keys" | "input") {
                        self.window.lock().note_key(Instant::now());
                    }
                    requests.start((req, request)).await;
                }
            }
        }
    }

    async fn write(&self, mut outbox: mpsc::Receiver<String>) -> Result<()> {
        let (services, channel) = (&self.doors.dispatcher.services, &self.visit.channel);
        let (mut events, mut settings) = (services.events.subscribe(), services.config.subscribe());
        let mut welcome = self.visit.welcome.clone();
        let (mut trust, mut greeted, mut is_sending) = (None, None, false);
        welcome.mark_changed();
        loop {
            let ticks = is_sending || *self.receiving_until.lock() > Instant::now();
            let frame = tokio::select! {
                biased;
                Ok(()) = async {
                    tokio::select! { it = welcome.changed() => it, it = settings.changed() => it }
                } => {
                    let Some(peer) = self.peer() else { return Ok(()) };
                    trust = peer.trust;
                    let controls = services.config.current().allow_control;
                    let hello = pushes::hello_for_peer((self.doors.hello)(), trust.clone(), controls);
                    let is_new = greeted.replace(hello.clone()).as_ref() != Some(&hello);
                    is_new.then(|| serde_json::to_string(&Event::Hello(hello))).transpose()?
                }
                // Events first, so that a client knows of a thing before the reply that names it.
                event = events.recv() => match event {
                    Ok(event) => pushes::for_peer(&event, trust.as_ref()),
                    Err(RecvError::Lagged(_)) => Some(requests::missed_events()),
                    Err(RecvError::Closed) => return Ok(()),
                }.map(|event| serde_json::to_string(&event)).transpose()?,
                Some(frame) = outbox.recv() => Some(frame),
                () = self.stirred.notified() => None,
                () = tokio::time::sleep(TRANSFER_TICK), if ticks => None,
            };
            for message in frame
                .into_iter()
                .flat_map(|it| splitting::split(it, self.takes_parts.load(Relaxed)))
            {
                if message.len() >= BULKY_BYTES {
                    self.client.congested.send_replace(true);
                }
                channel.send_text(&message).await?;
                self.window.lock().note_sent(message.len(), Instant::now());
            }
            let outstanding = channel.outstanding_bytes().await?;
            let room = self.window.lock().size(outstanding, Instant::now());
            let is_yielding = self.window.lock().is_yielding(Instant::now());
            is_sending = is_yielding || outstanding >= BULKY_BYTES;
            self.client.congested.send_replace(is_yielding || outstanding >= room);
            if is_sending || ticks {
                channel.set_buffered_amount_low_threshold(u32::try_from(room)? - 1).await?;
            }
        }
    }
}
