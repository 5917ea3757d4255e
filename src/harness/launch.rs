//! Turns a profile and a request into a command line, an environment and launch files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use serde_json::Value;

use super::profile::{Profile, Variable, Variables, Words};
use super::{Approvals, Table};

/// Linux takes no single argument above 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 100 << 10;
const MCP_URL: &str = "{mcp_url}";
const WORKDIR: &str = "{workdir}";
const SESSION_ID: &str = "{session_id}";

pub struct HeadlessRequest<'a> {
    pub prompt: &'a str,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// The id of a conversation to go on with.
    pub resume: Option<&'a str>,
    pub yolo: bool,
    pub approvals: Approvals,
    pub mcp_url: &'a str,
    pub workdir: &'a Path,
    /// A folder of this launch's own. It is made if it is needed.
    pub scratch_dir: &'a Path,
    /// It already holds the launch's token, as `CANOPY_CALLER`.
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy)]
pub enum Conversation<'a> {
    /// With the id that it is to have.
    New(Option<&'a str>),
    /// With its id, where that is known.
    Resumed(Option<&'a str>),
}

pub struct InteractiveRequest<'a> {
    pub conversation: Conversation<'a>,
    pub prompt: Option<&'a str>,
    pub model: Option<&'a str>,
    pub yolo: bool,
    /// It goes on with a node's work, and so has the grants of that node's run.
    pub takes_over: bool,
    pub extra_args: &'a [String],
    pub mcp_url: &'a str,
    pub workdir: &'a Path,
    pub scratch_dir: &'a Path,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Invocation {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The file that holds the prompt.
    pub stdin: Option<PathBuf>,
}

impl Profile {
    pub fn headless(&self, request: HeadlessRequest) -> Result<Invocation> {
        self.check_headless(request.model)?;
        self.check_approvals(request.approvals)?;
        let mut launch = self.begin(request.env, request.workdir)?;
        // An argument prompt must stay next to the flag that takes it, as in `-p PROMPT`.
        launch.add(&self.headless_mode);
        // Written either way, as the record of what the agent was told.
        let file = request.scratch_dir.join("prompt.md");
        write_file(&file, request.prompt)?;
        if !self.prompt_via_stdin && request.prompt.len() <= MAX_ARGUMENT_BYTES {
            match launch.args.last_mut().filter(|last| last.ends_with('=')) {
                Some(flag) => flag.push_str(request.prompt),
                None => launch.args.push(as_operand(request.prompt)),
            }
        } else {
            launch.stdin = Some(file);
        }
        self.grant(&mut launch, request.approvals, request.yolo, request.mcp_url)?;
        self.hand_over_mcp(&mut launch, request.mcp_url, request.scratch_dir)?;
        self.choose_model(&mut launch, request.model);
        let effort = request.effort.filter(|_| !self.effort_flag.0.is_empty());
        launch.add_value(&self.effort_flag, effort);
        if let Some(id) = request.resume.filter(|_| self.can_resume()) {
            self.resume(&mut launch, id, request.workdir);
        }
        Ok(launch)
    }

    fn choose_model(&self, launch: &mut Invocation, model: Option<&str>) {
        match self.model_variable.clone().zip(model) {
            Some((variable, model)) => drop(launch.env.insert(variable, model.into())),
            None => launch.add_value(&self.model_flag, model),
        }
    }

    /// A node that is to ask does so in a run with `yolo` too.
    fn grant(&self, launch: &mut Invocation, wish: Approvals, yolo: bool, url: &str) -> Result<()> {
        let asking = self.asking.as_ref().filter(|_| wish != Approvals::Grant);
        let (args, env, hook) = match asking {
            Some(asking) if wish == Approvals::Ask => (&asking.args, &asking.env, Some(asking)),
            _ if yolo && self.has_yolo() => (&self.yolo_flag, &self.unattended_env, None),
            _ => (&self.unattended_args, &self.unattended_env, asking),
        };
        launch.add(args);
        launch.set(env, url)?;
        hook.map_or(Ok(()), |asking| launch.set(&asking.hook_env, url))
    }

    /// What a person would type to go on with a conversation.
    pub fn resume_command(&self, id: &str) -> Option<Vec<String>> {
        let (program, env) = Default::default();
        let mut line = Invocation { program, args: vec![self.binary.clone()], env, stdin: None };
        line.add_value(&self.resume_args, Some(id));
        self.resumes_by_id().then_some(line.args)
    }

    fn resume(&self, launch: &mut Invocation, id: &str, workdir: &Path) {
        let workdir = workdir.to_str().filter(|_| !self.workdir_flag.0.is_empty());
        launch.add_value(&self.workdir_flag, workdir);
        launch.add_value(&self.resume_args, Some(id));
    }

    /// A shell command that gets the program and a conversation's id.
    pub(super) fn on_conversation(
        &self,
        command: &str,
        id: &str,
        workdir: &Path,
        env: BTreeMap<String, String>,
    ) -> Result<Invocation> {
        let mut launch = self.begin(env, workdir)?;
        launch.set(&self.env_vars, "")?;
        launch.set(&self.unattended_env, "")?;
        let agent = std::mem::replace(&mut launch.program, "/bin/sh".into());
        launch.args =
            vec!["-c".into(), command.into(), agent.display().to_string(), as_operand(id)];
        Ok(launch)
    }

    /// Refuses what a take-over's launch would refuse, with nothing launched or written.
    pub fn check_take_over(
        &self,
        model: Option<&str>,
        workdir: &Path,
        env: BTreeMap<String, String>,
    ) -> Result<()> {
        self.check_model(model)?;
        let mut launch = self.begin(env, workdir)?;
        let variables = [&self.unattended_env, &self.env_vars, &self.mcp_env];
        variables.into_iter().try_for_each(|variables| launch.set(variables, ""))
    }

    /// What ends a conversation on the harness's own side, if it has such a command.
    pub fn session_end(
        &self,
        conversation: &str,
        env: BTreeMap<String, String>,
    ) -> Option<Invocation> {
        let words = Some(&self.session_end_args).filter(|words| !words.0.is_empty())?;
        let mut launch = self.bare_launch(env).ok()?;
        if words.0.iter().any(|word| word.contains(SESSION_ID)) {
            let id = as_operand(conversation);
            let fill =
                |word: &String| word.replace("{{session_id}}", SESSION_ID).replace(SESSION_ID, &id);
            launch.args.extend(words.0.iter().map(fill));
        } else {
            launch.add_value(words, Some(conversation));
        }
        Some(launch)
    }

    pub fn interactive(&self, request: InteractiveRequest) -> Result<Invocation> {
        self.check_model(request.model)?;
        if request.yolo && !self.has_yolo() {
            bail!(self.lacks("`yolo_flag`", "--yolo"));
        }
        if request.prompt.is_some_and(|prompt| prompt.len() > MAX_ARGUMENT_BYTES) {
            bail!(Error::too_large(
                "a first prompt may hold 100 KiB at most; put it in a file and name that instead"
            ));
        }
        let mut launch = self.begin(request.env, request.workdir)?;
        launch.add(&self.interactive_args);
        if request.yolo {
            launch.add(&self.yolo_flag);
        } else if request.takes_over {
            launch.add(&self.unattended_args);
        }
        if request.takes_over {
            launch.set(&self.unattended_env, request.mcp_url)?;
            let quoted = Value::from(request.workdir.to_string_lossy()).to_string();
            launch.args.extend(self.take_over_args.0.iter().map(|it| it.replace(WORKDIR, &quoted)));
        }
        self.hand_over_mcp(&mut launch, request.mcp_url, request.scratch_dir)?;
        self.choose_model(&mut launch, request.model);
        match request.conversation {
            Conversation::New(id) => launch.add_value(&self.session_id_set_flag, id),
            Conversation::Resumed(Some(id)) if self.resumes_by_id() => {
                self.resume(&mut launch, id, request.workdir);
            }
            Conversation::Resumed(_) => launch.add(&self.resume_last_args),
        }
        launch.args.extend_from_slice(request.extra_args);
        launch.add_value(&self.prompt_flag, request.prompt);
        Ok(launch)
    }

    /// Refuses what `headless` would refuse of the profile itself, with nothing launched.
    pub fn check_headless(&self, model: Option<&str>) -> Result<()> {
        if !self.can_run_headless() {
            bail!(Error::bad_request(format!(
                "{} is interactive only (`headless = false`); pick another agent",
                self.label
            )));
        }
        self.check_model(model)
    }

    fn check_model(&self, model: Option<&str>) -> Result<()> {
        if model.is_some() && self.model_flag.0.is_empty() && self.model_variable.is_none() {
            bail!(self.lacks("`model_flag`", "the model"));
        }
        Ok(())
    }

    fn lacks(&self, key: &str, wanted: &str) -> Error {
        let label = &self.label;
        Error::bad_request(format!(
            "{label} has no {key}; leave out {wanted}, or set that key under [[clis]] in config.toml"
        ))
    }

    /// For a command of the harness's that starts no agent.
    pub(super) fn bare_launch(&self, env: BTreeMap<String, String>) -> Result<Invocation> {
        let mut launch = self.begin(env, Path::new("/"))?;
        launch.set(&self.env_vars, "").map(|()| launch)
    }

    fn begin(&self, env: BTreeMap<String, String>, workdir: &Path) -> Result<Invocation> {
        let program = self.program(&env, workdir)?;
        Ok(Invocation { program, args: Vec::new(), env, stdin: None })
    }

    fn hand_over_mcp(&self, launch: &mut Invocation, url: &str, scratch_dir: &Path) -> Result<()> {
        launch.set(&self.env_vars, url)?;
        launch.set(&self.mcp_env, url)?;
        launch.args.extend(self.mcp_args.0.iter().map(|word| word.replace(MCP_URL, url)));
        if let Some(own) = &self.mcp_settings {
            own.lend(scratch_dir, &mut launch.env)?;
        }
        match &self.mcp_home {
            Some(home) => {
                let fill = |text: &str| text.replace(MCP_URL, url);
                home.make(&scratch_dir.join("home"), fill, &mut launch.env)
            }
            None => Ok(()),
        }
    }
}

impl Invocation {
    fn add(&mut self, words: &Words) {
        self.args.extend_from_slice(&words.0);
    }

    /// Adds a flag and its value in a form in which the value cannot pass for an option.
    fn add_value(&mut self, flag: &Words, value: Option<&str>) {
        let Some(value) = value else { return };
        self.add(flag);
        match self.args.last_mut().filter(|_| !flag.0.is_empty()) {
            // Even after `--`, a lone word such as `update` would be taken for a subcommand.
            Some(last) if last == "--" && !value.contains(' ') => {
                self.args.push(format!("{value} "));
            }
            Some(last) if last == "--" => self.args.push(value.to_owned()),
            Some(last) if last.ends_with('=') => last.push_str(value),
            Some(last) if last.starts_with("--") => *last = format!("{last}={value}"),
            _ => self.args.push(as_operand(value)),
        }
    }

    fn set(&mut self, variables: &Variables, mcp_url: &str) -> Result<()> {
        for (name, variable) in variables {
            let value = match variable {
                Variable::Text(text) => text.clone(),
                Variable::Json(addition) => {
                    let mut object = self.json_variable(name)?;
                    merge(&mut object, addition);
                    Value::Object(object).to_string()
                }
            };
            self.env.insert(name.clone(), value.replace(MCP_URL, mcp_url));
        }
        Ok(())
    }

    fn json_variable(&self, name: &str) -> Result<Table> {
        let Some(text) = self.env.get(name).filter(|text| !text.trim().is_empty()) else {
            return Ok(Table::new());
        };
        serde_json::from_str(text).map_err(|_| {
            let message = format!(
                "{name} is not a plain JSON object, so Canopy cannot add to it; fix or unset it"
            );
            Error::bad_request(message).into()
        })
    }
}

/// A leading space means nothing to a model, and keeps any parser from seeing an option.
fn as_operand(text: &str) -> String {
    if text.starts_with('-') { format!(" {text}") } else { text.to_owned() }
}

fn merge(into: &mut Table, addition: &Table) {
    for (key, added) in addition {
        match (into.get_mut(key), added) {
            (Some(Value::Object(inner)), Value::Object(added)) => merge(inner, added),
            (Some(Value::Array(inner)), Value::Array(added)) => {
                inner.retain(|element| !added.contains(element));
                inner.extend_from_slice(added);
            }
            _ => drop(into.insert(key.clone(), added.clone())),
        }
    }
}

pub(super) fn write_file(path: &Path, content: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), crate::home::create_private_folder)
        .and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}
