//! One thread that sleeps in `poll` until a key, a frame or a signal comes, or something is due.
//! Only connecting and decoding pictures, which may take long, are done on others.

mod darkroom;
pub mod desktop;
mod dialer;
mod editor;
pub mod files;
mod link;
mod tty;

use std::collections::VecDeque;
use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::frame::Request;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGSTOP, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use crate::appearance::LoadAppearance;
use crate::host::Host;
use crate::input::{Parser, Report};
use crate::paint::Painter;
use crate::picture::kitty;
use crate::state::drafts::Drafts;
use crate::state::geometry::{Regions, inside};
use crate::state::host::HostId;
use crate::state::{Options, State};
use crate::update::{Effect, Event, Exit, route};
use darkroom::Darkroom;
use link::Link;
use tty::Tty;

/// How many frames are taken before keys get their turn.
const FRAMES_PER_TURN: usize = 256;
const HIDDEN_FRAMES_PER_TURN: usize = 32;
/// An `ack` wakes the daemon, which would take the core that the terminal needs to show an echo.
const ECHO_HEAD_START: Duration = Duration::from_micros(300);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(
        "this command needs a terminal; from a script, use `canopy session new` or `canopy run --wait`"
    )]
    NoTerminal,
    #[error("the daemon went away and did not come back; `canopy daemon logs` may say why")]
    DaemonGone,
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

/// Runs the interface until it is left. It opens on the first host. However it ends, `drafts` is
/// then what was left unsent.
pub fn run(
    options: Options,
    hosts: Vec<Host>,
    load_appearance: LoadAppearance,
    drafts: &mut Drafts,
) -> Result<Exit, Failure> {
    require_terminal()?;
    let state = State::of_hosts(options, &hosts, tty::size(), Timestamp::now());
    let mut state = state.ok_or(Failure::DaemonGone)?;
    state.resume_drafts(drafts);
    let (read, write) = UnixStream::pair()?;
    let handled = [SIGWINCH, SIGTERM, SIGHUP, SIGINT, SIGTSTP, SIGCONT];
    let mut runtime = Runtime {
        signals: SignalDelivery::with_pipe(read, write, SignalOnly, handled)?,
        load_appearance,
        links: hosts.into_iter().map(Link::new).collect(),
        tty: Tty::open(state.options.mouse)?,
        state,
        parser: Parser::default(),
        parser_due: None,
        painter: Painter::default(),
        darkroom: Darkroom::default(),
        out: String::new(),
        after_paint: Vec::new(),
        after_paint_due: None,
        awaits_echo: false,
        exit: None,
    };
    let exit = runtime.run();
    runtime.state.leave_drafts(drafts);
    exit
}

struct Runtime<'a> {
    signals: SignalDelivery<UnixStream, SignalOnly>,
    /// By `HostId`.
    links: Vec<Link>,
    load_appearance: LoadAppearance<'a>,
    tty: Tty,
    state: State,
    parser: Parser,
    parser_due: Option<Instant>,
    painter: Painter,
    darkroom: Darkroom,
    /// For the terminal, at the end of this turn.
    out: String,
    after_paint: Vec<(HostId, Request)>,
    after_paint_due: Option<Instant>,
    /// Nothing has been painted since the last key.
    awaits_echo: bool,
    exit: Option<Exit>,
}

impl Runtime<'_> {
    fn run(&mut self) -> Result<Exit, Failure> {
        self.read_frames()?;
        // A quick daemon has answered all by now, and nothing else may come to end the first wait.
        self.paint()?;
        let mut typed = vec![0; 64 << 10];
        loop {
            self.turn(&mut typed)?;
            if let Some(exit) = self.exit {
                return Ok(exit);
            }
        }
    }

    fn turn(&mut self, typed: &mut [u8]) -> Result<(), Failure> {
        for link in &mut self.links {
            link.flush();
            link.dialer.begin_if_due()?;
        }
        let [keys, signals, hung_up, developed] = self.wait()?;
        self.handle(Event::Clock(Timestamp::now()))?;
        if signals {
            self.take_signals()?;
        }
        // Keys must not be written to a connection that is known to be dead.
        if hung_up {
            self.read_frames()?;
        }
        if keys {
            self.read_keys(typed)?;
        } else if self.parser_due.take_if(|due| *due <= Instant::now()).is_some() {
            let parsed = self.parser.expire();
            self.handle(Event::Typed(parsed))?;
        }
        self.read_frames()?;
        if developed {
            let (host, event) = self.darkroom.finish();
            self.handle_for(host, event)?;
        }
        self.paint()
    }

    /// Wakes the links that are ready. Tells of keys, signals, a closed link and a developed picture.
    fn wait(&mut self) -> io::Result<[bool; 4]> {
        let attempts = self.links.iter().filter_map(|link| link.dialer.due());
        let timers = self.parser_due.into_iter().chain(attempts).chain(self.after_paint_due);
        let timers = timers.map(|due| due.saturating_duration_since(Instant::now()));
        let view = self.state.hosts().filter_map(State::next_due).min();
        let view = view.map(|due| due.duration_since(Timestamp::now()));
        let view = view.map(|left| left.try_into().unwrap_or(Duration::ZERO));
        let has_more = self.links.iter().any(|link| link.has_more);
        let at_once = (has_more || self.painter.graphics.has_more()).then_some(Duration::ZERO);
        let timeout = timers.chain(view).chain(at_once).min();
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());

        let stdin = rustix::stdio::stdin();
        let mut fds = Vec::with_capacity(3 + self.links.len());
        fds.push(PollFd::new(&stdin, PollFlags::IN));
        fds.push(PollFd::new(self.signals.get_read(), PollFlags::IN));
        fds.extend(self.links.iter().filter_map(Link::poll_fd));
        let develops_at = fds.len();
        fds.extend(self.darkroom.poll_fd());
        rustix::io::retry_on_intr(|| poll(&mut fds, timeout.as_ref()))?;
        let ready: Vec<_> = fds.into_iter().map(|fd| fd.revents()).collect();
        let polled = self.links.iter_mut().filter(|link| link.poll_fd().is_some());
        polled.zip(&ready[2..]).filter(|(_, it)| !it.is_empty()).for_each(|(link, _)| link.wake());
        let hung_up = ready[2..develops_at].iter().any(|flags| flags.contains(PollFlags::HUP));
        let developed = ready.get(develops_at).is_some_and(|flags| !flags.is_empty());
        Ok([!ready[0].is_empty(), !ready[1].is_empty(), hung_up, developed])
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
        for host in 0..self.links.len() {
            let is_shown = host == self.state.host.id;
            for _ in 0..if is_shown { FRAMES_PER_TURN } else { HIDDEN_FRAMES_PER_TURN } {
                let link = &mut self.links[host];
                let Some(event) = link.has_more.then(|| link.receive()).flatten() else { break };
                self.handle_for(host, event)?;
            }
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
        self.links.iter_mut().for_each(Link::flush);
        tty::leave();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.resume()
    }

    fn edit(&mut self, text: &str, suffix: &str) -> Result<(), Failure> {
        self.links.iter_mut().for_each(Link::flush);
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

    /// For what happens to the window.
    fn handle(&mut self, event: Event) -> Result<(), Failure> {
        self.handle_for(self.state.host.id, event)
    }

    fn handle_for(&mut self, host: HostId, event: Event) -> Result<(), Failure> {
        let (mut next, mut answers) = (Some((host, event)), VecDeque::new());
        while let Some((host, event)) = next {
            for (host, effect) in route(&mut self.state, host, event) {
                answers.extend(self.carry_out(host, effect)?.map(|answer| (host, answer)));
            }
            next = answers.pop_front();
        }
        Ok(())
    }

    /// Gives the answer, if there is one at once.
    fn carry_out(&mut self, host: HostId, effect: Effect) -> Result<Option<Event>, Failure> {
        let link = &mut self.links[host];
        match effect {
            Effect::Ask(request, purpose) => return Ok(link.send(request, Some(purpose))),
            Effect::Tell(request) => return Ok(link.send(request, None)),
            Effect::TellPainted(request) => self.after_paint.push((host, request)),
            Effect::Connect(reach) => link.dialer.hurry(reach),
            Effect::Bell => self.out.push('\x07'),
            Effect::Copy(text) => {
                self.out.extend(["\x1b]52;c;", &BASE64_STANDARD.encode(text), "\x07"])
            }
            Effect::Notify(text) => {
                self.out += &self.state.options.notifier.sequence(&text, self.state.inside_tmux)
            }
            Effect::TakeMouse(taken) => self.out += self.tty.take_mouse(taken),
            Effect::ReadAppearance(names) => {
                return Ok(Some(Event::AppearanceRead((self.load_appearance)(&names).into())));
            }
            Effect::ReadTimeZone => return Ok(Some(Event::TimeZoneRead(TimeZone::system()))),
            Effect::AskAboutGraphics { is_first } => {
                self.out += tty::ASK_CELL_SIZE;
                if is_first {
                    self.out.extend([kitty::QUERY, tty::ASK_ABOUT_SIXEL]);
                    // A terminal that does not know a question may print it.
                    self.painter.forget_contents();
                }
                return Ok(tty::cell_size().map(Report::CellSize).map(Event::Reported));
            }
            Effect::Develop(order) => {
                let failure = self.darkroom.begin(host, order).err();
                return Ok(failure.map(|cause| Event::Developed(Err(cause.to_string()))));
            }
            Effect::Inspect(paths) => return Ok(Some(Event::Inspected(files::inspect(paths)))),
            Effect::ReadFile { number, path, offset, length } => {
                return Ok(Some(Event::FileRead(number, files::read(&path, offset, length))));
            }
            Effect::Open(path) => return Ok(Some(opened(Ok(path)))),
            Effect::OpenCopy { name, bytes } => {
                return Ok(Some(opened(desktop::temporary_copy(&name, &bytes))));
            }
            Effect::Edit { text, suffix } => self.edit(&text, suffix)?,
            Effect::Suspend => self.suspend()?,
            Effect::Exit(exit) => self.exit = Some(exit),
            Effect::GiveUp => return Err(Failure::DaemonGone),
            Effect::Show(..) => {}
        }
        Ok(None)
    }

    fn paint(&mut self) -> Result<(), Failure> {
        self.after_paint_due.take_if(|due| *due <= Instant::now());
        if self.exit.is_some() || self.state.is_blank() {
            return Ok(());
        }
        let measures = self.painter.paint(&self.state, &mut self.out);
        tty::HOLDS_IMAGES.store(self.painter.graphics.holds_images(), Ordering::Relaxed);
        if tty::write(&self.out).is_err() {
            self.exit = Some(Exit::HungUp);
        }
        self.out.clear();
        if let Some(measures) = measures {
            // A slow terminal shows the frame only now.
            self.state.now = Timestamp::now();
            self.handle(Event::Drawn(measures))?;
        }
        if !self.after_paint.is_empty() && std::mem::take(&mut self.awaits_echo) {
            self.after_paint_due = Some(Instant::now() + ECHO_HEAD_START);
        }
        if self.after_paint_due.is_some() {
            return Ok(());
        }
        for (host, request) in self.after_paint.drain(..) {
            self.links[host].send(request, None);
        }
        Ok(())
    }
}

fn opened(file: io::Result<std::path::PathBuf>) -> Event {
    let outcome = file.and_then(|path| desktop::open_on_desktop(&path));
    Event::Opened(outcome.map_err(|cause| cause.to_string()))
}
