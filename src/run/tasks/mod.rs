//! Reads what a person names as work: Markdown files, folders of them, or a task's own text.

mod markdown;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;

use crate::backlog::NewSpec;
use crate::backlog::TYPES;
use crate::text;
use crate::wording::{counted, listed, slug};
use markdown::Document;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TITLE_CHARS: usize = 72;

#[derive(Debug, Default)]
pub struct Tasks {
    /// Each has an origin, by which a later run knows it again.
    pub specs: Vec<NewSpec>,
    /// What to call a run of these, unless the person names it.
    pub name: String,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

impl Tasks {
    /// Paths start from `workdir`, which is inside the checkout at `root`.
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
                Err(_) if is_sentence(argument, workdir) => {
                    tasks.add_text(argument);
                    let start = text::printable(&format!("{argument:.40}"));
                    tasks.notes.push(format!("`{start}` names no file, so it is the task itself."));
                }
                Err(_) => bail!(Error::not_found(format!(
                    "there is no file or folder `{argument}`; check the path, or describe the task in a sentence"
                ))),
            }
        }
        let mut seen = HashSet::new();
        tasks.specs.retain(|spec| seen.insert(spec.origin.clone()));
        tasks.specs.iter_mut().for_each(|spec| spec.workdir = root.display().to_string());
        let Some(first) = tasks.specs.first() else {
            bail!(Error::bad_request("there is no open task; name a Markdown file or a folder"));
        };
        // A shell's `tasks/*.md` names the same run as `tasks/` does.
        let source = match paths.as_slice() {
            [] => None,
            [first, _, ..] if first.is_file() => first.parent(),
            [first, ..] => Some(first.as_path()),
        };
        tasks.name = slug(&source.map_or_else(|| first.name.clone(), stem));
        Ok(tasks)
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
        let origin = origin(path, root);
        let refuse = |problem: &str| Error::bad_request(format!("{origin} {problem}"));
        let metadata = fs::metadata(path).with_context(|| format!("cannot read {origin}"))?;
        if !metadata.is_file() {
            bail!(refuse("is not a regular file; save the task in one"));
        }
        if metadata.len() > MAX_FILE_BYTES {
            bail!(refuse("is over 1 MiB; split it into smaller tasks"));
        }
        let content = text::read(path)?;
        let document = Document::parse(&content);
        let field = |key| document.field(key).map(str::to_owned);
        let title = field("title").or(field("name"));
        if document.body.is_empty() && title.is_none() {
            bail!(refuse("is empty; describe the task in it, or remove it"));
        }
        if let Some(unknown) = document.field("type").filter(|name| !TYPES.contains(name)) {
            bail!(refuse(&format!("has the type `{unknown}`; use one of {}", TYPES.join(", "))));
        }
        let spec = |name: String, description: &str, origin: String| NewSpec {
            description: if description.is_empty() { name.clone() } else { description.into() },
            name,
            origin: Some(origin),
            spec_type: field("type"),
            spec_scope: field("scope"),
            ..NewSpec::default()
        };
        if let Some(items) = document.open_items().filter(|_| title.is_none()) {
            let count = counted(items.len(), "open item");
            self.notes.push(format!("{origin} is a checklist with {count}, and each is a task."));
            for item in items {
                let origin = format!("{origin}#{}", item.lines().next().unwrap_or_default());
                self.specs.push(spec(title_of(&item), &item, origin));
            }
        } else {
            let title = title.or(document.heading()).unwrap_or_else(|| stem(path));
            self.specs.push(spec(title, document.body, origin));
        }
        self.files.push(path.to_owned());
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        let text = text.trim();
        self.specs.push(NewSpec {
            name: title_of(text),
            description: text.into(),
            origin: Some(format!("text:{text}")),
            ..NewSpec::default()
        });
    }
}

/// Tells a task's text from a mistyped path, which must not cost tokens.
fn is_sentence(argument: &str, workdir: &Path) -> bool {
    let path = Path::new(argument);
    let in_a_folder =
        argument.contains('/') && workdir.join(path).parent().is_some_and(Path::is_dir);
    if argument.ends_with('/') || (in_a_folder && is_markdown(path)) {
        return false;
    }
    // Some scripts put no spaces between words.
    let unspaced = !argument.contains(|char: char| char.is_ascii_alphabetic());
    argument.trim().contains(char::is_whitespace) || (unspaced && !argument.is_ascii())
}

fn is_markdown(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn origin(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).display().to_string()
}

/// The first line of a text, short enough for a commit's subject.
fn title_of(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default().trim_start_matches("# ");
    match line.char_indices().nth(MAX_TITLE_CHARS) {
        Some((end, _)) => line[..line[..end].rfind(' ').unwrap_or(end)].to_owned() + "…",
        None => line.to_owned(),
    }
}

/// Orders `2` before `10`, and pays no heed to case.
fn natural_key(name: &str) -> Vec<(bool, usize, Vec<u8>)> {
    let name = name.to_lowercase();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if !run[0].is_ascii_digit() {
            return (true, 0, run.to_vec());
        }
        let digits: Vec<_> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
        (false, digits.len(), digits)
    })
    .collect()
}

#[cfg(test)]
mod tests;
