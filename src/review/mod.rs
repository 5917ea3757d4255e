//! Showing what a spec, a sandbox or a session has changed, and taking comments back to its agent.

mod authors;
mod message;
mod sending;
mod source;
mod store;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::review::{DeleteComment, Diff, GetDiff, SaveComment};
use canopy_protocol::{Done, Error, Event};
use tokio::sync::Mutex;

use crate::dispatch::{Call, Routes, Services};
use crate::graph::Engine;
use crate::id;
use crate::sandbox::Sandboxes;
use crate::session::Sessions;
pub use store::SCHEMA;

const MAX_COMMENT_BYTES: usize = 64 << 10;
const MAX_COMMENTED_LINES: usize = 1000;

pub struct Reviews {
    services: Arc<Services>,
    engine: Arc<Engine>,
    sessions: Arc<Sessions>,
    sandboxes: Arc<Sandboxes>,
    /// Held while comments are being sent, so that none goes twice and no edit of one is lost.
    sending: Mutex<()>,
}

impl Reviews {
    pub fn start(
        services: Arc<Services>,
        engine: Arc<Engine>,
        sessions: Arc<Sessions>,
        sandboxes: Arc<Sandboxes>,
    ) -> Arc<Self> {
        Arc::new(Self { services, engine, sessions, sandboxes, sending: Mutex::default() })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::diff);
        routes.add(self, Self::save_comment);
        routes.add(self, Self::delete_comment);
        routes.add(self, Self::send_comments);
    }

    async fn diff(self: Arc<Self>, call: Call, request: GetDiff) -> Result<Diff> {
        let source = self.source(&request.subject, &call.environment()).await?;
        let comparison = source.compare(request.from.as_deref()).await?;
        let (mut files, unlisted) = (comparison.files, comparison.unlisted as u32);
        let versioned = tokio::task::spawn_blocking(move || {
            let mut hasher = DefaultHasher::new();
            files.hash(&mut hasher);
            let version = format!("{:x}", hasher.finish());
            if request.known.as_ref() == Some(&version) {
                files.clear();
            }
            (files, version)
        });
        let ((files, version), subject) = (versioned.await?, source.about.subject.clone());
        let comments = self.services.store.transact(move |tx| store::on(tx, &subject)).await?;
        Ok(Diff { files, version, unlisted, comments, ..source.about })
    }

    async fn save_comment(self: Arc<Self>, call: Call, request: SaveComment) -> Result<Done> {
        let mut comment = request.comment;
        comment.text = comment.text.trim().replace("\r\n", "\n");
        ensure!(
            !comment.text.is_empty(),
            Error::bad_request("the comment is empty; give it some text")
        );
        ensure!(
            comment.text.len() <= MAX_COMMENT_BYTES,
            Error::too_large("a comment may hold 64 KiB at most; shorten it")
        );
        ensure!(
            comment.lines.len() <= MAX_COMMENTED_LINES,
            Error::too_large(
                "a comment may be on 1,000 lines at most; comment on the file instead"
            )
        );
        if comment.id.is_empty() {
            comment.id = id::new();
        }
        let subject = self.source(&request.subject, &call.environment()).await?.about.subject;
        self.change_comments(move |tx| store::save(tx, &subject, &comment)).await
    }

    async fn delete_comment(self: Arc<Self>, _: Call, request: DeleteComment) -> Result<Done> {
        self.change_comments(move |tx| store::delete(tx, &[request.id])).await
    }

    async fn change_comments(
        &self,
        change: impl FnOnce(&rusqlite::Transaction) -> Result<()> + Send + 'static,
    ) -> Result<Done> {
        let _alone = self.sending.lock().await;
        self.services.store.transact(change).await?;
        self.services.events.publish(Event::CommentsChanged);
        Ok(Done {})
    }
}
