use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::browser::{Browser, pairing_key};
use super::{Rig, outcome, text};

const CODE_FILE: &str = ".canopy/remote/pairing.json";

#[test]
fn a_code_pairs_one_browser_once() {
    let (mut rig, mut phone) = (Rig::new(), Browser::new());
    assert_eq!(outcome(&rig.exchange(&phone, phone.pair_init(&[0; 32]))), "no_code");
    let (replaced, pairing) = (rig.code(None), rig.ask(json!({"t": "remote_pair"})));
    let code = text(&pairing["code"]);
    assert!(
        regex::Regex::new("^[0-9A-HJKMNP-TV-Z]{5}-[0-9A-HJKMNP-TV-Z]{5}$").unwrap().is_match(&code)
    );
    assert!(text(&pairing["link"]).ends_with(&format!("/pair#{code}")));
    let mode = |file| rig.world.path(file).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(CODE_FILE), mode(".canopy/remote/host_key")], [0o600; 2]);
    assert_eq!(phone.pair(&mut rig, &replaced), "bad_code");

    rig.restart();
    assert_eq!(rig.status()["pairing"]["code"], code);
    assert_eq!(phone.pair(&mut rig, &code), "pair_ok");
    assert_eq!(Browser::new().pair(&mut rig, &code), "no_code");
    let status = rig.status();
    assert_eq!(status["pairing"], Value::Null);
    assert_eq!(
        (&status["devices"][0]["id"], &status["devices"][0]["label"]),
        (&json!(phone.id), &json!("browser"))
    );
    assert!(!rig.world.read(".canopy/logs/daemon.log").contains(&code));
}

#[test]
fn pairing_again_renames_the_device() {
    let mut rig = Rig::new();
    let (phone, code) = (rig.paired(None), rig.code(None));
    let mut init = phone.pair_init(&pairing_key(&code, &rig.host_id));
    init["device_label"] = json!(format!("my\x1b[2Jphone{}", "é".repeat(100)));
    assert_eq!(outcome(&rig.exchange(&phone, init)), "pair_ok");
    let devices = rig.status()["devices"].clone();
    assert_eq!(devices.as_array().unwrap().len(), 1);
    assert_eq!(devices[0]["label"], format!("my [2Jphone{}", "é".repeat(53)));
}

#[test]
fn the_fifth_failure_burns_a_code() {
    let (mut rig, phone) = (Rig::new(), Browser::new());
    for (failures, then) in [(4, "pair_ok"), (5, "no_code")] {
        let key = pairing_key(&rig.code(None), &rig.host_id);
        let good = phone.pair_init(&key);
        let mut swapped = good.clone();
        swapped["device_spki"] = json!(Browser::new().spki);
        let mut no_key = Browser::new();
        no_key.spki = "AAAA".into();
        let mistyped = json!({"t": "pair_init", "device_spki": 7});
        let bad = [
            swapped,
            phone.pair_init(&[1; 32]),
            json!({"t": "pair_init"}),
            no_key.pair_init(&key),
            mistyped,
        ];
        for body in &bad[..failures] {
            assert_eq!(outcome(&rig.exchange(&phone, body.clone())), "bad_code");
        }
        assert_eq!(outcome(&rig.exchange(&phone, good)), then);
    }
}

#[test]
fn a_code_ends_after_ten_minutes_or_when_withdrawn() {
    let (mut rig, mut phone) = (Rig::new(), Browser::new());
    let code = rig.code(None);
    let mut stored: Value = serde_json::from_str(&rig.world.read(CODE_FILE)).unwrap();
    let left =
        text(&stored["expires_at"]).parse::<jiff::Timestamp>().unwrap().as_second() - super::now();
    assert!((500..=600).contains(&left), "{left}");
    stored["expires_at"] = json!(jiff::Timestamp::now());
    rig.world.write(CODE_FILE, &stored.to_string());
    assert_eq!(phone.pair(&mut rig, &code), "expired");
    assert!(!rig.world.path(CODE_FILE).exists());

    let code = rig.code(None);
    std::fs::remove_file(rig.world.path(CODE_FILE)).unwrap();
    assert_eq!(phone.pair(&mut rig, &code), "no_code");
    let code = rig.code(None);
    rig.ask(json!({"t": "remote_pair_cancel"}));
    assert_eq!(phone.pair(&mut rig, &code), "no_code");
}

#[test]
fn the_code_gives_the_role_whatever_the_browser_or_the_relay_claims() {
    let mut rig = Rig::new();
    let refusal = rig.owner.call(json!({"t": "remote_pair", "login": "ada"}));
    assert!(text(&refusal["message"]).contains("ada holds no grant"), "{refusal}");
    rig.ask(json!({"t": "remote_trust", "login": " Ada ", "all_sessions": true}));
    let own = rig.paired(None);
    let key = pairing_key(&rig.code(Some("ada")), &rig.host_id);
    assert_eq!(outcome(&rig.exchange(&own, own.pair_init(&key))), "for_a_guest");

    let mut browser = Browser::new();
    browser.signed_in_as = ("bob", 3);
    for _ in 0..6 {
        assert_eq!(outcome(&rig.exchange(&browser, browser.pair_init(&key))), "bad_code");
    }
    browser.signed_in_as = ("owner", 1);
    let mut init = browser.pair_init(&key);
    init["github_login"] = json!("owner");
    browser.host_spki = text(&rig.exchange(&browser, init)["host_spki"]);
    let mut channel = browser.connect(&mut rig);
    assert_eq!(channel.hello["grant"]["login"], "ada");
    assert_eq!(outcome(&channel.call(json!({"t": "inbox_list"}))), "forbidden");
}

#[test]
fn a_damaged_list_of_devices_admits_nobody_and_is_left_alone() {
    let mut rig = Rig::new();
    let phone = rig.paired(None);
    let cut = rig.world.read(".canopy/remote/trust.json")[..60].to_owned();
    rig.world.write(".canopy/remote/trust.json", &cut);
    rig.restart();
    let offer = phone.offer(&rig.host_id, super::now(), "v=0");
    assert_eq!(outcome(&rig.exchange(&phone, offer)), "unknown_device");
    assert!(text(&rig.status()["fault"]).contains("trust.json cannot be read"));
    for frame in [
        json!({"t": "remote_pair"}),
        json!({"t": "remote_trust", "login": "a", "all_sessions": true}),
    ] {
        assert!(text(&rig.owner.call(frame)["message"]).contains("mend or delete it"));
    }
    assert_eq!(rig.world.read(".canopy/remote/trust.json"), cut);
}
