//! Agents' panels. A call is relayed to the clients, and the first to acknowledge it decides. Only
//! then is the tab stored, so an agent is never told that something is shown which nobody can see.

mod arguments;
mod panes;
mod relay;
mod store;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::vista::{
    AckVista, Author, ClosePanelTab, CloseVista, FilledTab, GetPanelTab, ListVistas, OpenVista,
    Panel, PanelTab, Panels, UpdateVista, VistaCall, VistaError, WatchPanels,
};
use canopy_protocol::{Done, Event, Operation, frame};
use parking_lot::Mutex;
use rusqlite::Connection;
use serde_json::Value;

use crate::dispatch::{Call, Fields, Routes, Scope, Services};
use crate::id;
use crate::layout::LayoutDesk;
use crate::session::Sessions;
use crate::thread::Threads;
use relay::Relay;
pub use store::SCHEMA;

pub struct Vistas {
    services: Arc<Services>,
    layout: Arc<LayoutDesk>,
    sessions: Arc<Sessions>,
    threads: Arc<Threads>,
    relay: Arc<Relay>,
    open: Mutex<BTreeMap<Author, OpenPanel>>,
}

#[derive(Default)]
struct OpenPanel {
    tabs: Vec<PanelTab>,
    has_had_pane: bool,
}

impl Vistas {
    pub async fn start(
        services: Arc<Services>,
        layout: Arc<LayoutDesk>,
        sessions: Arc<Sessions>,
        threads: Arc<Threads>,
    ) -> Arc<Self> {
        let events = services.events.subscribe();
        let stored = services.store.transact(|db| {
            let panels = store::authors(db)?.into_iter().map(|author| store::panel(db, author));
            panels.collect::<Result<Vec<_>>>()
        });
        let stored =
            stored.await.inspect_err(|cause| tracing::warn!("no panel is kept: {cause:#}"));
        let held = |Panel { author, tabs }| (author, OpenPanel { tabs, has_had_pane: false });
        let open = Mutex::new(stored.into_iter().flatten().map(held).collect());
        let vistas =
            Arc::new(Self { services, layout, sessions, threads, relay: Arc::default(), open });
        tokio::spawn(vistas.clone().follow(events));
        vistas
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::open).ungated();
        routes.add(self, Self::update).ungated();
        routes.add(self, Self::list).ungated();
        routes.add(self, Self::close).ungated();
        routes.add(self, Self::acknowledge);
        routes.add(self, Self::watch);
        routes.add(self, Self::get_tab);
        routes.add(self, Self::close_tab);
    }

    async fn open(self: Arc<Self>, call: Call, request: OpenVista) -> Result<Fields> {
        let OpenVista { title, markdown, diff, table } = request.clone();
        let content = arguments::content(markdown, diff, table)?;
        let content = content.ok_or(VistaError::InvalidArgs.with(arguments::ONE_KIND))?;
        let title = arguments::title(title).unwrap_or(content.kind().to_string());
        let (author, value) = self.ask(&call, &request, Some(id::short(&id::new()).into())).await?;
        let id = value.get("tabId").and_then(|id| id.as_str()).unwrap_or_default().to_owned();
        self.change(author, move |db, author| store::open(db, author, &id, &title, &content))
            .await?;
        Ok(value)
    }

    async fn update(self: Arc<Self>, call: Call, request: UpdateVista) -> Result<Fields> {
        let UpdateVista { tab_id: id, title, markdown, diff, table } = request.clone();
        let (title, content) =
            (arguments::title(title), arguments::content(markdown, diff, table)?);
        if title.is_none() && content.is_none() {
            let advice = "give a `title`, or one of `markdown`, `diff` and `table`";
            return Err(VistaError::InvalidArgs.with(advice).into());
        }
        let (author, value) = self.ask(&call, &request, Some(id.clone())).await?;
        self.change(author, move |db, author| store::update(db, author, &id, title, content))
            .await?;
        Ok(value)
    }

    async fn list(self: Arc<Self>, call: Call, request: ListVistas) -> Result<Fields> {
        Ok(self.ask(&call, &request, None).await?.1)
    }

    async fn close(self: Arc<Self>, call: Call, request: CloseVista) -> Result<Fields> {
        let (author, value) = self.ask(&call, &request, Some(request.tab_id.clone())).await?;
        self.change(author, move |db, author| store::close(db, author, Some(&request.tab_id)))
            .await?;
        Ok(value)
    }

    /// Relays the call, and gives whose it is and the value that it was acknowledged with.
    async fn ask<O: Operation>(
        &self,
        call: &Call,
        request: &O,
        tab_id: Option<String>,
    ) -> Result<(Author, Fields)> {
        let (tool, call_id) = (O::DECLARATION.name, id::new());
        let unseen = |why| VistaError::NoPanel.with(format!("{why}; say it in your reply instead"));
        let (author, turn_id) = match (&call.caller.scope, call.caller.session()) {
            (_, Some(id)) => (Author::Session(id.into()), id.into()),
            (Some(Scope::Thread(id)), _) => {
                let turn_id = self.threads.find(id).await?.running_turn_id;
                (Author::Thread(id.clone()), turn_id.ok_or(unseen("your turn is over"))?)
            }
            _ => return Err(unseen("you run in no session or thread, so you have no pane").into()),
        };
        let relayed = VistaCall {
            author: author.clone(),
            turn_id,
            tool_call_id: call_id.clone(),
            tool_name: tool.into(),
            tab_id,
        };
        let acknowledged = self.relay.expect(relayed.clone());
        let mut is_heard = self.relay.is_watched();
        if let Author::Thread(id) = &author {
            let mut arguments = frame::fields_of(request)?;
            arguments.retain(|_, value| !value.is_null());
            self.threads.start_tool_call(id, &call_id, tool, arguments.into()).await?;
            is_heard |= self.threads.followers.has_any(id);
        }
        self.services.events.publish(Event::VistaCalled(relayed));
        let answer = if is_heard { acknowledged.await } else { Err(unseen("no TUI is attached")) };
        if let Author::Thread(id) = &author {
            let said = answer.clone().map(|value| Value::Object(value).to_string());
            let said = said.as_deref().map_err(|error| error.message.as_str());
            self.threads.end_tool_call(id, &call_id, tool, said).await?;
        }
        Ok((author, answer?))
    }

    /// Stores a change of a panel, and shows it on every client.
    async fn change(
        &self,
        author: Author,
        work: impl FnOnce(&Connection, &Author) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let changed = self.services.store.transact(move |db| {
            work(db, &author)?;
            store::panel(db, author)
        });
        let item = changed.await?;
        if item.tabs.is_empty() {
            self.open.lock().remove(&item.author);
        } else {
            self.open.lock().entry(item.author.clone()).or_default().tabs = item.tabs.clone();
        }
        self.services.events.publish(Event::PanelChanged { item });
        self.arrange();
        Ok(())
    }

    async fn acknowledge(self: Arc<Self>, _: Call, ack: AckVista) -> Result<Done> {
        self.relay.acknowledge(ack)?;
        Ok(Done {})
    }

    async fn watch(self: Arc<Self>, call: Call, _: WatchPanels) -> Result<Panels> {
        self.relay.watch(call.client()?);
        let open = self.open.lock();
        let items =
            open.iter().map(|(author, it)| Panel { author: author.clone(), tabs: it.tabs.clone() });
        Ok(Panels { items: items.collect() })
    }

    async fn get_tab(self: Arc<Self>, _: Call, request: GetPanelTab) -> Result<FilledTab> {
        let GetPanelTab { author, tab_id } = request;
        self.services.store.transact(move |db| store::filled(db, &author, &tab_id)).await
    }

    async fn close_tab(self: Arc<Self>, _: Call, request: ClosePanelTab) -> Result<Done> {
        let ClosePanelTab { author, tab_id } = request;
        self.change(author, move |db, author| store::close(db, author, Some(&tab_id))).await?;
        Ok(Done {})
    }
}
