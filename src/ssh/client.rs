//! A running `ssh`: it ends when it is dropped, and what it says is kept off the screen.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, ChildStderr, Stdio};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustix::process::{Pid, Signal, kill_process_group};

use super::GREETING;
use super::invocation::Invocation;
use crate::text::printable;

const KEPT_LINES: usize = 60;
const LONGEST_LINE: u64 = 4096;
/// A proxy command may hold standard error open after `ssh` has gone.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// `None` once this program is on its way out.
static RUNNING: Mutex<Option<Vec<Weak<Client>>>> = Mutex::new(Some(Vec::new()));

/// Ends the clients that other threads hold, which an exit would not drop.
pub fn end_all() {
    let running = RUNNING.lock().take().unwrap_or_default();
    running.iter().filter_map(Weak::upgrade).for_each(|client| client.end());
}

pub(super) struct Client {
    child: Mutex<Option<Child>>,
    owns_group: bool,
    words: Arc<(Mutex<Words>, Condvar)>,
}

/// How much of standard error is passed on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shown {
    #[default]
    Nothing,
    /// Not the banner, nor what login scripts print.
    AfterGreeting,
    All,
}

#[derive(Default)]
struct Words {
    lines: VecDeque<String>,
    shown: Shown,
    unshown: usize,
    has_greeted: bool,
    has_ended: bool,
}

impl Client {
    /// Gives the other end of its standard input and output too.
    pub fn start(invocation: Invocation) -> io::Result<(Arc<Self>, UnixStream)> {
        let Invocation { mut command, owns_group } = invocation;
        let (ours, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        let mut running = RUNNING.lock();
        let running = running.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let words = Arc::<(Mutex<Words>, Condvar)>::default();
        if let Some(stderr) = child.stderr.take() {
            let words = words.clone();
            std::thread::spawn(move || listen(stderr, &words));
        }
        let client = Arc::new(Self { child: Some(child).into(), owns_group, words });
        running.retain(|client| client.strong_count() > 0);
        running.push(Arc::downgrade(&client));
        Ok((client, ours))
    }

    pub fn show(&self, shown: Shown) {
        let mut words = self.words.0.lock();
        words.shown = shown;
        words.pass_on();
    }

    /// All that it has said, once it has stopped talking.
    pub fn last_words(&self) -> String {
        let mut words = self.words.0.lock();
        self.words.1.wait_while_for(&mut words, |words| !words.has_ended, LAST_WORDS);
        words.lines.make_contiguous().join("\n")
    }

    fn end(&self) {
        let Some(mut child) = self.child.lock().take() else { return };
        if self.owns_group {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        }
        let _ = child.kill();
        let _ = child.wait();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.end();
    }
}

fn listen(stderr: ChildStderr, (words, ended): &(Mutex<Words>, Condvar)) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    while stderr.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|it| it > 0) {
        words.lock().hear(String::from_utf8_lossy(&line).trim_end());
        line.clear();
    }
    words.lock().has_ended = true;
    ended.notify_all();
}

impl Words {
    fn hear(&mut self, line: &str) {
        if line.ends_with(GREETING) {
            self.lines.clear();
            (self.unshown, self.has_greeted) = (0, true);
            return;
        }
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(printable(line));
        self.unshown = self.lines.len().min(self.unshown + 1);
        self.pass_on();
    }

    fn pass_on(&mut self) {
        if self.shown == Shown::All || self.shown == Shown::AfterGreeting && self.has_greeted {
            for line in self.lines.range(self.lines.len() - std::mem::take(&mut self.unshown)..) {
                let _ = writeln!(io::stderr(), "{line}");
            }
        }
    }
}
