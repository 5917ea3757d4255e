//! Putting a document's presets in the `prompts` folder, without losing one that is there.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::documents::Preset;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::reading::Bundle;
use crate::graph::presets;
use crate::home::{self, Home};

/// Kept beside a preset. Its source may update it for as long as nobody has edited it.
#[derive(Serialize, Deserialize)]
struct Stamp {
    source: String,
    sha256: String,
}

/// The files to write.
pub struct Plan {
    folder: PathBuf,
    files: Vec<(PathBuf, String)>,
    written: Vec<(Preset, bool)>,
}

impl Plan {
    /// Refuses to overwrite a preset that differs, unless it is as `source` left it. It blocks.
    pub fn new(home: &Home, new: &[Preset], source: Option<&str>, replace: bool) -> Result<Self> {
        let (mut files, mut written) = (Vec::new(), Vec::new());
        for preset @ Preset { name, content } in new {
            let path = presets::path(home, name)?;
            let stamp_path = path.with_extension("source");
            let present = presets::find(home, name)?;
            if let Some(present) = present.as_deref().map(fingerprint) {
                if present == fingerprint(content) {
                    continue;
                }
                let stamp = std::fs::read(&stamp_path).ok();
                let stamp = stamp.and_then(|bytes| serde_json::from_slice::<Stamp>(&bytes).ok());
                let is_update = stamp.zip(source).is_some_and(|(stamp, source)| {
                    is_same_source(&stamp.source, source) && stamp.sha256 == present
                });
                ensure!(
                    replace || is_update,
                    Error::bad_request(format!(
                        "the preset `{name}` differs from yours, {}; pass --as to keep both, or \
                         --replace",
                        path.display()
                    ))
                );
            }
            files.push((path, content.clone()));
            written.push((preset.clone(), present.is_some()));
            if let Some(source) = source {
                let stamp = Stamp { source: source.into(), sha256: fingerprint(content) };
                files.push((stamp_path, serde_json::to_string(&stamp)?));
            }
        }
        Ok(Self { folder: home.join("prompts"), files, written })
    }

    /// Each preset that it writes, and whether that replaces another.
    pub fn written(&self) -> &[(Preset, bool)] {
        &self.written
    }

    /// It blocks.
    pub fn write(self) -> Result<()> {
        home::create_private_folder(&self.folder)?;
        self.files.iter().try_for_each(|(path, text)| home::replace_file(path, text.as_bytes()))
    }
}

/// Renames each bundled preset to `<prefix>-<name>`, and its uses with it.
pub fn prefix(bundle: &mut Bundle, prefix: &str) -> Result<()> {
    let renamed = |name: &str| format!("{}-{name}", prefix.trim_end_matches('-'));
    let nodes = bundle.document.nodes.iter_mut();
    for used in nodes.filter_map(|node| node.config.get_mut("prompt_preset")) {
        if let Some(preset) = bundle.presets.iter().find(|preset| *used == preset.name) {
            *used = renamed(&preset.name).into();
        }
    }
    for preset in &mut bundle.presets {
        preset.name = renamed(&preset.name);
        presets::check_name(&preset.name)?;
    }
    Ok(())
}

/// Two versions of one source, `a/b/c@v1` and `a/b/c@v2`, are the same.
pub fn is_same_source(one: &str, other: &str) -> bool {
    let without_version = |source: &str| {
        // A URL's own `@` comes before its `#`, and a path has no version.
        let slug = source.find('#').unwrap_or_default();
        let version = source[slug..].find('@').filter(|_| slug > 0 || !source.starts_with('/'));
        source[..version.map_or(source.len(), |at| slug + at)].to_owned()
    };
    without_version(one) == without_version(other)
}

/// How a file was saved makes no difference.
pub fn fingerprint(content: &str) -> String {
    hex::encode(Sha256::digest(content.replace("\r\n", "\n").replace('\r', "\n").trim()))
}
