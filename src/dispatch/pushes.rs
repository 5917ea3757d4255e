//! What a paired browser and the cockpit are told unasked.

use std::sync::Arc;

use canopy_protocol::Event;
use canopy_protocol::daemon::Hello;
use canopy_protocol::remote::Trust;

use super::peers::CONTROLS;

const GUESTS_FEATURES: [&str; 4] = ["rows", "history", "shelf", "shelf_upload"];

pub fn hello_for_peer(mut hello: Hello, grant: Option<Trust>, allows_control: bool) -> Hello {
    hello.features.retain(|feature| !CONTROLS.contains(&&**feature));
    match &grant {
        Some(grant) => {
            hello.features.retain(|feature| {
                GUESTS_FEATURES.contains(&&**feature) && (grant.upload || feature != "shelf_upload")
            });
            (hello.home, hello.harnesses) = (None, Vec::new());
        }
        None if allows_control => hello.features.extend(CONTROLS.map(Into::into)),
        None => {}
    }
    hello.features.push("parts".into());
    Hello { grant, ..hello }
}

/// An event that is not named here reaches no browser.
pub fn for_peer(event: &Event, grant: Option<&Trust>) -> Option<Event> {
    let sees = |session: Option<&str>| grant.is_none_or(|grant| grant.covers(session));
    let is_shown = match event {
        Event::SessionAdded { item } | Event::SessionChanged { item } => sees(Some(&item.id)),
        Event::SessionRemoved { id }
        | Event::Exited { id, .. }
        | Event::Resized { id, .. }
        | Event::SizeReleased { id } => sees(Some(id)),
        Event::ShelfAdded { item } => {
            sees(item.session_id.as_deref()) && (grant.is_none() || !item.of_terminal)
        }
        Event::ShelfRemoved { session_id, .. } => sees(session_id.as_deref()),
        Event::GraphChanged { item } => grant.is_none() && !item.background,
        Event::InboxItem { .. }
        | Event::InboxCleared { .. }
        | Event::AutonomyChanged(_)
        | Event::GraphEdited { .. }
        | Event::GraphRemoved { .. }
        | Event::BacklogChanged => grant.is_none(),
        _ => false,
    };
    let mut event = is_shown.then(|| event.clone())?;
    if let Event::GraphChanged { item } = &mut event {
        item.workdir = item.workdir.rsplit('/').next().unwrap_or_default().into();
    }
    Some(event)
}

/// `only` names the one browser session that it shows.
pub fn for_cockpit(event: Arc<Event>, only: Option<&str>) -> Option<Arc<Event>> {
    let is_shown = |session: &str| only.is_none_or(|only| only == session);
    match &*event {
        Event::BrowserStep { session, .. } if is_shown(session) => Some(event),
        Event::BrowserChanged(lane) => {
            let mut lane = lane.clone();
            lane.sessions.retain(|session| is_shown(&session.name));
            lane.tabs.retain(|tab| is_shown(&tab.session));
            Some(Arc::new(Event::BrowserChanged(lane)))
        }
        _ => None,
    }
}
