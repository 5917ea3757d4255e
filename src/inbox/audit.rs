//! The log of every decision. Nothing removes an entry.

use anyhow::Result;
use canopy_protocol::inbox::{AuditEntry, Item};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

pub fn entry(decision: &str, subject: &str, text: &str) -> AuditEntry {
    AuditEntry {
        at: Timestamp::now(),
        decision: decision.into(),
        subject: subject.into(),
        risk: None,
        asker: None,
        request_id: None,
        text: format!("{text:.2000}"),
    }
}

/// `remark` follows the item's title.
pub fn about(item: &Item, decision: &str, remark: Option<&str>) -> AuditEntry {
    let terms = item.consent.as_ref();
    let subject = terms.map_or(item.kind.as_str(), |terms| &terms.capability_ref);
    let text = remark.map_or(item.title.clone(), |remark| format!("{}: {remark}", item.title));
    AuditEntry {
        risk: terms.map(|terms| terms.effective_risk),
        asker: Some(item.asker.clone()),
        request_id: Some(item.id.clone()),
        ..entry(decision, subject, &text)
    }
}

pub fn record(db: &Connection, entry: &AuditEntry) -> Result<()> {
    db.prepare_cached("INSERT INTO audit (request_id, entry) VALUES (?, ?)")?
        .execute(params![entry.request_id, serde_json::to_value(entry)?])?;
    Ok(())
}

pub fn newest(db: &Connection, limit: u32) -> Result<Vec<AuditEntry>> {
    let mut query = db.prepare_cached("SELECT entry FROM audit ORDER BY id DESC LIMIT ?")?;
    let entries = query.query_map([limit], |row| row.get::<_, Value>(0))?;
    entries.map(|entry| Ok(serde_json::from_value(entry?)?)).collect()
}

/// The last word on the item whose id starts so.
pub fn last_about(db: &Connection, prefix: &str) -> Result<Option<AuditEntry>> {
    let sql = "SELECT entry FROM audit WHERE request_id BETWEEN ?1 AND ?1 || '~' ORDER BY id DESC";
    let entry = db.query_row(sql, [prefix], |row| row.get(0)).optional()?;
    Ok(entry.map(serde_json::from_value).transpose()?)
}
