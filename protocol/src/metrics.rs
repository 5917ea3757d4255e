//! How hard the daemon's machine is working. What it cannot measure is null.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;

operation! {
    /// Takes one sample.
    "host.metrics", Read, [Owner, Device],
    GetMetrics {}
    -> Sample, "host.metrics"
}

operation! {
    /// Pushes `host.metrics` now and then at intervals, in place of this connection's other watch.
    "host.metrics.watch", Read, [Owner, Device],
    WatchMetrics {
        /// Kept within 5 to 60, and 10 by default.
        interval_s: Option<f64>,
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
