use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::browser::{Browser, Channel, mac};
use super::{Rig, now, outcome, text};

fn guest(login: &'static str, uid: u64) -> Browser {
    let mut browser = Browser::new();
    (browser.signed_in_as, browser.id) = ((login, uid), format!("guest-{uid}"));
    browser
}

/// Gives its code, and the key that its link's secret stands for.
fn invite(rig: &mut Rig, login: &str) -> (String, Vec<u8>) {
    let invitation = rig.ask(json!({"t": "remote_invite", "login": login}));
    let (code, link) = (text(&invitation["code"]), text(&invitation["link"]));
    let (_, secret) = link.split_once(&format!("/g/1/{}#invite={code}&key=", rig.host_id)).unwrap();
    let stored = rig.world.read(".canopy/remote/trust.json");
    assert!(!stored.contains(&code) && !stored.contains(secret));
    (code, Sha256::digest(["canopy-remote/v1/invite", &rig.host_id, secret].join("\n")).to_vec())
}

fn offer(rig: &Rig, browser: &Browser, sdp: &str, invite: Option<&[u8]>) -> Value {
    let ((login, uid), ts, host) = (browser.signed_in_as, now().to_string(), &rig.host_id);
    let uid = uid.to_string();
    let sig = browser.sign(&["canopy-remote/v1/guest-offer", host, login, &uid, &ts, sdp]);
    let mut offer = json!({"t": "offer", "sdp": sdp, "ts": ts, "sig": sig});
    if let Some(key) = invite {
        offer["pubkey"] = json!(browser.spki);
        offer["mac"] =
            json!(mac(key, &["canopy-remote/v1/guest-key", host, login, &uid, &browser.spki]));
    }
    offer
}

fn knock(rig: &mut Rig, browser: &Browser, invite: Option<&[u8]>) -> String {
    let offer = offer(rig, browser, &Channel::new().sdp, invite);
    outcome(&rig.exchange(browser, offer))
}

fn enter(rig: &mut Rig, browser: &mut Browser, invite: Option<&[u8]>) -> Channel {
    let channel = Channel::new();
    let offer = offer(rig, browser, &channel.sdp, invite);
    let answer = rig.exchange(browser, offer.clone());
    if let Some(key) = invite {
        browser.host_spki = text(&answer["host_spki"]);
        let parts = ["canopy-remote/v1/guest-ok", &browser.host_spki, &browser.spki];
        assert_eq!(answer["mac"], mac(key, &parts));
    }
    browser.open(channel, &offer, &answer)
}

fn grant(rig: &mut Rig, sessions: &[&str], level: &str) {
    rig.ask(json!({"t": "remote_trust", "login": "ada", "sessions": sessions, "level": level}));
}

#[test]
fn an_invite_brings_in_one_key_of_one_login() {
    let (mut rig, mut ada) = (Rig::new(), guest("ada", 2));
    assert_eq!(knock(&mut rig, &ada, Some(&[0; 32])), "unknown_device");
    let ((code, key), (_, spare)) = (invite(&mut rig, "Ada"), invite(&mut rig, "ada"));
    let hash = hex::encode(Sha256::digest(&code));
    rig.await_allowed(|it| it["invites"].as_array().is_some_and(|all| all.len() == 2));
    assert!(rig.allowed["invites"].to_string().contains(&hash) && rig.allowed["uids"] == json!([]));
    assert_eq!(knock(&mut rig, &ada, Some(&key)), "forbidden");
    for login in ["ada", "bob"] {
        rig.ask(json!({"t": "remote_trust", "login": login, "all_sessions": true}));
    }

    // The relay knows the code, and can name any login.
    let relay = guest("ada", 2);
    assert_eq!(knock(&mut rig, &relay, None), "unknown_device");
    assert_eq!(knock(&mut rig, &relay, Some(code.as_bytes())), "bad_signature");
    let mut swapped = offer(&rig, &relay, "v=0", Some(&[0; 32]));
    swapped["mac"] = offer(&rig, &ada, "v=0", Some(&key))["mac"].clone();
    assert_eq!(outcome(&rig.exchange(&relay, swapped)), "bad_signature");
    let mut unsigned = offer(&rig, &ada, "v=0", Some(&key));
    unsigned["sig"] = Value::Null;
    assert_eq!(outcome(&rig.exchange(&ada, unsigned)), "bad_signature");
    assert_eq!(knock(&mut rig, &guest("bob", 3), Some(&key)), "unknown_device");

    assert_eq!(enter(&mut rig, &mut ada, Some(&key)).hello["grant"]["login"], "ada");
    rig.await_allowed(|it| *it == json!({"t": "guest_allow", "uids": [2], "invites": []}));
    assert_eq!(knock(&mut rig, &relay, Some(&spare)), "unknown_device");
    assert_eq!(knock(&mut rig, &relay, None), "bad_signature");
    ada.signed_in_as = ("bob", 2);
    assert_eq!(knock(&mut rig, &ada, None), "unknown_device");
    ada.signed_in_as = ("ada", 2);
    enter(&mut rig, &mut ada, Some(&key));

    rig.restart();
    let mut reloaded = enter(&mut rig, &mut ada, None);
    rig.ask(json!({"t": "remote_revoke", "device_id": "guest-2"}));
    assert_eq!(reloaded.await_close()["code"], "revoked");
    assert_eq!(knock(&mut rig, &ada, Some(&key)), "unknown_device");
    rig.await_allowed(|it| it["uids"] == json!([]));
}

#[test]
fn an_invite_can_be_withdrawn_and_runs_out() {
    let mut rig = Rig::new();
    rig.ask(json!({"t": "remote_trust", "login": "ada", "all_sessions": true}));
    for days in [0, 366] {
        let asked = json!({"t": "remote_invite", "login": "ada", "days": days});
        assert_eq!(outcome(&rig.owner.call(asked)), "bad_request");
    }
    let (code, key) = invite(&mut rig, "ada");
    rig.ask(json!({"t": "remote_uninvite", "target": code[4..].to_lowercase().replace('-', " ")}));
    assert_eq!(knock(&mut rig, &guest("ada", 2), Some(&key)), "unknown_device");
    let refusal = rig.owner.call(json!({"t": "remote_uninvite", "target": "ada"}));
    assert_eq!(refusal["message"], "no live invite for ada");

    let (_, key) = invite(&mut rig, "ada");
    let file = ".canopy/remote/trust.json";
    let mut book: Value = serde_json::from_str(&rig.world.read(file)).unwrap();
    let ends = text(&book["invites"][0]["expires_at"]).parse::<jiff::Timestamp>().unwrap();
    assert_eq!((ends.as_second() - now() + 3600) / 86_400, 7);
    book["invites"][0]["expires_at"] = json!(jiff::Timestamp::now());
    rig.world.write(file, &book.to_string());
    rig.restart();
    assert_eq!(rig.status()["invites"][0]["state"], "expired");
    assert_eq!(knock(&mut rig, &guest("ada", 2), Some(&key)), "unknown_device");
}

#[test]
fn a_guest_sees_only_its_sessions_and_types_only_at_that_level() {
    let mut rig = Rig::new();
    let [shared, private] = ["shared", "private"].map(|name| rig.world.session(name, "cat"));
    grant(&mut rig, &["shared"], "view");
    let browser = rig.paired(Some("ada"));
    let mut ada = browser.connect(&mut rig);
    assert_eq!((&ada.hello["home"], &ada.hello["harnesses"]), (&Value::Null, &json!([])));
    let listed = ada.call(json!({"t": "list"}))["items"].clone();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["id"]), (1, &json!(shared)));

    let about = |name: &str, id: &str| json!({"t": name, "id": id, "data": BASE64.encode("typed\r"), "text": "typed", "inputs": [], "from": 0, "count": 1});
    let (reading, typing) =
        (["attach", "history", "session_get", "session_read"], ["input", "keys", "prompt"]);
    for name in reading.into_iter().chain(typing).chain(["shelf_list", "shelf_put_begin"]) {
        for id in [&*private, "private", &private[..4], "absent"] {
            let refusal = ada.call(about(name, id));
            assert_eq!(refusal["message"], format!("there is no session `{id}`"), "{name}");
        }
    }
    assert!(reading.iter().all(|name| ada.call(about(name, &shared))["t"] != "error"));
    let barred = [
        "spawn",
        "kill",
        "resize",
        "catalog",
        "graphs",
        "host.metrics",
        "inbox_list",
        "dir_list",
        "session_search",
        "shelf_put_begin",
    ];
    for name in typing.into_iter().chain(barred) {
        assert_eq!(outcome(&ada.call(about(name, &shared))), "forbidden", "{name}");
    }
    for id in [&private, &shared] {
        rig.ask(json!({"t": "session_rename", "id": id, "name": format!("new-{}", &id[..4])}));
    }
    ada.next_where(|it| it["item"]["name"] == format!("new-{}", &shared[..4]));
    assert!(!format!("{:?}", ada.pushed).contains(&private));

    grant(&mut rig, &[&shared], "type");
    assert_eq!(ada.next("hello")["grant"]["level"], "type");
    assert_eq!(outcome(&ada.call(about("input", &shared))), "ok");
    assert_eq!(rig.world.await_text(&shared, "typed\ntyped").matches("typed").count(), 2);
    let later = json!({"t": "prompt", "id": shared, "text": "go", "at": "2100-01-01T00:00:00Z"});
    assert!(text(&ada.call(later)["message"]).contains("cannot be stored"));

    grant(&mut rig, &[&shared], "view");
    assert_eq!(ada.await_close()["code"], "forbidden");
    let mut ada = browser.connect(&mut rig);
    rig.ask(json!({"t": "remote_untrust", "login": "ada"}));
    assert_eq!(ada.await_close()["code"], "forbidden");
    let offer = browser.offer(&rig.host_id, now(), &Channel::new().sdp);
    assert_eq!(outcome(&rig.exchange(&browser, offer)), "forbidden");
}
