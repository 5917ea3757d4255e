//! What people's clients and agents' hooks tell the daemon.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::agent::{SignalStatus, Watching};
use canopy_protocol::session::Session;
use canopy_protocol::{Done, Error, Role};

use super::machine::{Reading, Signal};
use crate::dispatch::{Call, Routes};
use crate::session::Sessions;

const LONGEST_CONVERSATION_ID: usize = 200;

impl Sessions {
    pub fn status_routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::watching);
        routes.add(self, Self::signal).ungated().tool_name(None);
    }

    /// Waits until the session is as wanted. Gives false if it ends first.
    pub async fn until(&self, id: &str, is_wanted: impl Fn(&Session) -> bool) -> bool {
        let Ok(live) = self.find(id) else { return false };
        let mut looked = live.looked.subscribe();
        // The last look may be from before the output that has been read since.
        super::look(&live);
        drop(looked.wait_for(|()| live.is_over() || is_wanted(&live.item())).await);
        !live.is_over()
    }

    async fn watching(self: Arc<Self>, call: Call, request: Watching) -> Result<Done> {
        let client = call.client()?;
        // A client may name a session whose removal it has not heard of yet.
        let watched: Vec<_> = request.ids.iter().filter_map(|id| self.find(id).ok()).collect();
        self.audience.watch(client, watched.iter().map(|it| it.id.clone()).collect());
        let (audience, person) = (self.audience.clone(), client.id);
        client.on_close("watching".into(), move || audience.leave(person));
        for live in watched {
            if std::mem::take(&mut live.state().record.item.unseen) {
                live.announce();
                live.save();
            }
        }
        Ok(Done {})
    }

    async fn signal(self: Arc<Self>, call: Call, request: SignalStatus) -> Result<Done> {
        let live = self.find(&request.id)?;
        let is_own = call.caller.session() == Some(&live.id);
        ensure!(
            is_own || call.caller.role == Role::Owner,
            Error::forbidden("an agent may give only its own status")
        );
        if let Some(id) = &request.conversation {
            ensure!(
                id.len() <= LONGEST_CONVERSATION_ID && id.starts_with(char::is_alphanumeric),
                Error::bad_request(format!(
                    "a conversation's id starts with a letter or digit and has at most {LONGEST_CONVERSATION_ID} bytes"
                ))
            );
            live.note_conversation(id);
        }
        let reading = Reading::new(request.status, request.detail.as_deref());
        live.state().tracker.hear(Signal::Hook(reading));
        super::look(&live);
        // What has to be looked at again later is then noticed too.
        live.changed.send_replace(());
        Ok(Done {})
    }
}
