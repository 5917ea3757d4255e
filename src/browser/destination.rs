//! Where a tab may be sent, as a pure function of the address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use canopy_protocol::Error;
use ipnet::{Ipv4Net, Ipv6Net};
use reqwest::Url;

use super::Options;
use crate::web;

const MAX_BYTES: usize = 16 << 10;
const PRIVATE_SUFFIXES: [&str; 5] = [".localhost", ".local", ".internal", ".lan", ".home.arpa"];

/// An address with no scheme is https, or http if it is of this machine.
pub fn check(written: &str, options: &Options) -> Result<Url, Error> {
    if written.len() > MAX_BYTES {
        return Err(Error::too_large(format!("an address has {} KiB at most", MAX_BYTES >> 10)));
    }
    let url = parse(written.trim()).ok_or_else(|| {
        Error::bad_request(format!("`{written:.80}` is not an address; write https://example.com"))
    })?;
    let scheme = url.scheme();
    if !matches!(scheme, "http" | "https") && !options.more_schemes.iter().any(|it| it == scheme) {
        return Err(Error::forbidden(format!(
            "`{scheme:.40}:` addresses are refused; tabs open http and https, unless the user \
             adds a scheme to CANOPY_ALLOW_SCHEMES"
        )));
    }
    match url.host_str().filter(|_| options.is_cloud && is_private(&url)) {
        Some(host) => Err(Error::forbidden(format!(
            "`{host}` is a private address, which cloud mode refuses; use a public one"
        ))),
        None => Ok(url),
    }
}

fn parse(written: &str) -> Option<Url> {
    let authority = written.split(['/', '?', '#']).next()?;
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if authority.contains(':') && !has_port {
        return Url::parse(written).ok();
    }
    let plain = Url::parse(&format!("http://{written}")).ok().filter(|_| !authority.is_empty())?;
    if is_local(&plain) { Some(plain) } else { Url::parse(&format!("https://{written}")).ok() }
}

/// Whether it is served by the browser's own machine. A browser keeps more names on loopback than
/// the system's resolver is sure to.
pub fn is_local(url: &Url) -> bool {
    web::is_loopback(url) || name_of(url).rsplit('.').next() == Some("localhost")
}

fn name_of(url: &Url) -> &str {
    web::host_of(url).trim_end_matches('.')
}

fn is_private(url: &Url) -> bool {
    let name = name_of(url);
    match web::ip_of(url) {
        Some(IpAddr::V4(address)) => is_private_v4(address),
        Some(IpAddr::V6(address)) => {
            let global = Ipv6Net::new_assert(Ipv6Addr::from(0x2000 << 112), 3);
            // 6to4 wraps an IPv4 address, which may be any.
            !global.contains(&address) || address.segments()[0] == 0x2002
        }
        None => !name.contains('.') || PRIVATE_SUFFIXES.iter().any(|end| name.ends_with(end)),
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    let reserved = [([0, 0], 8), ([100, 64], 10), ([192, 0], 24), ([198, 18], 15), ([224, 0], 3)];
    let holds = |([a, b], bits): ([u8; 2], u8)| {
        Ipv4Net::new_assert(Ipv4Addr::new(a, b, 0, 0), bits).contains(&address)
    };
    address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || reserved.into_iter().any(holds)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(written: &str, options: &Options) -> Result<String, String> {
        check(written, options).map(String::from).map_err(|refusal| refusal.message)
    }

    #[test]
    fn an_address_is_read_as_people_type_it() {
        for (written, meant) in [
            (" example.com/a?b=c:d ", "https://example.com/a?b=c:d"),
            ("localhost:3000", "http://localhost:3000/"),
            ("app.localhost", "http://app.localhost/"),
            ("[::1]:3000/a", "http://[::1]:3000/a"),
            ("example.com:8443", "https://example.com:8443/"),
            ("HTTP://Example.com", "http://example.com/"),
        ] {
            assert_eq!(checked(written, &Options::default()), Ok(meant.into()));
        }
        for written in ["", "/etc/passwd", "two words", "http://"] {
            assert!(checked(written, &Options::default()).unwrap_err().contains("not an address"));
        }
    }

    #[test]
    fn other_schemes_need_to_be_allowed() {
        let others = [
            "FILE:///a",
            "chrome://flags",
            "view-source:http://a.b",
            "java\tscript:x()",
            "data:,a",
        ];
        for written in others {
            let refusal = checked(written, &Options::default()).unwrap_err();
            assert!(refusal.contains("CANOPY_ALLOW_SCHEMES"), "{written}: {refusal}");
        }
        let options = Options { more_schemes: vec!["file".into()], ..Options::default() };
        assert_eq!(checked("file:///a", &options), Ok("file:///a".into()));
    }

    #[test]
    fn cloud_mode_refuses_private_addresses_in_every_spelling() {
        let cloud = Options { is_cloud: true, ..Options::default() };
        let private = "10.1.2.3 172.31.0.1 192.168.1.1 127.0.0.1 169.254.169.254 0.0.0.0 100.64.0.1 \
            2130706433 0x7f.1 017700000001 [::1] [::] [fe80::1] [fd00::1] [::ffff:10.0.0.1] \
            [64:ff9b::a00:1] [2002:a00:1::] localhost LOCALHOST. app.localhost db db. nas.local \
            a.internal example.com@10.0.0.1";
        for host in private.split_whitespace() {
            let written = format!("http://{host}/");
            assert!(checked(&written, &cloud).unwrap_err().contains("private"), "{host}");
            assert!(checked(&written, &Options::default()).is_ok(), "{host}");
        }
        for host in ["example.com", "172.32.0.1", "100.128.0.1", "[2606:4700::1]", "local.example"]
        {
            assert!(checked(&format!("https://{host}/"), &cloud).is_ok(), "{host}");
        }
    }
}
