//! `canopy remote`

use serde_json::json;

use super::{Browser, Rig};
use crate::support::{Outcome, Scheme, Sshd, Terminal, World};

/// With no relay, and Remote still off.
pub fn on_loopback() -> World {
    let world = World::new();
    world.write(".canopy/config.toml", "remote.listen = '127.0.0.1:0'\n");
    world
}

pub fn remote(world: &World, words: &str) -> Outcome {
    world.canopy(&Vec::from_iter(["remote"].into_iter().chain(words.split(' '))))
}

fn after<'a>(label: &str, text: &'a str) -> &'a str {
    text.lines()
        .find_map(|line| line.strip_prefix(label))
        .unwrap_or_else(|| panic!("{label} in {text}"))
}

#[test]
fn on_reports_the_address_and_off_closes_it() {
    let world = on_loopback();
    assert_eq!(remote(&world, "status").code, 3);
    world.canopy(&["daemon", "start"]).ok();
    let said = remote(&world, "on").ok();
    let url = after("Remote is on, at ", &said);
    let status = remote(&world, "status").ok();
    let facts = ["login: ", "enabled: ", "phase: ", "url: "].map(|label| after(label, &status));
    assert_eq!(facts, ["not signed in", "true", "online", url]);
    let place = url.trim_start_matches("https://");
    std::net::TcpStream::connect(place).unwrap();

    assert_eq!(remote(&world, "off").ok(), "Remote is off.");
    assert_eq!(remote(&world, "status --json").json()["phase"], "off");
    assert!(remote(&world, "pair").refused().contains("`canopy remote on`"));
}

#[test]
fn on_fails_with_the_cause_or_names_the_next_step() {
    let (world, taken) = (on_loopback(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let place = taken.local_addr().unwrap().to_string();
    world.canopy(&["config", "set", "remote.listen", &place]).ok();
    let cause = format!("port {} is taken", taken.local_addr().unwrap().port());
    assert!(remote(&world, "on").refused().contains(&cause));
    assert!(after("last_error: ", &remote(&world, "status").ok()).contains(&cause));

    remote(&world, "off").ok();
    world.canopy(&["config", "set", "remote.relay_url", &format!("http://{place}")]).ok();
    assert!(remote(&world, "on").ok().contains("`canopy remote login`"));
    assert!(remote(&world, "login").refused().contains("remote.github_client_id"));
}

#[test]
fn pair_prints_a_code_that_scans_on_either_background() {
    let mut world = on_loopback();
    world.canopy(&["daemon", "start"]).ok();
    remote(&world, "on").ok();
    let Outcome { stdout, stderr, .. } = remote(&world, "pair");
    let code = after("Pairing code: ", &stdout);
    assert!(after("Link: ", &stdout).ends_with(&format!("/pair#{code}")));
    assert!(after("Expires: ", &stdout).ends_with(" UTC") && !stdout.contains('\x1b'));
    let status = remote(&world, "status --json").json();
    assert!(stderr.contains(status["fingerprint"].as_str().unwrap()));
    assert!(!status.to_string().contains(code));

    let scans = |world: &World, flags: &[&str], schemes: &[Scheme]| {
        let command = world.command(&[&["remote", "pair"], flags].concat());
        let mut terminal = Terminal::open(command, 80, 40);
        assert_eq!(terminal.wait_for_exit(), 0);
        let link = after("Link: ", &terminal.text()).trim().to_owned();
        schemes.iter().for_each(|&scheme| assert_eq!(terminal.scan(scheme), link));
    };
    scans(&world, &[], &[Scheme::Dark, Scheme::Light]);
    world.env.insert("NO_COLOR".into(), "1".into());
    scans(&world, &[], &[Scheme::Dark]);
    scans(&world, &["--light"], &[Scheme::Light]);
}

#[test]
fn devices_are_listed_disconnected_and_revoked() {
    let mut rig = Rig::new();
    assert_eq!(remote(&rig.world, "devices").ok(), "no paired devices");
    assert_eq!(remote(&rig.world, "devices --json").json(), json!([]));
    let (mut browser, printed) = (Browser::new(), remote(&rig.world, "pair").ok());
    assert_eq!(browser.pair(&mut rig, after("Pairing code: ", &printed)), "pair_ok");
    let (id, mut phone) = (&browser.id, browser.connect(&mut rig));
    rig.await_connected(1);
    assert!(after(id, &remote(&rig.world, "devices").ok()).ends_with("UTC  yes"));

    assert_eq!(remote(&rig.world, &format!("disconnect {id}")).ok(), format!("disconnected {id}"));
    phone.await_close();
    assert_eq!(remote(&rig.world, "devices --json").json()[0]["id"], **id);
    assert_eq!(remote(&rig.world, &format!("revoke {id}")).ok(), format!("revoked {id}"));
    for verb in ["revoke", "disconnect"] {
        let refusal = remote(&rig.world, &format!("{verb} {id}")).refused();
        assert_eq!(refusal, format!("no paired device with id {id}"));
    }
}

#[test]
fn guests_are_trusted_and_invited() {
    let Rig { world, host_id, .. } = &Rig::new();
    let ids = ["api", "web"].map(|name| world.session(name, "cat"));
    assert_eq!(remote(world, "trust").ok(), "no trusted guests");
    for misuse in ["", " --all --session api", " --all --level root"] {
        assert_eq!(remote(world, &format!("trust add ada{misuse}")).code, 2);
    }
    assert!(remote(world, "trust add ada --session gone").refused().contains("gone"));
    let said =
        remote(world, "trust add Ada --session api --session web --level type --upload").ok();
    assert!(
        said.starts_with("ada may type in ") && said.ends_with(", and upload files to agents"),
        "{said}"
    );
    let granted = remote(world, "trust list --json").json()[0]["sessions"].to_string();
    assert!(ids.iter().all(|id| granted.contains(id)));
    assert_eq!(remote(world, "trust add ada --all").ok(), "ada may view all sessions");

    assert_eq!(remote(world, "invites").ok(), "no invites");
    assert!(remote(world, "invite ada --days 0").refused().contains("from 1 to"));
    let Outcome { stdout, stderr, .. } = remote(world, "invite bob --days 2");
    let code = after("Invite code for bob: ", &stdout);
    assert!(after("Guest link: ", &stdout).contains(&format!("/g/1/{host_id}#invite={code}&key=")));
    assert!(stderr.contains("trust"), "{stderr}");
    assert!(after("bob", &remote(world, "invites").ok()).ends_with("UTC  live"));
    remote(world, &format!("uninvite {code}")).ok();
    assert_eq!(remote(world, "uninvite bob").refused(), "no live invite for bob");
    assert_eq!(remote(world, "trust remove ada").ok(), "untrusted ada");
    assert_eq!(remote(world, "trust --json").json(), json!([]));

    let relay = remote(world, "status --json").json()["relay_url"].take();
    let with_password = relay.as_str().unwrap().replace("//", "//me:hunter2@");
    world.canopy(&["config", "set", "remote.relay_url", &with_password]).ok();
    assert!(!remote(world, "invite bob").ok().contains("hunter2"));
}

#[test]
#[ignore = "needs sshd"]
fn a_server_is_switched_on_and_paired_from_here() {
    let near = World::new();
    let far = Sshd::start(&near, "box", "");
    far.world.write(".canopy/config.toml", "remote.listen = '127.0.0.1:0'\n");
    near.canopy(&["--host", "box", "daemon", "start"]).ok();
    let said = near.canopy(&["--host", "box", "remote", "on"]).ok();
    assert!(said.contains("`canopy --host box remote pair`"), "{said}");
    let mut terminal = Terminal::open(near.command(&["--host", "box", "remote", "pair"]), 80, 40);
    let url = after("Remote is on, at ", &said);
    assert!(terminal.scan(Scheme::Light).starts_with(url));
    assert_eq!(after("url: ", &remote(&far.world, "status").ok()), url);
}
