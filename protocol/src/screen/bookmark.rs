//! A place in a session's text that stays the same however the text is wrapped.

use std::borrow::Borrow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Row;
use crate::session::Place;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Bookmark {
    /// How many lines ended before it. A wrapped line counts once.
    pub line: u64,
    /// Columns from the start of its line.
    pub offset: u64,
}

impl Bookmark {
    /// From the start of a row to the start of the next.
    pub fn after(self, row: &Row) -> Self {
        match row.wrapped {
            true => Self { offset: self.offset + row.columns() as u64, ..self },
            false => Self { line: self.line + 1, offset: 0 },
        }
    }

    pub fn right(self, columns: u16) -> Self {
        Self { offset: self.offset + u64::from(columns), ..self }
    }

    /// The nearest cell in rows that begin at `start` and are numbered from `first`.
    pub fn among(
        self,
        rows: impl Iterator<Item = impl Borrow<Row>>,
        mut start: Self,
        first: u64,
    ) -> Place {
        let mut place = Place { line: first, col: 0 };
        for (line, row) in (first..).zip(rows) {
            if start > self {
                break;
            }
            let col = if start.line == self.line { self.offset - start.offset } else { 0 };
            place = Place { line, col: col.try_into().unwrap_or(u16::MAX) };
            start = start.after(row.borrow());
        }
        place
    }
}
