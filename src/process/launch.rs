//! What to start, and the starting itself, which happens in the keeper.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Pid;
use rustix::termios::{self, InputModes, OptionalActions, Winsize};
use serde::{Deserialize, Serialize};

use super::{Environment, family};

/// What runs a check. Only those are brief enough for their start to matter.
pub const SHELL: &str = "/bin/sh";
/// The keeper, or whoever started it, may have ignored these, and that is inherited.
const IGNORED: [libc::c_int; 5] =
    [libc::SIGPIPE, libc::SIGQUIT, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Launch {
    /// Names the process to the keeper, also across a restart of the daemon.
    pub key: String,
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: Environment,
    pub cwd: PathBuf,
    pub io: Io,
    /// Ends whatever it leaves behind when it exits by itself.
    pub sweep_on_exit: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Io {
    Pty {
        cols: u16,
        rows: u16,
    },
    /// Output is appended, so both streams may name one file. Its folder is made if need be.
    Files {
        stdin: Option<PathBuf>,
        stdout: PathBuf,
        stderr: PathBuf,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct SpawnError {
    pub message: String,
    /// Trying again cannot help: the program is missing or cannot be run.
    pub permanent: bool,
}

impl Launch {
    /// Starts it in a session of its own, and gives its terminal if it has one.
    pub fn start(&self) -> Result<(Pid, Option<OwnedFd>), SpawnError> {
        self.try_start().map_err(|cause| SpawnError {
            message: format!("cannot start {}: {cause}", self.program.display()),
            permanent: !matches!(
                cause.raw_os_error(),
                Some(libc::EAGAIN | libc::ENOMEM | libc::EMFILE | libc::ENFILE | libc::ETXTBSY)
            ),
        })
    }

    fn try_start(&self) -> io::Result<(Pid, Option<OwnedFd>)> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&self.cwd).env_clear().envs(&self.env);
        command.env(family::MARK, &self.key);
        let terminal = match &self.io {
            Io::Pty { cols, rows } => {
                let pty = open_terminal(*cols, *rows)?;
                command.stdin(pty.user.try_clone()?).stdout(pty.user.try_clone()?).stderr(pty.user);
                Some(pty.controller)
            }
            Io::Files { stdin, stdout, stderr } => {
                let stdin = File::open(stdin.as_deref().unwrap_or(Path::new("/dev/null")))?;
                stdout.parent().map(crate::home::create_private_folder).transpose()?;
                let streams = [stdin, append_to(stdout)?, append_to(stderr)?];
                #[cfg(target_os = "linux")]
                if self.program == Path::new(SHELL) {
                    return Ok((super::quick_start::start(self, streams, &IGNORED)?, None));
                }
                let [stdin, stdout, stderr] = streams;
                command.stdin(stdin).stdout(stdout).stderr(stderr);
                None
            }
        };
        let has_terminal = terminal.is_some();
        // SAFETY: between fork and exec this makes only system calls, and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                rustix::process::setsid()?;
                if has_terminal {
                    rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
                }
                for signal in IGNORED {
                    libc::signal(signal, libc::SIG_DFL);
                }
                Ok(())
            });
        }
        Ok((Pid::from_child(&command.spawn()?), terminal))
    }
}

fn open_terminal(cols: u16, rows: u16) -> io::Result<rustix_openpty::Pty> {
    let size = Winsize { ws_col: cols, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 };
    let pty = rustix_openpty::openpty(None, Some(&size))?;
    let mut modes = termios::tcgetattr(&pty.user)?;
    modes.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&pty.user, OptionalActions::Now, &modes)?;
    Ok(pty)
}

fn append_to(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}
