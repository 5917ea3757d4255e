//! What the difference that an edit makes means for the graphs, and what a launch sets going.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use canopy_protocol::crew::Crew;
use canopy_protocol::graph::{GraphStatus, SpecStatus};
use canopy_protocol::inbox::{Detail, Format};
use rusqlite::Connection;

use super::powers::Powers;
use super::program::{self, LONGEST_PROMPT, Line};
use super::standing::{self, Placed, Standing};
use super::{clipped, fingerprint};
use crate::backlog::{Spec, queue};
use crate::dispatch::{Assessment, Caution};
use crate::graph::graphs::{self, Record};
use crate::graph::{Course, presets};
use crate::harness::Harnesses;
use crate::home::Home;
use crate::own_graph::OwnGraph;
use crate::roster::crews;
use crate::wording::listed;

const LONGEST_SPEC: usize = 64 << 10;

/// Looks at the graphs on one caller's behalf.
pub struct Judge<'a> {
    pub db: &'a Connection,
    pub home: &'a Home,
    pub harnesses: Harnesses,
    pub powers: Powers,
    pub own: OwnGraph,
}

pub struct Snapshot {
    graphs: BTreeMap<String, Placed>,
    crews: Vec<Crew>,
    /// By graph and spec, what waits for agents whose powers are wider than the caller's.
    work: BTreeMap<(String, String), Spec>,
}

impl Judge<'_> {
    /// Leaves nothing of what `work` writes. After a failure the whole transaction is undone.
    pub fn undoing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.execute_batch("SAVEPOINT rehearsal")?;
        let outcome = work()?;
        self.db.execute_batch("ROLLBACK TO rehearsal; RELEASE rehearsal")?;
        Ok(outcome)
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let (graphs, crews) = (standing::survey(self.db)?, crews::all(self.db)?);
        let mut work = BTreeMap::new();
        for (id, placed) in graphs.iter().filter(|(_, placed)| !placed.queues.is_empty()) {
            // A node's verdict steers the other agents of its graph anyway.
            if !self.own.is(id)
                && Powers::behind(&placed.graph, &crews, &self.harnesses) > Some(self.powers)
            {
                let waiting = self.unfinished(&placed.queues)?.into_iter();
                work.extend(waiting.map(|spec| ((id.clone(), spec.id.clone()), spec)));
            }
        }
        Ok(Snapshot { graphs, crews, work })
    }

    /// Raises the assessment for each thing that has changed since `before` and needs a person.
    pub fn compare(&self, before: &Snapshot, assessment: &mut Assessment) -> Result<()> {
        let after = self.snapshot()?;
        // The id of a graph that the edit makes is another each time, and must not set the order.
        let mut graphs = Vec::from_iter(after.graphs.iter());
        graphs.sort_by_key(|(id, _)| !before.graphs.contains_key(*id));
        for (id, now) in graphs {
            let was = before.graphs.get(id);
            let was_free = was.is_none_or(|was| was.standing == Standing::AgentsDraft);
            if now.is_armed && !was.is_some_and(|was| was.is_armed) || was_free && now.is_chained {
                let graph = Record { course: Course::default(), ..now.graph.clone() };
                let why = format!("`{}` would be started with no further ask", graph.name());
                assessment.details.push(Detail::new("effect", &why, Format::Text));
                self.launch(&graph, &now.queues, assessment)?;
            } else if let Some(was) = was {
                if was.graph.definition != now.graph.definition || before.crews != after.crews {
                    let old = program::of(self.db, &was.graph, &before.crews, &self.harnesses)?;
                    let new = program::of(self.db, &now.graph, &after.crews, &self.harnesses)?;
                    compare_programs(now, &old, &new, assessment);
                }
                if let Some(powers) = Powers::behind(&now.graph, &after.crews, &self.harnesses) {
                    compare_work(now, powers, before, &after, assessment);
                }
            }
        }
        Ok(())
    }

    /// Shows all that launching this graph on these queues would run.
    pub fn launch(
        &self,
        graph: &Record,
        queues: &BTreeSet<String>,
        assessment: &mut Assessment,
    ) -> Result<()> {
        let (crews, mut graphs) = (crews::all(self.db)?, vec![graph.clone()]);
        for (id, _) in standing::chained(self.db, graph) {
            if graphs.iter().all(|graph| graph.id != id) {
                graphs.push(Record { course: Course::default(), ..graphs::get(self.db, &id)? });
            }
        }
        for graph in &graphs {
            let is_wider = Powers::behind(graph, &crews, &self.harnesses) > Some(self.powers);
            let lines = program::of(self.db, graph, &crews, &self.harnesses)?.into_iter();
            assessment.raise(is_wider.then_some(Caution::WiderPowers), lines.map(|it| it.detail));
        }
        for name in BTreeSet::from_iter(graphs.iter().flat_map(program::presets)) {
            let content = presets::find(self.home, name).ok().flatten();
            let own = content.filter(|content| Some(content.as_str()) != presets::built_in(name));
            assessment.details.extend(own.map(|content| preset(name, &content)));
        }
        // A running graph's specs get done by themselves, which is no change to ask about again.
        if graph.status != GraphStatus::Running {
            assessment.details.extend(summary(&self.unfinished(queues)?));
        }
        Ok(())
    }

    fn unfinished(&self, queues: &BTreeSet<String>) -> Result<Vec<Spec>> {
        let mut specs = Vec::new();
        for id in queues {
            specs.extend(queue::members(self.db, id)?.into_iter().filter(|spec| !spec.is_done()));
        }
        Ok(specs)
    }
}

pub fn preset(name: &str, content: &str) -> Detail {
    Detail::new(&format!("preset {name}"), &clipped(content, LONGEST_PROMPT), Format::Text)
}

/// The text that an edit replaces or deletes.
pub fn replaced(old: &Spec, new: Option<&Spec>) -> Option<Detail> {
    let is_kept =
        new.is_some_and(|new| (&new.name, &new.description) == (&old.name, &old.description));
    let label = format!("spec {}, until now", old.name);
    (!is_kept).then(|| Detail::new(&label, &clipped(&old.description, LONGEST_SPEC), Format::Text))
}

fn summary(specs: &[Spec]) -> Option<Detail> {
    let names = listed(&Vec::from_iter(specs.iter().map(|spec| spec.name.clone())));
    let all: String = specs.iter().map(|it| format!("{}\0{}\0", it.name, it.description)).collect();
    let text = format!("{names} (fingerprint {})", fingerprint(&all));
    (!specs.is_empty()).then(|| Detail::new("specs", &text, Format::Text))
}

fn compare_programs(now: &Placed, old: &[Line], new: &[Line], assessment: &mut Assessment) {
    let until_now = |Line { detail, .. }: &Line| Detail {
        label: format!("{}, until now", detail.label),
        ..detail.clone()
    };
    // What an edit replaces is shown at any risk, so that a late answer cannot undo newer work.
    if matches!(now.standing, Standing::AgentsDraft | Standing::Idle) {
        assessment.details.extend(old.iter().filter(|line| !new.contains(line)).map(until_now));
    }
    let (why, added, removed): (_, Vec<_>, Vec<_>) = match now.standing {
        Standing::AgentsDraft => return,
        Standing::Idle => {
            let is_known = |line: &Line| {
                old.iter().any(|old| (old.part, &old.detail.text) == (line.part, &line.detail.text))
            };
            let added = new.iter().filter(|line| line.is_command() && !is_known(line));
            (
                "is yours, and runs this the next time that you launch it",
                added.collect(),
                Vec::new(),
            )
        }
        Standing::Paused | Standing::Live => (
            "is under way or starts by itself, and takes this up with no further ask",
            new.iter().filter(|line| !old.contains(line)).collect(),
            old.iter().filter(|line| !new.contains(line)).collect(),
        ),
    };
    if added.is_empty() && removed.is_empty() {
        return;
    }
    let effect = Detail::new("effect", &format!("`{}` {why}", now.graph.name()), Format::Text);
    let removed = removed.into_iter().map(until_now);
    let added = added.into_iter().map(|line| line.detail.clone());
    assessment.raise(None, [effect].into_iter().chain(added).chain(removed));
}

fn compare_work(
    now: &Placed,
    powers: Powers,
    before: &Snapshot,
    after: &Snapshot,
    assessment: &mut Assessment,
) {
    let is_known = |key: &(String, String), new: &Spec| {
        before.work.get(key).is_some_and(|old| {
            let is_reopened = old.status == SpecStatus::Failed && new.status != old.status;
            (&old.name, &old.description) == (&new.name, &new.description) && !is_reopened
        })
    };
    let id = &now.graph.id;
    let own = after.work.range((id.clone(), String::new())..).take_while(|(key, _)| key.0 == *id);
    let fed = own.filter(|(key, spec)| !is_known(key, spec)).map(|(_, spec)| {
        let body = clipped(&spec.description, LONGEST_SPEC);
        Detail::new(&format!("spec {}", spec.name), &body, Format::Text)
    });
    let fed = Vec::from_iter(fed);
    if !fed.is_empty() {
        let (name, powers) = (now.graph.name(), powers.describe());
        let why = format!("`{name}` takes this up with no further ask, by an agent that {powers}");
        let effect = Detail::new("effect", &why, Format::Text);
        assessment.raise(Some(Caution::WiderPowers), [effect].into_iter().chain(fed));
    }
}
