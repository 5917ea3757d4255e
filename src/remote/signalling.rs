//! Follows the switch, and answers what browsers send through the relay.

use std::convert::Infallible;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use webrtc::peer_connection::RTCIceCandidateInit;

use super::admission::{Doorkeeper, Offer, Refusal, Seen};
use super::keys::HostKey;
use super::peer::Answering;
use super::{Remote, Welcome};
use crate::uplink::{Delivery, Heard};

const WAITING_FRAMES: usize = 64;

impl Remote {
    pub(super) async fn follow_switch(self: Arc<Self>) {
        let (mut settings, mut seen) = (self.services.config.subscribe(), Seen::default());
        while settings.wait_for(|now| now.remote_enabled).await.is_ok() {
            tokio::select! {
                never = self.serve(&mut seen) => match never {},
                _ = async { settings.wait_for(|now| !now.remote_enabled).await.is_ok() } => {}
            }
            self.connections.end(Welcome::Dismissed, |_| true);
            self.withdraw_code().await;
        }
    }

    async fn serve(self: &Arc<Self>, seen: &mut Seen) -> Infallible {
        let Ok(host) = self.key().await else { return std::future::pending().await };
        let (hear, mut heard) = mpsc::channel(WAITING_FRAMES);
        let answer = async {
            while let Some(heard) = heard.recv().await {
                match heard {
                    Heard::Joined => self.publish_guests(),
                    Heard::Frame(delivery) => self.take(&host, seen, delivery).await,
                }
            }
            std::future::pending().await
        };
        tokio::select! {
            never = self.uplink.run(&host.id, hear) => never,
            never = answer => never,
        }
    }

    async fn take(self: &Arc<Self>, host: &Arc<HostKey>, seen: &mut Seen, frame: Delivery) {
        let from = &frame.from;
        match frame.body["t"].as_str().filter(|_| from.starts_with("d:")) {
            Some("pair_init") => self.uplink.send(from, self.answer_pairing(host, &frame).await),
            Some("offer") => {
                if let Err(reason) = self.take_offer(host, seen, &frame).await {
                    tracing::debug!("an offer was refused: {reason}");
                    self.uplink.send(from, json!({"t": "connect_fail", "reason": reason}));
                }
            }
            Some("ice") => match candidate(&frame.body["candidate"]) {
                Some(candidate) => self.connections.trickle(from, candidate),
                None => tracing::debug!("an `ice` body had no candidate"),
            },
            _ => {}
        }
    }

    async fn take_offer(
        self: &Arc<Self>,
        host: &Arc<HostKey>,
        seen: &mut Seen,
        frame: &Delivery,
    ) -> Result<(), Refusal> {
        let offer = Offer::deserialize(&frame.body).map_err(|_| "bad_signature")?;
        let now = Timestamp::now();
        let (admitted, trust) = self.ledger.read(|book| {
            let admitted =
                Doorkeeper { host_id: &host.id, book, seen, now }.judge(&offer, frame)?;
            let trust = admitted.device.login.as_ref().and_then(|login| book.grant(login)).cloned();
            Ok::<_, Refusal>((admitted, trust))
        })?;
        let added = self.connections.add(&admitted.device, trust, &frame.from);
        let (connection, candidates) = added.ok_or("busy")?;
        seen.add(&admitted, now);
        let (mut device, redeems) = (admitted.device, admitted.invite.is_some());
        device.last_seen = Some(now);
        let answering = Answering {
            host: host.clone(),
            connection,
            candidates,
            offer,
            invite: admitted.invite,
        };
        tokio::spawn(self.clone().connect(answering));
        self.note(|book| {
            let spent = book.invites.iter_mut().filter(|invite| {
                redeems && invite.is_live() && Some(&invite.login) == device.login.as_ref()
            });
            spent.for_each(|invite| invite.is_used = true);
            book.add(device);
        })
        .await;
        Ok(())
    }
}

/// An object, or the bare attribute that older pages send.
fn candidate(body: &Value) -> Option<RTCIceCandidateInit> {
    let text = body.as_str().or(body["candidate"].as_str()).filter(|text| !text.is_empty())?;
    Some(RTCIceCandidateInit {
        candidate: text.into(),
        sdp_mid: body["sdpMid"].as_str().map(Into::into),
        sdp_mline_index: body["sdpMLineIndex"].as_u64().and_then(|index| index.try_into().ok()),
        ..Default::default()
    })
}
