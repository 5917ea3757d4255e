//! Changes to a document's shape. The daemon judges what comes of them.

use canopy_protocol::graph::{Condition, EdgeDocument, GraphDocument, NodeDocument, NodeKind};

use crate::diagram;

/// Where a new node goes, seen from another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    After,
    Before,
    OnFail,
}

pub fn route_labels(node: &NodeDocument) -> Vec<&str> {
    let routes = node.config.get("routes").and_then(|routes| routes.as_array());
    routes.into_iter().flatten().filter_map(|it| it.as_str().or(it["label"].as_str())).collect()
}

/// What an edge from the node can be followed on.
pub fn results(document: &GraphDocument, node: &NodeDocument) -> Vec<Condition> {
    let mut results = onward(node);
    results.extend([Condition::Fail, Condition::Error]);
    results.extend((node.kind != NodeKind::Router).then_some(Condition::Always));
    // An edge that is never followed can still be taken away.
    for edge in document.edges.iter().filter(|edge| edge.from_node == node.name) {
        if !results.contains(&edge.condition) {
            results.push(edge.condition.clone());
        }
    }
    results
}

fn onward(node: &NodeDocument) -> Vec<Condition> {
    match node.kind {
        NodeKind::Router => {
            route_labels(node).into_iter().map(|it| Condition::Route(it.into())).collect()
        }
        _ => vec![Condition::Pass],
    }
}

pub fn target<'a>(document: &'a GraphDocument, from: &str, on: &Condition) -> Option<&'a str> {
    let edge = document.edges.iter().find(|edge| edge.from_node == from && edge.condition == *on);
    edge.map(|edge| edge.to_node.as_str())
}

/// Where `pass` or `fail` leads, which an `always` edge may say.
fn follow(document: &GraphDocument, from: &str, on: &Condition) -> Option<String> {
    target(document, from, on).or(target(document, from, &Condition::Always)).map(str::to_owned)
}

pub fn unwire(document: &mut GraphDocument, from: &str, on: &Condition) {
    document.edges.retain(|edge| edge.from_node != from || edge.condition != *on);
}

/// Takes the place of whatever edge that result had.
pub fn wire(document: &mut GraphDocument, from: &str, on: Condition, to: &str) {
    use Condition::{Always, Fail, Pass};
    let always =
        document.edges.iter_mut().find(|it| it.from_node == from && it.condition == Always);
    match (&on, always) {
        (Always, _) => [Pass, Fail].iter().for_each(|half| unwire(document, from, half)),
        (Pass, Some(edge)) => edge.condition = Fail,
        (Fail, Some(edge)) => edge.condition = Pass,
        _ => {}
    }
    unwire(document, from, &on);
    document.edges.push(EdgeDocument::new(from, on, to));
}

fn is_onward(edge: &EdgeDocument) -> bool {
    !matches!(edge.condition, Condition::Fail | Condition::Error)
}

/// Adds a node, spliced into the path at `beside`, or with no edges.
pub fn add(document: &mut GraphDocument, mut node: NodeDocument, beside: Option<&(Place, String)>) {
    let name = node.name.clone();
    let anchor = beside.and_then(|(place, anchor)| {
        Some((*place, document.nodes.iter().find(|it| it.name == *anchor)?.clone()))
    });
    let last = document.nodes.iter().map(|it| it.position).max().unwrap_or(0);
    node.position = match &anchor {
        Some((Place::After, anchor)) => anchor.position.saturating_add(1),
        Some((Place::Before, anchor)) => anchor.position,
        _ => last.saturating_add(1),
    };
    for later in document.nodes.iter_mut().filter(|it| it.position >= node.position) {
        later.position = later.position.saturating_add(1);
    }
    if let Some((place, anchor)) = anchor {
        let setback = follow(document, &anchor.name, &Condition::Fail);
        let works = matches!(anchor.kind, NodeKind::Agent | NodeKind::Ensemble);
        let (next, on_fail) = match place {
            Place::After => {
                let next = follow(document, &anchor.name, &Condition::Pass);
                // What fails goes back to whoever did the work, as the anchor's own failures do.
                let position = |name: &String| document.nodes.iter().find(|it| it.name == *name);
                let back = setback
                    .filter(|it| position(it).is_some_and(|it| it.position < anchor.position));
                wire(document, &anchor.name, Condition::Pass, &name);
                (next, back.or(works.then_some(anchor.name)))
            }
            Place::Before => {
                let arriving = document.edges.iter_mut().filter(|it| it.to_node == anchor.name);
                arriving.filter(|it| is_onward(it)).for_each(|it| it.to_node = name.clone());
                (Some(anchor.name), setback)
            }
            Place::OnFail => {
                wire(document, &anchor.name, Condition::Fail, &name);
                (Some(anchor.name), setback)
            }
        };
        for on in onward(&node) {
            next.iter().for_each(|next| wire(document, &name, on.clone(), next));
        }
        on_fail.iter().for_each(|back| wire(document, &name, Condition::Fail, back));
    }
    if let (NodeKind::Agent | NodeKind::Check | NodeKind::Gate, Some(infra)) =
        (node.kind, document.infra_node.clone())
    {
        wire(document, &name, Condition::Error, &infra);
    }
    document.nodes.push(node);
}

/// What passed into the node passes on to where it led. Gives a node that was next to it.
pub fn delete(document: &mut GraphDocument, name: &str) -> Option<String> {
    let next = follow(document, name, &Condition::Pass).filter(|next| next != name);
    let mut arriving =
        document.edges.iter().filter(|it| it.to_node == name && it.from_node != name);
    let previous = arriving.next().map(|edge| edge.from_node.clone());
    for edge in document.edges.iter_mut().filter(|it| it.to_node == name && is_onward(it)) {
        if let Some(next) = next.as_ref().filter(|next| **next != edge.from_node) {
            edge.to_node = next.clone();
        }
    }
    document.edges.retain(|edge| edge.from_node != name && edge.to_node != name);
    document.nodes.retain(|node| node.name != name);
    document.infra_node.take_if(|infra| infra == name);
    next.or(previous)
}

/// Puts the node first, which makes it the entry unless another has no edge into it.
pub fn set_entry(document: &mut GraphDocument, name: &str) -> Result<(), String> {
    let mut nodes: Vec<_> = document.nodes.iter_mut().collect();
    nodes.sort_by_key(|node| (node.name != name, node.position));
    nodes.into_iter().zip(1..).for_each(|(node, position)| node.position = position);
    match diagram::entry(document).filter(|entry| *entry != name) {
        Some(entry) => Err(format!(
            "No edge leads to `{entry}`, so specs start there; wire something to it, or delete it."
        )),
        None => Ok(()),
    }
}
