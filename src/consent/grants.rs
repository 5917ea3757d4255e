//! The table of standing grants.

use anyhow::{Result, ensure};
use canopy_protocol::consent::Grant;
use canopy_protocol::{Error, Risk};
use rusqlite::{Connection, params};
use serde_json::Value;

pub fn all(db: &Connection) -> Result<Vec<Grant>> {
    let mut query = db.prepare_cached("SELECT terms FROM grants ORDER BY capability")?;
    let grants = query.query_map([], |row| row.get::<_, Value>(0))?;
    grants.map(|grant| Ok(serde_json::from_value(grant?)?)).collect()
}

pub fn risk_of(db: &Connection, capability: &str) -> Result<Option<Risk>> {
    Ok(all(db)?.into_iter().find(|it| it.capability_ref == capability).map(|it| it.max_risk))
}

/// Keeps a wider one that stands already.
pub fn add(db: &Connection, grant: &Grant) -> Result<()> {
    if risk_of(db, &grant.capability_ref)? < Some(grant.max_risk) {
        let values = params![grant.capability_ref, serde_json::to_value(grant)?];
        db.execute("INSERT OR REPLACE INTO grants VALUES (?, ?)", values)?;
    }
    Ok(())
}

pub fn revoke(db: &Connection, capability: &str) -> Result<()> {
    ensure!(
        db.execute("DELETE FROM grants WHERE capability = ?", [capability])? == 1,
        Error::not_found(format!(
            "there is no grant for `{capability:.60}`; see `canopy inbox grants`"
        ))
    );
    Ok(())
}

/// For a restored database, whose grants may have been revoked since.
pub fn forget_grants(db: &Connection) -> Result<()> {
    Ok(db.execute("DELETE FROM grants", []).map(drop)?)
}
