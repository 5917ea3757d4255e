//! The JSON that `gh issue list` and `gh issue view` print.

use std::path::Path;

use canopy_protocol::Error;
use serde::Deserialize;

use super::Task;
use crate::backlog::NewSpec;

const COMMAND: &str = "gh issue list --json number,title,body";

#[derive(Deserialize)]
struct Issue {
    title: String,
    number: Option<u64>,
    body: Option<String>,
    url: Option<String>,
    state: Option<String>,
}

/// By the file's name, or with none that tells, by how the text opens.
pub fn is_list(content: &str, path: Option<&Path>) -> bool {
    if path.is_some_and(super::is_markdown) {
        return false;
    }
    let opening: String = content.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    path.and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case("json"))
        || ["[{", "[]", "{\""].contains(&opening.as_str())
}

/// A task for each open issue, and how many are closed.
pub fn read(content: &str, file: &str) -> Result<(Vec<Task>, usize), Error> {
    // `gh issue view` prints one object, and `jq '.[]'` one after another.
    let values = serde_json::Deserializer::from_str(content);
    let parsed: serde_json::Result<Vec<Issue>> = match content.trim_start().starts_with('{') {
        true => values.into_iter().collect(),
        false => serde_json::from_str(content),
    };
    let issues = parsed.map_err(|fault| {
        Error::bad_request(format!(
            "{file} is not a list of issues: {:.200}; make it with `{COMMAND}`",
            fault.to_string()
        ))
    })?;
    let (closed, open): (Vec<_>, _) = issues.into_iter().partition(|issue| {
        issue.state.as_ref().is_some_and(|state| !state.eq_ignore_ascii_case("open"))
    });
    Ok((open.into_iter().map(|issue| task(issue, file)).collect(), closed.len()))
}

fn task(Issue { title, number, body, url, .. }: Issue, file: &str) -> Task {
    let body = body.unwrap_or_default().replace("\r\n", "\n");
    let description = if body.trim().is_empty() { title.clone() } else { body.trim().into() };
    let numbered = number.map(|number| format!("issue #{number}"));
    let origin = url.filter(|url| !url.is_empty()).or(numbered);
    let origin = origin.or_else(|| Some(format!("issue {title}")));
    Task {
        spec: NewSpec { name: title, description, origin, ..NewSpec::default() },
        file: file.into(),
        label: number.map(|number| format!("#{number}")),
        ..Task::default()
    }
}

/// The origin that an issue has when it is listed without its address.
pub fn short_origin(origin: &str) -> Option<String> {
    let (_, number) = origin.strip_prefix("http")?.rsplit_once("/issues/")?;
    Some(format!("issue #{number}"))
}
