//! Graphs and nodes as files: their formats, the built-in ones, and installing others.

pub mod library;

use std::sync::Arc;

use crate::backlog::queue;
use crate::dispatch::{Call, Routes, Services};
use crate::graph::{Definition, Engine, graphs, view};
use anyhow::{Result, bail};
use canopy_protocol::{
    Error,
    documents::{ImportGraph, Imported},
    frame,
    graph::GraphDocument,
};
use serde_json::Value;
use std::path::Path;

pub struct Documents {
    services: Arc<Services>,
    engine: Arc<Engine>,
}

impl Documents {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { services, engine })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::import);
    }

    async fn import(self: Arc<Self>, _: Call, request: ImportGraph) -> Result<Imported> {
        let Value::Object(mut fields) = request.document else {
            bail!(Error::bad_request("a graph's document must be a JSON object"));
        };
        fields.remove("format_version");
        let document: GraphDocument = frame::decode("the document", fields.clone())?;
        refuse_unknown_keys(&fields.into(), &serde_json::to_value(&document)?)?;
        let given = Path::new(&request.workdir);
        let found = tokio::fs::canonicalize(given).await.ok();
        let workdir =
            found.filter(|path| given.is_absolute() && path.is_dir()).ok_or_else(|| {
                Error::not_found(format!("{} is not a folder; give a whole path", given.display()))
            })?;
        let stored = self.services.store.transact(move |tx| {
            let queue_id = queue::create_unlisted(tx, &document.name)?;
            let definition = Definition::new(document, workdir, queue_id);
            let id = graphs::create(tx, &definition)?;
            view::graph(tx, &id)
        });
        let graph = stored.await?;
        self.engine.edited(&graph.id).await?;
        Ok(Imported {
            graph,
            nodes_missing_platform: vec![],
            missing_crews: vec![],
            warnings: vec![],
        })
    }
}

/// A key that did not survive being read and written again is one that nothing reads.
fn refuse_unknown_keys(given: &Value, understood: &Value) -> Result<(), Error> {
    match (given, understood) {
        (Value::Object(given), Value::Object(understood)) => {
            given.iter().try_for_each(|(key, value)| match understood.get(key) {
                Some(kept) => refuse_unknown_keys(value, kept),
                None => {
                    Err(Error::bad_request(format!("the document has the unknown key `{key}`")))
                }
            })
        }
        (Value::Array(given), Value::Array(understood)) => given
            .iter()
            .zip(understood)
            .try_for_each(|(value, kept)| refuse_unknown_keys(value, kept)),
        _ => Ok(()),
    }
}
