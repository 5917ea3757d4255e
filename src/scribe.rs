//! A thread that does file work in order, so that a slow disk holds up nothing else.

use std::io::Write;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
pub struct Scribe(mpsc::Sender<Job>);

impl Scribe {
    /// Work that finds it idle is done at once. After that it rests for `pause`, so that a stream of
    /// work wakes it once for each batch.
    pub fn start(name: &str, pause: Duration) -> std::io::Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::Builder::new().name(name.into()).spawn(move || {
            while let Ok(first) = queue.recv() {
                let batch: Vec<_> = [first].into_iter().chain(queue.try_iter()).collect();
                batch.into_iter().for_each(|job| job());
                std::thread::sleep(pause);
            }
        })?;
        Ok(Self(jobs))
    }

    pub fn queue(&self, job: impl FnOnce() + Send + 'static) {
        // The thread lives as long as any sender does.
        let _ = self.0.send(Box::new(job));
    }

    /// Waits for all that has been queued.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.queue(move || _ = done.send(()));
        let _ = flushed.await;
    }
}

/// Replaces a file whole or not at all, with mode 0600, and does not wait for the disk.
pub fn replace(path: &Path, contents: &[u8]) -> std::io::Result<std::fs::File> {
    let folder = path.parent().unwrap_or(path);
    crate::home::create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    Ok(file.persist(path)?)
}

/// The names in a folder. What a crash left of a replacement is removed. It blocks.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    for unfinished in names.extract_if(.., |name| name.starts_with(".tmp")) {
        let _ = std::fs::remove_file(folder.join(unfinished));
    }
    names
}
