//! Crews: named lists of agents that ensembles, nodes and hooks share.

use serde::{Deserialize, Serialize};

use crate::graph::Member;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Crew {
    pub name: String,
    pub description: Option<String>,
    /// Goes up by one at each change of the members.
    pub version: u32,
    pub members: Vec<Member>,
}
