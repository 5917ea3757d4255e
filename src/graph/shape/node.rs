//! A node whose config has been read and found sound.

use std::time::Duration;

use canopy_protocol::graph::{NodeDocument, NodeKind};
use canopy_protocol::{Error, frame};
use serde_json::Map;

use super::config::{Agent, Check, Commit, Ensemble, Gate, Router, RouterMode};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Agent(Agent),
    /// With the settings that its members share.
    Ensemble(Ensemble, Agent),
    Check(Check),
    Gate(Gate),
    Router(Router),
    Commit(Commit),
}

impl Node {
    /// `is_node` tells whether the graph has a node of some name.
    pub fn parse(node: &NodeDocument, is_node: impl Fn(&str) -> bool) -> Result<Self, Error> {
        let (place, mut config) = (format!("node `{}`", node.name), node.config.clone());
        config.retain(|_, value| !value.is_null());
        let parsed = match node.kind {
            NodeKind::Agent => Self::Agent(frame::decode(&place, config)?),
            NodeKind::Check => Self::Check(frame::decode(&place, config)?),
            NodeKind::Gate => Self::Gate(frame::decode(&place, config)?),
            NodeKind::Router => Self::Router(frame::decode(&place, config)?),
            NodeKind::Commit => Self::Commit(frame::decode(&place, config)?),
            NodeKind::Ensemble => {
                let (own, shared): (Map<_, _>, _) =
                    config.into_iter().partition(|(key, _)| Ensemble::KEYS.contains(&key.as_str()));
                Self::Ensemble(frame::decode(&place, own)?, frame::decode(&place, shared)?)
            }
        };
        super::markers::check(&place, &parsed, is_node)?;
        Ok(parsed)
    }

    /// The settings of the agents that work at this node and give verdicts.
    pub fn agent(&self) -> Option<&Agent> {
        match self {
            Self::Agent(agent) | Self::Ensemble(_, agent) => Some(agent),
            _ => None,
        }
    }

    /// Whether a harness runs it.
    pub fn needs_harness(&self) -> bool {
        self.agent().is_some()
            || matches!(self, Self::Router(router) if router.mode == RouterMode::Model)
    }

    pub fn timeout(&self) -> Duration {
        let timeout = match self {
            Self::Agent(agent) | Self::Ensemble(_, agent) => agent.timeout_minutes.map(|it| it.0),
            Self::Router(router) => router.timeout_minutes.map(|it| it.0),
            Self::Check(check) => check.timeout_seconds.map(|it| it.0),
            Self::Commit(commit) => commit.timeout_seconds.map(|it| it.0),
            Self::Gate(_) => None,
        };
        timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub fn may_commit(&self) -> bool {
        match self {
            Self::Agent(agent) | Self::Ensemble(_, agent) => agent.commit_rights,
            Self::Check(check) => check.commit_rights,
            Self::Gate(gate) => gate.commit_rights,
            Self::Router(router) => router.commit_rights,
            Self::Commit(_) => true,
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.agent().is_some_and(|agent| agent.read_only)
    }

    pub fn mutexes(&self) -> &[String] {
        match self {
            Self::Agent(agent) | Self::Ensemble(_, agent) => &agent.mutex,
            Self::Check(check) => &check.mutex,
            Self::Gate(gate) => &gate.mutex,
            Self::Router(_) | Self::Commit(_) => &[],
        }
    }
}
