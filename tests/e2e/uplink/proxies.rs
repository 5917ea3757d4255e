use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;

use super::{await_error, await_phase, set};
use crate::support::{Relay, World};

/// `user:p@ss`.
const CREDENTIALS: &str = "Proxy-Authorization: Basic dXNlcjpwQHNz";

/// A CONNECT proxy that wants credentials and tunnels to that relay alone. It gives its address,
/// and the first line of each request.
fn proxy_to(relay: &Relay) -> (String, mpsc::Receiver<String>) {
    let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), relay.place().to_owned());
    let (place, (asked, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let _ = asked.send(head.first().cloned().unwrap_or_default());
            if !head.iter().any(|line| line == CREDENTIALS) {
                let _ = client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
                continue;
            }
            let server = TcpStream::connect(&target).unwrap();
            client.write_all(b"HTTP/1.1 200 Connection established\r\nVia: test\r\n\r\n").unwrap();
            for ends in [[&client, &server], [&server, &client]] {
                let [mut from, mut to] = ends.map(|end| end.try_clone().unwrap());
                std::thread::spawn(move || {
                    let _ = std::io::copy(&mut from, &mut to);
                    to.shutdown(Shutdown::Write)
                });
            }
        }
    });
    (place.to_string(), requests)
}

fn host(relay: &Relay, variables: &[(&str, &str)]) -> World {
    let mut world = World::new();
    world.env.extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    relay.adopt(&mut world);
    relay.sign_in(&world, "alice");
    set(&world, "enabled", "true");
    world
}

#[test]
fn the_socket_is_tunnelled_unless_no_proxy_names_the_relay() {
    let relay = Relay::start(&[]);
    let (place, requests) = proxy_to(&relay);
    let proxy = ("http_proxy", &*format!("http://user:p%40ss@{place}"));
    await_phase(&host(&relay, &[proxy, ("NO_PROXY", "example.com,127.0.0.0/8")]), "online");
    assert_eq!(requests.try_iter().count(), 0);
    await_phase(&host(&relay, &[proxy]), "online");
    assert_eq!(
        Vec::from_iter(requests.try_iter()),
        [format!("CONNECT {} HTTP/1.1", relay.place())]
    );
}

#[test]
fn a_proxy_that_refuses_or_cannot_be_read_is_retried_and_never_gone_around() {
    let relay = Relay::start(&[]);
    let (place, _) = proxy_to(&relay);
    for (proxy, error) in [
        (format!("user:wrong@{place}"), "the proxy refused the tunnel: HTTP 407"),
        ("http://user:wrong@".into(), "HTTP_PROXY is not a proxy's http:// address"),
    ] {
        let world = host(&relay, &[("HTTP_PROXY", &proxy)]);
        assert_eq!(await_error(&world, error)["phase"], "retrying");
        assert!(!world.canopy(&["daemon", "logs"]).ok().contains("wrong"));
    }
    assert!(!relay.log().contains("has joined"));
}

/// Only there does `SSL_CERT_FILE` say whom the system trusts.
#[test]
#[cfg(target_os = "linux")]
fn a_relay_with_tls_is_reached_through_https_proxy_only_if_its_certificate_is_trusted() {
    use super::certificate;

    let (operator, other) = (World::new(), World::new());
    let ((own, _), (foreign, _)) = (certificate(&operator), certificate(&other));
    let [chain, key, foreign] = [&own[0], &own[1], &foreign[0]].map(|it| it.to_str().unwrap());
    let relay = Relay::start(&["--certificate", chain, "--certificate-key", key]);
    await_error(&host(&relay, &[("SSL_CERT_FILE", foreign)]), "TLS with the relay failed");

    let (place, requests) = proxy_to(&relay);
    let proxy = format!("http://user:p%40ss@{place}");
    await_phase(&host(&relay, &[("SSL_CERT_FILE", chain), ("HTTPS_PROXY", &proxy)]), "online");
    assert_eq!(requests.try_iter().count(), 1);
}
