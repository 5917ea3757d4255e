//! The recordings on disk, which are plain files that a person may also grep or delete.

use std::cmp::Reverse;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::browser::{
    BrowserSession, GetRecordedFrame, GetRecording, ListRecordings, RecordedFrame, Recording,
    Recordings, Step,
};
use tokio::task::spawn_blocking;

use super::Browser;
use crate::dispatch::Call;
use crate::home::Home;

pub const SESSION: &str = "session.json";
pub const ACTIONS: &str = "actions.jsonl";
const MAX_STEPS: usize = 5000;

pub fn folder(home: &Home) -> PathBuf {
    home.join("browser/sessions")
}

pub fn frame(recording: &Path, step: u64) -> PathBuf {
    recording.join(format!("frames/{step}.jpg"))
}

/// Removes those in which nothing has happened for so many days. It blocks.
pub fn drop_old(all: &Path, days: u32) {
    for recording in fs::read_dir(all).into_iter().flatten().flatten() {
        let written = fs::metadata(recording.path().join(ACTIONS)).and_then(|it| it.modified());
        let age = written.ok().and_then(|at| at.elapsed().ok());
        if age > Some(Duration::from_secs(u64::from(days) * 86_400)) {
            let _ = fs::remove_dir_all(recording.path());
        }
    }
}

impl Browser {
    pub(super) async fn list_recordings(
        self: Arc<Self>,
        _: Call,
        _: ListRecordings,
    ) -> Result<Recordings> {
        let all = folder(&self.services.home);
        let read = |entry: fs::DirEntry| {
            let about = serde_json::from_slice(&fs::read(entry.path().join(SESSION)).ok()?).ok()?;
            Some(BrowserSession { id: entry.file_name().into_string().ok()?, ..about })
        };
        let listing =
            move || Vec::from_iter(all.read_dir().into_iter().flatten().flatten().filter_map(read));
        let mut recordings = spawn_blocking(listing).await?;
        recordings.sort_by_key(|session| Reverse(session.started_at));
        Ok(Recordings { recordings })
    }

    pub(super) async fn recording(
        self: Arc<Self>,
        _: Call,
        wanted: GetRecording,
    ) -> Result<Recording> {
        let GetRecording { id, after } = wanted;
        let path = self.recording_folder(&id)?.join(ACTIONS);
        let is_open = self.sessions.lock().iter().any(|session| session.item.id == id);
        let read = move || {
            // A line that a crash cut short is passed over.
            let lines =
                BufReader::new(fs::File::open(path).ok()?).split(b'\n').map_while(Result::ok);
            let steps = lines.filter_map(|line| serde_json::from_slice::<Step>(&line).ok());
            Some(Vec::from_iter(steps.filter(|step| step.n > after).take(MAX_STEPS + 1)))
        };
        let steps = spawn_blocking(read).await?.or(is_open.then(Vec::new));
        let mut steps = steps.ok_or_else(|| no_such_recording(&id))?;
        let more = steps.len() > MAX_STEPS;
        steps.truncate(MAX_STEPS);
        Ok(Recording { id, steps, more })
    }

    pub(super) async fn recorded_frame(
        self: Arc<Self>,
        _: Call,
        GetRecordedFrame { id, n }: GetRecordedFrame,
    ) -> Result<RecordedFrame> {
        let jpeg = tokio::fs::read(frame(&self.recording_folder(&id)?, n)).await;
        let jpeg = jpeg.map_err(|_| Error::not_found(format!("step {n} has no picture")))?;
        Ok(RecordedFrame { id, n, jpeg })
    }

    fn recording_folder(&self, id: &str) -> Result<PathBuf, Error> {
        canopy_protocol::shelf::check_name(id).map_err(|_| no_such_recording(id))?;
        Ok(folder(&self.services.home).join(id))
    }
}

fn no_such_recording(id: &str) -> Error {
    Error::not_found(format!("there is no recording `{id:.60}`; it may have been deleted"))
}
