//! Graphs and nodes as files: their formats, the built-in ones, and installing others.

pub mod binding;
mod choosing;
pub mod editing;
mod export;
pub mod file;
mod import;
pub mod install;
pub mod library;
mod reading;
mod registry;
mod review;
pub mod schema;
mod shelving;
mod staffing;
pub mod templates;
#[cfg(test)]
mod tests;
pub mod validation;
pub mod writing;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::documents::{
    GetNode, Library, LibraryNode, ListNodes, RemoveNode, ValidateDocument, Validation,
};
use canopy_protocol::editing::{ListTemplates, Templates};
use canopy_protocol::{Done, Error};

use crate::config::Settings;
use crate::dispatch::{Call, Routes, Services};
use crate::graph::{Engine, presets};
use crate::home::Home;
use file::File;
pub use import::Staged;

pub const SCHEMA: &str = include_str!("schema.sql");

pub struct Documents {
    services: Arc<Services>,
    engine: Arc<Engine>,
}

impl Documents {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>) -> Arc<Self> {
        if let Err(failure) = presets::seed(&services.home) {
            tracing::warn!("the built-in presets were not written: {failure:#}");
        }
        Arc::new(Self { services, engine })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::validate);
        routes.add(self, Self::import);
        routes.add(self, Self::load).tool_name(None);
        routes.add(self, Self::new_graph).tool_name(None);
        routes.add(self, Self::list_templates);
        routes.add(self, Self::export);
        routes.add(self, Self::watch);
        routes.add(self, Self::install_graph);
        routes.add(self, Self::list_nodes);
        routes.add(self, Self::get_node);
        routes.add(self, Self::install_node);
        routes.add(self, Self::remove_node);
    }

    async fn with_files<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Home, &Settings) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (home, settings) = (self.services.home.clone(), self.services.config.current());
        tokio::task::spawn_blocking(move || work(&home, &settings)).await?
    }

    async fn validate(self: Arc<Self>, _: Call, request: ValidateDocument) -> Result<Validation> {
        let validate = move |home: &Home, settings: &Settings| {
            let file = match (request.path.as_deref().map(Path::new), request.document) {
                (None, Some(document)) => File::of_value(document),
                (Some(path), None) => {
                    let advice = format!("{} is not a file; give a whole path", path.display());
                    ensure!(path.is_absolute() && path.is_file(), Error::not_found(advice));
                    File::parse(&file::bytes_of(path)?, path)
                }
                _ => bail!(Error::bad_request("give either `path` or `document`")),
            };
            Ok(validation::validate(file, home, settings))
        };
        self.with_files(validate).await
    }

    async fn list_templates(self: Arc<Self>, _: Call, _: ListTemplates) -> Result<Templates> {
        Ok(Templates { templates: templates::outlined()? })
    }

    async fn list_nodes(self: Arc<Self>, _: Call, _: ListNodes) -> Result<Library> {
        self.with_files(|home, _| Ok(library::list(home))).await
    }

    async fn get_node(self: Arc<Self>, _: Call, request: GetNode) -> Result<LibraryNode> {
        self.with_files(move |home, _| library::find(home, &request.name)).await
    }

    async fn remove_node(self: Arc<Self>, _: Call, request: RemoveNode) -> Result<Done> {
        self.with_files(move |home, _| library::remove(home, &request.name).map(|()| Done {})).await
    }
}
