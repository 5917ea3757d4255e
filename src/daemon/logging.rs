//! The daemon's log, rotated by size. No token is written to it.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;

use anyhow::{Context, Result};
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::layer;
use tracing_subscriber::prelude::*;

use crate::home::{self, Home};
use crate::redact::hide_tokens;

const FILE_BYTES: usize = 5 << 20;
const OLD_FILES: usize = 3;

pub fn start(home: &Home, also_to_stderr: bool) -> Result<()> {
    let path = home.log();
    home::create_private_folder(path.parent().unwrap_or(home.path()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let limit = ContentLimit::BytesSurpassed(FILE_BYTES);
    let mut private = File::options();
    private.read(true).create(true).append(true).mode(0o600);
    let file =
        FileRotate::new(path, AppendCount::new(OLD_FILES), limit, Compression::None, Some(private));
    let ours = Targets::new().with_default(Level::WARN).with_target("canopy", Level::INFO);
    tracing_subscriber::registry()
        .with(layer().with_writer(Mutex::new(WithoutTokens(file))))
        .with(also_to_stderr.then(|| layer().with_writer(|| WithoutTokens(io::stderr()))))
        .with(ours)
        .try_init()?;
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    Ok(())
}

/// Each write is a whole entry.
struct WithoutTokens<W>(W);

impl<W: Write> Write for WithoutTokens<W> {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let mut text = String::from_utf8_lossy(entry).into_owned();
        hide_tokens(&mut text);
        self.0.write_all(text.as_bytes()).map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
