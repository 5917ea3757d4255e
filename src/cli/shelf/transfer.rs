//! Files in parts, over a connection that may lead to another machine.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use canopy_protocol::client::{ClientError, Connection};
use canopy_protocol::frame::{self, Incoming, Request};
use canopy_protocol::shelf::{
    BeginPut, EndPut, FilePart, FilesSent, GetFile, PART_BYTES, PutPart, SendFiles, ShelfItem,
    Unsent, name_of,
};
use canopy_protocol::{ErrorCode, Operation};
use sha2::{Digest, Sha256};

/// A stream has flow control of its own, so a reply is awaited only to hear of a refusal.
const PARTS_PER_REPLY: u64 = 128;

pub fn download(connection: &mut Connection, item: &ShelfItem) -> Result<Vec<u8>> {
    let asked = connection.ask(Request::new(&GetFile { file_id: item.file_id.clone() })?)?;
    let mut bytes = Vec::new();
    loop {
        if let Some(Incoming::Reply { req, result }) = connection.receive()?
            && req == asked
        {
            let part: FilePart = frame::decode(GetFile::DECLARATION.reply, result?)?;
            bytes.extend(part.data);
            if part.last {
                return Ok(bytes);
            }
        }
    }
}

/// What the request would do if its paths were the host's.
pub fn upload(connection: &mut Connection, request: SendFiles) -> Result<FilesSent> {
    let mut sent = FilesSent::default();
    for path in &request.paths {
        match upload_one(connection, Path::new(path), &request) {
            Ok(item) => sent.items.push(item),
            Err(cause) if is_about_the_file(&cause) => {
                sent.errors.push(Unsent { path: path.clone(), error: format!("{cause:#}") })
            }
            Err(cause) => return Err(cause),
        }
    }
    Ok(sent)
}

fn is_about_the_file(failure: &anyhow::Error) -> bool {
    match failure.downcast_ref() {
        Some(ClientError::Refused(error)) => {
            matches!(error.code, ErrorCode::TooLarge | ErrorCode::ChecksumMismatch)
        }
        other => other.is_none(),
    }
}

fn upload_one(connection: &mut Connection, path: &Path, to: &SendFiles) -> Result<ShelfItem> {
    let found = path.metadata().context("it cannot be found")?;
    ensure!(found.is_file(), "it is not a regular file; send files one by one, or pack them");
    let (mut file, mut digest) = (File::open(path)?, Sha256::new());
    for part in parts(&file, found.len()) {
        digest.update(part?);
    }
    let begin = BeginPut {
        id: to.session_id.clone(),
        name: name_of(path),
        size: found.len(),
        sha256: hex::encode(digest.finalize()),
        caption: to.caption.clone(),
    };
    let file_id = connection.call(&begin)?.file_id;
    file.rewind()?;
    // One that can no longer be read fails its checksum.
    for (part, data) in (0_u64..).zip(parts(&file, found.len()).map_while(Result::ok)) {
        let next = PutPart { file_id: file_id.clone(), part, data };
        match (part + 1).is_multiple_of(PARTS_PER_REPLY) {
            true => drop(connection.call(&next)?),
            false => connection.tell(Request::new(&next)?)?,
        }
    }
    Ok(connection.call(&EndPut { file_id })?.item)
}

fn parts(file: &File, size: u64) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut rest = file.take(size);
    std::iter::from_fn(move || {
        let mut data = Vec::with_capacity(PART_BYTES);
        let read = rest.by_ref().take(PART_BYTES as u64).read_to_end(&mut data);
        read.map(|count| (count > 0).then_some(data)).transpose()
    })
}
