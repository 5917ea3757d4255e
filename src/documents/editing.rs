//! A stored graph as a text that a person edits and hands back.

use std::path::Path;

use anyhow::Result;
use canopy_protocol::documents::Problem;
use canopy_protocol::editing::Replaced;
use canopy_protocol::graph::GraphDocument;

use super::file::File;
use super::reading::Bundle;
use super::validation::Judged;
use super::writing;
use crate::config::Settings;
use crate::graph::shape::Fault;
use crate::home::Home;

/// Begins each comment that names a fault.
const MARK: &str = "# ^ canopy: ";
const MAX_MARKED: usize = 50;

/// Presets stay in their own files, which other graphs may share.
pub fn write(document: &GraphDocument) -> Result<String> {
    writing::toml(&Bundle { document: document.clone(), presets: Vec::new() })
}

/// The graph, if it can be stored. It blocks.
pub fn read(text: &str, home: &Home, settings: &Settings) -> Result<GraphDocument, Replaced> {
    let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
    let text: String = lines.filter(|line| !line.starts_with(MARK)).collect();
    let file = File::parse(text.as_bytes(), Path::new("")).map_err(|it| reject(&text, vec![it]))?;
    let Judged { bundle, mut errors, .. } = Judged::of(&file, home, settings);
    if !bundle.presets.is_empty() {
        let advice =
            "presets are not edited here; take them out, and put each in the `prompts` folder";
        errors.push(file.problem(Fault::new("prompt_presets", advice)));
    }
    if errors.is_empty() { Ok(bundle.document) } else { Err(reject(&text, errors)) }
}

fn reject(text: &str, mut problems: Vec<Problem>) -> Replaced {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let (count, last) = (problems.len(), lines.len());
    let place = |problem: &Problem| problem.line.unwrap_or(0).min(last);
    problems.sort_by_key(place);
    problems.truncate(MAX_MARKED);
    for problem in problems.iter().rev() {
        let comment = format!("{MARK}{}", problem.message.replace(char::is_control, " "));
        lines.insert(place(problem), comment);
    }
    let line = problems.first().map_or(0, place).max(1);
    let first = problems.first().map(|it| Problem { path: String::new(), ..it.clone() });
    let mut message = first.map(|it| it.to_string()).unwrap_or_default();
    if count > 1 {
        message += &format!(" (and {} more)", count - 1);
    }
    Replaced::Rejected { text: lines.join("\n") + "\n", line, message }
}
