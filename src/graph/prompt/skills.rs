//! A node's skills: instructions kept by name in the project's and the user's skill folders.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::home::Home;
use crate::process::Environment;
use crate::text;

const FOLDERS: [&str; 3] = [".canopy/skills", ".agents/skills", ".claude/skills"];

/// The nearest first.
pub fn folders(project: &Path, home: &Home, env: &Environment) -> Vec<PathBuf> {
    let under = |root: &Path| FOLDERS.map(|folder| root.join(folder));
    let users = env.get("HOME").into_iter().flat_map(|root| under(Path::new(root)));
    under(project).into_iter().chain([home.join("skills")]).chain(users).collect()
}

/// A section for each skill. It blocks.
pub fn read(names: &[String], folders: &[PathBuf]) -> Result<String> {
    let section = |name: &String| {
        let mut paths = folders.iter().map(|folder| folder.join(name).join("SKILL.md"));
        let is_one_word = Path::new(name).file_name().is_some_and(|last| last == name.as_str());
        let path = paths.find(|path| is_one_word && path.is_file()).with_context(|| {
            format!("there is no skill `{name}`; add it as {}/{name}/SKILL.md", FOLDERS[0])
        })?;
        Ok(format!("\n## Skill: {name}\n{}\n", text::read(&path)?.trim()))
    };
    names.iter().map(section).collect()
}
