//! Scrollback, as packed rows with absolute line numbers.

use std::collections::VecDeque;

use canopy_protocol::screen::{Bookmark, Row};
use serde::{Deserialize, Serialize};

use super::packing::PackedRow;

#[derive(Default)]
pub struct History {
    rows: VecDeque<PackedRow>,
    scratch: Vec<u8>,
    limit: usize,
    oldest: u64,
    epoch: u32,
    /// How many whole lines have been dropped.
    ended: u64,
}

/// Counted at the scrollback's end, so that it holds however many of the older rows are kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Numbering {
    epoch: u32,
    rows: u64,
    whole_lines: u64,
}

fn whole_lines(rows: &VecDeque<PackedRow>) -> u64 {
    rows.iter().filter(|row| !row.is_wrapped()).count() as u64
}

fn packed(rows: Vec<Row>) -> VecDeque<PackedRow> {
    let mut scratch = Vec::new();
    rows.into_iter().map(|row| PackedRow::of(&row, &mut scratch)).collect()
}

impl History {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn restored(rows: Vec<Row>, numbering: Numbering, limit: usize) -> Self {
        let rows = packed(rows);
        let oldest = numbering.rows.saturating_sub(rows.len() as u64);
        let ended = numbering.whole_lines.saturating_sub(whole_lines(&rows));
        let mut history = Self { rows, oldest, epoch: numbering.epoch, ended, ..Self::new(limit) };
        history.keep_newest(limit);
        history
    }

    pub fn numbering(&self) -> Numbering {
        let whole_lines = self.ended + whole_lines(&self.rows);
        Numbering { epoch: self.epoch, rows: self.end(), whole_lines }
    }

    pub fn oldest(&self) -> u64 {
        self.oldest
    }

    /// The number of the first line after the scrollback.
    pub fn end(&self) -> u64 {
        self.oldest + self.rows.len() as u64
    }

    /// The bookmark of the oldest row.
    pub fn start(&self) -> Bookmark {
        Bookmark { line: self.ended, offset: 0 }
    }

    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    /// From an absolute line number, or else the oldest.
    pub fn rows_from(&self, line: u64) -> impl Iterator<Item = &PackedRow> {
        self.rows.range((line.clamp(self.oldest, self.end()) - self.oldest) as usize..)
    }

    pub fn push(&mut self, row: &Row) {
        if self.rows.len() == self.rows.capacity() {
            // Doubling would leave up to half of a full history's slots unused.
            self.rows.reserve_exact(self.rows.len().min(self.limit - self.rows.len()) + 1);
        }
        self.rows.push_back(PackedRow::of(row, &mut self.scratch));
        if self.rows.len() > self.limit {
            self.ended += u64::from(self.rows.pop_front().is_some_and(|row| !row.is_wrapped()));
            self.oldest += 1;
        }
    }

    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
        self.keep_newest(limit);
    }

    pub fn clear(&mut self) {
        self.keep_newest(0);
        self.epoch = self.epoch.wrapping_add(1);
    }

    fn keep_newest(&mut self, count: usize) {
        let excess = self.rows.len().saturating_sub(count);
        self.ended += self.rows.drain(..excess).filter(|row| !row.is_wrapped()).count() as u64;
        self.rows.shrink_to_fit();
        self.oldest += excess as u64;
    }

    /// Lends the rows out to be laid out anew, which starts a new epoch.
    pub fn rewrite(&mut self, change: impl FnOnce(Vec<Row>) -> Vec<Row>) {
        let rows = std::mem::take(&mut self.rows).into_iter().map(|row| row.row());
        self.rows = packed(change(rows.collect()));
        self.epoch = self.epoch.wrapping_add(1);
        self.keep_newest(self.limit);
    }
}
