//! One search: documents and notes, by words and by meaning, joined by reciprocal rank fusion.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use canopy_protocol::rag::Hit;

use super::index::Index;
use super::model::Model;
use super::notebook::Notebook;
use super::words::Reading;

/// The usual constant of the fusion: the larger, the less a first place counts for.
const DAMPING: f64 = 60.0;
/// How far down each ranking is read when there are two, so that agreement between them counts.
const FUSED_DEPTH: usize = 100;

/// A passage's id in one of the two indexes. Of equals, a note comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Note(i64),
    Document(i64),
}

pub struct Search<'a> {
    pub query: &'a str,
    pub limit: usize,
    /// Only its notes are found, and those of no project.
    pub project: Option<&'a str>,
    pub model: Option<&'a Model>,
    pub documents: &'a Index,
    pub notebook: &'a Notebook,
}

impl Search<'_> {
    /// Also gives the first of `readings` that found something.
    pub fn run<'r>(&self, readings: &'r [Reading]) -> Result<(Vec<Hit>, Option<&'r Reading>)> {
        // Passages overlap, so some hits will turn out to be the same line.
        let wanted = self.limit * 2;
        let depth = if self.model.is_some() { wanted.max(FUSED_DEPTH) } else { wanted };
        let (mut rankings, mut used) = (Vec::new(), None);
        for reading in readings {
            rankings = self.by_words(&reading.expression, depth)?.into();
            if rankings.iter().any(|ranking| !ranking.is_empty()) {
                used = Some(reading);
                break;
            }
        }
        rankings.extend(self.model.map(|model| self.by_meaning(model, depth)).transpose()?);
        let mut best = fused(&rankings, if self.model.is_some() { 2.0 } else { 1.0 });
        best.truncate(wanted);
        let mut hits = self.hits(&best, used.map(|reading| reading.expression.as_str()))?;
        let mut seen = HashSet::new();
        hits.retain(|hit| seen.insert((hit.path.clone(), hit.page, hit.line)));
        hits.truncate(self.limit);
        Ok((hits, used))
    }

    /// Two rankings, since scores by words mean nothing outside their own index.
    fn by_words(&self, expression: &str, depth: usize) -> Result<[Vec<Key>; 2]> {
        let notes = self.notebook.index.by_words(expression, self.notebook.count())?.into_iter();
        let notes = notes.filter(|id| self.notebook.shows(*id, self.project)).take(depth);
        let documents = self.documents.by_words(expression, depth)?.into_iter();
        Ok([notes.map(Key::Note).collect(), documents.map(Key::Document).collect()])
    }

    fn by_meaning(&self, model: &Model, depth: usize) -> Result<Vec<Key>> {
        let wanted = model.vector(self.query);
        let notes = self.notebook.index.by_meaning(model, &wanted)?.into_iter();
        let notes = notes.filter(|(id, _)| self.notebook.shows(*id, self.project));
        let documents = self.documents.by_meaning(model, &wanted)?.into_iter();
        let mut near = Vec::from_iter(notes.map(|(id, near)| (Key::Note(id), near)));
        near.extend(documents.map(|(id, near)| (Key::Document(id), near)));
        near.sort_by(|one, other| other.1.total_cmp(&one.1));
        Ok(near.into_iter().take(depth).map(|(key, _)| key).collect())
    }

    fn hits(&self, best: &[(Key, f64)], expression: Option<&str>) -> Result<Vec<Hit>> {
        let (mut notes, mut documents) = (Vec::new(), Vec::new());
        for (key, _) in best {
            match *key {
                Key::Note(id) => notes.push(id),
                Key::Document(id) => documents.push(id),
            }
        }
        let mut notes = self.notebook.hits(&notes, expression)?;
        let mut documents = self.documents.hits(&documents, expression)?;
        let hits = best.iter().filter_map(|(key, score)| {
            let hit = match key {
                Key::Note(id) => notes.remove(id),
                Key::Document(id) => documents.remove(id),
            };
            Some(Hit { score: (score * 1000.0).round() / 1000.0, ..hit? })
        });
        Ok(hits.collect())
    }
}

/// The best first. A passage is in at most `ways` of the rankings.
fn fused(rankings: &[Vec<Key>], ways: f64) -> Vec<(Key, f64)> {
    let mut scores = BTreeMap::<Key, f64>::new();
    for (place, key) in rankings.iter().flat_map(|ranking| ranking.iter().enumerate()) {
        *scores.entry(*key).or_default() += DAMPING / (DAMPING + place as f64) / ways;
    }
    let mut scores = Vec::from_iter(scores);
    scores.sort_by(|one, other| other.1.total_cmp(&one.1));
    scores
}
