//! The daemon's log, rotated by size.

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

const FILE_BYTES: usize = 5 << 20;
const OLD_FILES: usize = 3;

pub fn start(home: &Home, also_to_stderr: bool) -> Result<()> {
    let path = home.log();
    home::create_private_folder(path.parent().unwrap_or(home.path()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let limit = ContentLimit::BytesSurpassed(FILE_BYTES);
    let file = FileRotate::new(path, AppendCount::new(OLD_FILES), limit, Compression::None, None);
    let ours = Targets::new().with_default(Level::WARN).with_target("canopy", Level::INFO);
    tracing_subscriber::registry()
        .with(layer().with_writer(Mutex::new(file)))
        .with(also_to_stderr.then(|| layer().with_writer(std::io::stderr)))
        .with(ours)
        .try_init()?;
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    Ok(())
}
