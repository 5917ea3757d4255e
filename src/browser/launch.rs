//! Starting a Chromium with a profile of its own.
//!
//! It is driven through a pipe. A debugging port would be open to every user of the machine, and
//! Chromium ends by itself when the pipe closes, so even a killed daemon leaves none behind.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use tokio::process::Command;

use super::{Options, Wire};
use crate::process::{self, Environment};
use crate::{home, text};

const PROGRAMS: [&str; 8] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "brave-browser",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const FLAGS: [&str; 11] = [
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--window-size=1280,900",
];

/// Chromium takes its pipe on descriptors 3 and 4.
const ON_ITS_DESCRIPTORS: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;
const LOG: &str = "chromium.log";

pub fn find(options: &Options, env: &Environment) -> Result<PathBuf> {
    let find = |name: &str| {
        process::find_program(home::expand(name, env.get("HOME")).to_str()?, env, Path::new("/"))
    };
    match &options.binary {
        Some(named) => find(named).with_context(|| {
            format!("browser.binary names `{named}`, which is no program; change the setting")
        }),
        None => PROGRAMS.into_iter().find_map(find).context(
            "no Chromium or Chrome is on the daemon's PATH; install one, set browser.binary, or \
             pair your own browser with `canopy browser pair`",
        ),
    }
}

/// `folder` is the lane's. It blocks.
pub fn start(options: &Options, folder: &Path) -> Result<Wire> {
    let mut env = process::own_environment();
    let (program, profile) = (find(options, &env)?, folder.join("profile"));
    env.retain(|name, _| !name.starts_with("CANOPY_"));
    home::create_private_folder(&profile)?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ON_ITS_DESCRIPTORS]).arg(&program).args(FLAGS);
    command.arg(format!("--user-data-dir={}", profile.display()));
    // With no screen there is no keyring to unlock either.
    command.args(["--headless", "--password-store=basic"].iter().filter(|_| options.is_headless));
    // Chromium refuses to run as root with its sandbox.
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg("about:blank").env_clear().envs(env).current_dir(folder).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(folder.join(LOG))?);
    let mut child = command.spawn().with_context(|| format!("{}", program.display()))?;
    let (writer, reader) = child.stdin.take().zip(child.stdout.take()).context("it has no pipe")?;
    tokio::spawn(async move { child.wait().await });
    Ok(Wire::over_pipes(writer, reader))
}

/// Why one that was started never answered. It blocks.
pub fn last_words(folder: &Path) -> String {
    let said = text::read(&folder.join(LOG)).unwrap_or_default();
    let last = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("nothing");
    let (last, log) = (text::printable(last), folder.join(LOG));
    format!("the browser did not start, and said: {last:.300}; see {}", log.display())
}
