//! What a phone must call this machine. Interfaces are only read: no packet is sent.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Result, ensure};
use rustls::pki_types::ServerName;

use super::Rejected;

/// How the names of interfaces begin.
const WIRED_OR_WIRELESS: [&str; 3] = ["en", "eth", "wl"];
const INSIDE_THE_MACHINE: [&str; 8] =
    ["docker", "br-", "bridge", "veth", "virbr", "vmnet", "lxc", "podman"];

pub fn check(named: &str) -> Result<()> {
    ensure!(
        named.is_empty() || ServerName::try_from(bare(named)).is_ok(),
        Rejected(format!(
            "remote.address is `{named}`; set it to a host name or an IP address alone"
        ))
    );
    Ok(())
}

/// A name, or an address without brackets. None while the machine is on no network. It blocks.
pub fn host(named: &str, bound: SocketAddr) -> Option<String> {
    if !named.is_empty() {
        return Some(bare(named).to_lowercase());
    }
    if !bound.ip().is_unspecified() {
        return Some(bound.ip().to_string());
    }
    let networks = sysinfo::Networks::new_with_refreshed_list().ok();
    let interfaces = networks.iter().flat_map(|networks| networks.iter());
    let addresses = interfaces.flat_map(|(name, interface)| {
        interface
            .ip_networks()
            .iter()
            .map(move |network| (name.to_str().unwrap_or_default(), network.addr))
    });
    let served = addresses.filter(|(_, address)| address.is_ipv4() || bound.is_ipv6());
    likeliest(served).map(|address| address.to_string())
}

pub fn url(host: &str, bound: SocketAddr) -> String {
    let host = if host.contains(':') { &format!("[{host}]") } else { host };
    match bound.port() {
        443 => format!("https://{host}"),
        port => format!("https://{host}:{port}"),
    }
}

fn bare(named: &str) -> &str {
    named.trim().trim_matches(['[', ']'])
}

/// The same interfaces always give the same address, in whatever order they come.
fn likeliest<'a>(addresses: impl Iterator<Item = (&'a str, IpAddr)>) -> Option<IpAddr> {
    let reaches_others = |address: &IpAddr| match address {
        IpAddr::V4(it) => !it.is_loopback() && !it.is_link_local(),
        IpAddr::V6(it) => !it.is_loopback() && !it.is_unicast_link_local(),
    };
    let best = addresses.filter(|(_, it)| reaches_others(it)).min_by_key(|&(name, address)| {
        let is = |kinds: &[&str]| kinds.iter().any(|kind| name.starts_with(kind));
        (is(&INSIDE_THE_MACHINE), address.is_ipv6(), !is(&WIRED_OR_WIRELESS), name, address)
    });
    best.map(|(_, address)| address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_local_network_comes_before_a_vpn_and_that_before_a_bridge() {
        let best_first = [
            ("wlan0", "192.168.1.20"),
            ("tailscale0", "100.64.0.7"),
            ("eth0", "fd00::2"),
            ("docker0", "172.17.0.1"),
            ("lo", "127.0.0.1"),
            ("eth1", "169.254.3.4"),
        ];
        for first in 0..5 {
            let rest = best_first[first..].iter().rev();
            let chosen = likeliest(rest.map(|(name, address)| (*name, address.parse().unwrap())));
            assert_eq!(chosen, best_first[first].1.parse().ok().filter(|_| first < 4));
        }
    }

    #[test]
    fn a_link_names_the_setting_else_the_listener() {
        let link = |named, bound: &str| {
            let bound = bound.parse().unwrap();
            check(named)
                .ok()
                .and_then(|()| Some(url(&host(named, bound)?, bound)))
                .unwrap_or_default()
        };
        assert_eq!(link("Desk.example", "0.0.0.0:443"), "https://desk.example");
        assert_eq!(link("[fd00::2]", "[::]:7756"), "https://[fd00::2]:7756");
        assert_eq!(link("", "10.0.0.5:7756"), "https://10.0.0.5:7756");
        assert!(!link("", "0.0.0.0:7756").contains("//0.0.0.0"));
        assert_eq!(link("https://desk.example/", "0.0.0.0:7756"), "");
        assert_eq!(link("desk.example:7756", "0.0.0.0:7756"), "");
    }
}
