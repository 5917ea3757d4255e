//! A sample in words, as both the TUI and the command line show it.

use super::{Metrics, PowerSource, SessionLoad};

const UNKNOWN: &str = "-";

#[derive(Debug, Clone, PartialEq)]
pub struct Gauge {
    pub name: &'static str,
    pub percent: Option<f64>,
    pub reading: String,
}

impl Gauge {
    fn new(name: &'static str, percent: Option<f64>, more: &[Option<String>]) -> Self {
        let parts: Vec<_> =
            [&percent.map(share)].into_iter().chain(more).flatten().cloned().collect();
        let reading = if parts.is_empty() { UNKNOWN.into() } else { parts.join(" · ") };
        Self { name, percent, reading }
    }
}

impl Metrics {
    /// One for each part that the machine has.
    pub fn gauges(&self) -> Vec<Gauge> {
        let watts = |source| {
            let power = self.power.as_ref().filter(|power| power.source == source)?;
            let limit = power.limit_watts.map(|limit| format!(" of {limit:.0}"));
            Some(format!("{:.0}{} W", power.watts, limit.unwrap_or_default()))
        };
        let memory = self.memory_used_mb.zip(self.memory_total_mb).filter(|(_, total)| *total > 0);
        let filled = memory.map(|(used, total)| 100.0 * used as f64 / total as f64);
        let mut gauges = vec![
            Gauge::new("CPU", self.cpu_usage, &[self.cpu_temperature_c.map(degrees)]),
            Gauge::new("Memory", filled, &[memory.map(part_of)]),
        ];
        gauges.extend(self.gpu.iter().map(|gpu| {
            let (heat, name) = (gpu.temperature_c.map(degrees), Some(gpu.name.clone()));
            let vram = gpu.vram_used_mb.zip(gpu.vram_total_mb).map(part_of);
            Gauge::new("GPU", gpu.usage, &[heat, vram, watts(PowerSource::Gpu), name])
        }));
        gauges.extend(self.battery.iter().map(|battery| {
            let state = battery.state.map(|state| state.as_str().replace('_', " "));
            Gauge::new("Battery", battery.percent, &[state, watts(PowerSource::Battery)])
        }));
        gauges
    }
}

impl SessionLoad {
    /// Its CPU, memory and processes.
    pub fn figures(&self) -> [String; 3] {
        let processes = self.processes.map(|count| count.to_string());
        [self.cpu_usage.map(share), self.memory_mb.map(size), processes]
            .map(|figure| figure.unwrap_or(UNKNOWN.into()))
    }
}

fn share(percent: f64) -> String {
    format!("{percent:.0}%")
}

fn degrees(celsius: f64) -> String {
    format!("{celsius:.0}°C")
}

fn size(mebibytes: f64) -> String {
    match mebibytes {
        ..1000.0 => format!("{mebibytes:.0} MiB"),
        _ => format!("{:.1} GiB", mebibytes / 1024.0),
    }
}

fn part_of((used, total): (u64, u64)) -> String {
    format!("{} of {}", size(used as f64), size(total as f64))
}
