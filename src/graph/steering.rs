//! Steering one spec by hand, whether or not its graph is running.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::graph::Member;
use canopy_protocol::takeover::Handback;

use super::Engine;
use crate::process::Environment;

/// A spec that stands still for a person.
pub struct Held {
    pub spec_id: String,
    pub node: String,
    /// Who ran the node. A check's is empty.
    pub worker: Member,
    pub conversation: Option<String>,
    pub folder: PathBuf,
    /// The folder in which the conversation was held, if it is not this one.
    pub moved_from: Option<PathBuf>,
    /// What the node's process had beside the launch's environment, but for its token.
    pub variables: Environment,
    /// What `note_session` was last told.
    pub session_id: Option<String>,
}

/// What a person says as they hand a spec back.
pub struct Parting {
    pub answer: Handback,
    pub note: Option<String>,
    /// The id that the conversation has now, if it has changed.
    pub conversation: Option<String>,
}

// Every id is a whole one.
impl Engine {
    /// Sends a spec to its implementer with a hint: a parked one with its work, one in flight as it
    /// is, and one that has landed for a further commit. A stopped graph goes on.
    pub async fn send_back(
        self: &Arc<Self>,
        _graph_id: &str,
        _spec_id: &str,
        _hint: Option<String>,
        _env: Environment,
    ) -> Result<()> {
        bail!("lanes are not built yet")
    }

    /// Stops the spec of a run at that run's node, with its work in a folder that nothing else
    /// touches until `hand_back`. Asking again gives the same.
    pub async fn hold(
        self: &Arc<Self>,
        _graph_id: &str,
        _run_id: &str,
        _env: Environment,
    ) -> Result<Held> {
        bail!("lanes are not built yet")
    }

    pub async fn note_session(&self, _graph_id: &str, _spec_id: &str, _id: &str) -> Result<()> {
        bail!("lanes are not built yet")
    }

    /// The person's session must have ended. A stopped graph goes on.
    pub async fn hand_back(
        self: &Arc<Self>,
        _graph_id: &str,
        _spec_id: &str,
        _parting: Parting,
        _env: Environment,
    ) -> Result<()> {
        bail!("lanes are not built yet")
    }
}
