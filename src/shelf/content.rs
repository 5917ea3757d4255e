//! What a file is, going by its bytes before its name.

use image::ImageFormat;
use mime_guess::mime::{self, Mime};

/// This much of its start tells.
pub const TELLING_BYTES: u64 = 8 << 10;
/// A text in a legacy encoding has a few letters that UTF-8 cannot read; other data has many.
const ONE_STRAY_IN: usize = 8;

pub fn image_format(head: &[u8]) -> Option<ImageFormat> {
    image::guess_format(head).ok().filter(ImageFormat::reading_enabled)
}

pub fn mime(name: &str, head: &[u8]) -> String {
    if let Some(format) = image_format(head) {
        return format.to_mime_type().into();
    }
    let is_text = as_text(head).is_some();
    let is_believable = |guess: &Mime| match (guess.type_(), is_text) {
        (mime::IMAGE, _) => is_text && guess.subtype() == mime::SVG,
        (mime::TEXT, _) => is_text,
        // `.ts` and `.mod` are also a video and a tune.
        (mime::AUDIO | mime::VIDEO, _) => !is_text,
        _ => true,
    };
    let otherwise = if is_text { mime::TEXT_PLAIN } else { mime::APPLICATION_OCTET_STREAM };
    mime_guess::from_path(name).first().filter(is_believable).unwrap_or(otherwise).to_string()
}

/// Reads UTF-8, or what a byte order mark says. The last letter may be cut.
pub fn as_text(head: &[u8]) -> Option<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(head);
    let text = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&text);
    let strays = text.matches(char::REPLACEMENT_CHARACTER).count();
    let is_text = !text.contains('\0')
        && !text.starts_with("%PDF-")
        && strays <= text.chars().count() / ONE_STRAY_IN;
    is_text.then(|| text.replace("\r\n", "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_known_by_its_bytes_alone() {
        for (name, head, expected) in [
            ("shot.txt", &b"\x89PNG\r\n\x1a\n"[..], "image/png"),
            ("photo", b"\xff\xd8\xff\xe0", "image/jpeg"),
            ("page.png", b"<script>", "text/plain"),
            ("junk.png", b"\0\x01", "application/octet-stream"),
            ("BMW", b"BMW P1", "text/plain"),
            ("logo.svg", b"<svg/>", "image/svg+xml"),
            ("main.ts", b"let a", "text/plain"),
            ("a.pdf", b"%PDF-1.7", "application/pdf"),
            ("a.json", b"{}", "application/json"),
        ] {
            assert_eq!(mime(name, head), expected, "{name}");
        }
    }

    #[test]
    fn text_is_read_as_people_save_it() {
        assert_eq!(as_text(b"\xff\xfea\0\r\0\n\0").as_deref(), Some("a\n"));
        assert_eq!(as_text(b"caf\xe9 au lait").as_deref(), Some("caf\u{fffd} au lait"));
        assert_eq!(as_text(b"caf\xc3").as_deref(), Some("caf"));
        assert_eq!(as_text(b"\x8b\x9c\xf3x\xfe"), None);
    }
}
