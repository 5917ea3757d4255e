//! The keeper remembers the settings in force, so that a typing error costs a new daemon nothing.

use anyhow::Result;
use serde_json::Value;

use crate::config::Config;
use crate::home::Home;
use crate::process::Processes;

const REMEMBERED: &str = "settings";

pub fn load(home: &Home, processes: &Processes, restarted: bool) -> Result<Config> {
    let config = Config::new(home.config());
    if let Some(written) = processes.recall(REMEMBERED) {
        config.go_on_from(serde_json::from_str(&written)?)?;
    }
    match config.reload() {
        // Sessions are waiting for this daemon.
        Err(fault) if restarted => {
            tracing::warn!("the last good settings stay in force: {fault:#}")
        }
        loaded => loaded?,
    }
    remember(&config, processes);
    Ok(config)
}

pub fn remember(config: &Config, processes: &Processes) {
    processes.remember(REMEMBERED, Some(Value::Object(config.as_written()).to_string()));
}
