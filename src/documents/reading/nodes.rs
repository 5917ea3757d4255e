//! A node of a file: with a `config`, or in the short form that has keys and exits side by side.

use canopy_protocol::graph::{Condition, EnsembleKind, NodeDocument, NodeKind};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Library, Reading};
use crate::documents::binding;
use crate::graph::shape::Fault;

const HEAD_KEYS: &[&str] = &[
    "name",
    "kind",
    "position",
    "config",
    "node",
    "config_overrides",
    "agent",
    "on_pass",
    "on_fail",
    "on_error",
    "on_always",
];

#[derive(Deserialize)]
struct Head {
    name: String,
    kind: Option<Value>,
    position: Option<u32>,
    #[serde(default)]
    config: Map<String, Value>,
    /// One of the library, whose config the other keys override.
    node: Option<String>,
    #[serde(default)]
    config_overrides: Map<String, Value>,
    agent: Option<String>,
    on_pass: Option<String>,
    on_fail: Option<String>,
    on_error: Option<String>,
    on_always: Option<String>,
}

#[derive(Deserialize)]
struct Kind {
    kind: NodeKind,
}

/// The kind of a node that does not say, if its keys leave no doubt.
pub fn implied_kind(config: &Map<String, Value>) -> Option<NodeKind> {
    let signs =
        [("command", NodeKind::Check), ("routes", NodeKind::Router), ("value", NodeKind::Gate)];
    let signed = signs.into_iter().find(|(key, _)| config.contains_key(*key)).map(|sign| sign.1);
    signed.or((!config.is_empty() && !config.contains_key("members")).then_some(NodeKind::Agent))
}

/// A key that was meant as one of the short form's own, which no config would know to suggest.
fn misspelt(key: &str) -> Option<String> {
    // One slip only: `min_pass` is two away from `on_pass`.
    match HEAD_KEYS.iter().find(|own| strsim::osa_distance(key, own) == 1) {
        Some(meant) if key != "mode" => Some(format!("did you mean `{meant}`?")),
        _ => key.starts_with("on_").then(|| "use on_pass, on_fail, on_error or on_always".into()),
    }
}

impl Reading {
    pub(super) fn node(&mut self, place: &str, value: Value, library: Library) -> Option<()> {
        let (head, beside): (Map<_, _>, Map<_, _>) = (self.object(place, value)?.into_iter())
            .partition(|(key, _)| HEAD_KEYS.contains(&key.as_str()));
        let head: Head = self.decode(place, head)?;
        let index = self.bundle.document.nodes.len();
        let position = head.position.unwrap_or(index as u32 + 1);
        let mut node = NodeDocument { name: head.name, position, ..NodeDocument::default() };
        let own = format!("nodes[{index}].config");
        let whole = if head.config.is_empty() { place.into() } else { format!("{place}.config") };
        self.origins.insert(own.clone(), Some(whole));

        let base = head.node.map(|name| library(&name)).transpose();
        let base = base.map_err(|error| self.refuse(&format!("{place}.node"), error.to_string()));
        let mut written = Vec::new();
        for (holder, keys) in
            [("config.", head.config), ("config_overrides.", head.config_overrides), ("", beside)]
        {
            written.extend(keys.into_iter().map(|(key, value)| (holder, key, value)));
        }
        for (holder, key, value) in written {
            let origin = format!("{place}.{holder}{key}");
            if let Some(advice) = misspelt(&key).filter(|_| holder.is_empty()) {
                self.refuse(&origin, format!("unknown field `{key:.80}`; {advice}"));
                continue;
            }
            let key = if holder.is_empty() && key == "prompt" { "prompt_template" } else { &key };
            if node.config.insert(key.into(), value).is_some() {
                self.refuse(&origin, format!("`{key}` is given twice; keep one"));
            }
            self.origins.insert(format!("{own}.{key}"), Some(origin));
        }
        if let Some(agent) = head.agent {
            self.agent(&format!("{place}.agent"), &agent, &mut node.config);
        }
        let kind = base.ok().and_then(|base| {
            let inherited = base.as_ref().map(|base| base.kind);
            for (key, value) in base.into_iter().flat_map(|base| base.config) {
                node.config.entry(key).or_insert(value);
            }
            self.kind(place, head.kind, inherited, &mut node.config)
        });

        for (condition, target) in [
            (Condition::Pass, head.on_pass),
            (Condition::Fail, head.on_fail),
            (Condition::Error, head.on_error),
            (Condition::Always, head.on_always),
        ] {
            if let Some(target) = target {
                self.edge(format!("{place}.on_{condition}"), &node.name, condition, &target);
            }
        }
        self.routes(place, &mut node);
        if kind.is_none() {
            // A check with no command is unsound, so the edges that leave it are not judged.
            node.config.clear();
            self.origins.insert(own, None);
        }
        self.add(place, NodeDocument { kind: kind.unwrap_or(NodeKind::Check), ..node });
        Some(())
    }

    pub(super) fn add(&mut self, place: &str, mut node: NodeDocument) {
        let members = node.config.get_mut("members").and_then(Value::as_array_mut);
        for (index, member) in members.into_iter().flatten().enumerate() {
            if let Value::String(agent) = member {
                let mut keys = Map::new();
                self.agent(&format!("{place}.members[{index}]"), agent, &mut keys);
                *member = keys.into();
            }
        }
        let nodes = &mut self.bundle.document.nodes;
        self.origins.insert(format!("nodes[{}]", nodes.len()), Some(place.into()));
        nodes.push(node);
    }

    fn agent(&mut self, place: &str, agent: &str, config: &mut Map<String, Value>) {
        match binding::member(agent) {
            Err(error) => self.refuse(place, error.message),
            Ok(member) => {
                for (key, value) in [("platform", member.platform), ("model", member.model)] {
                    if value.and_then(|value| config.insert(key.into(), value.into())).is_some() {
                        self.refuse(place, format!("`agent` sets `{key}` too; keep one of them"));
                    }
                }
            }
        }
    }

    fn kind(
        &mut self,
        place: &str,
        given: Option<Value>,
        inherited: Option<NodeKind>,
        config: &mut Map<String, Value>,
    ) -> Option<NodeKind> {
        let Some(given) = given else {
            let kind = inherited.or_else(|| implied_kind(config));
            let message = match config.contains_key("members") {
                true => {
                    "say how its members work, with a `kind` of cascade, round_robin or parallel"
                }
                false => "say what it does, with a `prompt`, a `command` or a `kind`",
            };
            self.faults.extend(kind.is_none().then(|| Fault::new(place, message)));
            return kind;
        };
        if given.as_str().is_some_and(|word| word.parse::<EnsembleKind>().is_ok()) {
            config.insert("kind".into(), given);
            return Some(NodeKind::Ensemble);
        }
        let fields = Map::from_iter([("kind".into(), given)]);
        self.decode(place, fields).map(|Kind { kind }| kind)
    }

    /// Turns the `to` of each route into an edge.
    fn routes(&mut self, place: &str, node: &mut NodeDocument) {
        let routes = node.config.get_mut("routes").and_then(Value::as_array_mut);
        for (index, route) in routes.into_iter().flatten().enumerate() {
            let origin = format!("{place}.routes[{index}].to");
            let Some(target) = route.as_object_mut().and_then(|keys| keys.remove("to")) else {
                continue;
            };
            match (route["label"].as_str(), target.as_str()) {
                (Some(label), Some(target)) => {
                    self.edge(origin, &node.name, Condition::Route(label.into()), target);
                }
                (_, None) => self.refuse(&origin, "expected the name of a node"),
                (None, _) => {}
            }
        }
    }
}
