//! Who drives, and the sessions that hold their tabs.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::browser::{
    BrowserSession, Browsing, Control, EndBrowsing, SESSION_VARIABLE, StartBrowsing,
};
use canopy_protocol::{Done, Error, Role};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::json;

use super::Browser;
use super::passwords::Passwords;
use super::recorder::Recorder;
use crate::dispatch::{Call, Scope};
use crate::session::ID_VARIABLE;
use crate::text::printable;

const MAX_SESSIONS: usize = 64;
const MAX_NAME_CHARS: usize = 80;

pub struct Session {
    pub item: BrowserSession,
    pub driver: Driver,
    pub recorder: Recorder,
    pub passwords: Mutex<Passwords>,
    /// Those that the user has let it act on in their own browser.
    pub origins: Mutex<BTreeSet<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Driver {
    Owner,
    /// By the key of its process.
    Launched(String),
    /// An agent with the owner's token, by whatever tells it from others.
    Outside(String),
}

impl Driver {
    pub fn of(call: &Call) -> Result<Self, Error> {
        if call.caller.role == Role::Owner {
            return Ok(Self::Owner);
        }
        if let Some(scope) = &call.caller.scope {
            return Ok(Self::Launched(scope.process().into()));
        }
        let mut env = call.given_environment().unwrap_or_default();
        let place = env.remove(ID_VARIABLE).or_else(|| env.remove("PWD"));
        Ok(Self::Outside(named_by_client(call)?.or(place).unwrap_or_default()))
    }

    pub fn sees(&self, session: &Session) -> bool {
        *self == Self::Owner || *self == session.driver
    }
}

impl Browser {
    pub(super) async fn start_session(
        self: Arc<Self>,
        call: Call,
        request: StartBrowsing,
    ) -> Result<Browsing> {
        let session = self.session_for(&call, Some(&request.name))?;
        // The last in the list is where its driver's next tab opens.
        self.sessions.lock().sort_by_key(|other| Arc::ptr_eq(other, &session));
        Ok(Browsing { session: session.item.clone() })
    }

    pub(super) async fn end_session(
        self: Arc<Self>,
        call: Call,
        request: EndBrowsing,
    ) -> Result<Done> {
        let (driver, wanted) = (Driver::of(&call)?, request.session.as_deref().map(str::trim));
        let sessions = self.sessions.lock().clone();
        let found = sessions.iter().rfind(|session| match wanted {
            Some(wanted) => driver.sees(session) && is_named(session, wanted),
            None => session.driver == driver,
        });
        let missing = || Error::not_found("you have no such browser session; see `browser_status`");
        self.end(found.ok_or_else(missing)?).await;
        Ok(Done {})
    }

    /// The one so named, or else the caller's latest. It is made on first use.
    pub(super) fn session_for(
        self: &Arc<Self>,
        call: &Call,
        wanted: Option<&str>,
    ) -> Result<Arc<Session>> {
        let (driver, wanted) = (Driver::of(call)?, wanted.map(checked_name).transpose()?);
        self.refuse_if_stopped(&driver)?;
        let mut sessions = self.sessions.lock();
        let fits = |session: &&Arc<Session>| {
            session.driver == driver && wanted.as_ref().is_none_or(|name| is_named(session, name))
        };
        if let Some(session) = sessions.iter().rfind(fits) {
            return Ok(session.clone());
        }
        if sessions.len() >= MAX_SESSIONS {
            // Whatever opens a tab holds its session, so these have none and are to get none.
            sessions.retain(|session| Arc::strong_count(session) > 1);
        }
        let crowded = format!("{MAX_SESSIONS} browser sessions have tabs; end one first");
        ensure!(sessions.len() < MAX_SESSIONS, Error::busy(crowded));
        let started_at = Timestamp::now();
        let item = BrowserSession {
            id: format!("{}-{:08x}", started_at.strftime("%Y%m%d-%H%M%S"), rand::random::<u32>()),
            name: wanted.or(named_by_client(call)?).unwrap_or_else(|| self.default_name(call)),
            process: call.caller.scope.as_ref().map(|scope| scope.process().into()),
            started_at,
        };
        let session = Arc::new(Session {
            recorder: Recorder::start(self.services.clone(), item.clone()),
            item,
            driver,
            passwords: Mutex::default(),
            origins: Mutex::default(),
        });
        sessions.push(session.clone());
        drop(sessions);
        self.end_with_its_process(call, &session);
        self.announce();
        Ok(session)
    }

    /// That of the folder which the agent works in.
    fn default_name(&self, call: &Call) -> String {
        let scope = call.caller.scope.as_ref();
        let env = scope.and_then(|scope| self.services.tokens.environment_of(scope));
        let folder = env.and_then(|mut env| env.remove("PWD")).map(Into::into);
        let folder = call.folder().or(folder).filter(|_| call.caller.role == Role::Agent);
        let name = folder.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy());
        name.and_then(|name| checked_name(&name).ok()).unwrap_or("default".into())
    }

    /// A thread's process ends with each turn, so its session stays.
    fn end_with_its_process(self: &Arc<Self>, call: &Call, session: &Arc<Session>) {
        let scope = call.caller.scope.as_ref().filter(|it| !matches!(it, Scope::Thread(_)));
        let Some(ended) = scope.and_then(|it| self.services.tokens.end_of(it)) else { return };
        let (browser, session) = (self.clone(), Arc::downgrade(session));
        tokio::spawn(async move {
            ended.cancelled().await;
            if let Some(session) = session.upgrade() {
                browser.end(&session).await;
            }
        });
    }

    /// A tab that the user has stays open.
    async fn end(self: &Arc<Self>, session: &Arc<Session>) {
        self.sessions.lock().retain(|other| !Arc::ptr_eq(other, session));
        self.lost.lock().retain(|tab| !Arc::ptr_eq(&tab.session, session));
        let own_tabs = || self.tabs_where(|tab| Arc::ptr_eq(&tab.session, session));
        for tab in own_tabs().iter().filter(|tab| tab.control() == Control::Agent) {
            self.shut(tab).await;
        }
        for link in self.links.all().iter().filter(|_| own_tabs().is_empty()) {
            if let Some(context) = link.contexts.lock().remove(&session.item.id) {
                let context = json!({"browserContextId": context});
                link.cdp.tell("", "Target.disposeBrowserContext", context);
            }
        }
        session.recorder.catch_up().await;
        self.announce();
    }
}

fn is_named(session: &Session, wanted: &str) -> bool {
    session.item.name == wanted || session.item.id == wanted
}

fn named_by_client(call: &Call) -> Result<Option<String>, Error> {
    let variable = || call.given_environment()?.remove(SESSION_VARIABLE);
    let name = call.browser_session.clone().or_else(variable);
    name.filter(|name| !name.trim().is_empty()).as_deref().map(checked_name).transpose()
}

fn checked_name(name: &str) -> Result<String, Error> {
    let name = printable(name).trim().to_owned();
    match name.chars().count() {
        1..=MAX_NAME_CHARS => Ok(name),
        _ => Err(Error::bad_request(format!(
            "a browser session's name has 1 to {MAX_NAME_CHARS} characters"
        ))),
    }
}
