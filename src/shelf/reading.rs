//! A look into the shelf: a preview for a person, and a listing and contents for an agent.

use std::io::{BufReader, Read, Seek};
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::shelf::{
    FileRead, Files, GetPreview, ListFiles, Preview, Previewed, ReadFile, ShelfItem,
};
use image::DynamicImage;
use tokio::task::spawn_blocking;

use super::{Shelf, content, disk, named, picture};
use crate::dispatch::Call;
use crate::redact::hide_tokens;

/// Agent CLIs refuse a result of some 25,000 tokens.
const TEXT_BYTES: u64 = 32 << 10;
const LISTED_FOR_AGENTS: usize = 50;

enum Content {
    Text {
        text: String,
        truncated: bool,
    },
    Image(DynamicImage),
    /// With the reason.
    Opaque(String),
}

impl Shelf {
    pub(super) async fn preview(
        self: Arc<Self>,
        call: Call,
        request: GetPreview,
    ) -> Result<Previewed> {
        let item = self.find(&call, &request.file_id)?;
        let preview = self.look(item, |_, content| {
            Ok(match content {
                Content::Text { text, truncated } => Preview::Text { text, truncated },
                Content::Image(image) => Preview::Picture(picture::thumbnail(&image)),
                Content::Opaque(why) => Preview::None { why },
            })
        });
        Ok(Previewed { preview: preview.await? })
    }

    pub(super) async fn list_for_agent(
        self: Arc<Self>,
        call: Call,
        request: ListFiles,
    ) -> Result<Files> {
        let shelves = match named(&request.session_id) {
            Some(wanted) => vec![Some(self.shelf_id(wanted)?)],
            None => vec![None, self.own_session(&call).map(|session| session.id)],
        };
        let mut items = self.newest_first(|item| shelves.contains(&item.session_id));
        let total = items.len();
        items.truncate(LISTED_FOR_AGENTS);
        Ok(Files { items, total })
    }

    pub(super) async fn read_for_agent(
        self: Arc<Self>,
        call: Call,
        request: ReadFile,
    ) -> Result<FileRead> {
        let item = self.find(&call, &request.file_id)?;
        let read = self.look(item, |item, content| {
            let mut read = FileRead { item, ..FileRead::default() };
            match content {
                Content::Text { mut text, truncated } => {
                    hide_tokens(&mut text);
                    let rest = format!("this is the first {} KiB; open `path`", TEXT_BYTES >> 10);
                    (read.text, read.note) = (Some(text), truncated.then_some(rest));
                }
                Content::Image(image) => read.image = Some(picture::for_model(&image)?),
                Content::Opaque(why) => read.note = Some(format!("{why}; open `path`")),
            }
            Ok(read)
        });
        read.await
    }

    async fn look<T: Send + 'static>(
        &self,
        item: ShelfItem,
        reduce: fn(ShelfItem, Content) -> Result<T>,
    ) -> Result<T> {
        let turn = self.decoding.clone().lock_owned().await;
        let look = move || {
            let (_turn, content) = (turn, content_of(&item)?);
            reduce(item, content)
        };
        spawn_blocking(look).await?
    }
}

fn content_of(item: &ShelfItem) -> Result<Content> {
    let (mut file, mut head) = (disk::open(item)?, Vec::new());
    (&file).take(TEXT_BYTES).read_to_end(&mut head)?;
    if let Some(format) = content::image_format(&head) {
        file.rewind()?;
        let decoded = picture::decode(BufReader::new(file), format);
        return Ok(decoded.map_or_else(|why| Content::Opaque(why.to_string()), Content::Image));
    }
    Ok(match content::as_text(&head) {
        Some(text) => Content::Text { text, truncated: file.metadata()?.len() > TEXT_BYTES },
        None => Content::Opaque("it is neither text nor a PNG, JPEG, GIF or WebP image".into()),
    })
}
