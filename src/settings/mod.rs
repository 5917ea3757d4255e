//! The capability that lists and changes settings.

mod last_good;
mod watcher;

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::settings::{ListSettings, ResetSetting, SetSetting, SettingRow, SettingRows};

pub use last_good::load;
use watcher::Watcher;

use crate::config::Config;
use crate::dispatch::{Call, Routes, Services};

pub struct SettingsDesk {
    services: Arc<Services>,
}

impl SettingsDesk {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        let desk = Arc::new(Self { services });
        tokio::spawn(desk.clone().follow_edits());
        desk
    }

    async fn follow_edits(self: Arc<Self>) {
        let mut watcher = match Watcher::start(&self.services.home) {
            Ok(watcher) => watcher,
            Err(cause) => {
                return tracing::warn!("hand edits apply only at `canopy config list`: {cause:#}");
            }
        };
        let mut last_fault = None;
        loop {
            let saved = watcher.next().await;
            if saved.config {
                let fault =
                    self.change(Config::reload).await.err().map(|fault| format!("{fault:#}"));
                if let Some(fault) = fault.as_ref().filter(|_| fault != last_fault) {
                    tracing::warn!("the last good settings stay in force: {fault}");
                }
                last_fault = fault;
            }
            if saved.appearance {
                self.services.events.publish(Event::AppearanceChanged);
            }
        }
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list);
        routes.add(self, Self::set);
        routes.add(self, Self::reset);
    }

    async fn list(self: Arc<Self>, _: Call, _: ListSettings) -> Result<SettingRows> {
        // A file that does not parse is one of the rows.
        let _ = self.change(Config::reload).await;
        Ok(SettingRows { items: self.services.config.rows() })
    }

    async fn set(self: Arc<Self>, _: Call, request: SetSetting) -> Result<SettingRow> {
        self.change(move |config| config.set(&request.key, &request.value)).await
    }

    async fn reset(self: Arc<Self>, _: Call, request: ResetSetting) -> Result<SettingRow> {
        self.change(move |config| config.reset(&request.key)).await
    }

    /// Does file work off the async thread, and tells everyone if it made a difference.
    pub async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Config) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let services = self.services.clone();
        let before = services.config.rows();
        let result = tokio::task::spawn_blocking(move || work(&services.config)).await?;
        last_good::remember(&self.services.config, &self.services.processes);
        let items = self.services.config.rows();
        if items != before {
            self.services.events.publish(Event::SettingsChanged { items });
        }
        result
    }
}
