use serde_json::{Value, json};

use crate::support::{GitHub, Http, Outcome, Relay};

fn turn(relay: &Relay, header: (&str, &str)) -> Http {
    Http::get(&format!("{}/turn", relay.url), &[header])
}

#[test]
fn credentials_are_for_an_hour_and_for_those_signed_in() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "secret\n").unwrap();
    let secret = ["--turn-secret-file", file.path().to_str().unwrap()];
    let relay = Relay::start(&[
        "--turn",
        "stun:127.0.0.1:9",
        "--turn",
        "turn:127.0.0.1:9",
        secret[0],
        secret[1],
    ]);
    assert_eq!(turn(&relay, ("Cookie", "")).refusal(), "401 unauthorized");
    let (cookie, bearer) =
        (relay.cookie("bob"), format!("Bearer {}", relay.github.token_of("bob")));
    for header in [("Cookie", cookie.as_str()), ("Authorization", &bearer)] {
        let paths = turn(&relay, header).json();
        assert_eq!(paths["iceTransportPolicy"], Value::Null);
        assert_eq!(paths["iceServers"][0], json!({"urls": ["stun:127.0.0.1:9"]}));
        let name = paths["iceServers"][1]["username"].as_str().unwrap();
        let (expires, uid) = name.split_once(':').unwrap();
        let left = expires.parse::<i64>().unwrap() - jiff::Timestamp::now().as_second();
        assert!((3540..=3600).contains(&left) && uid == GitHub::uid("bob").to_string(), "{name}");
    }
    drop(file);
    assert_eq!(turn(&relay, ("Cookie", &cookie)).refusal(), "502 turn_unavailable");
}

/// Has coturn's own client pass packets between two allocations, and gives what it printed.
fn try_relaying(port: u16, username: &str, password: &str) -> Outcome {
    let mut client = std::process::Command::new(which::which("turnutils_uclient").unwrap());
    client.env_clear().args(["-y", "-c", "-n", "1", "-L", "127.0.0.1", "-p", &port.to_string()]);
    Outcome::of(client.args(["-u", username, "-w", password, "127.0.0.1"]))
}

#[test]
#[ignore = "needs coturn"]
fn coturn_takes_the_credentials_and_not_a_later_expiry() {
    let relay = Relay::with_coturn();
    let paths = turn(&relay, ("Cookie", &relay.cookie("alice"))).json();
    assert_eq!(paths["iceTransportPolicy"], "relay");
    let [username, password] =
        ["username", "credential"].map(|field| paths["iceServers"][0][field].as_str().unwrap());
    let port = relay.coturn.as_ref().unwrap().port;
    assert!(try_relaying(port, username, password).ok().contains("Total lost packets 0"));
    let refused = try_relaying(port, &format!("2{}", &username[1..]), password);
    assert!(refused.stdout.contains("Cannot complete Allocation"), "{refused:?}");
}
