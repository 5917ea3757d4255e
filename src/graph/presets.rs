//! Prompts that are kept by name in the `prompts` folder.

use anyhow::{Context, Result};

use crate::home::Home;

/// It blocks.
pub fn read(home: &Home, name: &str) -> Result<String> {
    let path = home.join("prompts").join(format!("{name}.md"));
    std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}
