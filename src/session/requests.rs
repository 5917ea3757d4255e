//! The operations on sessions.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::screen::Row;
use canopy_protocol::screen::ansi::Pen;
use canopy_protocol::session::{
    self as wire, Ack, Attach, Catalog, Detach, GetCatalog, GetSession, HistoryRows, Kill,
    ListSessions, ReadHistory, ReadSession, Resize, SendKeys, Session, SessionText, Spawn, Spawned,
    StreamFormat, Viewport, WriteBytes,
};
use canopy_protocol::{Done, Error};

use super::viewer::Viewer;
use super::{Sessions, catalog};
use crate::dispatch::{Call, Routes};
use crate::harness::Harnesses;
use crate::terminal::Size;

const MOST_HISTORY_ROWS: u32 = 5000;

impl Sessions {
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list).tool_name(Some("session_list"));
        routes.add(self, Self::get);
        routes.add(self, Self::catalog);
        routes.add(self, Self::spawn);
        routes.add(self, Self::end);
        routes.add(self, Self::read);
        routes.add(self, Self::history);
        routes.add(self, Self::attach);
        routes.add(self, Self::detach);
        routes.add(self, Self::ack);
        routes.add(self, Self::viewport);
        routes.add(self, Self::resize);
        routes.add(self, Self::write);
        routes.add(self, Self::send_keys);
    }

    pub fn items(&self) -> Vec<Session> {
        self.open.lock().iter().map(|live| live.item()).collect()
    }

    async fn list(self: Arc<Self>, _: Call, _: ListSessions) -> Result<wire::Sessions> {
        Ok(wire::Sessions { items: self.items() })
    }

    async fn get(self: Arc<Self>, _: Call, request: GetSession) -> Result<Session> {
        Ok(self.find(&request.id)?.item())
    }

    async fn catalog(self: Arc<Self>, call: Call, _: GetCatalog) -> Result<Catalog> {
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        Ok(catalog::catalog(&harnesses, &call.environment(), &self.items()))
    }

    async fn spawn(self: Arc<Self>, call: Call, request: Spawn) -> Result<Spawned> {
        Ok(Spawned { id: self.create(request, call.environment()).await? })
    }

    async fn end(self: Arc<Self>, _: Call, request: Kill) -> Result<Done> {
        self.kill(&self.find(&request.id)?).await;
        Ok(Done {})
    }

    async fn read(self: Arc<Self>, _: Call, request: ReadSession) -> Result<SessionText> {
        let live = self.find(&request.id)?;
        let emulator = &mut live.state().emulator;
        let from = if request.history { 0 } else { emulator.state().top };
        Ok(SessionText { text: as_text(emulator.lines_from(from), request.ansi) })
    }

    async fn history(self: Arc<Self>, _: Call, request: ReadHistory) -> Result<HistoryRows> {
        let live = self.find(&request.id)?;
        let emulator = &mut live.state().emulator;
        let state = emulator.state();
        let from = request.from.max(state.oldest);
        let count = request.count.min(MOST_HISTORY_ROWS) as usize;
        let rows = emulator.lines_from(from).take(count).cloned().collect();
        Ok(HistoryRows { epoch: state.epoch, from, rows })
    }

    async fn attach(self: Arc<Self>, call: Call, request: Attach) -> Result<Done> {
        ensure!(
            request.format == StreamFormat::Rows,
            Error::bad_request("attach: field 'format' must be \"rows\"")
        );
        Viewer::attach(self.find(&request.id)?, call.client()?);
        Ok(Done {})
    }

    // A client may speak of a session whose removal it has not heard of yet, which is no error.
    async fn detach(self: Arc<Self>, call: Call, request: Detach) -> Result<Done> {
        if let Ok(live) = self.find(&request.id) {
            Viewer::detach(&live, call.client()?);
            live.state().sizing.withdraw(call.client()?);
            live.fit();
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
        let live = self.find(&request.id)?;
        live.state().sizing.offer(call.client()?, Size::clamped(request.cols, request.rows));
        live.fit();
        Ok(Done {})
    }

    async fn resize(self: Arc<Self>, _: Call, request: Resize) -> Result<Done> {
        self.find(&request.id)?.resize(Size::clamped(request.cols, request.rows));
        Ok(Done {})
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

/// A line that was wrapped is one line again, and empty rows at the end are left out.
fn as_text<'a>(rows: impl Iterator<Item = &'a Row>, ansi: bool) -> String {
    let (mut text, mut pen) = (String::new(), Pen::default());
    for row in rows {
        match ansi {
            true => pen.write_row(&mut text, row),
            false if row.wrapped => text.push_str(&row.text),
            false => text.push_str(row.text.trim_end_matches(' ')),
        }
        if !row.wrapped {
            text.push('\n');
        }
    }
    text.truncate(text.trim_end_matches('\n').len());
    text
}
