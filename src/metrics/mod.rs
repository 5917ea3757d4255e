//! Samples the load of the machine and of each session, and only while a client asks.

mod battery;
mod gpu;
mod sessions;
mod sysfs;
mod system;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::metrics::{GetMetrics, Metrics, Sample, UnwatchMetrics, WatchMetrics};
use canopy_protocol::session::Session;
use canopy_protocol::{Done, Event};
use tokio::sync::Mutex;
use tokio::time::{Instant, MissedTickBehavior};

use crate::dispatch::{Call, Routes};
use crate::session::Sessions;

const WATCH: &str = "metrics";
/// However many ask, the machine is measured no more often than this.
const SAMPLE_LASTS: Duration = Duration::from_secs(1);

pub struct Gauges {
    sessions: Arc<Sessions>,
    latest: Mutex<Option<(Instant, Sample)>>,
}

impl Gauges {
    pub fn start(sessions: Arc<Sessions>) -> Arc<Self> {
        Arc::new(Self { sessions, latest: Mutex::default() })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::get);
        routes.add(self, Self::watch);
        routes.add(self, Self::unwatch);
    }

    async fn get(self: Arc<Self>, _: Call, request: GetMetrics) -> Result<Sample> {
        Ok(self.sample(request.sessions).await)
    }

    async fn watch(self: Arc<Self>, call: Call, request: WatchMetrics) -> Result<Done> {
        let client = call.client()?.clone();
        let mut ticks = tokio::time::interval(interval(&request));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        call.client()?.subscribe(WATCH, async move {
            loop {
                ticks.tick().await;
                client.push(&Event::HostMetrics(self.sample(request.sessions).await.into())).await;
            }
        });
        Ok(Done {})
    }

    async fn unwatch(self: Arc<Self>, call: Call, _: UnwatchMetrics) -> Result<Done> {
        call.client()?.unsubscribe(WATCH);
        Ok(Done {})
    }

    async fn sample(&self, with_sessions: bool) -> Sample {
        let mut latest = self.latest.lock().await;
        latest.take_if(|(at, _)| at.elapsed() > SAMPLE_LASTS);
        let Sample { metrics, sessions } = match &*latest {
            Some((_, sample)) => sample.clone(),
            None => {
                let sample = measure(self.sessions.items()).await;
                latest.insert((Instant::now(), sample)).1.clone()
            }
        };
        Sample { metrics, sessions: sessions.filter(|_| with_sessions) }
    }
}

fn interval(request: &WatchMetrics) -> Duration {
    let shortest = if request.sessions { 2.0 } else { 5.0 };
    Duration::from_secs_f64(request.interval_s.unwrap_or(10.0).clamp(shortest, 60.0))
}

async fn measure(sessions: Vec<Session>) -> Sample {
    let own = tokio::task::spawn_blocking(move || {
        let classes = Path::new(sysfs::CLASSES);
        let (loads, metrics) = sessions::measure_during(&sessions, system::measure);
        let (battery, power) = battery::measure(classes);
        (loads, Metrics { battery, power, ..metrics }, gpu::amd(classes))
    });
    let nvidia = gpu::nvidia().await;
    let (loads, own, amd) = own.await.unwrap_or_default();
    let (gpu, gpu_power) = nvidia.or(amd).unzip();
    let power = own.power.or(gpu_power.flatten());
    let metrics = Metrics { gpu, power, sampled_at: jiff::Timestamp::now(), ..own };
    Sample { metrics, sessions: Some(loads) }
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
        let kept = |sessions| {
            asked.map(|interval_s| interval(&WatchMetrics { interval_s, sessions }).as_secs())
        };
        assert_eq!([kept(false), kept(true)], [[10, 5, 7, 60], [10, 2, 7, 60]]);
    }
}
