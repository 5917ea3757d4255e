//! The `ensembles` of a file, each of which becomes one node and the edges around it.

use canopy_protocol::graph::{Condition, NodeDocument, NodeKind};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{End, Reading};

const WIRING_KEYS: &[&str] = &[
    "name",
    "position",
    "entry_from_node",
    "entry_condition",
    "extra_entry_sources",
    "on_pass_to",
    "on_fail_to",
];

#[derive(Deserialize)]
struct Wiring {
    name: String,
    position: Option<u32>,
    entry_from_node: Option<End>,
    entry_condition: Option<Condition>,
    #[serde(default)]
    extra_entry_sources: Vec<Source>,
    on_pass_to: Option<End>,
    on_fail_to: Option<End>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    from_node: End,
    condition: Condition,
}

impl Reading {
    pub(super) fn ensembles(&mut self, ensembles: Vec<Value>) {
        let wirings: Vec<_> = (ensembles.into_iter().enumerate())
            .filter_map(|(index, value)| self.ensemble(format!("ensembles[{index}]"), value))
            .collect();
        let has_fail_node = self.bundle.document.nodes.iter().any(|node| node.name == "fail");
        for (place, wiring) in wirings {
            let name = &wiring.name;
            if let Some(from) = wiring.entry_from_node {
                let condition = wiring.entry_condition.unwrap_or(Condition::Pass);
                self.edge(format!("{place}.entry_from_node"), from.name(), condition, name);
            }
            for (index, source) in wiring.extra_entry_sources.into_iter().enumerate() {
                let origin = format!("{place}.extra_entry_sources[{index}]");
                self.edge(origin, source.from_node.name(), source.condition, name);
            }
            let on_fail = wiring.on_fail_to.filter(|to| to.name() != "fail" || has_fail_node);
            for (condition, to) in
                [(Condition::Pass, wiring.on_pass_to), (Condition::Fail, on_fail)]
            {
                if let Some(to) = to {
                    self.edge(format!("{place}.on_{condition}_to"), name, condition, to.name());
                }
            }
        }
    }

    fn ensemble(&mut self, place: String, value: Value) -> Option<(String, Wiring)> {
        let (wiring, config): (Map<_, _>, _) = (self.object(&place, value)?.into_iter())
            .partition(|(key, _)| WIRING_KEYS.contains(&key.as_str()));
        let wiring: Wiring = self.decode(&place, wiring)?;
        let nodes = &self.bundle.document.nodes;
        // After every other node, so that in a cycle it is not taken for the entry.
        let last = nodes.iter().map(|node| node.position).max().unwrap_or_default();
        let position = wiring.position.unwrap_or(last.saturating_add(1));
        self.origins.insert(format!("nodes[{}].config", nodes.len()), Some(place.clone()));
        let (name, kind) = (wiring.name.clone(), NodeKind::Ensemble);
        self.add(&place, NodeDocument { name, kind, position, config, ..NodeDocument::default() });
        Some((place, wiring))
    }
}
