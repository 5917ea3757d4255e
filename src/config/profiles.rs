//! The harness profiles that were taken from a registry, which lie under the user's `[[clis]]`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

type Table = Map<String, Value>;

/// The key that marks such a profile among `Settings::clis`.
pub const FROM_REGISTRY: &str = "from the registry";

pub fn is_own(table: &Table) -> bool {
    !table.contains_key(FROM_REGISTRY)
}

/// They can be fetched again, so a file that is absent or damaged gives none.
pub fn taken(file: &Path) -> Vec<Table> {
    #[derive(Default, Deserialize)]
    struct Taken {
        platforms: BTreeMap<String, Table>,
    }
    let bytes = std::fs::read(file).unwrap_or_default();
    let Taken { platforms } = serde_json::from_slice(&bytes).unwrap_or_default();
    let marked = |(name, mut table): (String, Table)| {
        table.extend([("name".into(), name.into()), (FROM_REGISTRY.into(), true.into())]);
        table
    };
    platforms.into_iter().map(marked).collect()
}
