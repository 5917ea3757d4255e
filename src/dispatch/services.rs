//! The ground that every capability is handed.

use std::collections::BTreeSet;

use anyhow::Result;
use tokio::sync::watch;

use super::{Advisories, CALLER_VARIABLE, Events, Presence, Tokens};
use crate::config::Config;
use crate::home::{self, HOME_VARIABLE, Home};
use crate::kept::Kept;
use crate::process::{Environment, Processes};
use crate::store::Store;

pub struct Services {
    pub home: Home,
    pub store: Store,
    pub kept: Kept,
    pub config: Config,
    pub processes: Processes,
    pub events: Events,
    pub advisories: Advisories,
    pub presence: Presence,
    pub tokens: Tokens,
    /// The keys of the processes that wait for a person's answer.
    pub waiting: watch::Sender<BTreeSet<String>>,
    pub port: u16,
}

impl Services {
    pub fn mcp_url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }

    pub fn host_label(&self) -> String {
        match self.config.current().host_label.as_str() {
            "" => rustix::system::uname().nodename().to_string_lossy().into(),
            label => label.into(),
        }
    }

    /// Makes `canopy` inside a launched process be this binary, reach this daemon, and act under
    /// `token`. With no token it acts as the owner.
    pub fn launch_environment(&self, mut env: Environment, token: Option<&str>) -> Environment {
        let own_bin = self.home.join("bin").display().to_string();
        let path = env.get("PATH").map_or("/usr/bin:/bin", String::as_str);
        let others = path.split(':').filter(|folder| *folder != own_bin);
        let path = [own_bin.as_str()].into_iter().chain(others).collect::<Vec<_>>().join(":");
        env.insert("PATH".into(), path);
        env.insert(HOME_VARIABLE.into(), self.home.path().display().to_string());
        env.remove(CALLER_VARIABLE);
        if let Some(token) = token {
            self.tokens.note_environment(token, &env);
            env.insert(CALLER_VARIABLE.into(), token.into());
        }
        env
    }

    /// That of whoever last wrote in the thread, with its project as `PWD`. A reboot forgets it.
    pub fn thread_environment(&self, id: &str) -> Option<Environment> {
        serde_json::from_str(&self.processes.recall(&format!("thread {id}"))?).ok()
    }

    pub fn set_thread_environment(&self, id: &str, env: Option<&Environment>) {
        let env = env.and_then(|env| serde_json::to_string(env).ok());
        self.processes.remember(&format!("thread {id}"), env);
    }

    /// Puts this binary where `launch_environment` says that it is.
    pub fn link_own_binary(&self) -> Result<()> {
        let folder = self.home.join("bin");
        home::create_private_folder(&folder)?;
        Ok(home::replace_link(&folder.join("canopy"), &crate::process::own_program()?)?)
    }
}
