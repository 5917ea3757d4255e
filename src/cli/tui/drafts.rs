//! Unsent prompts and messages, kept on this machine from one TUI to the next.

use std::io::ErrorKind;

use anyhow::{Context, Result};
use canopy_ui::Drafts;

use crate::home::{Home, replace_file};

const FILE: &str = "drafts.json";

pub fn read(home: &Home) -> Result<Drafts> {
    let path = home.join(FILE);
    let parse = || match std::fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => anyhow::Ok(Drafts::new()),
        bytes => Ok(serde_json::from_slice(&bytes?)?),
    };
    parse().with_context(|| format!("mend or delete {}", path.display()))
}

/// Writes what changed from `before` to `after`. Where another TUI has left a draft meanwhile, both
/// are kept, one after the other.
pub fn keep(home: &Home, before: &Drafts, after: &Drafts) -> Result<()> {
    if before == after {
        return Ok(());
    }
    let mut kept = read(home)?;
    kept.retain(|key, text| before.get(key) != Some(text) || after.get(key) == Some(text));
    for (key, text) in after.iter().filter(|&(key, text)| before.get(key) != Some(text)) {
        let other = kept.remove(key).map(|other| other + "\n\n").unwrap_or_default();
        kept.insert(key.clone(), other + text);
    }
    home.create()?;
    replace_file(&home.join(FILE), &serde_json::to_vec_pretty(&kept)?)
}
