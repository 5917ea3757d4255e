//! The output of node runs, the daemon's older logs, and the entries of graphs' logs.

use anyhow::Result;
use canopy_protocol::clean::Stale;

use super::files;
use super::sweep::{Sweep, days_ago};
use crate::graph::{log, retention};
use crate::wording::counted;

impl Sweep<'_> {
    pub async fn logs_and_events(&mut self, event_days: u32) {
        for outcome in [self.logs().await, self.events(event_days).await] {
            self.note(outcome);
        }
    }

    async fn logs(&mut self) -> Result<()> {
        let home = &self.services.home;
        let mut rotated = files::entries(home.join("logs")).await;
        let prefix = format!("{}.", home.log().display());
        rotated.retain(|path| path.to_string_lossy().starts_with(&prefix));
        self.remove_old(Stale::Log, "old log file", rotated).await;

        // Listed first: a run is stored before its folder is made.
        let mut folders = files::entries(home.join("runs")).await;
        let in_use = self.services.store.transact(|tx| retention::ids_in_use(tx)).await?;
        folders.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            !in_use.iter().any(|id| name.contains(id))
        });
        self.remove_old(Stale::RunOutput, "output folder", folders).await;
        Ok(())
    }

    async fn events(&mut self, days: u32) -> Result<()> {
        let oldest = days_ago(days);
        let pruned = self.change(move |db| {
            Ok((log::drop_before(db, oldest)?, retention::trim_runs_before(db, oldest)?))
        });
        let (entries, runs) = pruned.await?;
        if entries > 0 {
            self.removed(Stale::Events, format!("{} of graphs' logs", counted(entries, "line")), 0);
        }
        if runs > 0 {
            self.removed(
                Stale::Events,
                format!("the stored output of {}", counted(runs, "run")),
                0,
            );
        }
        Ok(())
    }
}
