//! A file on its way from a client. Parts come without waiting for each other, so each is checked
//! and queued before its handler first waits, and a thread writes them in that order.

use std::io::Write;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::shelf::{
    AbortPut, BeginPut, EndPut, MAX_PART_BYTES, PARTS_PER_ACK, Put, PutPart, PutReady, Sender,
    ShelfItem, check_name,
};
use canopy_protocol::{Done, Error, ErrorCode, Event};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, spawn_blocking};

use super::disk::{Disk, Staged};
use super::{Shelf, is_kept_from, label, named, new_file_id, no_such_shelf, not_for_guests};
use crate::dispatch::Call;

const UPLOADS_PER_DEVICE: usize = 3;

/// Dropping it ends its thread, which removes what has come.
pub struct Upload {
    client: u64,
    device: Option<String>,
    item: ShelfItem,
    sha256: String,
    next_part: u64,
    bytes_left: u64,
    /// Each with the way to say that it is written.
    parts: mpsc::Sender<(Vec<u8>, oneshot::Sender<()>)>,
    /// Gives the file and its digest, once `parts` is dropped.
    writer: JoinHandle<Result<(Staged, String)>>,
}

impl Shelf {
    pub(super) async fn begin_upload(
        self: Arc<Self>,
        call: Call,
        request: BeginPut,
    ) -> Result<PutReady> {
        let (client, device) = (call.client()?, call.peer().map(|peer| peer.device_id));
        let item = self.admit(&call, &request)?;
        let (file_id, (is_staged, staged)) = (item.file_id.clone(), oneshot::channel());
        {
            let mut uploads = self.uploads.lock();
            let is_own =
                |it: &&Upload| it.client == client.id || device.is_some() && it.device == device;
            ensure!(
                uploads.values().filter(is_own).count() < UPLOADS_PER_DEVICE,
                Error::busy(format!("{UPLOADS_PER_DEVICE} uploads are under way; let one finish"))
            );
            let (disk, name, (parts, queued)) =
                (self.disk.clone(), item.name.clone(), mpsc::channel());
            let upload = Upload {
                client: client.id,
                device,
                item,
                sha256: request.sha256,
                next_part: 0,
                bytes_left: request.size,
                parts,
                writer: spawn_blocking(move || write(&disk, &name, is_staged, queued)),
            };
            uploads.insert(file_id.clone(), upload);
        }
        let (shelf, id) = (self.clone(), client.id);
        client
            .on_close("shelf".into(), move || shelf.uploads.lock().retain(|_, it| it.client != id));
        self.await_writer(&file_id, staged).await?;
        Ok(PutReady { file_id })
    }

    /// Every refusal that can come before the data does.
    fn admit(&self, call: &Call, request: &BeginPut) -> Result<ShelfItem> {
        let session = named(&request.id).map(|wanted| self.sessions.item(wanted)).transpose()?;
        let item = label(session.as_ref(), Sender::User, request.caption.as_deref())?;
        ensure!(call.sees(item.session_id.as_deref()), no_such_shelf());
        ensure!(!is_kept_from(call, &item), not_for_guests());
        check_name(&request.name)?;
        let is_digit = |digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f');
        ensure!(
            request.sha256.len() == 64 && request.sha256.bytes().all(is_digit),
            Error::bad_request("shelf_put_begin: field 'sha256' must be 64 lowercase hex digits")
        );
        let most = self.services.config.current().shelf_max_file_mb;
        ensure!(
            request.size <= most << 20,
            Error::too_large(format!(
                "{} is over {most} MiB; raise `remote.shelf_max_file_mb` on the host",
                request.name
            ))
        );
        Ok(ShelfItem { file_id: new_file_id(), name: request.name.clone(), ..item })
    }

    pub(super) async fn add_part(self: Arc<Self>, call: Call, request: PutPart) -> Result<Done> {
        let PutPart { file_id, part, data } = request;
        let mut upload = self.take_upload(&call, &file_id)?;
        let (expected, room) = (upload.next_part, upload.bytes_left.min(MAX_PART_BYTES as u64));
        ensure!(
            part == expected && data.len() as u64 <= room,
            Error::bad_request(format!(
                "part {expected} of {} was next, with {room} bytes at most; send the file again",
                upload.item.name
            ))
        );
        (upload.next_part, upload.bytes_left) = (part + 1, upload.bytes_left - data.len() as u64);
        let (is_written, written) = oneshot::channel();
        // A writer that has failed shows below.
        let _ = upload.parts.send((data, is_written));
        self.uploads.lock().insert(file_id.clone(), upload);
        self.await_writer(&file_id, written).await?;
        if (part + 1).is_multiple_of(PARTS_PER_ACK) {
            call.client()?.push(&Event::ShelfPutAck { file_id, part }).await;
        }
        Ok(Done {})
    }

    pub(super) async fn end_upload(self: Arc<Self>, call: Call, request: EndPut) -> Result<Put> {
        let Upload { item, sha256, bytes_left, parts, writer, .. } =
            self.take_upload(&call, &request.file_id)?;
        drop(parts);
        let (staged, digest) = writer.await??;
        if digest != sha256 || bytes_left > 0 {
            spawn_blocking(|| drop(staged)).await?;
            let damage = format!("{} did not arrive intact; send it again", item.name);
            bail!(Error::new(ErrorCode::ChecksumMismatch, damage));
        }
        let item = self.add(staged, item).await?;
        self.tell_of_arrival(&call, &item).await;
        Ok(Put { item })
    }

    pub(super) async fn abort_upload(
        self: Arc<Self>,
        call: Call,
        request: AbortPut,
    ) -> Result<Done> {
        drop(self.take_upload(&call, &request.file_id));
        Ok(Done {})
    }

    fn take_upload(&self, call: &Call, file_id: &str) -> Result<Upload> {
        let (client, mut uploads) = (call.client()?.id, self.uploads.lock());
        let own = uploads.extract_if(|id, upload| id == file_id && upload.client == client).next();
        let (_, upload) = own.with_context(not_under_way)?;
        ensure!(
            call.sees(upload.item.session_id.as_deref()),
            Error::forbidden("your grant no longer covers that session")
        );
        Ok(upload)
    }

    /// A writer that does not answer has failed, and its upload ends with the cause.
    async fn await_writer(&self, file_id: &str, answer: oneshot::Receiver<()>) -> Result<()> {
        if answer.await.is_ok() {
            return Ok(());
        }
        let upload = self.uploads.lock().remove(file_id).with_context(not_under_way)?;
        upload.writer.await?.map(drop)
    }
}

fn not_under_way() -> Error {
    Error::not_found("that upload is not under way; send the file again")
}

fn write(
    disk: &Disk,
    name: &str,
    is_staged: oneshot::Sender<()>,
    parts: mpsc::Receiver<(Vec<u8>, oneshot::Sender<()>)>,
) -> Result<(Staged, String)> {
    let (mut staged, mut digest) = (disk.stage(name)?, Sha256::new());
    let _ = is_staged.send(());
    for (data, is_written) in parts {
        staged.file.write_all(&data).with_context(|| format!("cannot store {name}"))?;
        digest.update(&data);
        let _ = is_written.send(());
    }
    Ok((staged, hex::encode(digest.finalize())))
}
