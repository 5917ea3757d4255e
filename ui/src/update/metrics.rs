//! Keys, clicks and samples in the metrics view.

use canopy_protocol::Event;
use canopy_protocol::layout::View;
use canopy_protocol::metrics::{Resource, Sample, UnwatchMetrics, WatchMetrics};

use super::Step;
use super::perform::moved;
use crate::action::metrics::MetricsAction;
use crate::state::metrics::Spot;

const SECONDS_BETWEEN_SAMPLES: f64 = 2.0;

impl Step<'_> {
    pub(super) fn perform_in_metrics(&mut self, action: MetricsAction) {
        match (action, self.state.metrics.order) {
            (MetricsAction::Reorder, Resource::Cpu) => self.order_by(Resource::Memory),
            (MetricsAction::Reorder, Resource::Memory) => self.order_by(Resource::Cpu),
            (MetricsAction::GoToSession, _) => {
                let loads = self.state.loads();
                if let Some(load) = loads.get(self.state.metrics_cursor(&loads)) {
                    self.open(View::Terminal(load.id.clone()));
                }
            }
        }
    }

    fn order_by(&mut self, resource: Resource) {
        (self.state.metrics.order, self.state.metrics.selected) = (resource, None);
        self.state.dirty = true;
    }

    pub(super) fn scroll_metrics(&mut self, lines: i64) {
        let loads = self.state.loads();
        let place = moved(self.state.metrics_cursor(&loads), lines, loads.len());
        self.state.metrics.selected = loads.get(place).map(|load| load.id.clone());
    }

    pub(super) fn click_in_metrics(&mut self, spot: Spot, clicks: u8) {
        match spot {
            Spot::Heading(resource) => self.order_by(resource),
            Spot::Session(id) if clicks == 2 => self.open(View::Terminal(id)),
            Spot::Session(id) => self.state.metrics.selected = Some(id),
        }
    }

    /// The daemon measures only while some client watches.
    pub(super) fn follow_metrics(&mut self, is_shown: bool) {
        let view = &mut self.state.metrics;
        match (std::mem::replace(&mut view.is_watched, is_shown), is_shown) {
            (false, true) => self
                .tell(&WatchMetrics { interval_s: Some(SECONDS_BETWEEN_SAMPLES), sessions: true }),
            (true, false) => {
                view.sample = None;
                self.tell(&UnwatchMetrics {});
            }
            _ => {}
        }
    }

    /// A watch outlasts missed events, but not its connection.
    pub(super) fn outdate_metrics(&mut self) {
        self.state.metrics.is_watched &= self.state.connected;
    }

    pub(super) fn metrics_pushed(&mut self, event: &Event) {
        if let (Event::HostMetrics(sample), true) = (event, self.state.metrics.is_watched) {
            self.state.metrics.sample = Some(Sample::clone(sample));
            self.state.dirty = true;
        }
    }
}
