//! `canopy metrics`

use anyhow::Result;
use canopy_protocol::metrics::{GetMetrics, Sample};

use super::{Context, output};

pub fn print(context: &Context, json: bool) -> Result<()> {
    let sample = context.connect()?.call(&GetMetrics { sessions: true })?;
    if json {
        return output::json(&sample);
    }
    let Sample { metrics, sessions } = sample;
    for gauge in metrics.gauges() {
        output::line(&format!("{:<9}{}", gauge.name, gauge.reading))?;
    }
    let sessions = sessions.unwrap_or_default();
    if sessions.is_empty() {
        return Ok(());
    }
    output::line("")?;
    let rows = sessions.into_iter().map(|load| {
        let [cpu, memory, processes] = load.figures();
        [load.name, cpu, memory, processes]
    });
    output::table(["session", "cpu", "memory", "processes"], rows)
}
