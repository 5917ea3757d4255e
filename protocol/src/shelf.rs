//! Files that agents and people pass to each other: a shelf for each session, and the host's.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::frame::base64_bytes;
use crate::{Done, Error};

/// The largest file that is taken by its path. An upload has a setting of its own.
pub const MAX_FILE_BYTES: u64 = 20 << 20;
pub const MAX_PATHS: usize = 10;
pub const MAX_CAPTION_CHARS: usize = 500;
pub const MAX_NAME_BYTES: usize = 255;
/// A part of this size fits in a frame of 16 KiB.
pub const PART_BYTES: usize = 12_032;
pub const MAX_PART_BYTES: usize = 12 << 10;
/// An upload is acknowledged once for this many parts, and a client sends no further ahead.
pub const PARTS_PER_ACK: u64 = 8;

words! {
    #[derive(Default)]
    Sender {
        #[default]
        User = "user",
        Agent = "agent",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ShelfItem {
    pub file_id: String,
    /// None on the host's shelf.
    pub session_id: Option<String>,
    /// As the session was called when the file came.
    pub session_name: Option<String>,
    /// No agent ran in the session when the file came, so guests are not shown it.
    #[serde(default)]
    pub of_terminal: bool,
    /// The run of a node that took it as a screenshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    pub name: String,
    pub mime: String,
    pub size: u64,
    pub caption: Option<String>,
    pub from: Sender,
    pub created_at: Timestamp,
    /// Where it is on the host.
    #[serde(default)]
    pub path: String,
}

/// Such a name leads out of no folder, and is no key to a terminal.
pub fn check_name(name: &str) -> Result<(), Error> {
    let is_sound = !matches!(name, "" | "." | "..")
        && name.len() <= MAX_NAME_BYTES
        && !name.contains(is_unfit);
    is_sound.then_some(()).ok_or_else(|| {
        Error::bad_request(format!(
            "a file's name has 1 to {MAX_NAME_BYTES} bytes, with no folder or control character; \
             rename the file"
        ))
    })
}

/// The name under which the file at `path` is shelved.
pub fn name_of(path: &std::path::Path) -> String {
    let name = path.file_name().map_or("file".into(), |name| name.to_string_lossy());
    let name = name.replace(is_unfit, "_");
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].into()
}

fn is_unfit(letter: char) -> bool {
    matches!(letter, '/' | '\\') || letter.is_control()
}

/// A size as listings show it.
pub fn size_in_words(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}

operation! {
    /// Lists a session's shelf or, with no `id`, the host's. The newest file is first.
    "shelf_list", Read, [Owner, Agent, Device, Guest],
    ListShelf {
        id: Option<String>,
        /// Every shelf that the caller sees.
        #[serde(default)]
        all: bool,
    }
    -> Shelved, "shelf"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shelved {
    pub id: Option<String>,
    pub items: Vec<ShelfItem>,
}

operation! {
    /// Fetches a file. Each part is a reply with the request's `req`.
    "shelf_get", Read, [Owner, Agent, Device, Guest],
    GetFile { file_id: String }
    -> FilePart, "file"
}

operation! {
    /// Ends this connection's downloads of a file, if any is still under way.
    "shelf_get_abort", Read, [Owner, Device, Guest],
    AbortGet { file_id: String }
    -> Done, "ok"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FilePart {
    pub file_id: String,
    pub part: u64,
    #[serde(with = "base64_bytes")]
    pub data: Vec<u8>,
    pub last: bool,
}

operation! {
    /// Deletes a file for good.
    "shelf_delete", Medium, [Owner, Device, Guest],
    DeleteFile { file_id: String }
    -> Done, "ok"
}

operation! {
    /// Tells the agent in session `id` of a file. Any other program is typed its path, and no Enter.
    "shelf_send", Medium, [Owner, Device, Guest],
    TellOfFile { file_id: String, id: String }
    -> Done, "ok"
}

operation! {
    /// Begins an upload to a session's shelf or, with no `id`, the host's.
    "shelf_put_begin", Medium, [Owner, Device, Guest],
    BeginPut {
        id: Option<String>,
        name: String,
        size: u64,
        sha256: String,
        caption: Option<String>,
    }
    -> PutReady, "shelf_put_ready"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PutReady {
    pub file_id: String,
}

operation! {
    /// Adds the next part, counted from 0. A refusal ends the upload.
    "shelf_put_part", Medium, [Owner, Device, Guest],
    PutPart {
        file_id: String,
        part: u64,
        #[serde(with = "base64_bytes")]
        #[schemars(with = "String")]
        data: Vec<u8>,
    }
    -> Done, "ok"
}

operation! {
    /// Checks the upload's digest, and shelves it.
    "shelf_put_end", Medium, [Owner, Device, Guest],
    EndPut { file_id: String }
    -> Put, "ok"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Put {
    pub item: ShelfItem,
}

operation! {
    /// Drops an upload, if it is still under way.
    "shelf_put_abort", Medium, [Owner, Device, Guest],
    AbortPut { file_id: String }
    -> Done, "ok"
}

operation! {
    /// Gives the start of a text, or a small copy of an image.
    "shelf_preview", Read, [Owner],
    GetPreview { file_id: String }
    -> Previewed, "shelf_preview"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Previewed {
    pub preview: Preview,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Preview {
    Text { text: String, truncated: bool },
    Picture(Thumbnail),
    None { why: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Thumbnail {
    pub width: u32,
    pub height: u32,
    /// The width and height of the image itself.
    pub original: (u32, u32),
    /// Row by row, three bytes to a pixel.
    #[serde(with = "base64_bytes")]
    pub rgb: Vec<u8>,
}

operation! {
    /// Gives the user files, such as screenshots, on a shelf that they see at the desk and on
    /// their phone. Each is in your workdir or the temp folder, up to 20 MiB.
    "session_send_file", Low, [Owner, Agent],
    SendFiles {
        /// 1 to 10.
        paths: Vec<String>,
        caption: Option<String>,
        /// Default: your own.
        session_id: Option<String>,
    }
    -> FilesSent, "files_sent"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FilesSent {
    pub items: Vec<ShelfItem>,
    pub errors: Vec<Unsent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    pub path: String,
    pub error: String,
}

operation! {
    /// Lists the newest 50 shelved files: by default your session's and the host's.
    "session_list_files", Read, [Owner, Agent],
    ListFiles { session_id: Option<String> }
    -> Files, "files"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Files {
    pub items: Vec<ShelfItem>,
    pub total: usize,
}

operation! {
    /// Reads a shelved file: an image, scaled to 1568 px, or the first 32 KiB of a text. For more,
    /// open its `path`.
    "session_read_file", Read, [Owner, Agent],
    ReadFile { file_id: String }
    -> FileRead, "file_read"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FileRead {
    pub item: ShelfItem,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<crate::tools::Image>,
    /// What is left out, if anything is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
