//! The end of a text of any length.

use anstream::adapter::strip_str;

/// Also knows whether some text has occurred anywhere in it.
#[derive(Default)]
pub struct Tail {
    text: String,
    kept_bytes: usize,
    needle: Option<String>,
    pub has_needle: bool,
}

impl Tail {
    pub fn new(kept_bytes: usize, needle: Option<&str>) -> Self {
        Self { kept_bytes, needle: needle.map(str::to_owned), ..Self::default() }
    }

    pub fn push(&mut self, text: &str) {
        let overlap = self.needle.as_ref().map_or(0, String::len);
        let from = self.text.floor_char_boundary(self.text.len().saturating_sub(overlap));
        self.text.push_str(text);
        self.has_needle |= self.needle.as_ref().is_some_and(|n| self.text[from..].contains(n));
        // Cutting seldom keeps many short lines from each moving the whole.
        let needed = self.kept_bytes.max(overlap);
        if self.text.len() > 2 * needed {
            self.text.drain(..self.start_of_last(needed));
        }
    }

    pub fn clear(&mut self) {
        self.text.clear();
    }

    /// Colours are noise in a summary, and cost tokens in a prompt.
    pub fn plain(&self) -> String {
        strip_str(&self.text[self.start_of_last(self.kept_bytes)..]).to_string()
    }

    fn start_of_last(&self, bytes: usize) -> usize {
        self.text.ceil_char_boundary(self.text.len().saturating_sub(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_found_across_chunks_and_after_it_has_left_the_tail() {
        let mut tail = Tail::new(6, Some("é-ok"));
        ["long start é", "-o", "k and a long énd"].iter().for_each(|text| tail.push(text));
        assert_eq!((tail.has_needle, tail.plain().as_str()), (true, "g énd"));
    }
}
