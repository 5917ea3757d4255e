//! Telling a session of a file. An agent gets a prompt; nothing else ever gets an Enter.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::remote::Level;
use canopy_protocol::session::SessionKind;
use canopy_protocol::shelf::{Sender, ShelfItem, TellOfFile};
use canopy_protocol::{Done, Error, Event};

use super::{Shelf, no_such_shelf};
use crate::dispatch::Call;

impl Shelf {
    pub(super) async fn tell_of_file(
        self: Arc<Self>,
        call: Call,
        request: TellOfFile,
    ) -> Result<Done> {
        let (item, session) =
            (self.find(&call, &request.file_id)?, self.sessions.item(&request.id)?);
        ensure!(call.sees(Some(&session.id)), no_such_shelf());
        ensure!(may_type(&call), Error::forbidden("your grant is to view, not to type"));
        if session.kind == SessionKind::Agent {
            self.sessions.leave_prompt(&session.id, &notice(&item), |_| Ok(())).await?;
        } else {
            ensure!(
                !item.path.contains(char::is_control),
                Error::bad_request("the path holds a control character; move CANOPY_HOME")
            );
            self.sessions.paste(&session.id, format!("{} ", shlex::try_quote(&item.path)?))?;
        }
        Ok(Done {})
    }

    /// For a file that a person has put on an agent's shelf. It is there whatever comes of this.
    pub(super) async fn tell_of_arrival(&self, call: &Call, item: &ShelfItem) {
        let session = item.session_id.as_ref().and_then(|id| self.sessions.item(id).ok());
        let agent = session.filter(|it| it.kind == SessionKind::Agent && it.exit_code.is_none());
        // A file's name is text of the sender's choosing, so this is a way of typing.
        let Some(agent) = agent.filter(|_| may_type(call)) else { return };
        if let Err(cause) = self.sessions.leave_prompt(&agent.id, &notice(item), |_| Ok(())).await {
            let text = format!("{} was not told of {}: {cause:#}", agent.name, item.name);
            self.services.events.publish(Event::Warning { id: agent.id, text });
        }
    }
}

fn may_type(call: &Call) -> bool {
    call.peer().and_then(|peer| peer.trust).is_none_or(|trust| trust.level >= Level::Type)
}

fn notice(ShelfItem { name, size, path, caption, from, .. }: &ShelfItem) -> String {
    // A small file must not read as an empty one.
    let megabytes = (*size as f64 / f64::from(1 << 20)).max(0.1);
    // An agent's caption must not pass for the user's words.
    let caption = caption.as_ref().filter(|_| *from == Sender::User);
    let caption = caption.map(|caption| format!(" ({caption})")).unwrap_or_default();
    format!("📎 the user attached {name} ({megabytes:.1} MB) → {path}{caption}")
}
