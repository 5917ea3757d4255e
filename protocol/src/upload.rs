//! Sending a file to the daemon's machine, where a program in a pane can read it.

use serde::{Deserialize, Serialize};

/// The largest file that is taken.
pub const MAX_UPLOAD_BYTES: u64 = 100 << 20;
/// The largest chunk. Keys share the connection, and wait behind the one that is under way.
pub const CHUNK_BYTES: usize = 256 << 10;

operation! {
    /// Announces a file by its bare name. One that is unfinished goes with its connection.
    "upload_begin", Medium, [Owner],
    BeginUpload { name: String, size: u64 }
    -> Upload, "upload"
}

operation! {
    /// Adds the next bytes, once the last chunk is answered. A refusal ends the upload.
    "upload_chunk", Medium, [Owner],
    UploadChunk {
        id: String,
        offset: u64,
        #[serde(with = "crate::frame::base64_bytes")]
        #[schemars(with = "String")]
        data: Vec<u8>,
    }
    -> Upload, "upload"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    pub id: String,
    /// The offset of the next chunk.
    pub received: u64,
    /// Where the file is, once all of it has come. An empty one has that from the beginning.
    pub path: Option<String>,
}
