//! The numbers that an agent knows elements by. One stays with its node wherever that moves, and
//! is never given to another.

use std::collections::HashMap;

/// Past this many, the oldest are forgotten.
const MAX_REFS: usize = 100_000;

/// A frame's id, and a backend node id in it.
pub type Place = (String, u64);

#[derive(Debug, Clone, PartialEq)]
pub struct Element {
    pub place: Place,
    /// The `iframe` elements around it, the outermost first.
    pub within: Vec<Place>,
    pub name: String,
    pub context: String,
    /// No other element of its frame had that name and context.
    pub is_distinct: bool,
}

impl Element {
    /// Whether this is what the page has drawn in the other's place.
    pub fn replaces(&self, other: &Self) -> bool {
        self.is_distinct
            && other.is_distinct
            && (&self.place.0, &self.name, &self.context)
                == (&other.place.0, &other.name, &other.context)
    }
}

#[derive(Default)]
pub struct Refs {
    last: u64,
    numbers: HashMap<Place, u64>,
    elements: HashMap<u64, Element>,
}

impl Refs {
    pub fn number(&mut self, element: Element) -> u64 {
        if self.elements.len() >= MAX_REFS {
            let oldest_kept = self.last - MAX_REFS as u64 / 2;
            self.keep(|number, _| number > oldest_kept);
        }
        let number = *self.numbers.entry(element.place.clone()).or_insert_with(|| {
            self.last += 1;
            self.last
        });
        self.elements.insert(number, element);
        number
    }

    pub fn get(&self, number: u64) -> Option<Element> {
        self.elements.get(&number).cloned()
    }

    pub fn forget_frame(&mut self, frame: &str) {
        self.keep(|_, place| place.0 != frame);
    }

    pub fn forget_all(&mut self) {
        self.keep(|_, _| false);
    }

    fn keep(&mut self, is_kept: impl Fn(u64, &Place) -> bool) {
        self.numbers.retain(|place, number| is_kept(*number, place));
        self.elements.retain(|number, element| is_kept(*number, &element.place));
    }
}
