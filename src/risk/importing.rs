//! Graphs and nodes that come in as documents.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::documents::{
    ImportGraph, InstallGraph, InstallNode, LoadGraph, NewGraph, Review,
};
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::{Error, Risk};
use serde_json::Value;

use super::titles::Titles;
use super::{Risks, effects, program};
use crate::dispatch::{Assessment, Call, Caution, Routes};
use crate::documents::Staged;
use crate::graph::graphs;
use crate::web::without_password;

impl Risks {
    pub(super) fn assess_imports(self: &Arc<Self>, routes: &mut Routes) {
        routes.assess(self, Self::import);
        routes.assess(self, Self::load);
        routes.assess(self, Self::new_graph);
        routes.assess(self, Self::install_graph);
        routes.assess(self, Self::install_node);
    }

    async fn import(
        self: Arc<Self>,
        call: Call,
        request: ImportGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        let staged = self.documents.stage_import(&call, request).await?;
        self.placing(&call, staged, &["import the graph `name`"], usual).await
    }

    async fn load(
        self: Arc<Self>,
        call: Call,
        request: LoadGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        let staged = self.documents.stage_load(&call, request).await?;
        self.placing(&call, staged, &["read the graph `name` from its file"], usual).await
    }

    async fn new_graph(
        self: Arc<Self>,
        call: Call,
        request: NewGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        let staged = self.documents.stage_new(&call, request).await?;
        self.placing(&call, staged, &["make the graph `name` from a template"], usual).await
    }

    /// A draft is like any other. Its presets are files that all graphs share.
    async fn placing(
        &self,
        call: &Call,
        Staged { deed, presets }: Staged,
        titles: Titles,
        usual: Assessment,
    ) -> Result<Assessment> {
        let mut assessment =
            self.rehearse(call, deed, Value::Null, titles, usual.at(Risk::Medium)).await?;
        let graphs = self.services.store.transact(|tx| graphs::all(tx)).await?;
        for (preset, replaces) in presets.written() {
            let shown = effects::preset(&preset.name, &preset.content);
            if *replaces || graphs.iter().flat_map(program::presets).any(|it| it == preset.name) {
                assessment.raise(Some(Caution::MachineWide), [shown]);
            } else if assessment.risk == Risk::High {
                assessment.details.push(shown);
            }
        }
        Ok(assessment)
    }

    async fn install_graph(
        self: Arc<Self>,
        call: Call,
        request: InstallGraph,
        usual: Assessment,
    ) -> Result<Assessment> {
        if !request.accept {
            return Ok(for_review(usual, "graph", &request.r#ref));
        }
        require_digest(request.digest.as_deref())?;
        let (review, staged) = self.documents.stage_install(&call, request).await?;
        let mut assessment = self.placing(&call, staged, &[], usual).await?;
        let mut reviewed = details_of(&review);
        reviewed.retain(|it| assessment.details.iter().all(|shown| shown.text != it.text));
        assessment.raise(Some(Caution::RequiresApproval), reviewed);
        Ok(assessment.titled(format!("install the graph `{}` from {}", review.name, review.source)))
    }

    async fn install_node(
        self: Arc<Self>,
        call: Call,
        request: InstallNode,
        mut usual: Assessment,
    ) -> Result<Assessment> {
        if !request.accept {
            return Ok(for_review(usual, "node", &request.r#ref));
        }
        require_digest(request.digest.as_deref())?;
        let (_, review) = self.documents.vet_node(&call, &request).await?;
        usual.raise(Some(Caution::MachineWide), details_of(&review));
        Ok(usual.titled(format!("install the node `{}` from {}", review.name, review.source)))
    }
}

fn for_review(usual: Assessment, noun: &str, reference: &str) -> Assessment {
    usual
        .at(Risk::Low)
        .titled(format!("fetch the {noun} {} to review it", without_password(reference)))
}

/// Without one, its source could serve the person one document and the install another.
fn require_digest(digest: Option<&str>) -> Result<()> {
    let advice = "`accept` needs the review's `digest`; call it without `accept` first";
    ensure!(digest.is_some(), Error::bad_request(advice));
    Ok(())
}

fn details_of(review: &Review) -> Vec<Detail> {
    let items = review.items.iter().map(|item| {
        let risks: String = item.risks.iter().map(|risk| format!(" ({risk})")).collect();
        Detail::new(&format!("{}{risks}", item.place), &item.text, Format::Code)
    });
    items.collect()
}
