//! Files that a client on another machine sends, for programs on this one to read.

mod incoming;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::upload::{BeginUpload, Upload, UploadChunk};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use crate::dispatch::{Call, Routes, Services};
use incoming::Incoming;

/// Each holds a descriptor.
const UNFINISHED_PER_CLIENT: usize = 32;
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

pub struct Uploads {
    folder: PathBuf,
    /// By client and id. One is taken out while a chunk of it is written.
    unfinished: Mutex<HashMap<u64, HashMap<String, Incoming>>>,
}

impl Uploads {
    pub fn start(services: &Services) -> Arc<Self> {
        Arc::new(Self { folder: services.home.join("uploads"), unfinished: Mutex::default() })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::begin);
        routes.add(self, Self::chunk);
    }

    async fn begin(self: Arc<Self>, call: Call, request: BeginUpload) -> Result<Upload> {
        let client = call.client()?;
        let (uploads, id) = (self.clone(), client.id);
        self.unfinished.lock().entry(id).or_default();
        client.on_close("uploads".into(), move || drop(uploads.unfinished.lock().remove(&id)));
        let folder = self.folder.clone();
        let begin = move || {
            remove_old(&folder);
            Incoming::begin(folder, &request.name, request.size)
        };
        self.advance(id, begin).await
    }

    async fn chunk(self: Arc<Self>, call: Call, request: UploadChunk) -> Result<Upload> {
        let client = call.client()?.id;
        let found = self.unfinished.lock().get_mut(&client).and_then(|own| own.remove(&request.id));
        let incoming = found.ok_or_else(|| {
            Error::not_found("that upload is not waiting for a chunk; send the file again")
        })?;
        self.advance(client, move || incoming.add(request.offset, &request.data)).await
    }

    async fn advance(
        &self,
        client: u64,
        step: impl FnOnce() -> Result<Incoming> + Send + 'static,
    ) -> Result<Upload> {
        let (incoming, upload) = spawn_blocking(|| {
            let mut incoming = step()?;
            incoming.keep_if_whole().map(|upload| (incoming, upload))
        })
        .await??;
        if upload.path.is_none()
            && let Some(own) = self.unfinished.lock().get_mut(&client)
        {
            ensure!(
                own.len() < UNFINISHED_PER_CLIENT,
                Error::busy(format!("{UNFINISHED_PER_CLIENT} uploads are unfinished; finish one"))
            );
            own.insert(upload.id.clone(), incoming);
        }
        Ok(upload)
    }
}

/// The folder grows only by uploads, so each one clears up after the others.
fn remove_old(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age =
            entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age > Some(KEPT_FOR) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}
