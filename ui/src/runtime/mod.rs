//! One thread that sleeps in `poll` until a key, a frame or a signal comes, or something is due.

mod editor;
mod link;
mod tty;

use std::io;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::client::ClientError;
use canopy_protocol::frame::Request;
use jiff::Timestamp;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGSTOP, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use crate::appearance::LoadAppearance;
use crate::host::Host;
use crate::input::Parser;
use crate::paint::Painter;
use crate::state::geometry::{Regions, inside};
use crate::state::{Options, State};
use crate::update::{Effect, Event, Exit, update};
use link::Link;
use tty::Tty;

/// How many frames are taken before keys get their turn.
const FRAMES_PER_TURN: usize = 256;
/// An `ack` wakes the daemon, which would take the core that the terminal needs to show an echo.
const ECHO_HEAD_START: Duration = Duration::from_micros(300);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(
        "this command needs a terminal; from a script, use `canopy session` or `canopy run --wait`"
    )]
    NoTerminal,
    #[error("the daemon went away and did not come back; `canopy daemon logs` may say why")]
    DaemonGone,
    #[error(transparent)]
    Connection(#[from] ClientError),
    #[error("cannot use the terminal: {0}")]
    Terminal(#[from] io::Error),
}

pub fn require_terminal() -> Result<(), Failure> {
    tty::is_present().then_some(()).ok_or(Failure::NoTerminal)
}

/// The columns and rows that a session has in a tab of its own, on this terminal.
pub fn pane_size() -> (u16, u16) {
    let room = inside(Regions::new(tty::size(), false).panes);
    (room.width.max(1), room.height.max(1))
}

/// Runs the interface until it is left. It opens on the first host.
pub fn run(
    options: Options,
    hosts: Vec<Host>,
    load_appearance: LoadAppearance,
) -> Result<Exit, Failure> {
    require_terminal()?;
    let Some(Host { connection: Some(connection), connect, .. }) = hosts.into_iter().next() else {
        return Err(Failure::DaemonGone);
    };
    let (read, write) = UnixStream::pair()?;
    let handled = [SIGWINCH, SIGTERM, SIGHUP, SIGINT, SIGTSTP, SIGCONT];
    let mut runtime = Runtime {
        signals: SignalDelivery::with_pipe(read, write, SignalOnly, handled)?,
        load_appearance,
        link: Link::new(connection, connect)?,
        tty: Tty::open(options.mouse)?,
        state: State::new(options, tty::size(), Timestamp::now()),
        parser: Parser::default(),
        parser_due: None,
        painter: Painter::default(),
        out: String::new(),
        after_paint: Vec::new(),
        after_paint_due: None,
        awaits_echo: false,
        frames_waiting: true,
        exit: None,
    };
    runtime.handle(Event::Connected)?;
    let mut typed = vec![0; 64 << 10];
    loop {
        runtime.turn(&mut typed)?;
        if let Some(exit) = runtime.exit {
            return Ok(exit);
        }
    }
}

struct Runtime<'a> {
    signals: SignalDelivery<UnixStream, SignalOnly>,
    link: Link,
    load_appearance: LoadAppearance<'a>,
    tty: Tty,
    state: State,
    parser: Parser,
    parser_due: Option<Instant>,
    painter: Painter,
    /// For the terminal, at the end of this turn.
    out: String,
    after_paint: Vec<Request>,
    after_paint_due: Option<Instant>,
    /// Nothing has been painted since the last key.
    awaits_echo: bool,
    /// The connection may hold frames that `poll` cannot see.
    frames_waiting: bool,
    exit: Option<Exit>,
}

impl Runtime<'_> {
    fn turn(&mut self, typed: &mut [u8]) -> Result<(), Failure> {
        self.link.flush();
        let [keys, signals, frames] = self.wait()?;
        self.handle(Event::Clock(Timestamp::now()))?;
        if signals {
            self.take_signals()?;
        }
        if keys {
            self.read_keys(typed)?;
        } else if self.parser_due.take_if(|due| *due <= Instant::now()).is_some() {
            let parsed = self.parser.expire();
            self.handle(Event::Typed(parsed))?;
        }
        if frames || self.frames_waiting {
            self.read_frames()?;
        }
        if self.link.retry()? {
            self.frames_waiting = true;
            self.handle(Event::Connected)?;
        }
        self.paint()
    }

    /// Tells which of the keyboard, the signals and the connection are ready.
    fn wait(&self) -> io::Result<[bool; 3]> {
        let timers =
            self.parser_due.into_iter().chain(self.link.retry_at()).chain(self.after_paint_due);
        let timers = timers.map(|due| due.saturating_duration_since(Instant::now()));
        let view = self.state.next_due().map(|due| due.duration_since(Timestamp::now()));
        let view = view.map(|left| left.try_into().unwrap_or(Duration::ZERO));
        let timeout = timers.chain(view).chain(self.frames_waiting.then_some(Duration::ZERO)).min();
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());

        let stdin = rustix::stdio::stdin();
        let mut fds = vec![
            PollFd::new(&stdin, PollFlags::IN),
            PollFd::new(self.signals.get_read(), PollFlags::IN),
        ];
        fds.extend(self.link.poll_fd());
        rustix::io::retry_on_intr(|| poll(&mut fds, timeout.as_ref()))?;
        Ok([0, 1, 2].map(|index| fds.get(index).is_some_and(|fd| !fd.revents().is_empty())))
    }

    fn read_keys(&mut self, typed: &mut [u8]) -> Result<(), Failure> {
        match rustix::io::read(rustix::stdio::stdin(), &mut *typed) {
            Err(Errno::INTR | Errno::AGAIN) => {}
            Ok(0) | Err(_) => self.exit = Some(Exit::HungUp),
            Ok(count) => {
                self.awaits_echo = true;
                let parsed = self.parser.feed(&typed[..count]);
                self.parser_due = self.parser.patience().map(|wait| Instant::now() + wait);
                self.handle(Event::Typed(parsed))?;
            }
        }
        Ok(())
    }

    fn read_frames(&mut self) -> Result<(), Failure> {
        for _ in 0..FRAMES_PER_TURN {
            let event = self.link.receive()?;
            self.frames_waiting = event.is_some();
            let Some(event) = event else { break };
            self.handle(event)?;
        }
        Ok(())
    }

    fn take_signals(&mut self) -> Result<(), Failure> {
        for signal in self.signals.pending() {
            match signal {
                SIGTSTP => self.suspend()?,
                SIGCONT => {
                    tty::leave();
                    self.resume()?;
                }
                SIGWINCH => {
                    self.painter.forget_contents();
                    self.handle(Event::Resized(tty::size()))?;
                }
                _ => self.exit = Some(Exit::HungUp),
            }
        }
        Ok(())
    }

    fn suspend(&mut self) -> Result<(), Failure> {
        tty::leave();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.resume()
    }

    fn edit(&mut self, text: &str, suffix: &str) -> Result<(), Failure> {
        self.link.flush();
        tty::leave();
        let edited = editor::edit(text, suffix);
        // Ctrl+C and Ctrl+Z were meant for the editor.
        if self.signals.pending().filter(|signal| [SIGTERM, SIGHUP].contains(signal)).count() > 0 {
            self.exit = Some(Exit::HungUp);
        }
        self.resume()?;
        self.handle(Event::Clock(Timestamp::now()))?;
        self.handle(Event::Edited(edited))
    }

    fn resume(&mut self) -> Result<(), Failure> {
        self.tty.enter()?;
        self.painter = Painter::default();
        self.handle(Event::Resized(tty::size()))
    }

    fn handle(&mut self, event: Event) -> Result<(), Failure> {
        for effect in update(&mut self.state, event) {
            match effect {
                Effect::Ask(request, purpose) => self.send(request, Some(purpose))?,
                Effect::Tell(request) => self.send(request, None)?,
                Effect::TellPainted(request) => self.after_paint.push(request),
                Effect::Bell => self.out.push('\x07'),
                Effect::Copy(text) => {
                    self.out.extend(["\x1b]52;c;", &BASE64_STANDARD.encode(text), "\x07"])
                }
                Effect::Notify(text) => {
                    self.out += &self.state.options.notifier.sequence(&text, self.state.inside_tmux)
                }
                Effect::TakeMouse(taken) => self.out += self.tty.take_mouse(taken),
                Effect::ReadAppearance(names) => {
                    self.handle(Event::AppearanceRead((self.load_appearance)(&names).into()))?
                }
                Effect::ReadTimeZone => {
                    self.handle(Event::TimeZoneRead(jiff::tz::TimeZone::system()))?
                }
                Effect::Edit { text, suffix } => self.edit(&text, suffix)?,
                Effect::Suspend => self.suspend()?,
                Effect::Exit(exit) => self.exit = Some(exit),
            }
        }
        Ok(())
    }

    fn send(
        &mut self,
        request: Request,
        purpose: Option<crate::update::Purpose>,
    ) -> Result<(), Failure> {
        self.link.send(request, purpose).map_or(Ok(()), |refusal| self.handle(refusal))
    }

    fn paint(&mut self) -> Result<(), Failure> {
        self.after_paint_due.take_if(|due| *due <= Instant::now());
        // Drawing a blank screen would only delay the answers that fill it.
        if self.exit.is_some() || !self.state.loaded && self.state.notice.is_none() {
            return Ok(());
        }
        let measures = self.painter.paint(&self.state, &mut self.out);
        if tty::write(&self.out).is_err() {
            self.exit = Some(Exit::HungUp);
        }
        self.out.clear();
        if let Some(measures) = measures {
            self.handle(Event::Drawn(measures))?;
        }
        if !self.after_paint.is_empty() && std::mem::take(&mut self.awaits_echo) {
            self.after_paint_due = Some(Instant::now() + ECHO_HEAD_START);
        }
        if self.after_paint_due.is_some() {
            return Ok(());
        }
        std::mem::take(&mut self.after_paint)
            .into_iter()
            .try_for_each(|request| self.send(request, None))
    }
}
