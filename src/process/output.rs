//! Following the file that a headless process writes, with bounded memory and disk.
//!
//! The process appends without our help, so that it outlives the daemon. What has been read is
//! punched out of the file's middle, which frees the disk and leaves every offset as it was.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustix::fs::SeekFrom;
use tokio::sync::Notify;

use crate::redact::{TOKEN_DIGITS, token_covers};

const CHUNK_BYTES: u64 = 64 << 10;
/// A file keeps its start, where a harness names its conversation, and its end.
const KEPT_START: u64 = CHUNK_BYTES;
const KEPT_END: u64 = 8 << 20;
/// How far a reader of the whole file may fall behind before it passes over some.
const LONGEST_LAG: u64 = 64 << 20;

/// macOS tells of the writes to a file only once it is closed, so a follower looks this often.
pub const UNANNOUNCED_WRITES: Option<Duration> =
    if cfg!(target_os = "macos") { Some(Duration::from_millis(200)) } else { None };

pub struct Chunk {
    pub bytes: Vec<u8>,
    /// Something before it was passed over.
    pub after_gap: bool,
}

/// Its methods block.
pub struct Follower {
    path: PathBuf,
    file: Option<File>,
    offset: u64,
    /// Nothing before this is passed over.
    never_skipped: u64,
    lag: u64,
    trimmed_to: u64,
}

impl Follower {
    pub fn whole(path: PathBuf) -> Self {
        Self { never_skipped: KEPT_START, ..Self::tail(path, LONGEST_LAG) }
    }

    /// Stays within `window` bytes of the end.
    pub fn tail(path: PathBuf, window: u64) -> Self {
        Self { path, file: None, offset: 0, never_skipped: 0, lag: window, trimmed_to: KEPT_START }
    }

    /// `None` means that no more has been written, or that the file is not there yet.
    pub fn read(&mut self) -> io::Result<Option<Chunk>> {
        if self.file.is_none() && self.path.exists() {
            self.file = Some(File::open(&self.path)?);
        }
        let Some(file) = &self.file else { return Ok(None) };
        let length = file.metadata()?.len();
        if self.offset >= length {
            return Ok(None);
        }
        let mut start = self.offset;
        if start >= self.never_skipped {
            start = start.max(length.saturating_sub(self.lag));
            start = rustix::fs::seek(file, SeekFrom::Data(start)).unwrap_or(start);
        }
        let mut bytes = vec![0; length.saturating_sub(start).min(CHUNK_BYTES) as usize];
        let count = file.read_at(&mut bytes, start)?;
        bytes.truncate(count);
        let after_gap = start != self.offset;
        self.offset = start + count as u64;
        Ok((count > 0).then_some(Chunk { bytes, after_gap }))
    }

    /// Where the last chunk ended.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Frees the disk under what was read long ago.
    pub fn trim(&mut self) -> io::Result<()> {
        let end = self.offset.saturating_sub(KEPT_END) / CHUNK_BYTES * CHUNK_BYTES;
        if end < self.trimmed_to + KEPT_END {
            return Ok(());
        }
        let start = std::mem::replace(&mut self.trimmed_to, end);
        punch_hole(&File::options().write(true).open(&self.path)?, start, end - start)
    }
}

/// Writes over the tokens in a process's output, and leaves every offset as it was. It blocks.
pub fn hide_tokens_in_file(path: &Path) -> io::Result<()> {
    let (mut follower, mut window) = (Follower::whole(path.into()), Vec::new());
    while let Some(chunk) = follower.read()? {
        let overlap = if chunk.after_gap { 0 } else { TOKEN_DIGITS - 1 };
        window.drain(..window.len().saturating_sub(overlap));
        window.extend(chunk.bytes);
        let start = follower.offset() - window.len() as u64;
        for (offset, cover) in token_covers(&window) {
            let file = File::options().write(true).open(path)?;
            file.write_all_at(cover.as_bytes(), start + offset as u64)?;
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn punch_hole(file: &File, start: u64, length: u64) -> io::Result<()> {
    use rustix::fs::FallocateFlags as Flags;
    Ok(rustix::fs::fallocate(file, Flags::PUNCH_HOLE | Flags::KEEP_SIZE, start, length)?)
}

#[cfg(target_os = "macos")]
fn punch_hole(file: &File, start: u64, length: u64) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let (fp_offset, fp_length) = (start.cast_signed(), length.cast_signed());
    let hole = libc::fpunchhole_t { fp_flags: 0, reserved: 0, fp_offset, fp_length };
    // SAFETY: it only reads `hole`, which outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_PUNCHHOLE, &raw const hole) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Hears of writes to the files of a folder.
pub struct Growth {
    _watcher: RecommendedWatcher,
    written: Arc<Notify>,
}

impl Growth {
    pub fn watch(folder: &Path) -> notify::Result<Self> {
        let written = Arc::new(Notify::new());
        let signal = written.clone();
        let writes = notify::Config::default().with_event_kinds(EventKindMask::MODIFY_DATA);
        let mut watcher = RecommendedWatcher::new(move |_| signal.notify_one(), writes)?;
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
        Ok(Self { _watcher: watcher, written })
    }

    /// Ends once something may have been written since it last ended.
    pub async fn written(&self) {
        match UNANNOUNCED_WRITES {
            Some(pace) => drop(tokio::time::timeout(pace, self.written.notified()).await),
            None => self.written.notified().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    fn drain(follower: &mut Follower) -> (Vec<u8>, usize) {
        let chunks: Vec<_> = std::iter::from_fn(|| follower.read().unwrap()).collect();
        let gaps = chunks.iter().filter(|chunk| chunk.after_gap).count();
        (chunks.into_iter().map(|chunk| chunk.bytes).collect::<Vec<_>>().concat(), gaps)
    }

    #[test]
    fn a_tail_starts_near_the_end_and_then_gives_what_is_added() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut follower = Follower::tail(file.path().into(), 4);
        file.write_all(b"0123456789").unwrap();
        assert_eq!(drain(&mut follower), (b"6789".into(), 1));
        file.write_all(b"ab").unwrap();
        assert_eq!(drain(&mut follower), (b"ab".into(), 0));
    }

    #[test]
    fn a_long_output_keeps_its_start_and_end_on_bounded_disk() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut follower = Follower::whole(file.path().into());
        for megabyte in 1..=48 {
            file.write_all(&vec![megabyte; 1 << 20]).unwrap();
            assert_eq!(drain(&mut follower).1, 0);
            follower.trim().unwrap();
        }
        assert!(file.as_file().metadata().unwrap().blocks() * 512 <= 2 * KEPT_END + (1 << 20));
        let (kept, gaps) = drain(&mut Follower::whole(file.path().into()));
        assert_eq!((kept.first(), kept.last(), gaps), (Some(&1), Some(&48), 1));
        assert!(!kept.contains(&0));
    }

    #[test]
    fn a_token_in_a_file_is_found_across_two_reads() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let token = format!("{}{}", crate::redact::TOKEN_MARK, "5e".repeat(28));
        for before in [0, (64 << 10) - 63, (64 << 10) - 1, 64 << 10] {
            let filler = ".".repeat(before);
            std::fs::write(&file, format!("{filler}{token}!")).unwrap();
            hide_tokens_in_file(file.path()).unwrap();
            assert!(
                std::fs::read_to_string(&file).unwrap() == format!("{filler}{:64}!", "[redacted]")
            );
        }
    }
}
