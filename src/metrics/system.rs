//! Processors and memory.

use std::time::Duration;

use canopy_protocol::metrics::Metrics;
use sysinfo::{Components, System};

use super::in_tenths;

/// The kernel counts CPU time in hundredths of a second, so this tells it to 2% of a core.
const WINDOW: Duration = Duration::from_millis(500);
/// What the names of processors' sensors hold, the most telling first.
const CPU_SENSORS: [&str; 6] = ["package", "tctl", "coretemp", "k10temp", "cpu", "tdie"];

/// Blocks for the time over which the processors' use is averaged.
pub fn measure() -> Metrics {
    let sensors = Components::new_with_refreshed_list().ok();
    let readings = sensors.iter().flatten();
    let readings =
        readings.filter_map(|it| Some((it.label(), in_tenths(it.temperature()?.into())?)));
    let (cpu_temp_source, cpu_temperature_c) = of_the_processor(readings).unzip();
    let mut metrics = Metrics { cpu_temp_source, cpu_temperature_c, ..Metrics::default() };
    if let Ok(mut system) = System::new() {
        system.refresh_cpu_usage();
        std::thread::sleep(WINDOW);
        system.refresh_cpu_usage();
        system.refresh_memory();
        metrics.cpu_usage = in_tenths(system.global_cpu_usage().into());
        metrics.memory_used_mb = Some(system.used_memory() >> 20);
        metrics.memory_total_mb = Some(system.total_memory() >> 20);
    }
    metrics
}

fn of_the_processor<'a>(readings: impl Iterator<Item = (&'a str, f64)>) -> Option<(String, f64)> {
    let ranked = readings.filter_map(|(name, degrees)| {
        let rank = CPU_SENSORS.iter().position(|word| name.to_lowercase().contains(word))?;
        Some((rank, name, degrees))
    });
    ranked.min_by_key(|(rank, ..)| *rank).map(|(_, name, degrees)| (name.into(), degrees))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_processor_s_sensor_gives_its_temperature() {
        let sensors =
            [("nvme Composite", 38.0), ("coretemp Core 0", 50.0), ("coretemp Package id 0", 55.0)];
        let expected = ("coretemp Package id 0".into(), 55.0);
        assert_eq!(of_the_processor(sensors.into_iter()), Some(expected));
        assert_eq!(of_the_processor(sensors.into_iter().take(1)), None);
    }
}
