//! The notes, indexed in memory. So a note is found at once, whatever the indexer is busy with.

use std::collections::HashMap;

use anyhow::Result;
use canopy_protocol::rag::{Hit, Note};

use super::index::{Entry, Index};
use super::model::Model;
use super::passages::Passage;

pub struct Notebook {
    pub index: Index,
    /// By the id of its one passage.
    notes: HashMap<i64, Note>,
}

impl Notebook {
    pub fn new() -> Result<Self> {
        Ok(Self { index: Index::in_memory()?, notes: HashMap::new() })
    }

    /// Makes it hold just these, which `notes::all` gave.
    pub fn follow(&mut self, stored: Vec<Hit>) -> Result<()> {
        let mut unknown: HashMap<_, _> =
            stored.into_iter().map(|hit| (hit.path.clone(), hit)).collect();
        let gone = self.notes.extract_if(|_, note| unknown.remove(&path_of(note)).is_none());
        self.index.remove(&Vec::from_iter(gone.map(|(_, note)| path_of(&note))))?;
        let entry = |Hit { path, text, note, .. }| {
            let passages = Ok(vec![Passage { line: 1, text, ..Passage::default() }]);
            Some((Entry { path, stamp: String::new(), passages }, note?))
        };
        let (entries, notes): (Vec<_>, Vec<_>) = unknown.into_values().filter_map(entry).unzip();
        self.notes.extend(self.index.put(&entries)?.into_iter().zip(notes));
        Ok(())
    }

    pub fn embed(&mut self, model: &Model) -> Result<()> {
        let lacking = self.index.adopt(model)?;
        self.index.embed(model, lacking)
    }

    pub fn count(&self) -> usize {
        self.notes.len()
    }

    pub fn shows(&self, passage: i64, project: Option<&str>) -> bool {
        self.notes.get(&passage).is_some_and(|note| is_for(note, project))
    }

    pub fn hits(&self, passages: &[i64], expression: Option<&str>) -> Result<HashMap<i64, Hit>> {
        let mut hits = self.index.hits(passages, expression)?;
        hits.iter_mut().for_each(|(passage, hit)| hit.note = self.notes.get(passage).cloned());
        Ok(hits)
    }
}

pub fn path_of(note: &Note) -> String {
    format!("note:{}", note.id)
}

/// Someone of no project is shown every note, and a note of none is shown to everyone.
pub fn is_for(note: &Note, project: Option<&str>) -> bool {
    note.project.as_deref().zip(project).is_none_or(|(own, asked)| own == asked)
}
