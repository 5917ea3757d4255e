//! Fetching a file from an address that the user gave: over https, or over http on loopback.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
pub use reqwest::Url;
use reqwest::{StatusCode, redirect};

const MAX_REDIRECTS: usize = 3;
/// For each MiB that the file may hold, and for any silence.
const PATIENCE: Duration = Duration::from_secs(15);

pub fn address(text: &str) -> Result<Url, Error> {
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

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

pub async fn get(url: &Url, max_kib: u32) -> Result<Vec<u8>> {
    let client = client(is_local(url), PATIENCE * max_kib.div_ceil(1024)).await?;
    let mut response = client.get(url.clone()).send().await.map_err(|it| it.without_url())?;
    match response.status() {
        StatusCode::OK => {}
        StatusCode::GONE => bail!("it has been withdrawn; choose another"),
        StatusCode::NOT_FOUND => {
            bail!("there is nothing at {}; check the name", without_password(url.as_str()))
        }
        status => bail!("the server answered {status}; try again later"),
    }
    check_size(response.content_length().unwrap_or(0), max_kib)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|it| it.without_url())? {
        body.extend(chunk);
        check_size(body.len() as u64, max_kib)?;
    }
    Ok(body)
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

async fn client(from_here: bool, timeout: Duration) -> Result<reqwest::Client> {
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
    let client = reqwest::Client::builder().timeout(timeout).read_timeout(PATIENCE);
    let client = client.redirect(redirects);
    let client = client.user_agent(concat!("canopy/", env!("CARGO_PKG_VERSION")));
    let client = if from_here { client.no_proxy() } else { client };
    Ok(tokio::task::spawn_blocking(|| client.build()).await??)
}
