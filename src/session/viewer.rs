//! One client's stream of one session. It sends differences, never a queue of output.

use std::sync::Arc;
use std::time::{Duration, Instant};

use canopy_protocol::Event;
use canopy_protocol::screen::Screen;
use canopy_protocol::session::StreamFormat;
use tokio::sync::{Notify, mpsc};

use super::live::Live;
use crate::dispatch::Client;
use crate::terminal::{EscapeStream, Escapes, Size};

const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// In either format, for a browser, whose bytes may cost money and battery.
const PEER_INTERVAL: Duration = Duration::from_millis(50);
/// For this long after a key, a frame leaves as soon as the last one has been shown.
const AFTER_A_KEY: Duration = Duration::from_millis(30);
/// Output that follows an `out` frame this closely goes in one with the next.
const BATCH_WINDOW: Duration = Duration::from_millis(4);
/// A client that does not read loses the bells and clipboard writes after these.
const WAITING_ALERTS: usize = 8;

pub struct Viewer {
    pub client: Arc<Client>,
    pub acknowledged: Notify,
    alerts: mpsc::Sender<Event>,
}

impl Viewer {
    /// Replaces any stream of this session that the client had.
    pub fn attach(live: Arc<Live>, client: &Arc<Client>, format: StreamFormat) {
        let (alerts, mut waiting) = mpsc::channel(WAITING_ALERTS);
        let viewer = Arc::new(Self { client: client.clone(), acknowledged: Notify::new(), alerts });
        live.state().add_viewer(&viewer);
        client.subscribe(stream_key(&live), async move {
            let send_screen = async {
                match format {
                    StreamFormat::Rows => viewer.send_rows(&live).await,
                    StreamFormat::Escapes => viewer.send_escapes(&live).await,
                }
            };
            let forward_alerts = async {
                while let Some(alert) = waiting.recv().await {
                    viewer.client.push(&alert).await;
                }
            };
            tokio::select! {
                biased;
                () = send_screen => {}
                () = forward_alerts => {}
            }
        });
    }

    pub fn detach(live: &Live, client: &Arc<Client>) {
        client.unsubscribe(&stream_key(live));
    }

    pub fn alert(&self, event: Event) {
        let _ = self.alerts.try_send(event);
    }

    fn interval(&self, when_local: Duration) -> Duration {
        if self.client.peer.lock().is_some() { PEER_INTERVAL } else { when_local }
    }

    async fn send_rows(&self, live: &Live) {
        let (mut seen, mut changed) = (Screen::default(), live.redrawn.subscribe());
        let mut next_frame = Instant::now();
        loop {
            changed.mark_unchanged();
            let update = live.state().emulator.update(&mut seen);
            if let Some(update) = update {
                next_frame = Instant::now() + self.interval(FRAME_INTERVAL);
                self.client.push(&Event::Rows { id: live.id.clone(), update }).await;
                self.acknowledged.notified().await;
            }
            if changed.changed().await.is_err() {
                return;
            }
            let follows_a_key =
                || live.state().typed_at.is_some_and(|at| at.elapsed() < AFTER_A_KEY);
            if Instant::now() < next_frame && !follows_a_key() {
                tokio::select! {
                    () = tokio::time::sleep_until(next_frame.into()) => {}
                    () = live.typed.notified() => {}
                }
            }
        }
    }

    async fn send_escapes(&self, live: &Live) {
        let (mut stream, mut changed) = (EscapeStream::default(), live.redrawn.subscribe());
        for seq in 0.. {
            let (id, escapes) = loop {
                self.client.has_room().await;
                changed.mark_unchanged();
                let escapes = stream.next(&mut live.state().emulator);
                if escapes != Escapes::Change(String::new()) {
                    break (live.id.clone(), escapes);
                }
                // The sender lives as long as `live` does.
                let _ = changed.changed().await;
            };
            let event = match escapes {
                Escapes::Snapshot(Size { cols, rows }, data) => {
                    Event::Snapshot { id, cols, rows, seq, data: data.into() }
                }
                Escapes::Change(data) => Event::Out { id, seq, data: data.into() },
            };
            self.client.push(&event).await;
            tokio::time::sleep(self.interval(BATCH_WINDOW)).await;
        }
    }
}

fn stream_key(live: &Live) -> String {
    format!("session {}", live.id)
}
