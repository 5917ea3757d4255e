//! Releases as static files, at the paths that GitHub gives a release's files: `VERSION`,
//! `SHA256SUMS` and an archive for each platform. `scripts/make-release` writes them.

use std::env::consts::{ARCH, OS};
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::skew::{self, VERSION};
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::record::{self, Look};
use crate::home::Home;
use crate::{text, web};

/// Both packed and unpacked.
const MAX_ARCHIVE_KIB: u32 = 256 << 10;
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
    let text = get_text(address, &["latest", "download", "VERSION"]).await?;
    let version = text.trim().trim_start_matches('v');
    let is_version = skew::compare(version, VERSION).is_some();
    ensure!(is_version, "its `VERSION` holds no version such as 1.2.3; check update.url");
    Ok(version.into())
}

/// As `latest`, and remembered for a day.
pub async fn look_up(home: &Home, address: &str) -> Result<()> {
    let known = Known { latest: latest(address).await?, look: Some(Look::now(address)) };
    record::write(&Known::path(home), &known).await
}

/// This platform's binary of `version`, if its archive has the published checksum.
pub async fn download(address: &str, version: &str) -> Result<Vec<u8>> {
    let (name, tag) = (format!("canopy-{ARCH}-{OS}.tar.gz"), format!("v{version}"));
    let sums = get_text(address, &["download", &tag, SUMS]).await?;
    let published = checksum_of(&name, &sums)
        .with_context(|| format!("its {SUMS} lists no {name}; build it from source instead"))?;
    let url = web::inside(&web::address(address)?, &["download", &tag, &name]);
    let archive =
        web::get(&url, MAX_ARCHIVE_KIB).await.with_context(|| format!("cannot get {name}"))?;
    ensure!(
        hex::encode(Sha256::digest(&archive)).eq_ignore_ascii_case(published),
        "the checksum of {name} is not the one in {SUMS}; try again, or tell whoever publishes it"
    );
    binary_in(&archive, u64::from(MAX_ARCHIVE_KIB) << 10)
        .with_context(|| format!("cannot unpack {name}, so tell whoever publishes it"))
}

/// Nothing is written, so no path in the archive can lead anywhere.
fn binary_in(archive: &[u8], max_bytes: u64) -> Result<Vec<u8>> {
    for entry in tar::Archive::new(GzDecoder::new(archive).take(max_bytes)).entries()? {
        let mut entry = entry?;
        if entry.path()?.ends_with("bin/canopy") {
            ensure!(entry.size() < max_bytes, "it is larger than {} MiB", max_bytes >> 20);
            let mut binary = Vec::new();
            entry.read_to_end(&mut binary)?;
            ensure!(binary.len() as u64 == entry.size(), "it ends too soon");
            return Ok(binary);
        }
    }
    bail!("it holds no bin/canopy")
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

    fn archive_of(path: &str, contents: &[u8]) -> Vec<u8> {
        let packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        let (mut archive, mut header) = (tar::Builder::new(packer), tar::Header::new_gnu());
        header.set_size(contents.len() as u64);
        archive.append_data(&mut header, path, contents).unwrap();
        archive.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn only_a_whole_binary_within_the_limit_comes_out_of_an_archive() {
        let unpack = |archive: &[u8]| binary_in(archive, 1 << 20).map_err(|it| it.to_string());
        assert_eq!(unpack(&archive_of("./bin/canopy", b"it")).unwrap(), b"it");
        assert_eq!(unpack(&archive_of("share/canopy", b"")).unwrap_err(), "it holds no bin/canopy");
        for (size, cause) in
            [(2 << 20, "it is larger than 1 MiB"), ((1 << 20) - 9, "it ends too soon")]
        {
            assert_eq!(unpack(&archive_of("bin/canopy", &vec![0; size])).unwrap_err(), cause);
        }
        assert!(unpack(b"<html>Log in</html>").is_err());
    }

    #[test]
    fn a_checksum_is_found_by_the_whole_name() {
        let sums = "aa  canopy-x.sig\nbb *canopy-x\ncc  ./canopy-y\n\nnonsense";
        let found = ["canopy-x", "canopy-y", "canopy"].map(|name| checksum_of(name, sums));
        assert_eq!(found, [Some("bb"), Some("cc"), None]);
    }
}
