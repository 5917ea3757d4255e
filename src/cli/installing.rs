//! What `graph install` and `node install` share.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::documents::Review;

use super::{Context, output};
use crate::config::{Config, Settings};
use crate::text::printable;

/// The settings as they are in their file, with no daemon to ask.
pub fn settings(context: &Context) -> Arc<Settings> {
    let config = Config::new(context.home.config());
    if let Err(fault) = config.reload() {
        output::note(&format!("The default settings are in force: {fault:#}"));
    }
    config.current()
}

/// A reference to a file or repository of this machine, as a whole path. Any other, as it is.
pub fn whole(reference: &str) -> Result<String> {
    let is_file = [".json", ".toml"].iter().any(|it| reference.to_lowercase().ends_with(it));
    let is_repository =
        reference.rsplit_once('#').is_some_and(|it| std::path::Path::new(it.0).is_dir());
    if reference.contains("://") || !(is_file || is_repository || reference.starts_with('.')) {
        return Ok(reference.into());
    }
    Ok(std::path::absolute(reference)?.display().to_string())
}

/// Shows a review, and fails unless it is accepted.
pub fn ask(review: &Review, yes: bool) -> Result<()> {
    output::note(&printable(&format!("`{}`, from {}", review.name, review.source)));
    // Behind a bar, so that no text can pass for a line of Canopy's own.
    let quote = |text: &str| text.lines().for_each(|line| output::note(&format!("  | {line}")));
    review.description.iter().for_each(|text| quote(text));
    for item in &review.items {
        output::note(&format!("\n{}:", item.place));
        quote(&item.text);
    }
    output::note("");
    for item in review.items.iter().filter(|item| !item.risks.is_empty()) {
        output::note(&format!("RISKY: the {} {}", item.place, item.risks.join(", ")));
    }
    if yes { Ok(()) } else { output::confirm("what is shown above will run as you", "--yes") }
}
