//! Where published graphs and nodes are kept, and fetching one when it is asked for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use canopy_protocol::Error;

use super::{file, library};
use crate::config::Settings;
use crate::git::Repo;
use crate::process::Environment;
use crate::web::{self, Url, without_password};

const MAX_KIB: u32 = 1024;
const GIT_TIMEOUT: Duration = Duration::from_secs(60);
const LATEST: &str = "HEAD";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shelf {
    Graph,
    Node,
}

impl Shelf {
    fn noun(self) -> &'static str {
        if self == Self::Graph { "graph" } else { "node" }
    }

    fn path(self, slug: &str) -> String {
        format!("{0}s/{slug}/{0}.json", self.noun())
    }
}

#[derive(Debug, PartialEq)]
enum Place {
    Web(Url),
    Git { url: String, version: String, path: String },
    File(PathBuf),
}

/// A reference that has been understood.
#[derive(Debug, PartialEq)]
pub struct Address {
    /// The name that the document must have. A file may have any.
    pub slug: Option<String>,
    /// As it is shown and stamped, with no password in it.
    pub source: String,
    place: Place,
}

impl Address {
    pub fn parse(reference: &str, shelf: Shelf, settings: &Settings) -> Result<Self> {
        let source = without_password(reference);
        let (repository, rest) = match reference.rsplit_once('#') {
            Some((url, rest)) if !rest.contains('.') || rest.contains('@') => (Some(url), rest),
            _ if reference.starts_with('/') => {
                return Ok(Self { slug: None, source, place: Place::File(reference.into()) });
            }
            _ => (None, reference),
        };
        let (names, version) = rest.split_once('@').map_or((rest, None), |it| (it.0, Some(it.1)));
        let names: Vec<_> = names.split('/').collect();
        let malformed = || {
            Error::bad_request(format!(
                "`{source:.200}` is not a reference; use slug, owner/repo/slug or <git URL>#slug, \
                 each with an optional @git-ref"
            ))
        };
        let is_plain =
            names.iter().copied().chain(version.into_iter().flat_map(|it| it.split('/')));
        let slug = names.last().copied().unwrap_or_default();
        ensure!(is_plain.into_iter().all(is_segment) && library::is_slug(slug), malformed());
        let base = match (repository, names.as_slice()) {
            (Some(url), [_]) if !url.is_empty() => url.to_owned(),
            (None, [_]) => Some(settings.catalogue_url.clone()).filter(|it| !it.is_empty()).with_context(|| {
                Error::not_found(format!(
                    "there is no built-in {} `{slug}`, and graphs.catalogue_url is not set; set \
                     it, or use owner/repo/slug or <git URL>#slug",
                    shelf.noun()
                ))
            })?,
            (None, [owner, repo, _]) => {
                settings.repository_url.replace("{owner}", owner).replace("{repo}", repo)
            }
            _ => bail!(malformed()),
        };
        let (base, path) = (base.trim_end_matches('/'), shelf.path(slug));
        let is_git = repository.is_some() || base.ends_with(".git") || !base.starts_with("http");
        let place = if is_git {
            ensure!(!base.is_empty(), Error::bad_request("graphs.repository_url is not set"));
            if base.starts_with("http") {
                web::address(base)?;
            }
            Place::Git { url: base.into(), version: version.unwrap_or(LATEST).into(), path }
        } else {
            let advice = "this catalogue has no versions; leave out the @, or put {ref} in its URL";
            ensure!(version.is_none() || base.contains("{ref}"), Error::bad_request(advice));
            let base = base.replace("{ref}", version.unwrap_or(LATEST));
            Place::Web(web::address(&format!("{base}/{path}"))?)
        };
        Ok(Self { slug: Some(slug.into()), source, place })
    }

    /// What tells the format, and names a TOML document that has no name.
    pub fn file_name(&self) -> &Path {
        match &self.place {
            Place::File(path) => path,
            _ => Path::new("document.json"),
        }
    }

    pub async fn fetch(&self, env: &Environment) -> Result<Vec<u8>> {
        let fetched = match &self.place {
            Place::Web(url) => web::get(url, MAX_KIB).await,
            Place::Git { url, version, path } => {
                let fetch = Repo::remote_file(url, version, path, MAX_KIB as usize * 1024, env);
                let late = || anyhow!("git took more than {} s", GIT_TIMEOUT.as_secs());
                tokio::time::timeout(GIT_TIMEOUT, fetch).await.unwrap_or_else(|_| Err(late()))
            }
            Place::File(path) => {
                let path = path.clone();
                let read = move || {
                    ensure!(path.is_file(), "it is not a file; check the path");
                    file::bytes_of(&path)
                };
                tokio::task::spawn_blocking(read).await?
            }
        };
        fetched.map_err(|cause| {
            let code = cause.downcast_ref::<Error>().map(|error| error.code);
            let message = format!("cannot get {}: {cause:#}", self.source);
            Error::new(code.unwrap_or(canopy_protocol::ErrorCode::NotFound), message).into()
        })
    }
}

/// It can become neither an option nor a step out of a path.
fn is_segment(name: &str) -> bool {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "-_.+".contains(it);
    !name.is_empty()
        && !name.starts_with('-')
        && !name.contains("..")
        && name != "."
        && name.chars().all(is_allowed)
}
