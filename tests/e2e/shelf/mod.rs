//! The shelf, through each of its doors.

mod commands;
mod frames;
mod keeping;
mod pane;
mod tools;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Socket, World, wait_until};

const PART: usize = 12 << 10;

fn started() -> World {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    world
}

/// Adds the session `it`, whose agent notes each prompt in `submitted`. Gives its id.
pub fn add_agent(world: &World) -> Value {
    world.add_script("claude", crate::prompts::AGENT);
    world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
    world.item("it")["id"].take()
}

/// No two parts of it are alike.
fn noise(bytes: usize) -> Vec<u8> {
    (0..).flat_map(|count: u32| Sha256::digest(count.to_le_bytes())).take(bytes).collect()
}

pub fn beginning(session: &str, name: &str, bytes: &[u8]) -> Value {
    let sha256 = hex::encode(Sha256::digest(bytes));
    json!({"t": "shelf_put_begin", "id": session, "name": name, "size": bytes.len(), "sha256": sha256})
}

pub fn part(file_id: &Value, part: usize, data: &[u8]) -> Value {
    json!({"t": "shelf_put_part", "file_id": file_id, "part": part, "data": BASE64_STANDARD.encode(data)})
}

/// As a protocol 2 client does it. Gives the item.
fn put(socket: &mut Socket, session: &str, name: &str, bytes: &[u8]) -> Value {
    let file_id = socket.call(beginning(session, name, bytes))["file_id"].take();
    for (number, data) in bytes.chunks(PART).enumerate() {
        socket.send(part(&file_id, number, data));
        if number % 8 == 7 {
            let ack = json!({"t": "shelf_put_ack", "file_id": file_id, "part": number});
            assert_eq!(socket.next("shelf_put_ack"), ack);
        }
    }
    socket.send(json!({"t": "shelf_put_end", "file_id": file_id}));
    socket.next_where(|it| it["t"] == "shelf_added" && it["item"]["file_id"] == file_id)["item"]
        .take()
}

/// The parts that answer `req`.
fn received(socket: &mut Socket, req: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for number in 0.. {
        let frame = socket.next_where(|frame| frame["req"] == req);
        assert_eq!((&frame["t"], &frame["part"]), (&json!("file"), &json!(number)), "{frame}");
        assert!(frame.to_string().len() < 16 << 10);
        bytes.extend(BASE64_STANDARD.decode(frame["data"].as_str().unwrap()).unwrap());
        if frame["last"] == true {
            break;
        }
    }
    bytes
}

fn get(socket: &mut Socket, item: &Value) -> Vec<u8> {
    socket.send(json!({"t": "shelf_get", "req": "get", "file_id": item["file_id"]}));
    received(socket, "get")
}

/// On every shelf, the newest first.
fn names(world: &World) -> Vec<String> {
    let items = Socket::open(world).call(json!({"t": "shelf_list", "all": true}))["items"].take();
    items.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().into()).collect()
}

pub fn unfinished(world: &World) -> usize {
    std::fs::read_dir(world.path(".canopy/shelf/unfinished")).map_or(0, Iterator::count)
}

fn path_of(item: &Value) -> &str {
    item["path"].as_str().unwrap()
}

/// Red above blue.
fn write_picture(path: &std::path::Path, width: u32, height: u32) {
    let shade = |_, y| image::Rgb(if y < height / 2 { [255, 0, 0] } else { [0, 0, 255] });
    let picture = image::RgbImage::from_fn(width, height, shade);
    picture.save_with_format(path, image::ImageFormat::Png).unwrap();
}

/// Gives it a desktop, which copies what it is asked to open to `opened`.
fn add_desktop(world: &mut World) {
    world.env.insert("DISPLAY".into(), "none".into());
    for opener in ["xdg-open", "open"] {
        world.add_script(opener, r#"cp "$1" ~/opening; mv ~/opening ~/opened"#);
    }
}
