//! Agent CLIs as data: how to launch each one, and how to read what it prints.

mod approvals;
mod confinement;
mod dialect;
mod identity;
mod launch;
pub mod limit;
mod linked_home;
mod models;
mod namesakes;
mod own_settings;
pub mod plugins;
mod profile;
mod reader;
mod signals;
mod tending;
mod trail;
mod usage;
mod vitals;

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::Error;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use crate::config::{FROM_REGISTRY, is_own};
use crate::wording::nearest;
pub use approvals::Approvals;
pub use dialect::Event;
pub use identity::Found;
pub use launch::{Conversation, HeadlessRequest, InteractiveRequest, Invocation};
pub use own_settings::OwnServer;
pub use profile::Profile;
pub use reader::Reader;
pub use signals::{StatusRules, is_frame};
pub use usage::{Meter, Reading, Usage};
pub use vitals::Vital;

/// In the order in which `canopy run` prefers them.
const BUILT_IN: [&str; 14] = [
    include_str!("profiles/claude.toml"),
    include_str!("profiles/codex.toml"),
    include_str!("profiles/opencode.toml"),
    include_str!("profiles/gemini.toml"),
    include_str!("profiles/copilot.toml"),
    include_str!("profiles/qwen.toml"),
    include_str!("profiles/kilo.toml"),
    include_str!("profiles/cline.toml"),
    include_str!("profiles/mistral.toml"),
    include_str!("profiles/cursor.toml"),
    include_str!("profiles/kiro.toml"),
    include_str!("profiles/antigravity.toml"),
    include_str!("profiles/stand-in.toml"),
    include_str!("profiles/stand-in-2.toml"),
];

pub type Table = Map<String, Value>;

#[derive(Debug, Clone)]
pub struct Harnesses {
    profiles: Arc<[Arc<Profile>]>,
}

impl Harnesses {
    /// The built-in profiles, with each of `Settings::clis` overriding one or adding another.
    pub fn load(clis: &[Table]) -> Result<Self> {
        // Every greeting and every look at a session asks, and the tables seldom change.
        static LAST: Mutex<Option<(Vec<Table>, Harnesses)>> = Mutex::new(None);
        let mut last = LAST.lock();
        if let Some((_, harnesses)) = last.as_ref().filter(|(tables, _)| tables == clis) {
            return Ok(harnesses.clone());
        }
        Ok(last.insert((clis.to_vec(), Self::parse(clis)?)).1.clone())
    }

    fn parse(clis: &[Table]) -> Result<Self> {
        let mut tables = built_in()?;
        let (own, taken): (Vec<_>, Vec<_>) = clis.iter().partition(|table| is_own(table));
        // One that another version of Canopy took may mean nothing to this one.
        let taken = taken
            .into_iter()
            .filter_map(|table| with_registry_fields(table.get("name")?.as_str()?, table).ok());
        taken.for_each(|table| lay_over(&mut tables, table));
        for (index, entry) in own.into_iter().enumerate() {
            if !entry.get("name").is_some_and(Value::is_string) {
                bail!(Error::bad_request(format!(
                    "[[clis]] entry {} in config.toml has no name; give it one, as in name = \"mine\"",
                    index + 1
                )));
            }
            lay_over(&mut tables, entry.clone());
        }
        let parse = |table: Table| {
            let name = table.get("name").cloned().unwrap_or_default();
            Profile::parse(table).map(Arc::new).map_err(|problem| {
                Error::bad_request(format!(
                    "[[clis]] entry {name} {problem}; fix it in config.toml"
                ))
            })
        };
        Ok(Self { profiles: tables.into_iter().map(parse).collect::<Result<_, _>>()? })
    }

    pub fn get(&self, name: &str) -> Result<&Profile> {
        if let Some(profile) = self.profiles.iter().find(|profile| profile.name == name) {
            return Ok(profile);
        }
        let known: Vec<_> = self.iter().map(|profile| profile.name.as_str()).collect();
        let meant = nearest(name, known.iter().copied());
        let guess = meant.map(|it| format!("did you mean {it:?}? If not, ")).unwrap_or_default();
        bail!(Error::not_found(format!(
            "unknown agent {name:?}; {guess}use one of {}, or add it under [[clis]] in config.toml",
            known.join(", ")
        )))
    }

    /// As `get`, for a run with nobody there.
    pub fn headless(&self, name: &str, model: Option<&str>) -> Result<&Profile> {
        let profile = self.get(name)?;
        profile.check_headless(model).map(|()| profile)
    }

    pub fn into_profiles(self) -> Arc<[Arc<Profile>]> {
        self.profiles
    }

    /// Those that are offered to a person.
    pub fn iter(&self) -> impl Iterator<Item = &Profile> {
        self.profiles.iter().map(Arc::as_ref).filter(|profile| !profile.hidden)
    }
}

fn built_in() -> Result<Vec<Table>> {
    let parse = |text| toml_edit::de::from_str(text).context("a built-in profile is broken");
    BUILT_IN.into_iter().map(parse).collect()
}

fn lay_over(tables: &mut Vec<Table>, entry: Table) {
    match tables.iter_mut().find(|table| table.get("name") == entry.get("name")) {
        Some(table) => {
            // Whoever names the program has said which one is meant.
            if entry.contains_key("binary") {
                table.remove("has_namesakes");
            }
            table.extend(entry);
        }
        None => tables.push(entry),
    }
}

/// The whole profile that a registry's `fields` make of `name`, if they make one.
pub fn with_registry_fields(name: &str, fields: &Table) -> Result<Table> {
    static TABLES: LazyLock<Vec<Table>> = LazyLock::new(|| built_in().unwrap_or_default());
    let base = TABLES.iter().find(|table| table.get("name").is_some_and(|it| it == name));
    let mut table = base.cloned().unwrap_or_default();
    ensure!(!table.contains_key("hidden"), "it is Canopy's own");
    table.extend(fields.clone());
    table.remove(FROM_REGISTRY);
    table.insert("name".into(), name.into());
    Profile::parse(table.clone()).map_err(|problem| anyhow::anyhow!("it {problem:.300}"))?;
    Ok(table)
}

#[cfg(test)]
mod tests;
