//! Cuts a frame into messages that a data channel can carry.

use canopy_protocol::{Error, ErrorCode, frame};
use serde_json::{Map, Value, json};

/// A message stays under this if its frame can be cut.
const SMALL: usize = 16 << 10;
/// No browser is sent more than this in one message.
const LARGEST: usize = (64 << 10) - 1;
/// Of base64, and a multiple of 4, so that each piece can be decoded alone.
const DATA_CHUNK: usize = 16_040;
/// JSON text at most doubles when it is quoted.
const PART_BYTES: usize = 8_000;

pub fn split(frame: String, takes_parts: bool) -> Vec<String> {
    if frame.len() < SMALL && !frame.starts_with(r#"{"t":"snapshot","#) {
        return vec![frame];
    }
    let mut fields: Map<String, Value> = serde_json::from_str(&frame).unwrap_or_default();
    let text = |value: Option<&Value>| value.and_then(Value::as_str).map(str::to_owned);
    match text(fields.get("t")).as_deref() {
        Some(kind @ ("snapshot" | "out")) => {
            let data = text(fields.remove("data").as_ref()).unwrap_or_default();
            let mut chunks: Vec<_> = data.as_bytes().chunks(DATA_CHUNK).collect();
            // A snapshot always ends with a `snapshot_more`.
            chunks.resize(chunks.len().max(1 + usize::from(kind == "snapshot")), &[]);
            let messages = chunks.iter().enumerate().map(|(place, chunk)| {
                let mut message = match (kind, place) {
                    ("out", _) | (_, 0) => Value::Object(fields.clone()),
                    _ => json!({"t": "snapshot_more", "id": fields["id"], "last": place + 1 == chunks.len()}),
                };
                message["data"] = String::from_utf8_lossy(chunk).into();
                message.to_string()
            });
            messages.collect()
        }
        _ if takes_parts => parts(&frame),
        _ if frame.len() <= LARGEST => vec![frame],
        _ => {
            let message = "the answer is over 64 KiB; send `parts` first to get it in pieces";
            let error = frame::fields_of(&Error::new(ErrorCode::FrameTooLarge, message));
            let req = text(fields.get("req")).filter(|req| req.len() < SMALL);
            vec![frame::encode("error", req.as_deref(), error.unwrap_or_default())]
        }
    }
}

fn parts(mut rest: &str) -> Vec<String> {
    let mut messages = Vec::new();
    while !rest.is_empty() {
        let data;
        (data, rest) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
        messages.push(json!({"t": "part", "data": data, "last": rest.is_empty()}).to_string());
    }
    messages
}
