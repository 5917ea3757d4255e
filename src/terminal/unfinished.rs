//! The start of a sequence or character whose end has not come. The parser holds that privately,
//! and another parser gets to the same state by reading it.

const BEL: u8 = 0x07;
const ESC: u8 = 0x1b;
const CANCELS: [u8; 2] = [0x18, 0x1a];
/// A longer sequence, such as a large clipboard write, is kept as one that means nothing.
const LONGEST: usize = 8 << 10;

#[derive(Default)]
pub struct Unfinished(Vec<u8>);

impl Unfinished {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn follow(&mut self, mut bytes: &[u8]) {
        // Whatever the parser was in, an ESC starts anew.
        if let Some(at) = memchr::memrchr(ESC, bytes) {
            self.forget();
            self.0.push(ESC);
            bytes = &bytes[at + 1..];
        }
        while let (Some(&ESC), Some((&byte, rest))) = (self.0.first(), bytes.split_first()) {
            self.go_on_with(byte);
            bytes = rest;
        }
        if !bytes.is_empty() {
            self.0.extend(&bytes[bytes.len().saturating_sub(3)..]);
            let is_cut = |tail: &[u8]| {
                str::from_utf8(tail)
                    .is_err_and(|it| it.valid_up_to() + it.error_len().unwrap_or(0) == 0)
            };
            let start = (0..self.0.len()).find(|&start| is_cut(&self.0[start..]));
            self.0.drain(..start.unwrap_or(self.0.len()));
        }
    }

    fn go_on_with(&mut self, byte: u8) {
        let ends = match self.0.get(1) {
            Some(b']') => byte == BEL,
            Some(b'P' | b'X' | b'^' | b'_') => false,
            Some(b'[') => matches!(byte, 0x40..=0x7e),
            Some(_) => matches!(byte, 0x30..=0x7e),
            None => matches!(byte, 0x30..=0x7e) && !b"[]PX^_".contains(&byte),
        };
        if ends || CANCELS.contains(&byte) {
            return self.forget();
        }
        // A control character within a sequence has been carried out already.
        let counts = if self.0.len() == 1 { matches!(byte, 0x20..=0x7e) } else { byte >= 0x20 };
        if self.0.len() == LONGEST {
            self.0.truncate(2);
            self.0.push(b'x');
        } else if counts {
            self.0.push(byte);
        }
    }

    fn forget(&mut self) {
        self.0.clear();
        self.0.shrink_to(64);
    }
}
