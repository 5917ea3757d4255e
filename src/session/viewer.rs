//! One client's stream of one session. It sends differences, never a queue of output.

use std::sync::Arc;
use std::time::{Duration, Instant};

use canopy_protocol::Event;
use canopy_protocol::screen::Screen;
use tokio::sync::{Notify, mpsc};

use super::live::Live;
use crate::dispatch::Client;

const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// For this long after a key, a frame leaves as soon as the last one has been shown.
const AFTER_A_KEY: Duration = Duration::from_millis(30);
/// A client that does not read loses the bells and clipboard writes after these.
const WAITING_ALERTS: usize = 8;

pub struct Viewer {
    pub client: Arc<Client>,
    pub acknowledged: Notify,
    alerts: mpsc::Sender<Event>,
}

impl Viewer {
    /// Replaces any stream of this session that the client had.
    pub fn attach(live: Arc<Live>, client: &Arc<Client>) {
        let (alerts, mut waiting) = mpsc::channel(WAITING_ALERTS);
        let viewer = Arc::new(Self { client: client.clone(), acknowledged: Notify::new(), alerts });
        live.state().add_viewer(&viewer);
        client.subscribe(stream_key(&live), async move {
            let live = FitOnLeaving(live);
            let forward_alerts = async {
                while let Some(alert) = waiting.recv().await {
                    viewer.client.push(&alert).await;
                }
            };
            tokio::select! {
                biased;
                () = viewer.send_rows(&live.0) => {}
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

    async fn send_rows(&self, live: &Live) {
        let (mut seen, mut changed) = (Screen::default(), live.changed.subscribe());
        let mut next_frame = Instant::now();
        loop {
            changed.mark_unchanged();
            let update = live.state().emulator.update(&mut seen);
            if let Some(update) = update {
                next_frame = Instant::now() + FRAME_INTERVAL;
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
}

fn stream_key(live: &Live) -> String {
    format!("session {}", live.id)
}

/// A stream also ends by being dropped, when its client has gone.
struct FitOnLeaving(Arc<Live>);

impl Drop for FitOnLeaving {
    fn drop(&mut self) {
        self.0.fit();
    }
}
