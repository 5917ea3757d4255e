//! What runs in a terminal, and what it has left running. Off Linux, these find nothing.

use std::collections::BTreeMap;
use std::fs;

use rustix::process::Pid;

use super::family;

/// A launcher may put this many processes between itself and the program that it starts.
const DEEPEST_LAUNCHER: usize = 4;

pub fn command_line(pid: Pid) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect()
}

pub fn open_files(pid: Pid) -> Vec<std::path::PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok()).collect()
}

/// A group's leader, then its only child in that group, and so on.
pub fn launch_chain(leader: Pid) -> impl Iterator<Item = Pid> {
    let only_child = move |parent: &Pid| match family::children(*parent)[..] {
        [child] if rustix::process::getpgid(Some(child)) == Ok(leader) => Some(child),
        _ => None,
    };
    std::iter::successors(Some(leader), only_child).take(1 + DEEPEST_LAUNCHER)
}

/// One process for each command that `agent` has left running in the launch with this key.
/// Agents give a command a session of its own, and their helpers, such as MCP servers, none.
pub fn jobs(agent: Pid, key: &str, leader: Pid) -> Vec<Pid> {
    let (mut jobs, mut helpers) = (BTreeMap::new(), vec![agent]);
    while let Some(helper) = helpers.pop() {
        for child in family::children(helper) {
            match family::session_of(child) {
                session if session == leader.as_raw_pid() => helpers.push(child),
                session => drop(jobs.entry(session).or_insert(child)),
            }
        }
    }
    let adopted = rustix::process::getppid().map(family::children).unwrap_or_default();
    for orphan in adopted {
        if orphan != leader && family::descends_from(orphan, key, leader) {
            jobs.entry(family::session_of(orphan)).or_insert(orphan);
        }
    }
    // One that has ended, and is not reaped yet, has no command line.
    jobs.into_values().filter(|job| !command_line(*job).is_empty()).collect()
}

/// Waits for the end of a process that need not be a child.
pub async fn ended(pid: Pid) {
    #[cfg(target_os = "linux")]
    match rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()) {
        Ok(file) => {
            if let Ok(file) = super::register(file, tokio::io::Interest::READABLE) {
                return drop(file.readable().await);
            }
        }
        Err(rustix::io::Errno::SRCH) => return,
        Err(_) => {}
    }
    tracing::debug!("the end of process {pid} cannot be waited for");
    std::future::pending().await
}
