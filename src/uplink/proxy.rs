//! Reaching the relay's port, through the proxy that the environment names.

use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::web::{Url, host_of};

const LONGEST_ANSWER: usize = 16 << 10;

pub fn for_relay(relay: &Url) -> Result<Option<Url>> {
    chosen(relay, |name| std::env::var_os(name).map(|value| value.to_string_lossy().into()))
}

fn chosen(relay: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Url>> {
    let either_case = |name: &str| {
        let spellings = [name.into(), name.to_lowercase()].into_iter();
        let mut set = spellings.filter_map(|name: String| Some((variable(&name)?, name)));
        set.find(|(value, _)| !value.trim().is_empty())
    };
    let own = if relay.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let Some((proxy, name)) = either_case(own).or_else(|| either_case("ALL_PROXY")) else {
        return Ok(None);
    };
    let (exceptions, _) = either_case("NO_PROXY").unwrap_or_default();
    if exceptions.split([',', ' ']).any(|entry| covers(entry, host_of(relay))) {
        return Ok(None);
    }
    let scheme = if proxy.contains("://") { "" } else { "http://" };
    let url = Url::parse(&format!("{scheme}{}", proxy.trim())).ok();
    // Its value is not shown, since it may hold a password.
    let url = url.filter(|url| url.scheme() == "http").with_context(|| {
        format!("{name} is not a proxy's http:// address; mend it and restart the daemon")
    })?;
    Ok(Some(url))
}

fn covers(entry: &str, host: &str) -> bool {
    let entry = entry.trim_matches(['[', ']']).to_lowercase();
    let domain = entry.trim_start_matches("*.").trim_start_matches('.');
    entry == "*"
        || match host.parse::<IpAddr>() {
            Ok(address) => {
                entry.parse() == Ok(address)
                    || entry.parse::<IpNet>().is_ok_and(|range| range.contains(&address))
            }
            Err(_) => (host.strip_suffix(domain).filter(|_| !domain.is_empty()))
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
        }
}

fn authority(url: &Url) -> String {
    let port = url.port_or_known_default().unwrap_or_default();
    format!("{}:{port}", url.host_str().unwrap_or_default())
}

pub async fn dial(relay: &Url) -> Result<TcpStream> {
    let Some(proxy) = for_relay(relay)? else { return connect("relay", relay).await };
    let (mut stream, target) = (connect("proxy", &proxy).await?, authority(relay));
    let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
    if !proxy.username().is_empty() || proxy.password().is_some() {
        let pair = format!("{}:{}", proxy.username(), proxy.password().unwrap_or_default());
        let pair = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
        request += &format!("Proxy-Authorization: Basic {pair}\r\n");
    }
    stream.write_all(format!("{request}\r\n").as_bytes()).await?;
    // A byte at a time, since what follows the head is the relay's.
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < LONGEST_ANSWER {
        head.push(stream.read_u8().await.context("the proxy hung up")?);
    }
    let status = String::from_utf8_lossy(&head).split_whitespace().nth(1).map(str::parse::<u16>);
    let status = status.and_then(Result::ok).context("the proxy does not speak HTTP")?;
    ensure!((200..300).contains(&status), "the proxy refused the tunnel: HTTP {status}");
    Ok(stream)
}

async fn connect(what: &str, url: &Url) -> Result<TcpStream> {
    let place = authority(url);
    let stream = TcpStream::connect(&place).await;
    let stream = stream.with_context(|| format!("cannot reach the {what} at {place}"))?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `environment` is `NAME=value` pairs between semicolons.
    fn choice(relay: &str, environment: &str) -> String {
        let variable = |name: &str| {
            let mut pairs = environment.split(';').filter_map(|pair| pair.split_once('='));
            pairs.find(|(known, _)| *known == name).map(|(_, value)| value.into())
        };
        match chosen(&relay.parse().unwrap(), variable) {
            Ok(proxy) => proxy.as_ref().map_or("direct".into(), authority),
            Err(fault) => fault.to_string(),
        }
    }

    #[test]
    fn each_scheme_reads_its_own_variable_and_falls_back_to_all_proxy() {
        for (relay, environment, expected) in [
            ("https://r.test", "", "direct"),
            ("https://r.test", "HTTP_PROXY=http://a:1", "direct"),
            ("http://127.0.0.1", "HTTP_PROXY=http://a:1;HTTPS_PROXY=http://b:2", "a:1"),
            ("https://r.test", "https_proxy=http://a:1;HTTPS_PROXY=http://b:2", "b:2"),
            ("https://r.test", "https_proxy=a:1;HTTPS_PROXY=;ALL_PROXY=c:3", "a:1"),
            ("https://r.test", "HTTPS_PROXY=;all_proxy=http://user:pw@c", "c:80"),
        ] {
            assert_eq!(choice(relay, environment), expected, "{environment}");
        }
    }

    #[test]
    fn no_proxy_takes_hosts_suffixes_addresses_ranges_and_a_star() {
        let through = |relay, list| choice(relay, &format!("ALL_PROXY=a:1;no_proxy={list}"));
        for list in ["relay.r.test", "R.test", ".r.test", "x, r.test", "*", "*.r.test"] {
            assert_eq!(through("https://relay.r.test", list), "direct", "{list}");
        }
        for list in ["elay.r.test", "r.tes", ",", ".", "10.0.0.0/8"] {
            assert_eq!(through("https://relay.r.test", list), "a:1", "{list}");
        }
        assert_eq!(through("https://10.1.2.3", "10.0.0.0/8"), "direct");
        assert_eq!(through("https://10.1.2.3", "10.1.2.3"), "direct");
        assert_eq!(through("https://10.1.2.3", "2.3,11.0.0.0/8"), "a:1");
        assert_eq!(through("https://[fd00::2]", "[fd00:0::2]"), "direct");
        assert_eq!(through("https://[fd00::2]", "fd00::/8"), "direct");
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_an_error_that_shows_no_password() {
        for proxy in ["http://user:secret@", "socks5://a:1", "a:port"] {
            let refusal =
                "https_proxy is not a proxy's http:// address; mend it and restart the daemon";
            assert_eq!(choice("https://r.test", &format!("https_proxy={proxy}")), refusal);
        }
    }
}
