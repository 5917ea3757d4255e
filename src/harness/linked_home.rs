//! For a harness that reads MCP servers only from its home: a home for one launch, made of links
//! to the user's own and one more file.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LinkedHome {
    /// The variable that moves the harness's home, which is `HOME` without it.
    variable: String,
    file: Inside,
    content: Value,
    /// Linked even before they exist, so that a first login lands in the user's home.
    #[serde(default)]
    shared: Vec<Inside>,
    /// Made in the user's home if need be, so that conversations outlive the launch.
    #[serde(default)]
    shared_folders: Vec<Inside>,
}

/// A relative path that cannot leave its folder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "PathBuf")]
pub(super) struct Inside(pub PathBuf);

impl TryFrom<PathBuf> for Inside {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        let inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        inside.then_some(Self(path)).ok_or("expected a path inside the home folder")
    }
}

impl LinkedHome {
    /// Makes the home at `linked`, and points `env` at it.
    pub fn make(
        &self,
        linked: &Path,
        fill: impl Fn(&str) -> String,
        env: &mut BTreeMap<String, String>,
    ) -> Result<()> {
        let own = env.get(&self.variable).or_else(|| env.get("HOME")).map(Path::new);
        self.build(own, linked, &fill(&self.content.to_string()))
            .with_context(|| format!("cannot prepare {}", linked.display()))?;
        env.insert(self.variable.clone(), linked.to_string_lossy().into_owned());
        Ok(())
    }

    fn build(&self, own: Option<&Path>, linked: &Path, content: &str) -> io::Result<()> {
        let file = linked.join(&self.file.0);
        crate::home::create_private_folder(file.parent().unwrap_or(linked))?;
        fs::write(file, content)?;
        let Some(own) = own else { return Ok(()) };
        for folder in &self.shared_folders {
            fs::create_dir_all(own.join(&folder.0))?;
        }
        let named = self.shared.iter().chain(&self.shared_folders).map(|path| path.0.clone());
        for path in named.chain(self.neighbours(own)) {
            match symlink(own.join(&path), linked.join(&path)) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// What the user has in each folder on the way to `file`, the home itself aside.
    fn neighbours(&self, own: &Path) -> impl Iterator<Item = PathBuf> {
        let folders = self.file.0.ancestors().skip(1).filter(|path| path.file_name().is_some());
        folders.flat_map(move |folder| {
            let entries = fs::read_dir(own.join(folder)).into_iter().flatten().flatten();
            entries.map(|entry| folder.join(entry.file_name()))
        })
    }
}
