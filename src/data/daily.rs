//! The daily check and backup. The date of the backup's file says when the next is due, so the
//! day is the same for every daemon.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::advisory::Level;
use jiff::{SignedDuration, Timestamp};
use tokio::task::spawn_blocking;

use super::Data;
use crate::clock;
use crate::graph::restored::ledger;
use crate::store::{self, Trouble, backup};

const TOPIC: &str = "backup";
const DAY: SignedDuration = SignedDuration::from_hours(24);
/// The wait after a failure, and before the first backup of a database that has nothing in it yet.
const SOON: SignedDuration = SignedDuration::from_hours(1);

impl Data {
    pub(super) async fn back_up_daily(self: Arc<Self>) {
        let mut trouble = self.services.store.trouble();
        let is_new = self.services.store.is_new();
        let mut next = Timestamp::now() + if is_new { SOON } else { SignedDuration::ZERO };
        loop {
            tokio::select! {
                () = clock::sleep_until(next) => {}
                Ok(()) = trouble.changed() => {}
            }
            next = self.back_up_if_due().await;
        }
    }

    /// Also waits for one that is under way. Gives the time at which to look again.
    pub async fn back_up_if_due(&self) -> Timestamp {
        let _alone = self.backing_up.lock().await;
        let Err(failure) = self.try_to_back_up().await else {
            self.services.advisories.clear(TOPIC);
            return next_due(&self.services.home.database()).unwrap_or(Timestamp::now() + SOON);
        };
        match Trouble::behind(&failure, &self.services.home.database()) {
            Some(Trouble::Damaged(detail)) => drop(self.services.store.report_damage(detail).await),
            _ => {
                tracing::warn!("the daily backup failed: {failure:#}");
                let text = format!("The daily backup failed, and is tried hourly: {failure:#}.");
                self.services.advisories.set(TOPIC, Level::Warning, text);
                let _ = self.services.store.look_for_room().await;
            }
        }
        Timestamp::now() + SOON
    }

    async fn try_to_back_up(&self) -> Result<()> {
        let home = self.services.home.clone();
        let database = home.database();
        if self.trouble().is_some() || next_due(&database).is_some() {
            return Ok(());
        }
        // On a connection of its own, so that graphs go on meanwhile.
        let made = spawn_blocking(move || {
            store::refuse_if_lost(&database)?;
            backup::make(&backup::open(&database)?, &database, backup::DAILY)?;
            tracing::info!("checked the database, and backed it up");
            let oldest = backup::all(&database).pop().map_or(Timestamp::now(), |it| it.made_at);
            // A landing is noted a little before it is stored.
            ledger::drop_before(&home, oldest - DAY)
        });
        made.await?
    }
}

/// `None` means now. A date in the future comes of a wrong clock, and must not hold backups off.
fn next_due(database: &Path) -> Option<Timestamp> {
    let (made_at, now) = (backup::named(database, backup::DAILY)?.made_at, Timestamp::now());
    (now - DAY < made_at && made_at < now + SOON).then(|| made_at + DAY)
}
