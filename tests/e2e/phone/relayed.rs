//! Through `canopy relay`, with its sign-in, its guests and coturn.

use serde_json::json;

use super::{
    Phone, allow_a_call, furnish, pairing_link, revoke, scan, type_into_the_shell,
    upload_and_download,
};
use crate::support::{Relay, Socket};

const ENDS_OF_THE_PATH: &str = "chosenPath().then((path) => path.ends)";

fn sign_in<'a>(phone: &'a mut Phone, login: &str) -> &'a mut Phone {
    phone.tap("Sign in with GitHub").tap(login)
}

#[test]
#[ignore = "needs Chromium and coturn"]
fn a_phone_does_all_of_it_with_only_coturn_as_a_path() {
    let relay = Relay::with_coturn();
    let world = relay.host("alice");
    furnish(&world);
    let mut phone = Phone::new(&world);
    sign_in(phone.open(&scan(&world, false)), "alice").see("Nothing needs you");
    assert_eq!(phone.evaluate(ENDS_OF_THE_PATH), json!(["relay", "relay"]));

    type_into_the_shell(&world, &mut phone);
    allow_a_call(&world, &mut phone);
    upload_and_download(&world, &mut phone);
    revoke(&world, &mut phone);
}

#[test]
#[ignore = "needs Chromium and coturn"]
fn an_invited_guest_has_only_what_its_grant_allows_and_survives_a_reload() {
    let relay = Relay::with_coturn();
    let world = relay.host("alice");
    furnish(&world);
    let trust = ["remote", "trust", "add", "bob", "--session", "shell"];
    world.canopy(&trust).ok();
    let invitation = Socket::open(&world).call(json!({"t": "remote_invite", "login": "bob"}));
    let link = invitation["link"].as_str().unwrap();
    let (page, key) = (link.split_once('#').unwrap().0, link.split_once("key=").unwrap().1);

    let mut phone = Phone::new(&world);
    phone.open(link).see("Sign in to go on").evaluate("localStorage.meddling = 'key'");
    assert_eq!(phone.evaluate("location.href"), page);
    sign_in(&mut phone, "bob").see("That was not your host");
    phone.evaluate("delete localStorage.meddling");
    phone.tap("Try again").see("shell");
    assert_eq!(phone.evaluate(ENDS_OF_THE_PATH), json!(["relay", "relay"]));
    let shown = phone.text();
    for hidden in ["helper", "Inbox", "Graphs", "New session"] {
        assert!(!shown.contains(hidden), "{hidden} in:\n{shown}");
    }
    assert!(!phone.act(json!(["sent"])).as_str().unwrap().contains(key));

    world.canopy(&["session", "send", "shell", "seen-by-bob"]).ok();
    phone.tap("shell").reload().see("seen-by-bob").see("but not type in it");
    phone.until("!document.querySelector('textarea, input')");
    let mut ask_anyway = |frame: serde_json::Value| {
        phone.evaluate(&format!(
            "new Promise((resolve) => {{
                const {{ channel }} = peers.at(-1);
                channel.addEventListener('message', ({{ data }}) => {{
                    if (JSON.parse(data).req === 'x') resolve(JSON.parse(data).code);
                }});
                channel.send(JSON.stringify({{ ...{frame}, req: 'x' }}));
            }})"
        ))
    };
    let id = |name| world.item(name)["id"].take();
    let keys = json!({"t": "keys", "id": id("shell"), "inputs": [{"text": "sneaked"}]});
    assert_eq!(ask_anyway(keys), "forbidden");
    assert_eq!(ask_anyway(json!({"t": "attach", "id": id("helper")})), "not_found");

    world.canopy(&[&trust[..], &["--level", "type"]].concat()).ok();
    phone.send("; echo typed $((6 * 7))").see("typed 42");
    assert!(!world.await_text("shell", "typed 42").contains("sneaked"));
    world.canopy(&["remote", "trust", "remove", "bob"]).ok();
    phone.see("The host does not let you in").miss("typed 42");
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_pairs_with_two_hosts_of_one_account_and_switches_between_them() {
    let relay = Relay::start(&[]);
    let hosts = ["desk", "server"].map(|label| {
        let world = relay.host("alice");
        world.canopy(&["config", "set", "remote.host_label", label]).ok();
        world.session(&format!("on-{label}"), "cat");
        world
    });
    let mut phone = Phone::new(&hosts[0]);
    sign_in(phone.open(&pairing_link(&hosts[0])), "alice").see("Which host?").tap("desk");
    phone.tap("Sessions").see("on-desk").open(&pairing_link(&hosts[1])).see("Which host?");
    phone.tap("server").tap("Sessions").see("on-server");
    phone.tap("Host").tap("desk").see("Nothing needs you").tap("Sessions").see("on-desk");

    phone.tap("Host").tap("Forget this host").tap("Forget").see("Nothing needs you");
    phone.tap("Sessions").see("on-server").tap("Host").tap("Sign out").see("Sign in to go on");
}
