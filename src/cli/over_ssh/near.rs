//! The person's side: it sends a command line to a server, and does what that asks for.

use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use canopy_protocol::client::Connection;
use canopy_ui::Absence;

use super::messages::{Answer, Bytes, Job, Opening, Order, Told};
use super::redial::Redial;
use crate::cli::{editor, output, person, tui};
use crate::home::Home;
use crate::ssh::{Channel, Prompts, Saved, Server, Unreachable};

/// More than any command takes.
const MOST_INPUT_BYTES: u64 = 32 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long after its timeout a wait's answer may still be on its way.
const LATENESS: Duration = Duration::from_secs(5);

/// Runs this process's own command line on `host`.
pub fn run(host: &str) -> Result<ExitCode> {
    let home = Home::locate()?;
    let (server, mut channel) = dial(&home, host)?;
    let mut job = Job::Command(std::env::args_os().collect());
    let mut errand = Errand { home: &home, server: &server, waiting: None };
    loop {
        if let Some(code) = errand.attend(channel, job)? {
            return Ok(code);
        }
        let Some(waiting) = &mut errand.waiting else {
            bail!(Unreachable::new(
                &server,
                "the connection dropped before the command ended; it was not sent again, so see \
                 whether it took effect"
            ));
        };
        (channel, job) = waiting.reconnect(&server)?;
    }
}

/// A connection to the daemon on `host`, for a command that reads or writes files here.
pub fn connect(host: &str) -> Result<Connection> {
    let (server, channel) = dial(&Home::locate()?, host)?;
    Redial::new(server.clone()).join_daemon(channel, false).map_err(|absence| {
        let reason = match absence {
            Absence::Stopped => {
                format!(
                    "its daemon is not running; start it with `{} daemon start`",
                    server.command()
                )
            }
            Absence::Unreachable(reason) | Absence::GaveUp(reason) => reason,
        };
        Unreachable::new(&server, &reason).into()
    })
}

fn dial(home: &Home, host: &str) -> Result<(Server, Channel)> {
    // On the server it would be the owner.
    crate::cli::owner::refuse_agents("use --host")?;
    let server = Saved::read(home)?.find(host).cloned().unwrap_or_else(|| Server::unsaved(host));
    let channel = Channel::open(&server, Prompts::Allowed)?;
    Ok((server, channel))
}

struct Errand<'a> {
    home: &'a Home,
    server: &'a Server,
    /// Once the command only waits.
    waiting: Option<Waiting>,
}

struct Waiting {
    wait: serde_json::Value,
    since: Instant,
    timeout: Option<Duration>,
    /// Of the output that `wait` gives: how much is printed, and how much this connection has sent.
    printed: usize,
    received: usize,
    pause: Duration,
}

impl Errand<'_> {
    fn print(&mut self, bytes: &[u8]) -> Result<()> {
        output::raw(self.waiting.as_mut().map_or(bytes, |waiting| waiting.unprinted(bytes)))
    }

    /// `None` means that the connection dropped.
    fn attend(&mut self, mut channel: Channel, job: Job) -> Result<Option<ExitCode>> {
        channel.show_errors();
        // A send that fails shows at the next receive.
        let _ = channel.send(&Order::new(job, person::terminal(), self.server));
        loop {
            let left = self.waiting.as_ref().and_then(Waiting::time_left);
            let _ = channel.set_patience(left.map(|left| left + LATENESS));
            let told = match channel.receive() {
                Ok(told) => told,
                Err(cause) if cause.kind() == io::ErrorKind::InvalidData => bail!(
                    "the Canopy on {} is newer and says what this one cannot read; update this one",
                    self.server.name
                ),
                Err(_) => {
                    channel.close();
                    return Ok(None);
                }
            };
            match told {
                Told::Output(Bytes(bytes)) => self.print(&bytes)?,
                Told::Advice(line) => self.print(as_typed_here(&line, self.server).as_bytes())?,
                Told::Note(note) => {
                    output::note(&as_typed_here(&note, self.server));
                    if let Some(path) = path_meant_here(&note) {
                        let name = &self.server.name;
                        output::note(&format!(
                            "{path} is on this machine, and paths are {name}'s: copy it there."
                        ));
                    }
                }
                Told::Question(question) => {
                    let _ = channel.send(&Answer::Line(person::ask(&question)?));
                }
                Told::WantsInput => {
                    let mut input = Vec::new();
                    io::stdin().take(MOST_INPUT_BYTES).read_to_end(&mut input)?;
                    let _ = channel.send(&Answer::Input(Bytes(input)));
                }
                Told::Edit { body, suffix } => edit(&mut channel, self.server, &body, &suffix)?,
                Told::Waiting { wait, timeout_secs } => {
                    let earlier = self.waiting.take();
                    self.waiting = Some(Waiting::new(wait, timeout_secs, earlier));
                }
                Told::Tui { start: Opening(start), workdir } => {
                    // The TUI makes its own connection if this one is lost, as in a restart.
                    let _ = channel.send(&Answer::Ready);
                    let first = channel.into_connection().ok();
                    tui::open_on(self.home, self.server, first, workdir, start)?;
                    return Ok(Some(ExitCode::SUCCESS));
                }
                Told::NoDaemon | Told::KeeperGaveUp(_) => {}
                Told::Stdio => return Ok(channel.join_to_stdio()?.then_some(ExitCode::SUCCESS)),
                Told::Exit(code) => {
                    channel.close();
                    return Ok(Some(code.into()));
                }
            }
        }
    }
}

impl Waiting {
    fn new(wait: serde_json::Value, timeout_secs: Option<u32>, earlier: Option<Self>) -> Self {
        Self {
            wait,
            since: Instant::now(),
            timeout: timeout_secs.map(|secs| Duration::from_secs(secs.into())),
            printed: earlier.map_or(0, |it| it.printed.saturating_sub(it.received)),
            received: 0,
            pause: FIRST_PAUSE,
        }
    }

    fn time_left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.since.elapsed()))
    }

    fn unprinted<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let repeated = (self.printed - self.received).min(bytes.len());
        self.received += bytes.len();
        self.printed = self.printed.max(self.received);
        &bytes[repeated..]
    }

    fn reconnect(&mut self, server: &Server) -> Result<(Channel, Job)> {
        output::note(&format!("The connection to {} dropped. Reconnecting…", server.name));
        loop {
            let left = self.time_left().unwrap_or(Duration::MAX);
            ensure!(!left.is_zero(), "timed out while {} was out of reach", server.name);
            std::thread::sleep(self.pause.min(left));
            self.pause = LONGEST_PAUSE.min(self.pause * 2);
            match Channel::open(server, Prompts::Never) {
                Ok(channel) => {
                    output::note("Connected again.");
                    self.received = 0;
                    let waited_secs = self.since.elapsed().as_secs().try_into().unwrap_or(u32::MAX);
                    return Ok((channel, Job::Resume { wait: self.wait.clone(), waited_secs }));
                }
                Err(failure) if failure.needs_a_person => bail!(failure),
                Err(_) => {}
            }
        }
    }
}

/// The text stays in a file here unless the server shows that it has it.
fn edit(channel: &mut Channel, server: &Server, body: &str, suffix: &str) -> Result<()> {
    editor::in_editor(body, &suffix.replace('/', ""), "run the command in one", |text| {
        let has_arrived = channel.send(&Answer::Edited(text)).is_ok() && channel.has_more();
        ensure!(has_arrived, Unreachable::new(server, "the connection dropped meanwhile"));
        Ok(())
    })
}

/// A command that the server advises needs `--host` when it is typed here.
pub(super) fn as_typed_here(note: &str, server: &Server) -> String {
    note.replace("`canopy ", &format!("`{} ", server.command()))
}

/// An argument that the server did not find, and that this machine has.
fn path_meant_here(note: &str) -> Option<String> {
    let is_about_a_file = ["no file or folder", "No such file"].iter().any(|it| note.contains(it));
    let mut words = std::env::args_os().skip(1).filter_map(|word| word.into_string().ok());
    words.find(|word| is_about_a_file && note.contains(word) && Path::new(word).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_wait_prints_nothing_twice() {
        let mut waiting = Waiting::new(1.into(), None, None);
        assert_eq!(waiting.unprinted(b"one\ntwo\n"), b"one\ntwo\n");
        waiting.received = 0;
        let mut waiting = Waiting::new(1.into(), None, Some(waiting));
        assert_eq!(waiting.unprinted(b"one\n"), b"");
        let mut waiting = Waiting::new(2.into(), None, Some(waiting));
        assert_eq!(waiting.unprinted(b"two\nthree\n"), b"three\n");
    }
}
