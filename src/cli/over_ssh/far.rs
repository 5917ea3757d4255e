//! The server's side: `canopy over-ssh`, which `ssh` starts and which does one job.

use std::cmp::Ordering;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::{Once, OnceLock, mpsc};

use anyhow::{Context as _, Result, bail};
use canopy_protocol::skew::{self, VERSION};
use clap::Parser;
use parking_lot::Mutex;
use rustix::process::{Signal, getpid, kill_process};
use rustix::stdio::{dup2_stdin, dup2_stdout};

use super::messages::{Answer, Bytes, Job, Opening, Order, Told};
use crate::cli::context::{Context, current_folder};
use crate::cli::person::Terminal;
use crate::cli::tui::Start;
use crate::cli::waiting::Wait;
use crate::cli::{self, Arguments, Command, exit, output};
use crate::home::{self, Home};
use crate::process;
use crate::ssh::{GREETING, read_message, write_message};

/// A message has a limit, and one result may be longer.
const OUTPUT_AT_ONCE: usize = 1 << 20;

static CALLER: OnceLock<Caller> = OnceLock::new();

/// The near side, if this process is the far one.
pub fn caller() -> Option<&'static Caller> {
    CALLER.get()
}

pub struct Caller {
    pub terminal: Terminal,
    version: String,
    downward: Mutex<File>,
    /// `Ready` is the last, and comes with the rest of the channel.
    answers: Mutex<mpsc::Receiver<(Answer, Option<BufReader<File>>)>>,
}

pub fn serve() -> Result<ExitCode> {
    let mut upward = BufReader::new(File::from(io::stdin().as_fd().try_clone_to_owned()?));
    let downward = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    writeln!(io::stderr(), "{GREETING}")?;
    writeln!(&downward, "{GREETING}")?;
    take_login_environment()?;
    let Order { job, terminal, folder, version } = match read_message(&mut upward) {
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => return Ok(ExitCode::SUCCESS),
        Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {
            let skew =
                format!("canopy: the server's Canopy ({VERSION}) is older than yours; update it");
            write_message(&downward, &Told::Note(skew))?;
            write_message(&downward, &Told::Exit(1))?;
            return Ok(ExitCode::FAILURE);
        }
        order => order?,
    };
    let command = match &job {
        Job::Command(words) => Arguments::try_parse_from(words).ok().and_then(|it| it.command),
        _ => None,
    };
    if let (Some(Command::Stdio), Job::Command(words)) = (command, &job) {
        enter(folder)?;
        write_message(&downward, &Told::Stdio)?;
        return run(words);
    }
    // Only messages may travel on the channel.
    dup2_stdin(File::open("/dev/null")?)?;
    dup2_stdout(io::stderr())?;
    let (answered, answers) = mpsc::channel();
    std::thread::spawn(move || listen(upward, &answered));
    let caller = Caller { terminal, version, downward: downward.into(), answers: answers.into() };
    let caller = CALLER.get_or_init(|| caller);
    let outcome = enter(folder).and_then(|()| perform(caller, job));
    let code = outcome.unwrap_or_else(|failure| exit::report(&failure));
    // After a TUI's connection, nobody is listening.
    let _ = caller.tell(&Told::Exit((0..=u8::MAX).find(|it| code == (*it).into()).unwrap_or(1)));
    Ok(code)
}

/// `sshd` runs a command without the profile that a login reads.
fn take_login_environment() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let login = runtime.block_on(process::login_environment());
    drop(runtime);
    for (name, value) in login.into_iter().filter(|(name, _)| !name.is_empty()) {
        // SAFETY: the runtime's threads have been joined, and no other has been started.
        unsafe { std::env::set_var(name, value) };
    }
    Ok(())
}

fn enter(folder: Option<String>) -> Result<()> {
    let Some(folder) = folder else { return Ok(()) };
    std::env::set_current_dir(home::expand(&folder, std::env::home_dir()))
        .with_context(|| format!("cannot enter {folder}, which hosts.toml gives as `folder`"))
}

fn listen(mut upward: BufReader<File>, answered: &mpsc::Sender<(Answer, Option<BufReader<File>>)>) {
    loop {
        match read_message(&mut upward) {
            Ok(Answer::Ready) => return drop(answered.send((Answer::Ready, Some(upward)))),
            Ok(answer) => drop(answered.send((answer, None))),
            // Without a terminal, sshd passes on neither Ctrl+C nor a hang-up.
            Err(_) => return kill_process(getpid(), Signal::TERM).unwrap_or_default(),
        }
    }
}

fn perform(caller: &Caller, job: Job) -> Result<ExitCode> {
    let context = || Home::locate().map(|home| Context { home, port: None });
    match job {
        Job::Command(words) => run(&words),
        Job::Resume { wait, waited_secs } => {
            let wait: Wait = serde_json::from_value(wait)?;
            wait.after(waited_secs).run(&context()?)
        }
        Job::Connect { may_start } => {
            let context = context()?;
            let is_running = match may_start {
                true => context.connect_or_start().map(|_| true),
                false => context.connect_if_running().map(|found| found.is_some()),
            };
            match is_running {
                Ok(true) => caller.open_tui(&context, Start::AsLeft)?,
                Ok(false) => caller.tell(&Told::NoDaemon)?,
                Err(why) if context.keeper_gave_up() => {
                    caller.tell(&Told::KeeperGaveUp(why.to_string()))?;
                }
                Err(failure) => return Err(failure),
            }
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn run(words: &[OsString]) -> Result<ExitCode> {
    match Arguments::try_parse_from(words) {
        Ok(arguments) => {
            let names_input = |word: &OsString| word.as_encoded_bytes().ends_with(b"/dev/stdin");
            caller()
                .filter(|_| words.iter().any(names_input))
                .map_or(Ok(()), Caller::fetch_input)?;
            cli::run_here(arguments)
        }
        Err(refusal) => {
            let cause = refusal.to_string();
            let cause = cause.lines().next().unwrap_or_default().trim_start_matches("error: ");
            let is_newer = caller()
                .is_some_and(|it| skew::compare(VERSION, &it.version) == Some(Ordering::Greater));
            let age = if is_newer { "newer" } else { "older" };
            output::note(&format!(
                "canopy: the server's Canopy ({VERSION}) is {age} than yours, and says: {cause}"
            ));
            Ok(ExitCode::from(exit::EXIT_USAGE))
        }
    }
}

impl Caller {
    fn tell(&self, told: &Told) -> io::Result<()> {
        write_message(&*self.downward.lock(), told)
    }

    fn exchange(&self, told: &Told) -> Result<(Answer, Option<BufReader<File>>)> {
        self.tell(told)?;
        self.answers.lock().recv().context("the connection has dropped")
    }

    pub fn print(&self, bytes: &[u8]) -> io::Result<()> {
        bytes.chunks(OUTPUT_AT_ONCE).try_for_each(|it| self.tell(&Told::Output(Bytes(it.into()))))
    }

    pub fn advise(&self, line: String) -> io::Result<()> {
        self.tell(&Told::Advice(line))
    }

    pub fn note(&self, text: &str) -> io::Result<()> {
        self.tell(&Told::Note(text.into()))
    }

    pub fn ask(&self, question: &str) -> Result<Option<String>> {
        match self.exchange(&Told::Question(question.into()))?.0 {
            Answer::Line(line) => Ok(line),
            _ => bail!(OutOfTurn),
        }
    }

    pub fn edit(&self, body: &str, suffix: &str) -> Result<String> {
        match self.exchange(&Told::Edit { body: body.into(), suffix: suffix.into() })?.0 {
            Answer::Edited(text) => Ok(text),
            _ => bail!(OutOfTurn),
        }
    }

    /// Makes the near side's standard input this process's. It is read only on demand, so that a
    /// command in a loop does not swallow the loop's input.
    pub fn fetch_input(&self) -> Result<()> {
        static FETCHED: Once = Once::new();
        if FETCHED.is_completed() {
            return Ok(());
        }
        FETCHED.call_once(|| ());
        let Answer::Input(Bytes(input)) = self.exchange(&Told::WantsInput)?.0 else {
            bail!(OutOfTurn)
        };
        let mut file = tempfile::tempfile()?;
        file.write_all(&input)?;
        file.rewind()?;
        Ok(dup2_stdin(file)?)
    }

    pub fn may_resume(&self, wait: &Wait) -> Result<()> {
        let timeout_secs = wait.timeout_secs();
        Ok(self.tell(&Told::Waiting { wait: serde_json::to_value(wait)?, timeout_secs })?)
    }

    /// Has the near side open its TUI, and carries bytes between that and the daemon.
    pub fn open_tui(&self, context: &Context, start: Start) -> Result<()> {
        let workdir = current_folder()?.to_string_lossy().into_owned();
        let daemon = context.tunnel()?;
        let (_, upward) = self.exchange(&Told::Tui { start: Opening(start), workdir })?;
        let (upward, to_daemon) = (upward.context(OutOfTurn)?, daemon.try_clone()?);
        std::thread::spawn(move || {
            carry(upward, &to_daemon);
            to_daemon.shutdown(Shutdown::Both)
        });
        let mut downward = self.downward.lock();
        carry(&daemon, &*downward);
        // No message may follow frames.
        *downward = File::options().write(true).open("/dev/null")?;
        Ok(())
    }
}

/// Until either end closes. `io::copy` would splice, which holds a pipe's lock while it waits.
fn carry(mut source: impl Read, mut sink: impl Write) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(count @ 1..) = source.read(&mut buffer)
        && sink.write_all(&buffer[..count]).is_ok()
    {}
}

#[derive(Debug, thiserror::Error)]
#[error("your Canopy answered out of turn; see that it is of the server's version, {VERSION}")]
struct OutOfTurn;
