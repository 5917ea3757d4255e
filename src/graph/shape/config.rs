//! The typed config of each kind of node.

use std::time::Duration;

use canopy_protocol::graph::{EnsembleKind, Member, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::graph::template::Template;
use crate::harness::Approvals;

const LONGEST_TIME: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    /// The harness that runs it.
    #[serde(alias = "cli")]
    pub platform: Option<String>,
    /// In place of a platform or of members.
    pub crew: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// With markers such as `{{spec_content}}`.
    pub prompt_template: Option<Template>,
    /// A prompt of the `prompts` folder, used if there is no template.
    pub prompt_preset: Option<String>,
    /// Said when its conversation is resumed.
    pub resume_prompt: Option<Template>,
    /// 30 by default.
    pub timeout_minutes: Option<Minutes>,
    /// With false, each visit starts a new conversation.
    pub resume: Option<bool>,
    /// Ending with no verdict is a fail, not an error.
    pub require_report: bool,
    /// Once any node has them, a node without them fails if it commits.
    pub commit_rights: bool,
    /// It fails if it changes a file.
    pub read_only: bool,
    /// It gets the browser's tools, and its screenshots join the report.
    pub browser: bool,
    /// `grant_or_ask` asks in the inbox beyond the unattended grants, and `ask` in their place.
    pub approvals: Approvals,
    pub skills: Vec<String>,
    /// Names that one run at a time may hold, over all graphs.
    pub mutex: Vec<String>,
    /// How many times a harness that crashed is started again.
    pub infra_retry_limit: Option<u32>,
    pub infra_backoff_seconds: Option<u32>,
    pub infra_crash_max_seconds: Option<u32>,
}

/// What an ensemble has beside the keys of an agent, which its members share.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ensemble {
    pub kind: EnsembleKind,
    pub members: Vec<Member>,
    /// How many parallel members must pass. All by default.
    pub min_pass: Option<usize>,
    /// A parallel member that takes longer is ended, as failed.
    pub straggler_timeout_minutes: Option<Minutes>,
    /// With 0, the rest are ended as soon as the quorum is met.
    pub quorum_grace_minutes: Option<f64>,
    /// Fails on a finding this grave, in place of counting votes.
    pub block_on: Option<Severity>,
}

impl Ensemble {
    pub const KEYS: &[&str] = &[
        "kind",
        "members",
        "min_pass",
        "straggler_timeout_minutes",
        "quorum_grace_minutes",
        "block_on",
    ];
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Run by `sh -c`.
    pub command: Template,
    /// 1800 by default.
    pub timeout_seconds: Option<Seconds>,
    /// `exit_code_0`, `exit_code_0_and_output_contains:<text>` or `output_not_contains:<text>`.
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    pub success_condition: Success,
    #[serde(default)]
    pub commit_rights: bool,
    #[serde(default)]
    pub mutex: Vec<String>,
}

impl Check {
    /// A check that runs `command` as it is written.
    pub fn literal(command: &str, timeout: Duration) -> Self {
        Self {
            command: Template::literal(command),
            timeout_seconds: Some(Time(timeout.min(LONGEST_TIME))),
            success_condition: Success::ExitZero,
            commit_rights: false,
            mutex: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    #[serde(default)]
    evaluate: Evaluation,
    /// It passes if the previous node's output holds this text.
    pub value: String,
    #[serde(default)]
    pub commit_rights: bool,
    #[serde(default)]
    pub mutex: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Evaluation {
    #[default]
    OutputContains,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Router {
    pub mode: RouterMode,
    pub routes: Vec<Route>,
    /// The route to take when a model's answer is no label.
    pub fallback: Option<String>,
    #[serde(alias = "cli")]
    pub platform: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub prompt_template: Option<Template>,
    pub timeout_minutes: Option<Minutes>,
    /// What a router of mode `value` matches against its labels.
    pub source: Option<Source>,
    /// The route to take when that value is no label.
    pub default_route: Option<String>,
    pub commit_rights: bool,
}

impl Router {
    pub fn has_route(&self, label: &str) -> bool {
        self.routes.iter().any(|route| route.label() == label)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RouterMode {
    #[default]
    Model,
    Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    SpecType,
    SpecScope,
    PreviousOutput,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a label, or {label, description}")]
pub enum Route {
    Label(String),
    Described { label: String, description: Option<String> },
}

impl Route {
    pub fn label(&self) -> &str {
        let (Self::Label(label) | Self::Described { label, .. }) = self;
        label
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    pub timeout_seconds: Option<Seconds>,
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

/// A number of units that are `UNIT` seconds long.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, description = "")]
pub struct Time<const UNIT: u32>(pub Duration);

pub type Seconds = Time<1>;
pub type Minutes = Time<60>;

impl<const UNIT: u32> TryFrom<f64> for Time<UNIT> {
    type Error = &'static str;

    fn try_from(units: f64) -> Result<Self, Self::Error> {
        match Duration::try_from_secs_f64(units * f64::from(UNIT)) {
            Ok(time) if !time.is_zero() && time <= LONGEST_TIME => Ok(Self(time)),
            _ => Err("give a time above zero and within 30 days"),
        }
    }
}
