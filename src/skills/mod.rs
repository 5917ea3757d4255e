//! Skills: instructions kept by name in the project's and the user's folders, and in git
//! repositories that `skills.sources` names.

mod source;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use futures_util::future::join_all;
use serde::Serialize;
use tokio::task::spawn_blocking;

use crate::backlog::tasks::Document;
use crate::config::Config;
use crate::home::Home;
use crate::process::Environment;
use crate::{text, wording};
pub use source::{Fetched, Source};

const FOLDERS: [&str; 3] = [".canopy/skills", ".agents/skills", ".claude/skills"];
const FILE: &str = "SKILL.md";
const SETTING: &str = "skills.sources";
const MAX_KIB: u64 = 256;

#[derive(Debug, Clone, Serialize)]
pub struct Skill {
    pub name: String,
    /// `project`, `user`, or the address of a source.
    pub origin: String,
    #[serde(skip)]
    pub is_fetched: bool,
    pub folder: PathBuf,
}

#[derive(Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub skill: Skill,
    pub description: Option<String>,
    /// A nearer one has its name.
    pub shadowed: bool,
    /// Why no node can be given it.
    pub fault: Option<String>,
}

/// Everywhere that skills are looked for, the nearest first.
#[derive(Clone)]
pub struct Library {
    /// Each with its origin.
    folders: Vec<(&'static str, PathBuf)>,
    pub sources: Vec<Source>,
    /// Why `sources` may not be what config.toml means.
    pub setting_fault: Option<String>,
}

impl Library {
    /// A run has two `projects`, since its worktree lacks the checkout's untracked skills.
    pub fn new(projects: &[&Path], home: &Home, config: &Config, env: &Environment) -> Self {
        let under = |origin, root: &Path| FOLDERS.map(|folder| (origin, root.join(folder)));
        let of_user = env.get("HOME").map(Path::new);
        let projects = projects.iter().filter(|root| Some(**root) != of_user);
        let mut folders: Vec<_> = projects.flat_map(|root| under("project", root)).collect();
        folders.push(("user", home.join("skills")));
        folders.extend(of_user.into_iter().flat_map(|root| under("user", root)));
        let mut seen = BTreeSet::new();
        folders.retain(|(_, folder)| seen.insert(folder.clone()));
        let written = &config.current().skill_sources;
        let sources = written.iter().map(|source| Source::new(source, home, env)).collect();
        let setting_fault = config.ensure_valid(SETTING).err().map(|fault| fault.to_string());
        Self { folders, sources, setting_fault }
    }

    /// It blocks, and fetches nothing.
    fn all(&self) -> Vec<Skill> {
        let own = self.folders.iter().flat_map(|(origin, folder)| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries.filter_map(|entry| {
                let (name, folder) = (entry.file_name().into_string().ok()?, entry.path());
                let is_skill = !name.starts_with('.') && folder.join(FILE).is_file();
                is_skill.then(|| Skill {
                    name,
                    origin: (*origin).into(),
                    is_fetched: false,
                    folder,
                })
            })
        });
        own.chain(self.sources.iter().flat_map(Source::skills)).collect()
    }

    /// By name. It blocks, and fetches nothing.
    pub fn list(&self) -> Vec<Listed> {
        let (mut skills, mut seen) = (self.all(), BTreeSet::new());
        skills.sort_by(|one, other| one.name.cmp(&other.name));
        let listed = skills.into_iter().map(|skill| {
            let text = skill.text();
            Listed {
                description: text
                    .as_ref()
                    .ok()
                    .and_then(|it| Document::parse(it).prose("description")),
                shadowed: !seen.insert(skill.name.clone()),
                fault: text.err().map(|fault| format!("{fault:#}")),
                skill,
            }
        });
        listed.collect()
    }

    /// Those at hand, the nearest first.
    pub async fn at_hand(&self) -> Result<Vec<Skill>> {
        let library = self.clone();
        Ok(spawn_blocking(move || library.all()).await?)
    }

    /// Fetches every source, and gives how that went for each.
    pub async fn refresh(&self) -> Vec<Result<Fetched>> {
        join_all(self.sources.iter().map(Source::fetch)).await
    }

    /// A prompt's section for each skill. The sources are fetched only if one is not at hand.
    pub async fn sections(&self, names: &[String]) -> Result<String> {
        let (mut skills, mut failures) = (self.at_hand().await?, Vec::new());
        if names.iter().any(|name| named(&skills, name).is_none()) {
            failures.extend(self.refresh().await.into_iter().filter_map(Result::err));
            skills = self.at_hand().await?;
        }
        let mut sections = String::new();
        let mut seen = std::collections::HashSet::new();
        for name in names.iter().filter(|name| seen.insert(*name)) {
            sections += &self.section(name, &skills, &failures).await?;
        }
        Ok(sections)
    }

    /// `failures` are those of fetching, which may be why the skill is not among `skills`.
    pub async fn section(
        &self,
        name: &str,
        skills: &[Skill],
        failures: &[anyhow::Error],
    ) -> Result<String> {
        if let Some(skill) = named(skills, name).cloned() {
            return spawn_blocking(move || skill.section()).await?;
        }
        let advice = match wording::nearest(name, skills.iter().map(|it| it.name.as_str())) {
            Some(close) => format!("did you mean `{close}`?"),
            None => format!("add it as {}/{name}/{FILE}, or see `canopy skill list`", FOLDERS[0]),
        };
        let causes = failures.iter().map(|it| format!("{it:#}")).chain(self.setting_fault.clone());
        let causes: String = causes.map(|cause| format!(" ({cause})")).collect();
        bail!("there is no skill `{name}`{causes}; {advice}")
    }
}

pub fn named<'a>(skills: &'a [Skill], name: &str) -> Option<&'a Skill> {
    skills.iter().find(|skill| skill.name == name)
}

impl Skill {
    fn text(&self) -> Result<String> {
        let path = self.folder.join(FILE);
        let size = path.metadata().map_or(0, |it| it.len());
        ensure!(
            size <= MAX_KIB << 10,
            "{} is over {MAX_KIB} KiB; move part of it to files beside it",
            path.display()
        );
        let text = text::read(&path)?;
        ensure!(!text.trim().is_empty(), "{} is empty; write the skill in it", path.display());
        Ok(text)
    }

    fn section(&self) -> Result<String> {
        let mut section = format!("\n## Skill: {}\n{}\n", self.name, self.text()?.trim());
        // Its text names them by paths that start in its folder.
        if fs::read_dir(&self.folder)?.nth(1).is_some() {
            section += &format!("\nThis skill's other files are in {}.\n", self.folder.display());
        }
        Ok(section)
    }
}
