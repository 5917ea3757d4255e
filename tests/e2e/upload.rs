//! The daemon's side of a file that is dropped on a remote pane.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::upload::CHUNK_BYTES;
use serde_json::{Value, json};

use crate::support::{Socket, World};

fn started() -> (World, Socket) {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let socket = Socket::open(&world);
    (world, socket)
}

fn begin(socket: &mut Socket, name: &str, size: usize) -> Value {
    socket.call(json!({"t": "upload_begin", "name": name, "size": size}))
}

fn add(socket: &mut Socket, upload: &Value, bytes: &[u8]) -> Value {
    let (id, offset, data) = (&upload["id"], &upload["received"], BASE64_STANDARD.encode(bytes));
    socket.call(json!({"t": "upload_chunk", "id": id, "offset": offset, "data": data}))
}

fn send(socket: &mut Socket, name: &str, bytes: &[u8]) -> PathBuf {
    let begun = begin(socket, name, bytes.len());
    let whole = bytes.chunks(CHUNK_BYTES).fold(begun, |upload, it| add(socket, &upload, it));
    whole["path"].as_str().unwrap_or_else(|| panic!("{whole}")).into()
}

#[test]
fn a_file_arrives_whole_under_its_own_name_and_goes_after_a_week() {
    let (world, mut socket) = started();
    let bytes: Vec<u8> = (0..=250).cycle().take(2 * CHUNK_BYTES + 7).collect();
    let (shot, empty) = (send(&mut socket, "my shot.png", &bytes), send(&mut socket, "e", b""));
    assert!(shot.starts_with(world.path(".canopy/uploads")) && shot.ends_with("my shot.png"));
    assert!(fs::read(&shot).unwrap() == bytes);

    for (path, days) in [(&shot, 8), (&empty, 6)] {
        let then = SystemTime::now() - Duration::from_hours(days * 24);
        File::open(path.parent().unwrap()).unwrap().set_modified(then).unwrap();
    }
    send(&mut socket, "next", b"x");
    assert_eq!((shot.exists(), empty.exists()), (false, true));
}

#[test]
fn an_upload_belongs_to_its_connection_and_stays_within_the_limits() {
    let (world, mut socket) = started();
    assert_eq!(begin(&mut socket, "../config.toml", 1)["code"], "bad_request");
    assert_eq!(begin(&mut socket, "film", (100 << 20) + 1)["code"], "too_large");
    let unfinished: Vec<_> = (0..32).map(|_| begin(&mut socket, "part", 1)).collect();
    assert_eq!(begin(&mut socket, "one more", 1)["code"], "busy");
    assert_eq!(add(&mut Socket::open(&world), &unfinished[0], b"x")["code"], "not_found");
    assert!(add(&mut socket, &unfinished[0], b"x")["path"].is_string());
    assert_eq!(fs::read_dir(world.path(".canopy/uploads")).unwrap().count(), 1);
}
