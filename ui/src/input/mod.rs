//! Reads the bytes that a terminal sends. Any sequence may arrive split at any byte.

mod report;
mod sequence;

use std::time::Duration;

use canopy_protocol::input::{Input, Key, KeyCode, Modifiers};

pub use report::Report;

const ESC: u8 = 0x1b;
const PASTE_END: &[u8] = b"\x1b[201~";
pub const MAX_PASTE_BYTES: usize = 16 << 20;
/// Longer than any key or report; such a sequence is no key.
const MAX_PARAMETER_BYTES: usize = 64;

/// How long the Escape key is told apart from the start of a sequence.
const ESCAPE_WAIT: Duration = Duration::from_millis(25);
/// How long the rest of a sequence or paste may take, before keys work again.
const SEQUENCE_WAIT: Duration = Duration::from_secs(1);
const PASTE_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    pub inputs: Vec<Input>,
    pub reports: Vec<Report>,
    /// A paste was over the limit, and was left out.
    pub refused_paste: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Ground,
    Utf8,
    Escape,
    Csi,
    Ss3,
    /// The three bytes of a mouse report from a terminal that lacks the SGR form.
    OldMouse,
    /// After the byte that opens an OSC, DCS or APC reply, or is a key pressed with Alt.
    Opener(u8),
    Reply,
    ReplyEscape,
    Paste,
}

#[derive(Debug, Default)]
pub struct Parser {
    mode: Mode,
    /// An Escape came before the key that is being read.
    alt: bool,
    held: Vec<u8>,
    paste_too_long: bool,
    parsed: Parsed,
}

impl Parser {
    pub fn feed(&mut self, bytes: &[u8]) -> Parsed {
        bytes.iter().for_each(|&byte| self.step(byte));
        std::mem::take(&mut self.parsed)
    }

    /// After this much silence, call `expire`.
    pub fn patience(&self) -> Option<Duration> {
        match self.mode {
            Mode::Ground => None,
            Mode::Escape | Mode::Opener(_) => Some(ESCAPE_WAIT),
            Mode::Csi | Mode::Ss3 if self.held.is_empty() => Some(ESCAPE_WAIT),
            Mode::Paste => Some(PASTE_WAIT),
            _ => Some(SEQUENCE_WAIT),
        }
    }

    /// Takes what is held to be all that will come.
    pub fn expire(&mut self) -> Parsed {
        match self.mode {
            Mode::Escape => self.escapes(),
            Mode::Opener(byte) => self.alt_key(byte),
            Mode::Csi if self.held.is_empty() => self.alt_key(b'['),
            Mode::Ss3 if self.held.is_empty() => self.alt_key(b'O'),
            Mode::Paste => self.end_paste(),
            _ => self.finish(None),
        }
        std::mem::take(&mut self.parsed)
    }

    fn step(&mut self, byte: u8) {
        match (self.mode, byte) {
            (Mode::Paste, _) => self.paste(byte),
            (Mode::Ground, ESC) => self.mode = Mode::Escape,
            (Mode::Ground, ..0x80) => self.finish(Some(Input::Key(sequence::ascii(byte)))),
            (Mode::Ground, _) | (Mode::Utf8, 0x80..0xc0) => self.utf8(byte),
            (Mode::Escape, _) => self.after_escape(byte),
            (Mode::Csi | Mode::Ss3, 0x20..0x40) => self.hold(byte),
            (Mode::Csi | Mode::Ss3, 0x40..0x7f) if self.held.len() == MAX_PARAMETER_BYTES => {
                self.finish(None);
            }
            (Mode::Csi, b'M') if self.held.is_empty() => self.mode = Mode::OldMouse,
            (Mode::Csi, b'~') if self.held == b"200" => {
                self.finish(None);
                self.mode = Mode::Paste;
            }
            (Mode::Csi, 0x40..0x7f) => {
                self.parsed.reports.extend(report::csi(&self.held, byte));
                self.finish(sequence::csi(&self.held, byte));
            }
            (Mode::Ss3, 0x40..0x7f) => self.finish(sequence::ss3(&self.held, byte)),
            (Mode::OldMouse, _) => match self.held[..] {
                [button, col] => self.finish(sequence::old_mouse(button, col, byte)),
                _ => self.held.push(byte),
            },
            (Mode::Opener(b']'), b'0'..=b'9')
            | (Mode::Opener(b'P'), b'0'..=b'9' | b'>' | b'!' | b'=')
            | (Mode::Opener(b'_'), b'G') => self.start_reply(byte),
            (Mode::Opener(opener), _) => {
                self.alt_key(opener);
                self.step(byte);
            }
            (Mode::Reply, 0x07) | (Mode::ReplyEscape, b'\\') => {
                self.parsed.reports.extend(report::read(&self.held));
                self.finish(None);
            }
            (Mode::Reply, ESC) => self.mode = Mode::ReplyEscape,
            (Mode::Reply, _) => self.hold(byte),
            (Mode::ReplyEscape, _) => {
                self.held.clear();
                self.after_escape(byte);
            }
            (Mode::Utf8 | Mode::Csi | Mode::Ss3, _) => {
                self.finish(None);
                self.step(byte);
            }
        }
    }

    fn hold(&mut self, byte: u8) {
        self.held.extend((self.held.len() < MAX_PARAMETER_BYTES).then_some(byte));
    }

    fn start_reply(&mut self, byte: u8) {
        if let Mode::Opener(opener) = std::mem::replace(&mut self.mode, Mode::Reply) {
            self.held.extend([opener, byte]);
        }
    }

    fn after_escape(&mut self, byte: u8) {
        match byte {
            b'[' => self.mode = Mode::Csi,
            b'O' => self.mode = Mode::Ss3,
            b']' | b'P' | b'_' => self.mode = Mode::Opener(byte),
            _ => {
                // Of two Escapes, the first was a key by itself unless a sequence follows.
                if std::mem::take(&mut self.alt) {
                    self.finish(Some(Input::Key(KeyCode::Esc.into())));
                }
                (self.alt, self.mode) = (true, Mode::Ground);
                self.step(byte);
            }
        }
    }

    fn escapes(&mut self) {
        for _ in 0..=u8::from(std::mem::take(&mut self.alt)) {
            self.finish(Some(Input::Key(KeyCode::Esc.into())));
        }
    }

    fn alt_key(&mut self, byte: u8) {
        self.alt = true;
        self.finish(Some(Input::Key(sequence::ascii(byte))));
    }

    fn utf8(&mut self, byte: u8) {
        self.held.push(byte);
        match str::from_utf8(&self.held).map(|text| text.chars().next()) {
            Ok(read) => self.finish(read.map(|c| Input::Key(KeyCode::Char(c).into()))),
            Err(error) if error.error_len().is_none() => self.mode = Mode::Utf8,
            Err(_) => self.finish(None),
        }
    }

    fn paste(&mut self, byte: u8) {
        self.held.push(byte);
        if byte == b'~' && self.held.ends_with(PASTE_END) {
            self.held.truncate(self.held.len() - PASTE_END.len());
            self.end_paste();
        } else if self.held.len() >= MAX_PASTE_BYTES + PASTE_END.len() {
            self.held.drain(..MAX_PASTE_BYTES);
            self.paste_too_long = true;
        }
    }

    fn end_paste(&mut self) {
        let bytes = std::mem::take(&mut self.held);
        let refused = std::mem::take(&mut self.paste_too_long);
        self.parsed.refused_paste |= refused;
        self.finish((!refused).then(|| Input::Paste(String::from_utf8_lossy(&bytes).into())));
    }

    fn finish(&mut self, input: Option<Input>) {
        match (std::mem::take(&mut self.alt), input) {
            (true, Some(Input::Key(key))) => {
                let key = Key::new(key.code, key.modifiers | Modifiers::ALT);
                self.parsed.inputs.push(Input::Key(key));
            }
            (true, Some(other)) => {
                self.parsed.inputs.extend([Input::Key(KeyCode::Esc.into()), other])
            }
            (_, input) => self.parsed.inputs.extend(input),
        }
        self.held.clear();
        self.mode = Mode::Ground;
    }
}
