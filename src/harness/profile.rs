//! The fields of a profile, as a built-in file or a `[[clis]]` table gives them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use canopy_protocol::Error;
use serde::Deserialize;
use serde_json::Value;

use super::Table;
use super::approvals::Asking;
use super::confinement::Confinement;
use super::dialect::Dialect;
use super::linked_home::LinkedHome;
use super::own_settings::{OwnSettings, OwnSkills};
use super::reader::Reader;
use super::signals::{InputBox, StatusRules};
use super::trail::Trail;
use super::vitals::Vital;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    pub label: String,
    /// Suggestions for a person to pick from. Any other model may be named too.
    pub models: Vec<String>,
    /// Written from the CLI's documentation, and never run against it.
    pub untested: bool,
    /// Never listed or picked, but still there for whoever names it.
    pub(super) hidden: bool,
    pub(super) binary: String,
    pub(super) model_flag: Words,
    /// The variable that names the model, for a harness with no flag for that.
    pub(super) model_variable: Option<String>,
    /// What precedes a node's `effort`. A harness with none runs at its own.
    pub(super) effort_flag: Words,
    pub(super) yolo_flag: Words,
    /// What a person runs to log in.
    login_command: Option<String>,
    pub(super) env_vars: Variables,

    /// What it prints for these must match the pattern, or it is another program of that name.
    pub(super) identity_args: Words,
    pub(super) identity_pattern: Option<String>,
    /// Other programs have its name, so it counts as installed only once it has matched.
    pub(super) has_namesakes: bool,
    /// These have it list its models, one to a line.
    pub(super) models_list_cmd: Words,

    pub(super) interactive_args: Words,
    /// What precedes the first prompt of an interactive launch.
    pub(super) prompt_flag: Words,

    /// What precedes an id that Canopy picks for a new interactive conversation.
    pub(super) session_id_set_flag: Words,
    /// Finds a conversation's id, as its first group, in what the agent prints when it leaves.
    conversation_pattern: Option<String>,
    /// Finds that id while it runs.
    pub conversation_trail: Option<Trail>,
    /// It prints that id when Ctrl+C makes it leave, and not when a signal does.
    pub leaves_by_ctrl_c: bool,
    /// These go back to a conversation whose id is not known.
    pub(super) resume_last_args: Words,

    headless: Option<bool>,
    pub(super) headless_mode: Words,
    pub(super) prompt_via_stdin: bool,
    output: Dialect,
    pub(super) resume_args: Words,
    /// These let an agent edit files and run commands with nobody there to approve.
    pub(super) unattended_args: Words,
    pub(super) unattended_env: Variables,
    /// Leaves it Canopy's tools and no others. Without this it cannot be a thread's agent.
    pub(super) confined: Option<Confinement>,
    pub(super) asking: Option<Asking>,
    /// These end a conversation that outlives its process, whose id replaces `{session_id}`.
    pub(super) session_end_args: Words,

    /// What precedes the folder, for a harness that would resume in the conversation's old one.
    pub(super) workdir_flag: Words,
    /// Whether taking over one of its nodes opens it, or else a shell.
    take_over: Option<bool>,
    /// These trust the folder of a take-over, which replaces `{workdir}` as a quoted string.
    pub(super) take_over_args: Words,
    /// Its conversations cannot leave the folder in which they began.
    pub(super) resumes_in_place: bool,
    /// A shell command that binds a conversation to the folder in which it runs.
    pub(super) move_command: Option<String>,
    /// A shell command that repairs a saved conversation, as a session's first turn begins and
    /// before it is resumed.
    pub(super) mend_command: Option<String>,

    /// For this harness, these take the place of the `graphs.infra_*` settings.
    pub infra_retry_limit: Option<u32>,
    pub infra_backoff_seconds: Option<u32>,
    pub infra_crash_max_seconds: Option<u32>,

    /// These hand over Canopy's MCP server, whose address replaces `{mcp_url}`.
    pub(super) mcp_args: Words,
    pub(super) mcp_env: Variables,
    pub(super) mcp_home: Option<LinkedHome>,
    /// Where `canopy mcp install` writes.
    pub mcp_settings: Option<OwnSettings>,
    /// Where `canopy browser setup` puts its skill.
    pub skills: Option<OwnSkills>,

    pub status: StatusRules,
    pub input_box: Option<InputBox>,
}

impl Profile {
    /// An error completes a sentence about the profile.
    pub(super) fn parse(table: Table) -> Result<Self, String> {
        let mut profile = Self::deserialize(&table).map_err(|cause| {
            // Each key is read alone, because serde does not say which one it stumbled on.
            let blame = |(key, value): (&String, &Value)| {
                let alone = Table::from_iter([(key.clone(), value.clone())]);
                Self::deserialize(alone)
                    .err()
                    .map(|cause| format!("has a bad key `{key}`: {cause}"))
            };
            table.iter().find_map(blame).unwrap_or_else(|| format!("is bad: {cause}"))
        })?;
        if profile.name.is_empty() || profile.name.contains(['/', ',', ' ']) {
            return Err("needs a name with no slash, comma or space".into());
        }
        if profile.binary.is_empty() {
            return Err("needs `binary`, the program to run".into());
        }
        let patterns = [
            ("a `conversation_pattern`", &profile.conversation_pattern),
            ("an `identity_pattern`", &profile.identity_pattern),
        ];
        for (key, pattern) in patterns {
            if let Some(Err(_)) = pattern.as_deref().map(regex_syntax::parse) {
                return Err(format!("has {key} that is no regular expression"));
            }
        }
        if profile.label.is_empty() {
            profile.label = profile.name.clone();
        }
        Ok(profile)
    }

    /// For an agent that is still running when its profile has been removed.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The program that, started by hand, is this agent.
    pub fn program_to_recognise(&self) -> Option<&str> {
        (!self.hidden && !self.has_namesakes).then_some(&self.binary)
    }

    pub fn installed(&self, env: &BTreeMap<String, String>) -> bool {
        self.program(env, Path::new("/")).is_ok_and(|program| self.is_known_as(&program))
    }

    pub fn program(&self, env: &BTreeMap<String, String>, workdir: &Path) -> Result<PathBuf> {
        which::which_in(&self.binary, env.get("PATH"), workdir).map_err(|_| {
            let message = format!(
                "{} is not installed: `{}` is not a program on PATH; install it, or set its `binary` under [[clis]] in config.toml",
                self.label, self.binary
            );
            Error::new(canopy_protocol::ErrorCode::SpawnFailed, message).into()
        })
    }

    pub fn can_run_headless(&self) -> bool {
        self.headless != Some(false)
    }

    /// A plain harness never says which conversation it had, so it has none to go back to.
    pub fn can_resume(&self) -> bool {
        self.resumes_by_id() && self.output != Dialect::Plain
    }

    /// A profile that needs no argument to run unattended is most likely a script's.
    pub fn can_be_taken_over(&self) -> bool {
        let signs = [&self.headless_mode, &self.interactive_args, &self.resume_args];
        self.take_over.unwrap_or(signs.iter().any(|words| !words.0.is_empty()))
    }

    pub fn resumes_by_id(&self) -> bool {
        !self.resume_args.0.is_empty()
    }

    pub fn can_resume_in_a_pane(&self, knows_id: bool) -> bool {
        (knows_id && self.resumes_by_id()) || !self.resume_last_args.0.is_empty()
    }

    /// Whether Canopy can name a new interactive conversation.
    pub fn takes_conversation_id(&self) -> bool {
        !self.session_id_set_flag.0.is_empty()
    }

    pub fn conversation_in(&self, screen: &str) -> Option<String> {
        let pattern = regex::Regex::new(self.conversation_pattern.as_ref()?).ok()?;
        Some(pattern.captures_iter(screen).last()?.get(1)?.as_str().into())
    }

    /// The command to run when its login is rejected.
    pub fn login_hint(&self) -> String {
        self.login_command.clone().unwrap_or_else(|| self.binary.clone())
    }

    pub fn has_yolo(&self) -> bool {
        !self.yolo_flag.0.is_empty()
    }

    /// Whether an unattended run changes what this harness may do.
    pub fn grants_permissions(&self) -> bool {
        !self.unattended_args.0.is_empty() || !self.unattended_env.is_empty()
    }

    /// Whether an unattended run can only be had with its approvals off.
    pub fn has_no_narrower_grant(&self) -> bool {
        self.has_yolo() && self.unattended_args.0 == self.yolo_flag.0
    }

    /// Whether it prints records as it works.
    pub fn streams(&self) -> bool {
        self.output != Dialect::Plain
    }

    /// Reads a line of its standard error.
    pub fn vital_in_log(&self, line: &str) -> Option<Vital> {
        self.output.vital_in_log(line)
    }

    pub fn gives_tokens(&self) -> bool {
        self.output.gives_tokens()
    }

    pub fn gives_cost(&self) -> bool {
        self.output.gives_cost()
    }

    pub fn reader(&self) -> Reader {
        Reader::new(self.output)
    }
}

/// Arguments, written as a list or as one string that is split the way a shell would.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Words(pub Vec<String>);

impl TryFrom<Value> for Words {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(line) => shlex::split(&line).ok_or("a quote is not closed"),
            list => Vec::deserialize(list).map_err(|_| "expected a string or a list of strings"),
        }
        .map(Self)
    }
}

pub(super) type Variables = BTreeMap<String, Variable>;

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a string, or a table to merge into the variable's JSON")]
pub(super) enum Variable {
    Text(String),
    Json(Table),
}

impl Variable {
    /// With each text in it put through `fill`.
    pub fn filled(&self, fill: &impl Fn(&str) -> String) -> Self {
        fn walk(value: &mut Value, fill: &impl Fn(&str) -> String) {
            match value {
                Value::String(text) => *text = fill(text),
                Value::Array(items) => items.iter_mut().for_each(|it| walk(it, fill)),
                Value::Object(fields) => fields.values_mut().for_each(|it| walk(it, fill)),
                _ => {}
            }
        }
        let mut filled = self.clone();
        match &mut filled {
            Self::Text(text) => *text = fill(text),
            Self::Json(table) => table.values_mut().for_each(|it| walk(it, fill)),
        }
        filled
    }
}
