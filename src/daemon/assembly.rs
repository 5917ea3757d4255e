//! Puts the daemon's parts together, each after those that it needs.

use std::sync::Arc;

use anyhow::Result;

use super::MIGRATIONS;
use super::lifecycle::Lifecycle;
use crate::agents::Agents;
use crate::authoring::Authoring;
use crate::background::{self, Background};
use crate::browser::Browser;
use crate::browser::extension::Extension;
use crate::catalog::CatalogDesk;
use crate::consent::Consent;
use crate::data::{self, Cleaner};
use crate::dispatch::{Advisories, Events, Routes, Services, Tokens};
use crate::documents::Documents;
use crate::door::{Doors, LaneDoors};
use crate::graph::Engine;
use crate::harness::plugins;
use crate::home::Home;
use crate::inbox::Inbox;
use crate::kept::Kept;
use crate::layout::LayoutDesk;
use crate::metrics::Gauges;
use crate::missions::Missions;
use crate::notify::Notifier;
use crate::permission::Permissions;
use crate::planning::Planning;
use crate::preflight::Preflights;
use crate::process::Processes;
use crate::rag::Rag;
use crate::remote::Remote;
use crate::review::Reviews;
use crate::risk::Risks;
use crate::roster::RosterDesk;
use crate::run::Runs;
use crate::sandbox::Sandboxes;
use crate::session::Sessions;
use crate::settings::{self, SettingsDesk};
use crate::shelf::Shelf;
use crate::standing::Standing;
use crate::store::Store;
use crate::takeover::Takeovers;
use crate::thread::Threads;
use crate::trigger::Triggers;
use crate::upkeep::Upkeep;
use crate::uplink::Uplink;
use crate::upload::Uploads;
use crate::vista::Vistas;

pub async fn ground(
    home: Home,
    processes: Processes,
    port: u16,
    restarted: bool,
) -> Result<Arc<Services>> {
    let config = settings::load(&home, &processes, restarted)?;
    data::restore::finish(&home).await?;
    let store = Store::open(&home.database(), MIGRATIONS)?;
    let tokens = Tokens::load(&home, processes.clone())?;
    let events = Events::default();
    let advisories = Advisories::new(events.clone());
    let kept = Kept::start(&home, processes.clone())?;
    let waiting = Default::default();
    let services = Services {
        home,
        store,
        kept,
        config,
        processes,
        events,
        advisories,
        presence: Default::default(),
        tokens,
        waiting,
        port,
    };
    services.link_own_binary()?;
    plugins::install(&services.home.plugins())?;
    Ok(Arc::new(services))
}

pub async fn doors(
    services: &Arc<Services>,
    sessions: Arc<Sessions>,
    restarted: bool,
) -> Result<(Doors, Arc<Remote>)> {
    let mut routes = Routes::default();
    // First, so that no graph goes on in a daemon whose cloud mode is refused.
    let lane = LaneDoors::start(services)?;
    lane.routes(&mut routes);
    let lifecycle = Lifecycle::start(services.clone());
    lifecycle.routes(&mut routes);
    Gauges::start(sessions.clone()).routes(&mut routes);
    // Before all that it listens to.
    let missions = Missions::start(services.clone());
    Upkeep::start(services.clone()).routes(&mut routes);
    let settings = SettingsDesk::start(services.clone());
    settings.routes(&mut routes);
    let inbox = Inbox::start(services.clone()).await;
    inbox.routes(&mut routes);
    inbox.add_askers(Arc::new(Agents { services: services.clone(), sessions: sessions.clone() }));
    let consent = Consent::start(services.clone(), inbox.clone(), settings);
    consent.routes(&mut routes);
    let threads = Threads::start(services.clone(), sessions.clone(), inbox.clone()).await;
    threads.routes(&mut routes);
    Permissions::start(services.clone(), inbox.clone(), sessions.clone(), restarted)
        .routes(&mut routes);
    Uploads::start(services).routes(&mut routes);
    sessions.routes(&mut routes);
    CatalogDesk::start(services.clone(), sessions.clone()).routes(&mut routes);
    let listed = sessions.clone();
    let layout = LayoutDesk::start(services.clone(), move |id| listed.exists(id));
    layout.routes(&mut routes);
    Vistas::start(services.clone(), layout, sessions.clone(), threads.clone())
        .await
        .routes(&mut routes);
    let roster = RosterDesk::start(services.clone());
    roster.routes(&mut routes);
    background::follow(services.clone());
    let engine = Engine::start(services.clone(), roster.arbiter(), restarted).await?;
    engine.routes(&mut routes);
    let authoring = Authoring::start(services.clone(), engine.clone());
    authoring.routes(&mut routes);
    Preflights::start(services.clone(), authoring.clone()).routes(&mut routes);
    let documents = Documents::start(services.clone(), engine.clone());
    documents.routes(&mut routes);
    let shelf = Shelf::start(services.clone(), sessions.clone()).await?;
    shelf.routes(&mut routes);
    let planning = Planning::start(services.clone(), engine.clone(), shelf.clone());
    planning.routes(&mut routes);
    Rag::start(services.clone(), sessions.clone()).routes(&mut routes);
    Takeovers::start(services.clone(), engine.clone(), sessions.clone()).routes(&mut routes);
    let sandboxes =
        Sandboxes::start(services.clone(), engine.clone(), sessions.clone(), shelf.clone());
    sandboxes.routes(&mut routes);
    Reviews::start(services.clone(), engine.clone(), sessions.clone(), sandboxes.clone())
        .routes(&mut routes);
    let browser = Browser::start(services.clone(), consent.clone(), shelf.clone(), lane.cockpit());
    browser.routes(&mut routes);
    let extension = Extension::start(services.clone(), browser.clone());
    extension.routes(&mut routes);
    Cleaner::start(services.clone(), sessions.clone(), sandboxes.clone(), threads.clone(), shelf)
        .routes(&mut routes);
    let triggers =
        Triggers::start(services.clone(), engine.clone(), sessions.clone(), sandboxes.clone())
            .await?;
    triggers.routes(&mut routes);
    let background =
        Background::start(services.clone(), engine.clone(), sessions.clone(), triggers.clone());
    background.routes(&mut routes);
    Standing::start(services.clone(), inbox.clone(), engine.clone(), triggers.clone()).await;
    Notifier::start(services.clone(), &inbox).routes(&mut routes);
    Runs::start(services.clone(), engine.clone()).routes(&mut routes);
    Risks {
        services: services.clone(),
        engine: engine.clone(),
        sessions: sessions.clone(),
        authoring,
        planning,
        documents,
        sandboxes,
        triggers,
        background,
    }
    .routes(&mut routes);

    let uplink = Uplink::start(services.clone());
    uplink.routes(&mut routes);
    let (remote, visits) = Remote::start(services.clone(), sessions, uplink).await;
    remote.routes(&mut routes);
    missions.routes(&mut routes);

    inbox.resume();
    let doors =
        Doors::new(services.clone(), routes, consent, extension, lane, move || lifecycle.hello());
    doors.receive(visits);
    Ok((doors, remote))
}
