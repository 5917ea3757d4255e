//! Reading a registry: `index.toml`, and `platforms/<name>.toml` for each entry.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::harness::Table;
use crate::{text, web};

const MAX_FILE_KIB: u32 = 64;
const MAX_PLATFORMS: usize = 200;
const MAX_NAME_BYTES: usize = 64;
const FETCHED_AT_ONCE: usize = 8;

pub enum Source {
    Web(web::Url),
    Folder(PathBuf),
}

/// What the registry says of one platform.
pub struct Offer {
    pub name: String,
    pub fields: Result<Table>,
}

#[derive(Deserialize)]
struct Index {
    platforms: Vec<Table>,
}

#[derive(Deserialize)]
struct Platform {
    #[serde(default)]
    cli: Table,
}

impl Source {
    pub fn web(address: &str) -> Result<Self> {
        Ok(Self::Web(web::address(address)?))
    }

    pub(super) fn address(&self) -> Option<&str> {
        match self {
            Self::Web(url) => Some(url.as_str()),
            Self::Folder(_) => None,
        }
    }

    pub(super) async fn offers(&self) -> Result<Vec<Offer>> {
        let index = self.read(&["index.toml"]).await;
        let Index { mut platforms } = index.context("the registry cannot be read")?;
        ensure!(platforms.len() <= MAX_PLATFORMS, "a registry may list {MAX_PLATFORMS} platforms");
        let mut seen = BTreeSet::new();
        platforms.retain(|entry| seen.insert(name_of(entry).to_owned()));
        let offers = stream::iter(platforms).map(|entry| self.offer(entry));
        Ok(offers.buffered(FETCHED_AT_ONCE).collect().await)
    }

    async fn offer(&self, mut entry: Table) -> Offer {
        let name = name_of(&entry).to_owned();
        if !is_plain(&name) {
            let fault = anyhow!("it needs a `name` of ASCII letters, digits, `-`, `_` and `.`");
            return Offer { name: format!("{:?}", format!("{name:.64}")), fields: Err(fault) };
        }
        let platform = self.read(&["platforms", &format!("{name}.toml")]).await;
        let binary = entry.remove_entry("binary");
        let fields = platform.map(|Platform { cli }| binary.into_iter().chain(cli).collect());
        Offer { name, fields }
    }

    async fn read<T: DeserializeOwned>(&self, names: &[&str]) -> Result<T> {
        let shown = names.join("/");
        let bytes = match self {
            Self::Web(base) => web::get(&web::inside(base, names), MAX_FILE_KIB).await,
            Self::Folder(folder) => read_file(folder.join(&shown)).await,
        };
        let text = text::decode(&bytes.with_context(|| format!("cannot get {shown}"))?, &shown)?;
        // It would read as a platform that has lost every field.
        ensure!(!text.trim().is_empty(), "{shown} is empty");
        toml_edit::de::from_str(&text).map_err(|fault| {
            let start = fault.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
            anyhow!("{shown}, line {line}: {:.200}", fault.message().trim())
        })
    }
}

async fn read_file(path: PathBuf) -> Result<Vec<u8>> {
    let file = tokio::fs::metadata(&path).await.ok().filter(|file| file.is_file());
    let file = file.with_context(|| format!("there is no file {}", path.display()))?;
    web::check_size(file.len(), MAX_FILE_KIB)?;
    Ok(tokio::fs::read(path).await?)
}

fn name_of(entry: &Table) -> &str {
    entry.get("name").and_then(Value::as_str).unwrap_or_default()
}

/// It can become neither an option nor a step out of the folder.
fn is_plain(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}
