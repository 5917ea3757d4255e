//! Takes this machine's folders out of what a device is told of a graph.

use std::path::Path;

use anyhow::Result;
use canopy_protocol::graph::WatchedGraph;
use regex::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub struct Veil(Regex);

impl Veil {
    /// Over the graph's project, what it watches, and these other folders.
    pub fn over<'a>(
        graph: &'a WatchedGraph,
        others: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let watched = graph.stored.trigger.as_ref().and_then(|it| it.path.as_ref());
        let own = watched.into_iter().chain([&graph.workdir]).map(Path::new);
        let folders = own.chain(others).filter(|it| it.is_absolute() && it.parent().is_some());
        let mut folders: Vec<_> =
            folders.map(|it| regex::escape(it.to_string_lossy().trim_end_matches('/'))).collect();
        // The first that fits is taken, and a project may lie in the home folder.
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        folders.push(r"[^\s\S]".into());
        Ok(Self(Regex::new(&format!(r"\B(?:{})", folders.join("|")))?))
    }

    /// Leaves each folder its own name alone. Paths also stand in blockers, summaries and commands.
    pub fn cover<T: Serialize + DeserializeOwned>(&self, told: &T) -> Result<T> {
        let mut told = serde_json::to_value(told)?;
        self.cover_texts(&mut told);
        Ok(serde_json::from_value(told)?)
    }

    fn cover_texts(&self, value: &mut Value) {
        let name = |found: &Captures| found[0].rsplit('/').next().unwrap_or_default().to_owned();
        match value {
            Value::String(text) => *text = self.0.replace_all(text, name).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.cover_texts(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.cover_texts(item)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_text_keeps_a_folder_of_the_host() {
        let graph = serde_json::from_value(json!({
            "id": "g", "workdir": "/home/ann/work/api (2)",
            "document": {"description": "Fix /v1/users in src/home/ann", "trigger": {"kind": "watch", "path": "/srv/drop/"}},
            "state": {
                "status": "failed", "blocked": false, "nodes": {}, "specs": [], "runs": [],
                "blocker": "`/home/ann/.canopy/worktrees/a` is gone; see /home/ann/notes.md",
                "updated_at": "2027-01-01T00:00:00Z",
            },
        }))
        .unwrap();
        let graph = WatchedGraph::new(graph, json!({"trigger": {"path": "/srv/drop/"}}));
        let others = ["/home/ann", "/home/ann/.canopy", "/"].map(Path::new);
        let WatchedGraph { workdir, document, stored, state, .. } =
            Veil::over(&graph, others).unwrap().cover(&graph).unwrap();
        assert_eq!(workdir, "api (2)");
        assert_eq!(document["trigger"]["path"], "drop/");
        assert_eq!(stored.trigger.unwrap().path.unwrap(), "drop/");
        assert_eq!(stored.description.unwrap(), "Fix /v1/users in src/home/ann");
        assert_eq!(state.blocker.unwrap(), "`.canopy/worktrees/a` is gone; see ann/notes.md");
    }
}
