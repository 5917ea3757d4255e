//! Small copies of images. The bytes come from outside, so decoding has limits. It blocks.

use std::io::{BufRead, Seek};

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::shelf::Thumbnail;
use canopy_protocol::tools::Image;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, RgbImage};

const LONGEST_SIDE: u32 = 16_384;
const MOST_DECODED_BYTES: u64 = 256 << 20;
/// Fills the largest pane, at one pixel to half a cell.
const THUMBNAIL: (u32, u32) = (240, 140);
/// Models scale a larger image down themselves, and some refuse it.
const SIDE_FOR_MODELS: u32 = 1568;
const LOSSLESS_BYTES: usize = 512 << 10;
const JPEG_QUALITY: u8 = 80;
/// Both black and white strokes show on it.
const BEHIND_TRANSPARENCY: u32 = 0xa0;

pub fn decode(source: impl BufRead + Seek, format: ImageFormat) -> Result<DynamicImage> {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(LONGEST_SIDE), Some(LONGEST_SIDE));
    limits.max_alloc = Some(MOST_DECODED_BYTES);
    let mut reader = ImageReader::with_format(source, format);
    reader.limits(limits.clone());
    let decode = move || {
        let mut decoder = reader.into_decoder()?;
        limits.reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(image)
    };
    decode().map_err(|cause| match cause {
        ImageError::Limits(_) => anyhow!("the image has too many pixels to show"),
        _ => anyhow!("the image is damaged"),
    })
}

pub fn thumbnail(image: &DynamicImage) -> Thumbnail {
    let small = within(image, THUMBNAIL);
    let (width, height) = small.dimensions();
    Thumbnail { width, height, original: (image.width(), image.height()), rgb: small.into_raw() }
}

/// Always encoded anew, since one image that a model's API refuses spoils the whole conversation.
pub fn for_model(image: &DynamicImage) -> Result<Image> {
    let small = within(image, (SIDE_FOR_MODELS, SIDE_FOR_MODELS));
    let (mut format, mut bytes) = (ImageFormat::Png, std::io::Cursor::new(Vec::new()));
    small.write_to(&mut bytes, format)?;
    let mut bytes = bytes.into_inner();
    if bytes.len() > LOSSLESS_BYTES {
        (format, bytes) = (ImageFormat::Jpeg, Vec::new());
        small.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))?;
    }
    Ok(Image { mime: format.to_mime_type().into(), base64: BASE64_STANDARD.encode(bytes) })
}

fn within(image: &DynamicImage, (width, height): (u32, u32)) -> RgbImage {
    let small = match image.width() > width || image.height() > height {
        true => image.thumbnail(width, height).into_rgba8(),
        false => image.to_rgba8(),
    };
    RgbImage::from_fn(small.width(), small.height(), |x, y| {
        let [red, green, blue, alpha] = small.get_pixel(x, y).0.map(u32::from);
        let blend = |shade| ((shade * alpha + BEHIND_TRANSPARENCY * (255 - alpha)) / 255) as u8;
        [red, green, blue].map(blend).into()
    })
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn a_thumbnail_keeps_the_shape_and_never_grows() {
        for (original, expected) in
            [((960, 100), (240, 25)), ((3, 2), (3, 2)), ((1, 900), (1, 140))]
        {
            let small = thumbnail(&DynamicImage::new_rgba8(original.0, original.1));
            assert_eq!(
                (small.width, small.height, small.original),
                (expected.0, expected.1, original)
            );
            assert!(small.rgb.iter().all(|shade| u32::from(*shade) == BEHIND_TRANSPARENCY));
        }
    }

    #[test]
    fn a_few_bytes_that_claim_a_gigabyte_are_refused() {
        let bomb = b"GIF89a\x80\x3e\x80\x3e\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
        let why =
            |bytes: &[u8]| decode(Cursor::new(bytes), ImageFormat::Gif).unwrap_err().to_string();
        assert_eq!(why(bomb), "the image has too many pixels to show");
        assert_eq!(why(b"GIF89a"), "the image is damaged");
    }
}
