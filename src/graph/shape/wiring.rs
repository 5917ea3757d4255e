//! Builds a shape from all that is sound in a document, and notes the rest.

use std::collections::BTreeSet;

use canopy_protocol::graph::{Condition, EdgeDocument, GraphDocument, NodeDocument, NodeKind};

use super::{Fault, MAX_EDGES, MAX_NODES, Node, Shape, Wired, nearest, standing, without_join};

const MAX_NAME_CHARS: usize = 200;
/// Guessing at a misspelt name compares it with every node's.
const MAX_GUESSES: usize = 10;

/// Refuses a graph that is past the limits, before any time is spent on it.
pub fn too_large(nodes: usize, edges: usize) -> Option<Fault> {
    let counts = [("nodes", nodes, MAX_NODES), ("edges", edges, MAX_EDGES)];
    let (key, _, most) = counts.into_iter().find(|(_, count, most)| count > most)?;
    Some(Fault::new(key, format!("a graph may have {most} {key}; split it")))
}

pub(super) fn build(document: &GraphDocument) -> (Shape, Vec<Fault>) {
    let (mut shape, mut faults) = (Shape::default(), Vec::new());
    let names: BTreeSet<_> = document.nodes.iter().map(|node| node.name.as_str()).collect();
    for (index, node) in document.nodes.iter().enumerate() {
        let mut own = Vec::new();
        let read = Node::read(node, |name| names.contains(name), &mut own);
        let is_sound = own.is_empty();
        if shape.nodes.contains_key(&node.name) {
            own.push(Fault::new(
                "name",
                format!("two nodes are named `{}`; rename one", node.name),
            ));
        } else {
            // A stand-in keeps the edges of a node that cannot be read from being faults too.
            let read = read.unwrap_or(Node::Agent(Default::default()));
            let position = node.position as usize;
            let wired = Wired { node: read, index, position, is_sound, exits: [].into() };
            shape.nodes.insert(node.name.clone(), wired);
        }
        own.extend(bad_name(node, document).map(|message| Fault::new("name", message)));
        faults.extend(own.into_iter().map(|fault| fault.under(&format!("nodes[{index}]"))));
    }
    for (index, edge) in document.edges.iter().enumerate() {
        let guesses = faults.len() < MAX_GUESSES;
        faults
            .extend(shape.wire(edge, guesses).err().map(|it| it.under(&format!("edges[{index}]"))));
    }
    if let Some(name) = document.infra_node.as_deref().filter(|name| !names.contains(name)) {
        faults.push(Fault::new("infra_node", format!("the infra node `{name}` is no node")));
    }
    let standing = standing::faults(document).into_iter();
    faults.extend(standing.map(|(path, error)| Fault::new(path, error.message)));
    (shape, faults)
}

fn bad_name(node: &NodeDocument, document: &GraphDocument) -> Option<String> {
    let name = &node.name;
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Some(format!("{name:?} cannot name a node; use one line of text"));
    }
    if name.chars().count() > MAX_NAME_CHARS {
        return Some(format!(
            "`{name:.40}…` is too long; use {MAX_NAME_CHARS} characters or fewer"
        ));
    }
    let is_member = name.strip_suffix(']').and_then(|it| it.rsplit_once(" [")).is_some_and(|it| {
        let is_owner =
            |other: &NodeDocument| other.kind == NodeKind::Ensemble && other.name == it.0;
        it.1.parse::<usize>().is_ok() && document.nodes.iter().any(is_owner)
    });
    (is_member || without_join(name) != name)
        .then(|| format!("`{name}` is how an ensemble's join or member is named; use another name"))
}

impl Shape {
    fn wire(&mut self, edge: &EdgeDocument, guesses: bool) -> Result<(), Fault> {
        let EdgeDocument { from_node: from, to_node: to, condition, .. } = edge;
        let dangles = |key: &str, missing: &str| {
            let names = self.nodes.keys().map(String::as_str).take_while(|_| guesses);
            let advice = match nearest(missing, names) {
                Some(meant) => format!("add a node `{missing}`, or did you mean `{meant}`?"),
                None => format!("add a node `{missing}` or remove it"),
            };
            Fault::new(key, format!("the edge from `{from}` to `{to}` dangles; {advice}"))
        };
        for (key, end) in [("from_node", from), ("to_node", to)] {
            if !self.nodes.contains_key(end) {
                return Err(dangles(key, end));
            }
        }
        let Some(wired) = self.nodes.get_mut(from) else { return Ok(()) };
        let results = match condition {
            Condition::Always => vec![Condition::Pass, Condition::Fail],
            other => vec![other.clone()],
        };
        for result in results {
            let other = wired.exits.entry(result.clone()).or_insert_with(|| to.clone());
            if other != to {
                let advice = match result {
                    Condition::Pass => "remove one edge, or run agents side by side in an ensemble",
                    Condition::Route(_) | Condition::Fail => {
                        "remove one edge, or try agents in turn with an ensemble of kind `cascade`"
                    }
                    _ => "remove one edge",
                };
                let clash = format!("on {result}, `{from}` leads to both `{other}` and `{to}`");
                return Err(Fault::new("", format!("{clash}; {advice}")));
            }
        }
        let message = match (condition, &wired.node) {
            (Condition::Route(label), Node::Router(router)) if !router.has_route(label) => {
                let labels: Vec<_> = router.routes.iter().map(|route| route.label()).collect();
                format!("`{from}` has no route `{label}`; use one of {}", labels.join(", "))
            }
            (Condition::Route(label), node) if !matches!(node, Node::Router(_)) => {
                format!("`{from}` is no router, so it has no route `{label}`; use pass or fail")
            }
            _ => return Ok(()),
        };
        if wired.is_sound { Err(Fault::new("condition", message)) } else { Ok(()) }
    }

    /// The entry, if there is one, and all that stands in the way of a launch.
    pub(super) fn readiness(&self) -> (Option<&str>, Vec<Fault>) {
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_by_key(|(_, wired)| (wired.position, wired.index));
        let targets: BTreeSet<_> = self.nodes.values().flat_map(|n| n.exits.values()).collect();
        let sources: Vec<_> = nodes.iter().filter(|(name, _)| !targets.contains(name)).collect();
        let Some(&(entry, _)) = sources.first().copied().or(nodes.first()) else {
            return (None, vec![Fault::new("nodes", "the graph has no nodes; add one")]);
        };
        let mut faults = Vec::new();
        let mut refuse = |wired: &Wired, key: &str, message: String| {
            faults.push(Fault::new(key, message).under(&format!("nodes[{}]", wired.index)));
        };
        for (other, wired) in sources.iter().skip(1) {
            let both = format!("both `{entry}` and `{other}` could be the entry");
            refuse(wired, "", format!("{both}; add an edge into one of them"));
        }
        let mut reached: BTreeSet<_> = sources.iter().map(|it| it.0).chain([entry]).collect();
        let mut frontier = Vec::from_iter(reached.iter().copied());
        while let Some(name) = frontier.pop() {
            frontier.extend(self.nodes[name].exits.values().filter(|next| reached.insert(next)));
        }
        for (name, wired) in nodes.iter().copied() {
            if !reached.contains(name) {
                refuse(wired, "", format!("no path leads from `{entry}` to `{name}`; add an edge"));
            }
            let Node::Router(router) = &wired.node else { continue };
            for (index, label) in router.routes.iter().map(|route| route.label()).enumerate() {
                if !wired.exits.contains_key(&Condition::Route(label.into())) {
                    let message = format!(
                        "the route `{label}` of `{name}` is not wired; add an edge on route:{label}"
                    );
                    refuse(wired, &format!("config.routes[{index}]"), message);
                }
            }
        }
        (Some(entry), faults)
    }
}
