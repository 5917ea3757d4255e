//! Processes as `sysinfo` shows them, where there is no `/proc`. Tests run it on Linux too.

use std::path::PathBuf;
use std::time::Duration;

use rustix::process::Pid;
use sysinfo::UpdateKind::Always;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::Usage;

pub fn folder(pid: Pid) -> Option<PathBuf> {
    read(pid, basics().with_cwd(Always), |it| it.cwd().map(Into::into))?
}

pub fn command_line(pid: Pid) -> Vec<String> {
    let words = |it: &Process| it.cmd().iter().map(|word| word.to_string_lossy().into()).collect();
    read(pid, basics().with_cmd(Always), words).unwrap_or_default()
}

/// Whether it was started with this `NAME=value` in its environment.
pub fn has_variable(pid: Pid, variable: &str) -> bool {
    read(pid, basics().with_environ(Always), |it| holds(it, variable)) == Some(true)
}

pub fn all_with_variable(variable: &str) -> Vec<Pid> {
    all(basics().with_environ(Always), |it| holds(it, variable))
}

pub fn all_named(program: &str) -> Vec<Pid> {
    all(basics(), |it| it.name() == program)
}

pub fn usage(pid: Pid) -> Option<Usage> {
    read(pid, basics().with_cpu().with_memory(), |it| Usage {
        cpu_time: Duration::from_millis(it.accumulated_cpu_time()),
        resident_bytes: it.memory(),
        processes: 1,
    })
}

fn basics() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

fn holds(process: &Process, variable: &str) -> bool {
    process.environ().iter().any(|entry| entry == variable)
}

fn read<T>(pid: Pid, facts: ProcessRefreshKind, pick: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = sysinfo::Pid::from_u32(pid.as_raw_pid().unsigned_abs());
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, facts);
    system.process(pid).map(pick)
}

fn all(facts: ProcessRefreshKind, is_wanted: impl Fn(&Process) -> bool) -> Vec<Pid> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
    let wanted = system.processes().values().filter(|it| is_wanted(it));
    wanted.filter_map(|it| Pid::from_raw(it.pid().as_u32().cast_signed())).collect()
}
