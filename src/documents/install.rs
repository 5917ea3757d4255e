//! Installing a published graph or node: fetched, validated, reviewed, and only then kept.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::documents::{
    Imported, InstallGraph, InstallNode, Installation, LibraryNode, NewGraph, Preset, Review,
};

use super::file::File;
use super::import::{Placing, Staged};
use super::reading::Bundle;
use super::registry::{Address, Shelf};
use super::validation::{Judged, refusal};
use super::{Documents, library, review, templates};
use crate::config::Settings;
use crate::dispatch::Call;
use crate::process::Environment;

impl Documents {
    pub(super) async fn install_graph(
        self: Arc<Self>,
        call: Call,
        request: InstallGraph,
    ) -> Result<Installation> {
        let (review, bundle, placing) = self.offered_graph(&call, &request).await?;
        if !request.accept {
            return Ok(for_review(review));
        }
        let staged = self.stage(&call, bundle, Vec::new(), placing).await?;
        let Imported { graph, nodes_missing_platform, missing_crews, .. } =
            self.place(staged).await?;
        let (id, name) = (Some(graph.id), Some(graph.document.name));
        Ok(Installation { id, name, nodes_missing_platform, missing_crews, ..Default::default() })
    }

    pub async fn stage_install(
        &self,
        call: &Call,
        request: InstallGraph,
    ) -> Result<(Review, Staged)> {
        let (review, bundle, placing) = self.offered_graph(call, &request).await?;
        Ok((review, self.stage(call, bundle, Vec::new(), placing).await?))
    }

    async fn offered_graph(
        &self,
        call: &Call,
        request: &InstallGraph,
    ) -> Result<(Review, Bundle, Placing)> {
        let InstallGraph {
            r#ref: wanted, workdir, name, agent, r#as: prefix, replace, digest, ..
        } = request.clone();
        let env = call.environment();
        let (bundle, source) = if templates::exists(&wanted) {
            let (name, template) = (name.clone().unwrap_or(wanted.clone()), Some(wanted));
            let (workdir, agent) = (workdir.clone(), agent.clone());
            let new = NewGraph { name, workdir, template, agent, ..NewGraph::default() };
            // The review shows the check, so nobody takes this one for their tests.
            let document = self.fill(&new, &env, Some("true")).await?;
            (Bundle { document, presets: Vec::new() }, library::BUILT_IN_SOURCE.into())
        } else {
            let settings = self.services.config.current();
            let (file, source) = fetch(&wanted, Shelf::Graph, &settings, &env).await?;
            let judged = self.with_files(move |home, settings| {
                Ok((Judged::of(&file, home, settings).strictly().accept(&source)?.0, source))
            });
            judged.await?
        };
        let review = review::of(&bundle, &source)?;
        check_digest(&review, digest.as_deref())?;
        let agent = agent.filter(|_| source != library::BUILT_IN_SOURCE);
        let source = Some(source);
        let placing =
            Placing { workdir, name, agent, prefix, replace, source, ..Placing::default() };
        Ok((review, bundle, placing))
    }

    pub(super) async fn install_node(
        self: Arc<Self>,
        call: Call,
        request: InstallNode,
    ) -> Result<Installation> {
        let (node, review) = self.vet_node(&call, &request).await?;
        let InstallNode { r#as: renamed, replace, accept, .. } = request;
        if !accept {
            return Ok(for_review(review));
        }
        let kept = self
            .with_files(move |home, _| library::install(home, node, renamed.as_deref(), replace));
        let name = Some(kept.await?);
        Ok(Installation { id: name.clone(), name, ..Installation::default() })
    }

    /// Fetches the node, and refuses it if it is not what was reviewed or not the caller's to keep.
    pub async fn vet_node(
        &self,
        call: &Call,
        request: &InstallNode,
    ) -> Result<(LibraryNode, Review)> {
        let settings = self.services.config.current();
        let (node, review) = offered_node(&request.r#ref, &settings, &call.environment()).await?;
        check_digest(&review, request.digest.as_deref())?;
        let as_kept = |it: Preset| Preset { name: request.r#as.clone().unwrap_or(it.name), ..it };
        let brought = node.preset.clone().filter(|_| request.accept).map(as_kept);
        self.refuse_own_presets(call, Vec::from_iter(brought)).await?;
        Ok((node, review))
    }
}

/// The node that a reference names, found valid and not yet kept.
pub async fn offered_node(
    wanted: &str,
    settings: &Settings,
    env: &Environment,
) -> Result<(LibraryNode, Review)> {
    let node = match library::built_in(wanted)? {
        Some(node) => node,
        None => {
            let (file, source) = fetch(wanted, Shelf::Node, settings, env).await?;
            let node = library::read(&file).map_err(|problems| refusal(&source, &problems))?;
            LibraryNode { source, ..node }
        }
    };
    let presets = node.preset.iter().cloned().collect();
    let review = review::of(&Bundle { document: library::as_graph(&node), presets }, &node.source)?;
    Ok((node, review))
}

async fn fetch(
    wanted: &str,
    shelf: Shelf,
    settings: &Settings,
    env: &Environment,
) -> Result<(File, String)> {
    let address = Address::parse(wanted.trim(), shelf, settings)?;
    let file = File::parse(&address.fetch(env).await?, address.file_name());
    let Address { slug, source, .. } = address;
    let file = file.map_err(|problem| refusal(&source, &[problem]))?;
    if let Some((slug, name)) = slug.zip(file.fields.get("name")) {
        let message = format!("{source} is named {name}, not \"{slug}\"; tell its publisher");
        ensure!(*name == slug, Error::bad_request(message));
    }
    Ok((file, source))
}

fn check_digest(review: &Review, digest: Option<&str>) -> Result<()> {
    ensure!(
        digest.is_none_or(|digest| digest == review.digest),
        Error::bad_request(format!(
            "{} has changed since its review; read it again",
            review.source
        ))
    );
    Ok(())
}

fn for_review(review: Review) -> Installation {
    Installation { needs_review: true, review: Some(review), ..Default::default() }
}
