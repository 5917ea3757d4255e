//! Writes a session's steps and frames, behind the tools' backs so that none waits for it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Weak};

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::browser::{BrowserSession, Step};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_blocking;

use super::recordings::{self, ACTIONS, SESSION};
use super::tab::Tab;
use crate::dispatch::Services;
use crate::home;

/// Past this, a recording goes on without frames.
const MAX_FRAME_BYTES: usize = 512 << 20;

enum Entry {
    /// With the tab to take a frame of.
    Step(Box<Step>, Weak<Tab>),
    Mark(oneshot::Sender<()>),
}

pub struct Recorder(mpsc::UnboundedSender<Entry>);

impl Recorder {
    pub fn start(services: Arc<Services>, session: BrowserSession) -> Self {
        let (entries, queue) = mpsc::unbounded_channel();
        tokio::spawn(write_all(services, session, queue));
        Self(entries)
    }

    pub fn add(&self, step: Step, pictured: Weak<Tab>) {
        let _ = self.0.send(Entry::Step(Box::new(step), pictured));
    }

    /// Ends when what was added is on disk.
    pub async fn catch_up(&self) {
        let (mark, reached) = oneshot::channel();
        let _ = self.0.send(Entry::Mark(mark));
        let _ = reached.await;
    }
}

async fn write_all(
    services: Arc<Services>,
    session: BrowserSession,
    mut queue: mpsc::UnboundedReceiver<Entry>,
) {
    let (mut count, mut frame_bytes) = (0, 0);
    let folder = recordings::folder(&services.home).join(&session.id);
    while let Some(entry) = queue.recv().await {
        let (mut step, tab) = match entry {
            Entry::Step(step, tab) => (step, tab.upgrade()),
            Entry::Mark(mark) => {
                let _ = mark.send(());
                continue;
            }
        };
        let frame = match tab.filter(|_| frame_bytes < MAX_FRAME_BYTES) {
            Some(tab) => tab.frame_after(step.at).await,
            None => None,
        };
        count += 1;
        frame_bytes += frame.as_ref().map_or(0, Vec::len);
        (step.n, step.frame) = (count, frame.is_some());
        let (place, about, line) = (folder.clone(), session.clone(), step.clone());
        let days = services.config.current().clean_retention_days;
        let written = spawn_blocking(move || write(&place, &about, &line, frame, days)).await;
        if let Ok(Err(cause)) = written {
            tracing::warn!("cannot record in {}: {cause:#}", folder.display());
        }
        let (id, session) = (session.id.clone(), session.name.clone());
        services.events.publish(Event::BrowserStep { id, session, step });
    }
}

fn write(
    folder: &Path,
    session: &BrowserSession,
    step: &Step,
    frame: Option<Vec<u8>>,
    retention_days: u32,
) -> Result<()> {
    if !folder.join(SESSION).exists() {
        home::create_private_folder(&folder.join("frames"))?;
        home::replace_file(&folder.join(SESSION), &serde_json::to_vec(session)?)?;
        folder.parent().inspect(|all| recordings::drop_old(all, retention_days));
    }
    if let Some(jpeg) = frame {
        fs::write(recordings::frame(folder, step.n), jpeg)?;
    }
    let mut actions = fs::File::options().create(true).append(true).open(folder.join(ACTIONS))?;
    Ok(actions.write_all((serde_json::to_string(step)? + "\n").as_bytes())?)
}
