//! Saying in plain words what an edit does.

use rusqlite::Connection;
use serde_json::Value;

use crate::backlog::queue;
use crate::backlog::spec::{self, Near};
use crate::graph::graphs;

/// Sentences in which each word between backticks stands for a name. The first that can be filled
/// is the title.
pub type Titles = &'static [&'static str];

/// An edit that has been made, as JSON.
pub struct Made<'a> {
    pub db: &'a Connection,
    pub request: &'a Value,
    pub reply: &'a Value,
}

impl Made<'_> {
    pub fn title(&self, titles: Titles) -> Option<String> {
        titles.iter().find_map(|title| {
            let parts = title.split('`').enumerate().map(|(index, part)| match index % 2 {
                0 => Some(part.into()),
                _ => Some(format!("`{:.80}`", self.name_for(part)?)),
            });
            parts.collect()
        })
    }

    fn name_for(&self, key: &str) -> Option<String> {
        let Self { db, request, reply } = self;
        let given = request[key].as_str().filter(|given| !given.is_empty());
        let found = match key {
            "name" => reply["name"].as_str().or(reply["document"]["name"].as_str()).map(Into::into),
            "graph" => Some(graphs::get(db, reply["graph_id"].as_str()?).ok()?.name().into()),
            "queue_id" => queue::resolve(db, given?).and_then(|id| queue::name(db, &id)).ok(),
            "spec_id" => {
                let wanted = reply["spec_id"].as_str().or(given)?;
                spec::resolve_near(db, wanted, Near::default()).ok().map(|spec| spec.name)
            }
            _ => None,
        };
        found.or(given.map(Into::into))
    }
}
