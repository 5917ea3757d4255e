//! Finding everything that a process started, even what has left its group.
//!
//! On Linux the keeper is a subreaper, so whatever loses its parent becomes the keeper's child.
//! Elsewhere these find nothing, and only the process group is reached.

use std::fs;
use std::path::PathBuf;

use rustix::process::Pid;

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
    let mark = format!("{MARK}={key}");
    session_of(orphan) == leader.as_raw_pid()
        || fs::read(format!("/proc/{orphan}/environ"))
            .is_ok_and(|env| env.split(|&byte| byte == 0).any(|entry| entry == mark.as_bytes()))
}
