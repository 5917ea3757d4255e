//! Finding the spec, node or edge that a caller means.

use anyhow::{Result, bail};
use canopy_protocol::graph::{EdgeDocument, NodeDocument, NodeKind};
use canopy_protocol::{Error, ErrorCode};
use rusqlite::Connection;

use super::draft::Draft;
use super::refuse;
use crate::backlog::spec::{self, Near};
use crate::backlog::{Spec, queue};
use crate::graph::graphs::{self, Record};
use crate::graph::shape::without_join;
use crate::id;

/// A shorter one would let a mistyped name such as `a` match some id by chance.
const SHORTEST_PREFIX: usize = 4;

/// A graph, one of its bound specs, or with neither, every graph.
#[derive(Default)]
pub struct Within {
    pub graph: Option<String>,
    pub spec: Option<String>,
}

/// The nodes and edges of a graph, or of one of its specs.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub graph: &'a Record,
    pub spec_id: Option<&'a String>,
    pub nodes: &'a [NodeDocument],
    pub edges: &'a [EdgeDocument],
}

pub fn owners(graph: &Record) -> impl Iterator<Item = Owner<'_>> {
    let document = &graph.definition.document;
    let of_specs = graph.definition.overrides.iter().map(move |(spec_id, own)| Owner {
        graph,
        spec_id: Some(spec_id),
        nodes: &own.nodes,
        edges: &own.edges,
    });
    let own = Owner { graph, spec_id: None, nodes: &document.nodes, edges: &document.edges };
    [own].into_iter().chain(of_specs)
}

pub fn graph_or_all(db: &Connection, wanted: Option<&str>) -> Result<Vec<Record>> {
    wanted.map_or_else(|| graphs::all(db), |wanted| Ok(vec![graphs::named(db, wanted)?]))
}

/// A spec, and the graph whose own queue holds it.
pub fn bound_spec(db: &Connection, graph: Option<&str>, wanted: &str) -> Result<(Record, Spec)> {
    let graphs = graph_or_all(db, graph)?;
    let queue_id = graph.and(graphs.first()).map(|graph| graph.definition.queue_id.as_str());
    let spec = spec::resolve_near(db, wanted, Near { queue_id, workdir: None })?;
    let mut holders = Vec::new();
    for graph in graphs {
        holders.extend(queue::contains(db, &graph.definition.queue_id, &spec.id)?.then_some(graph));
    }
    if holders.len() > 1 {
        return refuse(format!("`{}` is bound to several graphs; say which", spec.name));
    }
    let place = graph.map_or("a graph".into(), |graph| format!("`{graph}`"));
    let loose = format!("`{}` is not bound to {place}; see `canopy graph info`", spec.name);
    Ok((holders.pop().ok_or(Error::not_found(loose))?, spec))
}

impl Within {
    pub fn new(graph: Option<String>, spec: Option<String>) -> Self {
        Self { graph: graph.filter(|it| !it.is_empty()), spec: spec.filter(|it| !it.is_empty()) }
    }

    pub fn is_everywhere(&self) -> bool {
        self.graph.is_none() && self.spec.is_none()
    }

    pub fn open(&self, db: &Connection) -> Result<Draft> {
        match (self.graph.as_deref(), &self.spec) {
            (graph, Some(spec)) => {
                let (graph, spec) = bound_spec(db, graph, spec)?;
                Ok(Draft::new(graph, Some(spec.id)))
            }
            (Some(wanted), None) => Ok(Draft::new(graphs::named(db, wanted)?, None)),
            (None, None) => refuse("say which graph this is for; give graph_id or spec_id"),
        }
    }

    /// Opens whatever owns the node, and gives the node's place in it.
    pub fn node(&self, db: &Connection, wanted: &str) -> Result<(Draft, usize)> {
        self.search(db, "node", wanted, |owner| {
            owner.nodes.iter().map(|node| id_and_name(node, wanted)).collect()
        })
    }

    pub fn ensemble(&self, db: &Connection, wanted: &str) -> Result<(Draft, usize)> {
        let (draft, index) = self.node(db, wanted)?;
        match draft.document.nodes[index].kind {
            NodeKind::Ensemble => Ok((draft, index)),
            kind => refuse(format!("`{wanted}` is no ensemble; its kind is {kind}")),
        }
    }

    pub fn edge(&self, db: &Connection, wanted: &str) -> Result<(Draft, usize)> {
        self.search(db, "edge", wanted, |owner| {
            owner.edges.iter().map(|edge| (edge.id.clone(), super::edges::describe(edge))).collect()
        })
    }

    /// `items` gives the id and the name of each thing that an owner has.
    fn search(
        &self,
        db: &Connection,
        noun: &str,
        wanted: &str,
        items: impl Fn(Owner) -> Vec<(String, String)>,
    ) -> Result<(Draft, usize)> {
        let named = (!self.is_everywhere()).then(|| self.open(db)).transpose()?;
        let graphs =
            named.as_ref().map_or_else(|| graphs::all(db), |it| Ok(vec![it.graph.clone()]));
        let graphs = graphs?;
        // What was named comes before a graph's specs, and graphs in use before archived ones.
        let (near, far): (Vec<_>, Vec<_>) = graphs.iter().flat_map(owners).partition(|owner| {
            named.as_ref().map_or(!owner.graph.archived, |it| it.spec_id.as_ref() == owner.spec_id)
        });
        for owners in [near, if self.spec.is_some() { Vec::new() } else { far }] {
            let candidates = owners.into_iter().flat_map(|owner| {
                items(owner).into_iter().enumerate().map(move |(index, item)| (owner, index, item))
            });
            let found = pick(noun, wanted, candidates, |(_, _, (id, name))| (id, name));
            let hint = if named.is_some() { "" } else { ", or give graph_id" };
            let found = found.map_err(|error| Error::bad_request(error.message + hint))?;
            if let Some((owner, index, _)) = found {
                return Ok((Draft::new(owner.graph.clone(), owner.spec_id.cloned()), index));
            }
        }
        bail!(match named {
            Some(draft) if noun == "node" => draft.lacks(wanted),
            _ =>
                Error::not_found(format!("there is no {noun} `{wanted}`; graph_get gives the ids")),
        })
    }
}

impl Draft {
    /// The name of the node that a caller means by an id, a name or a join's name.
    pub fn name_of(&self, wanted: &str) -> Result<String> {
        let nodes = self.document.nodes.iter().map(|node| (node, id_and_name(node, wanted)));
        let found = pick("node", wanted, nodes, |(_, (id, name))| (id, name))?;
        Ok(found.ok_or_else(|| self.lacks(wanted))?.0.name.clone())
    }

    pub fn has(&self, name: &str) -> bool {
        self.document.nodes.iter().any(|node| node.name == name)
    }

    fn lacks(&self, wanted: &str) -> Error {
        let names: Vec<_> = self.document.nodes.iter().map(|node| node.name.as_str()).collect();
        let ensemble = wanted.rsplit_once(" [").map(|it| it.0).filter(|name| self.has(name));
        let owner = match self.spec_id {
            Some(_) => "the spec".into(),
            None => format!("`{}`", self.graph.name()),
        };
        Error::not_found(match ensemble {
            Some(name) => format!("`{wanted}` is a member, not a node; name its ensemble `{name}`"),
            None if names.is_empty() => format!("{owner} has no node `{wanted}`; add it first"),
            None => format!("{owner} has no node `{wanted}`; use one of {}", names.join(", ")),
        })
    }
}

/// An ensemble goes by its join's name when that is what was asked for.
fn id_and_name(node: &NodeDocument, wanted: &str) -> (String, String) {
    let by_join = node.kind == NodeKind::Ensemble && without_join(wanted) == node.name;
    (node.id.clone(), if by_join { wanted.into() } else { node.name.clone() })
}

/// As `id::resolve`, but leaves it to the caller to say what is missing.
fn pick<T>(
    noun: &str,
    wanted: &str,
    items: impl IntoIterator<Item = T>,
    id_and_name: impl Fn(&T) -> (&str, &str),
) -> Result<Option<T>, Error> {
    let may_fit = |item: &T| wanted.len() >= SHORTEST_PREFIX || id_and_name(item).1 == wanted;
    match id::resolve(noun, wanted, items.into_iter().filter(may_fit), &id_and_name) {
        Err(error) if error.code == ErrorCode::NotFound => Ok(None),
        found => found.map(Some),
    }
}
