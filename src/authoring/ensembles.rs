//! An ensemble is one node. These edits also take its entries and exits, which are edges.

use anyhow::Result;
use canopy_protocol::authoring::{
    AddEnsemble, CopyEnsemble, DeleteEnsemble, Edited, Keys, UpdateEnsemble,
};
use canopy_protocol::graph::{Condition, NodeDocument, NodeKind};
use serde_json::Value;

use super::draft::{Change, Draft};
use super::lookup::Within;
use super::{Bench, Edit, config, edges, nodes, refuse};
use crate::home::Home;

/// Unless a node has such a name, these stand for a spec's start and for its failure.
const START: &str = "entry";
const DEAD_END: &str = "fail";

impl Edit for AddEnsemble {
    fn consult_files(&mut self, home: &Home) -> Result<()> {
        let Some(wanted) = &self.node else { return Ok(()) };
        let mut start = nodes::library_node(home, wanted, Some(NodeKind::Ensemble))?;
        for changes in self.config_overrides.take().into_iter().chain([self.settings.clone()]) {
            config::overlay(start.kind, &mut start.config, changes);
        }
        self.settings = start.config;
        self.name.get_or_insert(start.name);
        Ok(())
    }

    fn apply(self, bench: &Bench) -> Result<Edited> {
        let draft = Within::new(self.graph_id, self.spec_id).open(bench.db)?;
        let Some(name) = self.name else { return refuse("an ensemble needs a name; give one") };
        let node = NodeDocument { name, kind: NodeKind::Ensemble, ..NodeDocument::default() };
        let mut settings = self.config_overrides.unwrap_or_default();
        settings.extend(self.settings);
        add(bench, draft, node, self.position, settings)
    }
}

impl Edit for CopyEnsemble {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let target = Within::new(self.graph_id, self.spec_id);
        let (draft, node) = nodes::copy(bench.db, &target, &self.ensemble_id, self.name)?;
        if node.kind != NodeKind::Ensemble {
            return refuse(format!("`{}` is no ensemble; use graph_copy_node", self.ensemble_id));
        }
        add(bench, draft, node, self.position, self.settings)
    }
}

impl Edit for UpdateEnsemble {
    fn apply(mut self, bench: &Bench) -> Result<Edited> {
        let within = Within::new(self.graph_id, self.spec_id);
        let (mut draft, index) = within.ensemble(bench.db, &self.ensemble_id)?;
        let before = draft.document.nodes[index].clone();
        let name = &before.name;
        Wiring::take(&mut self.settings)?.apply(&mut draft, name)?;
        if let Some(source) = self.remove_entry_from {
            let source = draft.name_of(&source)?;
            let edges = &mut draft.document.edges;
            if edges.extract_if(.., |it| it.from_node == source && it.to_node == *name).count() == 0
            {
                return refuse(format!("no edge leads from `{source}` to `{name}`; see graph_get"));
            }
        }
        match (self.add_entry_from, edges::condition(self.add_entry_condition, None)?) {
            (Some(source), condition) => {
                draft.connect(&draft.name_of(&source)?, condition.unwrap_or(Condition::Pass), name);
            }
            (None, Some(_)) => return refuse("add_entry_condition needs add_entry_from; give it"),
            (None, None) => {}
        }
        let node = &mut draft.document.nodes[index];
        node.position = self.position.unwrap_or(node.position);
        config::merge(bench, node, self.settings)?;
        draft.save_changed(bench, index, &before, self.name)
    }
}

impl Edit for DeleteEnsemble {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let within = Within::new(self.graph_id, self.spec_id);
        let (draft, index) = within.ensemble(bench.db, &self.ensemble_id)?;
        draft.save_without(bench, index)
    }
}

fn add(
    bench: &Bench,
    mut draft: Draft,
    mut node: NodeDocument,
    position: Option<u32>,
    mut settings: Keys,
) -> Result<Edited> {
    let wiring = Wiring::take(&mut settings)?;
    config::merge(bench, &mut node, settings)?;
    let position =
        position.or_else(|| wiring.leads(&draft).then(|| make_room_in_front(&mut draft)));
    let change = Change::of_node(draft.add(bench, node, position)?, "added");
    wiring.apply(&mut draft, &change.name)?;
    draft.save(bench, change)
}

/// Gives a position below all others, which keeps a node the entry once an edge loops back to it.
fn make_room_in_front(draft: &mut Draft) -> u32 {
    let nodes = &mut draft.document.nodes;
    let first = nodes.iter().map(|node| node.position).min().unwrap_or(1);
    nodes.iter_mut().for_each(|node| node.position = node.position.saturating_add(1));
    first
}

/// For each end, `None` leaves it alone and `Some(None)` takes its edges away.
struct Wiring {
    from_node: Option<Option<String>>,
    condition: Option<Condition>,
    on_pass_to: Option<Option<String>>,
    on_fail_to: Option<Option<String>>,
}

impl Wiring {
    /// Leaves only the config in `settings`.
    fn take(settings: &mut Keys) -> Result<Self> {
        let word = settings.remove("condition");
        let mut name = |key: &str| match settings.remove(key) {
            None => Ok(None),
            Some(Value::Null) => Ok(Some(None)),
            Some(given) => match given.get("ensemble").unwrap_or(&given).as_str() {
                Some(name) => Ok(Some((!name.is_empty()).then(|| name.to_owned()))),
                None => refuse(format!("`{key}` takes the name or id of a node, not {given}")),
            },
        };
        Ok(Self {
            from_node: name("from_node")?,
            condition: edges::condition(word, name("route")?.flatten())?,
            on_pass_to: name("on_pass_to")?,
            on_fail_to: name("on_fail_to")?,
        })
    }

    /// Whether a new ensemble comes before every node that is there.
    fn leads(&self, draft: &Draft) -> bool {
        if let Some(Some(source)) = &self.from_node {
            return source == START && !draft.has(START);
        }
        let first = draft.document.nodes.iter().min_by_key(|node| node.position);
        let next = self.on_pass_to.iter().flatten().find_map(|next| draft.name_of(next).ok());
        first.is_some_and(|first| Some(&first.name) == next.as_ref())
    }

    fn apply(self, draft: &mut Draft, name: &str) -> Result<()> {
        let resolve = |end: Option<Option<String>>, nowhere: &str| {
            let is_node = |wanted: &String| wanted != nowhere || draft.has(nowhere);
            end.map(|end| end.filter(is_node).map(|it| draft.name_of(&it)).transpose()).transpose()
        };
        let source = resolve(self.from_node, START)?;
        let exits = [resolve(self.on_pass_to, "")?, resolve(self.on_fail_to, DEAD_END)?];
        if source.is_some() || self.condition.is_some() {
            set_entry(draft, name, source, self.condition)?;
        }
        for (result, target) in [Condition::Pass, Condition::Fail].into_iter().zip(exits) {
            if let Some(target) = target {
                set_exit(draft, name, result, target);
            }
        }
        Ok(())
    }
}

/// Leaves the ensemble with one entry, or none. What is not given is kept from the old one.
fn set_entry(
    draft: &mut Draft,
    name: &str,
    source: Option<Option<String>>,
    condition: Option<Condition>,
) -> Result<()> {
    let old = Vec::from_iter(draft.document.edges.iter().filter(|it| it.to_node == name).cloned());
    let source = match (source, old.as_slice()) {
        (Some(source), _) => source,
        (None, []) => None,
        (None, [only]) => Some(only.from_node.clone()),
        (None, _) => {
            return refuse(format!(
                "`{name}` has several entries; change one with graph_update_edge"
            ));
        }
    };
    let same_source = old.iter().find(|edge| Some(&edge.from_node) == source.as_ref());
    let plain = old.first().filter(|edge| !matches!(edge.condition, Condition::Route(_)));
    let inherited = same_source.or(plain).map(|edge| edge.condition.clone());
    let condition = condition.or(inherited).unwrap_or(Condition::Pass);
    let kept = source.map(|source| draft.connect(&source, condition, name).id);
    let edges = &mut draft.document.edges;
    let gone = edges.extract_if(.., |edge| edge.to_node == name && Some(&edge.id) != kept.as_ref());
    let gone = Vec::from_iter(gone.map(|edge| edges::describe(&edge))).join(", ");
    if old.len() > 1 {
        draft.warnings.push(format!("from_node replaces every entry, so these are gone: {gone}"));
    }
    Ok(())
}

fn set_exit(draft: &mut Draft, name: &str, result: Condition, target: Option<String>) {
    let other = if result == Condition::Pass { Condition::Fail } else { Condition::Pass };
    let exits = draft.document.edges.iter_mut().filter(|edge| edge.from_node == name);
    // An `always` edge goes on serving the other result.
    exits
        .filter(|it| it.condition == Condition::Always)
        .for_each(|it| it.condition = other.clone());
    let kept = target.map(|target| draft.connect(name, result.clone(), &target).id);
    draft.document.edges.retain(|edge| {
        edge.from_node != name || edge.condition != result || Some(&edge.id) == kept.as_ref()
    });
}
