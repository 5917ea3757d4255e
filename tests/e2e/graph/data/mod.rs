//! What is stored: its backups, what happens when it is damaged or has no room, and clearing out.

mod backups;
mod cleaning;
mod restoring;
#[cfg(target_os = "linux")]
mod trouble;

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::Connection;

use super::*;
use crate::support::eventually;

const DATABASE: &str = ".canopy/canopy.db";
const DAILY: &str = ".canopy/backups/daily.db";
/// Adds a line to a file of its spec's, so that work that is done twice shows.
const IMPLEMENT: &str = r#"S=$CANOPY_SPEC_NAME
test -e ~/"hold-$S" && hold
echo "$S" >> "$S.txt"; pass"#;

fn days_ago(days: u64) -> SystemTime {
    SystemTime::now() - Duration::from_hours(24 * days)
}

/// Dates a file, or a folder with all that is in it.
fn age(path: &Path, days: u64) {
    if path.is_symlink() {
        return;
    }
    fs::read_dir(path).into_iter().flatten().for_each(|it| age(&it.unwrap().path(), days));
    File::open(path).unwrap().set_modified(days_ago(days)).unwrap();
}

fn count(database: &Path, rows: &str) -> i64 {
    let db = Connection::open_with_flags(database, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY);
    db.unwrap().query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
}

impl Rig {
    fn start(&self) {
        self.world.canopy(&["daemon", "start"]).ok();
    }

    fn stop(&self) {
        self.world.canopy(&["daemon", "stop", "--force"]).ok();
    }

    fn sql(&self, statements: &str) {
        Connection::open(self.world.path(DATABASE)).unwrap().execute_batch(statements).unwrap();
    }

    /// Writes over the first page of a table or an index.
    fn spoil(&self, name: &str) {
        let db = Connection::open(self.world.path(DATABASE)).unwrap();
        db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        let query =
            "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?";
        let offset: u32 = db.query_row(query, [name], |row| row.get(0)).unwrap();
        drop(db);
        let file = File::options().write(true).open(self.world.path(DATABASE)).unwrap();
        file.write_all_at(&[0xAB; 4096], offset.into()).unwrap();
    }

    /// Has the next daemon find that a day has passed, and waits for its backup.
    fn back_up(&self) {
        let _ = fs::remove_file(self.world.path(DAILY));
        self.world.canopy(&["daemon", "restart"]).ok();
        wait_until("the backup", || self.world.path(DAILY).exists());
    }

    /// Empty if there is none on this topic.
    fn advisory(&self, topic: &str) -> String {
        let reply = self.must("advisory_list", json!({}));
        let found = reply["items"].as_array().unwrap().iter().find(|it| it["topic"] == topic);
        found.map(|it| it["text"].as_str().unwrap().into()).unwrap_or_default()
    }

    #[track_caller]
    fn await_advisory(&self, topic: &str) -> String {
        eventually(|| Some(self.advisory(topic)).filter(|it| !it.is_empty()).ok_or(topic.into()))
    }

    /// Starts `canopy run` on a task for each name.
    fn run_on_tasks(&self, tasks: &[&str], more: Value) {
        self.world.write("script-implement", IMPLEMENT);
        self.world.write("script-review", "pass");
        for task in tasks {
            self.project().write(&format!("tasks/{task}.md"), &format!("# {task}"));
        }
        let workdir = self.world.path("project");
        let mut request =
            json!({"workdir": workdir, "tasks": ["tasks"], "check": "true", "agent": "script"});
        request.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.must("run", request);
    }

    fn on_the_branch(&self) -> String {
        self.project().subjects("main..canopy/tasks").join(" ")
    }

    fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(self.world.path(".canopy").join(folder)).into_iter().flatten();
        let mut paths = Vec::from_iter(files.map(|file| file.unwrap().path()));
        paths.sort();
        paths
    }

    /// Types a sum into a session's shell, and waits for the answer.
    #[track_caller]
    fn shell_answers(&self, session: &str, number: u32) {
        self.world
            .canopy(&["session", "send", session, "--enter", &format!("echo =$(({number} + 1))")])
            .ok();
        self.world.await_text(session, &format!("={}", number + 1));
    }
}
