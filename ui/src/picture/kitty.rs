//! Kitty's graphics protocol. Every command but the query asks the terminal to keep quiet.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageError};
use ratatui::layout::Size;

/// Offers one black pixel, which is neither kept nor shown.
pub const QUERY: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\";
/// Without its opening Escape and its end.
pub const ANSWER: &str = "_Gi=31;OK";
/// Removes every image of this screen, and frees them.
pub const CLEAR: &str = "\x1b_Ga=d,d=A,q=2\x1b\\";

const CHUNK_BYTES: usize = 4096;

pub(super) fn encode(rgb: &[u8], width: u32) -> Result<String, ImageError> {
    let (mut png, height) = (Vec::new(), rgb.len() as u32 / 3 / width);
    PngEncoder::new(&mut png).write_image(rgb, width, height, ExtendedColorType::Rgb8)?;
    Ok(BASE64_STANDARD.encode(png))
}

/// Puts an encoded image on the cells at the cursor, which stays where it is.
pub fn show(out: &mut String, id: u32, Size { width, height }: Size, mut encoded: &str) {
    let mut keys = format!("a=T,f=100,i={id},c={width},r={height},C=1,");
    while !encoded.is_empty() {
        let (chunk, rest) = encoded.split_at(encoded.len().min(CHUNK_BYTES));
        let (keys, more) = (std::mem::take(&mut keys), u8::from(!rest.is_empty()));
        let _ = write!(out, "\x1b_G{keys}q=2,m={more};{chunk}\x1b\\");
        encoded = rest;
    }
}

pub fn delete(out: &mut String, id: u32) {
    let _ = write!(out, "\x1b_Ga=d,d=I,i={id},q=2\x1b\\");
}
