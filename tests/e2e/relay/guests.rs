use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Host, closed, device, fault};
use crate::support::{GitHub, Relay, Signalling};

const CODE: &str = "CNR-7K3Q-HM9P-2XAB-CDEF";

fn invite(login: &str, seconds_left: i64) -> Value {
    let expires = jiff::Timestamp::now().as_second() + seconds_left;
    let code_hash = hex::encode(Sha256::digest(CODE));
    json!({"code_hash": code_hash, "uid": GitHub::uid(login), "expires": expires})
}

impl Host {
    /// Gives what came meanwhile.
    pub fn allow(&mut self, logins: &[&str], invites: &[Value]) -> Vec<Value> {
        let uids: Vec<_> = logins.iter().map(|login| GitHub::uid(login)).collect();
        self.send("room", json!({"t": "guest_allow", "uids": uids, "invites": invites}));
        self.drain()
    }
}

/// At Alice's room.
fn knock(relay: &Relay, login: &str, code: Option<&str>) -> Result<Signalling, String> {
    let invite = code.map(|code| format!("&invite={code}")).unwrap_or_default();
    let query = format!("?guest_of={}{invite}", GitHub::uid("alice"));
    Signalling::open(&relay.url, &relay.cookie(login), &query)
}

#[test]
fn the_door_opens_to_a_live_invite_of_ones_own_or_to_a_listed_guest() {
    let relay = Relay::start(&[]);
    let refusal = |login, code| knock(&relay, login, code).err().unwrap();
    assert_eq!(refusal("bob", Some(CODE)), "403 bad_invite");
    let mut host = Host::join(&relay, "alice", 1);
    assert_eq!(refusal("bob", Some(CODE)), "403 bad_invite");

    host.allow(&["user1"], &[invite("bob", 600), invite("user2", -1)]);
    assert_eq!(refusal("bob", None), "403 bad_invite");
    assert_eq!(refusal("bob", Some("CNR-0000-0000-0000-0000")), "403 bad_invite");
    assert_eq!(refusal("carol", Some(CODE)), "403 bad_invite");
    assert_eq!(refusal("user2", Some(CODE)), "403 bad_invite");
    assert_eq!(refusal("alice", Some(CODE)), "400 bad_guest");
    for query in ["?guest_of=alice", "?guest_of=", "?guest_of=-1", "?invite=CNR"] {
        let refused = Signalling::open(&relay.url, &relay.cookie("bob"), query).err();
        assert_eq!(refused.unwrap(), "400 bad_guest", "{query}");
    }
    let signed_out = Signalling::open(&relay.url, "", "?guest_of=1001");
    assert_eq!(signed_out.err().unwrap(), "401 unauthorized");

    let _bob = knock(&relay, "bob", Some(CODE)).unwrap();
    assert_eq!(refusal("bob", Some(CODE)), "409 guest_duplicate");
    knock(&relay, "user1", None).unwrap();
}

#[test]
fn a_guest_reaches_only_hosts_that_admit_it_and_can_neither_list_nor_pair() {
    let relay = Relay::start(&[]);
    let (mut open, mut private) = (Host::join(&relay, "alice", 1), Host::join(&relay, "alice", 2));
    open.allow(&["bob"], &[]);
    let mut guest = knock(&relay, "bob", None).unwrap();
    let _another = Host::join(&relay, "alice", 3);
    guest.send("relay", json!({"t": "ping"}));
    assert_eq!(guest.next_where(|_| true)["body"]["t"], "pong");

    let frame = |host: &Host, kind| json!({"to": host.address, "body": {"t": kind}});
    assert_eq!(fault(&mut guest, frame(&private, "offer")), "no_target");
    assert_eq!(fault(&mut guest, frame(&open, "pair_init")), "forbidden");
    guest.send(&open.address, json!({"t": "offer"}));
    let heard = open.drain().pop().unwrap();
    assert_eq!((&heard["login"], &heard["uid"]), (&json!("bob"), &json!(GitHub::uid("bob"))));
    assert!(private.drain().iter().all(|frame| frame["from"] == "relay"));
}

#[test]
fn hosts_hear_of_guests_again_after_reconnecting_and_never_of_devices() {
    let relay = Relay::start(&[]);
    let mut host = Host::join(&relay, "alice", 1);
    host.allow(&["bob"], &[]);
    let (_phone, guest) = (device(&relay, "alice"), knock(&relay, "bob", None).unwrap());
    let [arrived, left] = ["device_identity", "device_left"].map(|kind| {
        let (conn, uid) = (&guest.address[2..], GitHub::uid("bob"));
        let body = json!({"t": kind, "conn": conn, "role": "guest", "login": "bob", "uid": uid});
        json!({"from": "relay", "body": body})
    });
    assert_eq!(host.drain(), std::slice::from_ref(&arrived));
    drop(host);
    // A list that never had the guest does not put it out while its own host is away.
    Host::join(&relay, "alice", 2).allow(&[], &[]);
    let mut host = Host::join(&relay, "alice", 1);
    assert_eq!(host.allow(&["bob"], &[]), [arrived]);
    drop(guest);
    assert_eq!(host.next(), left);
}

#[test]
fn a_guest_is_closed_when_no_host_admits_it_any_more() {
    let relay = Relay::start(&[]);
    let (mut first, mut second) = (Host::join(&relay, "alice", 1), Host::join(&relay, "alice", 2));
    first.allow(&[], &[invite("bob", 600)]);
    let mut guest = knock(&relay, "bob", Some(CODE)).unwrap();
    // The invite is spent, and the guest is listed in its place.
    first.allow(&["bob"], &[]);
    second.allow(&["bob"], &[]);
    first.allow(&[], &[]);
    guest.send("relay", json!({"t": "ping"}));
    guest.next("pong");
    second.allow(&[], &[]);
    assert_eq!(closed(&mut guest), "4003 not_invited");
    assert_eq!(knock(&relay, "bob", Some(CODE)).err().unwrap(), "403 bad_invite");
}

#[test]
fn a_room_takes_8_guests_beside_its_devices() {
    let relay = Relay::start(&[]);
    let logins: Vec<_> = (1..=9).map(|number| format!("user{number}")).collect();
    let mut host = Host::join(&relay, "alice", 1);
    host.allow(&logins.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
    let _guests: Vec<_> = logins[..8].iter().map(|it| knock(&relay, it, None).unwrap()).collect();
    assert_eq!(knock(&relay, "user9", None).err().unwrap(), "429 too_many_guests");
    device(&relay, "alice");
}
