//! The graph that a run's specs go through.

use anyhow::{Context, Result};
use canopy_protocol::graph::GraphDocument;

use super::choices::Choices;

pub fn document(name: &str, choices: &Choices) -> Result<GraphDocument> {
    let mut document: GraphDocument = toml_edit::de::from_str(include_str!("template.toml"))
        .context("the built-in template is broken")?;
    document.name = name.into();
    for node in &mut document.nodes {
        let mut set = |key: &str, value| node.config.insert(key.into(), value);
        let worker = match node.name.as_str() {
            "implement" => &choices.agent,
            "review" => &choices.reviewer,
            "check" => {
                // Braces in the person's command are theirs, not markers.
                set("command", choices.check.replace("{{", r"\{{").into());
                set("timeout_seconds", choices.check_timeout.as_secs().into());
                continue;
            }
            _ => continue,
        };
        set("platform", worker.platform.as_str().into());
        if let Some(model) = &worker.model {
            set("model", model.as_str().into());
        }
    }
    Ok(document)
}
