//! `canopy config`

use anyhow::{Context as _, Result, ensure};
use canopy_protocol::settings::{ListSettings, ResetSetting, SetSetting, SettingRow};
use serde_json::Value;

use super::{Context, output, tui};
use crate::config::{self, Config};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List every setting with its value and where that came from
    List {
        /// Only this group, such as `tui`
        #[arg(long)]
        group: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a setting's value
    Get { key: String },
    /// Change a setting
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Go back to a setting's default
    Reset { key: String },
    /// Print the path of config.toml
    Path,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::List { group, json } => list(context, group.as_deref(), json),
        Command::Get { key } => get(context, &key),
        Command::Set { key, value } => {
            config::check_key(&key)?;
            tui::check_choice(&context.home, &key, value.trim()).context("nothing was changed")?;
            changed(&context.connect_or_start()?.call(&SetSetting { key, value })?)
        }
        Command::Reset { key } => changed(&context.connect()?.call(&ResetSetting { key })?),
        Command::Path => output::line(&context.home.config().to_string_lossy()),
    }
}

/// The daemon reads no theme or keymap, so it cannot tell of one that does not load.
fn rows(context: &Context) -> Result<Vec<SettingRow>> {
    let mut rows = declared_rows(context)?;
    for row in rows.iter_mut().filter(|row| row.status == "ok") {
        if let Err(fault) = tui::check_choice(&context.home, &row.key, &plain(&row.value)) {
            row.status = format!("invalid: {fault:#}");
        }
    }
    Ok(rows)
}

/// A running daemon knows better than the file: it keeps the last good value of a bad line.
fn declared_rows(context: &Context) -> Result<Vec<SettingRow>> {
    match context.connect_if_running()? {
        Some(mut connection) => Ok(connection.call(&ListSettings {})?.items),
        None => {
            let config = Config::new(context.home.config());
            // A file that does not parse is one of the rows.
            let _ = config.reload();
            Ok(config.rows())
        }
    }
}

fn list(context: &Context, group: Option<&str>, json: bool) -> Result<()> {
    let mut rows = rows(context)?;
    if let Some(group) = group {
        rows.retain(|row| row.key.split('.').next() == Some(group));
        ensure!(!rows.is_empty(), "there is no group `{group}`; see `canopy config list`");
    }
    if json {
        return output::json(&rows);
    }
    let cells = rows.into_iter().map(|row| {
        let (source, apply) = (row.source.to_string(), row.apply.to_string());
        [row.key, plain(&row.default), plain(&row.value), source, apply, row.status]
    });
    output::table(["key", "default", "value", "source", "apply", "status"], cells)
}

fn get(context: &Context, key: &str) -> Result<()> {
    config::check_key(key)?;
    let rows = rows(context)?;
    for row in rows.iter().filter(|row| row.key == key || row.key == "config.toml") {
        if row.status != "ok" {
            output::note(&format!("canopy: {}: {}", row.key, row.status));
        }
    }
    rows.iter().filter(|row| row.key == key).try_for_each(|row| output::line(&plain(&row.value)))
}

fn changed(row: &SettingRow) -> Result<()> {
    output::line(&format!("{} = {} ({})", row.key, plain(&row.value), row.apply))
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "-".into(),
        other => other.to_string(),
    }
}
