//! The missions that a person unlocks by a request that succeeds.

use std::sync::Arc;

use canopy_protocol::agent::{Prompt, PromptSession};
use canopy_protocol::authoring::AddSpec;
use canopy_protocol::backlog::{CreateSpec, ImportSpecs};
use canopy_protocol::documents::{ImportGraph, LoadGraph, NewGraph};
use canopy_protocol::inbox::{AnswerItem, Outcome};
use canopy_protocol::layout::{Edit, EditLayout, Layout, View};
use canopy_protocol::preflight::PreflightGraph;
use canopy_protocol::rag::SearchDocuments;
use canopy_protocol::review::SendComments;
use canopy_protocol::run::{Land, RunDemo};
use canopy_protocol::sandbox::LandSandbox;
use canopy_protocol::session::{Search, Spawn};
use canopy_protocol::settings::SetSetting;
use canopy_protocol::takeover::{HandBack, TakeOver};
use canopy_protocol::{Operation, Role};
use serde_json::Value;

use super::Missions;
use crate::dispatch::{Call, Routes};

struct Observer<'a> {
    missions: &'a Arc<Missions>,
    routes: &'a mut Routes,
}

impl Missions {
    pub(super) fn observe_requests(self: &Arc<Self>, routes: &mut Routes) {
        let mut on = Observer { missions: self, routes };
        on.unlock::<EditLayout>("first-split", |it, layout| has_split(&it.edit, layout));
        on.count::<EditLayout>("look-around", |it, _| Vec::from_iter(kind_opened(&it.edit)));
        on.unlock::<Search>("needle", |it, found| it.id.is_none() && !found.matches.is_empty());
        on.unlock::<SetSetting>("at-home", |_, row| {
            matches!(row.key.as_str(), "tui.theme" | "tui.keymap")
        });

        on.unlock::<Spawn>("own-worktree", |it, _| it.worktree);
        on.unlock::<Prompt>("prompt", |_, _| true);
        on.unlock::<PromptSession>("prompt", |_, _| true);
        on.unlock::<SendComments>("review", |_, sent| sent.count > 0);
        on.unlock::<AnswerItem>("answer", |_, answered| answered.outcome != Outcome::Changed);

        on.unlock::<RunDemo>("demo", |_, _| true);
        on.count::<CreateSpec>("write-specs", |_, spec| vec![spec.id.clone()]);
        on.count::<AddSpec>("write-specs", |_, spec| vec![spec.id.clone()]);
        on.count::<ImportSpecs>("write-specs", |_, imported| {
            imported.specs.iter().map(|it| it.spec.id.clone()).collect()
        });
        on.unlock::<Land>("land", |_, landed| landed.commits > 0);
        on.unlock::<LandSandbox>("land", |_, sandbox| sandbox.landed.commits > 0);

        on.unlock::<NewGraph>("own-graph", |_, _| true);
        on.unlock::<ImportGraph>("own-graph", |_, _| true);
        on.unlock::<LoadGraph>("own-graph", |_, _| true);
        on.unlock::<PreflightGraph>("preflight", |_, preflight| preflight.ok);

        on.count::<TakeOver>("take-over", |_, _| vec!["taken over".into()]);
        on.count::<HandBack>("take-over", |_, _| vec!["handed back".into()]);

        on.unlock::<SearchDocuments>("documents", |_, hits| !hits.items.is_empty());
    }
}

impl Observer<'_> {
    fn unlock<O: Operation>(&mut self, id: &'static str, holds: fn(&O, &O::Reply) -> bool) {
        self.observe(id, move |it, reply| Vec::from_iter(holds(it, reply).then(String::new)));
    }

    fn count<O: Operation>(&mut self, id: &'static str, things: fn(&O, &O::Reply) -> Vec<String>) {
        self.observe(id, things);
    }

    fn observe<O: Operation>(
        &mut self,
        id: &'static str,
        things: impl Fn(&O, &O::Reply) -> Vec<String> + Send + Sync + 'static,
    ) {
        let [asked, told] = [(); 2].map(|()| self.missions.clone());
        self.routes.observe(
            move |call| is_of_the_person(call) && asked.is_open(id),
            move |it: O, reply| things(&it, &reply).iter().for_each(|thing| told.count(id, thing)),
        );
    }
}

fn is_of_the_person(call: &Call) -> bool {
    matches!(call.caller.role, Role::Owner | Role::Device)
}

/// A split for a view that has a pane already only goes to that pane.
fn has_split(edit: &Edit, layout: &Layout) -> bool {
    let Edit::Split { pane, .. } = edit else { return false };
    *pane != layout.focus && layout.tab_of(*pane) == layout.tab_of(layout.focus)
}

/// The view's name in the protocol, which two graphs or two diffs share.
fn kind_opened(edit: &Edit) -> Option<String> {
    let (Edit::Open { view, .. } | Edit::Split { view, .. } | Edit::Show { view, .. }) = edit
    else {
        return None;
    };
    match serde_json::to_value(view).ok()? {
        _ if matches!(view, View::Empty | View::Terminal(_)) => None,
        Value::String(kind) => Some(kind),
        tagged => tagged.as_object()?.keys().next().cloned(),
    }
}
