//! A node whose config has been read and found sound.

use std::time::Duration;

use canopy_protocol::Error;
use canopy_protocol::graph::{EnsembleKind, Member, NodeDocument, NodeKind};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::config::{Agent, Check, Commit, Ensemble, Gate, Router, RouterMode};
use super::{Fault, decode, markers, rules};
use crate::graph::template::Template;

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
        let mut faults = Vec::new();
        match Self::read(node, is_node, &mut faults) {
            Some(parsed) if faults.is_empty() => Ok(parsed),
            _ => Err(faults.swap_remove(0).into()),
        }
    }

    /// Reads what it can, and adds at least one fault if that is not everything.
    pub fn read(
        node: &NodeDocument,
        is_node: impl Fn(&str) -> bool,
        faults: &mut Vec<Fault>,
    ) -> Option<Self> {
        let (config, mut own) = (node.config.clone(), Vec::new());
        let read = match node.kind {
            NodeKind::Agent => decode(config, &[], &mut own).map(Self::Agent),
            NodeKind::Check => despite("command", config, &mut own).map(Self::Check),
            NodeKind::Gate => despite("value", config, &mut own).map(Self::Gate),
            NodeKind::Commit => decode(config, &[], &mut own).map(Self::Commit),
            NodeKind::Router => {
                let is_off = |(key, value): &(String, Value)| key == "decision" && *value == false;
                let config = config.into_iter().filter(|it| !is_off(it)).collect();
                decode(config, &[], &mut own).map(Self::Router)
            }
            NodeKind::Ensemble => {
                let (its, shared): (Map<_, _>, _) =
                    config.into_iter().partition(|(key, _)| Ensemble::KEYS.contains(&key.as_str()));
                let both = decode(its, &[], &mut own).zip(decode(shared, Ensemble::KEYS, &mut own));
                both.map(|(its, shared)| Self::Ensemble(its, shared))
            }
        };
        if let Some(read) = &read {
            // A key that was left out for its fault is not also missing.
            let mut broken = rules::faults(read);
            broken.retain(|rule| !own.iter().any(|fault| fault.path == rule.path));
            own.extend(broken.into_iter().chain(markers::faults(read, is_node)));
        }
        let place = |fault: Fault| Fault { node: Some(node.name.clone()), ..fault.under("config") };
        faults.extend(own.into_iter().map(place));
        read
    }

    /// The settings of the agents that work at this node and give verdicts.
    pub fn agent(&self) -> Option<&Agent> {
        match self {
            Self::Agent(agent) | Self::Ensemble(_, agent) => Some(agent),
            _ => None,
        }
    }

    /// Each prompt that it has, with the path of its key.
    pub fn prompts(&self) -> Vec<(String, Template)> {
        let mut prompts = Vec::new();
        if let Some(agent) = self.agent() {
            prompts.push(("prompt_template".into(), agent.prompt_template.clone()));
            prompts.push(("resume_prompt".into(), agent.resume_prompt.clone()));
        }
        if let Self::Router(router) = self {
            prompts.push(("prompt_template".into(), router.prompt_template.clone()));
        } else if let Self::Ensemble(ensemble, _) = self {
            prompts.extend(ensemble.members.iter().enumerate().map(|(index, member)| {
                let prompt = member.prompt_override.as_deref().map(Template::parse);
                (format!("members[{index}].prompt_override"), prompt)
            }));
        }
        prompts.into_iter().filter_map(|(path, prompt)| Some((path, prompt?))).collect()
    }

    /// The agents that it names itself. With a crew it names none.
    pub fn named_agents(&self) -> Vec<Member> {
        let one = |platform: &Option<String>, model: &Option<String>| Member {
            platform: platform.clone(),
            model: model.clone(),
            ..Member::default()
        };
        match self {
            _ if self.agent().is_some_and(|agent| agent.crew.is_some()) => Vec::new(),
            Self::Agent(agent) => vec![one(&agent.platform, &agent.model)],
            Self::Router(router) if self.needs_harness() => {
                vec![one(&router.platform, &router.model)]
            }
            Self::Ensemble(ensemble, shared) => {
                let platform = |it: &Member| it.platform.clone().or(shared.platform.clone());
                ensemble.members.iter().map(|it| one(&platform(it), &it.model)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn is_parallel(&self) -> bool {
        matches!(self, Self::Ensemble(ensemble, _) if ensemble.kind == EnsembleKind::Parallel)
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

    pub fn has_browser(&self) -> bool {
        self.agent().is_some_and(|agent| agent.browser)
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

/// Reads a config even if its one required text is at fault, so that the rest can be judged.
fn despite<T: DeserializeOwned>(
    required: &str,
    mut config: Map<String, Value>,
    faults: &mut Vec<Fault>,
) -> Option<T> {
    decode(config.clone(), &[], faults).or_else(|| {
        config.insert(required.into(), "?".into());
        decode(config, &[], &mut Vec::new())
    })
}
