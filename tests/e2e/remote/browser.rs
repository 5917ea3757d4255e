//! A browser's side of the protocol, written from its description.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair,
    UnparsedPublicKey,
};
use ring::{hmac, pbkdf2};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use webrtc::data_channel::{DataChannel, DataChannelEvent};
use webrtc::peer_connection::{
    PeerConnection, PeerConnectionBuilder, PeerConnectionEventHandler, RTCIceGatheringState,
    RTCSessionDescription, SettingEngineBuilder,
};

use super::{PATIENCE, Rig, now, outcome, text};

pub const LABEL: &str = "canopy-session-v1";
const SPKI_HEAD: &str = "3059301306072a8648ce3d020106082a8648ce3d030107034200";

static RUNTIME: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let handle = runtime.handle().clone();
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    handle
});

fn run<T>(work: impl Future<Output = T>) -> T {
    RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, work).await.expect("nothing came") })
}

pub fn mac(key: &[u8], parts: &[&str]) -> String {
    BASE64.encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), parts.join("\n").as_bytes()))
}

pub fn pairing_key(code: &str, host_id: &str) -> [u8; 32] {
    let (salt, mut key) = (format!("canopy-remote/v1/pair\n{host_id}"), [0; 32]);
    let (rounds, code) = (600_000.try_into().unwrap(), code.replace('-', ""));
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, rounds, salt.as_bytes(), code.as_bytes(), &mut key);
    key
}

pub struct Browser {
    key: EcdsaKeyPair,
    pub spki: String,
    pub id: String,
    pub address: String,
    /// As the relay says.
    pub signed_in_as: (&'static str, u64),
    pub host_spki: String,
}

impl Browser {
    pub fn new() -> Self {
        let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
        let der = EcdsaKeyPair::generate_pkcs8(algorithm, &random).unwrap();
        let key = EcdsaKeyPair::from_pkcs8(algorithm, der.as_ref(), &random).unwrap();
        let spki = [&hex::decode(SPKI_HEAD).unwrap(), key.public_key().as_ref()].concat();
        let id = hex::encode(&Sha256::digest(&spki)[..8]);
        let (address, spki) = (format!("d:{id}"), BASE64.encode(spki));
        Self { key, spki, id, address, signed_in_as: ("owner", 1), host_spki: String::new() }
    }

    pub fn sign(&self, parts: &[&str]) -> String {
        BASE64.encode(self.key.sign(&SystemRandom::new(), parts.join("\n").as_bytes()).unwrap())
    }

    pub fn pair_init(&self, key: &[u8]) -> Value {
        let nonce = BASE64.encode(rand::random::<[u8; 16]>());
        let mac = mac(key, &["canopy-remote/v1/pair-init", &self.spki, &nonce]);
        json!({"t": "pair_init", "device_spki": self.spki, "nonce_b": nonce, "mac": mac})
    }

    pub fn pair(&mut self, rig: &mut Rig, code: &str) -> String {
        let key = pairing_key(code, &rig.host_id);
        let init = self.pair_init(&key);
        let answer = rig.exchange(self, init.clone());
        if answer["t"] == "pair_ok" {
            self.host_spki = text(&answer["host_spki"]);
            let nonces = [text(&init["nonce_b"]), text(&answer["nonce_h"])];
            let parts =
                ["canopy-remote/v1/pair-ok", &self.host_spki, &self.spki, &nonces[0], &nonces[1]];
            assert_eq!(answer["mac"], mac(&key, &parts));
        }
        outcome(&answer)
    }

    pub fn offer(&self, host_id: &str, ts: i64, sdp: &str) -> Value {
        let sig = self.sign(&["canopy-remote/v1/offer", host_id, &ts.to_string(), sdp]);
        json!({"t": "offer", "device_id": self.id, "ts": ts.to_string(), "sdp": sdp, "sig": sig})
    }

    pub fn connect(&self, rig: &mut Rig) -> Channel {
        let channel = Channel::new();
        let offer = self.offer(&rig.host_id, now(), &channel.sdp);
        let answer = rig.exchange(self, offer.clone());
        self.open(channel, &offer, &answer)
    }

    /// Checks the answer against the pinned key, and waits for `hello`.
    pub fn open(&self, mut channel: Channel, offer: &Value, answer: &Value) -> Channel {
        assert_eq!(outcome(answer), "answer");
        let (sdp, host) = (text(&answer["sdp"]), BASE64.decode(&self.host_spki).unwrap());
        let signed = ["canopy-remote/v1/answer", &self.id, &text(&offer["sig"]), &sdp].join("\n");
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, &host[SPKI_HEAD.len() / 2..]);
        key.verify(signed.as_bytes(), &BASE64.decode(text(&answer["sig"])).unwrap()).unwrap();
        run(channel.peer.set_remote_description(RTCSessionDescription::answer(sdp).unwrap()))
            .unwrap();
        channel.hello = channel.next("hello");
        channel
    }
}

struct Gathered(CancellationToken);

#[async_trait::async_trait]
impl PeerConnectionEventHandler for Gathered {
    async fn on_ice_gathering_state_change(&self, state: RTCIceGatheringState) {
        if state == RTCIceGatheringState::Complete {
            self.0.cancel();
        }
    }
}

pub struct Channel {
    peer: Box<dyn PeerConnection>,
    data: Arc<dyn DataChannel>,
    pub sdp: String,
    pub hello: Value,
    /// What has come and has not been asked for.
    pub pushed: VecDeque<Value>,
    pub largest_message: usize,
}

impl Channel {
    pub fn new() -> Self {
        run(async {
            let gathered = CancellationToken::new();
            let settings = SettingEngineBuilder::new()
                .with_multicast_dns_mode(rtc::ice::mdns::MulticastDnsMode::Disabled);
            let builder = PeerConnectionBuilder::new()
                .with_setting_engine(settings.build())
                .with_handler(Arc::new(Gathered(gathered.clone())))
                .with_udp_addrs(vec!["127.0.0.1:0"]);
            let peer = Box::new(builder.build().await.unwrap());
            let data = peer.create_data_channel(LABEL, None).await.unwrap();
            peer.set_local_description(peer.create_offer(None).await.unwrap()).await.unwrap();
            gathered.cancelled().await;
            let sdp = peer.local_description().await.unwrap().sdp;
            Self {
                peer,
                data,
                sdp,
                hello: Value::Null,
                pushed: VecDeque::new(),
                largest_message: 0,
            }
        })
    }

    pub fn send_text(&self, text: &str) {
        run(self.data.send_text(text)).unwrap();
    }

    pub fn send_binary(&self, bytes: &[u8]) {
        run(self.data.send(bytes.into())).unwrap();
    }

    pub fn send(&self, frame: Value) {
        self.send_text(&frame.to_string());
    }

    pub fn call(&mut self, mut frame: Value) -> Value {
        let req = rand::random::<u32>().to_string();
        frame["req"] = json!(req);
        self.send(frame);
        self.next_where(|reply| reply["req"] == req)
    }

    pub fn next(&mut self, kind: &str) -> Value {
        self.next_where(|frame| frame["t"] == kind)
    }

    pub fn next_where(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(place) = self.pushed.iter().position(&is_wanted) {
                return self.pushed.remove(place).unwrap();
            }
            assert!(self.read(), "the channel closed after {:?}", self.pushed);
        }
    }

    /// Gives the last frame that came before.
    pub fn await_close(&mut self) -> Value {
        while self.read() {}
        self.pushed.pop_back().unwrap_or_default()
    }

    /// Gives how many messages came on another channel before the host closed it.
    pub fn try_another(&self, label: &str) -> usize {
        let other = run(self.peer.create_data_channel(label, None)).unwrap();
        std::iter::from_fn(|| message(&*other)).count()
    }

    fn read(&mut self) -> bool {
        let Some(bytes) = message(&*self.data) else { return false };
        self.largest_message = self.largest_message.max(bytes.len());
        self.pushed.push_back(serde_json::from_slice(&bytes).unwrap());
        true
    }
}

fn message(channel: &dyn DataChannel) -> Option<Vec<u8>> {
    loop {
        match run(channel.poll())? {
            DataChannelEvent::OnMessage(message) => return Some(message.data.into()),
            DataChannelEvent::OnClose => return None,
            _ => {}
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let _ = run(self.peer.close());
    }
}
