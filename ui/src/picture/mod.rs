//! A JPEG made into what a terminal can show. The work is pure, and too slow for the loop's thread.

pub mod blocks;
pub mod kitty;
mod palette;
mod sixel;
mod support;
#[cfg(test)]
mod tests;

use std::io::Cursor;
use std::sync::Arc;

use canopy_protocol::shelf::Thumbnail;
use image::imageops::FilterType;
use image::{DynamicImage, ImageError, ImageFormat, ImageReader, Limits};
use ratatui::layout::{Rect, Size};

use crate::theme::{ColorDepth, Theme};
use blocks::Blocks;
pub use support::{Preference, Support};

const MAX_SIDE: u32 = 8192;
/// A page is drawn no larger than this many times its size, which suits a dense screen.
const MAX_ENLARGEMENT: f64 = 2.0;
/// What a half block assumes.
const PLAIN_CELL: Size = Size::new(8, 16);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Protocol {
    Kitty,
    Sixel { colors: u16 },
}

/// How this terminal takes pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Format {
    pub protocol: Protocol,
    /// In pixels, as is `widest`.
    pub cell: Size,
    pub widest: u16,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    pub jpeg: Arc<[u8]>,
    /// In cells.
    pub room: Size,
    pub format: Option<Format>,
    pub depth: ColorDepth,
}

#[derive(Debug)]
pub struct Picture {
    /// They stand in for the graphics while something lies over the panes.
    pub blocks: Blocks,
    pub graphics: Option<Arc<Graphics>>,
}

/// Cut into bands, so that only what changed is sent again and an echo can pass between them.
#[derive(Debug)]
pub struct Graphics {
    pub format: Format,
    pub band_rows: u16,
    /// From the top: sixel's whole sequences, or the base64 of kitty's PNGs.
    pub bands: Vec<Arc<str>>,
}

/// Graphics, and the blank cells that they lie on.
#[derive(Debug, Clone)]
pub struct Inlay {
    pub area: Rect,
    pub graphics: Arc<Graphics>,
}

impl Order {
    pub fn develop(&self) -> Result<Picture, ImageError> {
        let mut reader = ImageReader::with_format(Cursor::new(&self.jpeg), ImageFormat::Jpeg);
        let mut limits = Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
        reader.limits(limits);
        let image = reader.decode()?;
        let original = (image.width(), image.height());
        let size = self.fit(original);
        let graphics = self.format.map(|format| cut(&image, size, format)).transpose()?;
        let rgb = image.into_rgb8().into_raw();
        let pixels = Thumbnail { width: original.0, height: original.1, original, rgb };
        let blocks = Blocks::new(&pixels, size, &Theme::new(self.depth));
        Ok(Picture { blocks, graphics: graphics.map(Arc::new) })
    }

    /// The whole cells that show an image of this size in its own proportions.
    fn fit(&self, (wide, high): (u32, u32)) -> Size {
        let (cell, widest) = self.format.map_or((PLAIN_CELL, u16::MAX), |it| (it.cell, it.widest));
        let cols = f64::from(wide) / f64::from(cell.width);
        let rows = f64::from(high) / f64::from(cell.height);
        let most_cols = self.room.width.min(widest / cell.width);
        let scale = (f64::from(most_cols) / cols).min(f64::from(self.room.height) / rows);
        let [cols, rows] = [cols, rows].map(|side| (side * scale.min(MAX_ENLARGEMENT)).round());
        Size::new((cols as u16).max(1), (rows as u16).max(1))
    }
}

fn cut(image: &DynamicImage, size: Size, format: Format) -> Result<Graphics, ImageError> {
    let cell_height = u32::from(format.cell.height);
    let width = u32::from(size.width) * u32::from(format.cell.width);
    let height = u32::from(size.height) * cell_height;
    let pixels = image.resize_exact(width, height, FilterType::Triangle).into_rgb8();
    // Sixels are six pixels high, and some terminals blank what one overhangs.
    let band_rows: u16 = if cell_height.is_multiple_of(2) { 3 } else { 6 };
    let band_bytes = (width * 3 * cell_height * u32::from(band_rows)) as usize;
    let bands = pixels.as_raw().chunks(band_bytes).map(|rgb| {
        Ok(Arc::from(match format.protocol {
            Protocol::Kitty => kitty::encode(rgb, width)?,
            Protocol::Sixel { colors } => sixel::encode(rgb, width as usize, colors.into()),
        }))
    });
    Ok(Graphics { format, band_rows, bands: bands.collect::<Result<_, ImageError>>()? })
}
