//! What a launch and all that it started are using.

use rustix::process::{Pid, getppid};

use super::family;
use super::table::{self, Usage};

/// For the key and first process of each launch. It blocks.
pub fn of_launches(launches: &[(&str, Pid)]) -> Vec<Option<Usage>> {
    let mut orphans = getppid().map(table::children).unwrap_or_default();
    orphans.retain(|pid| launches.iter().all(|(_, leader)| leader != pid));
    let of_launch = |&(key, leader): &(&str, Pid)| {
        let own = orphans.extract_if(.., |orphan| family::descends_from(*orphan, key, leader));
        let members = family::with_descendants([leader].into_iter().chain(own).collect());
        members.into_iter().filter_map(table::usage).reduce(|sum, one| Usage {
            cpu_time: sum.cpu_time + one.cpu_time,
            resident_bytes: sum.resident_bytes + one.resident_bytes,
            processes: sum.processes + one.processes,
        })
    };
    launches.iter().map(of_launch).collect()
}
