//! Whom a host lets through the guest door.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GuestList {
    /// Those who need no invite.
    uids: Vec<u64>,
    invites: Vec<Invite>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Invite {
    code_hash: String,
    uid: u64,
    expires: i64,
}

pub struct Claim {
    pub uid: u64,
    code_hash: Option<String>,
}

impl Claim {
    pub fn new(uid: u64, code: Option<&str>) -> Self {
        Self { uid, code_hash: code.map(|code| hex::encode(Sha256::digest(code))) }
    }
}

impl GuestList {
    pub fn read(mut body: Value) -> Option<Self> {
        body.as_object_mut()?.remove("t").filter(|kind| kind == "guest_allow")?;
        serde_json::from_value(body).ok()
    }

    pub fn admits(&self, claim: &Claim) -> bool {
        let is_claimed = |invite: &Invite| claim.code_hash.as_ref() == Some(&invite.code_hash);
        self.uids.contains(&claim.uid) || self.invites_for(claim.uid).any(is_claimed)
    }

    pub fn expects(&self, uid: u64) -> bool {
        self.uids.contains(&uid) || self.invites_for(uid).next().is_some()
    }

    fn invites_for(&self, uid: u64) -> impl Iterator<Item = &Invite> {
        let now = Timestamp::now().as_second();
        self.invites.iter().filter(move |invite| invite.uid == uid && invite.expires > now)
    }
}
