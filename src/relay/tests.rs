//! The rules of a room that need a clock or a reader that stalls.

use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::mpsc::UnboundedReceiver;

use super::guests::{Claim, GuestList};
use super::limits::{DEVICES, HOST_FRAMES, PLACE_HELD_FOR};
use super::member::{Close, Member, Outgoing, Queued, Role};
use super::refusal::Refusal;
use super::room::Room;

type Queue = UnboundedReceiver<Queued>;

fn enter(room: &mut Room, address: &str, role: Role, at: Instant) -> Result<Queue, Refusal> {
    let (mut member, queue) = Member::new(1, address.into(), role, None);
    member.joined = at;
    room.enter(member).map(|()| queue)
}

fn with_host(now: Instant) -> (Room, Queue) {
    let guests = GuestList::read(json!({"t": "guest_allow", "uids": [2], "invites": []})).unwrap();
    let mut room = Room::default();
    let queue = enter(&mut room, "h:1", Role::Host { label: "desk".into(), guests }, now);
    (room, queue.unwrap())
}

/// Empties the queue, and gives its last frame or close reason.
fn last(queue: &mut Queue) -> String {
    match std::iter::from_fn(|| queue.try_recv().ok()).last() {
        Some((Outgoing::Frame(frame), _)) => frame,
        Some((Outgoing::Close(Close { reason, .. }), _)) => reason.into(),
        None => String::new(),
    }
}

#[test]
fn a_browser_that_has_had_its_time_gives_way_to_one_that_finds_no_place() {
    let now = Instant::now();
    let (soon, later) = (now + PLACE_HELD_FOR - Duration::from_secs(1), now + PLACE_HELD_FOR);
    let (mut room, _host) = with_host(now);
    let mut device = |at| enter(&mut room, "d:1", Role::Device, at);
    let mut oldest = device(now).unwrap();
    let _others: Vec<_> = (1..DEVICES).map(|_| device(soon).unwrap()).collect();
    assert_eq!(device(soon).err(), Some(Refusal::TooManyDevices));
    assert!(device(later).is_ok());
    assert_eq!(last(&mut oldest), "replaced");
    assert_eq!(device(later).err(), Some(Refusal::TooManyDevices));

    let role = || Role::Guest { claim: Claim::new(2, None), vouched_by: String::new() };
    let mut first = enter(&mut room, "d:2", role(), now).unwrap();
    assert_eq!(enter(&mut room, "d:3", role(), soon).err(), Some(Refusal::GuestDuplicate));
    assert!(enter(&mut room, "d:3", role(), later).is_ok());
    assert_eq!(last(&mut first), "replaced");
}

#[test]
fn little_waits_for_a_member_that_does_not_read_and_the_sender_is_told() {
    let now = Instant::now();
    let (mut room, mut host) = with_host(now);
    let mut phone = enter(&mut room, "d:1", Role::Device, now).unwrap();
    let frame = json!({"to": "h:1", "body": {"t": "x".repeat(60_000)}}).to_string();
    (0..10).for_each(|_| room.hear(1, frame.as_bytes(), now));
    assert_eq!(host.len(), 4);
    assert!(last(&mut phone).contains("rate_limited"));
    last(&mut host);
    room.hear(1, frame.as_bytes(), now);
    assert_eq!((host.len(), phone.len()), (1, 0));
}

#[test]
fn browsers_cannot_get_a_host_closed_by_making_it_answer() {
    let now = Instant::now();
    let (mut room, mut host) = with_host(now);
    for _ in 0..2 * HOST_FRAMES.most {
        let mut phone = enter(&mut room, "d:1", Role::Device, now).unwrap();
        room.hear(1, br#"{"to": "h:1", "body": {"t": "offer"}}"#, now);
        last(&mut host);
        room.hear(0, br#"{"to": "d:1", "body": {"t": "connect_fail"}}"#, now);
        assert!(last(&mut phone).contains("connect_fail"));
        room.remove(1, None);
    }
}
