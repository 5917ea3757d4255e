//! A throw-away home with a cleared environment, in which the real binary runs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::eventually;

/// All that is on a test's PATH, so that no agent CLI of this machine is ever found.
const TOOLS: &[&str] = &[
    "sh", "git", "cat", "cp", "dd", "dirname", "basename", "env", "false", "grep", "head", "kill",
    "ls", "mkdir", "mkfifo", "mv", "od", "printf", "rm", "sed", "seq", "sleep", "stty", "tail",
    "touch", "tr", "true", "uname", "wc", "yes",
];

const LONGEST_COMMAND: std::time::Duration = std::time::Duration::from_secs(120);

pub struct World {
    _folder: TempDir,
    root: PathBuf,
    /// The whole environment of each command. A test may add to it.
    pub env: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("canopy-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let mut env = BTreeMap::new();
        for (name, folder) in [("HOME", "home"), ("PATH", "bin"), ("TMPDIR", "tmp")] {
            fs::create_dir(root.join(folder)).unwrap();
            env.insert(name.into(), root.join(folder).display().to_string());
        }
        let fixed = [("SHELL", "/bin/sh"), ("TERM", "xterm-256color"), ("LANG", "C.UTF-8")];
        let quiet = [("PS1", "$ "), ("GIT_CONFIG_NOSYSTEM", "1")];
        env.extend(fixed.into_iter().chain(quiet).map(|(name, value)| (name.into(), value.into())));
        let world = Self { _folder: folder, root, env };
        TOOLS.iter().for_each(|tool| world.add_tool(tool));
        world
    }

    /// Puts one of this machine's programs on the PATH.
    pub fn add_tool(&self, name: &str) {
        if let Ok(found) = which::which(name) {
            let _ = std::os::unix::fs::symlink(found, self.root.join("bin").join(name));
        }
    }

    /// Puts a shell script on the PATH.
    pub fn add_script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.write(self.root.join("bin").join(name), &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// A path under HOME, which is also where commands run.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join("home").join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, contents: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// A file that is absent reads as empty.
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.path("")).stdin(Stdio::null());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_canopy"));
        command.args(args);
        command
    }

    pub fn canopy(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// Starts a detached session that runs a shell command.
    #[track_caller]
    pub fn session(&self, name: &str, script: &str) -> String {
        self.canopy(&["session", "new", "--name", name, "--", "sh", "-c", script]).ok()
    }

    /// Waits until the session shows `text`, and gives its screen.
    #[track_caller]
    pub fn await_text(&self, session: &str, text: &str) -> String {
        eventually(|| {
            let screen = self.canopy(&["session", "read", session]).stdout;
            if screen.contains(text) { Ok(screen) } else { Err(format!("{text:?} in:\n{screen}")) }
        })
    }

    /// The listed session of this name, or null.
    pub fn item(&self, name: &str) -> Value {
        let items = self.canopy(&["session", "list", "--json"]).json();
        items
            .as_array()
            .unwrap()
            .iter()
            .find(|item| item["name"] == name)
            .cloned()
            .unwrap_or_default()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.canopy(&["daemon", "status", "--json"]).stdout).unwrap()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("daemon log:\n{}", self.canopy(&["daemon", "logs"]).stdout);
        }
        self.canopy(&["daemon", "stop", "--force"]);
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let pipes = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = pipes.spawn().unwrap();
        let (pid, (alive, ended)) = (child.id(), std::sync::mpsc::channel::<()>());
        // A command that hangs fails its own test, and does not hold up the suite.
        std::thread::spawn(move || {
            if ended.recv_timeout(LONGEST_COMMAND)
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                super::send_signal(pid.into(), rustix::process::Signal::KILL);
            }
        });
        let output = child.wait_with_output().unwrap();
        drop(alive);
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    /// The trimmed output of a command that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout.trim().into()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// The one line of a command that must be refused.
    #[track_caller]
    pub fn refused(self) -> String {
        assert_eq!((self.code, self.stderr.lines().count()), (1, 1), "{self:#?}");
        self.stderr.trim().trim_start_matches("canopy: ").into()
    }
}
