//! Samples the machine's load, and only while a client asks.

mod battery;
mod gpu;
mod system;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::metrics::{GetMetrics, Metrics, Sample, UnwatchMetrics, WatchMetrics};
use canopy_protocol::{Done, Event};
use tokio::sync::Mutex;
use tokio::time::{Instant, MissedTickBehavior};

use crate::dispatch::{Call, Routes};

const WATCH: &str = "metrics";
/// However many ask, the machine is measured no more often than this.
const SAMPLE_LASTS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Gauges {
    latest: Mutex<Option<(Instant, Sample)>>,
}

impl Gauges {
    pub fn start() -> Arc<Self> {
        Arc::default()
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::get);
        routes.add(self, Self::watch);
        routes.add(self, Self::unwatch);
    }

    async fn get(self: Arc<Self>, _: Call, _: GetMetrics) -> Result<Sample> {
        Ok(self.sample().await)
    }

    async fn watch(self: Arc<Self>, call: Call, request: WatchMetrics) -> Result<Done> {
        let client = call.client()?.clone();
        let mut ticks = tokio::time::interval(interval(&request));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        call.client()?.subscribe(WATCH, async move {
            loop {
                ticks.tick().await;
                client.push(&Event::HostMetrics(self.sample().await)).await;
            }
        });
        Ok(Done {})
    }

    async fn unwatch(self: Arc<Self>, call: Call, _: UnwatchMetrics) -> Result<Done> {
        call.client()?.unsubscribe(WATCH);
        Ok(Done {})
    }

    async fn sample(&self) -> Sample {
        let mut latest = self.latest.lock().await;
        latest.take_if(|(at, _)| at.elapsed() > SAMPLE_LASTS);
        if let Some((_, sample)) = &*latest {
            return sample.clone();
        }
        let sample = Sample { metrics: measure().await };
        latest.insert((Instant::now(), sample)).1.clone()
    }
}

fn interval(request: &WatchMetrics) -> Duration {
    Duration::from_secs_f64(request.interval_s.unwrap_or(10.0).clamp(5.0, 60.0))
}

async fn measure() -> Metrics {
    let own = tokio::task::spawn_blocking(|| Metrics {
        power: battery::drain(Path::new(battery::SUPPLIES)),
        ..system::measure()
    });
    let (gpu, gpu_power) = gpu::measure().await.unzip();
    let own = own.await.unwrap_or_default();
    let power = own.power.or(gpu_power.flatten());
    Metrics { gpu, power, sampled_at: jiff::Timestamp::now(), ..own }
}

fn in_tenths(figure: f64) -> Option<f64> {
    figure.is_finite().then(|| (figure * 10.0).round() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_kept_within_its_range() {
        let asked = [None, Some(-1.0), Some(7.0), Some(1e300)];
        let kept = asked.map(|interval_s| interval(&WatchMetrics { interval_s }).as_secs());
        assert_eq!(kept, [10, 5, 7, 60]);
    }
}
