//! A tab's picture as a file, which under `--host` is written on the person's machine.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::browser::TakeScreenshot;
use canopy_protocol::client::Connection;

use crate::cli::output;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(clap::Args)]
pub struct Screenshot {
    /// Its id, as in t1
    tab: String,
    /// Where it goes, or - for standard output. A PNG that is there is replaced
    file: PathBuf,
    /// The whole page, and not only what is in view
    #[arg(long)]
    full_page: bool,
    /// Replace a file that is no PNG
    #[arg(long)]
    force: bool,
}

impl Screenshot {
    pub fn save(self, mut connection: Connection) -> Result<()> {
        let Self { tab, file, full_page, force } = self;
        let (shown, is_piped) = (file.display(), file.as_os_str() == "-");
        ensure!(
            force || is_piped || !holds_other_data(&file),
            "{shown} exists and is no PNG; pass --force or name another file"
        );
        let kind =
            mime_guess::from_path(&file).first_raw().filter(|kind| kind.starts_with("image/"));
        ensure!(kind.is_none_or(|kind| kind == "image/png"), "a screenshot is a PNG; name it so");
        let report = connection.call(&TakeScreenshot { tab, full_page, caption: None })?;
        super::tabs::warn(&report);
        let png = report.image.and_then(|image| BASE64_STANDARD.decode(image.base64).ok());
        let png = png.context("the daemon sent no picture; see `canopy daemon logs`")?;
        if is_piped {
            return output::raw(&png);
        }
        std::fs::write(&file, png).with_context(|| format!("cannot write {shown}"))?;
        output::line(&shown.to_string())
    }
}

fn holds_other_data(path: &Path) -> bool {
    let mut start = Vec::new();
    let mut read = || File::open(path)?.take(PNG.len() as u64).read_to_end(&mut start);
    path.is_file() && (read().is_err() || !start.is_empty() && start != PNG)
}
