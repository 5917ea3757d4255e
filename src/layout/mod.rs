//! The tabs and panes that every TUI shares. They outlive the TUIs and the daemon.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::layout::{Edit, EditLayout, GetLayout, Layout, View};
use canopy_protocol::{Error, Event};
use parking_lot::Mutex;
use rusqlite::OptionalExtension;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use crate::dispatch::{Call, Routes, Services};

pub const SCHEMA: &str = include_str!("schema.sql");

pub struct LayoutDesk {
    services: Arc<Services>,
    layout: Mutex<Layout>,
    session_exists: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl LayoutDesk {
    pub async fn start(
        services: Arc<Services>,
        session_exists: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Result<Arc<Self>> {
        let events = services.events.subscribe();
        let stored = services.store.transact(|tx| {
            let query = "SELECT document FROM layout";
            Ok(tx.query_row(query, [], |row| row.get::<_, String>(0)).optional()?)
        });
        let layout = stored.await?.map_or_else(Layout::default, |document| {
            serde_json::from_str(&document).unwrap_or_else(|cause| {
                tracing::warn!("the stored layout cannot be read, so it starts empty: {cause}");
                Layout::default()
            })
        });
        let session_exists = Box::new(session_exists);
        let desk = Arc::new(Self { services, layout: Mutex::new(layout), session_exists });
        desk.drop_lost_sessions();
        tokio::spawn(desk.clone().follow_sessions(events));
        Ok(desk)
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::get);
        routes.add(self, Self::edit);
    }

    async fn get(self: Arc<Self>, _: Call, _: GetLayout) -> Result<Layout> {
        Ok(self.layout.lock().clone())
    }

    async fn edit(self: Arc<Self>, _: Call, request: EditLayout) -> Result<Layout> {
        if let Edit::Open { view, .. } | Edit::Split { view, .. } | Edit::Show { view, .. } =
            &request.edit
        {
            ensure!(self.can_show(view), Error::not_found("that session is gone; pick another"));
        }
        let mut layout = self.layout.lock();
        layout.apply(request.edit)?;
        self.announce(&layout);
        Ok(layout.clone())
    }

    async fn follow_sessions(self: Arc<Self>, mut events: Receiver<Arc<Event>>) {
        loop {
            match events.recv().await.as_deref() {
                Ok(Event::SessionRemoved { .. }) | Err(RecvError::Lagged(_)) => {
                    self.drop_lost_sessions()
                }
                Err(RecvError::Closed) => return,
                _ => {}
            }
        }
    }

    fn can_show(&self, view: &View) -> bool {
        !matches!(view, View::Terminal(id) if !(self.session_exists)(id))
    }

    fn drop_lost_sessions(&self) {
        let mut layout = self.layout.lock();
        if layout.retain(|view| self.can_show(view)) {
            self.announce(&layout);
        }
    }

    /// The store writes in order, and nobody waits for it: a change of focus must feel instant.
    fn announce(&self, layout: &Layout) {
        self.services.events.publish(Event::LayoutChanged { layout: layout.clone() });
        let layout = layout.clone();
        let saved = self.services.store.transact(move |tx| {
            let statement = "INSERT OR REPLACE INTO layout (id, document) VALUES (1, ?1)";
            Ok(tx.execute(statement, [serde_json::to_string(&layout)?])?)
        });
        tokio::spawn(async {
            if let Err(cause) = saved.await {
                tracing::warn!("cannot save the layout: {cause:#}");
            }
        });
    }
}
