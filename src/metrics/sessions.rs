//! What each session uses, with all that it started.

use std::time::Instant;

use canopy_protocol::metrics::{Resource, SessionLoad};
use canopy_protocol::session::Session;
use rustix::process::Pid;

use super::in_tenths;
use crate::process::usage;

/// Of the sessions that run, the busiest first. CPU is averaged over the time that `work` takes.
pub fn measure_during<T>(sessions: &[Session], work: impl FnOnce() -> T) -> (Vec<SessionLoad>, T) {
    let (running, launches): (Vec<_>, Vec<_>) = sessions
        .iter()
        .filter_map(|it| Some((it, (it.id.as_str(), Pid::from_raw(it.pid?.try_into().ok()?)?))))
        .unzip();
    let read = || (Instant::now(), usage::of_launches(&launches));
    let ((began, before), outcome, (ended, after)) = (read(), work(), read());
    let loads = running.into_iter().zip(before).zip(after).map(|((session, before), after)| {
        // An orphan that ends takes its time with it.
        let spent = before.zip(after).map(|(then, now)| now.cpu_time.saturating_sub(then.cpu_time));
        SessionLoad {
            id: session.id.clone(),
            name: session.name.clone(),
            cpu_usage: spent.and_then(|it| in_tenths(100.0 * it.div_duration_f64(ended - began))),
            memory_mb: after
                .and_then(|it| in_tenths(it.resident_bytes as f64 / f64::from(1 << 20))),
            processes: after.map(|it| it.processes),
        }
    });
    let mut loads: Vec<_> = loads.collect();
    Resource::Cpu.rank(&mut loads);
    (loads, outcome)
}
