//! Where published graphs and nodes are kept, and fetching one when it is asked for.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use canopy_protocol::Error;
use reqwest::{StatusCode, Url, redirect};

use super::{file, library};
use crate::config::Settings;
use crate::git::Repo;
use crate::process::Environment;

const MAX_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 3;
const HTTP_TIMEOUT: Duration = Duration::from_secs(15);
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
                web_address(base)?;
            }
            Place::Git { url: base.into(), version: version.unwrap_or(LATEST).into(), path }
        } else {
            let advice = "this catalogue has no versions; leave out the @, or put {ref} in its URL";
            ensure!(version.is_none() || base.contains("{ref}"), Error::bad_request(advice));
            let base = base.replace("{ref}", version.unwrap_or(LATEST));
            Place::Web(web_address(&format!("{base}/{path}"))?)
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
            Place::Web(url) => get(url).await,
            Place::Git { url, version, path } => {
                let fetch = Repo::remote_file(url, version, path, MAX_BYTES, env);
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

fn without_password(reference: &str) -> String {
    match Url::parse(reference) {
        Ok(mut url) if url.scheme().starts_with("http") => {
            let _ = url.set_password(None).and_then(|()| url.set_username(""));
            url.into()
        }
        _ => reference.into(),
    }
}

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn web_address(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok();
    url.filter(|url| url.scheme() == "https" || url.scheme() == "http" && is_local(url)).ok_or_else(
        || {
            let shown = without_password(text);
            Error::bad_request(format!(
                "`{shown}` is not an https address; http is for loopback only"
            ))
        },
    )
}

async fn get(url: &Url) -> Result<Vec<u8>> {
    let from_here = is_local(url);
    let redirects = redirect::Policy::custom(move |attempt| {
        let to = attempt.url();
        if attempt.previous().len() > MAX_REDIRECTS {
            attempt.error(format!("it redirects more than {MAX_REDIRECTS} times"))
        } else if to.scheme() == "https" || from_here && is_local(to) {
            attempt.follow()
        } else {
            attempt.error("it redirects to an address that is not https")
        }
    });
    // It fails only if a provider is in place already.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().timeout(HTTP_TIMEOUT).redirect(redirects);
    let client = client.user_agent(concat!("canopy/", env!("CARGO_PKG_VERSION")));
    let client = if from_here { client.no_proxy() } else { client };
    let client = tokio::task::spawn_blocking(|| client.build()).await??;
    let mut response = client.get(url.clone()).send().await.map_err(|it| it.without_url())?;
    match response.status() {
        StatusCode::OK => {}
        StatusCode::GONE => bail!("it has been withdrawn; choose another"),
        StatusCode::NOT_FOUND => {
            bail!("there is nothing at {}; check the name", without_password(url.as_str()))
        }
        status => bail!("the server answered {status}; try again later"),
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|it| it.without_url())? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_BYTES, Error::too_large("it is larger than 1 MiB"));
    }
    Ok(body)
}
