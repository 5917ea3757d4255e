use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use rustix::process::Signal;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{await_error, await_phase, certificate, set};
use crate::support::{Http, Signalling, World, eventually, send_signal, wait_until};

fn switched_on(world: World, listen: &str) -> World {
    set(&world, "listen", listen);
    set(&world, "enabled", "true");
    world
}

fn online() -> (World, Value, String) {
    let world = switched_on(World::new(), "127.0.0.1:0");
    let remote = await_phase(&world, "online");
    let url = remote["url"].as_str().unwrap().into();
    (world, remote, url)
}

#[test]
fn it_serves_the_page_and_signalling_and_nothing_of_the_daemons() {
    let (world, remote, url) = online();
    let bearer = format!("Bearer {}", world.read(".canopy/daemon.token"));
    let get = |path: &str| Http::get(&format!("{url}{path}"), &[("Authorization", &bearer)]);
    assert!(get("/pair").header("content-security-policy").starts_with("default-src 'none'"));
    assert_eq!(get("/auth/me").json(), json!({"login": null}));
    assert_eq!(get("/turn").json(), json!({"iceServers": []}));
    for path in ["/mcp", "/sessions/ws", "/canopy/openapi.json", "/ws/host", "/auth/login"] {
        assert_eq!(get(path).refusal(), "404 not_found", "{path}");
    }
    assert_eq!(get("/signal?guest_of=1").refusal(), "400 bad_guest");
    let from = |origin| Http::get(&format!("{url}/signal"), &[("Origin", origin)]).status;
    assert_eq!((from(&url), from("https://example.com")), (200, 403));

    let plain = Http::get(&format!("{}/pair", url.replace("https", "http")), &[]);
    assert_eq!(plain.status, 400);
    assert!(plain.text().contains("https://"));

    let mut phone = Signalling::open(&url, "", "").unwrap();
    assert_eq!(phone.next("hosts")["items"][0]["host_id"], remote["host_id"]);
    phone.send(&format!("h:{}", remote["host_id"].as_str().unwrap()), json!({"t": "pair_init"}));
    assert_eq!(phone.next("pair_fail")["reason"], "no_code");
}

#[test]
fn its_certificate_is_valid_for_the_link_and_outlasts_the_daemon_as_its_port_does() {
    let (world, before, url) = online();
    let served = Http::get(&format!("{url}/"), &[]).certificate;
    let fingerprint = before["fingerprint"].as_str().unwrap().replace(':', "");
    assert_eq!(fingerprint, hex::encode_upper(Sha256::digest(&served)));
    let mut roots = rustls::RootCertStore::empty();
    roots.add(served.clone().into()).unwrap();
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier =
        WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build().unwrap();
    let is_valid_in = |days: u64| {
        let then =
            std::time::UNIX_EPOCH.elapsed().unwrap() + std::time::Duration::from_hours(24 * days);
        let (name, then) =
            ("127.0.0.1".try_into().unwrap(), rustls::pki_types::UnixTime::since_unix_epoch(then));
        verifier.verify_server_cert(&served[..].into(), &[], &name, &[], then).is_ok()
    };
    assert_eq!([0, 800, 823].map(is_valid_in), [true, true, false]);
    let kept = world.path(".canopy/remote/certificate.json").metadata().unwrap();
    assert_eq!(kept.permissions().mode() & 0o777, 0o600);

    let pid = world.status()["pid"].as_u64().unwrap();
    send_signal(pid, Signal::KILL);
    wait_until("a new daemon", || world.status()["pid"].as_u64().is_some_and(|new| new != pid));
    let after = await_phase(&world, "online");
    assert_eq!((&after["url"], &after["fingerprint"]), (&before["url"], &before["fingerprint"]));
}

/// The addresses of a process's listening TCP sockets and of all its UDP ones, in the kernel's hex.
#[cfg(target_os = "linux")]
fn listeners(pid: u64) -> Vec<String> {
    let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    let held: Vec<_> = descriptors.filter_map(|it| std::fs::read_link(it.path()).ok()).collect();
    let mut found = Vec::new();
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        let rows = std::fs::read_to_string(format!("/proc/{pid}/net/{table}")).unwrap_or_default();
        for row in rows.lines().map(|row| row.split_whitespace().collect::<Vec<_>>()) {
            let listens = table.starts_with("udp") || row[3] == "0A";
            if listens && held.contains(&format!("socket:[{}]", row[9]).into()) {
                found.push(row[1].to_owned());
            }
        }
    }
    found
}

#[test]
#[cfg(target_os = "linux")]
fn while_remote_is_off_only_the_loopback_port_of_mcp_listens() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let status = world.status();
    let pid = status["pid"].as_u64().unwrap();
    let only_mcp = [format!("0100007F:{:04X}", status["port"].as_u64().unwrap())];
    await_phase(&world, "off");
    assert_eq!(listeners(pid), only_mcp);

    let world = switched_on(world, "127.0.0.1:0");
    let url = await_phase(&world, "online")["url"].as_str().unwrap().to_owned();
    assert_eq!(listeners(pid).len(), 2);
    let stream = Http::get(&format!("{url}/signal"), &[]);
    set(&world, "enabled", "false");
    assert_eq!(await_phase(&world, "off")["url"], Value::Null);
    assert_eq!(listeners(pid), only_mcp);
    let cut = std::io::read_to_string(stream.body).unwrap_err();
    assert_eq!(cut.kind(), std::io::ErrorKind::UnexpectedEof);
}

#[test]
fn a_port_that_was_asked_for_and_is_taken_is_named_and_used_once_free() {
    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    let place = squatter.local_addr().unwrap();
    let world = switched_on(World::new(), &place.to_string());
    let error = format!("port {} is taken; free it or change remote.listen", place.port());
    assert_eq!(await_error(&world, &error)["phase"], "retrying");
    drop(squatter);
    let remote = await_phase(&world, "online");
    assert_eq!(
        (&remote["url"], &remote["last_error"]),
        (&json!(format!("https://{place}")), &Value::Null)
    );
}

#[test]
fn settings_take_effect_at_once_and_a_bad_one_is_named() {
    let (world, _, url) = online();
    set(&world, "address", "desk.example");
    let named = url.replace("127.0.0.1", "desk.example");
    world.await_remote(|remote| remote["url"] == named);

    let ([chain, _], der) = certificate(&world);
    set(&world, "certificate", chain.to_str().unwrap());
    assert_eq!(await_error(&world, "set both")["phase"], "rejected");
    assert!(TcpStream::connect(&url["https://".len()..]).is_err());
    set(&world, "certificate_key", "~/chain.pem");
    await_error(&world, "no PEM private key");
    set(&world, "certificate_key", "~/key.pem");
    await_phase(&world, "online");
    assert_eq!(Http::get(&format!("{url}/"), &[]).certificate, der);

    let refusal = world.canopy(&["config", "set", "remote.listen", "everywhere"]).refused();
    assert!(refusal.contains("an IP address, with or without a port"), "{refusal}");
    set(&world, "address", "https://desk.example/");
    assert_eq!(await_error(&world, "remote.address is")["phase"], "rejected");
    assert!(world.canopy(&["doctor"]).stdout.contains("Remote is on but out of reach"));
}

#[test]
fn a_slip_in_the_relays_address_does_not_open_a_port() {
    let world = World::new();
    let settings =
        "[remote]\nenabled = true\nlisten = '127.0.0.1:0'\nrelay_url = 'relay.example'\n";
    world.write(".canopy/config.toml", settings);
    world.canopy(&["daemon", "start"]).ok();
    assert_eq!(await_error(&world, "remote.relay_url in config.toml")["url"], Value::Null);
}

#[test]
fn connections_that_never_finish_tls_keep_nobody_out() {
    let (world, _, url) = online();
    let descriptors = || {
        let pid = world.status()["pid"].clone();
        std::fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count)
    };
    let (before, mut phone) = (descriptors(), Signalling::open(&url, "", "").unwrap());
    let begin = |_| {
        let mut stream = TcpStream::connect(&url["https://".len()..]).unwrap();
        std::io::Write::write_all(&mut stream, &[0x16]).unwrap();
        stream
    };
    let _slow: Vec<_> = (0..200).map(begin).collect();
    eventually(|| Signalling::open(&url, "", ""));
    assert!(descriptors() < before + 80);
    phone.send("relay", json!({"t": "ping"}));
    phone.next("pong");
}
