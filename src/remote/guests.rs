//! Grants and invites, and telling the relay whom to let through its guest door.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::remote::{Invitation, InviteGuest, Trust, Uninvite, Untrust};
use canopy_protocol::{Done, Error};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::keys::SharedKey;
use super::ledger::Invited;
use super::{Remote, codes};
use crate::dispatch::Call;
use crate::{id, web};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const DEFAULT_DAYS: u32 = 7;
const MOST_DAYS: u32 = 365;
/// How long past its end an invite is still listed.
const LISTED_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const MOST_LIVE_INVITES: usize = 64;
/// 130 bits, so that it needs no slow hash.
const SECRET_SYMBOLS: usize = 26;

impl Remote {
    pub(super) fn is_trusted(&self, login: &str) -> bool {
        self.ledger.read(|book| book.grant(login).is_some())
    }

    pub(super) fn is_owner(&self, login: &str) -> bool {
        self.uplink.link.borrow().login.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(login))
    }

    fn guest_login(&self, typed: &str) -> Result<String> {
        let login = codes::login(typed)?;
        ensure!(
            !self.is_owner(&login),
            Error::bad_request(format!("{login} is you; pair your own with `canopy remote pair`"))
        );
        Ok(login)
    }

    pub(super) async fn trust(self: Arc<Self>, _: Call, asked: Trust) -> Result<Trust> {
        let login = self.guest_login(&asked.login)?;
        ensure!(
            asked.all_sessions == asked.sessions.is_empty(),
            Error::bad_request(
                "a grant is for all sessions or for named ones; give one of the two"
            )
        );
        let (items, earlier) =
            (self.sessions.items(), self.ledger.read(|it| it.grant(&login).cloned()));
        let sessions = asked.sessions.iter().map(|wanted| {
            // One that has ended since may be resumed under the same id.
            if earlier.as_ref().is_some_and(|earlier| earlier.sessions.contains(wanted)) {
                return Ok(wanted.clone());
            }
            id::resolve("session", wanted, &items, |it| (&it.id, &it.name)).map(|it| it.id.clone())
        });
        let sessions = sessions.collect::<Result<BTreeSet<_>, _>>()?.into_iter().collect();
        let grant = Trust { login, sessions, ..asked };
        self.change(|book| {
            book.grants.retain(|other| other.login != grant.login);
            book.grants.push(grant.clone());
            book.grants.sort_by(|one, other| one.login.cmp(&other.login));
            Ok(())
        })
        .await?;
        Ok(grant)
    }

    pub(super) async fn untrust(self: Arc<Self>, _: Call, request: Untrust) -> Result<Done> {
        let login = codes::login(&request.login)?;
        self.change(|book| {
            let removed = book.grants.extract_if(.., |grant| grant.login == login).next();
            removed
                .map(|_| Done {})
                .ok_or_else(|| Error::not_found(format!("no grant for {login}")))
        })
        .await
    }

    pub(super) async fn invite(self: Arc<Self>, _: Call, asked: InviteGuest) -> Result<Invitation> {
        let (login, days) = (self.guest_login(&asked.login)?, asked.days.unwrap_or(DEFAULT_DAYS));
        ensure!(
            (1..=MOST_DAYS).contains(&days),
            Error::bad_request(format!("an invite lives from 1 to {MOST_DAYS} days"))
        );
        let settings = self.services.config.current();
        if settings.relay_url.is_empty() {
            bail!(Error::bad_request(format!(
                "an invite needs a relay; on this network, use `canopy remote pair --for {login}`"
            )));
        }
        let Some(room) = self.uplink.link.borrow().uid else {
            bail!(Error::bad_request("nobody is signed in; run `canopy remote login`"));
        };
        let (uid, host) = (self.uplink.uid_of(&login).await?, self.key().await?);
        let code = codes::invite_code(&codes::random(codes::INVITE_SYMBOLS));
        let (secret, now) = (codes::random(SECRET_SYMBOLS), Timestamp::now());
        let expires_at = now + DAY * days.cast_signed();
        let invited = Invited {
            login: login.clone(),
            uid,
            code_hash: codes::hash(&code),
            key: SharedKey::of_invite(&secret, &host.id),
            expires_at,
            is_used: false,
        };
        self.change(|book| {
            if book.invites.iter().filter(|it| it.is_live()).count() >= MOST_LIVE_INVITES {
                return Err(Error::busy(format!(
                    "{MOST_LIVE_INVITES} invites are live; withdraw one with `canopy remote uninvite`"
                )));
            }
            book.invites.retain(|old| old.expires_at > now - LISTED_FOR);
            book.invites.push(invited);
            Ok(())
        })
        .await?;
        let relay = web::without_password(&settings.relay_url);
        let relay = relay.trim_end_matches('/');
        let link = format!("{relay}/g/{room}/{}#invite={code}&key={secret}", host.id);
        let mut notes = Vec::new();
        if !settings.remote_enabled {
            notes.push("Remote is off; switch it on with `canopy remote on`.".into());
        }
        if !self.is_trusted(&login) {
            notes.push(format!(
                "{login} holds no grant yet; give one with `canopy remote trust add {login} --session <name>`."
            ));
        }
        Ok(Invitation { login, code, link, expires_at, notes })
    }

    pub(super) async fn uninvite(self: Arc<Self>, _: Call, request: Uninvite) -> Result<Done> {
        let hash = codes::typed_invite(&request.target).map(|code| codes::hash(&code));
        let login = codes::login(&request.target).ok();
        let is_meant = |it: &mut Invited| {
            it.is_live()
                && (Some(&it.code_hash) == hash.as_ref() || Some(&it.login) == login.as_ref())
        };
        self.change(|book| match book.invites.extract_if(.., is_meant).count() {
            0 => Err(Error::not_found(format!("no live invite for {:.60}", request.target))),
            _ => Ok(Done {}),
        })
        .await
    }

    pub(super) fn publish_guests(&self) {
        if self.services.config.current().relay_url.is_empty() {
            return;
        }
        let body = self.ledger.read(|book| {
            let trusted = book.devices.iter().filter(|device| {
                device.login.as_ref().is_some_and(|login| book.grant(login).is_some())
            });
            let uids: BTreeSet<_> = trusted.filter_map(|device| device.uid).collect();
            let mut live: Vec<_> = book.invites.iter().filter(|it| it.is_live()).collect();
            live.sort_by_key(|invite| &invite.code_hash);
            let invites = live.iter().map(|it| {
                json!({"code_hash": it.code_hash, "uid": it.uid, "expires": it.expires_at.as_second()})
            });
            json!({"t": "guest_allow", "uids": uids, "invites": invites.collect::<Vec<_>>()})
        });
        self.uplink.send("room", body);
    }
}
