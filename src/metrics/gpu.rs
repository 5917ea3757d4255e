//! Graphics cards: NVIDIA's as `nvidia-smi` tells of them, and AMD's as Linux does.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use canopy_protocol::metrics::{Gpu, Power, PowerSource};

use super::in_tenths;
use super::sysfs::Device;

/// The name is last, since it may hold a comma.
const QUERY: &str = "--query-gpu=utilization.gpu,temperature.gpu,memory.used,memory.total,\
                     power.draw,power.limit,name";
/// A driver that is wedged never answers.
const PATIENCE: Duration = Duration::from_secs(3);

/// The first that is listed.
pub async fn nvidia() -> Option<(Gpu, Option<Power>)> {
    let mut command = tokio::process::Command::new("nvidia-smi");
    command.env_clear().envs(crate::process::own_environment());
    command.args([QUERY, "--format=csv,noheader,nounits"]).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok();
    read(&String::from_utf8_lossy(&output.filter(|it| it.status.success())?.stdout))
}

/// A figure that the card lacks is written `[N/A]`.
fn read(table: &str) -> Option<(Gpu, Option<Power>)> {
    let mut cells = table.lines().next()?.splitn(7, ',').map(str::trim);
    let [usage, temperature_c, used, total, watts, limit_watts] =
        std::array::from_fn(|_| in_tenths(cells.next()?.parse().ok()?));
    let [vram_used_mb, vram_total_mb] = [used, total].map(|mb| mb.map(|mb| mb as u64));
    let gpu = Gpu { name: cells.next()?.into(), usage, temperature_c, vram_used_mb, vram_total_mb };
    Some((gpu, watts.map(|watts| Power { watts, limit_watts, source: PowerSource::Gpu })))
}

/// The one with most memory, which is the separate card where the processor has graphics too.
pub fn amd(classes: &Path) -> Option<(Gpu, Option<Power>)> {
    let megabytes = |card: &Device, name| Some(card.number(name)? as u64 >> 20);
    let cards = Device::all_in(&classes.join("drm")).into_iter();
    let cards =
        cards.filter_map(|card| Some((megabytes(&card, "device/mem_info_vram_total")?, card)));
    let (total, card) = cards.max_by_key(|(total, _)| *total)?;
    let mut gpu = Gpu {
        name: Some(card.text("device/product_name"))
            .filter(|it| !it.is_empty())
            .unwrap_or("AMD".into()),
        usage: None,
        temperature_c: None,
        vram_used_mb: megabytes(&card, "device/mem_info_vram_used"),
        vram_total_mb: Some(total),
    };
    // Reading its sensors would wake it.
    if card.text("device/power/runtime_status") == "suspended" {
        return Some((gpu, None));
    }
    let sensors = card.parts("device/hwmon").pop();
    let watts = |name| in_tenths(sensors.as_ref()?.units(name)?);
    gpu.usage = card.number("device/gpu_busy_percent").and_then(in_tenths);
    gpu.temperature_c = sensors.as_ref().and_then(|it| in_tenths(it.number("temp1_input")? / 1e3));
    let (drawn, limit_watts) =
        (watts("power1_average").or(watts("power1_input")), watts("power1_cap"));
    Some((gpu, drawn.map(|watts| Power { watts, limit_watts, source: PowerSource::Gpu })))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::sysfs;

    #[test]
    fn the_amd_card_with_most_memory_is_read_unless_it_sleeps() {
        let classes = tempfile::tempdir().unwrap();
        let add = |card: &str, files: &str| {
            sysfs::add(classes.path(), &format!("drm/{card}/device"), files);
            let (gpu, power) = amd(classes.path())?;
            Some((gpu.vram_total_mb, gpu.usage, gpu.temperature_c, power.map(|it| it.watts)))
        };
        assert_eq!(add("card0", "vendor=0x8086"), None);
        let large = "mem_info_vram_total=8589934592 gpu_busy_percent=37 \
                     hwmon/hwmon3/temp1_input=52000 hwmon/hwmon3/power1_input=41270000";
        let awake = Some((Some(8192), Some(37.0), Some(52.0), Some(41.3)));
        assert_eq!(add("card1", large), awake);
        assert_eq!(add("card2", "mem_info_vram_total=536870912 gpu_busy_percent=1"), awake);
        assert_eq!(
            add("card1", "power/runtime_status=suspended"),
            Some((Some(8192), None, None, None))
        );
    }
}
