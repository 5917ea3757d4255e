use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use serde_json::{Value, json};

use super::browser::{Browser, Channel};
use super::{Rig, now, outcome, text};

/// The other signature of the same text, which needs no key: (r, n - s).
fn mirrored(signature: &Value) -> String {
    const ORDER: &str = "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551";
    let (mut bytes, mut borrow) = (BASE64.decode(text(signature)).unwrap(), 0);
    for (s, n) in bytes[32..].iter_mut().zip(hex::decode(ORDER).unwrap()).rev() {
        let difference = i32::from(n) - i32::from(*s) - borrow;
        (*s, borrow) = (difference as u8, i32::from(difference < 0));
    }
    BASE64.encode(bytes)
}

#[test]
fn an_offer_that_a_relay_alters_or_replays_is_refused() {
    let mut rig = Rig::new();
    let (phone, other, channel) = (rig.paired(None), rig.paired(None), Channel::new());
    let (host, sdp) = (rig.host_id.clone(), channel.sdp.clone());
    let good = phone.offer(&host, now(), &sdp);
    let with = |key: &str, value: Value| {
        let mut offer = good.clone();
        offer[key] = value;
        offer
    };
    let refused = [
        (Browser::new().offer(&host, 0, &sdp), "unknown_device"),
        (with("device_id", Value::Null), "unknown_device"),
        (with("ts", json!("0")), "stale"),
        (with("ts", Value::Null), "stale"),
        (phone.offer(&host, now() - 121, &sdp), "stale"),
        (phone.offer(&host, now() + 240, &sdp), "stale"),
        (with("sdp", json!(Channel::new().sdp)), "bad_signature"),
        (with("ts", json!(now() + 30)), "bad_signature"),
        (with("sig", json!("")), "bad_signature"),
        (with("sig", json!(7)), "bad_signature"),
        (with("device_id", json!(other.id)), "bad_signature"),
        (with("github_login", json!("ada")), "bad_signature"),
        (phone.offer("0123456789abcdef", now(), &sdp), "bad_signature"),
    ];
    for (offer, reason) in refused {
        assert_eq!(outcome(&rig.exchange(&phone, offer.clone())), reason, "{offer}");
    }

    // Out of order, or of no known shape: none of these may cost the connection.
    let junk = [
        json!("candidate:1 1 UDP 1 127.0.0.1 x typ host"),
        json!(null),
        json!([]),
        json!({"candidate": 1}),
    ];
    rig.forward(&phone, json!({"t": "ice", "candidate": junk[0]}));
    let mut accepted = with("sig", json!(mirrored(&good["sig"])));
    accepted["ts"] = json!(text(&good["ts"]).parse::<i64>().unwrap());
    let answer = rig.exchange(&phone, accepted.clone());
    junk.iter().for_each(|it| rig.forward(&phone, json!({"t": "ice", "candidate": it})));
    rig.forward(&phone, json!("offer"));
    let mut channel = phone.open(channel, &accepted, &answer);
    for replay in [accepted, good] {
        assert_eq!(outcome(&rig.exchange(&phone, replay)), "bad_signature");
    }
    assert_eq!(channel.call(json!({"t": "ping"}))["t"], "pong");
}

#[test]
fn a_signed_offer_that_is_no_sdp_holds_no_place() {
    let mut rig = Rig::new();
    let phone = rig.paired(None);
    for sdp in ["", "v=0", "m=application", "v=0\r\no=- 1 1 IN IP4 é\r\n", "\0"] {
        let offer = phone.offer(&rig.host_id, now(), sdp);
        assert_eq!(outcome(&rig.exchange(&phone, offer)), "failed");
    }
    assert_eq!(phone.connect(&mut rig).hello["proto"], 2);
}

#[test]
fn a_fifth_connection_is_busy_until_one_is_let_go() {
    let mut rig = Rig::new();
    let (phone, tablet) = (rig.paired(None), rig.paired(None));
    let mut open = [&phone, &tablet, &tablet, &tablet].map(|browser| browser.connect(&mut rig));
    rig.await_connected(2);
    let offer = phone.offer(&rig.host_id, now(), &Channel::new().sdp);
    assert_eq!(outcome(&rig.exchange(&phone, offer)), "busy");

    rig.ask(json!({"t": "remote_disconnect", "device_id": phone.id}));
    assert_eq!(open[0].await_close()["t"], "stopping");
    rig.await_connected(1);
    assert_eq!(phone.connect(&mut rig).hello["proto"], 2);
    assert_eq!(open[1].call(json!({"t": "ping"}))["t"], "pong");
}

#[test]
fn a_revoked_device_is_told_so_and_stays_out() {
    let mut rig = Rig::new();
    let (phone, tablet) = (rig.paired(None), rig.paired(None));
    let mut channel = phone.connect(&mut rig);
    rig.ask(json!({"t": "remote_revoke", "device_id": phone.id[..6]}));
    assert_eq!(channel.await_close()["code"], "revoked");
    for name in ["remote_revoke", "remote_disconnect"] {
        let refusal = rig.owner.call(json!({"t": name, "device_id": phone.id}));
        assert_eq!(refusal["message"], format!("no paired device with id {}", phone.id));
    }

    let mut interrupted = tablet.connect(&mut rig);
    rig.restart();
    assert_eq!(interrupted.await_close(), Value::Null);
    let offer = phone.offer(&rig.host_id, now(), &Channel::new().sdp);
    assert_eq!(outcome(&rig.exchange(&phone, offer)), "unknown_device");
    let mut channel = tablet.connect(&mut rig);
    rig.world.canopy(&["config", "set", "remote.enabled", "false"]).ok();
    assert_eq!(channel.await_close()["t"], "stopping");
    let refusal = rig.owner.call(json!({"t": "remote_pair"}));
    assert!(text(&refusal["message"]).contains("canopy remote on"), "{refusal}");
}
