//! Finding text in rows, also where a line wraps.

use regex::{Regex, RegexBuilder};

use super::Row;
use crate::Error;
use crate::session::Place;

const LONGEST_QUERY: usize = 1000;

#[derive(Debug)]
pub struct Query(Regex);

impl Query {
    /// The text stands for itself. Case matters only if it has a capital.
    pub fn new(text: &str) -> Result<Self, Error> {
        let refusal =
            || Error::bad_request(format!("search for 1 to {LONGEST_QUERY} bytes of text"));
        if !(1..=LONGEST_QUERY).contains(&text.len()) {
            return Err(refusal());
        }
        let mut pattern = RegexBuilder::new(&regex::escape(text));
        pattern.case_insensitive(!text.contains(char::is_uppercase));
        pattern.build().map(Self).map_err(|_| refusal())
    }

    /// The start and end of each match, in rows that are numbered from `first`.
    pub fn find<'a>(&self, rows: impl Iterator<Item = &'a Row>, first: u64) -> Vec<(Place, Place)> {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for row in rows {
            starts.push((text.len(), row));
            text.push_str(&row.text);
            text.push_str(if row.wrapped { "" } else { "\n" });
        }
        // The cell that holds a byte, and that cell's width.
        let cell_at = |offset: usize| {
            let index = starts.partition_point(|(start, _)| *start <= offset) - 1;
            let (mut passed, row) = starts[index];
            let mut place = Place { line: first + index as u64, col: 0 };
            for cell in row.cells() {
                passed += cell.text.len();
                if passed > offset {
                    return (place, cell.width);
                }
                place.col += cell.width;
            }
            (place, 0)
        };
        let places = self.0.find_iter(&text).map(|found| {
            let (last, width) = cell_at(found.end() - 1);
            (cell_at(found.start()).0, Place { col: last.col + width, ..last })
        });
        places.collect()
    }
}
