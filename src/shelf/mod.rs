//! Files that agents and people pass to each other: a shelf for each session, and the host's.

mod content;
mod disk;
mod download;
mod lending;
mod picture;
mod reach;
mod reading;
mod retention;
mod sending;
mod telling;
mod upload;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::session::{Session, SessionKind};
use canopy_protocol::shelf::{
    DeleteFile, ListShelf, MAX_CAPTION_CHARS, Sender, ShelfItem, Shelved,
};
use canopy_protocol::{Done, Error, Event, Role};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;

use crate::dispatch::{Call, Routes, Services};
use crate::id;
use crate::session::Sessions;
use crate::text::printable;
use disk::{Disk, Record, Staged};

pub struct Shelf {
    services: Arc<Services>,
    sessions: Arc<Sessions>,
    disk: Disk,
    /// By file id.
    records: Mutex<HashMap<String, Record>>,
    /// Held while the disk and `records` differ.
    changing: tokio::sync::Mutex<()>,
    /// A file's session may have ended while it was on its way.
    added: Notify,
    /// By file id.
    uploads: Mutex<HashMap<String, upload::Upload>>,
    downloads: Mutex<Vec<download::Download>>,
    /// One image is in memory at a time.
    decoding: Arc<tokio::sync::Mutex<()>>,
}

impl Shelf {
    pub async fn start(services: Arc<Services>, sessions: Arc<Sessions>) -> Result<Arc<Self>> {
        let (disk, events) = (Disk::new(services.home.join("shelf")), services.events.subscribe());
        let (disk, records) = spawn_blocking(|| {
            let records = disk.load();
            (disk, records)
        })
        .await?;
        let records = records.into_iter().map(|record| (record.item.file_id.clone(), record));
        let shelf = Arc::new(Self {
            services,
            sessions,
            disk,
            records: Mutex::new(records.collect()),
            changing: Default::default(),
            added: Notify::new(),
            uploads: Mutex::default(),
            downloads: Mutex::default(),
            decoding: Arc::default(),
        });
        tokio::spawn(shelf.clone().enforce_retention(events));
        Ok(shelf)
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list).tool_name(None);
        routes.add(self, Self::download).tool_name(None);
        routes.add(self, Self::abort_download);
        routes.add(self, Self::delete);
        routes.add(self, Self::tell_of_file);
        routes.add(self, Self::begin_upload);
        routes.add(self, Self::add_part);
        routes.add(self, Self::end_upload);
        routes.add(self, Self::abort_upload);
        routes.add(self, Self::preview);
        routes.add(self, Self::list_for_agent);
        routes.add(self, Self::read_for_agent);
        routes.add(self, Self::send_files).node_tool();
        routes.assess(self, Self::assess_sending);
    }

    async fn list(self: Arc<Self>, call: Call, request: ListShelf) -> Result<Shelved> {
        let id = named(&request.id).map(|wanted| self.shelf_id(wanted)).transpose()?;
        ensure!(request.all || call.sees(id.as_deref()), no_such_shelf());
        let items = self.newest_first(|item| {
            (request.all || item.session_id == id)
                && call.sees(item.session_id.as_deref())
                && !is_kept_from(&call, item)
        });
        Ok(Shelved { id, items })
    }

    async fn delete(self: Arc<Self>, call: Call, request: DeleteFile) -> Result<Done> {
        self.remove(&self.find(&call, &request.file_id)?.file_id).await.map(|()| Done {})
    }

    /// The files of graph nodes' runs that can still be opened, the earliest first.
    pub async fn of_runs(&self) -> Result<Vec<ShelfItem>> {
        let items = self.newest_first(|item| item.run_id.is_some());
        if items.is_empty() {
            return Ok(items);
        }
        let present = items.into_iter().rev().filter(|item| Path::new(&item.path).is_file());
        Ok(spawn_blocking(|| present.collect()).await?)
    }

    fn newest_first(&self, is_wanted: impl Fn(&ShelfItem) -> bool) -> Vec<ShelfItem> {
        let records = self.records.lock();
        let items = records.values().map(|record| &record.item).filter(|item| is_wanted(item));
        let mut items = Vec::from_iter(items.cloned());
        items.sort_by_key(|item| Reverse(item.created_at));
        items
    }

    fn find(&self, call: &Call, file_id: &str) -> Result<ShelfItem, Error> {
        let item = self.records.lock().get(file_id).map(|record| record.item.clone());
        match item.filter(|item| call.sees(item.session_id.as_deref())) {
            Some(item) if is_kept_from(call, &item) => Err(not_for_guests()),
            Some(item) => Ok(item),
            None => Err(Error::not_found(format!(
                "there is no file `{file_id:.60}`; see `canopy shelf list`"
            ))),
        }
    }

    /// The id of a session that is listed, or that has gone and left files.
    fn shelf_id(&self, wanted: &str) -> Result<String, Error> {
        self.sessions.item(wanted).map(|session| session.id).or_else(|unlisted| {
            let items = self.newest_first(|_| true).into_iter();
            let left: HashMap<_, _> =
                items.filter_map(|item| item.session_id.zip(item.session_name)).collect();
            let found = id::resolve("session", wanted, left, |(id, name)| (id, name));
            found.map(|(id, _)| id).or(Err(unlisted))
        })
    }

    /// Gives a staged file its place, and makes room for it.
    async fn add(&self, staged: Staged, mut item: ShelfItem) -> Result<ShelfItem> {
        item.created_at = Timestamp::now();
        let (disk, changing) = (self.disk.clone(), self.changing.lock().await);
        let record = spawn_blocking(move || disk.keep(staged, item)).await??;
        let item = record.item.clone();
        self.records.lock().insert(item.file_id.clone(), record);
        drop(changing);
        self.make_room(&item.file_id).await;
        self.services.events.publish(Event::ShelfAdded { item: item.clone() });
        self.added.notify_one();
        Ok(item)
    }

    async fn remove(&self, file_id: &str) -> Result<()> {
        let _changing = self.changing.lock().await;
        let (disk, doomed) = (self.disk.clone(), file_id.to_owned());
        spawn_blocking(move || disk.remove(&doomed)).await??;
        if let Some(Record { item, .. }) = self.records.lock().remove(file_id) {
            let ShelfItem { file_id, session_id, .. } = item;
            self.services.events.publish(Event::ShelfRemoved { file_id, session_id });
        }
        Ok(())
    }
}

/// What is known of a file before it is there.
fn label(session: Option<&Session>, from: Sender, caption: Option<&str>) -> Result<ShelfItem> {
    let caption = caption.map(str::trim).filter(|caption| !caption.is_empty());
    ensure!(
        caption.is_none_or(|caption| caption.chars().count() <= MAX_CAPTION_CHARS),
        Error::bad_request(format!("a caption has {MAX_CAPTION_CHARS} characters at most; cut it"))
    );
    Ok(ShelfItem {
        session_id: session.map(|session| session.id.clone()),
        session_name: session.map(|session| session.name.clone()),
        of_terminal: session.is_some_and(|session| session.kind == SessionKind::Terminal),
        caption: caption.map(printable),
        from,
        ..ShelfItem::default()
    })
}

fn new_file_id() -> String {
    hex::encode(rand::random::<[u8; 8]>())
}

/// An empty name is none.
fn named(session: &Option<String>) -> Option<&str> {
    session.as_deref().filter(|name| !name.is_empty())
}

fn is_kept_from(call: &Call, item: &ShelfItem) -> bool {
    item.of_terminal && call.caller.role == Role::Guest
}

fn not_for_guests() -> Error {
    Error::forbidden("the files of a terminal session are not for guests")
}

fn no_such_shelf() -> Error {
    Error::not_found("there is no such shelf; name a session of your grant")
}
