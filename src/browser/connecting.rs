//! Which browser a tab opens in, and hearing from it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::browser::{Connected, Control, Transport};
use canopy_protocol::{Error, ErrorCode};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::cdp::{Cdp, Message, words};
use super::tab::{Ending, Upshot};
use super::wire::PRESENCE;
use super::{Browser, Options, Wire, launch};

/// A launched browser with no window and no tab is ended after this long.
const IDLE: Duration = Duration::from_secs(600);

/// A connected browser.
pub struct Link {
    pub cdp: Arc<Cdp>,
    pub about: Connected,
    pub is_away: AtomicBool,
    /// The options that it was started or reached by.
    made_by: Option<Options>,
    /// By the id of the session that each isolates.
    pub contexts: Mutex<HashMap<String, String>>,
}

#[derive(Default)]
pub struct Links(Mutex<Vec<Arc<Link>>>);

impl Links {
    /// The user's own browser comes first, and then the newest.
    pub fn preferred(&self) -> Option<Arc<Link>> {
        self.0.lock().iter().max_by_key(|link| link.made_by.is_none()).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Link>> {
        self.0.lock().clone()
    }
}

impl Browser {
    /// Takes on the browser that an extension speaks for.
    pub fn plug(self: &Arc<Self>, wire: Wire) {
        let browser = self.clone();
        tokio::spawn(async move {
            if let Err(cause) = browser.greet(wire, Transport::Extension, None).await {
                tracing::warn!("the extension does not answer: {cause:#}");
            }
        });
    }

    /// The caller holds `opening`, so only one is started.
    pub(super) async fn link_for(self: &Arc<Self>, options: &Options) -> Result<Arc<Link>> {
        let fits = |link: &Arc<Link>| match &link.made_by {
            Some(made_by) => made_by.cdp_url == options.cdp_url,
            None => !options.isolates_sessions,
        };
        let fitting = self.links.all().into_iter().filter(fits);
        if let Some(link) = fitting.max_by_key(|link| link.made_by.is_none()) {
            return Ok(link);
        }
        let connected = self.connect(options.clone()).await;
        Ok(connected.map_err(|cause| Error::new(ErrorCode::SpawnFailed, format!("{cause:#}")))?)
    }

    async fn connect(self: &Arc<Self>, options: Options) -> Result<Arc<Link>> {
        if let Some(address) = &options.cdp_url {
            return self.greet(Wire::dial(address).await?, Transport::Address, Some(options)).await;
        }
        let folder = self.services.home.join("browser");
        let (wanted, place) = (options.clone(), folder.clone());
        let wire = spawn_blocking(move || launch::start(&wanted, &place)).await??;
        match self.greet(wire, Transport::Launched, Some(options)).await {
            Ok(link) => Ok(link),
            Err(_) => anyhow::bail!(spawn_blocking(move || launch::last_words(&folder)).await?),
        }
    }

    async fn greet(
        self: &Arc<Self>,
        wire: Wire,
        transport: Transport,
        made_by: Option<Options>,
    ) -> Result<Arc<Link>> {
        let (cdp, mut events) = Cdp::over(wire);
        // A reply waits for the events before it to be taken, and these concern no tab yet.
        let passing_over = async { while events.recv().await.is_some() {} };
        let version = tokio::select! {
            biased;
            version = cdp.call("", "Browser.getVersion", json!({})) => version?,
            () = passing_over => anyhow::bail!("the browser has gone"),
        };
        let about = Connected { transport, product: words(&version["product"]).into() };
        let link = Arc::new(Link {
            cdp,
            about,
            is_away: false.into(),
            made_by,
            contexts: Mutex::default(),
        });
        link.cdp.tell("", "Target.setDiscoverTargets", json!({"discover": true}));
        self.links.0.lock().push(link.clone());
        tokio::spawn(self.clone().listen(link.clone(), events));
        self.announce();
        Ok(link)
    }

    async fn listen(self: Arc<Self>, link: Arc<Link>, mut events: mpsc::Receiver<Message>) {
        let is_unseen = link.about.transport == Transport::Launched
            && link.made_by.as_ref().is_some_and(|options| options.is_headless);
        let own_tabs = || self.tabs_where(|tab| Arc::ptr_eq(&tab.link, &link));
        loop {
            tokio::select! {
                event = events.recv() => match event {
                    Some(event) => self.hear(&link, event),
                    None => break,
                },
                () = tokio::time::sleep(IDLE), if is_unseen && own_tabs().is_empty() => {
                    link.cdp.tell("", "Browser.close", json!({}));
                    break;
                }
            }
        }
        self.links.0.lock().retain(|other| !Arc::ptr_eq(other, &link));
        for tab in own_tabs() {
            // One that the user had is not opened again for the agent.
            let is_agents = tab.control() == Control::Agent;
            self.forget(
                &tab,
                if is_agents { Ending::BrowserGone } else { Ending::ClosedInBrowser },
            );
        }
        self.announce();
    }

    fn hear(self: &Arc<Self>, link: &Arc<Link>, event: Message) {
        let tab_where = |is_wanted: &dyn Fn(&super::Tab) -> bool| {
            self.tabs_where(|tab| Arc::ptr_eq(&tab.link, link) && is_wanted(tab)).pop()
        };
        let Message { method, params, channel, .. } = &event;
        match (channel.as_str(), method.as_str()) {
            ("", "Target.detachedFromTarget") => {
                if let Some(tab) = tab_where(&|tab| params["sessionId"] == tab.channel) {
                    self.forget(&tab, Ending::ClosedInBrowser);
                }
            }
            ("", "Target.targetCreated") if params["targetInfo"]["type"] == "page" => {
                let popup = &params["targetInfo"];
                if let Some(opener) = tab_where(&|tab| popup["openerId"] == tab.target) {
                    tokio::spawn(self.clone().adopt(opener, words(&popup["targetId"]).into()));
                }
            }
            ("", PRESENCE) => {
                link.is_away.store(*params == false, Ordering::Relaxed);
                self.announce();
            }
            ("", _) => {}
            _ => {
                let Some(tab) = tab_where(&|tab| tab.has_channel(channel)) else { return };
                match tab.hear(&event) {
                    Upshot::Nothing => {}
                    Upshot::Relisted => self.announce(),
                    Upshot::Asked(control) => self.pass_control(&tab, control),
                    Upshot::Loaded => {
                        let browser = self.clone();
                        tokio::spawn(async move { browser.refresh(&tab).await });
                    }
                }
            }
        }
    }
}
