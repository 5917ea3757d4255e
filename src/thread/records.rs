//! The tables of threads and of their rows.

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::Spend;
use canopy_protocol::thread::{RowBody, Thread, ThreadRow, Tier};
use jiff::Timestamp;
use rusqlite::{Connection, Params, params};

use crate::graph::spend;
use crate::harness::Usage;
use crate::id;

const MOST_THREADS: u32 = 1000;
const UNTITLED: &str = "Ask Canopy";

pub fn check_room(db: &Connection) -> Result<()> {
    let count: u32 = db.query_row("SELECT count(*) FROM threads", [], |row| row.get(0))?;
    ensure!(
        count < MOST_THREADS,
        Error::busy(format!(
            "there may be {MOST_THREADS} threads at most; delete some, or run `canopy clean`"
        ))
    );
    Ok(())
}

pub struct New {
    pub title: Option<String>,
    pub harness: String,
    pub model: Option<String>,
    pub project: Option<String>,
}

pub fn insert(db: &Connection, id: &str, new: &New) -> Result<()> {
    let (New { title, harness, model, project }, now) = (new, Timestamp::now());
    db.execute(
        "INSERT INTO threads VALUES (?, ?, ?, ?, ?, NULL, NULL, ?, ?, '{}')",
        params![id, title, harness, model, project, now.to_string(), now.as_microsecond()],
    )?;
    Ok(())
}

/// Gives whether it is gone.
pub fn remove_unless_running(db: &Connection, id: &str) -> Result<bool> {
    if get(db, id)?.is_some_and(|thread| thread.running_turn_id.is_some()) {
        return Ok(false);
    }
    db.execute("DELETE FROM threads WHERE id = ?", [id])?;
    Ok(true)
}

pub fn get(db: &Connection, id: &str) -> Result<Option<Thread>> {
    Ok(select(db, "id = ?", [id])?.pop())
}

/// For one that was there a moment ago.
pub fn require(db: &Connection, id: &str) -> Result<Thread> {
    let gone = || format!("thread `{}` has been deleted; start another", id::short(id));
    get(db, id)?.with_context(|| Error::not_found(gone()))
}

pub fn resolve(db: &Connection, wanted: &str) -> Result<Thread> {
    let found = select(db, "instr(id, ?1) = 1 OR session_id = ?1", [wanted])?;
    let wanted = format!("{wanted:.60}");
    Ok(id::resolve("thread", &wanted, found, |it| (&it.thread_id, &it.session_id))?)
}

/// The one that was last active first.
pub fn all(db: &Connection) -> Result<Vec<Thread>> {
    select(db, "true", [])
}

pub fn quiet_since(db: &Connection, time: Timestamp) -> Result<Vec<Thread>> {
    let filter = "active_at < ? AND id NOT IN (SELECT thread_id FROM thread_prompts)
                  AND id NOT IN (SELECT thread_id FROM thread_asks WHERE state = 'open')";
    select(db, filter, [time.as_microsecond()])
}

fn select(db: &Connection, filter: &str, values: impl Params) -> Result<Vec<Thread>> {
    let mut query = db.prepare_cached(&format!(
        "SELECT id, session_id, project, title, harness, model, created_at,
            (SELECT turn_id FROM thread_prompts WHERE thread_id = threads.id AND state != 'waiting'),
            (SELECT count(*) FROM thread_prompts WHERE thread_id = threads.id AND state = 'waiting'),
            (SELECT ifnull(max(seq), 0) FROM thread_rows WHERE thread_id = threads.id),
             spend
         FROM threads WHERE {filter} ORDER BY active_at DESC"
    ))?;
    let threads = query.query_and_then(values, |row| {
        let (thread_id, session_id): (String, Option<String>) = (row.get(0)?, row.get(1)?);
        Ok(Thread {
            tier: if session_id.is_some() { Tier::B } else { Tier::A },
            session_id: session_id.unwrap_or_else(|| thread_id.clone()),
            thread_id,
            project_context_id: row.get(2)?,
            title: row.get::<_, Option<String>>(3)?.unwrap_or_else(|| UNTITLED.into()),
            harness: row.get(4)?,
            model: row.get(5)?,
            created_at: row.get::<_, String>(6)?.parse()?,
            running_turn_id: row.get(7)?,
            waiting_turns: row.get(8)?,
            last_seq: row.get::<_, u32>(9)?.into(),
            spend: serde_json::from_value(row.get(10)?)?,
        })
    })?;
    threads.collect()
}

pub fn name_if_untitled(db: &Connection, id: &str, title: &str) -> Result<()> {
    set(db, id, "title = ifnull(title, ?)", Some(title))
}

pub fn set_project(db: &Connection, id: &str, project: Option<&str>) -> Result<()> {
    set(db, id, "project = ?", project)
}

pub fn set_session(db: &Connection, id: &str, session_id: &str) -> Result<()> {
    set(db, id, "session_id = ?", Some(session_id))
}

pub fn set_conversation(db: &Connection, id: &str, conversation: Option<&str>) -> Result<()> {
    set(db, id, "conversation = ?", conversation)
}

fn set(db: &Connection, id: &str, assignment: &str, value: Option<&str>) -> Result<()> {
    let sql = format!("UPDATE threads SET {assignment} WHERE id = ?");
    Ok(db.execute(&sql, params![value, id]).map(drop)?)
}

pub fn conversation(db: &Connection, id: &str) -> Result<Option<String>> {
    Ok(db.query_row("SELECT conversation FROM threads WHERE id = ?", [id], |row| row.get(0))?)
}

/// Adds the turn that is ending to what the thread has spent.
pub fn charge(db: &Connection, id: &str, usage: Usage, last_output: Timestamp) -> Result<()> {
    let (thread, held) = (require(db, id)?, conversation(db, id)?);
    let sql = "SELECT content ->> 'at' FROM thread_rows
               WHERE thread_id = ? AND content ->> 'type' = 'turn_started' ORDER BY seq DESC";
    let began: Timestamp = db.query_row(sql, [id], |row| row.get::<_, String>(0))?.parse()?;
    let turn = Spend {
        seconds: last_output.duration_since(began).as_secs_f64().max(0.0),
        ..spend::own_share(db, &thread.harness, [held.as_deref(); 2], usage)?
    };
    set(db, id, "spend = ?", Some(&serde_json::to_string(&thread.spend.plus(turn))?))
}

/// Gives the row's `seq`.
pub fn append(db: &Connection, id: &str, turn_id: Option<&str>, body: RowBody) -> Result<u64> {
    let (seq, at) = (require(db, id)?.last_seq + 1, Timestamp::now());
    let row = ThreadRow { seq, at, turn_id: turn_id.map(Into::into), body };
    let values = params![id, i64::try_from(seq)?, serde_json::to_string(&row)?];
    db.execute("INSERT INTO thread_rows VALUES (?, ?, ?)", values)?;
    db.execute("UPDATE threads SET active_at = ? WHERE id = ?", params![at.as_microsecond(), id])?;
    Ok(seq)
}

pub fn narrate(db: &Connection, id: &str, text: String) -> Result<()> {
    append(db, id, None, RowBody::Narration { text }).map(drop)
}

pub fn rows(db: &Connection, id: &str, after: u64, limit: u32) -> Result<Vec<ThreadRow>> {
    let mut query = db.prepare_cached(
        "SELECT content FROM thread_rows WHERE thread_id = ? AND seq > ? ORDER BY seq LIMIT ?",
    )?;
    let values = params![id, i64::try_from(after).unwrap_or(i64::MAX), limit];
    query.query_and_then(values, |row| Ok(serde_json::from_value(row.get(0)?)?))?.collect()
}
