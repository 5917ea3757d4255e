//! The daily looks at `update.url` and `registry.url`. With no address, nothing wakes.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::advisory::Level;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;

use super::record::Look;
use super::registry::{self, Consent, Outcome, Source};
use super::release;
use crate::clock;
use crate::config::Settings;
use crate::dispatch::Services;

/// Also after a failure, so that nothing can make Canopy hammer a server.
const SHORTEST_PAUSE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Copy)]
pub enum Chore {
    Release,
    Registry,
}

impl Chore {
    fn topic(self) -> &'static str {
        match self {
            Self::Release => "release",
            Self::Registry => "registry",
        }
    }

    fn address(self, settings: &Settings) -> &str {
        match self {
            Self::Release => &settings.update_url,
            Self::Registry => &settings.registry_url,
        }
    }

    /// Starts over when the address changes, or when a command has done the chore.
    pub async fn keep_up(self, services: Arc<Services>, mut reloads: watch::Receiver<()>) {
        let mut settings = services.config.subscribe();
        loop {
            let address = self.address(&settings.borrow_and_update()).to_owned();
            if address.is_empty() {
                services.advisories.clear(self.topic());
            }
            tokio::select! {
                () = self.attend(&services, &address), if !address.is_empty() => {}
                _ = settings.wait_for(|settings| self.address(settings) != address) => {}
                Ok(()) = reloads.changed() => {}
            }
        }
    }

    async fn attend(self, services: &Arc<Services>, address: &str) {
        let mut earliest = Timestamp::now();
        loop {
            let (last, news) = self.recall(services, address).await;
            match news {
                Some(text) => services.advisories.set(self.topic(), Level::Notice, text),
                None => services.advisories.clear(self.topic()),
            }
            clock::sleep_until(Look::next(last.as_ref(), address).max(earliest)).await;
            earliest = Timestamp::now() + SHORTEST_PAUSE;
            if let Err(cause) = self.look(services, address).await {
                tracing::warn!("the daily look at the {} failed: {cause:#}", self.topic());
            }
        }
    }

    /// The last look, and what a person should hear of it.
    async fn recall(self, services: &Services, address: &str) -> (Option<Look>, Option<String>) {
        let (look, news) = match self {
            Self::Release => {
                let known = release::Known::read(&services.home).await;
                let news = known.notice();
                (known.look, news)
            }
            Self::Registry => {
                let taken = registry::Taken::read(&services.home).await;
                let news = taken.awaiting_review();
                (taken.look, news)
            }
        };
        let look = look.filter(|look| look.was_at(address));
        let news = news.filter(|_| look.is_some());
        (look, news)
    }

    async fn look(self, services: &Arc<Services>, address: &str) -> Result<()> {
        let home = &services.home;
        match self {
            Self::Release => release::look_up(home, address).await.map(drop),
            Self::Registry => {
                let (source, settings) = (Source::web(address)?, services.config.current());
                let changes = registry::refresh(home, &source, &settings, Consent::Absent).await?;
                for change in changes.iter().filter(|it| it.outcome != Outcome::Unchanged) {
                    tracing::info!("registry: {:.500}", change.to_string());
                }
                let services = services.clone();
                tokio::task::spawn_blocking(move || services.config.reload()).await?
            }
        }
    }
}
