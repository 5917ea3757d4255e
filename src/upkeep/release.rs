//! Releases as static files: `latest` names a version, whose folder holds `SHA256SUMS` and a
//! binary for each platform. `scripts/make-release` writes them.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use canopy_protocol::skew::{self, VERSION};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::record::{self, Look};
use crate::home::Home;
use crate::{text, web};

const MAX_BINARY_KIB: u32 = 256 << 10;
const MAX_TEXT_KIB: u32 = 64;
const SUMS: &str = "SHA256SUMS";

/// What the last look found.
#[derive(Default, Serialize, Deserialize)]
pub struct Known {
    pub look: Option<Look>,
    pub latest: String,
}

impl Known {
    fn path(home: &Home) -> PathBuf {
        home.join("release.json")
    }

    pub async fn read(home: &Home) -> Self {
        record::read(&Self::path(home)).await
    }

    pub fn notice(&self) -> Option<String> {
        notice_of(&self.latest)
    }
}

/// What to tell a person of `version`, if it is newer than this one.
pub fn notice_of(version: &str) -> Option<String> {
    let is_newer = skew::compare(version, VERSION)?.is_gt();
    is_newer.then(|| format!("Canopy {version} is out, and this is {VERSION}; run `canopy update`"))
}

pub async fn latest(address: &str) -> Result<String> {
    let text = get_text(address, &["latest"]).await?;
    let version = text.trim().trim_start_matches('v');
    let is_version = skew::compare(version, VERSION).is_some();
    ensure!(is_version, "its `latest` holds no version such as 1.2.3; check update.url");
    Ok(version.into())
}

/// As `latest`, and remembered for a day.
pub async fn look_up(home: &Home, address: &str) -> Result<()> {
    let known = Known { latest: latest(address).await?, look: Some(Look::now(address)) };
    record::write(&Known::path(home), &known).await
}

/// This platform's binary of `version`, if its checksum is the published one.
pub async fn download(address: &str, version: &str) -> Result<Vec<u8>> {
    let name = format!("canopy-{ARCH}-{OS}");
    let sums = get_text(address, &[version, SUMS]).await?;
    let published = checksum_of(&name, &sums)
        .with_context(|| format!("its {SUMS} lists no {name}; build it from source instead"))?;
    let url = web::inside(&web::address(address)?, &[version, &name]);
    let binary =
        web::get(&url, MAX_BINARY_KIB).await.with_context(|| format!("cannot get {name}"))?;
    ensure!(
        hex::encode(Sha256::digest(&binary)).eq_ignore_ascii_case(published),
        "the checksum of {name} is not the one in {SUMS}; try again, or tell whoever publishes it"
    );
    Ok(binary)
}

/// Reads what `sha256sum` prints, in which `*` marks a file that was read as binary.
fn checksum_of<'a>(name: &str, sums: &'a str) -> Option<&'a str> {
    let mut lines = sums.lines().filter_map(|line| line.trim().split_once(' '));
    let names = |file: &str| file.trim_start_matches([' ', '*']).trim_start_matches("./") == name;
    lines.find(|(_, file)| names(file)).map(|(sum, _)| sum)
}

async fn get_text(address: &str, path: &[&str]) -> Result<String> {
    let url = web::inside(&web::address(address)?, path);
    text::decode(&web::get(&url, MAX_TEXT_KIB).await?, path.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_is_found_by_the_whole_name() {
        let sums = "aa  canopy-x.sig\nbb *canopy-x\ncc  ./canopy-y\n\nnonsense";
        let found = ["canopy-x", "canopy-y", "canopy"].map(|name| checksum_of(name, sums));
        assert_eq!(found, [Some("bb"), Some("cc"), None]);
    }
}
