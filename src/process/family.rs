//! Finding everything that a process started, even what has left its group.
//!
//! On Linux the keeper is a subreaper, so whatever loses its parent becomes the keeper's child.
//! On macOS it becomes launchd's, and is reached only while it stays in its process group.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpid, getppid, kill_process};

use super::table::{self, children};

/// Holds a launch's key in its environment, from where its descendants inherit it.
pub const MARK: &str = "CANOPY_PROCESS";

pub fn adopt_orphans() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    Ok(())
}

pub fn current_folder(pid: u32) -> Option<PathBuf> {
    table::folder(Pid::from_raw(pid.try_into().ok()?)?).filter(|folder| folder.is_dir())
}

pub fn with_descendants(mut found: Vec<Pid>) -> Vec<Pid> {
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(children(parent));
        next += 1;
    }
    found
}

pub fn session_of(pid: Pid) -> i32 {
    // SAFETY: it takes no pointer. rustix cannot give the 0 of a leader in another PID namespace.
    unsafe { libc::getsid(pid.as_raw_pid()) }
}

/// Whether an orphan descends from the launch with this key and first process.
pub fn descends_from(orphan: Pid, key: &str, leader: Pid) -> bool {
    session_of(orphan) == leader.as_raw_pid() || table::has_variable(orphan, &mark(key))
}

fn mark(key: &str) -> String {
    format!("{MARK}={key}")
}

/// Ends what is left of a launch whose keeper was killed. A key is never used twice, so nothing
/// else bears its mark. It blocks.
pub fn end_survivors(key: &str, grace: Duration) {
    let survivors = || with_descendants(table::all_with_variable(&mark(key)));
    let kill_at = Instant::now() + grace;
    survivors().into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM));
    // They are nobody's children, so nothing tells of their end.
    while Instant::now() < kill_at && !survivors().is_empty() {
        std::thread::sleep(grace / 40);
    }
    survivors().into_iter().for_each(|pid| _ = kill_process(pid, Signal::KILL));
}

/// A process that this one did not start.
#[derive(Clone)]
pub struct Stranger {
    pid: Pid,
    pub folder: PathBuf,
    /// All that a keeper launches has a session of its own, and a daemon's children share its.
    pub is_of_last_daemon: bool,
}

/// Those of the user's processes that run this program.
pub fn all_named(program: &str) -> Vec<Stranger> {
    let (siblings, session) = (getppid().map(children).unwrap_or_default(), session_of(getpid()));
    let found = table::all_named(program).into_iter().filter_map(|pid| {
        let folder = table::folder(pid)?;
        let is_of_last_daemon = siblings.contains(&pid) && session_of(pid) == session;
        Some(Stranger { pid, folder, is_of_last_daemon })
    });
    found.collect()
}

/// Tells whether they all ended in time. It blocks, and looks, since nothing tells of their end.
pub fn await_end(strangers: &[Stranger], patience: Duration) -> bool {
    let deadline = Instant::now() + patience;
    // A process that has ended has no folder, even before it is reaped.
    while strangers.iter().any(|it| table::folder(it.pid).is_some()) {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}
