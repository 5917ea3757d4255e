//! One account's hosts, devices and guests: who may enter, and who may say what to whom.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::guests::GuestList;
use super::limits::{self, FRAME_BYTES, Window};
use super::member::{Close, Member, Role};
use super::refusal::Refusal;

/// Room for the sender's address and login, beside a frame of the greatest size.
const ENVELOPE_BYTES: usize = 256;

#[derive(Default)]
pub struct Room {
    /// Oldest first.
    pub members: Vec<Member>,
    pairings: Window,
}

#[derive(Deserialize)]
struct Frame {
    to: String,
    body: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Fault {
    NoTarget,
    TooLarge,
    BadFrame,
    RateLimited,
    Forbidden,
}

impl Room {
    pub fn enter(&mut self, mut member: Member) -> Result<(), Refusal> {
        if let Role::Guest { claim, vouched_by } = &mut member.role {
            let host = self.members.iter().find(|host| host.admits(claim));
            vouched_by.clone_from(&host.ok_or(Refusal::BadInvite)?.address);
        }
        if let Some(place) = self.in_the_way_of(&member)? {
            self.remove(place, Some(Close::REPLACED));
        }
        if member.is_host() {
            self.guests().for_each(|guest| member.tell(&about_guest("device_identity", guest)));
            self.members.push(member);
            self.announce_hosts();
            return Ok(());
        }
        member.tell(&json!({"t": "welcome", "conn": member.id(), "ticket": member.ticket}));
        if member.is_device() {
            member.tell(&self.list_of_hosts());
        } else {
            self.hosts().for_each(|host| host.tell(&about_guest("device_identity", &member)));
        }
        self.members.push(member);
        Ok(())
    }

    /// The place of a member that must go if this one is to enter.
    fn in_the_way_of(&self, new: &Member) -> Result<Option<usize>, Refusal> {
        let first = |fits: &dyn Fn(&Member) -> bool| self.members.iter().position(fits);
        let (place, refusal) = match &new.role {
            Role::Host { .. } => {
                return match first(&|it| it.address == new.address) {
                    None if self.hosts().count() >= limits::HOSTS => Err(Refusal::TooManyHosts),
                    former => Ok(former),
                };
            }
            Role::Device if self.devices().count() < limits::DEVICES => return Ok(None),
            Role::Device => (first(&Member::is_device), Refusal::TooManyDevices),
            Role::Guest { claim, .. } => {
                match first(&|it| it.claim().is_some_and(|other| other.uid == claim.uid)) {
                    Some(twin) => (Some(twin), Refusal::GuestDuplicate),
                    None if self.guests().count() < limits::GUESTS => return Ok(None),
                    None => (first(&|it| it.claim().is_some()), Refusal::TooManyGuests),
                }
            }
        };
        let is_stale = |it: &usize| new.joined - self.members[*it].joined >= limits::PLACE_HELD_FOR;
        place.filter(is_stale).map(Some).ok_or(refusal)
    }

    pub fn place_of(&self, ticket: &str) -> Option<usize> {
        self.members.iter().position(|member| member.ticket == ticket)
    }

    pub fn remove(&mut self, place: usize, close: Option<Close>) {
        let member = self.members.remove(place);
        match member.role {
            // Its successor is about to be announced.
            Role::Host { .. } if close == Some(Close::REPLACED) => {}
            Role::Host { .. } => self.announce_hosts(),
            Role::Device => {}
            Role::Guest { .. } => {
                self.hosts().for_each(|host| host.tell(&about_guest("device_left", &member)));
            }
        }
        if let Some(close) = close {
            member.close(close);
        }
    }

    pub fn close_where(&mut self, close: Close, must_go: impl Fn(&Self, &Member) -> bool) {
        while let Some(place) = self.members.iter().position(|member| must_go(self, member)) {
            self.remove(place, Some(close));
        }
    }

    pub fn hear(&mut self, place: usize, frame: &[u8], now: Instant) {
        let error = |fault| json!({"t": "error", "code": fault});
        let sender = &mut self.members[place];
        let rate = if sender.is_host() { limits::HOST_FRAMES } else { limits::BROWSER_FRAMES };
        if !sender.sent.admits(rate, now) {
            sender.tell(&error(Fault::RateLimited));
            self.remove(place, Some(Close::RATE_LIMITED));
        } else if let Err(fault) = self.route(place, frame, now) {
            self.members[place].tell(&error(fault));
        }
    }

    fn route(&mut self, place: usize, frame: &[u8], now: Instant) -> Result<(), Fault> {
        let sender = &self.members[place];
        if frame.len() > FRAME_BYTES {
            return Err(Fault::TooLarge);
        }
        if frame == b"ping" && sender.is_host() {
            sender.push("pong".into());
            return Ok(());
        }
        let Frame { to, body } = serde_json::from_slice(frame).map_err(|_| Fault::BadFrame)?;
        let body = Value::Object(body);
        match (to.as_str(), to.get(..2), sender.is_host()) {
            ("relay", ..) if body["t"] == "ping" => sender.tell(&json!({"t": "pong"})),
            ("room", _, true) => self.publish(place, GuestList::read(body).ok_or(Fault::BadFrame)?),
            (_, Some("d:"), true) | (_, Some("h:"), false) => self.pass(place, &to, body, now)?,
            ("room", ..) | (_, Some("d:" | "h:"), _) => return Err(Fault::Forbidden),
            _ => return Err(Fault::BadFrame),
        }
        Ok(())
    }

    fn pass(&mut self, place: usize, to: &str, body: Value, now: Instant) -> Result<(), Fault> {
        let sender = &self.members[place];
        let is_pairing = body["t"] == "pair_init" && !sender.is_host();
        if is_pairing && !sender.is_device() {
            return Err(Fault::Forbidden);
        }
        // To a guest, a host that does not admit it is not there.
        let is_target =
            |it: &Member| it.address == to && sender.claim().is_none_or(|claim| it.admits(claim));
        let target = self.members.iter().position(is_target).ok_or(Fault::NoTarget)?;
        let mut frame = json!({"from": sender.address, "body": body});
        if let Some(user) = sender.user.as_ref().filter(|_| !sender.is_host()) {
            frame["login"] = user.login.clone().into();
            frame["uid"] = user.uid.into();
        }
        // Numbers may be longer as they are written here than as they came.
        let frame = frame.to_string();
        if frame.len() > FRAME_BYTES + ENVELOPE_BYTES {
            return Err(Fault::TooLarge);
        }
        let target = &mut self.members[target];
        if is_pairing && !self.pairings.admits(limits::PAIRINGS, now) || !target.push(frame) {
            return Err(Fault::RateLimited);
        }
        // Otherwise browsers that come and go could get a host closed by making it answer.
        if target.is_host() {
            target.sent.forgive_one();
        }
        Ok(())
    }

    fn publish(&mut self, place: usize, list: GuestList) {
        let publisher = self.members[place].address.clone();
        if let Role::Host { guests, .. } = &mut self.members[place].role {
            *guests = list;
        }
        for place in 0..self.members.len() {
            let claim = self.members[place].claim();
            let host = claim.and_then(|claim| self.hosts().find(|host| host.admits(claim)));
            if let Some(address) = host.map(|host| host.address.clone())
                && let Role::Guest { vouched_by, .. } = &mut self.members[place].role
            {
                *vouched_by = address;
            }
        }
        self.close_where(Close::NOT_INVITED, |room, member| {
            matches!(&member.role, Role::Guest { claim, vouched_by }
                if *vouched_by == publisher && !room.hosts().any(|host| host.admits(claim)))
        });
    }

    fn announce_hosts(&self) {
        let hosts = self.list_of_hosts();
        self.devices().for_each(|device| device.tell(&hosts));
    }

    fn list_of_hosts(&self) -> Value {
        let items = self.members.iter().filter_map(|member| match &member.role {
            Role::Host { label, .. } => Some(json!({"host_id": member.id(), "label": label})),
            _ => None,
        });
        json!({"t": "hosts", "items": items.collect::<Value>()})
    }

    fn hosts(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_host())
    }

    fn devices(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_device())
    }

    fn guests(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.claim().is_some())
    }
}

fn about_guest(kind: &str, guest: &Member) -> Value {
    let (login, uid) = guest.user.as_ref().map(|user| (&user.login, user.uid)).unzip();
    json!({"t": kind, "conn": guest.id(), "role": "guest", "login": login, "uid": uid})
}
