//! Reads a graph file of any version. It keeps where each part was written, so that a fault of the
//! graph can be shown at its place in the file.

mod ensembles;
mod nodes;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use canopy_protocol::documents::{LibraryNode, Preset};
use canopy_protocol::graph::{Condition, EdgeDocument, GraphDocument, OnSpecFailure};
use canopy_protocol::trigger::{Hook, HookEvent, Trigger};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::binding;
use super::file::prefixes;
use super::writing::version::{EXTENDED, NEWEST_PLAIN};
use crate::graph::shape::{self, Fault};
pub use nodes::implied_kind;

/// A graph, and the presets that travel with it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bundle {
    pub document: GraphDocument,
    pub presets: Vec<Preset>,
}

/// Finds what a node's `node` key names.
pub type Library<'a> = &'a dyn Fn(&str) -> Result<LibraryNode>;

#[derive(Default)]
pub struct Reading {
    pub bundle: Bundle,
    /// Of the file's form. The graph in it has yet to be judged.
    pub faults: Vec<Fault>,
    /// Nothing of the graph could be read.
    pub gave_up: bool,
    /// From a path in the graph to the one in the file, or to none for a stand-in.
    origins: BTreeMap<String, Option<String>>,
    edges: BTreeSet<(String, Condition, String)>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Top {
    name: Option<String>,
    description: Option<String>,
    /// For each node and member that names none.
    agent: Option<String>,
    nodes: Vec<Value>,
    edges: Vec<Value>,
    ensembles: Vec<Value>,
    infra_node: Option<String>,
    on_spec_failure: OnSpecFailure,
    allow_dirty_start: bool,
    require_spec_type: bool,
    trigger: Option<Trigger>,
    enabled: Option<bool>,
    enable_at: Option<Timestamp>,
    expires_at: Option<Timestamp>,
    hooks: BTreeMap<String, Vec<Hook>>,
    prompt_presets: Vec<Preset>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edge {
    from_node: End,
    to_node: End,
    condition: Condition,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = r#"expected a name, or {"ensemble": name}"#)]
enum End {
    Node(String),
    Ensemble { ensemble: String },
}

impl End {
    fn name(&self) -> &str {
        let (Self::Node(name) | Self::Ensemble { ensemble: name }) = self;
        name
    }
}

pub fn read(fields: &Map<String, Value>, library: Library) -> Reading {
    let mut reading = Reading::default();
    reading.gave_up = reading.top(fields.clone(), library).is_none();
    reading
}

impl Reading {
    /// A fault of the graph, at its place in the file.
    pub fn locate(&self, fault: Fault) -> Option<Fault> {
        let found = prefixes(&fault.path).find_map(|it| Some((it, self.origins.get(it)?)));
        let Some((prefix, origin)) = found else { return Some(fault) };
        let (origin, rest) = (origin.as_ref()?, &fault.path[prefix.len()..]);
        // An exit that is written beside its node has no keys of its own.
        let is_exit = prefix.starts_with("edges") && !origin.starts_with("edges");
        Some(Fault { path: format!("{origin}{}", if is_exit { "" } else { rest }), ..fault })
    }

    fn top(&mut self, mut fields: Map<String, Value>, library: Library) -> Option<()> {
        let known = format!("1 to {NEWEST_PLAIN}, or {EXTENDED}");
        match fields.remove("format_version").map(|version| (version.as_u64(), version)) {
            Some((Some(1..=NEWEST_PLAIN | EXTENDED), _)) => {}
            None => self.refuse("format_version", format!("it is missing; give {known}")),
            Some((_, version)) => {
                let version = version.to_string();
                let message = format!("version {version:.20} is unknown; Canopy reads {known}");
                self.refuse("format_version", message);
            }
        }
        if !fields.contains_key("name") {
            self.refuse("name", "it is missing; give the graph a name");
        }
        let count = |key: &str| fields.get(key).and_then(Value::as_array).map_or(0, Vec::len);
        if let Some(fault) = shape::too_large(count("nodes") + count("ensembles"), count("edges")) {
            self.faults.push(fault);
            return None;
        }
        let top: Top = shape::decode(fields, &["format_version"], &mut self.faults)?;
        let is_bad = |name: &&String| name.trim().is_empty() || name.contains(char::is_control);
        if let Some(name) = top.name.as_ref().filter(is_bad) {
            self.refuse("name", format!("{name:?} cannot name a graph; use one line of text"));
        }
        self.bundle.presets = top.prompt_presets;
        self.bundle.document = GraphDocument {
            name: top.name.unwrap_or_default(),
            description: top.description,
            infra_node: top.infra_node,
            on_spec_failure: top.on_spec_failure,
            allow_dirty_start: top.allow_dirty_start,
            require_spec_type: top.require_spec_type,
            trigger: top.trigger,
            enabled: top.enabled,
            enable_at: top.enable_at,
            expires_at: top.expires_at,
            ..GraphDocument::default()
        };
        for (event, hooks) in top.hooks {
            match event.parse::<HookEvent>() {
                Ok(event) => drop(self.bundle.document.hooks.insert(event, hooks)),
                Err(error) => self.refuse(&format!("hooks.{event}"), error.message),
            }
        }
        for (index, node) in top.nodes.into_iter().enumerate() {
            self.node(&format!("nodes[{index}]"), node, library);
        }
        for (index, edge) in top.edges.into_iter().enumerate() {
            let place = format!("edges[{index}]");
            let edge = self.object(&place, edge).and_then(|edge| self.decode(&place, edge));
            if let Some(Edge { from_node, to_node, condition }) = edge {
                self.edge(place, from_node.name(), condition, to_node.name());
            }
        }
        self.ensembles(top.ensembles);
        match top.agent.as_deref().map(binding::member) {
            Some(Ok(agent)) => binding::bind(&mut self.bundle.document, &agent),
            Some(Err(error)) => self.refuse("agent", error.message),
            None => {}
        }
        Some(())
    }

    fn refuse(&mut self, path: &str, message: impl Into<String>) {
        self.faults.push(Fault::new(path, message));
    }

    fn object(&mut self, place: &str, value: Value) -> Option<Map<String, Value>> {
        let Value::Object(fields) = value else {
            self.refuse(place, "expected an object, with keys of its own");
            return None;
        };
        Some(fields)
    }

    fn decode<T: DeserializeOwned>(&mut self, at: &str, fields: Map<String, Value>) -> Option<T> {
        let mut faults = Vec::new();
        let read = shape::decode(fields, &[], &mut faults);
        self.faults.extend(faults.into_iter().map(|fault| fault.under(at)));
        read
    }

    /// An edge that is written twice, as one between two ensembles is, counts once.
    fn edge(&mut self, origin: String, from: &str, condition: Condition, to: &str) {
        let (from, to) = (shape::without_join(from), shape::without_join(to));
        if self.edges.insert((from.into(), condition.clone(), to.into())) {
            let edges = &mut self.bundle.document.edges;
            self.origins.insert(format!("edges[{}]", edges.len()), Some(origin));
            edges.push(EdgeDocument::new(from, condition, to));
        }
    }
}
