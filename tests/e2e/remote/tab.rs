//! The Remote tab, in a real terminal.

use serde_json::{Value, json};

use super::commands::on_loopback;
use super::{Browser, Rig};
use crate::support::{Scheme, Socket, Terminal, World, wait_until};

const WHITE_BACKGROUND: &str = "\x1b]11;rgb:ffff/ffff/ffff\x1b\\";

pub fn open(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world.command(&[]), 80, 24);
    terminal.wait_for("Start an agent");
    terminal.send("\x1bOP5");
    terminal.wait_for("on/off");
    terminal
}

fn waiting_link(world: &World) -> Value {
    Socket::open(world).call(json!({"t": "remote_status"}))["pairing"]["link"].take()
}

/// A host name that makes the link 106 characters long, with `extra` more.
fn long_address(extra: usize) -> String {
    format!("{}.{}.example", "a".repeat(40), "b".repeat(26 + extra))
}

#[test]
fn one_key_switches_remote_on_and_shows_a_code_which_escape_withdraws() {
    let world = on_loopback();
    let mut terminal = open(&world);
    terminal.wait_for("○ Off");
    terminal.send("p");
    assert_eq!(
        waiting_link_once_scanned(&world, &mut terminal, Scheme::Dark)[..18],
        *"https://127.0.0.1:"
    );
    let fingerprint = world.canopy(&["remote", "status", "--json"]).json()["fingerprint"].take();
    terminal.wait_for(&fingerprint.as_str().unwrap()[..24]);
    terminal.wait_for(" 9:5");

    terminal.send("\x1b");
    wait_until("the code is withdrawn", || waiting_link(&world).is_null());
    terminal.wait_for("● Online  https://127.0.0.1:");
    terminal.send("o");
    terminal.wait_for("○ Off");
    assert_eq!(world.canopy(&["config", "get", "remote.enabled"]).ok(), "false");
}

#[track_caller]
fn waiting_link_once_scanned(world: &World, terminal: &mut Terminal, scheme: Scheme) -> String {
    let scanned = terminal.scan(scheme);
    assert_eq!(waiting_link(world), scanned);
    scanned
}

#[test]
fn the_longest_link_scans_at_80x24_in_every_theme_on_either_background() {
    let world = on_loopback();
    world.canopy(&["config", "set", "remote.address", &long_address(0)]).ok();
    for theme in ["default", "light", "terminal", "contrast"] {
        world.canopy(&["config", "set", "tui.theme", theme]).ok();
        let mut terminal = open(&world);
        terminal.send("p");
        for scheme in [Scheme::Dark, Scheme::Light] {
            assert_eq!(waiting_link_once_scanned(&world, &mut terminal, scheme).len(), 106);
        }
    }
}

#[test]
fn without_colour_the_code_is_drawn_for_the_terminals_background() {
    let mut world = on_loopback();
    world.env.insert("NO_COLOR".into(), "1".into());
    let mut terminal = open(&world);
    terminal.send("p");
    waiting_link_once_scanned(&world, &mut terminal, Scheme::Dark);
    terminal.send(WHITE_BACKGROUND);
    waiting_link_once_scanned(&world, &mut terminal, Scheme::Light);
    terminal.send("i");
    waiting_link_once_scanned(&world, &mut terminal, Scheme::Dark);
    assert!(!String::from_utf8_lossy(&terminal.received).contains("8;5;"));
}

#[test]
fn a_link_that_does_not_fit_is_shown_as_text_until_the_terminal_grows() {
    let world = on_loopback();
    world.canopy(&["config", "set", "remote.address", &long_address(1)]).ok();
    let mut terminal = open(&world);
    terminal.send("p");
    terminal.wait_for("too small for the QR code");
    let link = waiting_link(&world).as_str().unwrap().to_owned();
    terminal.wait("the whole link", |text| text.replace([' ', '│', '\n'], "").contains(&link));
    terminal.send("y");
    terminal.await_clipboard(&link);
    terminal.resize(100, 30);
    assert_eq!(terminal.scan(Scheme::Dark), link);
}

#[test]
fn a_scanned_device_pairs_connects_and_is_disconnected_and_revoked() {
    let mut rig = Rig::new();
    let mut terminal = open(&rig.world);
    terminal.wait_for("● Online");
    terminal.send("p");
    let (mut browser, link) = (Browser::new(), terminal.scan(Scheme::Dark));
    assert_eq!(browser.pair(&mut rig, link.rsplit_once('#').unwrap().1), "pair_ok");
    assert!(!terminal.wait_for("Paired with").contains('▀'));

    let mut phone = browser.connect(&mut rig);
    terminal.wait_for("⇄ 1");
    terminal.send("d");
    assert_eq!(phone.await_close()["t"], "stopping");
    terminal.wait("no device in the top bar", |text| !text.contains('⇄'));

    let mut phone = browser.connect(&mut rig);
    terminal.send("x");
    terminal.wait_for(&browser.id);
    terminal.send("y");
    assert_eq!(phone.await_close()["code"], "revoked");
    terminal.wait_for("Canopy in your pocket");
}

#[test]
fn a_guest_is_trusted_paired_invited_and_dropped() {
    let mut rig = Rig::new();
    let ids = ["api", "web"].map(|name| rig.world.session(name, "cat"));
    let mut terminal = Terminal::open(rig.world.command(&[]), 80, 24);
    terminal.wait_for("f1 hub");
    terminal.send("\x02:remote\r");
    terminal.wait_for("● Online");
    terminal.send("tno one\t\t \t\t\t \r");
    terminal.wait_for("is not a login");
    terminal.send("\t\x15Ada\r");
    terminal.wait_for("views, uploads · web");
    let grant = json!({"login": "ada", "all_sessions": false, "sessions": [ids[1]], "level": "view", "upload": true});
    assert_eq!(rig.status()["grants"], json!([grant]));

    terminal.send("g");
    let (mut browser, link) = (Browser::new(), terminal.scan(Scheme::Dark));
    browser.signed_in_as = ("ada", 2);
    assert_eq!(browser.pair(&mut rig, link.rsplit_once('#').unwrap().1), "pair_ok");
    terminal.wait_for("guest ada");

    terminal.send("i\r");
    terminal.wait_for("#invite=CNR-");
    terminal.send("\x1b");
    assert!(!terminal.wait("the link to go", |text| !text.contains("Invite for")).contains("CNR-"));
    terminal.wait_for("live until");
    terminal.send("jjxy");
    wait_until("no live invite", || !rig.status()["invites"].to_string().contains("live"));
    terminal.send("kkjxy");
    wait_until("no grant", || rig.status()["grants"] == json!([]));
}

#[test]
fn a_code_on_screen_outlives_the_daemon() {
    let mut rig = Rig::new();
    let mut terminal = open(&rig.world);
    terminal.wait_for("● Online");
    terminal.send("p");
    let link = terminal.scan(Scheme::Dark);
    rig.restart();
    assert_eq!(Browser::new().pair(&mut rig, link.rsplit_once('#').unwrap().1), "pair_ok");
    terminal.wait("the device in place of the code", |text| {
        text.contains("yours") && !text.contains('▀')
    });
}
