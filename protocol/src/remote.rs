//! Pairing browsers, trusting guests, and the link to a relay. All of it is the owner's alone.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;

operation! {
    /// Tells all about Remote. Each change is pushed as `remote_changed`.
    "remote_status", Read, [Owner],
    GetRemote {}
    -> Remote, "remote"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Remote {
    pub enabled: bool,
    /// Empty when the daemon is its own relay.
    pub relay_url: String,
    /// None until Remote has first been switched on.
    pub host_id: Option<String>,
    #[serde(flatten)]
    pub link: Link,
    /// The code that is waiting to be used.
    pub pairing: Option<Pairing>,
    pub devices: Vec<Device>,
    pub grants: Vec<Trust>,
    pub invites: Vec<Invite>,
    /// Why `config.toml` or the list of devices cannot be read.
    pub fault: Option<String>,
}

words! {
    #[derive(Default)]
    Phase {
        #[default]
        Off = "off",
        /// A relay is named, and nobody has signed in to GitHub.
        SignedOut = "signed_out",
        Connecting = "connecting",
        /// Browsers can reach this host.
        Online = "online",
        /// The link has failed, and is tried again by itself.
        Retrying = "retrying",
        /// It is not tried again until the token or a setting changes.
        Rejected = "rejected",
    }
}

/// How browsers reach this host.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub phase: Phase,
    /// The address of the page, with no slash at its end.
    pub url: Option<String>,
    /// The SHA-256 of the daemon's certificate, as browsers show it, when it serves the page itself.
    pub fingerprint: Option<String>,
    pub login: Option<String>,
    pub uid: Option<u64>,
    /// A sign-in that waits for its code to be entered.
    pub sign_in: Option<SignIn>,
    /// Why the last sign-in ended without a login.
    pub sign_in_error: Option<String>,
    pub last_reconnect: Option<Timestamp>,
    pub last_error: Option<String>,
}

operation! {
    /// Begins GitHub's device flow, which the daemon follows to its end.
    "remote_login", Critical, [Owner],
    LogIn {}
    -> SignIn, "sign_in"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SignIn {
    pub user_code: String,
    pub verification_uri: String,
    pub verification_uri_complete: Option<String>,
    pub expires_at: Timestamp,
}

operation! {
    /// Forgets the GitHub token, and ends a sign-in that is under way.
    "remote_logout", Critical, [Owner],
    LogOut {}
    -> Done, "ok"
}

operation! {
    /// Makes a pairing code, in place of any other. Remote must be on.
    "remote_pair", Critical, [Owner],
    Pair {
        /// The trusted guest whose browser it is for. By default, the owner's.
        login: Option<String>,
    }
    -> Pairing, "pairing"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    /// As `XXXXX-XXXXX`.
    pub code: String,
    pub link: String,
    pub login: Option<String>,
    pub expires_at: Timestamp,
}

operation! {
    /// Withdraws the pairing code.
    "remote_pair_cancel", Low, [Owner],
    CancelPairing {}
    -> Done, "ok"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    pub label: String,
    /// The guest whose it is. None for the owner's.
    pub login: Option<String>,
    pub paired_at: Timestamp,
    pub last_seen: Option<Timestamp>,
    pub connected: bool,
}

operation! {
    /// Forgets a device, and closes its connections.
    "remote_revoke", Critical, [Owner],
    Revoke { device_id: String }
    -> Done, "ok"
}

operation! {
    /// Closes a device's connections, and keeps it paired.
    "remote_disconnect", Medium, [Owner],
    Disconnect { device_id: String }
    -> Done, "ok"
}

words! {
    #[derive(Default)]
    Level {
        #[default]
        View = "view",
        Type = "type",
    }
}

operation! {
    /// Grants a guest sessions, in place of what that login had. Narrowing closes its connections.
    "remote_trust", Critical, [Owner],
    Trust {
        login: String,
        #[serde(default)]
        all_sessions: bool,
        /// Ids. A request may also give names.
        #[serde(default)]
        sessions: Vec<String>,
        #[serde(default)]
        level: Level,
        /// Lets it put files on the shelves that it sees, and delete them.
        #[serde(default)]
        upload: bool,
    }
    -> Trust, "trust"
}

impl Trust {
    /// None is the host's shelf.
    pub fn covers(&self, session: Option<&str>) -> bool {
        self.all_sessions || session.is_some_and(|id| self.sessions.iter().any(|it| it == id))
    }

    /// Whether it allows all that the other does.
    pub fn includes(&self, other: &Self) -> bool {
        (self.all_sessions || !other.all_sessions)
            && (other.all_sessions || other.sessions.iter().all(|id| self.covers(Some(id))))
            && self.level >= other.level
            && self.upload >= other.upload
    }
}

operation! {
    /// Takes a guest's grant away, and closes its connections.
    "remote_untrust", Critical, [Owner],
    Untrust { login: String }
    -> Done, "ok"
}

operation! {
    /// Makes a link with which a GitHub user's browser becomes a guest's, through a relay.
    "remote_invite", Critical, [Owner],
    InviteGuest {
        login: String,
        /// From 1 to 365, and 7 by default.
        days: Option<u32>,
    }
    -> Invitation, "invitation"
}

/// It is given once: the host keeps only hashes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    pub login: String,
    pub code: String,
    pub link: String,
    pub expires_at: Timestamp,
    /// What must still be done before the link works.
    pub notes: Vec<String>,
}

words! {
    #[derive(Default)]
    InviteState {
        #[default]
        Live = "live",
        Used = "used",
        Expired = "expired",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Invite {
    pub login: String,
    pub expires_at: Timestamp,
    pub state: InviteState,
}

operation! {
    /// Withdraws one invite by its code, or all the live ones of a login.
    "remote_uninvite", Critical, [Owner],
    Uninvite { target: String }
    -> Done, "ok"
}
