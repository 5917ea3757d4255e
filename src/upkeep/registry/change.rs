//! What a refresh did with one platform.

use std::fmt;

use serde::Serialize;

use crate::harness::Table;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Unchanged,
    Added,
    Updated,
    Removed,
    /// It would change what is run, and nobody was there to agree.
    Held,
    Failed,
}

#[derive(Debug, Default, Serialize)]
pub struct Change {
    pub platform: String,
    pub outcome: Outcome,
    /// The new value of each field that changes. It is null for one that is no longer set.
    pub changed: Table,
    /// The fields for which `[[clis]]` has another value, which stays in force.
    pub kept: Vec<String>,
    /// The fields that Canopy does not take from a registry.
    pub ignored: Vec<String>,
    pub error: Option<String>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self.outcome {
            Outcome::Unchanged => "unchanged",
            Outcome::Added => "added",
            Outcome::Updated => "updated",
            Outcome::Removed => "removed",
            Outcome::Held => "held for review",
            Outcome::Failed => "failed, and left as it was",
        };
        write!(f, "{}: {outcome}", self.platform)?;
        let changed = self.changed.iter().map(|(key, value)| match value.is_null() {
            true => format!("{key} unset"),
            false => format!("{key} = {value}"),
        });
        let parts = [
            (": ", self.error.iter().cloned().chain(changed).collect()),
            ("; kept your local override of ", self.kept.clone()),
            ("; ignored ", self.ignored.clone()),
        ];
        let mut parts = parts.iter().filter(|(_, items)| !items.is_empty());
        parts.try_for_each(|(lead, items)| {
            write!(f, "{lead}{}", crate::text::printable(&items.join(", ")))
        })
    }
}
