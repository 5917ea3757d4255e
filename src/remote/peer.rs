//! One WebRTC connection, from its answer to its end.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result};
use rtc::ice::mdns::MulticastDnsMode;
use serde_json::json;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use webrtc::data_channel::DataChannel;
use webrtc::peer_connection::{
    PeerConnection, PeerConnectionBuilder, PeerConnectionEventHandler, RTCConfigurationBuilder,
    RTCIceCandidateInit, RTCIceGatheringState, RTCIceServer, RTCIceTransportPolicy,
    RTCPeerConnectionIceEvent, RTCPeerConnectionState, RTCSessionDescription, SettingEngineBuilder,
};

use super::Remote;
use super::admission::Offer;
use super::connections::{Connection, Welcome};
use super::keys::{HostKey, SharedKey, statement};
use crate::config::listener_ip;
use crate::uplink::Paths;

const LABEL: &str = "canopy-session-v1";
/// What is found later is trickled.
const GATHERING: Duration = Duration::from_millis(500);
const TIME_TO_OPEN: Duration = Duration::from_secs(30);
/// For the door to say why it closes.
const PARTING: Duration = Duration::from_millis(600);
/// Past this, whoever writes to the channel waits.
const SEND_BUFFER_BYTES: usize = 1 << 20;
const MOST_CANDIDATES: usize = 64;

/// An open data channel, for a door to speak on.
pub struct Visit {
    pub channel: Arc<dyn DataChannel>,
    pub device_id: String,
    pub welcome: watch::Receiver<Welcome>,
    pub may_be_relayed: bool,
    /// Cancelled when the connection has ended. Dropping the visit ends it.
    pub ended: CancellationToken,
    _ends: DropGuard,
}

pub struct Answering {
    pub host: Arc<HostKey>,
    pub connection: Arc<Connection>,
    pub candidates: mpsc::Receiver<RTCIceCandidateInit>,
    pub offer: Offer,
    pub invite: Option<SharedKey>,
}

enum News {
    Candidate(RTCIceCandidateInit),
    State(RTCPeerConnectionState),
    Channel(Arc<dyn DataChannel>),
}

struct Listener {
    news: mpsc::UnboundedSender<News>,
    gathered: CancellationToken,
}

#[async_trait::async_trait]
impl PeerConnectionEventHandler for Listener {
    async fn on_ice_candidate(&self, event: RTCPeerConnectionIceEvent) {
        let _ = event.candidate.to_json().map(|it| self.news.send(News::Candidate(it)));
    }

    async fn on_ice_gathering_state_change(&self, state: RTCIceGatheringState) {
        if state == RTCIceGatheringState::Complete {
            self.gathered.cancel();
        }
    }

    async fn on_connection_state_change(&self, state: RTCPeerConnectionState) {
        let _ = self.news.send(News::State(state));
    }

    async fn on_data_channel(&self, channel: Arc<dyn DataChannel>) {
        let _ = self.news.send(News::Channel(channel));
    }
}

impl Remote {
    pub(super) async fn connect(self: Arc<Self>, answering: Answering) {
        let connection = answering.connection.clone();
        // In a task of its own, so that a panic over a stranger's SDP still frees the place.
        let served = tokio::spawn(self.clone().hold(answering)).await;
        if let Err(cause) = served.map_err(anyhow::Error::from).flatten() {
            tracing::warn!("device {} cannot connect: {cause:#}", connection.device.id);
            let refusal = json!({"t": "connect_fail", "reason": "failed"});
            self.uplink.send(&connection.address, refusal);
        }
        self.connections.remove(&connection);
        self.announce();
    }

    async fn hold(self: Arc<Self>, mut answering: Answering) -> Result<()> {
        let (paths, gathered) = (self.uplink.paths().await, CancellationToken::new());
        let may_be_relayed = !paths.ice_servers.is_empty();
        let (tell, news) = mpsc::unbounded_channel();
        let peer = self.build(paths, Listener { news: tell, gathered: gathered.clone() }).await?;
        let answered = self.answer(&peer, &answering, &gathered).await;
        if let Ok(sdp) = &answered {
            self.follow(&peer, &mut answering, news, sdp, may_be_relayed).await;
        }
        let _ = peer.close().await;
        answered.map(drop)
    }

    async fn build(&self, paths: Paths, listener: Listener) -> Result<impl PeerConnection + use<>> {
        self.services.config.ensure_valid("remote.listen")?;
        let listen = listener_ip(&self.services.config.current().remote_listen);
        let listen = listen.context("remote.listen is no IP address")?;
        let addresses = match listen.is_unspecified() {
            true => vec![(Ipv4Addr::UNSPECIFIED, 0).into(), (Ipv6Addr::UNSPECIFIED, 0).into()],
            false => vec![SocketAddr::new(listen, 0)],
        };
        let policy = match paths.ice_transport_policy.as_deref() {
            Some("relay") => RTCIceTransportPolicy::Relay,
            _ => RTCIceTransportPolicy::All,
        };
        let servers = paths.ice_servers.into_iter().map(|server| RTCIceServer {
            urls: server.urls,
            username: server.username,
            credential: server.credential,
        });
        let configuration = RTCConfigurationBuilder::new()
            .with_ice_servers(servers.collect())
            .with_ice_transport_policy(policy);
        // With mDNS, a host that has no default route cannot build a connection at all.
        let settings = SettingEngineBuilder::new()
            .with_multicast_dns_mode(MulticastDnsMode::Disabled)
            .with_relay_acceptance_min_wait(Some(GATHERING));
        let builder = PeerConnectionBuilder::new()
            .with_configuration(configuration.build())
            .with_setting_engine(settings.build())
            .with_handler(Arc::new(listener))
            .with_udp_addrs(addresses)
            .with_data_channel_send_buffer_limit(SEND_BUFFER_BYTES);
        Ok(builder.build().await?)
    }

    /// Gives the SDP that was sent.
    async fn answer(
        &self,
        peer: &impl PeerConnection,
        Answering { host, connection, offer, invite, .. }: &Answering,
        gathered: &CancellationToken,
    ) -> Result<String> {
        peer.set_remote_description(RTCSessionDescription::offer(offer.sdp.clone())?).await?;
        peer.set_local_description(peer.create_answer(None).await?).await?;
        let _ = timeout(GATHERING, gathered.cancelled()).await;
        let sdp = peer.local_description().await.context("no answer was made")?.sdp;
        let device = &connection.device;
        let sig = host.sign(&statement("answer", &[&device.id, &offer.sig, &sdp]))?;
        let mut body = json!({"t": "answer", "sdp": sdp, "sig": sig});
        if let Some(invite) = invite {
            body["host_spki"] = json!(host.public);
            body["mac"] =
                json!(invite.mac(&statement("guest-ok", &[&host.public.0, &device.key.0])));
        }
        self.uplink.send(&connection.address, body);
        Ok(sdp)
    }

    async fn follow(
        &self,
        peer: &impl PeerConnection,
        Answering { connection, candidates, .. }: &mut Answering,
        mut news: mpsc::UnboundedReceiver<News>,
        answer: &str,
        may_be_relayed: bool,
    ) {
        let (ended, mut welcome) = (CancellationToken::new(), connection.welcome.subscribe());
        let _ends = ended.clone().drop_guard();
        let (open_by, mut taken) = (Instant::now() + TIME_TO_OPEN, 0);
        let mut unwelcome = std::pin::pin!(async {
            let _ = welcome.wait_for(|now| !matches!(now, Welcome::Stay(_))).await.is_ok();
            tokio::time::sleep(PARTING).await;
        });
        loop {
            let is_open = connection.is_open.load(Relaxed);
            let news = tokio::select! {
                Some(news) = news.recv() => news,
                Some(candidate) = candidates.recv(), if taken < MOST_CANDIDATES => {
                    taken += 1;
                    if let Err(cause) = peer.add_ice_candidate(candidate).await {
                        tracing::debug!("a candidate was left out: {cause}");
                    }
                    continue;
                }
                () = sleep_until(open_by), if !is_open => return,
                () = &mut unwelcome => return,
                () = ended.cancelled() => return,
            };
            match news {
                News::Candidate(RTCIceCandidateInit { candidate, .. }) => {
                    if !answer.contains(&candidate) {
                        let body = json!({"t": "ice", "candidate": {"candidate": candidate}});
                        self.uplink.send(&connection.address, body);
                    }
                }
                News::State(RTCPeerConnectionState::Failed | RTCPeerConnectionState::Closed) => {
                    return;
                }
                News::State(state) => {
                    connection
                        .is_silent
                        .store(state == RTCPeerConnectionState::Disconnected, Relaxed);
                    self.announce();
                }
                News::Channel(channel) if is_open || !is_ours(&*channel).await => {
                    let _ = channel.close().await;
                }
                News::Channel(channel) => {
                    connection.is_open.store(true, Relaxed);
                    self.announce();
                    let _ = self.visits.send(Visit {
                        channel,
                        device_id: connection.device.id.clone(),
                        welcome: connection.welcome.subscribe(),
                        may_be_relayed,
                        ended: ended.clone(),
                        _ends: ended.clone().drop_guard(),
                    });
                }
            }
        }
    }
}

async fn is_ours(channel: &dyn DataChannel) -> bool {
    channel.label().await.is_ok_and(|label| label == LABEL)
        && channel.ordered().await.unwrap_or(false)
        && matches!(channel.max_retransmits().await, Ok(None))
        && matches!(channel.max_packet_life_time().await, Ok(None))
}
