//! The tabs and panes that every TUI shares. They outlive the TUIs and the daemon.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::layout::{Edit, EditLayout, GetLayout, Layout, View};
use canopy_protocol::{Error, Event};
use parking_lot::Mutex;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use crate::dispatch::{Call, Routes, Services};

const KEPT_AS: &str = "layout";

pub struct LayoutDesk {
    services: Arc<Services>,
    layout: Mutex<Layout>,
    session_exists: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl LayoutDesk {
    pub fn start(
        services: Arc<Services>,
        session_exists: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Arc<Self> {
        let events = services.events.subscribe();
        let kept = services.kept.get(KEPT_AS);
        let kept = kept.inspect_err(|cause| tracing::warn!("the layout starts empty: {cause:#}"));
        let layout = kept.ok().flatten().unwrap_or_default();
        let session_exists = Box::new(session_exists);
        let desk = Arc::new(Self { services, layout: Mutex::new(layout), session_exists });
        desk.drop_lost_sessions();
        tokio::spawn(desk.clone().follow_sessions(events));
        desk
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::get);
        routes.add(self, Self::edit);
    }

    /// For a capability that opens and closes panes of its own.
    pub fn arrange(&self, change: impl FnOnce(&mut Layout)) {
        let mut layout = self.layout.lock();
        let before = layout.revision;
        change(&mut layout);
        if layout.revision != before {
            self.announce(&layout);
        }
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
                Ok(Event::ThreadRemoved { id }) => self.arrange(|layout| {
                    layout.retain(|view| !matches!(view, View::Thread(shown) if shown == id));
                }),
                Err(RecvError::Closed) => return,
                _ => {}
            }
        }
    }

    fn can_show(&self, view: &View) -> bool {
        !matches!(view, View::Terminal(id) if !(self.session_exists)(id))
    }

    fn drop_lost_sessions(&self) {
        self.arrange(|layout| {
            layout.retain(|view| self.can_show(view));
        });
    }

    fn announce(&self, layout: &Layout) {
        self.services.events.publish(Event::LayoutChanged { layout: layout.clone() });
        self.services.kept.put(KEPT_AS, layout);
    }
}
