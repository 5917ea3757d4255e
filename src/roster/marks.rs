//! What the engine itself writes in the roster. Its caller publishes `Event::RosterChanged`.

use anyhow::Result;
use canopy_protocol::roster::{DEFAULT_MODEL, RosterEntry};
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};

use super::entries::{Absence, Roster};
use crate::config::Settings;
use crate::harness::limit::{Trouble, TroubleKind};

/// Trouble that comes this long after a mark has lapsed is new trouble.
const MEMORY: SignedDuration = SignedDuration::from_hours(6);
const NEEDS_PAYING: &str = "needs paying";
pub const LOGIN_REJECTED: &str = "login rejected";

#[derive(Clone)]
struct Mark {
    absence: Absence,
    strikes: u32,
    is_stated: bool,
}

impl Mark {
    fn end(&self) -> Timestamp {
        self.absence.until.unwrap_or(Timestamp::MAX)
    }
}

/// Leaves this platform and model absent at `now`, and says until when.
pub fn mark_trouble(
    db: &Connection,
    settings: &Settings,
    platform: &str,
    model: Option<&str>,
    trouble: &Trouble,
    login_hint: &str,
    now: Timestamp,
) -> Result<Absence> {
    let pattern = match trouble.is_of_one_model() {
        true => model.unwrap_or(DEFAULT_MODEL).to_owned(),
        false => account(model),
    };
    let earlier = load(db, platform, &pattern)?;
    let standing = earlier.clone().filter(|mark| mark.end() > now);
    let strikes = match &earlier {
        // Runs that were under way together meet one limit, and count as one.
        Some(mark) if standing.is_some() => mark.strikes.max(1),
        Some(mark) if now.duration_since(mark.end()) < MEMORY => mark.strikes.saturating_add(1),
        _ => 1,
    };
    let stated = trouble.resume_at(settings, now);
    let probe = backoff(settings, trouble.kind, strikes).map(|wait| now.checked_add(wait));
    let until = probe.transpose()?.map(|probe| match stated {
        Some(stated) if strikes == 1 => stated,
        // The stated time has been wrong once already.
        Some(stated) => stated.max(probe),
        None => probe,
    });
    let absence = Absence { reason: reason(trouble, login_hint), until };
    let new = Mark { absence, strikes, is_stated: until.is_some() && stated.is_some() };
    // A stated time may move either way. Nothing else shortens an absence.
    let mark = standing
        .filter(|old| {
            old.end() > new.end() && !(old.is_stated && new.is_stated && is_wait(trouble))
        })
        .unwrap_or(new);
    let Absence { reason, until } = &mark.absence;
    db.prepare_cached(
        "REPLACE INTO roster
         (platform, model_pattern, set_by, state, reason, until, strikes, is_stated)
         VALUES (?, ?, 'engine', 'unavailable', ?, ?, ?, ?)",
    )?
    .execute(params![platform, pattern, reason, until, strikes, mark.is_stated])?;
    Ok(Roster::load(db)?.absence(platform, model, now).unwrap_or(mark.absence))
}

/// The next trouble of this platform and model starts from the shortest wait again.
pub fn note_success(db: &Connection, platform: &str, model: Option<&str>) -> Result<()> {
    db.prepare_cached(
        "UPDATE roster SET strikes = 0
         WHERE platform = ? AND model_pattern IN ('', ?, ?) AND strikes > 0",
    )?
    .execute([platform, &account(model), model.unwrap_or(DEFAULT_MODEL)])?;
    Ok(())
}

/// Drops a platform's marks whose end was only a guess, or was up to a person: they may have paid,
/// logged in or mended the network.
pub fn forgive(db: &Connection, platform: &str) -> Result<()> {
    let delete = "DELETE FROM roster WHERE platform = ? AND set_by = 'engine' AND NOT is_stated";
    db.execute(delete, [platform])?;
    Ok(())
}

/// Drops one mark, and leaves a person's entries alone.
pub fn lift(db: &Connection, mark: &RosterEntry) -> Result<()> {
    db.execute(
        "DELETE FROM roster
         WHERE platform = ? AND model_pattern = coalesce(?, '') AND set_by = 'engine'",
        params![mark.platform, mark.model_pattern],
    )?;
    Ok(())
}

/// Else a mark with no end is for a login.
pub fn needs_paying(mark: &RosterEntry) -> bool {
    mark.reason.as_ref().is_some_and(|reason| reason.starts_with(NEEDS_PAYING))
}

/// Drops all of a platform's marks.
pub fn forget(db: &Connection, platform: &str) -> Result<()> {
    db.execute("DELETE FROM roster WHERE platform = ? AND set_by = 'engine'", [platform])?;
    Ok(())
}

fn is_wait(trouble: &Trouble) -> bool {
    trouble.kind == TroubleKind::Wait
}

/// A harness that names its models `provider/model` has an account with each provider.
fn account(model: Option<&str>) -> String {
    let provider = model.and_then(|model| model.split_once('/'));
    provider.map_or_else(String::new, |(provider, _)| format!("{provider}/*"))
}

fn load(db: &Connection, platform: &str, pattern: &str) -> Result<Option<Mark>> {
    Ok(db
        .prepare_cached(
            "SELECT reason, until, strikes, is_stated FROM roster
             WHERE platform = ? AND model_pattern = ? AND set_by = 'engine'",
        )?
        .query_row([platform, pattern], |row| {
            let absence = Absence { reason: row.get(0)?, until: row.get(1)? };
            Ok(Mark { absence, strikes: row.get(2)?, is_stated: row.get(3)? })
        })
        .optional()?)
}

/// `None` for what no wait will mend.
fn backoff(settings: &Settings, kind: TroubleKind, strikes: u32) -> Option<SignedDuration> {
    let longest_minutes = match kind {
        TroubleKind::Wait => 60,
        TroubleKind::Retry => 15,
        TroubleKind::Network => 5,
        TroubleKind::Pay | TroubleKind::Login => return None,
    };
    let first = i64::from(settings.limit_backoff_seconds.max(1));
    let doubled = first << (strikes - 1).min(20);
    Some(SignedDuration::from_secs(doubled.min(first.max(longest_minutes * 60))))
}

fn reason(trouble: &Trouble, login_hint: &str) -> String {
    let message = &trouble.message;
    match trouble.kind {
        TroubleKind::Wait => format!("usage limit: {message}"),
        TroubleKind::Retry => format!("turned away for now: {message}"),
        TroubleKind::Network => format!("network error: {message}"),
        TroubleKind::Pay => format!("{NEEDS_PAYING}: {message}"),
        TroubleKind::Login => format!("{LOGIN_REJECTED}, so run `{login_hint}`: {message}"),
    }
}
