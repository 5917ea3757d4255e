//! In the user's own browser, acting on a site that is not local needs their word.

use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::browser::{Transport, UseSite};
use canopy_protocol::frame::{Request, fields_of};
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::{Done, Error, ErrorCode, Operation, Role};
use reqwest::Url;

use super::sessions::{Driver, Session};
use super::tab::Tab;
use super::{Browser, destination};
use crate::dispatch::{Assessment, Call, Caution};

/// While it lives, the tab shows that its agent waits for the user.
struct Asking<'a>(&'a Browser, &'a Tab);

impl<'a> Asking<'a> {
    fn begin(browser: &'a Browser, tab: &'a Tab) -> Self {
        tab.count_asks(1);
        browser.announce();
        Self(browser, tab)
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.1.count_asks(-1);
        self.0.announce();
    }
}

impl Browser {
    /// Ends when the caller may act on `origin`. True if that took asking, and so time.
    pub(super) async fn ask_for_site(&self, call: &Call, tab: &Tab, origin: &str) -> Result<bool> {
        self.refuse_cockpit(call, origin)?;
        let is_users_own = match tab.link.about.transport {
            Transport::Launched => false,
            Transport::Address => !self.options()?.is_cloud,
            Transport::Extension => true,
        };
        if call.caller.role == Role::Owner
            || !is_users_own
            || Url::parse(origin).is_ok_and(|url| destination::is_local(&url))
            || tab.session.origins.lock().contains(origin)
        {
            return Ok(false);
        }
        let wish = UseSite { session: tab.session.item.id.clone(), origin: origin.into() };
        let request = Request { name: UseSite::DECLARATION.name.into(), fields: fields_of(&wish)? };
        let _asking = Asking::begin(self, tab);
        let Err(cause) = self.gate.clone().pass(call.clone(), request).await else {
            return Ok(true);
        };
        if cause.downcast_ref().is_some_and(|it: &Error| it.code == ErrorCode::Pending) {
            let message = format!(
                "nothing was done: whether you may act on {origin} in the user's own browser \
                 waits in their inbox. Send this call again later"
            );
            bail!(Error::new(ErrorCode::Pending, message));
        }
        Err(cause)
    }

    /// The user may be signed in to it, and then an agent could hand itself a tab back.
    pub(super) fn refuse_cockpit(&self, call: &Call, address: &str) -> Result<(), Error> {
        let is_own =
            |url: Url| destination::is_local(&url) && url.port() == Some(self.services.port);
        match call.caller.role != Role::Owner && Url::parse(address).is_ok_and(is_own) {
            true => Err(Error::forbidden("Canopy's own cockpit is for the user; go elsewhere")),
            false => Ok(()),
        }
    }

    pub(super) async fn assess_site(
        self: Arc<Self>,
        call: Call,
        request: UseSite,
        usual: Assessment,
    ) -> Result<Assessment> {
        let name = self.asking_session(&call, &request)?.item.name.clone();
        let reach = format!(
            "clicks, typing and scripts on that site as you, until the browser session `{name}` ends"
        );
        Ok(Assessment {
            caution: Some(Caution::RequiresApproval),
            title: format!(
                "be able to act on {} in your own browser until its session ends",
                request.origin
            ),
            details: vec![Detail::new("allows", &reach, Format::Text)],
            allowing: Some("allow for this session".into()),
            ..usual
        })
    }

    pub(super) async fn use_site(self: Arc<Self>, call: Call, request: UseSite) -> Result<Done> {
        self.asking_session(&call, &request)?.origins.lock().insert(request.origin);
        Ok(Done {})
    }

    /// An ask that is answered later has lost its header, so an outside agent is known by the id.
    fn asking_session(&self, call: &Call, request: &UseSite) -> Result<Arc<Session>, Error> {
        let driver = Driver::of(call)?;
        let fits = |session: &&Arc<Session>| {
            session.item.id == request.session
                && (driver.sees(session) || call.caller.scope.is_none())
        };
        let found = self.sessions.lock().iter().find(fits).cloned();
        found.ok_or_else(|| Error::not_found("that browser session has ended; open a new tab"))
    }
}
