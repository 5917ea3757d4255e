//! A spec: one task, and how far it has come.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::SpecStatus;
use rusqlite::{Connection, Row, params};

use super::heading::Heading;
use super::sections;
use crate::id;

pub const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_CANDIDATES: usize = 10;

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

impl NewSpec {
    /// Refuses what `create` would.
    pub fn check(&self) -> Result<()> {
        self.checked().map(drop)
    }

    fn checked(&self) -> Result<Heading> {
        let heading = Heading::parse(&self.name)?;
        check_body(&heading.name, &self.description)?;
        Ok(heading.with(self.spec_type.as_deref(), self.spec_scope.as_deref())?)
    }
}

/// What is absent stays as it is. An empty type or scope clears it.
#[derive(Debug, Clone, Default)]
pub struct SpecChange {
    pub name: Option<String>,
    pub description: Option<String>,
    pub workdir: Option<String>,
    pub spec_type: Option<String>,
    pub spec_scope: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spec {
    pub id: String,
    pub name: String,
    pub description: String,
    pub workdir: String,
    pub origin: Option<String>,
    pub spec_type: Option<String>,
    pub spec_scope: Option<String>,
    pub code: Option<String>,
    pub status: SpecStatus,
    /// How many executions have ended in a real failure.
    pub attempts: u32,
    /// Why its status was set by hand, if it was. A reset leaves a spec that was skipped so.
    pub reason: Option<String>,
}

impl Spec {
    /// `type(scope): name`, if the spec has a type.
    pub fn typed_message(&self) -> Option<String> {
        let spec_type = self.spec_type.as_ref()?;
        let scope = self.spec_scope.as_ref().map(|scope| format!("({scope})")).unwrap_or_default();
        Some(format!("{spec_type}{scope}: {}", self.name))
    }

    pub fn is_done(&self) -> bool {
        self.status.is_done()
    }

    pub(super) fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            name: row.get("name")?,
            description: row.get("description")?,
            workdir: row.get("workdir")?,
            origin: row.get("origin")?,
            spec_type: row.get("spec_type")?,
            spec_scope: row.get("spec_scope")?,
            code: row.get("code")?,
            status: row.get::<_, String>("status")?.parse()?,
            attempts: row.get("attempts")?,
            reason: row.get("reason")?,
        })
    }
}

fn check_body(name: &str, body: &str) -> Result<(), Error> {
    if body.len() > MAX_BODY_BYTES {
        return Err(Error::too_large(format!("spec `{name}` is over 1 MiB; split it")));
    }
    // It goes into arguments and the environment, which a NUL would cut short.
    if body.contains('\0') {
        return Err(Error::bad_request(format!("spec `{name}` holds a NUL byte; remove it")));
    }
    sections::check(body).map_err(|problem| Error::bad_request(format!("spec `{name}` {problem}")))
}

/// Makes a pending spec and gives its id.
pub fn create(db: &Connection, spec: &NewSpec) -> Result<String> {
    let Heading { name, spec_type, spec_scope } = spec.checked()?;
    let NewSpec { description, workdir, origin, .. } = spec;
    let (id, code) = (id::new(), next_code(db, workdir, spec_type.as_deref())?);
    db.prepare_cached(
        "INSERT INTO specs (id, name, description, workdir, origin, spec_type, spec_scope, code)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![id, name, description, workdir, origin, spec_type, spec_scope, code])?;
    Ok(id)
}

/// Validates and changes a spec, and gives it as it then is. Its status and attempts stay.
pub fn update(db: &Connection, id: &str, change: &SpecChange) -> Result<Spec> {
    let old = get(db, id)?;
    let (name, spec_type, spec_scope) =
        (old.name.clone(), old.spec_type.clone(), old.spec_scope.clone());
    let heading = match change.name.as_deref().map(Heading::parse).transpose()? {
        Some(typed) if typed.spec_type.is_some() => typed,
        Some(plain) => Heading { name: plain.name, spec_type, spec_scope },
        None => Heading { name, spec_type, spec_scope },
    };
    let heading = heading.with(change.spec_type.as_deref(), change.spec_scope.as_deref())?;
    let body = change.description.as_ref().unwrap_or(&old.description);
    check_body(&heading.name, body)?;
    store(db, &old, heading, body, change.workdir.as_ref().unwrap_or(&old.workdir))?;
    get(db, id)
}

/// Gives a spec a new title and body, and says whether they differ from the old ones.
pub fn rewrite(db: &Connection, old: &Spec, spec: &NewSpec) -> Result<bool> {
    let heading = spec.checked()?;
    let same = (&heading.name, &heading.spec_type, &heading.spec_scope, &spec.description)
        == (&old.name, &old.spec_type, &old.spec_scope, &old.description);
    if !same {
        store(db, old, heading, &spec.description, &old.workdir)?;
    }
    Ok(!same)
}

fn store(db: &Connection, old: &Spec, heading: Heading, body: &str, workdir: &str) -> Result<()> {
    let Heading { name, spec_type, spec_scope } = heading;
    // A code counts within a folder and a type, so it cannot follow a spec out of either.
    let code = match spec_type == old.spec_type && workdir == old.workdir {
        true => old.code.clone(),
        false => next_code(db, workdir, spec_type.as_deref())?,
    };
    db.prepare_cached(
        "UPDATE specs SET (name, description, workdir, spec_type, spec_scope, code)
         = (?, ?, ?, ?, ?, ?) WHERE id = ?",
    )?
    .execute(params![name, body, workdir, spec_type, spec_scope, code, old.id])?;
    Ok(())
}

fn next_code(db: &Connection, workdir: &str, spec_type: Option<&str>) -> Result<Option<String>> {
    let Some(spec_type) = spec_type else { return Ok(None) };
    let number: u32 = db
        .prepare_cached(
            "INSERT INTO spec_codes VALUES (?, ?, 1)
             ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last",
        )?
        .query_row([workdir, spec_type], |row| row.get(0))?;
    Ok(Some(format!("{}-{number}", spec_type.to_uppercase())))
}

/// Its notes and its places in queues go with it.
pub fn delete(db: &Connection, id: &str) -> Result<()> {
    db.execute("DELETE FROM specs WHERE id = ?", [id])?;
    Ok(())
}

pub fn get(db: &Connection, id: &str) -> Result<Spec> {
    let mut query = db.prepare_cached("SELECT * FROM specs WHERE id = ?")?;
    let found = query.query_and_then([id], Spec::from_row)?.next();
    found.unwrap_or_else(|| bail!(Error::not_found(format!("there is no spec {id}"))))
}

/// Where to look first when a code or a name fits several specs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Near<'a> {
    pub queue_id: Option<&'a str>,
    pub workdir: Option<&'a str>,
}

/// The spec that a person means by an id, a code, a name or an id's prefix.
pub fn resolve_near(db: &Connection, wanted: &str, near: Near) -> Result<Spec> {
    let wanted = wanted.trim();
    let name = Heading::parse(wanted).map(|heading| heading.name).unwrap_or_default();
    let mut query = db.prepare_cached(
        "SELECT id, name, workdir, rank() OVER (ORDER BY
             id = ?1 DESC, code IS ?1 DESC, name IN (?1, ?2) DESC,
             EXISTS (SELECT 1 FROM queue_members WHERE spec_id = id AND queue_id = ?3) DESC,
             workdir IS ?4 DESC) AS place
         FROM specs WHERE code = ?1 OR name IN (?1, ?2) OR (id >= ?1 AND id < ?1 || '~' AND ?1 != '')
         ORDER BY place",
    )?;
    let rows = query.query_map(params![wanted, name, near.queue_id, near.workdir], |row| {
        <(String, String, String, u32)>::try_from(row)
    })?;
    let mut found = rows.take(MAX_CANDIDATES + 1).collect::<Result<Vec<_>, _>>()?;
    found.retain(|(.., place)| *place == 1);
    match found.as_slice() {
        [(id, ..)] => get(db, id),
        [] => bail!(Error::not_found(format!(
            "there is no spec `{wanted:.80}`; see `canopy spec list`"
        ))),
        several => {
            let shown = several.iter().take(MAX_CANDIDATES).map(|(id, name, workdir, _)| {
                let place = if workdir.is_empty() { "" } else { " in " };
                format!("{} ({name}{place}{workdir})", id::short(id))
            });
            let shown = shown.collect::<Vec<_>>().join(", ");
            let more = if several.len() > MAX_CANDIDATES { ", …" } else { "" };
            bail!(Error::bad_request(format!(
                "`{wanted}` fits several specs; use one of {shown}{more}"
            )))
        }
    }
}

/// Sets the status, with the reason if it is a failure. `Pending` makes a spec runnable again.
pub fn set_status(
    db: &Connection,
    id: &str,
    status: SpecStatus,
    blocker: Option<&str>,
) -> Result<()> {
    db.prepare_cached("UPDATE specs SET status = ?, blocker = ?, reason = NULL WHERE id = ?")?
        .execute(params![status.as_str(), blocker, id])?;
    Ok(())
}

pub fn set_status_by_hand(
    db: &Connection,
    id: &str,
    status: SpecStatus,
    reason: &str,
) -> Result<()> {
    db.execute(
        "UPDATE specs SET status = ?, blocker = NULL, reason = ? WHERE id = ?",
        [status.as_str(), reason, id],
    )?;
    Ok(())
}

pub fn set_attempts(db: &Connection, id: &str, attempts: u32) -> Result<()> {
    db.prepare_cached("UPDATE specs SET attempts = ? WHERE id = ?")?
        .execute(params![attempts, id])?;
    Ok(())
}

pub fn set_commit(db: &Connection, id: &str, commit: Option<&str>) -> Result<()> {
    db.prepare_cached("UPDATE specs SET committed_head = ? WHERE id = ?")?
        .execute(params![commit, id])?;
    Ok(())
}
