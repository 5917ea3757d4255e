//! The operations on sessions.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::session::{
    self as wire, Ack, Attach, Detach, Folders, GetSession, HistoryRows, HostColors, Kill,
    ListFolders, ListSessions, Locate, Located, Matches, ReadHistory, ReadSession, ReleaseSize,
    Rename, Resize, Search, SendKeys, Session, SessionText, Spawn, Spawned, Viewport, WriteBytes,
};
use canopy_protocol::{Done, Role};

use super::viewer::Viewer;
use super::{Sessions, folders, place, search, sizing, spawning, ssh_agent};
use crate::dispatch::{Call, Routes};
use crate::terminal::Size;

const MOST_HISTORY_ROWS: u32 = 5000;

impl Sessions {
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list).tool_name(Some("session_list"));
        routes.add(self, Self::get);
        routes.add(self, Self::spawn);
        routes.add(self, Self::end);
        routes.add(self, Self::list_resumable);
        routes.add(self, Self::resume);
        routes.add(self, Self::read);
        routes.add(self, Self::history);
        routes.add(self, Self::locate);
        routes.add(self, Self::attach);
        routes.add(self, Self::detach);
        routes.add(self, Self::ack);
        routes.add(self, Self::viewport);
        routes.add(self, Self::resize);
        routes.add(self, Self::release_size);
        routes.add(self, Self::set_host_colors);
        routes.add(self, Self::rename);
        routes.add(self, Self::search);
        routes.add(self, Self::list_folders);
        routes.add(self, Self::write);
        routes.add(self, Self::send_keys);
        routes.add(self, Self::wait);
        routes.add(self, Self::start_agent);
        self.status_routes(routes);
        self.prompt_routes(routes);
    }

    pub fn items(&self) -> Vec<Session> {
        self.open.lock().iter().map(|live| live.item()).collect()
    }

    async fn list(self: Arc<Self>, call: Call, _: ListSessions) -> Result<wire::Sessions> {
        let mut items = self.items();
        items.retain(|item| call.sees(Some(&item.id)));
        Ok(wire::Sessions { items })
    }

    async fn get(self: Arc<Self>, _: Call, request: GetSession) -> Result<Session> {
        Ok(self.find(&request.id)?.item())
    }

    async fn spawn(self: Arc<Self>, call: Call, mut request: Spawn) -> Result<Spawned> {
        let neighbour = request.beside.as_deref().and_then(|id| self.find(id).ok());
        request.workdir =
            neighbour.and_then(|live| place::folder_now(&live)).unwrap_or(request.workdir);
        Ok(Spawned { id: self.create(request, call.environment()).await? })
    }

    async fn end(self: Arc<Self>, _: Call, request: Kill) -> Result<Done> {
        let _not_while_it_starts = match self.find(&request.id)?.is_over() {
            true => Some(self.resuming.lock().await),
            false => None,
        };
        self.kill(&self.find(&request.id)?).await;
        Ok(Done {})
    }

    async fn read(self: Arc<Self>, _: Call, request: ReadSession) -> Result<SessionText> {
        Ok(SessionText { text: self.find(&request.id)?.text(request.history, request.ansi) })
    }

    async fn history(self: Arc<Self>, _: Call, request: ReadHistory) -> Result<HistoryRows> {
        let live = self.find(&request.id)?;
        let emulator = &mut live.state().emulator;
        let state = emulator.state();
        let from = request.from.max(state.oldest);
        let count = request.count.min(MOST_HISTORY_ROWS) as usize;
        let rows = emulator.lines_from(from).take(count).collect();
        Ok(HistoryRows { epoch: state.epoch, from, rows, bookmark: emulator.bookmark(from) })
    }

    async fn locate(self: Arc<Self>, _: Call, request: Locate) -> Result<Located> {
        let live = self.find(&request.id)?;
        let emulator = &mut live.state().emulator;
        let cursor = emulator.locate(request.cursor);
        let anchor = request.anchor.map(|anchor| emulator.locate(anchor));
        Ok(Located { epoch: emulator.state().epoch, cursor, anchor })
    }

    async fn attach(self: Arc<Self>, call: Call, request: Attach) -> Result<Done> {
        Viewer::attach(self.find(&request.id)?, call.client()?, request.format);
        Ok(Done {})
    }

    // A client may speak of a session whose removal it has not heard of yet, which is no error.
    async fn detach(self: Arc<Self>, call: Call, request: Detach) -> Result<Done> {
        if let Ok(live) = self.find(&request.id) {
            Viewer::detach(&live, call.client()?);
            live.withdraw_viewport(call.client()?.id);
        }
        Ok(Done {})
    }

    async fn ack(self: Arc<Self>, call: Call, request: Ack) -> Result<Done> {
        let client = call.client()?;
        if let Ok(live) = self.find(&request.id) {
            let viewer =
                live.state().viewers().filter(|viewer| viewer.client.id == client.id).last();
            viewer.inspect(|viewer| viewer.acknowledged.notify_one());
        }
        Ok(Done {})
    }

    async fn viewport(self: Arc<Self>, call: Call, request: Viewport) -> Result<Done> {
        let size = Size::clamped(request.cols, request.rows);
        self.find(&request.id)?.offer_viewport(call.client()?, size);
        ssh_agent::follow(&self.services.home, &call.environment());
        Ok(Done {})
    }

    async fn resize(self: Arc<Self>, call: Call, request: Resize) -> Result<Done> {
        let (live, client) = (self.find(&request.id)?, call.client()?);
        let Resize { cols, rows, .. } = request;
        match call.caller.role {
            Role::Device => live.hold_size_paced(client, sizing::clamped_for_device(cols, rows)),
            _ => live.hold_size(client, Size::clamped(cols, rows)),
        }
        Ok(Done {})
    }

    async fn release_size(self: Arc<Self>, call: Call, request: ReleaseSize) -> Result<Done> {
        self.find(&request.id)?.release_size(call.client()?.id);
        Ok(Done {})
    }

    async fn set_host_colors(self: Arc<Self>, _: Call, colors: HostColors) -> Result<Done> {
        for live in self.open.lock().iter() {
            live.state().emulator.set_host_colors(colors.clone());
        }
        *self.host_colors.lock() = colors;
        Ok(Done {})
    }

    async fn rename(self: Arc<Self>, _: Call, request: Rename) -> Result<Done> {
        let (live, name) = (self.find(&request.id)?, spawning::checked_name(&request.name)?);
        if name != live.item().name {
            self.check_name_is_free(&name)?;
            live.state().record.item.name = name;
            live.announce();
            live.save();
        }
        Ok(Done {})
    }

    async fn search(self: Arc<Self>, _: Call, request: Search) -> Result<Matches> {
        let sessions = match &request.id {
            Some(id) => vec![self.find(id)?],
            None => self.open.lock().clone(),
        };
        Ok(Matches { matches: search::search(&sessions, &request).await? })
    }

    async fn list_folders(self: Arc<Self>, call: Call, request: ListFolders) -> Result<Folders> {
        let asked = request.path.as_deref().unwrap_or("~");
        let folder = spawning::folder("dir_list", "path", asked, &call.environment())?;
        tokio::task::spawn_blocking(move || folders::list(&folder)).await?
    }

    async fn write(self: Arc<Self>, call: Call, request: WriteBytes) -> Result<Done> {
        self.find(&request.id)?.write(&request.data, call.client.as_ref())?;
        Ok(Done {})
    }

    async fn send_keys(self: Arc<Self>, call: Call, request: SendKeys) -> Result<Done> {
        self.find(&request.id)?.send(&request.inputs, call.client.as_ref())?;
        Ok(Done {})
    }
}
