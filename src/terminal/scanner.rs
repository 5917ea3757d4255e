//! Spots, ahead of the parser, the few sequences that it drops or must be kept from.

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;
/// The parser holds an OSC whole. This leaves room for a clipboard write of 6 MiB.
pub const LONGEST_OSC: usize = 8 << 20;
/// An OSC that is longer is none that we read ourselves.
const LONGEST_READ: usize = 8 << 10;

#[derive(Debug, PartialEq)]
pub enum Found {
    /// XTVERSION.
    VersionQuery,
    /// An OSC whose number starts with 7, which the parser drops.
    Osc(String),
    /// An OSC has passed the limit. The parser must forget it; the rest is withheld.
    Overlong,
}

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Ground,
    Escape,
    Csi,
    /// After `CSI >`, and perhaps a zero.
    PrivateCsi,
    Osc {
        length: usize,
    },
    Withholding,
}

#[derive(Default)]
pub struct Scanner {
    state: State,
    osc: Vec<u8>,
}

impl Scanner {
    /// Takes from `rest` up to the end of the next find, so that answers keep their queries' order.
    /// Gives the bytes for the parser.
    pub fn next<'a>(&mut self, rest: &mut &'a [u8]) -> (&'a [u8], Option<Found>) {
        if let State::Withholding = self.state {
            let end = string_end(rest).inspect(|_| self.state = State::Ground);
            // An ESC may start something else, but a BEL must not ring.
            *rest = &rest[end.map_or(rest.len(), |end| end + usize::from(rest[end] != ESC))..];
        }
        let (length, found) = self.scan(rest);
        let piece;
        (piece, *rest) = rest.split_at(length);
        (piece, found)
    }

    fn scan(&mut self, bytes: &[u8]) -> (usize, Option<Found>) {
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            self.state = match (self.state, byte) {
                (State::Osc { length }, _) if !ends_string(byte) => {
                    let more = string_end(&bytes[at..]).unwrap_or(bytes.len() - at);
                    let (piece, length) = (&bytes[at - 1..at + more], length + more + 1);
                    at += more;
                    if length > LONGEST_OSC {
                        self.state = State::Withholding;
                        return (at, Some(Found::Overlong));
                    }
                    if length <= LONGEST_READ {
                        self.osc.extend(piece.iter().filter(|&&byte| byte >= b' '));
                    }
                    State::Osc { length }
                }
                (State::Osc { length: ..=LONGEST_READ }, _) if self.osc.starts_with(b"7") => {
                    self.state = if byte == ESC { State::Escape } else { State::Ground };
                    return (at, Some(Found::Osc(String::from_utf8_lossy(&self.osc).into())));
                }
                (_, ESC) => State::Escape,
                (State::Escape | State::Csi | State::PrivateCsi, _) if is_passed_over(byte) => {
                    self.state
                }
                (State::Escape, b'[') => State::Csi,
                (State::Escape, b']') => {
                    self.osc.clear();
                    State::Osc { length: 0 }
                }
                (State::Csi, b'>') | (State::PrivateCsi, b'0') => State::PrivateCsi,
                (State::PrivateCsi, b'q') => {
                    self.state = State::Ground;
                    return (at, Some(Found::VersionQuery));
                }
                _ => {
                    at += memchr::memchr(ESC, &bytes[at..]).unwrap_or(bytes.len() - at);
                    State::Ground
                }
            };
        }
        (at, None)
    }
}

/// Within a sequence, the parser obeys or ignores these and goes on with the sequence.
fn is_passed_over(byte: u8) -> bool {
    !matches!(byte, b' '..=b'~' | CAN | SUB)
}

fn ends_string(byte: u8) -> bool {
    matches!(byte, BEL | CAN | SUB | ESC)
}

fn string_end(bytes: &[u8]) -> Option<usize> {
    bytes.iter().copied().position(ends_string)
}
