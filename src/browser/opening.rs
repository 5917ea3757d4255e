//! Opening tabs, sending them elsewhere, and closing them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};
use canopy_protocol::browser::{CloseTab, Control, Navigate, OpenTab, Report};
use canopy_protocol::{Done, Error};
use serde_json::json;

use super::cdp::words;
use super::connecting::Link;
use super::sessions::{Driver, Session};
use super::tab::{Ending, Tab};
use super::{Browser, Options, destination};
use crate::dispatch::Call;
use crate::text::printable;

const MAX_LOST: usize = 64;

impl Browser {
    pub(super) async fn open(self: Arc<Self>, call: Call, request: OpenTab) -> Result<Report> {
        let url = destination::check(&request.url, &self.options()?)?;
        let session = self.session_for(&call, request.session.as_deref())?;
        let label = request.label.filter(|label| !label.trim().is_empty());
        let label = format!("{:.80}", printable(label.as_ref().unwrap_or(&session.item.name)));
        // A caller that leaves now must not leave a tab that nobody knows of.
        let tab = tokio::spawn(self.clone().new_tab(session, label, None)).await??;
        let loading = async {
            let _turn = tab.turn.lock().await;
            tab.load(url.as_str()).await?;
            tab.snapshot(None).await
        };
        self.drive(&call, &tab, "open", &|| url.to_string(), loading).await
    }

    pub(super) async fn navigate(self: Arc<Self>, call: Call, request: Navigate) -> Result<Report> {
        let url = match request.url.trim() {
            "back" | "forward" | "reload" => request.url.trim().to_owned(),
            written => destination::check(written, &self.options()?)?.into(),
        };
        let tab = self.tab_for(&call, &request.tab).await?;
        let loading = async {
            let _turn = tab.turn.lock().await;
            match url.as_str() {
                "back" => tab.step_in_history(-1).await?,
                "forward" => tab.step_in_history(1).await?,
                "reload" => tab.reload().await?,
                url => tab.load(url).await?,
            }
            tab.snapshot(None).await
        };
        self.drive(&call, &tab, "navigate", &|| url.clone(), loading).await
    }

    pub(super) async fn close(self: Arc<Self>, call: Call, request: CloseTab) -> Result<Done> {
        let driver = Driver::of(&call)?;
        let tab = self.find(&driver, &request.tab)?;
        if driver != Driver::Owner && tab.ending().is_none() {
            tab.refuse_unless_the_agents()?;
        }
        self.lost.lock().retain(|lost| lost.id != tab.id);
        self.shut(&tab).await;
        Ok(Done {})
    }

    /// A blank tab. `id` is that of a lost tab whose place it takes.
    pub(super) async fn new_tab(
        self: Arc<Self>,
        session: Arc<Session>,
        label: String,
        id: Option<String>,
    ) -> Result<Arc<Tab>> {
        let (options, _opening) = (self.options()?, self.opening.lock().await);
        self.refuse_if_full(&session, &options)?;
        let link = self.link_for(&options).await?;
        let mut wanted = json!({"url": "about:blank", "background": true});
        // The browser itself ignores it.
        wanted["group"] = session.item.name.clone().into();
        if options.isolates_sessions {
            wanted["browserContextId"] = context_of(&session, &link).await?.into();
        }
        let made = link.cdp.call("", "Target.createTarget", wanted).await?;
        self.take_on(link, words(&made["targetId"]), session, label, id).await
    }

    /// A tab that an agent's page opens is the agent's too.
    pub(super) async fn adopt(self: Arc<Self>, opener: Arc<Tab>, target: String) {
        if opener.control() != Control::Agent {
            return;
        }
        let (link, session) = (opener.link.clone(), opener.session.clone());
        let adopted = async {
            let _opening = self.opening.lock().await;
            if let Err(full) = self.refuse_if_full(&session, &self.options()?) {
                link.cdp.tell("", "Target.closeTarget", json!({"targetId": target}));
                return Err(full);
            }
            self.take_on(link, &target, session, opener.label.clone(), None).await
        };
        opener.note_popup(match adopted.await {
            Ok(tab) => format!("the page opened the tab {}", tab.id),
            Err(cause) => format!("the page could not open a tab: {cause:#}"),
        });
    }

    async fn take_on(
        &self,
        link: Arc<Link>,
        target: &str,
        session: Arc<Session>,
        label: String,
        id: Option<String>,
    ) -> Result<Arc<Tab>> {
        let next = || format!("t{}", self.last_tab.fetch_add(1, Ordering::Relaxed) + 1);
        let tab = Tab::attach(link, target, id.unwrap_or_else(next), session, label).await?;
        self.tabs.lock().push(tab.clone());
        if let Err(cause) = tab.prepare().await {
            self.shut(&tab).await;
            return Err(cause);
        }
        self.announce();
        Ok(tab)
    }

    fn refuse_if_full(&self, session: &Arc<Session>, options: &Options) -> Result<()> {
        let open = self.tabs_where(|tab| Arc::ptr_eq(&tab.session, session)).len();
        let full = format!("the session `{}` has its {open} tabs; close one", session.item.name);
        ensure!(open < options.max_tabs, Error::busy(full));
        Ok(())
    }

    pub(super) async fn shut(&self, tab: &Arc<Tab>) {
        tab.session.recorder.catch_up().await;
        self.forget(tab, Ending::Closed);
        let _ = tab.link.cdp.call("", "Target.closeTarget", json!({"targetId": tab.target})).await;
    }

    pub(super) fn forget(&self, tab: &Arc<Tab>, ending: Ending) {
        if !tab.end(ending) {
            return;
        }
        self.tabs.lock().retain(|other| !Arc::ptr_eq(other, tab));
        if ending != Ending::Closed {
            let mut lost = self.lost.lock();
            lost.insert(0, tab.clone());
            lost.truncate(MAX_LOST);
        }
        tab.record("close", "", &Ok(ending.in_words().into()));
        self.announce();
    }
}

/// The cookies and storage that are the session's alone.
async fn context_of(session: &Session, link: &Link) -> Result<String> {
    if let Some(context) = link.contexts.lock().get(&session.item.id) {
        return Ok(context.clone());
    }
    let wanted = json!({"disposeOnDetach": true});
    let made = link.cdp.call("", "Target.createBrowserContext", wanted).await?;
    let context = words(&made["browserContextId"]).to_owned();
    link.contexts.lock().insert(session.item.id.clone(), context.clone());
    Ok(context)
}
