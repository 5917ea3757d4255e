//! Reads what a person names as work: Markdown files, folders of them, lists of issues, or a
//! task's own text.

mod issues;
mod markdown;
mod paths;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;

use self::paths::{is_markdown, is_sentence, natural_key, origin, stem};
use super::spec::MAX_BODY_BYTES;
use super::{NewSpec, TYPES, sections};
use crate::text;
use crate::wording::{counted, listed, slug};

pub use self::issues::short_origin;
pub use self::markdown::Document;

/// Of a list of issues. A Markdown file is held to the size of one spec.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// At once, since storing them holds up every other write.
const MAX_TASKS: usize = 10_000;
const MAX_AFTER: usize = 100;
const MAX_TITLE_CHARS: usize = 72;
const PIPED: &str = "standard input";

#[derive(Debug, Clone, Default)]
pub struct Task {
    pub spec: NewSpec,
    /// The file that it is in, from the project's root.
    pub file: String,
    /// Its front matter's `id`, by which another task's `after` may name it.
    pub label: Option<String>,
    /// As written.
    pub after: Vec<String>,
    pub group: Option<String>,
}

impl Task {
    /// What a later run or import knows it by.
    pub fn origin(&self) -> &str {
        self.spec.origin.as_deref().unwrap_or_default()
    }
}

#[derive(Debug, Default)]
pub struct Tasks {
    pub tasks: Vec<Task>,
    /// What to call a run of these, unless the person names it.
    pub name: String,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// The checklists that have no open item, from the project's root.
    pub finished_files: Vec<String>,
    pub notes: Vec<String>,
}

impl Tasks {
    /// For a run: each argument is a path or a task's text, and there must be something to do.
    /// Paths start from `workdir`, which is inside the project at `root`.
    pub fn read(arguments: &[String], workdir: &Path, root: &Path) -> Result<Self> {
        let mut tasks = Self::default();
        let mut paths = Vec::new();
        for argument in arguments {
            if argument.trim().is_empty() {
                bail!(Error::bad_request("a task is empty; say what to do, or name a file"));
            }
            match workdir.join(argument).canonicalize() {
                Ok(path) => {
                    tasks.add_path(&path, root)?;
                    paths.push(path);
                }
                Err(_) if is_sentence(argument, workdir) => tasks.add_sentence(argument),
                Err(_) => bail!(Error::not_found(format!(
                    "there is no file or folder `{argument}`; check the path, or describe the task in a sentence"
                ))),
            }
        }
        tasks.settle(root)?;
        let Some(first) = tasks.tasks.first() else {
            bail!(Error::bad_request("there is no open task; name a Markdown file or a folder"));
        };
        // A shell's `tasks/*.md` names the same run as `tasks/` does.
        let source = match paths.as_slice() {
            [] => None,
            [first, _, ..] if first.is_file() => first.parent(),
            [first, ..] => Some(first.as_path()),
        };
        tasks.name = slug(&source.map_or_else(|| first.spec.name.clone(), stem));
        Ok(tasks)
    }

    /// For an import: paths, and what was piped in. There may be no task in them.
    pub fn read_files(
        paths: &[String],
        piped: &[String],
        workdir: &Path,
        root: &Path,
    ) -> Result<Self> {
        let mut tasks = Self::default();
        for path in paths {
            let Some(found) = workdir.join(path).canonicalize().ok().filter(|_| !path.is_empty())
            else {
                bail!(Error::not_found(format!(
                    "there is no file or folder `{path}`; check the path"
                )));
            };
            tasks.add_path(&found, root)?;
        }
        piped.iter().try_for_each(|content| tasks.add_content(content, None, PIPED))?;
        tasks.settle(root)?;
        Ok(tasks)
    }

    fn settle(&mut self, root: &Path) -> Result<()> {
        let mut seen = HashSet::new();
        self.tasks.retain(|task| seen.insert(task.origin().to_owned()));
        if self.tasks.len() > MAX_TASKS {
            bail!(Error::too_large(format!(
                "that is {} tasks; take at most {MAX_TASKS} at a time",
                self.tasks.len()
            )));
        }
        for task in &mut self.tasks {
            task.spec.workdir = root.display().to_string();
            match task.file.as_str() {
                "" => task.spec.check()?,
                file => task.spec.check().with_context(|| file.to_owned())?,
            }
        }
        Ok(())
    }

    fn add_path(&mut self, path: &Path, root: &Path) -> Result<()> {
        if !path.is_dir() {
            return self.add_file(path, root);
        }
        let shown = path.display();
        let (mut files, mut others) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(path).with_context(|| format!("cannot read {shown}"))? {
            let file = entry?.path();
            if stem(&file).starts_with('.') {
                continue;
            }
            match is_markdown(&file)
                && !file.is_dir()
                && !stem(&file).eq_ignore_ascii_case("readme")
            {
                true => files.push(file),
                false => others.push(origin(&file, root)),
            }
        }
        if !others.is_empty() {
            others.sort();
            self.notes.push(format!("Not taken as tasks: {}.", listed(&others)));
        }
        if files.is_empty() {
            bail!(Error::bad_request(format!(
                "{shown} holds no tasks; write each one in a .md file directly in that folder"
            )));
        }
        files.sort_by_cached_key(|file| (natural_key(&stem(file)), file.clone()));
        files.iter().try_for_each(|file| self.add_file(file, root))
    }

    fn add_file(&mut self, path: &Path, root: &Path) -> Result<()> {
        let file = origin(path, root);
        let metadata = fs::metadata(path).with_context(|| format!("cannot read {file}"))?;
        if !metadata.is_file() {
            bail!(refusal(&file, "is not a regular file; save the task in one"));
        }
        if metadata.len() > MAX_FILE_BYTES {
            bail!(Error::too_large(format!("{file} is over 16 MiB; split it")));
        }
        self.files.push(path.to_owned());
        self.add_content(&text::read(path)?, Some(path), &file)
    }

    fn add_content(&mut self, content: &str, path: Option<&Path>, file: &str) -> Result<()> {
        if issues::is_list(content, path) {
            let (open, closed) = issues::read(content, file)?;
            if closed > 0 {
                self.notes.push(format!("Left out {} of {file}.", counted(closed, "closed issue")));
            }
            self.tasks.extend(open);
            return Ok(());
        }
        if content.len() > MAX_BODY_BYTES {
            bail!(Error::too_large(format!("{file} is over 1 MiB; split it into smaller tasks")));
        }
        self.add_markdown(&Document::parse(content), path, file)
    }

    fn add_markdown(&mut self, document: &Document, path: Option<&Path>, file: &str) -> Result<()> {
        let field = |key| document.field(key).map(str::to_owned);
        let title = field("title").or(field("name"));
        if document.body.is_empty() && title.is_none() {
            bail!(refusal(file, "is empty; describe the task in it, or remove it"));
        }
        let spec_type = field("type").or(field("spec_type")).map(|word| word.to_lowercase());
        if let Some(unknown) = spec_type.as_deref().filter(|name| !TYPES.contains(name)) {
            let types = TYPES.join(", ");
            bail!(refusal(file, &format!("has the type `{unknown:.40}`; use one of {types}")));
        }
        let (spec_scope, after) = (field("scope").or(field("spec_scope")), document.list("after"));
        if after.len() > MAX_AFTER {
            bail!(refusal(
                file,
                &format!("comes after over {MAX_AFTER} tasks; name only the last")
            ));
        }
        let (label, group) = (field("id"), field("group"));
        let task = |name: String, description: &str, origin: String| Task {
            spec: NewSpec {
                description: if description.is_empty() { name.clone() } else { description.into() },
                name,
                origin: Some(origin),
                spec_type: spec_type.clone(),
                spec_scope: spec_scope.clone(),
                ..NewSpec::default()
            },
            file: file.into(),
            label: label.clone(),
            after: after.clone(),
            group: group.clone(),
        };
        if let Some(items) = document.open_items().filter(|_| title.is_none()) {
            let count = counted(items.len(), "open item");
            self.notes.push(format!("{file} is a checklist with {count}, and each is a task."));
            self.finished_files.extend(items.is_empty().then(|| file.to_owned()));
            for (key, text) in items {
                self.tasks.push(task(title_of(&text), &text, format!("{file}#{key}")));
            }
            return Ok(());
        }
        // A heading inside a tagged section is not the whole spec's.
        let heading = || document.heading().filter(|_| !sections::is_tagged(document.body));
        let title = title.or_else(heading).or(path.map(stem));
        let title = title.unwrap_or_else(|| title_of_body(document.body));
        let origin = if path.is_some() { file.into() } else { format!("{file}#{title}") };
        self.tasks.push(task(title, document.body, origin));
        Ok(())
    }

    fn add_sentence(&mut self, text: &str) {
        let text = text.trim();
        let start = text::printable(&format!("{text:.40}"));
        self.notes.push(format!("`{start}` names no file, so it is the task itself."));
        let spec = NewSpec {
            name: title_of_body(text),
            description: text.into(),
            origin: Some(format!("text:{text}")),
            ..NewSpec::default()
        };
        self.tasks.push(Task { spec, ..Task::default() });
    }
}

fn refusal(file: &str, problem: &str) -> Error {
    Error::bad_request(format!("{file} {problem}"))
}

/// The start of a body, or of its objective if it is tagged.
fn title_of_body(body: &str) -> String {
    let sections = if sections::is_tagged(body) { sections::of(body) } else { Vec::new() };
    title_of(sections.iter().find(|(name, _)| name == "objective").map_or(body, |it| it.1))
}

/// The first line of a text, short enough for a commit's subject.
fn title_of(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default().trim_start_matches("# ");
    match line.char_indices().nth(MAX_TITLE_CHARS) {
        Some((end, _)) => line[..line[..end].rfind(' ').unwrap_or(end)].to_owned() + "…",
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests;
