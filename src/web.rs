//! Fetching from, and posting to, an address that the user gave: over https, or over http on loopback.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
pub use reqwest::Url;
use reqwest::header::CONTENT_TYPE;
use reqwest::{StatusCode, redirect};
use rustls::crypto::CryptoProvider;

const MAX_REDIRECTS: usize = 3;
/// For each MiB that the file may hold, and for any silence.
const PATIENCE: Duration = Duration::from_secs(15);

pub fn address(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok();
    url.filter(|url| url.scheme() == "https" || url.scheme() == "http" && is_loopback(url))
        .ok_or_else(|| {
            let shown = without_password(text);
            Error::bad_request(format!(
                "`{shown}` is not an https address; http is for loopback only"
            ))
        })
}

/// The address of a file in the folder at `base`.
pub fn inside(base: &Url, names: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(names);
    }
    url
}

pub fn without_password(reference: &str) -> String {
    match Url::parse(reference) {
        Ok(mut url) if url.scheme().starts_with("http") => {
            let _ = url.set_password(None).and_then(|()| url.set_username(""));
            url.into()
        }
        _ => reference.into(),
    }
}

/// A name, or an IP address without brackets.
pub fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}

/// `Url` has made every spelling of an IP address the usual one.
pub fn ip_of(url: &Url) -> Option<IpAddr> {
    host_of(url).parse().ok().map(|address: IpAddr| address.to_canonical())
}

pub fn is_loopback(url: &Url) -> bool {
    host_of(url) == "localhost" || ip_of(url).is_some_and(|address| address.is_loopback())
}

pub async fn get(url: &Url, max_kib: u32) -> Result<Vec<u8>> {
    body(begin_get(url, max_kib).await?, max_kib).await
}

/// For a caller that reads the body itself, and keeps to `max_kib`.
pub async fn begin_get(url: &Url, max_kib: u32) -> Result<reqwest::Response> {
    let timeout = PATIENCE * max_kib.div_ceil(1024);
    let options = reqwest::Client::builder().timeout(timeout).read_timeout(PATIENCE);
    let client = client(url, options.redirect(safe_redirects(is_loopback(url)))).await?;
    let response = client.get(url.clone()).send().await.map_err(|it| it.without_url())?;
    match response.status() {
        StatusCode::OK => Ok(response),
        StatusCode::GONE => bail!("it has been withdrawn; choose another"),
        StatusCode::NOT_FOUND => {
            bail!("there is nothing at {}; check the name", without_password(url.as_str()))
        }
        status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
            bail!("the server answered {status}; check the name, and that it is public")
        }
        status => bail!("the server answered {status}; try again later"),
    }
}

pub async fn body(mut response: reqwest::Response, max_kib: u32) -> Result<Vec<u8>> {
    check_size(response.content_length().unwrap_or(0), max_kib)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|it| it.without_url())? {
        body.extend(chunk);
        check_size(body.len() as u64, max_kib)?;
    }
    Ok(body)
}

/// The server has surely not acted on a post, which may so be sent again.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotTaken(String);

/// An error never names the address, which may be a secret.
pub async fn post(url: &Url, text: String, timeout: Duration) -> Result<()> {
    // A redirect would be followed with a GET, and the text lost.
    let options = reqwest::Client::builder().redirect(redirect::Policy::none());
    let client = client(url, options.timeout(timeout).connect_timeout(timeout / 2)).await?;
    let request = client.post(url.clone()).header(CONTENT_TYPE, "text/plain; charset=utf-8");
    match request.body(text).send().await.map(|response| response.status()) {
        Ok(status) if status.is_success() => Ok(()),
        Ok(status @ (StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE)) => {
            bail!(NotTaken(format!("the server answered {status}")))
        }
        Ok(status) => bail!("the server answered {status}"),
        Err(fault) if fault.is_connect() => {
            let fault = anyhow::Error::from(fault.without_url());
            bail!(NotTaken(format!("the server cannot be reached ({})", fault.root_cause())))
        }
        Err(fault) if fault.is_timeout() => bail!("the server did not answer in time"),
        Err(fault) => Err(fault.without_url().into()),
    }
}

pub fn check_size(bytes: u64, max_kib: u32) -> Result<()> {
    let limit = match max_kib {
        ..1024 => format!("{max_kib} KiB"),
        _ => format!("{} MiB", max_kib >> 10),
    };
    ensure!(
        bytes <= u64::from(max_kib) << 10,
        Error::too_large(format!("it is larger than {limit}"))
    );
    Ok(())
}

fn safe_redirects(from_here: bool) -> redirect::Policy {
    redirect::Policy::custom(move |attempt| {
        let to = attempt.url();
        if attempt.previous().len() > MAX_REDIRECTS {
            attempt.error(format!("it redirects more than {MAX_REDIRECTS} times"))
        } else if to.scheme() == "https" || from_here && is_loopback(to) {
            attempt.follow()
        } else {
            attempt.error("it redirects to an address that is not https")
        }
    })
}

/// Must come before any use of TLS.
pub fn choose_cryptography() -> Arc<CryptoProvider> {
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only if a provider is in place already.
    let _ = provider.clone().install_default();
    Arc::new(provider)
}

pub async fn client(url: &Url, options: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    choose_cryptography();
    let client = options.user_agent(concat!("canopy/", env!("CARGO_PKG_VERSION")));
    let client = if is_loopback(url) { client.no_proxy() } else { client };
    Ok(tokio::task::spawn_blocking(|| client.build()).await??)
}
