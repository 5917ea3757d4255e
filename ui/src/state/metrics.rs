//! The latest sample of the host, and the sessions in order of what they use.

use canopy_protocol::metrics::{Resource, Sample, SessionLoad};

use super::State;

#[derive(Debug, Default)]
pub struct MetricsView {
    /// Absent while the view is hidden, so that an old one never passes for the present.
    pub sample: Option<Sample>,
    pub is_watched: bool,
    pub order: Resource,
    /// Rows change places with each sample. The cursor stays at the top until it is moved, and
    /// then with its session.
    pub selected: Option<String>,
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Session(String),
    Heading(Resource),
}

impl State {
    /// Without the sessions that have gone since the sample.
    pub fn loads(&self) -> Vec<SessionLoad> {
        let loads = self.metrics.sample.iter().flat_map(|sample| sample.sessions.iter().flatten());
        let mut loads: Vec<_> =
            loads.filter(|it| self.session(&it.id).is_some()).cloned().collect();
        self.metrics.order.rank(&mut loads);
        loads
    }

    pub fn metrics_cursor(&self, loads: &[SessionLoad]) -> usize {
        loads.iter().position(|it| Some(&it.id) == self.metrics.selected.as_ref()).unwrap_or(0)
    }

    pub(super) fn metrics_refusal(&self) -> Option<&'static str> {
        self.loads().is_empty().then_some("No session is running.")
    }
}
