//! What runs in a terminal, and what it has left running.

use std::collections::BTreeMap;

use rustix::process::Pid;

use super::{family, table};

/// A launcher may put this many processes between itself and the program that it starts.
const DEEPEST_LAUNCHER: usize = 4;

/// A group's leader, then its only child in that group, and so on.
pub fn launch_chain(leader: Pid) -> impl Iterator<Item = Pid> {
    let only_child = move |parent: &Pid| match table::children(*parent)[..] {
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
        for child in table::children(helper) {
            match family::session_of(child) {
                session if session == leader.as_raw_pid() => helpers.push(child),
                session => drop(jobs.entry(session).or_insert(child)),
            }
        }
    }
    let adopted = rustix::process::getppid().map(table::children).unwrap_or_default();
    for orphan in adopted {
        if orphan != leader && family::descends_from(orphan, key, leader) {
            jobs.entry(family::session_of(orphan)).or_insert(orphan);
        }
    }
    // One that has ended, and is not reaped yet, has no command line.
    jobs.into_values().filter(|job| !table::command_line(*job).is_empty()).collect()
}

/// Waits for the end of a process that need not be a child.
pub async fn ended(pid: Pid) {
    match table::watch_end(pid) {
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
