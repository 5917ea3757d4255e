//! Nodes that are kept by name: the built-in ones, and those in the `nodes` folder. It blocks.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::documents::LibraryNode;

use crate::home::Home;

const BUILT_IN: [&str; 6] = [
    include_str!("nodes/implementer.toml"),
    include_str!("nodes/cargo-gates.toml"),
    include_str!("nodes/reviewer-committer.toml"),
    include_str!("nodes/commit-check.toml"),
    include_str!("nodes/resilience.toml"),
    include_str!("nodes/ensemble-proposers.toml"),
];

/// Its `kind` and `config` are those of a graph's node, and its preset is in place.
pub fn find(_home: &Home, name: &str) -> Result<LibraryNode> {
    for text in BUILT_IN {
        let node: LibraryNode = toml_edit::de::from_str(text)?;
        if node.name == name {
            return Ok(node);
        }
    }
    bail!(Error::not_found(format!("there is no node `{name}`; see `canopy node list`")))
}
