//! Whether an offer comes from a browser that may connect. Nothing that a relay adds is trusted
//! unless a signature or a MAC covers it.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::keys::{PublicKey, SharedKey, statement};
use super::ledger::{Book, Paired};
use crate::uplink::Delivery;

const MOST_SKEW_SECONDS: u64 = 120;
const REMEMBERED_FOR: SignedDuration = SignedDuration::from_secs(240);
const MOST_REMEMBERED: usize = 1024;

/// The `reason` of `connect_fail`.
pub type Refusal = &'static str;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Offer {
    device_id: Option<String>,
    ts: Value,
    pub sdp: String,
    pub sig: String,
    github_login: Option<String>,
    pubkey: Option<PublicKey>,
    mac: String,
}

pub struct Admitted {
    pub device: Paired,
    /// The key of the invite that vouches for it, if it came with one.
    pub invite: Option<SharedKey>,
    signed: [u8; 32],
}

/// The texts of accepted offers. Not their signatures, since anyone can turn an ECDSA signature
/// into a second one.
#[derive(Default)]
pub struct Seen(VecDeque<([u8; 32], Timestamp)>);

impl Seen {
    pub fn add(&mut self, admitted: &Admitted, now: Timestamp) {
        self.0.retain(|(_, until)| *until >= now);
        if self.0.len() == MOST_REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back((admitted.signed, now + REMEMBERED_FOR));
    }
}

pub struct Doorkeeper<'a> {
    pub host_id: &'a str,
    pub book: &'a Book,
    pub seen: &'a Seen,
    pub now: Timestamp,
}

/// Who an offer says that it is from, and what that one would have signed.
struct Claim {
    /// None if a part of the claim is already known to be false.
    device: Option<Paired>,
    invite: Option<SharedKey>,
    statement: String,
}

impl Doorkeeper<'_> {
    pub fn judge(&self, offer: &Offer, from: &Delivery) -> Result<Admitted, Refusal> {
        let ts = offer.ts.as_str().map_or_else(|| offer.ts.to_string(), Into::into);
        let claim = match &offer.device_id {
            Some(id) => self.claim_of_device(id, offer, &ts),
            None => self.claim_of_guest(from, offer, &ts),
        };
        let Claim { device, invite, statement } = claim.ok_or("unknown_device")?;
        let skew = ts.parse::<i64>().map(|ts| ts.abs_diff(self.now.as_second()));
        if !skew.is_ok_and(|skew| skew <= MOST_SKEW_SECONDS) {
            return Err("stale");
        }
        let signed: [u8; 32] = Sha256::digest(&statement).into();
        let is_new = self.seen.0.iter().all(|(earlier, _)| *earlier != signed);
        let device = device.filter(|it| is_new && it.key.has_signed(&statement, &offer.sig));
        let device = device.ok_or("bad_signature")?;
        if device.login.as_ref().is_some_and(|login| self.book.grant(login).is_none()) {
            return Err("forbidden");
        }
        Ok(Admitted { device, invite, signed })
    }

    fn claim_of_device(&self, id: &str, offer: &Offer, ts: &str) -> Option<Claim> {
        let device = self.book.device(id)?;
        let paired_as = device.signed_in_as.as_deref().unwrap_or_default();
        let claimed = offer.github_login.as_deref();
        let is_same = claimed.is_none_or(|login| login.trim().eq_ignore_ascii_case(paired_as));
        let statement = statement("offer", &[self.host_id, ts, &offer.sdp]);
        Some(Claim { device: is_same.then(|| device.clone()), invite: None, statement })
    }

    fn claim_of_guest(&self, from: &Delivery, offer: &Offer, ts: &str) -> Option<Claim> {
        let (login, uid) = (from.login.as_ref()?.to_lowercase(), from.uid?);
        let (id, number) = (format!("guest-{uid}"), uid.to_string());
        let known = self.book.device(&id).filter(|it| it.login.as_ref() == Some(&login));
        let signed = statement("guest-offer", &[self.host_id, &login, &number, ts, &offer.sdp]);
        let Some(key) = &offer.pubkey else {
            return Some(Claim { device: Some(known?.clone()), invite: None, statement: signed });
        };
        // An invite that is spent still answers the key that it brought in, whose answer may be lost.
        let known = known.filter(|device| device.key == *key);
        let invites = self.book.invites.iter().filter(|invite| {
            (&invite.login, invite.uid) == (&login, uid) && (invite.is_live() || known.is_some())
        });
        let mut invites = invites.peekable();
        invites.peek()?;
        let vouched = statement("guest-key", &[self.host_id, &login, &number, &key.0]);
        let invite = invites.find(|invite| invite.key.has_made(&vouched, &offer.mac));
        let newcomer = || Paired {
            id,
            key: key.clone(),
            label: format!("{login}'s browser"),
            login: Some(login.clone()),
            uid: Some(uid),
            signed_in_as: Some(login.clone()),
            paired_at: self.now,
            last_seen: None,
        };
        Some(Claim {
            device: invite.map(|_| known.cloned().unwrap_or_else(newcomer)),
            invite: invite.map(|invite| invite.key.clone()),
            statement: signed,
        })
    }
}
