//! Where a session is: its folder, project and branch, and what has changed in its worktree.

use std::path::Path;
use std::time::{Duration, Instant};

use canopy_protocol::session::{Session, SessionKind};

use super::activity;
use super::live::Live;
use crate::git;
use crate::process::{self, family};

/// How long after output the place is looked at again. Silence causes no look at all.
const PACE: Duration = Duration::from_secs(1);
/// In a large repository, git gets no more than this share of the time.
const ONE_PART_IN: u32 = 20;

pub fn move_to(item: &mut Session, folder: &Path) {
    let location = git::locate(folder);
    item.workdir = folder.display().to_string();
    item.project = location.as_ref().map_or(folder, |found| &found.project).display().to_string();
    item.branch = location.and_then(|found| found.branch);
}

/// Where a terminal's foreground program is, which the stored place may not show yet.
pub fn folder_now(live: &Live) -> Option<String> {
    let is_terminal = live.item().kind == SessionKind::Terminal;
    let group = live.pty()?.foreground().filter(|_| is_terminal)?;
    family::current_folder(group.as_raw_pid().unsigned_abs())?.into_os_string().into_string().ok()
}

/// Keeps the place current, for as long as this is polled.
pub async fn follow(live: &Live, pid: u32) -> std::convert::Infallible {
    let (mut changed, mut pause) = (live.changed.subscribe(), PACE);
    let worktree = live.state().record.worktree.clone();
    let mut last_folder = Some(live.item().workdir.into());
    let mut saved = live.item().workdir;
    loop {
        tokio::time::sleep(pause).await;
        changed.mark_unchanged();
        let began = Instant::now();
        let changes = match &worktree {
            Some(worktree) => worktree.changes(&process::own_environment()).await.ok(),
            None => None,
        };
        // A folder that the program itself has named stands until its process moves.
        let folder = family::current_folder(pid);
        let moved = folder.clone().filter(|_| folder != last_folder);
        last_folder = folder;
        let differs = {
            let item = &mut live.state().record.item;
            let before = item.clone();
            move_to(item, moved.as_deref().unwrap_or(Path::new(&before.workdir)));
            item.changes = changes.or(item.changes);
            *item != before
        };
        if differs {
            live.announce();
        }
        activity::note(live);
        if std::mem::replace(&mut saved, live.item().workdir) != saved {
            live.save();
        }
        pause = PACE.max(began.elapsed() * ONE_PART_IN);
        // The sender lives as long as `live` does.
        let _ = changed.changed().await;
    }
}
