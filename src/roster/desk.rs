//! The operations on the roster and the mutexes.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::roster::{
    Author, Availability, CheckRoster, ClearRoster, Cleared, ListMutexes, ListRoster, Mutexes,
    RosterAnswer, RosterEntries, RosterEntry, RosterSet, SetRoster,
};
use canopy_protocol::{Error, Event};
use jiff::Timestamp;

use super::Arbiter;
use super::entries::{self, Roster};
use crate::dispatch::{Call, Routes, Services};
use crate::harness::Harnesses;

const MAX_NAME_CHARS: usize = 200;
const MAX_REASON_CHARS: usize = 1000;

pub struct RosterDesk {
    services: Arc<Services>,
    arbiter: Arbiter,
}

impl RosterDesk {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        let mut settings = services.config.subscribe();
        let arbiter = Arbiter::new(services.config.current().ensemble_concurrency_cap);
        let capped = arbiter.clone();
        tokio::spawn(async move {
            while settings.changed().await.is_ok() {
                capped.set_cap(settings.borrow_and_update().ensemble_concurrency_cap);
            }
        });
        Arc::new(Self { services, arbiter })
    }

    pub fn arbiter(&self) -> Arbiter {
        self.arbiter.clone()
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::set);
        routes.add(self, Self::clear);
        routes.add(self, Self::list);
        routes.add(self, Self::check);
        routes.add(self, Self::mutexes);
    }

    async fn set(self: Arc<Self>, _: Call, request: SetRoster) -> Result<RosterSet> {
        let now = Timestamp::now();
        let entry = entry_of(request, now)?;
        let stored = entry.clone();
        self.services.store.transact(move |db| entries::set(db, &stored, now)).await?;
        self.services.events.publish(Event::RosterChanged);
        // The entry stands, since a graph may name a harness before its profile is written.
        let harnesses = Harnesses::load(&self.services.config.current().clis);
        let unknown = harnesses.and_then(|known| known.get(&entry.platform).map(drop)).err();
        Ok(RosterSet { entry, warning: unknown.map(|fault| fault.to_string()) })
    }

    async fn clear(self: Arc<Self>, _: Call, request: ClearRoster) -> Result<Cleared> {
        let (platform, pattern) = (platform(&request.platform)?, pattern(request.model_pattern)?);
        let cleared = (self.services.store)
            .transact(move |db| entries::clear(db, &platform, pattern.as_deref(), Timestamp::now()))
            .await?;
        self.services.events.publish(Event::RosterChanged);
        Ok(Cleared { cleared })
    }

    async fn list(self: Arc<Self>, _: Call, _: ListRoster) -> Result<RosterEntries> {
        let mut entries: Vec<_> =
            self.roster().await?.in_force(Timestamp::now()).cloned().collect();
        entries.sort_by_key(|entry| (entry.platform.clone(), entry.model_pattern.clone()));
        Ok(RosterEntries { entries })
    }

    async fn check(self: Arc<Self>, _: Call, request: CheckRoster) -> Result<RosterAnswer> {
        let (platform, model) = (platform(&request.platform)?, given(request.model));
        let roster = self.roster().await?;
        let entry = roster.deciding(&platform, model.as_deref(), Timestamp::now());
        let state = entry.map(|entry| entry.state).unwrap_or_default();
        Ok(RosterAnswer {
            platform,
            model,
            available: state == Availability::Available,
            state,
            model_pattern: entry.and_then(|entry| entry.model_pattern.clone()),
            reason: entry.and_then(|entry| entry.reason.clone()),
            until: entry.and_then(|entry| entry.until),
        })
    }

    async fn mutexes(self: Arc<Self>, _: Call, _: ListMutexes) -> Result<Mutexes> {
        Ok(Mutexes { mutexes: self.arbiter.mutexes() })
    }

    async fn roster(&self) -> Result<Roster> {
        self.services.store.transact(|db| Roster::load(db)).await
    }
}

pub fn entry_of(request: SetRoster, now: Timestamp) -> Result<RosterEntry> {
    let SetRoster { state, .. } = request;
    let until = given(request.until).map(|written| end_of(&written, now)).transpose()?;
    ensure!(
        until.is_none() || state == Availability::Unavailable,
        Error::bad_request("`until` goes only with `unavailable`; leave it out")
    );
    let reason = given(request.reason);
    ensure!(
        reason.as_ref().is_none_or(|reason| reason.chars().count() <= MAX_REASON_CHARS),
        Error::too_large(format!("a reason may have {MAX_REASON_CHARS} characters; shorten it"))
    );
    let (platform, model_pattern) = (platform(&request.platform)?, pattern(request.model_pattern)?);
    Ok(RosterEntry { platform, model_pattern, state, reason, until, set_by: Author::Person })
}

fn end_of(written: &str, now: Timestamp) -> Result<Timestamp> {
    match written.parse::<Timestamp>() {
        Ok(until) if until > now => Ok(until),
        Ok(until) => bail!(Error::bad_request(format!("{until} has passed; give a future time"))),
        Err(_) => bail!(Error::bad_request(
            "`until` is no RFC 3339 time; write it as in 2027-01-05T09:00:00Z"
        )),
    }
}

/// Agents often send an empty string for what they mean to leave out.
fn given(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn is_name(text: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&text.chars().count()) && !text.contains(char::is_control)
}

fn platform(written: &str) -> Result<String> {
    let name = written.trim();
    ensure!(
        is_name(name) && !name.contains(['/', ',', ' ', '*']),
        Error::bad_request(
            "a platform is one harness's name, such as `claude`; give its model separately"
        )
    );
    Ok(name.into())
}

fn pattern(written: Option<String>) -> Result<Option<String>> {
    let Some(pattern) = given(written) else { return Ok(None) };
    ensure!(
        is_name(&pattern) && !pattern.strip_suffix('*').unwrap_or(&pattern).contains('*'),
        Error::bad_request("a pattern is a model's name, or a prefix with one `*` at its end")
    );
    Ok(Some(pattern).filter(|pattern| pattern != "*"))
}
