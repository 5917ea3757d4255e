use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use super::set;
use crate::support::{GitHub, Relay, Socket, World, wait_until};

const FILE: &str = ".canopy/remote/github.json";
const POLL: &str = "/login/oauth/access_token";

fn signed_out() -> (Relay, World) {
    let (relay, mut world) = (Relay::start(&[]), World::new());
    relay.adopt(&mut world);
    (relay, world)
}

fn call(world: &World, operation: &str) -> Value {
    Socket::open(world).call(json!({"t": operation}))
}

fn begin(world: &World) -> String {
    call(world, "remote_login")["user_code"].as_str().unwrap().into()
}

#[test]
fn a_sign_in_waits_for_its_code_and_is_kept_privately_until_logout() {
    let (relay, world) = signed_out();
    let code = begin(&world);
    wait_until("two polls", || relay.github.times_asked(POLL).len() >= 2);
    let waiting = call(&world, "remote_status");
    assert_eq!((&waiting["sign_in"]["user_code"], &waiting["login"]), (&json!(code), &Value::Null));
    relay.github.enter_code(&code, "alice");
    let remote = world.await_remote(|remote| remote["login"] == "alice");
    assert_eq!((&remote["phase"], &remote["sign_in"]), (&json!("off"), &Value::Null));
    assert_eq!(relay.github.records().devices[&code].interval, Duration::from_secs(1));

    let token = relay.github.records().tokens.keys().next().unwrap().clone();
    let kept: Value = serde_json::from_str(&world.read(FILE)).unwrap();
    assert_eq!(kept, json!({"token": token, "login": "alice", "id": GitHub::uid("alice")}));
    let mode = |path| world.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(FILE), mode(".canopy/remote")), (0o600, 0o700));

    world.canopy(&["daemon", "restart"]).ok();
    assert_eq!(call(&world, "remote_status")["uid"], GitHub::uid("alice"));
    for _ in 0..2 {
        assert_eq!(call(&world, "remote_logout")["t"], "ok");
    }
    assert!(call(&world, "remote_status")["login"].is_null() && !world.path(FILE).exists());
}

#[test]
fn slow_down_is_heeded_with_the_interval_that_it_names() {
    let (relay, world) = signed_out();
    let code = begin(&world);
    let interval = || relay.github.records().devices[&code].interval.as_secs();
    // Five more are added to this, which is one more than Canopy would come to by itself.
    relay.github.records().devices.get_mut(&code).unwrap().interval = Duration::from_secs(2);
    wait_until("a poll that is too soon", || interval() == 7);
    relay.github.enter_code(&code, "alice");
    world.await_remote(|remote| remote["login"] == "alice");
    assert_eq!(interval(), 7);
}

#[test]
fn an_outage_is_waited_out_but_an_expired_or_denied_code_ends_it() {
    let (relay, world) = signed_out();
    for (error, said) in [
        ("expired_token", "the code expired"),
        ("access_denied", "was denied"),
        ("unverified_user_email", "verify your primary email"),
    ] {
        let code = begin(&world);
        relay.github.records().is_down = true;
        let before = relay.github.times_asked(POLL).len();
        wait_until("a poll", || relay.github.times_asked(POLL).len() > before);
        relay.github.records().devices.get_mut(&code).unwrap().outcome = Err(error);
        relay.github.records().is_down = false;
        let remote = world.await_remote(|remote| remote["sign_in"].is_null());
        assert!(remote["sign_in_error"].as_str().unwrap().contains(said), "{remote}");
    }
    assert!(!world.path(FILE).exists());
}

#[test]
fn a_code_is_void_after_a_logout_or_another_login() {
    let (relay, world) = signed_out();
    let first = begin(&world);
    call(&world, "remote_logout");
    let (second, third) = (begin(&world), begin(&world));
    relay.github.enter_code(&first, "bob");
    relay.github.enter_code(&second, "carol");
    relay.github.enter_code(&third, "alice");
    world.await_remote(|remote| remote["login"] == "alice");
    assert_eq!(relay.github.records().tokens.len(), 1);
}

#[test]
fn a_missing_or_wrong_client_id_and_a_damaged_file_are_named() {
    let (relay, world) = signed_out();
    let refusal = || call(&world, "remote_login")["message"].as_str().unwrap().to_owned();
    relay.github.records().has_no_device_flow = true;
    assert!(refusal().starts_with("the OAuth app has no device flow"));
    relay.github.records().asked.clear();
    world.canopy(&["config", "reset", "remote.github_client_id"]).ok();
    assert!(refusal().starts_with("remote.github_client_id is not set in"));
    assert!(relay.github.records().asked.is_empty());
    set(&world, "github_client_id", "mistyped");
    assert_eq!(refusal(), "GitHub knows no such OAuth app; check remote.github_client_id");

    world.write(FILE, r#"{"id": "gho_misplaced"}"#);
    world.canopy(&["daemon", "restart"]).ok();
    let error = call(&world, "remote_status")["sign_in_error"].take();
    assert_eq!(error, "remote/github.json cannot be read; run canopy remote login");
}

#[test]
fn a_guests_login_is_looked_up_as_one_name() {
    let relay = Relay::start(&[]);
    let world = relay.host("alice");
    let invite = |login| Socket::open(&world).call(json!({"t": "remote_invite", "login": login}));
    assert_eq!(invite("Bob")["t"], "invitation");
    assert_eq!(invite("nobody")["message"], "GitHub has no user \"nobody\"; check the login");
    let asked = relay.github.records().asked.len();
    assert_eq!(invite("../user")["t"], "error");
    assert_eq!(relay.github.records().asked.len(), asked);
}
