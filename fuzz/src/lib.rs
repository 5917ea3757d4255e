//! Seeded input for the tests of parsers. `docs/security.md` says how to run them for longer.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::time::{Duration, Instant};

use rand::prelude::*;
use serde_json::{Value, json};

/// Numbers at which some type ends.
const EDGES: &str = "0 1 2 12 13 24 31 60 99 127 128 255 256 9999 32767 65535 65536 1114112 \
    2147483647 4294967295 4294967296 9223372036854775807 18446744073709551615";
/// Text that is wide, invisible, a control, or of another length in another case.
const ODD: &[&str] = &[
    "\0", "\x07", "\t", "\n", "\r", "\x1b", "\x7f", "\u{85}", "\u{9b}", "\u{a0}", "é", "İ", "ß",
    "\u{301}", "\u{200d}", "\u{202e}", "\u{feff}", "模", "🌳", "\"", "'", "\\", "%", " ", "-",
];

thread_local!(static PANICS: Cell<usize> = const { Cell::new(0) });

/// Runs `case` on this many seeds, or on as many as `CANOPY_FUZZ_SECONDS` allows, from
/// `CANOPY_FUZZ_SEED`. A panic fails it even if the code under test catches it.
pub fn run(seeds: u64, mut case: impl FnMut(&mut Fuzzer)) {
    static COUNT_PANICS: Once = Once::new();
    COUNT_PANICS.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            PANICS.set(PANICS.get() + 1);
            report(panic);
        }));
    });
    let number = |name| Some(std::env::var(name).ok()?.parse::<u64>().expect(name));
    let first = number("CANOPY_FUZZ_SEED").unwrap_or(0);
    let end = number("CANOPY_FUZZ_SECONDS").map(|it| Instant::now() + Duration::from_secs(it));
    let mut seed = first;
    while end.map_or(seed - first < seeds, |end| Instant::now() < end) {
        let (before, mut fuzzer) = (PANICS.get(), Fuzzer(StdRng::seed_from_u64(seed)));
        let _ = panic::catch_unwind(AssertUnwindSafe(|| case(&mut fuzzer)));
        assert!(PANICS.get() == before, "to repeat this, set CANOPY_FUZZ_SEED={seed}");
        seed += 1;
    }
    println!("{} seeds from {first}", seed - first);
}

pub struct Fuzzer(StdRng);

impl Fuzzer {
    pub fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// A small number, or one at or just below an edge.
    pub fn number(&mut self) -> u64 {
        if self.one_in(2) {
            return self.below(12) as u64;
        }
        let edges: Vec<u64> = EDGES.split_whitespace().flat_map(str::parse).collect();
        self.pick(&edges).saturating_sub(self.one_in(4).into())
    }

    /// Up to `most` of the words in any order, among numbers and odd characters.
    pub fn text(&mut self, words: &[&str], most: usize) -> String {
        let count = self.below(most + 1);
        let piece = |_| match self.below(8) {
            0 => self.number().to_string(),
            1 => self.pick(ODD).into(),
            _ => self.pick(words).into(),
        };
        (0..count).map(piece).collect()
    }

    /// The sample with a few parts dropped, repeated or replaced. It may not be UTF-8.
    pub fn damage(&mut self, sample: &str, words: &[&str]) -> Vec<u8> {
        let mut bytes = sample.as_bytes().to_vec();
        for _ in 0..self.below(5) {
            let start = self.below(bytes.len() + 1);
            let end = bytes.len().min(start + self.below(8));
            let next_digit = bytes[start..].iter().position(u8::is_ascii_digit);
            let (part, instead) = match (self.below(6), next_digit) {
                (0, _) => (start..end, Vec::new()),
                (1, _) => (start..end, bytes[start..end].repeat(self.below(40))),
                (2, _) => (start..start, vec![self.0.random()]),
                (3, Some(at)) => (start + at..start + at + 1, self.number().to_string().into()),
                _ => (start..start, self.text(words, 3).into()),
            };
            bytes.splice(part, instead);
        }
        bytes
    }

    pub fn damage_text(&mut self, sample: &str, words: &[&str]) -> String {
        String::from_utf8_lossy(&self.damage(sample, words)).into()
    }

    /// Changes a few of the values within. Most keep their type, and so get past the decoder.
    pub fn damage_json(&mut self, value: &mut Value, words: &[&str]) {
        let mut leaves = leaves(value);
        for _ in 0..self.below(4).min(leaves.len()) {
            let leaf = leaves.swap_remove(self.below(leaves.len()));
            *leaf = match &*leaf {
                Value::Number(_) if !self.one_in(8) => self.number().into(),
                Value::String(text) if !self.one_in(8) => self.damage_text(text, words).into(),
                Value::Bool(flag) if !self.one_in(8) => (!flag).into(),
                _ => self.pick(&[json!(null), json!(-1), json!(1e300), json!([[]]), json!({})]),
            };
        }
    }

    /// The bytes in pieces, as reads might give them.
    pub fn split<'a>(&mut self, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let mut pieces = Vec::new();
        while !bytes.is_empty() {
            pieces.extend(bytes.split_off(..=self.below(bytes.len().min(12))));
        }
        pieces
    }
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "set CANOPY_FUZZ_SEED=")]
    fn a_panic_that_is_caught_still_fails() {
        super::run(1, |_| drop(std::panic::catch_unwind(|| panic!("hidden"))));
    }
}
