//! A spec: one task, and how far it has come.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::SpecStatus;
use rusqlite::{Connection, Row, params};

use crate::id;

const MAX_BODY_BYTES: usize = 1 << 20;

pub const TYPES: &[&str] =
    &["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];

#[derive(Debug, Clone, Default)]
pub struct NewSpec {
    /// The title. One like `fix(ui): subject` supplies the type, the scope and the name.
    pub name: String,
    pub description: String,
    pub workdir: String,
    /// Where it came from, such as a file, by which a later import knows it again.
    pub origin: Option<String>,
    pub spec_type: Option<String>,
    pub spec_scope: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spec {
    pub id: String,
    pub name: String,
    pub description: String,
    pub origin: Option<String>,
    pub spec_type: Option<String>,
    pub spec_scope: Option<String>,
    pub code: Option<String>,
    pub status: SpecStatus,
    /// How many executions have ended in a real failure.
    pub attempts: u32,
}

impl Spec {
    /// `type(scope): name`, if the spec has a type.
    pub fn typed_message(&self) -> Option<String> {
        let spec_type = self.spec_type.as_ref()?;
        let scope = self.spec_scope.as_ref().map(|scope| format!("({scope})")).unwrap_or_default();
        Some(format!("{spec_type}{scope}: {}", self.name))
    }

    pub(super) fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            name: row.get("name")?,
            description: row.get("description")?,
            origin: row.get("origin")?,
            spec_type: row.get("spec_type")?,
            spec_scope: row.get("spec_scope")?,
            code: row.get("code")?,
            status: row.get::<_, String>("status")?.parse()?,
            attempts: row.get("attempts")?,
        })
    }
}

/// What a title says.
#[derive(Debug, PartialEq)]
struct Heading {
    name: String,
    spec_type: Option<String>,
    spec_scope: Option<String>,
}

impl NewSpec {
    fn heading(&self) -> Result<Heading> {
        // A title is a commit's subject and a table's cell, so it is one line of plain text.
        let words = self.name.split(|c: char| c.is_whitespace() || c.is_control());
        let title = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if title.is_empty() {
            bail!(Error::bad_request("a spec needs a name; give it a title"));
        }
        if self.description.len() > MAX_BODY_BYTES {
            bail!(Error::too_large(format!("spec `{title}` is over 1 MiB; split it")));
        }
        if let Some(unknown) = self.spec_type.as_deref().filter(|name| !TYPES.contains(name)) {
            let types = TYPES.join(", ");
            bail!(Error::bad_request(format!(
                "spec `{title}` has the type `{unknown}`; use one of {types}"
            )));
        }
        let (spec_type, scope, name) = match conventional(&title) {
            Some((spec_type, scope, name)) => (Some(spec_type), scope, name),
            None => (None, None, title.as_str()),
        };
        Ok(Heading {
            name: name.to_owned(),
            spec_type: self.spec_type.as_deref().or(spec_type).map(str::to_owned),
            spec_scope: self.spec_scope.as_deref().or(scope).map(str::to_owned),
        })
    }
}

/// Splits `type(scope): name`.
fn conventional(title: &str) -> Option<(&str, Option<&str>, &str)> {
    let (prefix, name) = title.split_once(": ")?;
    let (spec_type, scope) = match prefix.split_once('(') {
        Some((spec_type, rest)) => (spec_type, Some(rest.strip_suffix(')')?)),
        None => (prefix, None),
    };
    TYPES.contains(&spec_type).then_some((spec_type, scope, name))
}

/// Makes a pending spec and gives its id.
pub fn create(db: &Connection, spec: &NewSpec) -> Result<String> {
    let Heading { name, spec_type, spec_scope } = spec.heading()?;
    let code = spec_type.as_ref().map(|kind| next_code(db, &spec.workdir, kind)).transpose()?;
    let id = id::new();
    db.prepare_cached(
        "INSERT INTO specs (id, name, description, workdir, origin, spec_type, spec_scope, code)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![
        id,
        name,
        spec.description,
        spec.workdir,
        spec.origin,
        spec_type,
        spec_scope,
        code
    ])?;
    Ok(id)
}

/// Gives a spec a new title and body. Its status, attempts and code stay.
pub fn rewrite(db: &Connection, id: &str, spec: &NewSpec) -> Result<()> {
    let Heading { name, spec_type, spec_scope } = spec.heading()?;
    db.prepare_cached(
        "UPDATE specs SET name = ?, description = ?, spec_type = ?, spec_scope = ? WHERE id = ?",
    )?
    .execute(params![name, spec.description, spec_type, spec_scope, id])?;
    Ok(())
}

fn next_code(db: &Connection, workdir: &str, spec_type: &str) -> Result<String> {
    let number: u32 = db
        .prepare_cached(
            "INSERT INTO spec_codes VALUES (?, ?, 1)
             ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last",
        )?
        .query_row([workdir, spec_type], |row| row.get(0))?;
    Ok(format!("{}-{number}", spec_type.to_uppercase()))
}

pub fn get(db: &Connection, id: &str) -> Result<Spec> {
    let mut query = db.prepare_cached("SELECT * FROM specs WHERE id = ?")?;
    let found = query.query_and_then([id], Spec::from_row)?.next();
    found.unwrap_or_else(|| bail!(Error::not_found(format!("there is no spec {id}"))))
}

/// Sets the status, with the reason if it is a failure. `Pending` makes a spec runnable again.
pub fn set_status(
    db: &Connection,
    id: &str,
    status: SpecStatus,
    blocker: Option<&str>,
) -> Result<()> {
    db.prepare_cached("UPDATE specs SET status = ?, blocker = ? WHERE id = ?")?
        .execute(params![status.as_str(), blocker, id])?;
    Ok(())
}

pub fn set_attempts(db: &Connection, id: &str, attempts: u32) -> Result<()> {
    db.prepare_cached("UPDATE specs SET attempts = ? WHERE id = ?")?
        .execute(params![attempts, id])?;
    Ok(())
}

pub fn set_commit(db: &Connection, id: &str, commit: &str) -> Result<()> {
    db.prepare_cached("UPDATE specs SET committed_head = ? WHERE id = ?")?.execute([commit, id])?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heading(title: &str) -> (Option<String>, Option<String>, String) {
        let heading = NewSpec { name: title.into(), ..NewSpec::default() }.heading().unwrap();
        (heading.spec_type, heading.spec_scope, heading.name)
    }

    #[test]
    fn a_conventional_title_supplies_type_and_scope() {
        let typed = (Some("fix".into()), Some("ui".into()), "wrap: long rows".into());
        assert_eq!(heading("fix(ui): wrap: long rows"), typed);
        assert_eq!(heading("Note: be kind"), (None, None, "Note: be kind".into()));
    }

    #[test]
    fn a_title_becomes_one_line() {
        assert_eq!(heading(" two\r\nlines\u{7}\0 ").2, "two lines");
    }
}
