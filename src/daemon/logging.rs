//! The daemon's log, rotated by size. No token is written to it.

use std::io::{self, Write};
use std::sync::Mutex;

use anyhow::Result;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::layer;
use tracing_subscriber::prelude::*;

use crate::home::{self, Home};
use crate::redact::hide_tokens;

const OLD_FILES: usize = 3;

pub fn start(home: &Home, also_to_stderr: bool) -> Result<()> {
    let file = home::rotating_log(&home.log(), OLD_FILES)?;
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
