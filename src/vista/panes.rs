//! Keeps the layout in step with the panels. A panel gets a pane once its author has one, and is
//! closed when a person closes that pane or the author is gone.

use std::sync::Arc;

use canopy_protocol::layout::View;
use canopy_protocol::vista::Author;
use canopy_protocol::{Error, ErrorCode, Event};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::{Vistas, store};

impl Vistas {
    pub(super) async fn follow(self: Arc<Self>, mut events: Receiver<Arc<Event>>) {
        self.close_orphans().await;
        loop {
            match events.recv().await.as_deref() {
                Ok(Event::LayoutChanged { .. }) => self.close_dismissed().await,
                Ok(Event::SessionRemoved { .. } | Event::ThreadRemoved { .. })
                | Err(RecvError::Lagged(_)) => self.close_orphans().await,
                Err(RecvError::Closed) => return,
                _ => {}
            }
        }
    }

    async fn close_orphans(&self) {
        let authors: Vec<_> = self.open.lock().keys().cloned().collect();
        for author in authors {
            if !self.exists(&author).await {
                self.close_all(author).await;
            }
        }
        self.close_dismissed().await;
    }

    async fn exists(&self, author: &Author) -> bool {
        match author {
            Author::Session(id) => self.sessions.exists(id),
            Author::Thread(id) => !self.threads.find(id).await.is_err_and(|failure| {
                failure.downcast_ref::<Error>().is_some_and(|it| it.code == ErrorCode::NotFound)
            }),
        }
    }

    async fn close_dismissed(&self) {
        for author in self.arrange() {
            self.close_all(author).await;
        }
    }

    async fn close_all(&self, author: Author) {
        if let Err(cause) = self.change(author, |db, author| store::close(db, author, None)).await {
            tracing::warn!("a panel cannot be closed: {cause:#}");
        }
    }

    /// Gives the authors whose panel had a pane and has none now.
    pub(super) fn arrange(&self) -> Vec<Author> {
        let (mut open, mut dismissed) = (self.open.lock(), Vec::new());
        self.layout.arrange(|layout| {
            layout
                .retain(|view| !matches!(view, View::Panel(author) if !open.contains_key(author)));
            for (author, held) in open.iter_mut() {
                let view = View::Panel(author.clone());
                match layout.showing(&view) {
                    Some(_) => held.has_had_pane = true,
                    None if held.has_had_pane => dismissed.push(author.clone()),
                    None => held.has_had_pane = layout.put_beside(view, &author.view()),
                }
            }
        });
        dismissed
    }
}
