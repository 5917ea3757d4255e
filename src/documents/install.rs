//! Installing a published graph or node: fetched, validated, reviewed, and only then kept.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::documents::{
    Imported, InstallGraph, InstallNode, Installation, LibraryNode, NewGraph, Preset, Review,
};

use super::file::File;
use super::import::Placing;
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
        let InstallGraph {
            r#ref: wanted,
            workdir,
            name,
            agent,
            r#as: prefix,
            replace,
            accept,
            digest,
        } = request;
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
        if let Some(pending) = unaccepted(review::of(&bundle, &source)?, accept, digest)? {
            return Ok(pending);
        }
        let agent = agent.filter(|_| source != library::BUILT_IN_SOURCE);
        let source = Some(source);
        let placing =
            Placing { workdir, name, agent, prefix, replace, source, ..Placing::default() };
        let Imported { graph, nodes_missing_platform, missing_crews, .. } =
            self.place(call, bundle, Vec::new(), placing).await?;
        let (id, name) = (Some(graph.id), Some(graph.document.name));
        Ok(Installation { id, name, nodes_missing_platform, missing_crews, ..Default::default() })
    }

    pub(super) async fn install_node(
        self: Arc<Self>,
        call: Call,
        request: InstallNode,
    ) -> Result<Installation> {
        let InstallNode { r#ref: wanted, r#as: renamed, replace, accept, digest } = request;
        let settings = self.services.config.current();
        let (node, review) = offered_node(&wanted, &settings, &call.environment()).await?;
        if let Some(pending) = unaccepted(review, accept, digest)? {
            return Ok(pending);
        }
        let as_kept = |it: Preset| Preset { name: renamed.clone().unwrap_or(it.name), ..it };
        self.refuse_own_presets(&call, Vec::from_iter(node.preset.clone().map(as_kept))).await?;
        let kept = self
            .with_files(move |home, _| library::install(home, node, renamed.as_deref(), replace));
        let name = Some(kept.await?);
        Ok(Installation { id: name.clone(), name, ..Installation::default() })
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

/// The answer to give while the review has not been accepted.
fn unaccepted(
    review: Review,
    accept: bool,
    digest: Option<String>,
) -> Result<Option<Installation>> {
    ensure!(
        digest.is_none_or(|digest| digest == review.digest),
        Error::bad_request(format!(
            "{} has changed since its review; read it again",
            review.source
        ))
    );
    let pending = Installation { needs_review: true, review: Some(review), ..Default::default() };
    Ok((!accept).then_some(pending))
}
