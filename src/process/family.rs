//! Finding everything that a process started, even what has left its group.
//!
//! On Linux the keeper is a subreaper, so whatever loses its parent becomes the keeper's child.
//! Elsewhere these find nothing, and only the process group is reached.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// Holds a launch's key in its environment, from where its descendants inherit it.
pub const MARK: &str = "CANOPY_PROCESS";

pub fn adopt_orphans() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    Ok(())
}

pub fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let lists: String = lists.collect();
    lists.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}

pub fn current_folder(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|folder| folder.is_dir())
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
    session_of(orphan) == leader.as_raw_pid() || is_marked(orphan, key)
}

fn is_marked(pid: Pid, key: &str) -> bool {
    let mark = format!("{MARK}={key}");
    fs::read(format!("/proc/{pid}/environ"))
        .is_ok_and(|env| env.split(|&byte| byte == 0).any(|entry| entry == mark.as_bytes()))
}

/// Ends what is left of a launch whose keeper was killed. A key is never used twice, so nothing
/// else bears its mark. It blocks.
pub fn end_survivors(key: &str, grace: Duration) {
    let survivors = || {
        let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|it| it.file_name());
        let pids = names.filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?));
        with_descendants(pids.filter(|&pid| is_marked(pid, key)).collect())
    };
    let kill_at = Instant::now() + grace;
    survivors().into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM));
    // They are nobody's children, so nothing tells of their end.
    while Instant::now() < kill_at && !survivors().is_empty() {
        std::thread::sleep(grace / 40);
    }
    survivors().into_iter().for_each(|pid| _ = kill_process(pid, Signal::KILL));
}
