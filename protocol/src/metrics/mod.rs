//! How hard the daemon's machine is working. What it cannot measure is null.

mod gauges;

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;
pub use gauges::Gauge;

operation! {
    /// Takes one sample.
    "host.metrics", Read, [Owner, Device],
    GetMetrics {
        /// Also gives what each session uses.
        #[serde(default)]
        sessions: bool,
    }
    -> Sample, "host.metrics"
}

operation! {
    /// Pushes `host.metrics` now and then at intervals, in place of this connection's other watch.
    "host.metrics.watch", Read, [Owner, Device],
    WatchMetrics {
        /// Kept within 5 to 60, and 10 by default. With `sessions` it may be as low as 2.
        interval_s: Option<f64>,
        /// Also gives what each session uses.
        #[serde(default)]
        sessions: bool,
    }
    -> Done, "ok"
}

operation! {
    /// Ends the pushes that `host.metrics.watch` started.
    "host.metrics.unwatch", Read, [Owner, Device],
    UnwatchMetrics {}
    -> Done, "ok"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub metrics: Metrics,
    /// If they were asked for: those that run, the busiest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sessions: Option<Vec<SessionLoad>>,
}

/// What a session's program uses, together with all that it started.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SessionLoad {
    pub id: String,
    pub name: String,
    /// In percent of one core.
    pub cpu_usage: Option<f64>,
    /// Resident. A page that its processes share counts for each.
    pub memory_mb: Option<f64>,
    pub processes: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Resource {
    #[default]
    Cpu,
    Memory,
}

impl Resource {
    /// Puts those that use most of it first. The other resource settles a tie.
    pub fn rank(self, loads: &mut [SessionLoad]) {
        loads.sort_by_key(|load| {
            let [cpu, memory] =
                [load.cpu_usage, load.memory_mb].map(|it| it.map(|it| (it * 10.0) as u64));
            Reverse(if self == Self::Cpu { [cpu, memory] } else { [memory, cpu] })
        });
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// In percent of all cores.
    pub cpu_usage: Option<f64>,
    pub cpu_temperature_c: Option<f64>,
    /// The name of that sensor.
    pub cpu_temp_source: Option<String>,
    pub memory_used_mb: Option<u64>,
    pub memory_total_mb: Option<u64>,
    pub gpu: Option<Gpu>,
    pub power: Option<Power>,
    pub battery: Option<Battery>,
    pub sampled_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    pub name: String,
    /// In percent.
    pub usage: Option<f64>,
    pub temperature_c: Option<f64>,
    pub vram_used_mb: Option<u64>,
    pub vram_total_mb: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Power {
    pub watts: f64,
    pub limit_watts: Option<f64>,
    pub source: PowerSource,
}

words! {
    PowerSource { Battery = "battery", Gpu = "gpu" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Battery {
    pub percent: Option<f64>,
    pub state: Option<BatteryState>,
}

words! {
    BatteryState { Charging = "charging", Discharging = "discharging", PluggedIn = "plugged_in" }
}
