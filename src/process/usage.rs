//! What a launch and all that it started are using, as Linux tells of it. Elsewhere, nothing.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, getppid};

use super::family;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    /// Since they started, with that of the children that they have waited for. So a compiler
    /// that lives between two readings counts too.
    pub cpu_time: Duration,
    pub resident_bytes: u64,
    pub processes: u32,
}

/// For the key and first process of each launch. It blocks.
pub fn of_launches(launches: &[(&str, Pid)]) -> Vec<Option<Usage>> {
    let mut orphans = getppid().map(family::children).unwrap_or_default();
    orphans.retain(|pid| launches.iter().all(|(_, leader)| leader != pid));
    let of_launch = |&(key, leader): &(&str, Pid)| {
        let own = orphans.extract_if(.., |orphan| family::descends_from(*orphan, key, leader));
        let members = family::with_descendants([leader].into_iter().chain(own).collect());
        members.into_iter().filter_map(of_process).reduce(|sum, one| Usage {
            cpu_time: sum.cpu_time + one.cpu_time,
            resident_bytes: sum.resident_bytes + one.resident_bytes,
            processes: sum.processes + one.processes,
        })
    };
    launches.iter().map(of_launch).collect()
}

fn of_process(pid: Pid) -> Option<Usage> {
    // SAFETY: it takes no pointer.
    let [ticks_a_second, page_bytes] =
        [libc::_SC_CLK_TCK, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) } as u64);
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The program's name comes before, and may hold anything. proc(5) numbers what follows from 3.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    let ticks: u64 = (14..=17).map(field).sum::<Option<_>>()?;
    Some(Usage {
        cpu_time: Duration::from_millis(ticks * 1000 / ticks_a_second),
        resident_bytes: field(24)? * page_bytes,
        processes: u32::from(fields.first() != Some(&"Z")),
    })
}
