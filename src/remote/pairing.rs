//! The one live code, in `remote/pairing.json`, and the exchange of keys that it vouches for.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::remote::{CancelPairing, Link, Pair, Pairing, Phase};
use canopy_protocol::{Done, Error};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys::{HostKey, PublicKey, SharedKey, statement};
use super::ledger::Paired;
use super::{Remote, codes};
use crate::dispatch::Call;
use crate::home;
use crate::text::printable;
use crate::uplink::Delivery;

const LIFETIME: SignedDuration = SignedDuration::from_secs(600);
const MOST_FAILURES: u32 = 5;
const LONGEST_LABEL: usize = 64;
/// For a link that has only just been switched on.
const COMING_UP: Duration = Duration::from_secs(5);

#[derive(Clone, Serialize, Deserialize)]
struct Code {
    #[serde(flatten)]
    shown: Pairing,
    key: SharedKey,
    failures: u32,
}

/// The file decides, so that deleting it withdraws the code.
pub struct CodeFile {
    path: PathBuf,
    /// As it was last read or written.
    shown: Mutex<Option<Pairing>>,
    turn: tokio::sync::Mutex<()>,
}

impl CodeFile {
    pub async fn load(path: PathBuf) -> Self {
        let file = Self { path, shown: None.into(), turn: Default::default() };
        file.read().await;
        file
    }

    pub fn waiting(&self) -> Option<Pairing> {
        self.shown.lock().clone().filter(|code| code.expires_at > Timestamp::now())
    }

    async fn read(&self) -> Option<Code> {
        let json = tokio::fs::read(&self.path).await.unwrap_or_default();
        let code = serde_json::from_slice::<Code>(&json).ok();
        *self.shown.lock() = code.as_ref().map(|code| code.shown.clone());
        code
    }

    async fn write(&self, code: &Code) -> Result<()> {
        let (path, json) = (self.path.clone(), serde_json::to_vec(code)?);
        tokio::task::spawn_blocking(move || home::replace_file(&path, &json)).await??;
        *self.shown.lock() = Some(code.shown.clone());
        Ok(())
    }

    /// Tells whether this call is the one that ended it.
    async fn burn(&self) -> bool {
        *self.shown.lock() = None;
        tokio::fs::remove_file(&self.path).await.is_ok()
    }
}

#[derive(Deserialize)]
struct Init {
    device_spki: PublicKey,
    device_label: Option<String>,
    nonce_b: String,
    mac: String,
}

impl Init {
    fn knows(&self, key: &SharedKey) -> bool {
        self.device_spki.is_p256()
            && BASE64_STANDARD.decode(&self.nonce_b).is_ok_and(|nonce| nonce.len() == 16)
            && key
                .has_made(&statement("pair-init", &[&self.device_spki.0, &self.nonce_b]), &self.mac)
    }
}

impl Remote {
    pub(super) async fn pair(self: Arc<Self>, _: Call, request: Pair) -> Result<Pairing> {
        self.ledger.check()?;
        let login = request.login.as_deref().map(codes::login).transpose()?;
        if let Some(login) = login.as_ref().filter(|login| !self.is_trusted(login)) {
            bail!(Error::bad_request(format!(
                "{login} holds no grant; give one with `canopy remote trust add {login} --session <name>`"
            )));
        }
        let url = self.page_address().await?;
        let (host_id, symbols) = (self.key().await?.id.clone(), codes::random(10));
        let code = codes::dashed(&symbols, 5);
        let key = tokio::task::spawn_blocking(move || SharedKey::of_pairing(&symbols, &host_id));
        let (key, link) = (key.await?, format!("{url}/pair#{code}"));
        let shown = Pairing { code, link, login, expires_at: Timestamp::now() + LIFETIME };
        let _turn = self.code.turn.lock().await;
        self.code.write(&Code { shown: shown.clone(), key, failures: 0 }).await?;
        self.announce();
        Ok(shown)
    }

    /// A code that no browser could use is not handed out.
    async fn page_address(&self) -> Result<String> {
        if !self.services.config.current().remote_enabled {
            bail!(Error::bad_request("Remote is off; switch it on with `canopy remote on`"));
        }
        self.key().await?;
        let mut link = self.uplink.link.subscribe();
        let has_settled = |link: &Link| !matches!(link.phase, Phase::Off | Phase::Connecting);
        let _ = tokio::time::timeout(COMING_UP, link.wait_for(has_settled)).await;
        self.uplink.refresh_url().await;
        let Link { phase, url, last_error, .. } = link.borrow().clone();
        let cause = match phase {
            Phase::SignedOut => "nobody is signed in; run `canopy remote login`".into(),
            _ => last_error.unwrap_or_else(|| "see `canopy remote status`".into()),
        };
        let refusal = || Error::busy(format!("no browser can reach this host yet: {cause}"));
        url.filter(|_| phase == Phase::Online).with_context(refusal)
    }

    pub(super) async fn cancel_pairing(self: Arc<Self>, _: Call, _: CancelPairing) -> Result<Done> {
        self.withdraw_code().await;
        Ok(Done {})
    }

    pub(super) async fn withdraw_code(&self) {
        let _turn = self.code.turn.lock().await;
        self.code.burn().await;
        self.announce();
    }

    /// Gives `pair_ok` or `pair_fail`.
    pub(super) async fn answer_pairing(&self, host: &HostKey, init: &Delivery) -> Value {
        let _turn = self.code.turn.lock().await;
        let outcome = self.exchange_keys(host, init).await;
        self.announce();
        outcome.unwrap_or_else(|reason| json!({"t": "pair_fail", "reason": reason}))
    }

    async fn exchange_keys(&self, host: &HostKey, from: &Delivery) -> Result<Value, &'static str> {
        let mut code = self.code.read().await.ok_or("no_code")?;
        if code.shown.expires_at <= Timestamp::now() {
            self.code.burn().await;
            return Err("expired");
        }
        let claimed = from.login.as_deref().or(from.body["github_login"].as_str());
        let signed_in_as = claimed.map(|login| login.trim().to_lowercase());
        let stranger = signed_in_as.as_ref().filter(|login| !self.is_owner(login));
        if stranger.into_iter().chain(&code.shown.login).any(|login| !self.is_trusted(login)) {
            return Err("bad_code");
        }
        let Some(init) = Init::deserialize(&from.body).ok().filter(|init| init.knows(&code.key))
        else {
            code.failures += 1;
            // A failure that cannot be counted must not be a free guess.
            if code.failures >= MOST_FAILURES || self.code.write(&code).await.is_err() {
                self.code.burn().await;
            }
            return Err("bad_code");
        };
        let is_owners = |it: &Paired| it.key == init.device_spki && it.login.is_none();
        // Trying a guest's link must not cost the owner their own device, nor the guest the code.
        if code.shown.login.is_some() && self.ledger.read(|book| book.devices.iter().any(is_owners))
        {
            return Err("for_a_guest");
        }
        self.code.burn().await.then_some(()).ok_or("no_code")?;
        let label = printable(init.device_label.as_deref().unwrap_or_default());
        let label = Some(label.trim()).filter(|label| !label.is_empty()).unwrap_or("browser");
        let device = Paired {
            id: init.device_spki.id(),
            key: init.device_spki.clone(),
            label: label.chars().take(LONGEST_LABEL).collect(),
            login: code.shown.login,
            uid: None,
            signed_in_as,
            paired_at: Timestamp::now(),
            last_seen: Some(Timestamp::now()),
        };
        tracing::info!("paired device {}", device.id);
        self.note(|book| book.add(device)).await;
        let nonce_h = BASE64_STANDARD.encode(rand::random::<[u8; 16]>());
        let parts = [&*host.public.0, &init.device_spki.0, &init.nonce_b, &nonce_h];
        let mac = code.key.mac(&statement("pair-ok", &parts));
        Ok(json!({"t": "pair_ok", "host_spki": host.public, "nonce_h": nonce_h, "mac": mac}))
    }
}
