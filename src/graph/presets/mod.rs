//! Prompts that are kept by name in the `prompts` folder. Every function here blocks.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;

use crate::home::{self, Home};
use crate::text;

const MAX_NAME_BYTES: usize = 128;
const MAX_BYTES: u64 = 1 << 20;

const BUILT_IN: [(&str, &str); 3] = [
    ("implementer", include_str!("implementer.md")),
    ("reviewer", include_str!("reviewer.md")),
    ("resilience", include_str!("resilience.md")),
];

pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|preset| preset.0 == name).map(|preset| preset.1)
}

/// Those that are built in, and the user's own.
pub fn names(home: &Home) -> BTreeSet<String> {
    let files = crate::scribe::names_in(&home.join("prompts"));
    let own = files.iter().filter_map(|file| file.strip_suffix(".md"));
    own.chain(BUILT_IN.map(|(name, _)| name)).map(Into::into).collect()
}

/// A name is also a file's, so it must not lead out of the folder.
pub fn check_name(name: &str) -> Result<(), Error> {
    let is_allowed = |it: char| it.is_alphanumeric() || "-_. ".contains(it);
    if name.starts_with(char::is_alphanumeric)
        && name.len() <= MAX_NAME_BYTES
        && name.chars().all(is_allowed)
    {
        return Ok(());
    }
    Err(Error::bad_request(format!("`{name:.80}` cannot name a preset; use letters, digits and -")))
}

pub fn check_size(content: &str) -> Result<(), Error> {
    let fits = content.len() as u64 <= MAX_BYTES;
    fits.then_some(()).ok_or_else(|| Error::too_large("a preset may hold 1 MiB; shorten it"))
}

pub fn path(home: &Home, name: &str) -> Result<PathBuf, Error> {
    check_name(name).map(|()| home.join("prompts").join(format!("{name}.md")))
}

/// Writes the built-in presets that are not there, for the user to edit.
pub fn seed(home: &Home) -> Result<()> {
    home::create_private_folder(&home.join("prompts"))?;
    for (name, content) in BUILT_IN {
        match std::fs::File::create_new(path(home, name)?) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            file => file?.write_all(content.as_bytes())?,
        }
    }
    Ok(())
}

/// The text of the user's file, or else of the built-in preset.
pub fn find(home: &Home, name: &str) -> Result<Option<String>> {
    let path = path(home, name)?;
    match std::fs::metadata(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(built_in(name).map(str::to_owned)),
        Ok(file) if !file.is_file() || file.len() > MAX_BYTES => {
            bail!(Error::too_large(format!("{} must be a file of 1 MiB or less", path.display())))
        }
        _ => text::read(&path).map(Some),
    }
}

/// The prompt that a node with this preset is given.
pub fn read(home: &Home, name: &str) -> Result<String> {
    let path = path(home, name)?;
    let missing = || format!("there is no preset `{name}`; write it to {}", path.display());
    let content = find(home, name)?.with_context(|| Error::not_found(missing()))?;
    Ok(without_front_matter(&content).into())
}

/// Rules of `---` around prose are no front matter, which starts with a key.
fn without_front_matter(content: &str) -> &str {
    let split = content.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
    let is_keyed = |head: &str| head.split_once(':').is_some_and(|it| !it.0.contains([' ', '\n']));
    split.filter(|(head, _)| is_keyed(head)).map_or(content, |(_, body)| body.trim_start())
}
