//! Crews as they are stored. Every function works inside its caller's transaction.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::crew::Crew;
use canopy_protocol::graph::Member;
use rusqlite::{Connection, OptionalExtension, params};

pub const SCHEMA: &str = "CREATE TABLE crews (name TEXT PRIMARY KEY, crew TEXT NOT NULL) STRICT;";

const MOST_MEMBERS: usize = 16;
const LONGEST_NAME: usize = 64;

pub fn all(db: &Connection) -> Result<Vec<Crew>> {
    db.prepare_cached("SELECT crew FROM crews ORDER BY name")?
        .query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?
        .collect()
}

pub fn find(db: &Connection, name: &str) -> Result<Option<Crew>> {
    let mut query = db.prepare_cached("SELECT crew FROM crews WHERE name = ?")?;
    let stored = query.query_row([name], |row| row.get(0)).optional()?;
    Ok(stored.map(serde_json::from_value).transpose()?)
}

pub fn get(db: &Connection, name: &str) -> Result<Crew> {
    let missing = || Error::not_found(format!("there is no crew `{name}`; see `canopy crew list`"));
    Ok(find(db, name)?.ok_or_else(missing)?)
}

pub fn create(
    db: &Connection,
    name: &str,
    description: Option<String>,
    members: Vec<Member>,
) -> Result<Crew> {
    insert(db, Crew { name: name.into(), description, version: 1, members })
}

/// Stores `crew` in place of the one called `name`, at the next version if its members differ.
pub fn replace(db: &Connection, name: &str, crew: Crew) -> Result<Crew> {
    let old = get(db, name)?;
    delete(db, name)?;
    insert(db, Crew { version: old.version + u32::from(old.members != crew.members), ..crew })
}

pub fn delete(db: &Connection, name: &str) -> Result<()> {
    db.execute("DELETE FROM crews WHERE name = ?", [name])?;
    Ok(())
}

fn insert(db: &Connection, mut crew: Crew) -> Result<Crew> {
    crew.name = crew.name.trim().into();
    crew.description.take_if(|text| text.trim().is_empty());
    if let Some(fault) = fault(&crew) {
        bail!(Error::bad_request(fault));
    }
    let name = &crew.name;
    if find(db, name)?.is_some() {
        bail!(Error::bad_request(format!("there is a crew `{name}` already; choose another name")));
    }
    db.execute("INSERT INTO crews VALUES (?, ?)", params![name, serde_json::to_value(&crew)?])?;
    Ok(crew)
}

fn fault(Crew { name, members, .. }: &Crew) -> Option<String> {
    if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Some(format!("a crew's name is one line of 1 to {LONGEST_NAME} characters"));
    }
    if !(1..=MOST_MEMBERS).contains(&members.len()) {
        return Some(format!("a crew takes 1 to {MOST_MEMBERS} members, not {}", members.len()));
    }
    (1..).zip(members).find_map(|(number, member)| {
        if member.platform.as_ref().is_none_or(|platform| platform.trim().is_empty()) {
            return Some(format!("member {number} has no platform; give it one"));
        }
        member.prompt_override.as_ref()?;
        Some(format!("member {number} has a prompt_override, which no crew holds; leave it out"))
    })
}
