//! The graph that a run's specs go through.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::GraphDocument;

use crate::documents::templates::{self, Choices};

pub fn document(template: &str, name: &str, choices: &Choices) -> Result<GraphDocument> {
    let document = templates::fill(template, choices)?;
    // A run's worktree is gone once it completes, so it cannot be set off again.
    if document.trigger.is_some() {
        bail!(Error::bad_request(format!(
            "`{template}` takes its work from a trigger, not from tasks; use `canopy graph new <name> --template {template}`"
        )));
    }
    Ok(GraphDocument { name: name.into(), ..document })
}
