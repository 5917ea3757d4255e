//! The skill that teaches agents the browser, as a file in an agent CLI's folder of skills.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::{home, text};

pub const TEXT: &str = include_str!("SKILL.md");
const FILE: &str = "canopy-browser/SKILL.md";
/// Starts the last line, whose checksum tells an older version from an edit.
const SEAL: &str = "<!-- canopy browser setup updates this file until it is edited: ";

/// Gives what came of it, in words.
pub fn install(skills: &Path, replaces_edit: bool) -> Result<String> {
    let (path, wanted) = (skills.join(FILE), sealed(TEXT));
    let (name, aside) = (path.display(), path.with_extension("md.bak"));
    let outcome = match path.exists().then(|| text::read(&path).unwrap_or_default()) {
        None => format!("written to {name}"),
        Some(found) if found.trim_end() == wanted.trim_end() => {
            return Ok(format!("already in {name}"));
        }
        Some(found) if is_unedited(&found) => format!("updated in {name}"),
        Some(_) if !replaces_edit => {
            return Ok(format!("{name} has your edits, and is kept; --replace-skill replaces it"));
        }
        Some(_) => {
            fs::copy(&path, &aside).with_context(|| format!("cannot write {}", aside.display()))?;
            format!("written to {name}; yours is now {}", aside.display())
        }
    };
    let folder = path.parent().unwrap_or(skills);
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    home::replace_file(&path, wanted.as_bytes())?;
    Ok(outcome)
}

fn sealed(body: &str) -> String {
    format!("{body}{SEAL}{} -->\n", hex::encode(&Sha256::digest(body)[..8]))
}

fn is_unedited(found: &str) -> bool {
    found.rsplit_once(SEAL).is_some_and(|(body, _)| sealed(body).trim_end() == found.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_version_is_updated_whatever_its_line_endings_and_an_edited_one_is_not() {
        let (skills, old) = (tempfile::tempdir().unwrap(), sealed("Old advice.\n"));
        let path = skills.path().join(FILE);
        install(skills.path(), false).unwrap();
        let is_replaced = |found: &[u8]| {
            fs::write(&path, found).unwrap();
            install(skills.path(), false).unwrap();
            fs::read(&path).unwrap() != found
        };
        assert!(is_replaced(format!("\u{feff}{}", old.replace('\n', "\r\n")).as_bytes()));
        assert_eq!(text::read(&path).unwrap(), sealed(TEXT));
        for edited in [old.replace("Old", "My"), old.clone() + "More.\n", "Mine.".into()] {
            assert!(!is_replaced(edited.as_bytes()), "{edited}");
        }
        assert!(!is_replaced(b"caf\xe9"));
    }
}
