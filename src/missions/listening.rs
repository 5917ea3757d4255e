//! The missions that an event unlocks.

use std::sync::Arc;

use canopy_protocol::Event;
use canopy_protocol::session::SessionKind;
use canopy_protocol::thread::RowBody;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::Missions;
use super::graphs::Bookmarks;

impl Missions {
    pub(super) async fn listen(self: Arc<Self>, mut events: Receiver<Arc<Event>>) {
        let mut bookmarks = Bookmarks::new();
        loop {
            match events.recv().await.as_deref() {
                Ok(Event::GraphChanged { item }) => self.follow_graph(item, &mut bookmarks).await,
                Ok(Event::GraphRemoved { id }) => drop(bookmarks.remove(id)),
                Ok(event) => unlocked_by(event).into_iter().for_each(|id| self.unlock(id)),
                Err(RecvError::Lagged(_)) => {
                    for (id, bookmark) in &mut bookmarks {
                        self.read_on(id, bookmark).await;
                    }
                }
                Err(RecvError::Closed) => return,
            }
        }
    }
}

fn unlocked_by(event: &Event) -> Option<&'static str> {
    Some(match event {
        Event::SessionAdded { item } if item.kind == SessionKind::Agent => "first-agent",
        Event::AgentRunEnded { passed: true, .. } => "background-run",
        Event::RemoteChanged(remote) if remote.devices.iter().any(|it| it.login.is_none()) => {
            "phone"
        }
        Event::ShelfAdded { item } if item.run_id.is_none() => "shelf",
        Event::ThreadRow { row, .. } if row.body == RowBody::TurnEnded => "thread",
        Event::BrowserStep { step, .. } if step.action == "open" && !step.failed => "browser",
        _ => return None,
    })
}
