//! A file on its way to a client, in parts that let everything else go first.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use canopy_protocol::shelf::{AbortGet, FilePart, GetFile, PART_BYTES, ShelfItem};
use canopy_protocol::{Done, Error, Operation, frame};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::{Shelf, disk};
use crate::dispatch::{Call, Client};

const DOWNLOADS_PER_CLIENT: usize = 2;
/// Even with each byte escaped as six, a part's frame stays under 16 KiB.
const LONGEST_REQ: usize = 40;
const READ_AT_ONCE: usize = 256 << 10;

pub struct Download {
    client: u64,
    file_id: String,
    /// Cancelled once it is over, however that came.
    ended: CancellationToken,
}

impl Shelf {
    pub(super) async fn abort_download(
        self: Arc<Self>,
        call: Call,
        AbortGet { file_id }: AbortGet,
    ) -> Result<Done> {
        let (client, downloads) = (call.client()?.id, self.downloads.lock());
        let meant = downloads.iter().filter(|it| it.client == client && it.file_id == file_id);
        meant.for_each(|download| download.ended.cancel());
        Ok(Done {})
    }

    fn take_place(&self, download: Download) -> Result<()> {
        let mut downloads = self.downloads.lock();
        downloads.retain(|it| !it.ended.is_cancelled());
        ensure!(
            downloads.iter().filter(|it| it.client == download.client).count()
                < DOWNLOADS_PER_CLIENT,
            Error::busy(format!("{DOWNLOADS_PER_CLIENT} downloads are under way; let one finish"))
        );
        downloads.push(download);
        Ok(())
    }

    pub(super) async fn download(
        self: Arc<Self>,
        call: Call,
        request: GetFile,
    ) -> Result<FilePart> {
        let client = call.client()?;
        let req =
            call.req.as_deref().filter(|req| req.len() <= LONGEST_REQ).with_context(|| {
                Error::bad_request(format!(
                    "shelf_get: field 'req' is needed, up to {LONGEST_REQ} bytes"
                ))
            })?;
        let item = self.find(&call, &request.file_id)?;
        let ended = call.abandoned.child_token();
        let _ends = ended.clone().drop_guard();
        self.take_place(Download {
            client: client.id,
            file_id: request.file_id,
            ended: ended.clone(),
        })?;
        let sending = ended.run_until_cancelled(send_all_but_last(client, req, item));
        sending.await.context(Error::busy("the download was cancelled"))?
    }
}

/// The last part is the request's own reply.
async fn send_all_but_last(client: &Client, req: &str, item: ShelfItem) -> Result<FilePart> {
    let file_id = item.file_id.clone();
    let file = tokio::fs::File::from_std(spawn_blocking(move || disk::open(&item)).await??);
    let (mut left, mut part) = (file.metadata().await?.len(), 0);
    let mut reader = BufReader::with_capacity(READ_AT_ONCE, file);
    loop {
        let mut data = vec![0; left.min(PART_BYTES as u64) as usize];
        reader.read_exact(&mut data).await.context("the file changed meanwhile; fetch it again")?;
        left -= data.len() as u64;
        let next = FilePart { file_id: file_id.clone(), part, data, last: left == 0 };
        if next.last {
            return Ok(next);
        }
        let fields = frame::fields_of(&next)?;
        client.send_bulk(frame::encode(GetFile::DECLARATION.reply, Some(req), fields)).await;
        part += 1;
    }
}
