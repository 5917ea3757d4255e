//! The Remote view, and its tab in the hub.

use canopy_protocol::remote::*;
use canopy_protocol::settings::SetSetting;
use canopy_protocol::{Done, Error, Event as Pushed};

use super::fixtures::{self, after, busy_day};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Event;

const IN_THE_HUB: &str = "\x1bOP5";
const IN_A_PANE: &str = "\x02P";
const ESC: &str = "\x1b";

fn online() -> Remote {
    let fingerprint = Vec::from_iter((0..32).map(|byte| format!("{:02X}", byte * 7))).join(":");
    let (url, fingerprint) = (Some("https://192.168.1.20:7756".into()), Some(fingerprint));
    let link = Link { phase: Phase::Online, url, fingerprint, ..Link::default() };
    Remote { enabled: true, link, ..Remote::default() }
}

fn on_a_relay(phase: Phase, login: Option<&str>) -> Remote {
    let relay_url = "https://relay.example.org".to_owned();
    let link = Link {
        phase,
        url: Some(relay_url.clone()),
        login: login.map(Into::into),
        ..Link::default()
    };
    Remote { enabled: true, relay_url, link, ..Remote::default() }
}

fn device(id: &str, label: &str, login: Option<&str>, connected: bool) -> Device {
    let (id, label, login) = (id.into(), label.into(), login.map(Into::into));
    Device { id, label, login, paired_at: after(-90_000), last_seen: Some(after(-600)), connected }
}

fn in_use() -> Remote {
    let sessions = busy_day(80, 24).sessions.into_iter().take(2).map(|it| it.id).collect();
    let invite = |login: &str, state, seconds| Invite {
        login: login.into(),
        expires_at: after(seconds),
        state,
    };
    Remote {
        devices: vec![
            device("d1", "Pixel 8", None, true),
            device("d2", "iPad", None, false),
            device(
                "d3",
                "\x1b[2J\u{202e}a label far too long for 模块组织 its column",
                Some("ada"),
                true,
            ),
        ],
        grants: vec![Trust {
            login: "ada".into(),
            sessions,
            level: Level::Type,
            upload: true,
            ..Trust::default()
        }],
        invites: vec![
            invite("ada", InviteState::Used, 500),
            invite("bob", InviteState::Live, 90_000),
        ],
        ..on_a_relay(Phase::Online, Some("octocat"))
    }
}

fn code(url: &str) -> Pairing {
    let link = format!("{url}/pair#7K3QH-M9P2X");
    Pairing { code: "7K3QH-M9P2X".into(), link, login: None, expires_at: after(600) }
}

fn with(remote: Remote, cols: u16, rows: u16, keys: &str) -> Rig {
    let (mut rig, url) = (busy_day(cols, rows), remote.link.url.clone());
    rig.on(move |_: GetRemote| Ok(remote.clone()));
    rig.on(move |Pair { login }| {
        Ok(Pairing { login, ..code(url.as_deref().unwrap_or("https://a")) })
    });
    rig.on(|grant: Trust| Ok(grant));
    rig.on(|_: SetSetting| Ok(fixtures::settings().remove(0)));
    rig.on(|InviteGuest { login, .. }| {
        let link = "https://relay.example.org/g/1001/76805a63a6980c18#invite=CNR-7K3Q-HM9P-2XAB-CDEF&key=0123456789ABCDEFGHJKMNPQRS";
        let notes = vec![format!("{login} holds no grant yet")];
        Ok(Invitation { login, link: link.into(), expires_at: after(604_800), notes, ..Default::default() })
    });
    rig.state.host.hello.features.push("remote".into());
    rig.handle(Event::Resized(rig.state.size));
    pressing(rig, keys)
}

fn tell(rig: &mut Rig, remote: Remote) {
    rig.push(Pushed::RemoteChanged(remote.into()));
}

fn signing_in() -> Remote {
    let mut remote = on_a_relay(Phase::SignedOut, None);
    let (user_code, verification_uri) =
        ("WDJB-MJHT".into(), "https://github.com/login/device".into());
    remote.link.sign_in = Some(SignIn { user_code, verification_uri, ..SignIn::default() });
    remote
}

fn failing() -> Remote {
    let mut remote = online();
    remote.link.phase = Phase::Retrying;
    remote.link.last_error = Some("cannot listen on 0.0.0.0:7756: address in use".into());
    remote
}

fn far_away(cols: u16, rows: u16) -> Rig {
    let mut remote = on_a_relay(Phase::Online, Some("octocat"));
    remote.link.url = Some(format!("https://{}example.org", "relay.".repeat(15)));
    with(remote, cols, rows, "\x02Pp")
}

const SCENES: &[(&str, Scene)] = &[
    ("remote_off", |cols, rows| with(Remote::default(), cols, rows, IN_THE_HUB)),
    ("remote_in_use", |cols, rows| with(in_use(), cols, rows, IN_A_PANE)),
    ("remote_in_the_hub", |cols, rows| with(in_use(), cols, rows, "\x1bOP5jjj")),
    ("remote_pairing", |cols, rows| with(online(), cols, rows, "\x1bOP5p")),
    ("remote_pairing_long_link", far_away),
    ("remote_pairing_waits", |cols, rows| with(failing(), cols, rows, "\x02Pp")),
    ("remote_signing_in", |cols, rows| with(signing_in(), cols, rows, IN_THE_HUB)),
    ("remote_trust", |cols, rows| with(in_use(), cols, rows, "\x02Pjjj\r")),
    ("remote_invitation", |cols, rows| with(in_use(), cols, rows, "\x02Pieve\r")),
];

#[test]
fn remote_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(&SCENES[..4]);
}

#[test]
fn pairing_switches_remote_on_and_asks_for_a_code_once_it_is_online() {
    let mut rig = with(Remote::default(), 80, 24, "\x1bOP5p");
    let switch = SetSetting { key: "remote.enabled".into(), value: "true".into() };
    assert_eq!((rig.requests(), rig.requests::<Pair>()), (vec![switch], vec![]));
    tell(&mut rig, online());
    tell(&mut rig, online());
    assert_eq!(rig.requests::<Pair>().len(), 1);
    rig.find("7K3QH-M9P2X");

    tell(&mut rig, Remote { devices: vec![device("d9", "Pixel\x07 8", None, true)], ..online() });
    assert!(rig.says("Paired with Pixel 8.") && rig.says("⇄ 1") && !rig.says("7K3QH"));
    assert_eq!(rig.requests::<CancelPairing>(), []);
}

#[test]
fn the_countdown_ticks_only_while_it_is_shown_and_cancelling_withdraws_the_code() {
    let mut rig = with(online(), 80, 24, IN_A_PANE);
    let idle = rig.state.next_due();
    rig.press("p");
    rig.find("10:00 left");
    assert_eq!(rig.state.next_due(), Some(after(1)));
    rig.wait(61_500);
    rig.find("8:59 left");
    assert_eq!(rig.state.next_due(), Some(after(62)));
    rig.press(ESC);
    assert_eq!(rig.requests::<CancelPairing>().len(), 1);
    assert!(rig.state.next_due().is_none_or(|due| Some(due) == idle));
}

#[test]
fn a_code_that_has_expired_or_been_replaced_says_so_and_is_not_withdrawn() {
    let mut rig = with(online(), 80, 24, "\x02Pp");
    tell(&mut rig, Remote { pairing: Some(code("https://a")), ..online() });
    let another = Pairing { code: "00000-00000".into(), ..code("https://a") };
    tell(&mut rig, Remote { pairing: Some(another), ..online() });
    assert!(rig.says("The code no longer works"));
    rig.press("p");
    rig.wait(600_000);
    assert!(rig.says("The code has expired"));
    rig.press(ESC);
    assert_eq!((rig.requests::<Pair>().len(), rig.requests::<CancelPairing>().len()), (2, 0));
}

#[test]
fn a_refused_code_closes_the_dialog_and_a_late_one_is_withdrawn() {
    let mut rig = with(online(), 80, 24, IN_A_PANE);
    rig.on(|_: Pair| Err(Error::busy("the disk is full")));
    rig.press("p");
    assert!(rig.says("the disk is full") && rig.state.dialogs.is_empty());

    rig.unanswered = Some(Vec::new());
    rig.press("p");
    rig.press(ESC);
    let purpose = rig.unanswered.take().unwrap().remove(0);
    let late = canopy_protocol::frame::fields_of(&code("https://a")).unwrap();
    rig.handle(Event::Replied(purpose, Ok(late)));
    assert_eq!(rig.requests::<CancelPairing>().len(), 1);
}

#[test]
fn revoking_is_confirmed_and_stays_with_the_device_that_was_selected() {
    let mut rig = with(in_use(), 80, 24, IN_THE_HUB);
    rig.on(|_: Revoke| Ok(Done {}));
    rig.click("iPad");
    rig.press("d");
    assert!(rig.says("Select a connected device first."));
    let mut remote = in_use();
    remote.devices.remove(0);
    tell(&mut rig, remote);
    rig.press("xn");
    assert_eq!(rig.requests::<Revoke>(), []);
    rig.press("xyjd");
    assert_eq!(rig.requests::<Revoke>(), [Revoke { device_id: "d2".into() }]);
    assert_eq!(rig.requests::<Disconnect>(), [Disconnect { device_id: "d3".into() }]);
}

#[test]
fn a_grant_needs_a_session_and_names_it_by_id() {
    let mut rig = with(online(), 80, 24, "\x1bOP5tada\r");
    assert!(rig.says("Say yes to a session"));
    rig.press("\t \t\t\t\t \r");
    let sessions = vec![rig.state.sessions[1].id.clone()];
    let grant = Trust { login: "ada".into(), sessions, level: Level::Type, ..Trust::default() };
    assert_eq!(rig.requests::<Trust>(), [grant]);
}

#[test]
fn a_guest_is_edited_as_granted_and_paired_under_their_login() {
    let mut rig = with(in_use(), 80, 24, "\x02Pjjje\r");
    assert_eq!(rig.requests::<Trust>(), in_use().grants);
    rig.press("g");
    assert_eq!(rig.requests::<Pair>(), [Pair { login: Some("ada".into()) }]);
}

#[test]
fn a_relay_needs_a_sign_in_before_any_pairing() {
    let mut rig = with(on_a_relay(Phase::SignedOut, None), 80, 24, "\x1bOP5p");
    assert!(rig.says("sign in to GitHub first"));
    rig.click("l sign in to GitHub");
    assert_eq!(rig.requests::<LogIn>().len(), 1);
    tell(&mut rig, signing_in());
    tell(&mut rig, on_a_relay(Phase::Connecting, Some("octocat")));
    assert!(rig.says("Signed in to GitHub as octocat."));
}
