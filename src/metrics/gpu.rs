//! The first NVIDIA card, as `nvidia-smi` tells of it.

use std::process::Stdio;
use std::time::Duration;

use canopy_protocol::metrics::{Gpu, Power, PowerSource};

use super::in_tenths;

/// The name is last, since it may hold a comma.
const QUERY: &str = "--query-gpu=utilization.gpu,temperature.gpu,memory.used,memory.total,\
                     power.draw,power.limit,name";
/// A driver that is wedged never answers.
const PATIENCE: Duration = Duration::from_secs(3);

pub async fn measure() -> Option<(Gpu, Option<Power>)> {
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
