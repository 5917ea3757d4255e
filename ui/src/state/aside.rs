//! The specs that wait for a person while their graph goes on: parked, or taken over.

use canopy_protocol::graph::{Graph, Stage};

use super::State;
use super::refresh::Refresh;

/// Those of one graph.
#[derive(Debug, Default)]
pub struct Asides {
    /// How many its summary said were parked, and taken over.
    pub counts: (u32, u32),
    pub refresh: Refresh,
    pub specs: Vec<Aside>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Aside {
    pub spec: String,
    /// Its code, or failing that its name.
    pub name: String,
    /// Otherwise it is taken over.
    pub parked: bool,
}

impl Aside {
    pub fn all_of(graph: &Graph) -> Vec<Self> {
        let asides = graph.state.specs.iter().filter_map(|spec| {
            let mut held = graph.state.lanes.iter().filter(|lane| lane.stage == Stage::TakenOver);
            let lane = held.find(|lane| lane.spec_id.as_ref() == Some(&spec.id));
            (spec.parked || lane.is_some()).then(|| Self {
                spec: spec.id.clone(),
                name: spec.code.as_ref().unwrap_or(&spec.name).clone(),
                parked: lane.is_none(),
            })
        });
        asides.collect()
    }
}

impl State {
    pub fn aside(&self, graph: &str, spec: &str) -> Option<&Aside> {
        self.asides.get(graph)?.specs.iter().find(|aside| aside.spec == spec)
    }

    pub fn forget_settled_asides(&mut self) {
        let graphs = &self.graphs;
        self.asides.retain(|id, _| {
            graphs.iter().any(|graph| graph.id == *id && graph.parked + graph.taken_over > 0)
        });
    }
}
