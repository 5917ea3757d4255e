//! Telling a full disk from a node's own failure, which would cost its spec an attempt.

use std::path::Path;

use anyhow::{Result, ensure};
use tokio::task::spawn_blocking;

use crate::dispatch::Services;
use crate::store;

/// With more than this free, nothing is tried out.
const LITTLE_BYTES: u64 = 4 << 20;

/// Fails if the disk of Canopy's data, or that of `folder`, is full.
pub async fn ensure_room(services: &Services, folder: &Path) -> Result<()> {
    if has_little(&services.home.join("runs")) {
        services.store.look_for_room().await?;
        services.store.ensure_sound().await?;
    }
    if has_little(folder) {
        let tried = folder.to_owned();
        let has_room = spawn_blocking(move || store::has_room(&tried)).await?;
        ensure!(has_room, "the disk that holds {} is full; free some room", folder.display());
    }
    Ok(())
}

fn has_little(folder: &Path) -> bool {
    rustix::fs::statvfs(folder)
        .is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) < LITTLE_BYTES)
}
