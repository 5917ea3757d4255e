//! Edits of graphs, crews, specs and queues. Each is made, judged by what it changed, and undone, so
//! no rule depends on which operation had the effect.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::authoring::*;
use canopy_protocol::backlog::*;
use canopy_protocol::crew::{CreateCrew, DeleteCrew, UpdateCrew};
use canopy_protocol::{Operation, Risk};
use serde::Serialize;
use serde_json::Value;

use super::Risks;
use super::effects::{self, Judge};
use super::titles::{Made, Titles};
use crate::backlog::spec;
use crate::dispatch::{Assessment, Call, Deed, Routes, Scope, Stages};
use crate::own_graph::OwnGraph;

/// The assessor of one operation.
struct Rehearsal<S> {
    risks: Arc<Risks>,
    capability: Arc<S>,
    titles: Titles,
}

impl Risks {
    pub(super) fn assess_edits(self: &Arc<Self>, routes: &mut Routes) {
        macro_rules! rehearse {
            ($capability:ident: $($operation:ty => $titles:expr),+ $(,)?) => {$(
                let (risks, capability) = (self.clone(), self.$capability.clone());
                let rehearsal = Arc::new(Rehearsal { risks, capability, titles: &$titles });
                routes.assess(&rehearsal, Rehearsal::assess::<$operation>);
            )+};
        }
        rehearse! { authoring:
            CreateGraph => ["make the graph `name`"],
            UpdateGraph => ["change the graph `name`"],
            ArchiveGraph => ["archive the graph `name`"],
            RestoreGraph => ["restore the graph `name`"],
            AddSpec => ["add the spec `name` to the graph `graph`"],
            UpdateBoundSpec => ["change the spec `name` of the graph `graph`"],
            RemoveSpec => ["take the spec `name` out of the graph `graph`"],
            AddNode => ["add the node `name` to the graph `graph`"],
            UpdateNode => ["change the node `name` of the graph `graph`"],
            DeleteNode => ["delete the node `name` of the graph `graph`"],
            CopyNode => ["copy a node into the graph `graph` as `name`"],
            AddEdge => ["add the edge `name` to the graph `graph`"],
            UpdateEdge => ["change an edge of the graph `graph` to `name`"],
            DeleteEdge => ["delete the edge `name` of the graph `graph`"],
            AddEnsemble => ["add the ensemble `name` to the graph `graph`"],
            UpdateEnsemble => ["change the ensemble `name` of the graph `graph`"],
            DeleteEnsemble => ["delete the ensemble `name` of the graph `graph`"],
            CopyEnsemble => ["copy an ensemble into the graph `graph` as `name`"],
            CreateCrew => ["make the crew `name`"],
            UpdateCrew => ["change the crew `name`"],
            DeleteCrew => ["delete the crew `name`"],
        }
        rehearse! { planning:
            CreateSpec => ["add the spec `name` to queue `queue_id`", "write the spec `name`"],
            UpdateSpec => ["change the spec `name`"],
            DeleteSpec => ["delete the spec `name`"],
            SetSpecStatus => ["set the spec `name` to `status`"],
            CreateQueue => ["make the queue `name`"],
            AddToQueue => ["add the spec `spec_id` to queue `name`"],
            RemoveFromQueue => ["take the spec `spec_id` out of queue `name`"],
            SetGroup => [
                "move the spec `spec_id` to the group `group` of queue `name`",
                "take the spec `spec_id` out of its group in queue `name`",
            ],
            ReorderQueue => ["reorder the queue `name`"],
        }
        routes.assess(self, Self::note);
    }

    async fn note(
        self: Arc<Self>,
        call: Call,
        note: WriteNote,
        usual: Assessment,
    ) -> Result<Assessment> {
        // A node can write on no spec but its own.
        if let Some(Scope::Run(_)) = call.caller.scope {
            return Ok(usual.at(Risk::Read));
        }
        let request = serde_json::to_value(&note)?;
        let deed = self.planning.stage(&call, note).await?;
        self.rehearse(&call, deed, request, &["leave a note on the spec `spec_id`"], usual).await
    }

    pub(super) async fn rehearse<R: Serialize + 'static>(
        &self,
        call: &Call,
        deed: Deed<R>,
        request: Value,
        titles: Titles,
        mut assessment: Assessment,
    ) -> Result<Assessment> {
        self.judge(call, move |judge| {
            let (db, before) = (judge.db, judge.snapshot()?);
            let (title, edited) = judge.undoing(|| {
                let reply = serde_json::to_value(deed(db)?)?;
                judge.compare(&before, &mut assessment)?;
                let id = reply["spec"]["id"].as_str().or(reply["id"].as_str());
                let edited = id.map(|id| (id.to_owned(), spec::get(db, id).ok()));
                Ok((Made { db, request: &request, reply: &reply }.title(titles), edited))
            })?;
            if let Some((id, new)) = edited
                && let Ok(old) = spec::get(db, &id)
            {
                assessment.details.extend(effects::replaced(&old, new.as_ref()));
            }
            Ok(Assessment { title: title.unwrap_or(assessment.title), ..assessment })
        })
        .await
    }

    pub(super) async fn judge<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&Judge) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (powers, caller) = (self.powers_of(&call.caller).await?, call.caller.clone());
        let (home, harnesses) = (self.services.home.clone(), self.harnesses()?);
        let judged = self.services.store.transact(move |db| {
            work(&Judge { db, home: &home, harnesses, powers, own: OwnGraph::of(db, &caller)? })
        });
        judged.await
    }
}

impl<S> Rehearsal<S> {
    async fn assess<O: Operation>(
        self: Arc<Self>,
        call: Call,
        request: O,
        usual: Assessment,
    ) -> Result<Assessment>
    where
        S: Stages<O>,
    {
        let given = serde_json::to_value(&request)?;
        let deed = self.capability.stage(&call, request).await?;
        self.risks.rehearse(&call, deed, given, self.titles, usual).await
    }
}
