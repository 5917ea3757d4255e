//! The panels' tabs in the database. Every query names the author, so none reaches another's tab.

use anyhow::{Result, ensure};
use canopy_protocol::vista::{
    Author, FilledTab, MAX_TABS, Panel, PanelTab, TabContent, VistaError, no_such_tab,
    too_many_tabs,
};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::to_value;

pub const SCHEMA: &str = include_str!("schema.sql");

pub fn authors(db: &Connection) -> Result<Vec<Author>> {
    db.prepare_cached("SELECT DISTINCT author FROM panel_tabs")?
        .query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?
        .collect()
}

pub fn panel(db: &Connection, author: Author) -> Result<Panel> {
    let query =
        "SELECT id, title, kind, updated_at FROM panel_tabs WHERE author = ? ORDER BY rowid";
    let mut query = db.prepare_cached(query)?;
    let tabs = query.query_and_then([to_value(&author)?], |row| {
        let kind = row.get::<_, String>(2)?.parse()?;
        Ok(PanelTab { tab_id: row.get(0)?, title: row.get(1)?, kind, updated_at: row.get(3)? })
    })?;
    Ok(Panel { author, tabs: tabs.collect::<Result<_>>()? })
}

pub fn filled(db: &Connection, author: &Author, id: &str) -> Result<FilledTab> {
    let query = "SELECT content FROM panel_tabs WHERE author = ? AND id = ?";
    let content =
        db.query_row(query, params![to_value(author)?, id], |row| row.get(0)).optional()?;
    let tab = panel(db, author.clone())?.tabs.into_iter().find(|tab| tab.tab_id == id);
    let (tab, content) = tab.zip(content).ok_or(VistaError::UnknownTab.with(no_such_tab(id)))?;
    Ok(FilledTab { tab, content: serde_json::from_value(content)? })
}

pub fn open(
    db: &Connection,
    author: &Author,
    id: &str,
    title: &str,
    content: &TabContent,
) -> Result<()> {
    let others = panel(db, author.clone())?.tabs.iter().filter(|tab| tab.tab_id != id).count();
    ensure!(others < MAX_TABS, VistaError::TabRefused.with(too_many_tabs()));
    put(db, author, id, title, content)
}

pub fn update(
    db: &Connection,
    author: &Author,
    id: &str,
    title: Option<String>,
    content: Option<TabContent>,
) -> Result<()> {
    let old = filled(db, author, id)?;
    put(db, author, id, &title.unwrap_or(old.tab.title), &content.unwrap_or(old.content))
}

fn put(
    db: &Connection,
    author: &Author,
    id: &str,
    title: &str,
    content: &TabContent,
) -> Result<()> {
    let upsert = "INSERT INTO panel_tabs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (author, id)
                  DO UPDATE SET title = ?3, kind = ?4, updated_at = ?5, content = ?6";
    let (kind, now) = (content.kind().as_str(), Timestamp::now());
    db.execute(upsert, params![to_value(author)?, id, title, kind, now, to_value(content)?])?;
    Ok(())
}

/// With no `id`, all of them.
pub fn close(db: &Connection, author: &Author, id: Option<&str>) -> Result<()> {
    let delete = "DELETE FROM panel_tabs WHERE author = ?1 AND (?2 IS NULL OR id = ?2)";
    db.execute(delete, params![to_value(author)?, id])?;
    Ok(())
}
