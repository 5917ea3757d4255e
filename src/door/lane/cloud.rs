//! Cloud mode as the environment gives it: where to listen, under which names, and for whom.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use axum::extract::Request;
use axum::http::HeaderName;
use axum::http::uri::Authority;

use super::passes::{Passes, Secret};
use crate::dispatch::{Services, private_token};
use crate::door::guard::{self, header, is_loopback};
use crate::process::{CLOUD_TOKEN, SSO_SECRET};

const USUAL_PORT: u16 = 4664;
const SHORTEST_SECRET: usize = 24;
const USUAL_IDENTITY: &str = "x-auth-request-email";
const SECRET_HEADER: &str = "x-canopy-sso-secret";

pub struct Cloud {
    pub address: SocketAddr,
    /// With none, only loopback's names are served.
    hosts: Vec<Authority>,
    pub token: Secret,
    pub passes: Arc<Passes>,
    sign_on: Option<SignOn>,
    /// Where agents connect, if that is not where the cockpit is.
    pub mcp_origin: Option<String>,
}

/// A proxy's forward-auth.
struct SignOn {
    host: Authority,
    identity: HeaderName,
    secret: Secret,
}

impl Cloud {
    pub fn load(services: &Services) -> Result<Option<Arc<Self>>> {
        let (bind, names) = (variable("CANOPY_BIND"), variable("CANOPY_PUBLIC_HOST"));
        if bind.is_none() && names.is_none() {
            return Ok(None);
        }
        ensure!(
            variable("CANOPY_NO_AUTH").is_none_or(|value| value == "0"),
            "cloud mode always needs a token; unset CANOPY_NO_AUTH"
        );
        let address =
            bind.map_or(Ok((Ipv4Addr::LOCALHOST, USUAL_PORT).into()), |it| address(&it))?;
        let names = names.iter().flat_map(|names| names.split(',')).map(str::trim);
        let hosts = names.filter(|name| !name.is_empty()).map(|it| host("CANOPY_PUBLIC_HOST", it));
        let hosts = hosts.collect::<Result<Vec<_>>>()?;
        let token = match secret(CLOUD_TOKEN)? {
            Some(token) => token,
            None => private_token(&services.home.join("token"))?,
        };
        ensure!(
            services.tokens.caller(&token).is_none(),
            "cloud mode's token is daemon.token, which opens a shell; set another as {CLOUD_TOKEN}"
        );
        let cloud = Self {
            address,
            hosts,
            token: Secret::new(&token),
            passes: Arc::new(Passes::new(&token)),
            sign_on: SignOn::load()?,
            mcp_origin: variable("CANOPY_MCP_ORIGIN").map(|it| origin(&it)).transpose()?,
        };
        if let Some(SignOn { host, .. }) =
            cloud.sign_on.as_ref().filter(|it| !cloud.serves(&it.host))
        {
            bail!("CANOPY_SSO_HOST is {host}, which is not served; add it to CANOPY_PUBLIC_HOST");
        }
        Ok(Some(Arc::new(cloud)))
    }

    pub fn serves(&self, host: &Authority) -> bool {
        match self.hosts.as_slice() {
            [] => is_loopback(host),
            listed => listed.iter().any(|listed| covers(listed, host)),
        }
    }

    pub fn has_signed_on(&self, request: &Request) -> bool {
        self.sign_on.as_ref().is_some_and(|SignOn { host, identity, secret }| {
            guard::host_among(request, |asked| covers(host, asked)).is_some()
                && request.headers().get(identity).is_some_and(|who| !who.is_empty())
                && header(request, SECRET_HEADER).is_some_and(|given| secret.is(given))
        })
    }

    /// Where a person finds the cockpit.
    pub fn cockpit_origin(&self) -> String {
        let port = self.address.port();
        match self.sign_on.as_ref().map(|it| &it.host).or(self.hosts.first()) {
            Some(host) if is_loopback(host) && host.port().is_none() => {
                format!("http://{host}:{port}")
            }
            Some(host) => origin_of(host),
            None => format!("http://localhost:{port}"),
        }
    }
}

impl SignOn {
    fn load() -> Result<Option<Self>> {
        let Some(name) = variable("CANOPY_SSO_HOST") else { return Ok(None) };
        let Some(secret) = secret(SSO_SECRET)? else {
            tracing::warn!("CANOPY_SSO_HOST is ignored without {SSO_SECRET}; only the token works");
            return Ok(None);
        };
        let identity = variable("CANOPY_SSO_HEADER").unwrap_or(USUAL_IDENTITY.into());
        let identity = identity.parse().ok().with_context(|| {
            format!("CANOPY_SSO_HEADER must be the name of a header, such as {USUAL_IDENTITY}")
        })?;
        Ok(Some(Self {
            host: host("CANOPY_SSO_HOST", &name)?,
            identity,
            secret: Secret::new(&secret),
        }))
    }
}

/// A public name is reached through a proxy that speaks TLS.
pub fn origin_of(host: &Authority) -> String {
    format!("{}://{host}", if is_loopback(host) { "http" } else { "https" })
}

/// A name with no port stands for all of them.
fn covers(listed: &Authority, asked: &Authority) -> bool {
    listed.host().eq_ignore_ascii_case(asked.host())
        && listed.port_u16().is_none_or(|port| port == asked.port_u16().unwrap_or(443))
}

/// One that is blank counts as unset, which is how compose passes those that are.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn secret(name: &str) -> Result<Option<String>> {
    let is_sound =
        |it: &String| it.len() >= SHORTEST_SECRET && it.chars().all(|it| it.is_ascii_graphic());
    let secret = variable(name);
    ensure!(
        secret.as_ref().is_none_or(is_sound),
        "{name} needs at least {SHORTEST_SECRET} ASCII characters and no space; make one with `openssl rand -hex 24`"
    );
    Ok(secret)
}

fn address(written: &str) -> Result<SocketAddr> {
    let numeric = written.replace("localhost", "127.0.0.1");
    let bare = numeric.trim_matches(['[', ']']).parse::<IpAddr>();
    let address = bare.map(|ip| (ip, USUAL_PORT).into()).or(numeric.parse::<SocketAddr>());
    address.ok().filter(|address| address.port() != 0).with_context(|| {
        format!("CANOPY_BIND is `{written:.60}`; give an address such as 0.0.0.0 or 0.0.0.0:4664")
    })
}

fn host(variable: &str, written: &str) -> Result<Authority> {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-._:[]".contains(it);
    let is_whole =
        |it: &Authority| !it.host().is_empty() && (it.port().is_some() || *it == it.host());
    let host = written.parse().ok().filter(|it| written.chars().all(is_plain) && is_whole(it));
    host.with_context(|| {
        format!("{variable} has `{written:.60}`; give a bare name such as canopy.example.com")
    })
}

fn origin(written: &str) -> Result<String> {
    let url = reqwest::Url::parse(written).ok().filter(|url| url.scheme().starts_with("http"));
    let url = url.context("CANOPY_MCP_ORIGIN must be an origin such as https://mcp.example.com")?;
    Ok(url.origin().ascii_serialization())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cloud_address_has_the_usual_port_unless_it_names_one() {
        for (written, meant) in [
            ("0.0.0.0", "0.0.0.0:4664"),
            ("0.0.0.0:80", "0.0.0.0:80"),
            ("localhost", "127.0.0.1:4664"),
            ("::", "[::]:4664"),
            ("[::1]", "[::1]:4664"),
            ("[::1]:80", "[::1]:80"),
        ] {
            assert_eq!(address(written).unwrap().to_string(), meant);
        }
        for written in ["4664", ":4664", "example.com", "0.0.0.0:0", "0.0.0.0:70000"] {
            assert!(address(written).is_err(), "{written}");
        }
    }
}
