//! The table of what a thread's agent is to be told, in order.

use anyhow::Result;
use canopy_protocol::thread::RowBody;
use rusqlite::{Connection, params};

use super::records;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Waiting,
    Running,
    /// A person has stopped it, and its process may still be ending.
    Stopped,
    /// The full session has it.
    Passed,
}

impl State {
    fn word(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Passed => "passed",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Prompt {
    pub id: i64,
    pub turn_id: String,
    pub text: String,
    /// Otherwise it is Canopy's, and tells of an answer from the inbox.
    pub is_users: bool,
    pub state: State,
    pub rows_taken: u32,
}

pub fn add(db: &Connection, thread: &str, turn_id: &str, text: &str, is_users: bool) -> Result<()> {
    let sql = "INSERT INTO thread_prompts (thread_id, turn_id, text, is_users) VALUES (?, ?, ?, ?)";
    Ok(db.execute(sql, params![thread, turn_id, text, is_users]).map(drop)?)
}

/// In the order in which they are taken, so any that is under way comes first.
pub fn of(db: &Connection, thread: &str) -> Result<Vec<Prompt>> {
    let mut query = db.prepare_cached(
        "SELECT id, turn_id, text, is_users, state, rows_taken FROM thread_prompts
         WHERE thread_id = ? ORDER BY id",
    )?;
    let prompts = query.query_and_then([thread], |row| {
        let word: String = row.get(4)?;
        let mut begun = [State::Running, State::Stopped, State::Passed].into_iter();
        Ok(Prompt {
            id: row.get(0)?,
            turn_id: row.get(1)?,
            text: row.get(2)?,
            is_users: row.get(3)?,
            state: begun.find(|state| state.word() == word).unwrap_or(State::Waiting),
            rows_taken: row.get(5)?,
        })
    })?;
    prompts.collect()
}

pub fn first(db: &Connection, thread: &str) -> Result<Option<Prompt>> {
    Ok(of(db, thread)?.into_iter().next())
}

impl Prompt {
    /// Gives whether it was in the state `from`.
    pub fn change(&self, db: &Connection, from: State, to: State) -> Result<bool> {
        let sql = "UPDATE thread_prompts SET state = ? WHERE id = ? AND state = ?";
        Ok(db.execute(sql, params![to.word(), self.id, from.word()])? == 1)
    }

    pub fn note_rows_taken(&self, db: &Connection, count: u32) -> Result<()> {
        let sql = "UPDATE thread_prompts SET rows_taken = ? WHERE id = ?";
        Ok(db.execute(sql, params![count, self.id]).map(drop)?)
    }

    /// Ends its turn with a row, unless that has been done.
    pub fn end(&self, db: &Connection, thread: &str, error: Option<String>) -> Result<()> {
        if db.execute("DELETE FROM thread_prompts WHERE id = ?", [self.id])? == 1 {
            let body = error.map_or(RowBody::TurnEnded, |error| RowBody::TurnFailed { error });
            records::append(db, thread, Some(&self.turn_id), body)?;
        }
        Ok(())
    }
}
