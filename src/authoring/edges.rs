//! Adding, changing and deleting edges.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::authoring::{AddEdge, DeleteEdge, Edited, UpdateEdge};
use canopy_protocol::graph::{Condition, EdgeDocument};
use serde_json::Value;

use super::draft::{Change, Draft};
use super::lookup::Within;
use super::{Bench, Edit, refuse};
use crate::id;

impl Edit for AddEdge {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let mut draft = Within::new(self.graph_id, self.spec_id).open(bench.db)?;
        let Some(condition) = condition(self.condition, self.route)? else {
            return refuse("an edge needs a condition; use pass, fail, always, error or route");
        };
        let (from, to) = (draft.name_of(&self.from_node)?, draft.name_of(&self.to_node)?);
        let change = change(&draft.connect(&from, condition, &to), "added");
        draft.save(bench, change)
    }
}

impl Edit for UpdateEdge {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let within = Within::new(self.graph_id, self.spec_id);
        let (mut draft, index) = within.edge(bench.db, &self.edge_id)?;
        let old = draft.document.edges[index].clone();
        let edge = EdgeDocument {
            from_node: self.from_node.map_or(Ok(old.from_node), |it| draft.name_of(&it))?,
            to_node: self.to_node.map_or(Ok(old.to_node), |it| draft.name_of(&it))?,
            condition: condition(self.condition, self.route)?.unwrap_or(old.condition),
            id: old.id,
        };
        let edges = &mut draft.document.edges;
        if edges.iter().any(|other| other.id != edge.id && is_same(other, &edge)) {
            return refuse(format!("{} is there already; delete this edge", describe(&edge)));
        }
        let change = change(&edge, "changed");
        edges[index] = edge;
        draft.save(bench, change)
    }
}

impl Edit for DeleteEdge {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let within = Within::new(self.graph_id, self.spec_id);
        let (mut draft, index) = match (self.edge_id, self.from_node) {
            (Some(wanted), _) => within.edge(bench.db, &wanted)?,
            (None, Some(from)) => {
                let (draft, from) = within.node(bench.db, &from)?;
                let to = self.to_node.map(|to| draft.name_of(&to)).transpose()?;
                let condition = condition(self.condition, self.route)?;
                let index = draft.only_edge(&draft.document.nodes[from].name, condition, to)?;
                (draft, index)
            }
            (None, None) => return refuse("say which edge; give edge_id, or from_node"),
        };
        let change = change(&draft.document.edges.remove(index), "deleted");
        draft.save(bench, change)
    }
}

impl Draft {
    /// Adds an edge between two names, unless it is there.
    pub fn connect(&mut self, from: &str, condition: Condition, to: &str) -> EdgeDocument {
        let edge = EdgeDocument { id: id::new(), ..EdgeDocument::new(from, condition, to) };
        let edges = &mut self.document.edges;
        let existing = edges.iter().find(|other| is_same(other, &edge)).cloned();
        existing.unwrap_or_else(|| edges.push_mut(edge).clone())
    }

    fn only_edge(&self, from: &str, on: Option<Condition>, to: Option<String>) -> Result<usize> {
        let exits = || (self.document.edges.iter().enumerate()).filter(|it| it.1.from_node == from);
        let mut fitting = exits().filter(|(_, edge)| {
            on.as_ref().is_none_or(|on| edge.condition == *on)
                && to.as_ref().is_none_or(|to| edge.to_node == *to)
        });
        let listed = Vec::from_iter(exits().map(|(_, edge)| describe(edge))).join(", ");
        match (fitting.next(), fitting.next()) {
            (Some((index, _)), None) => Ok(index),
            (Some(_), _) => {
                refuse(format!("several edges fit; give the condition of one of {listed}"))
            }
            (None, _) if listed.is_empty() => {
                bail!(Error::not_found(format!("no edge leaves `{from}`")))
            }
            (None, _) => bail!(Error::not_found(format!("no edge fits; there are {listed}"))),
        }
    }
}

/// Reads a condition however it is written: a word, `route:<label>`, or `route` beside its label.
pub fn condition(word: Option<Value>, route: Option<String>) -> Result<Option<Condition>> {
    let word = word.filter(|word| !word.is_null());
    let route = route.filter(|label| !label.is_empty()).map(Condition::Route);
    match (word, route) {
        (None, route) => Ok(route),
        (Some(word), None) if word == "route" => {
            refuse("say which route; give its label as `route`")
        }
        (Some(word), route) if word == "route" => Ok(route),
        (Some(word), route) => match Condition::try_from(word)? {
            other if route.is_some_and(|route| route != other) => {
                refuse(format!("`route` does not go with the condition {other}; leave one out"))
            }
            condition => Ok(Some(condition)),
        },
    }
}

pub fn describe(edge: &EdgeDocument) -> String {
    format!("{} --{}--> {}", edge.from_node, edge.condition, edge.to_node)
}

fn is_same(one: &EdgeDocument, other: &EdgeDocument) -> bool {
    (&one.from_node, &one.condition, &one.to_node)
        == (&other.from_node, &other.condition, &other.to_node)
}

fn change(edge: &EdgeDocument, deed: &str) -> Change {
    let name = describe(edge);
    Change::new(&edge.id, &name, format!("edge {name}: {deed}"))
}
