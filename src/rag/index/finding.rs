//! What an index is asked by a search.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::Result;
use canopy_protocol::rag::Hit;
use rusqlite::params;

use super::Index;
use crate::rag::model::{Model, similarity};
use crate::rag::words::{MARK_END, MARK_START, marks_in};

/// Every passage is a little like every query. Under this it is not a hit.
const LEAST_SIMILARITY: f32 = 0.15;

impl Index {
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.0.query_row("SELECT NOT EXISTS (SELECT 1 FROM files)", [], |row| row.get(0))?)
    }

    /// The ids of the best passages, the best first. A word counts double in a title.
    pub fn by_words(&self, expression: &str, most: usize) -> Result<Vec<i64>> {
        let mut query = self.0.prepare(
            "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 2, 1) LIMIT ?",
        )?;
        let ids = query.query_map(params![expression, most as i64], |row| row.get(0))?;
        Ok(ids.collect::<Result<_, _>>()?)
    }

    /// The id and the similarity of each passage that is near `wanted`, in no order.
    pub fn by_meaning(&self, model: &Model, wanted: &[u8]) -> Result<Vec<(i64, f32)>> {
        let mut near = Vec::new();
        if self.is_embedded_by(model)? {
            let mut query = self.0.prepare("SELECT passage, vector FROM vectors")?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let similarity = similarity(wanted, row.get_ref(1)?.as_blob()?);
                if similarity >= LEAST_SIMILARITY {
                    near.push((row.get(0)?, similarity));
                }
            }
        }
        Ok(near)
    }

    /// By id, with no score.
    pub fn hits(&self, ids: &[i64], expression: Option<&str>) -> Result<HashMap<i64, Hit>> {
        let mut marked = match expression.filter(|_| !ids.is_empty()) {
            Some(expression) => self.marked(ids, expression)?,
            None => HashMap::new(),
        };
        let mut query = self.0.prepare(
            "SELECT path, page, line, heading, coalesce(written, body) FROM passages
             JOIN files ON files.id = file JOIN words ON words.rowid = passages.id
             WHERE passages.id = ?",
        )?;
        let hit = |id: &i64| {
            let (path, page, first_line, heading, text): (_, Option<u32>, u32, _, String) =
                query.query_row([id], |row| row.try_into())?;
            let marks = marked.remove(id).map(|it| marks_in(&text, &it)).unwrap_or_default();
            let (page, first_line) = (page.map(|it| it as usize), first_line as usize);
            let line = first_line + best_line(&text, &marks);
            Ok((*id, Hit { path, line, page, heading, text, first_line, marks, ..Hit::default() }))
        };
        ids.iter().map(hit).collect()
    }

    fn marked(&self, ids: &[i64], expression: &str) -> Result<HashMap<i64, String>> {
        // The plus makes it one search, where there would be one for each id.
        let mut query = self.0.prepare(&format!(
            "SELECT rowid, highlight(words, 1, '{MARK_START}', '{MARK_END}') FROM words
             WHERE words MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
        ))?;
        let rows =
            query.query_map([expression, &serde_json::to_string(ids)?], |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

/// The first of the lines that have the most different matches, counted from 0.
fn best_line(text: &str, marks: &[Range<usize>]) -> usize {
    let mut by_line = HashMap::<usize, HashSet<String>>::new();
    for mark in marks {
        let line = text[..mark.start].matches('\n').count();
        by_line.entry(line).or_default().insert(text[mark.clone()].to_lowercase());
    }
    let best = by_line.iter().max_by_key(|(line, words)| (words.len(), std::cmp::Reverse(**line)));
    best.map_or(0, |(line, _)| *line)
}
