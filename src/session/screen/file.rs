//! A saved screen: an image of the emulator, and then all that has happened to it since.
//!
//! After `HEADER`, each entry is `MARK`, a CRC-32 of the rest, a length, a kind and a body. A reader
//! passes over a damaged entry by looking for the next mark.

use crate::terminal::{self, Emulator, Image, Size};

/// A change that an older Canopy would misread needs a new number.
const HEADER: &[u8] = b"canopy screen 1\n";
const ANY_VERSION: &[u8] = b"canopy screen ";
const MARK: [u8; 4] = [0xf5, b'C', b's', 0xfe];
const BEFORE_BODY: usize = 13;
/// What one damaged byte may cost.
const ROWS_IN_AN_ENTRY: usize = 256;

const CANCEL: &[u8] = b"\x18";

const SCROLLBACK: u8 = b'S';
const IMAGE: u8 = b'I';
const OUTPUT: u8 = b'O';
const RESIZE: u8 = b'R';
const END_OF_UPDATE: u8 = b'U';
const GAP: u8 = b'G';

#[derive(Clone, Copy)]
pub enum Change<'a> {
    Output(&'a [u8]),
    Resize(Size),
    EndOfUpdate,
}

impl Change<'_> {
    pub fn apply(self, emulator: &mut Emulator) {
        match self {
            Self::Output(bytes) => emulator.feed(bytes),
            Self::Resize(size) => emulator.resize(size),
            Self::EndOfUpdate => emulator.end_update(),
        }
    }
}

/// Entries that have no checksums yet, so that whoever writes them pays for those.
#[derive(Default)]
pub struct Draft(Vec<u8>);

impl Draft {
    /// The start of a file, with the newest `most_rows` of the scrollback.
    pub fn of(emulator: &mut Emulator, most_rows: usize) -> Self {
        let (mut draft, image) = (Self(HEADER.into()), emulator.image());
        let mut rows = emulator.scrollback(most_rows).peekable();
        while rows.peek().is_some() {
            let some = rows.by_ref().take(ROWS_IN_AN_ENTRY);
            draft.entry(SCROLLBACK, |out| some.for_each(|row| out.extend_from_slice(row.bytes())));
        }
        draft.entry(IMAGE, |out| drop(serde_json::to_writer(out, &image)));
        draft
    }

    pub fn add(&mut self, change: Change) {
        match change {
            Change::Output(bytes) => self.entry(OUTPUT, |out| out.extend_from_slice(bytes)),
            Change::Resize(Size { cols, rows }) => {
                self.entry(RESIZE, |out| out.extend([cols, rows].map(u16::to_le_bytes).concat()));
            }
            Change::EndOfUpdate => self.entry(END_OF_UPDATE, |_| {}),
        }
    }

    /// Says that what came next was not written.
    pub fn add_gap(&mut self) {
        self.entry(GAP, |_| {});
    }

    fn entry(&mut self, kind: u8, body: impl FnOnce(&mut Vec<u8>)) {
        let start = self.0.len();
        self.0.extend(MARK);
        self.0.extend([0, 0, 0, 0, 0, 0, 0, 0, kind]);
        body(&mut self.0);
        let length = (self.0.len() - start - BEFORE_BODY) as u32;
        self.0[start + 8..start + 12].copy_from_slice(&length.to_le_bytes());
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn starts_a_file(&self) -> bool {
        self.0.starts_with(HEADER)
    }

    pub fn seal(mut self) -> Vec<u8> {
        let mut at = if self.starts_a_file() { HEADER.len() } else { 0 };
        while let Some(entry) = extent(&self.0[at..]) {
            let (length, sum) = (entry.len(), crc32fast::hash(&entry[8..]));
            self.0[at + 4..at + 8].copy_from_slice(&sum.to_le_bytes());
            at += length;
        }
        self.0
    }
}

/// The entry that `bytes` starts with, by the length that it claims.
fn extent(bytes: &[u8]) -> Option<&[u8]> {
    let length = u32::from_le_bytes(*bytes.strip_prefix(&MARK)?.get(4..)?.first_chunk()?);
    bytes.get(..BEFORE_BODY + length as usize)
}

pub struct Loaded {
    pub emulator: Emulator,
    /// Nothing was missing or passed over, so more may be added to the file.
    pub is_whole: bool,
    /// How many of its bytes are changes since the image.
    pub replayed: usize,
}

/// Makes the most of any bytes. `size` is for when they hold no image.
pub fn load(bytes: &[u8], size: Size, scrollback_lines: usize) -> Loaded {
    let (mut rest, mut is_whole) = match bytes.strip_prefix(HEADER) {
        Some(entries) => (entries, true),
        None if bytes.starts_with(ANY_VERSION) => (&[][..], false),
        None => (bytes, false),
    };
    let (mut rows, mut emulator, mut replayed) = (Vec::new(), None, 0);
    let without_image = |rows| Emulator::from_image(Image::blank(size), rows, scrollback_lines);
    while !rest.is_empty() {
        let is_sound = |it: &&[u8]| it[4..8] == crc32fast::hash(&it[8..]).to_le_bytes();
        let Some(entry) = extent(rest).filter(is_sound) else {
            is_whole = false;
            rest = memchr::memmem::find(&rest[1..], &MARK).map_or(&[], |at| &rest[1 + at..]);
            continue;
        };
        rest = &rest[entry.len()..];
        let change = match (entry[BEFORE_BODY - 1], &entry[BEFORE_BODY..]) {
            (SCROLLBACK, body) => {
                rows.extend(terminal::unpack(body));
                continue;
            }
            (IMAGE, body) => {
                emulator = serde_json::from_slice(body).ok().map(|image| {
                    Emulator::from_image(image, std::mem::take(&mut rows), scrollback_lines)
                });
                continue;
            }
            (OUTPUT, body) => Change::Output(body),
            (RESIZE, &[a, b, c, d]) => Change::Resize(Size::clamped(
                u16::from_le_bytes([a, b]),
                u16::from_le_bytes([c, d]),
            )),
            (END_OF_UPDATE, _) => Change::EndOfUpdate,
            _ => {
                is_whole = false;
                continue;
            }
        };
        is_whole &= emulator.is_some();
        let emulator = emulator.get_or_insert_with(|| without_image(std::mem::take(&mut rows)));
        change.apply(emulator);
        // Its questions were answered, and its bells rung, the first time.
        emulator.take_notices();
        replayed += entry.len();
    }
    is_whole &= emulator.is_some();
    let mut emulator = emulator.unwrap_or_else(|| without_image(rows));
    if !is_whole {
        // The end of a sequence may be among what is missing, and all output would be taken for it.
        emulator.feed(CANCEL);
    }
    emulator.take_notices();
    Loaded { emulator, is_whole, replayed }
}
