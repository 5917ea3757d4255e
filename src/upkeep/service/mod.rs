//! Canopy as a service of the user's own. The service is the keeper, in the foreground.

mod launchd;
mod systemd;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::binary;
use crate::home::{self, HOME_VARIABLE, Home};
use crate::process;

/// In a comment of each file, so that a person's own is never written over.
const MARK: &str = "Written by `canopy daemon install-service`";
/// The keeper gives the daemon 5 s, and then all else 4 s.
const SECONDS_TO_STOP: u32 = 20;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
}

/// What the service runs. Of the environment it has only what is no secret.
pub struct Definition {
    pub program: String,
    home: String,
    path: String,
    port: Option<u16>,
}

impl Definition {
    pub fn of_this_program(home: &Home, port: Option<u16>) -> Result<Self> {
        let text = |path: &Path| {
            let text = path.to_str().filter(|text| !text.contains(char::is_control));
            text.map(str::to_owned).with_context(|| {
                format!("a service cannot name {path:?}; move it to a path of printable UTF-8")
            })
        };
        // Version managers extend PATH in interactive shells only, and a service has none.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path)
            .filter(|folder| folder.is_absolute() && *folder != home.join("bin"));
        let path = folders.filter_map(|folder| text(&folder).ok()).collect::<Vec<_>>().join(":");
        let program = text(&binary::lasting_path(home)?)?;
        Ok(Self { program, home: text(home.path())?, path, port })
    }

    fn start_args(&self) -> Vec<String> {
        let port = self.port.map(|port| format!("--port={port}"));
        ["daemon", "start", "--foreground"].map(String::from).into_iter().chain(port).collect()
    }

    fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let variables = [(HOME_VARIABLE, self.home.as_str()), ("PATH", self.path.as_str())];
        variables.into_iter().filter(|(_, value)| !value.is_empty())
    }
}

/// How the file that is there compares with what this program would write.
#[derive(Debug, PartialEq)]
pub enum Installed {
    No,
    Yes,
    ByHand,
    ForAnotherHome,
    ForAnotherProgram,
}

/// A command of the service manager's, as its words.
pub type Step = Vec<String>;

impl Manager {
    pub const OF_THIS_SYSTEM: Self =
        if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd };

    pub fn file(self) -> Result<PathBuf> {
        let home = std::env::home_dir().context("there is no home folder; set HOME")?;
        Ok(match self {
            Self::Systemd => systemd::file(&home),
            Self::Launchd => launchd::file(&home),
        })
    }

    pub fn text(self, definition: &Definition) -> String {
        match self {
            Self::Systemd => systemd::unit(definition),
            Self::Launchd => launchd::plist(definition),
        }
    }

    pub fn installed(self, definition: &Definition) -> Result<Installed> {
        let file = self.file()?;
        if file.symlink_metadata().is_err() {
            return Ok(Installed::No);
        }
        let written = fs::read_to_string(file).unwrap_or_default();
        let (home, program) = match self {
            Self::Systemd => (
                systemd::variable(HOME_VARIABLE, &definition.home),
                systemd::word(&definition.program),
            ),
            Self::Launchd => {
                (launchd::string(&definition.home), launchd::string(&definition.program))
            }
        };
        Ok(match () {
            () if !written.contains(MARK) => Installed::ByHand,
            () if !written.contains(&home) => Installed::ForAnotherHome,
            () if !written.contains(&program) => Installed::ForAnotherProgram,
            () => Installed::Yes,
        })
    }

    /// Refuses to touch a file that is not this home's.
    pub fn claim(self, definition: &Definition) -> Result<Installed> {
        let (installed, file) = (self.installed(definition)?, self.file()?);
        let file = file.display();
        ensure!(
            installed != Installed::ByHand,
            "{file} was not written by Canopy; move it away first"
        );
        ensure!(
            installed != Installed::ForAnotherHome,
            "{file} serves another {HOME_VARIABLE}; run `canopy daemon uninstall-service` with that one first"
        );
        Ok(installed)
    }

    /// From then on it starts at each login, whether or not the manager can be told now.
    pub fn write(self, definition: &Definition) -> Result<()> {
        let file = self.file()?;
        let made = file.parent().map_or(Ok(()), fs::create_dir_all);
        made.with_context(|| format!("cannot write {}", file.display()))?;
        home::replace_file(&file, self.text(definition).as_bytes())?;
        match self {
            Self::Systemd => systemd::enable(&file).context("cannot enable the service"),
            Self::Launchd => Ok(()),
        }
    }

    /// A daemon that is running goes on.
    pub async fn remove(self, is_running: bool) -> Result<()> {
        let file = self.file()?;
        match self {
            Self::Systemd => {
                attempt(systemd::control("disable")).await;
                let _ = fs::remove_file(systemd::enabling_link(&file));
            }
            // It would end a service that is running.
            Self::Launchd if is_running => {}
            Self::Launchd => attempt(launchd::control("bootout")).await,
        }
        fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        if self == Self::Systemd {
            attempt(systemd::reload()).await;
        }
        Ok(())
    }

    /// Has the manager take up the file that was written, and start the service unless its keeper
    /// would find the home taken.
    pub async fn take_up(self, is_running: bool) -> Result<()> {
        if self == Self::Launchd && !is_running {
            // It refuses to load what it has loaded.
            attempt(launchd::control("bootout")).await;
        }
        for step in self.taking_up(is_running)? {
            perform(&step).await?;
        }
        Ok(())
    }

    pub fn taking_up(self, is_running: bool) -> Result<Vec<Step>> {
        let enabling = match self {
            Self::Systemd => systemd::enable_by_path(&self.file()?),
            Self::Launchd => launchd::control("enable"),
        };
        Ok(if is_running { vec![enabling] } else { vec![enabling, self.starting()?] })
    }

    pub fn starting(self) -> Result<Step> {
        Ok(match self {
            Self::Systemd => systemd::control("start"),
            Self::Launchd => launchd::bootstrap(&self.file()?),
        })
    }
}

/// For a step that has the manager forget: one that cannot be told, or that never knew the
/// service, has nothing to forget.
async fn attempt(step: Step) {
    let _ = perform(&step).await;
}

async fn perform(step: &Step) -> Result<()> {
    let (name, args) = step.split_first().context("a step has no command")?;
    let env = process::own_environment();
    let program = process::find_program(name, &env, Path::new("/"));
    let program = program.with_context(|| format!("there is no `{name}` on PATH"))?;
    process::ask(&program, args, &env).await.with_context(|| format!("`{name}` failed")).map(drop)
}
