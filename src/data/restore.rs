//! Going back to a backup, in two steps. `stage` makes the new database beside the old, which may
//! be in use. `finish` exchanges them, and runs only where no daemon has the old one open.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::Connection;

use crate::graph::restored::{self, Recovered, ledger};
use crate::home::{self, Home};
use crate::store::backup::{self, Backup};
use crate::store::{self, Trouble, beside};
use crate::{consent, inbox, process, session, trigger};

const SET_ASIDE_PREFIX: &str = "replaced-";
/// A staged file that is older was left by a command that was cut short, and nobody expects it.
const STAGED_LIFETIME: Duration = Duration::from_mins(2);

/// With no backup, the new database is empty. Nothing is left of it after a failure.
pub async fn stage(home: &Home, from: Option<&Backup>, migrations: &[&str]) -> Result<Recovered> {
    let partial = beside(&staged(home), ".partial");
    let made = async {
        let source = from.map_or(Ok(Connection::open_in_memory()?), |it| backup::open(&it.path))?;
        backup::copy(&source, &partial)?;
        let mut db = Connection::open(&partial)?;
        let version = store::known_version(&db, migrations)?;
        store::migrate(&mut db, migrations, version)?;
        let recovered = catch_up(home, db).await?;
        backup::put_in_place(&partial, &staged(home)).map(|()| recovered)
    };
    let made = made.await.map_err(|failure| match Trouble::behind(&failure, &home.database()) {
        Some(Trouble::Full) => anyhow::anyhow!("the disk is full; free some room, then try again"),
        _ => failure,
    });
    let _ = fs::remove_file(&partial);
    made.context("cannot restore, and nothing was changed")
}

/// Tells whether the staged database was still waiting.
pub fn call_off(home: &Home) -> bool {
    fs::remove_file(staged(home)).is_ok()
}

/// Puts a staged database in place, if there is one. A crash at any point leaves the old one
/// whole, or else absent, which the next start either mends or reports as damage.
pub async fn finish(home: &Home) -> Result<()> {
    let (database, staged) = (home.database(), staged(home));
    let Ok(found) = fs::metadata(&staged) else { return Ok(()) };
    if found.modified()?.elapsed().is_ok_and(|age| age > STAGED_LIFETIME) && database.exists() {
        return Ok(fs::remove_file(staged)?);
    }
    // The last daemon may have landed more since it was staged.
    catch_up(home, Connection::open(&staged)?).await?;
    let stamp = Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
    let aside = backup::folder(&database).join(format!("{SET_ASIDE_PREFIX}{stamp}.db"));
    home::create_private_folder(&backup::folder(&database))?;
    for suffix in ["", "-wal", "-journal"] {
        move_aside(&beside(&database, suffix), &beside(&aside, suffix))?;
    }
    let _ = fs::remove_file(beside(&database, "-shm"));
    backup::put_in_place(&staged, &database)
}

/// The databases that restores have replaced, each with its log, the oldest first.
pub fn set_aside(home: &Home) -> Vec<PathBuf> {
    let files = fs::read_dir(backup::folder(&home.database())).into_iter().flatten().flatten();
    let files = files.filter(|it| it.file_name().to_string_lossy().starts_with(SET_ASIDE_PREFIX));
    let mut paths = Vec::from_iter(files.map(|file| file.path()));
    paths.sort();
    paths
}

fn staged(home: &Home) -> PathBuf {
    beside(&home.database(), ".restored")
}

/// Brings a backup into line with what has happened since. Doing it twice changes nothing.
async fn catch_up(home: &Home, mut db: Connection) -> Result<Recovered> {
    let unknown = restored::unknown_to(&db, ledger::read(home)?)?;
    let landed = restored::confirmed(unknown, &process::own_environment()).await?;
    let transaction = db.transaction()?;
    let recovered = restored::settle(&transaction, landed)?;
    trigger::forget_the_past(&transaction)?;
    session::forget_due_prompts(&transaction)?;
    inbox::forget_asks(&transaction)?;
    consent::forget_grants(&transaction)?;
    transaction.commit()?;
    Ok(recovered)
}

/// It is dated now, so that its retention starts now.
fn move_aside(from: &Path, to: &Path) -> Result<()> {
    match fs::rename(from, to) {
        Ok(()) => drop(File::open(to).and_then(|file| file.set_modified(SystemTime::now()))),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {}
        Err(cause) => Err(cause).with_context(|| format!("cannot move {}", from.display()))?,
    }
    Ok(())
}
