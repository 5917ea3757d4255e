//! The settings in force, and the file that they come from.

mod file;
mod kind;
mod profiles;
mod registry;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::settings::{ApplyTime, SettingRow, Source};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::watch;

use crate::home::REGISTRY_FILE;
use file::File;
pub use kind::{SkillSource, listener_ip};
pub use profiles::{FROM_REGISTRY, is_own};
pub use registry::Settings;
use registry::{DECLARATIONS, Declaration};

pub struct Config {
    path: PathBuf,
    loaded: Mutex<Loaded>,
    changes: watch::Sender<Arc<Settings>>,
    /// Held from reading the file to writing it.
    editing: Mutex<()>,
    /// Held through a reload, so that an earlier reading never replaces a later one.
    reading: Mutex<()>,
}

#[derive(Default)]
struct Loaded {
    settings: Arc<Settings>,
    /// What the file last held when it parsed.
    written: Map<String, Value>,
    /// Why it does not parse now.
    fault: Option<String>,
}

impl Config {
    /// The defaults, until `reload` succeeds.
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            loaded: Mutex::default(),
            changes: Default::default(),
            editing: Mutex::default(),
            reading: Mutex::default(),
        }
    }

    pub fn current(&self) -> Arc<Settings> {
        self.loaded.lock().settings.clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Settings>> {
        self.changes.subscribe()
    }

    /// Reads the files again. An invalid value, or a file that does not parse, changes nothing.
    pub fn reload(&self) -> Result<()> {
        let _reading = self.reading.lock();
        let written = File::read(&self.path).and_then(|file| file.values());
        let taken = profiles::taken(&self.path.with_file_name(REGISTRY_FILE));
        let mut loaded = self.loaded.lock();
        loaded.fault = written.as_ref().err().map(|fault| format!("{fault:#}"));
        self.take(&mut loaded, written?, taken)
    }

    /// What a file would hold that gave the settings in force.
    pub fn as_written(&self) -> Map<String, Value> {
        let (settings, defaults) = (self.current(), Settings::default());
        let changed = DECLARATIONS.iter().filter(|it| (it.get)(&settings) != (it.get)(&defaults));
        let own = settings.clis.iter().filter(|table| is_own(table)).cloned().collect();
        changed
            .map(|it| (it.key.into(), (it.get)(&settings)))
            .chain([("clis".into(), own)])
            .collect()
    }

    /// Puts in force what `as_written` gave, to stand wherever the file has a fault.
    pub fn go_on_from(&self, written: Map<String, Value>) -> Result<()> {
        let taken = profiles::taken(&self.path.with_file_name(REGISTRY_FILE));
        self.take(&mut self.loaded.lock(), written, taken)
    }

    fn take(
        &self,
        loaded: &mut Loaded,
        written: Map<String, Value>,
        from_registry: Vec<Map<String, Value>>,
    ) -> Result<()> {
        let (mut settings, defaults) = ((*loaded.settings).clone(), Settings::default());
        for setting in DECLARATIONS {
            match written.get(setting.key) {
                Some(value) if !setting.kind.accepts(value) => {}
                Some(value) => (setting.set)(&mut settings, value.clone())?,
                None => (setting.set)(&mut settings, (setting.get)(&defaults))?,
            }
        }
        settings.clis.retain(is_own);
        settings.clis = [from_registry, cli_tables(&written).unwrap_or(settings.clis)].concat();
        if settings != *loaded.settings {
            loaded.settings = Arc::new(settings);
            self.changes.send_replace(loaded.settings.clone());
        }
        loaded.written = written;
        Ok(())
    }

    /// For a setting on which nothing may be done by guess.
    pub fn ensure_valid(&self, key: &str) -> Result<()> {
        let row = self.loaded.lock().row(declaration(key)?);
        let refusal = format!("{key} in config.toml is not {}; mend it", row.accepts);
        ensure!(row.status == "ok", Error::bad_request(refusal));
        Ok(())
    }

    /// The value of a setting that names a server, or why there is none to contact.
    pub fn address(&self, key: &str) -> Result<String> {
        self.ensure_valid(key)?;
        let row = self.loaded.lock().row(declaration(key)?);
        let address = row.value.as_str().filter(|address| !address.is_empty());
        address.map(Into::into).with_context(|| {
            format!("{key} is not set; set it with `canopy config set {key} <address>`")
        })
    }

    pub fn set(&self, key: &str, typed: &str) -> Result<SettingRow> {
        let Declaration { kind, .. } = declaration(key)?;
        let refusal = || Error::bad_request(format!("{key} takes {kind}, not `{typed}`"));
        let value = kind.parse(typed).with_context(refusal)?;
        self.edit(key, |file| file.set(key, value))
    }

    pub fn reset(&self, key: &str) -> Result<SettingRow> {
        declaration(key)?;
        self.edit(key, |file| file.remove(key))
    }

    fn edit(&self, key: &str, change: impl FnOnce(&mut File) -> Result<()>) -> Result<SettingRow> {
        let _editing = self.editing.lock();
        let mut file = File::read(&self.path)?;
        change(&mut file)?;
        file.write(&self.path)?;
        self.reload()?;
        Ok(self.loaded.lock().row(declaration(key)?))
    }

    /// Every setting, then whatever else in the file has no effect.
    pub fn rows(&self) -> Vec<SettingRow> {
        let loaded = self.loaded.lock();
        let mut rows: Vec<_> = DECLARATIONS.iter().map(|setting| loaded.row(setting)).collect();
        for (key, value) in &loaded.written {
            if key == "clis" {
                let fault = cli_tables(&loaded.written).is_none();
                rows.extend(fault.then(|| stray(key, value, "invalid: write each as [[clis]]")));
            } else if declaration(key).is_err() {
                rows.push(stray(key, value, "unknown"));
            }
        }
        let broken = |fault| stray("config.toml", &Value::Null, &format!("invalid: {fault}"));
        rows.extend(loaded.fault.as_ref().map(broken));
        rows
    }
}

impl Loaded {
    fn row(&self, setting: &Declaration) -> SettingRow {
        let Declaration { key, kind, apply, description, get, .. } = *setting;
        let (source, status) = match self.written.get(key) {
            None => (Source::Default, "ok".into()),
            Some(value) if kind.accepts(value) => (Source::File, "ok".into()),
            Some(value) => (Source::File, format!("invalid: {value} is not {kind}")),
        };
        SettingRow {
            key: key.into(),
            default: get(&Settings::default()),
            value: get(&self.settings),
            source,
            apply,
            status,
            accepts: kind.to_string(),
            description: description.into(),
        }
    }
}

fn stray(key: &str, value: &Value, status: &str) -> SettingRow {
    SettingRow {
        key: key.into(),
        default: Value::Null,
        value: value.clone(),
        source: Source::File,
        apply: ApplyTime::Now,
        status: status.into(),
        accepts: String::new(),
        description: String::new(),
    }
}

fn cli_tables(written: &Map<String, Value>) -> Option<Vec<Map<String, Value>>> {
    written.get("clis").map_or(Some(Vec::new()), |clis| serde_json::from_value(clis.clone()).ok())
}

/// Refuses a key that is no setting, naming the one that was probably meant.
pub fn check_key(key: &str) -> Result<(), Error> {
    declaration(key).map(drop)
}

fn declaration(key: &str) -> Result<&'static Declaration, Error> {
    DECLARATIONS.iter().find(|setting| setting.key == key).ok_or_else(|| {
        let mut keys = DECLARATIONS.iter().map(|setting| setting.key);
        let close = |known: &&str| {
            known.ends_with(&format!(".{key}")) || strsim::damerau_levenshtein(known, key) <= 3
        };
        let hint = match keys.find(close) {
            Some(known) => format!("did you mean `{known}`?"),
            None => "see `canopy config list`".into(),
        };
        Error::not_found(format!("there is no setting `{key}`; {hint}"))
    })
}
