//! Canopy's MCP server and skill in a harness's own settings, for the launches that Canopy has no part in.

mod document;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::{Profile, Table};
use crate::home::{HOME_VARIABLE, create_private_folder};
use document::Document;

const SERVER: &str = "canopy";
const PROGRAM: &str = "{canopy}";

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnSettings {
    /// Under `HOME`. The variable, if it is set, names a folder in its place.
    #[serde(default)]
    folder: PathBuf,
    variable: Option<String>,
    /// The first that exists is written, or else the last. They are TOML or JSON by their names.
    files: Vec<PathBuf>,
    /// It names another file to read instead. A launch then gets a copy that has Canopy's server.
    copy_variable: Option<String>,
    /// The key of the table of servers.
    servers: String,
    /// `{canopy}` stands for this program.
    entry: Table,
    /// The key under which an entry has its variables.
    env_key: String,
}

/// Where it looks for the user's skills.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnSkills {
    /// These two are as in `OwnSettings`.
    #[serde(default)]
    folder: PathBuf,
    variable: Option<String>,
    path: PathBuf,
}

impl OwnSkills {
    pub fn folder(&self, env: &BTreeMap<String, String>) -> Result<PathBuf> {
        Ok(located(&self.folder, self.variable.as_deref(), env)?.join(&self.path))
    }
}

pub struct OwnServer<'a> {
    pub program: &'a Path,
    /// Canopy's home, if it is not the usual one.
    pub home: Option<&'a Path>,
}

impl Profile {
    pub fn own_settings(&self) -> Result<&OwnSettings> {
        self.mcp_settings.as_ref().context(
            "its profile has no `mcp_settings`; add a server that runs `canopy stdio` to it by hand",
        )
    }
}

impl OwnSettings {
    /// Gives the file, and whether it changed. What a person added to the entry stays.
    pub fn install(
        &self,
        server: &OwnServer,
        env: &BTreeMap<String, String>,
    ) -> Result<(PathBuf, bool)> {
        let file = self.file(env)?;
        self.add_to(&file, server).map(|changed| (file, changed))
    }

    /// Points a launch at its own copy of the file, if its profile says how.
    pub(super) fn lend(
        &self,
        scratch_dir: &Path,
        env: &mut BTreeMap<String, String>,
    ) -> Result<()> {
        let Some(variable) = &self.copy_variable else { return Ok(()) };
        let own = env.get(variable).map_or_else(|| self.file(env), |named| Ok(named.into()))?;
        self.has_own_entry(&Document::read(&own)?, &own)?;
        let copy = scratch_dir.join(own.file_name().unwrap_or(SERVER.as_ref()));
        create_private_folder(scratch_dir)?;
        if own.exists() {
            let copied = fs::read(&own).and_then(|content| fs::write(&copy, content));
            copied.with_context(|| format!("cannot copy {}", own.display()))?;
        }
        self.add_to(&copy, &OwnServer { program: Path::new(SERVER), home: None })?;
        env.insert(variable.clone(), copy.to_string_lossy().into_owned());
        Ok(())
    }

    fn file(&self, env: &BTreeMap<String, String>) -> Result<PathBuf> {
        let files = self.files(env)?;
        let file = files.iter().find(|file| file.exists()).or(files.last());
        file.cloned().context("`mcp_settings` in its profile names no file")
    }

    fn add_to(&self, file: &Path, server: &OwnServer) -> Result<bool> {
        let mut document = Document::read(file)?;
        self.has_own_entry(&document, file)?;
        let text = |path: &Path| {
            let text = path.to_str().map(str::to_owned);
            text.with_context(|| format!("{} is not UTF-8; move it", path.display()))
        };
        let (program, entry) = (text(server.program)?, [&*self.servers, SERVER]);
        for (key, value) in &self.entry {
            document.set(&entry, key, &filled(value, &program))?;
        }
        let variables = [&*self.servers, SERVER, &self.env_key];
        match server.home {
            Some(home) => document.set(&variables, HOME_VARIABLE, &text(home)?.into())?,
            None => document.remove(&variables, HOME_VARIABLE),
        }
        document.save()
    }

    pub fn is_installed(&self, env: &BTreeMap<String, String>) -> Result<bool> {
        self.files(env)?.iter().try_fold(false, |found, file| {
            Ok(found || self.has_own_entry(&Document::read(file)?, file)?)
        })
    }

    /// Gives the files that had it.
    pub fn remove(&self, env: &BTreeMap<String, String>) -> Result<Vec<PathBuf>> {
        let mut changed = Vec::new();
        for file in self.files(env)? {
            let mut document = Document::read(&file)?;
            if self.has_own_entry(&document, &file)? {
                document.remove(&[&self.servers], SERVER);
                document.save()?;
                changed.push(file);
            }
        }
        Ok(changed)
    }

    /// Refuses a server of the same name that is something else.
    fn has_own_entry(&self, document: &Document, file: &Path) -> Result<bool> {
        let Some(entry) = document.text_of(&[&self.servers], SERVER) else { return Ok(false) };
        let runs_bridge = regex::Regex::new(r#"["'](stdio|bridge)["'][\s,]*\]"#)?;
        if !runs_bridge.is_match(&entry) {
            bail!(
                "{} has a server called `{SERVER}` that does not run `canopy stdio`; rename or remove it by hand",
                file.display()
            );
        }
        Ok(true)
    }

    fn files(&self, env: &BTreeMap<String, String>) -> Result<Vec<PathBuf>> {
        let folder = located(&self.folder, self.variable.as_deref(), env)?;
        Ok(self.files.iter().map(|file| folder.join(file)).collect())
    }
}

/// `folder` under `HOME`, or in its place the one that `variable` names.
fn located(
    folder: &Path,
    variable: Option<&str>,
    env: &BTreeMap<String, String>,
) -> Result<PathBuf> {
    let set = |name: &str| env.get(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    match variable.and_then(set) {
        Some(moved) => Ok(moved),
        None => Ok(set("HOME").context("there is no home folder; set HOME")?.join(folder)),
    }
}

fn filled(value: &Value, program: &str) -> Value {
    match value {
        Value::String(text) => text.replace(PROGRAM, program).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, program)).collect(),
        other => other.clone(),
    }
}
