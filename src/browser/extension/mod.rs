//! The daemon's side of the extension: pairing it, and telling it from an impostor.

mod link;
mod secret;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use canopy_protocol::browser::{BrowserPairing, PairBrowser};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Browser;
use crate::dispatch::{Call, Routes, Services};
use crate::home;
pub use link::FarEnd;
use link::Link;
use secret::{Handshake, Secret};

/// Of the handshake and the framing. web/extension/line.js has the same.
const VERSION: u32 = 1;

#[derive(rust_embed::Embed)]
#[folder = "web/extension"]
struct Files;

pub struct Extension {
    services: Arc<Services>,
    browser: Arc<Browser>,
    link: Mutex<Option<Link>>,
    /// Held while the secret is read or replaced, and until that has had its effect on `link`.
    pairing: tokio::sync::Mutex<()>,
}

#[derive(Serialize)]
pub struct Challenge {
    version: u32,
    nonce: String,
}

#[derive(Deserialize)]
pub struct Answer {
    nonce: String,
    proof: String,
    /// The link whose tabs it holds.
    link: Option<String>,
}

#[derive(Serialize)]
pub struct Welcome {
    proof: String,
    link: String,
}

#[derive(Serialize)]
#[serde(tag = "refused", rename_all = "snake_case")]
pub enum Refusal {
    Mismatch,
    /// Another browser is connected. If the newcomer won, the two would take turns for ever.
    Busy,
}

impl Challenge {
    pub fn fresh() -> Self {
        Self { version: VERSION, nonce: hex::encode(rand::random::<[u8; 16]>()) }
    }
}

impl Extension {
    pub fn start(services: Arc<Services>, browser: Arc<Browser>) -> Arc<Self> {
        Arc::new(Self { services, browser, link: Mutex::default(), pairing: Default::default() })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::pair);
    }

    async fn pair(self: Arc<Self>, _: Call, request: PairBrowser) -> Result<BrowserPairing> {
        let _pairing = self.pairing.lock().await;
        let (file, folder) = (self.secret_file(), self.services.home.join("browser/extension"));
        let shown = folder.display().to_string();
        let secret = tokio::task::spawn_blocking(move || {
            write_files(&folder)?;
            Secret::read(&file).filter(|_| !request.reset).map_or_else(|| Secret::create(&file), Ok)
        });
        let code = secret.await??.code(self.services.port);
        let mut link = self.link.lock();
        link.take_if(|_| request.reset);
        let connected = link.as_ref().is_some_and(Link::is_connected);
        Ok(BrowserPairing { code, folder: shown, connected })
    }

    /// The daemon proves itself only to one that has.
    pub async fn admit(
        &self,
        challenge: Challenge,
        answer: Answer,
    ) -> Result<(Welcome, FarEnd), Refusal> {
        let _pairing = self.pairing.lock().await;
        let file = self.secret_file();
        let secret = tokio::task::spawn_blocking(move || Secret::read(&file)).await.ok().flatten();
        let handshake = Handshake {
            port: self.services.port,
            daemon_nonce: &challenge.nonce,
            extension_nonce: &answer.nonce,
        };
        let secret = secret.filter(|it| it.is_extensions_proof(&answer.proof, &handshake));
        let proof = secret.ok_or(Refusal::Mismatch)?.daemons_proof(&handshake);

        let is_its_own = |link: &Link| answer.link.as_ref() == Some(&link.id);
        let mut held = self.link.lock();
        held.take_if(|link| link.has_ended() || !is_its_own(link) && !link.is_connected());
        if held.as_ref().is_some_and(|link| !is_its_own(link)) {
            return Err(Refusal::Busy);
        }
        let link = held.get_or_insert_with(|| {
            let (link, wire) = Link::start();
            self.browser.plug(wire);
            link
        });
        Ok((Welcome { proof, link: link.id.clone() }, link.carry()))
    }

    fn secret_file(&self) -> PathBuf {
        self.services.home.join("browser/extension.secret")
    }
}

fn write_files(folder: &Path) -> Result<()> {
    home::create_private_folder(folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    for (name, file) in Files::iter().filter_map(|name| Files::get(&name).map(|it| (name, it))) {
        home::replace_file(&folder.join(&*name), &file.data)?;
    }
    Ok(())
}
