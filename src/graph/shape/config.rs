//! The typed config of each kind of node.

use std::time::Duration;

use canopy_protocol::graph::{NodeDocument, NodeKind};
use canopy_protocol::{Error, frame};
use serde::{Deserialize, Deserializer, de};

use crate::graph::template::Template;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);
const LONGEST_TIMEOUT: Duration = Duration::from_hours(30 * 24);

/// What `{{output:<node>}}` starts with.
pub const OUTPUT_MARKER: &str = "output:";

const PROMPT_MARKERS: &[&str] = &[
    "graph_name",
    "workdir",
    "spec_id",
    "spec_name",
    "spec_content",
    "spec_code",
    "spec_type",
    "spec_scope",
    "spec_commit_message",
    "node",
    "node_id",
    "run_id",
    "previous_feedback",
];

const COMMAND_MARKERS: &[&str] = &[
    "graph_name",
    "workdir",
    "spec_id",
    "spec_name",
    "spec_start_head",
    "spec_start_dirty",
    "spec_committed_head",
];

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Agent(Agent),
    Check(Check),
    Commit(Commit),
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    #[serde(alias = "cli")]
    pub platform: Option<String>,
    pub model: Option<String>,
    pub prompt_template: Option<Template>,
    pub resume_prompt: Option<Template>,
    #[serde(default, deserialize_with = "time::<60, _>")]
    timeout_minutes: Option<Duration>,
    resume: Option<bool>,
    #[serde(default)]
    pub require_report: bool,
    #[serde(default)]
    commit_rights: bool,
    pub infra_retry_limit: Option<u32>,
    pub infra_backoff_seconds: Option<u32>,
    pub infra_crash_max_seconds: Option<u32>,
}

impl Agent {
    pub fn resumes(&self) -> bool {
        self.resume.unwrap_or(true)
    }

    pub fn markers(&self) -> impl Iterator<Item = &str> {
        self.prompt_template.iter().chain(&self.resume_prompt).flat_map(Template::markers)
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub command: Template,
    #[serde(default, deserialize_with = "time::<1, _>")]
    timeout_seconds: Option<Duration>,
    #[serde(default)]
    pub success_condition: Success,
    #[serde(default)]
    commit_rights: bool,
}

impl Check {
    /// A check that runs `command` as it is written.
    pub fn literal(command: &str, timeout: Duration) -> Self {
        Self {
            command: Template::literal(command),
            timeout_seconds: Some(timeout.min(LONGEST_TIMEOUT)),
            success_condition: Success::ExitZero,
            commit_rights: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    #[serde(default, deserialize_with = "time::<1, _>")]
    timeout_seconds: Option<Duration>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Success {
    #[default]
    ExitZero,
    ExitZeroAndContains(String),
    NotContains(String),
}

impl Success {
    /// The text to look for in the output.
    pub fn needle(&self) -> Option<&str> {
        match self {
            Self::ExitZero => None,
            Self::ExitZeroAndContains(needle) | Self::NotContains(needle) => Some(needle),
        }
    }
}

impl TryFrom<String> for Success {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.split_once(':').filter(|(_, needle)| !needle.is_empty()) {
            None if text == "exit_code_0" => Ok(Self::ExitZero),
            Some(("exit_code_0_and_output_contains", needle)) => {
                Ok(Self::ExitZeroAndContains(needle.into()))
            }
            Some(("output_not_contains", needle)) => Ok(Self::NotContains(needle.into())),
            _ => Err("use exit_code_0, exit_code_0_and_output_contains:<text> or \
                      output_not_contains:<text>"),
        }
    }
}

/// Reads a number of units that are `UNIT` seconds long.
fn time<'de, const UNIT: u32, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    let Some(units) = Option::<f64>::deserialize(from)? else { return Ok(None) };
    match Duration::try_from_secs_f64(units * f64::from(UNIT)) {
        Ok(time) if !time.is_zero() && time <= LONGEST_TIMEOUT => Ok(Some(time)),
        _ => Err(de::Error::custom("give a time above zero and within 30 days")),
    }
}

impl Node {
    /// `is_node` tells whether the graph has a node of some name.
    pub fn parse(node: &NodeDocument, is_node: impl Fn(&str) -> bool) -> Result<Self, Error> {
        let (place, config) = (format!("node `{}`", node.name), node.config.clone());
        let parsed = match node.kind {
            NodeKind::Agent => Self::Agent(frame::decode(&place, config)?),
            NodeKind::Check => Self::Check(frame::decode(&place, config)?),
            NodeKind::Commit => Self::Commit(frame::decode(&place, config)?),
        };
        let unknown = match &parsed {
            Self::Agent(agent) => agent
                .markers()
                .filter(|marker| !marker.strip_prefix(OUTPUT_MARKER).is_some_and(&is_node))
                .find(|marker| !PROMPT_MARKERS.contains(marker))
                .map(|marker| (marker, PROMPT_MARKERS.join(", ") + ", output:<node>")),
            Self::Check(check) => (check.command.markers())
                .find(|marker| !COMMAND_MARKERS.contains(marker))
                .map(|marker| (marker, COMMAND_MARKERS.join(", "))),
            Self::Commit(_) => None,
        };
        match unknown {
            None => Ok(parsed),
            Some((marker, known)) => Err(Error::bad_request(format!(
                "{place} has the unknown marker {{{{{marker}}}}}; put a backslash before it to \
                 keep it as text, or use one of {known}"
            ))),
        }
    }

    pub fn timeout(&self) -> Duration {
        let timeout = match self {
            Self::Agent(agent) => agent.timeout_minutes,
            Self::Check(check) => check.timeout_seconds,
            Self::Commit(commit) => commit.timeout_seconds,
        };
        timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub fn may_commit(&self) -> bool {
        match self {
            Self::Agent(agent) => agent.commit_rights,
            Self::Check(check) => check.commit_rights,
            Self::Commit(_) => true,
        }
    }
}
