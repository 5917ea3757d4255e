//! Stores tasks as specs, so that storing them again changes only what reads differently.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use canopy_protocol::backlog::ImportOutcome;
use canopy_protocol::{Error, ErrorCode};
use rusqlite::Connection;

use super::heading::Heading;
use super::spec::Near;
use super::tasks::{Task, Tasks, short_origin};
use super::{Spec, after, order, queue, spec};
use crate::wording::listed;

/// A shorter word in an `after` is more likely a task's number than the start of an id.
const SHORTEST_ID_PREFIX: usize = 8;
/// A checklist that comes after another gives a link for each pair of their items.
const MAX_LINKS: usize = 100_000;

/// The specs that tasks may already be: their ids by their origins.
#[derive(Default)]
pub struct Known {
    by_origin: BTreeMap<String, String>,
    /// An issue is the same one whether or not it was listed with its address.
    by_short_origin: HashMap<String, String>,
}

impl Known {
    /// Of specs with one origin, the last counts.
    pub fn new(specs: impl IntoIterator<Item = (String, String)>) -> Self {
        let by_origin = BTreeMap::from_iter(specs);
        let short = by_origin.iter().filter_map(|(it, id)| Some((short_origin(it)?, id.clone())));
        Self { by_short_origin: short.collect(), by_origin }
    }

    /// Runs under other names make further specs of the same files, so the oldest counts.
    pub fn in_folder(db: &Connection, workdir: &str) -> Result<Self> {
        let mut query = db.prepare(
            "SELECT origin, id FROM specs WHERE workdir = ? AND origin IS NOT NULL
             ORDER BY rowid DESC",
        )?;
        let specs = query.query_map([workdir], |row| row.try_into())?;
        Ok(Self::new(specs.collect::<Result<Vec<_>, _>>()?))
    }

    fn find(&self, origin: &str) -> Option<&String> {
        let numbered = || self.by_origin.get(&short_origin(origin)?);
        self.by_origin.get(origin).or_else(numbered).or(self.by_short_origin.get(origin))
    }

    /// The spec of a file, or those of its items.
    fn of_file(&self, file: &str) -> Vec<String> {
        let items = self.by_origin.range(format!("{file}#")..format!("{file}$")).map(|it| it.1);
        self.by_origin.get(file).into_iter().chain(items).cloned().collect()
    }
}

/// Gives each task's spec by id, and what became of it. A spec that is done stays as it was done.
pub fn store(
    db: &Connection,
    tasks: &Tasks,
    known: &Known,
    queue_id: Option<&str>,
) -> Result<Vec<(String, ImportOutcome)>> {
    let mut stored = Vec::new();
    let mut open = Vec::new();
    for task in &tasks.tasks {
        let old = known.find(task.origin()).map(|id| spec::get(db, id)).transpose()?;
        open.extend(old.as_ref().is_none_or(|old| !old.is_done()).then_some(stored.len()));
        stored.push(match old {
            None => (spec::create(db, &task.spec)?, ImportOutcome::Created),
            Some(old) if !old.is_done() && spec::rewrite(db, &old, &task.spec)? => {
                (old.id, ImportOutcome::Updated)
            }
            Some(old) => (old.id, ImportOutcome::Unchanged),
        });
    }
    let ids: Vec<_> = stored.iter().map(|(id, _)| id.clone()).collect();
    let names = Names::new(tasks, &ids, known, queue_id);
    let mut links = 0;
    for &index in &open {
        let (task, (id, outcome)) = (&tasks.tasks[index], &mut stored[index]);
        let earlier = task.after.iter().map(|name| names.resolve(db, task, name));
        let earlier = earlier.collect::<Result<Vec<_>>>()?.concat();
        links += earlier.len();
        if links > MAX_LINKS {
            bail!(Error::too_large(format!(
                "with {}, tasks come after one another in over {MAX_LINKS} pairs; name single tasks, not checklists",
                task.file
            )));
        }
        if after::replace(db, id, &earlier)? && *outcome == ImportOutcome::Unchanged {
            *outcome = ImportOutcome::Updated;
        }
    }
    after::refuse_cycles(db, ids.iter().map(String::as_str))?;
    if let Some(queue_id) = queue_id {
        enqueue(db, queue_id, &tasks.tasks, &ids)?;
    }
    Ok(stored)
}

/// What to tell the person, if a task was edited after its spec was done.
pub fn too_late(task: &Task, spec: &Spec) -> Option<String> {
    (spec.is_done() && spec.description != task.spec.description).then(|| {
        format!("{} changed after it was done; put the change in a new task.", task.origin())
    })
}

fn enqueue(db: &Connection, queue_id: &str, tasks: &[Task], ids: &[String]) -> Result<()> {
    // Each group is gathered first, so that no add has to move the members behind it.
    let mut starts = HashMap::new();
    let mut members = Vec::new();
    for (index, (task, id)) in tasks.iter().zip(ids).enumerate() {
        let start = task.group.as_ref().map_or(index, |it| *starts.entry(it).or_insert(index));
        members.push((start, task, id));
    }
    members.sort_by_key(|(start, ..)| *start);
    for (_, task, id) in members {
        if !queue::contains(db, queue_id, id)? {
            queue::add(db, queue_id, id)?;
        }
        if let Some(group) = &task.group {
            order::set_group(db, queue_id, id, Some(group)).with_context(|| task.file.clone())?;
        }
    }
    Ok(())
}

/// What the words in an `after` may mean.
struct Names<'a> {
    /// The specs of each file that was read.
    files: HashMap<&'a str, Vec<String>>,
    /// By a front matter `id`, a title, or the number that a file's name starts with.
    words: HashMap<(Word, String), Vec<(&'a Task, &'a String)>>,
    known: &'a Known,
    queue_id: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Word {
    Label,
    FileName,
    Title,
    Number,
}

impl Word {
    const BEST_FIRST: [Self; 4] = [Self::Label, Self::FileName, Self::Title, Self::Number];

    fn of_task(self, task: &Task) -> Option<String> {
        let name = Path::new(&task.file).file_name().and_then(|name| name.to_str());
        match self {
            Self::Label => self.key(task.label.as_ref()?),
            Self::FileName => self.key(name?),
            Self::Title => self.key(&task.spec.name),
            Self::Number => self.key(name?.split(|c: char| !c.is_ascii_digit()).next()?),
        }
    }

    fn key(self, text: &str) -> Option<String> {
        let lower = text.to_lowercase();
        match self {
            Self::Label => Some(lower),
            Self::FileName => Some(lower.trim_end_matches(".md").to_owned()),
            Self::Title => Some(Heading::parse(text).ok()?.name.to_lowercase()),
            Self::Number => Some(text.parse::<u64>().ok()?.to_string()),
        }
    }
}

impl<'a> Names<'a> {
    fn new(
        tasks: &'a Tasks,
        ids: &'a [String],
        known: &'a Known,
        queue_id: Option<&'a str>,
    ) -> Self {
        let finished = tasks.finished_files.iter().map(|file| (file.as_str(), Vec::new()));
        let mut names = Self { files: finished.collect(), words: HashMap::new(), known, queue_id };
        for (task, id) in tasks.tasks.iter().zip(ids) {
            names.files.entry(&task.file).or_default().push(id.clone());
            for word in Word::BEST_FIRST {
                if let Some(key) = word.of_task(task) {
                    names.words.entry((word, key)).or_default().push((task, id));
                }
            }
        }
        names
    }

    /// The ids of the specs that `task` means by `name`: several, if that is a checklist.
    fn resolve(&self, db: &Connection, task: &Task, name: &str) -> Result<Vec<String>> {
        if let Some(ids) = self.by_path(task, name) {
            return Ok(ids);
        }
        let file = &task.file;
        let mut fitting =
            Word::BEST_FIRST.iter().filter_map(|&word| self.words.get(&(word, word.key(name)?)));
        if let Some(found) = fitting.next() {
            let mut files: Vec<_> = found.iter().map(|(task, _)| task.file.clone()).collect();
            files.dedup();
            if files.len() > 1 {
                bail!(Error::bad_request(format!(
                    "{file} comes after `{name}`, which fits several tasks; use one of {}",
                    listed(&files)
                )));
            }
            return Ok(found.iter().map(|(_, id)| (*id).clone()).collect());
        }
        let near = Near { queue_id: self.queue_id, workdir: Some(&task.spec.workdir) };
        let by_chance = |spec: &Spec| spec.id.starts_with(name) && name.len() < SHORTEST_ID_PREFIX;
        let is_absent = |fault: &Error| fault.code == ErrorCode::NotFound;
        match spec::resolve_near(db, name, near) {
            Ok(spec) if !by_chance(&spec) => Ok(vec![spec.id]),
            Err(fault) if !fault.downcast_ref().is_some_and(is_absent) => {
                Err(fault.context(format!("the `after` of {file}")))
            }
            _ => bail!(Error::not_found(format!(
                "{file} comes after `{name:.80}`, which is no task or spec; give a file's name, a title or a code, and include that task"
            ))),
        }
    }

    /// From the task's own folder or from the project's, with or without its extension.
    fn by_path(&self, task: &Task, name: &str) -> Option<Vec<String>> {
        let folder = Path::new(&task.file).parent().unwrap_or(Path::new(""));
        let paths = [tidied(&folder.join(name)), tidied(Path::new(name))];
        let mut files = paths.iter().flat_map(|path| {
            ["", ".md", ".markdown"].map(|extension| format!("{}{extension}", path.display()))
        });
        files.find_map(|file| {
            let earlier = || Some(self.known.of_file(&file)).filter(|ids| !ids.is_empty());
            self.files.get(file.as_str()).cloned().or_else(earlier)
        })
    }
}

fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.pop() => {}
            _ => tidy.push(part),
        }
    }
    tidy
}
