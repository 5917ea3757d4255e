//! The frames of the shelf, with each limit and refusal.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn a_file_goes_up_is_listed_comes_down_and_is_deleted() {
    let world = started();
    let (mut socket, mut other) = (Socket::open(&world), Socket::open(&world));
    let features = socket.next("hello")["features"].to_string();
    assert!(features.contains(r#""shelf","shelf_upload""#), "{features}");
    let bytes = [&b"\x89PNG\r\n\x1a\n"[..], &noise(300_000)].concat();
    let (item, empty) =
        (put(&mut socket, "", "a shot.txt", &bytes), put(&mut socket, "", "nil", b""));
    assert_eq!(other.next("shelf_added")["item"], item);
    let told = json!([item["session_id"], item["mime"], item["size"], item["from"]]);
    assert_eq!(told, json!([null, "image/png", bytes.len(), "user"]));
    assert_eq!(hex::decode(item["file_id"].as_str().unwrap()).unwrap().len(), 8);
    assert_eq!(std::fs::metadata(path_of(&item)).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(other.call(json!({"t": "shelf_list"}))["items"], json!([empty, item]));
    assert!(get(&mut other, &item) == bytes && get(&mut other, &empty).is_empty());

    let delete = json!({"t": "shelf_delete", "file_id": item["file_id"]});
    assert_eq!(socket.call(delete.clone())["t"], "ok");
    assert_eq!(other.next("shelf_removed")["file_id"], item["file_id"]);
    assert!(!std::fs::exists(path_of(&item)).unwrap());
    assert_eq!(socket.call(delete)["code"], "not_found");
    assert_eq!(
        socket.call(json!({"t": "shelf_get", "file_id": "../daemon.token"}))["code"],
        "not_found"
    );
    assert_eq!(socket.call(json!({"t": "shelf_list", "id": "nobody"}))["code"], "not_found");
}

#[test]
fn an_upload_is_refused_before_its_data() {
    let world = started();
    let mut socket = Socket::open(&world);
    let mut answer = |field: &str, value: Value| {
        let mut begin = beginning("", "a", b"a");
        begin[field] = value;
        let reply = socket.call(begin);
        reply["code"].as_str().or(reply["t"].as_str()).unwrap().to_owned()
    };
    for name in ["", "..", "a/b", "a\\b", "a\nb", "\x1b[A", &"n".repeat(256)] {
        assert_eq!(answer("name", name.into()), "bad_request", "{name:?}");
    }
    for digest in ["", "ab", &"A".repeat(64), &"g".repeat(64)] {
        assert_eq!(answer("sha256", digest.into()), "bad_request", "{digest}");
    }
    assert_eq!(answer("caption", "é".repeat(501).into()), "bad_request");
    assert_eq!(answer("id", "nobody".into()), "not_found");
    assert_eq!(answer("size", ((20 << 20) + 1).into()), "too_large");
    assert_eq!(unfinished(&world), 0);
    assert_eq!(answer("size", (20 << 20).into()), "shelf_put_ready");
    world.canopy(&["config", "set", "remote.shelf_max_file_mb", "1"]).ok();
    assert_eq!(answer("size", ((1 << 20) + 1).into()), "too_large");
    assert_eq!(answer("name", "n".repeat(255).into()), "shelf_put_ready");
    assert_eq!(answer("mime", "image/png".into()), "shelf_put_ready");
    assert_eq!(answer("id", Value::Null), "busy");
    drop(socket);
    wait_until("unfinished files to go with their connection", || unfinished(&world) == 0);
}

#[test]
fn an_upload_that_goes_wrong_leaves_nothing() {
    let world = started();
    let (mut socket, mut other) = (Socket::open(&world), Socket::open(&world));
    let long = noise(PART + 1);
    let end = |file_id: &Value| json!({"t": "shelf_put_end", "file_id": file_id});
    for (promised, number, sent, code) in [
        (&b"ab"[..], 1, &b"ab"[..], "bad_request"),
        (b"ab", 0, b"abc", "bad_request"),
        (&long, 0, &long, "bad_request"),
        (b"ab", 0, b"ax", "checksum_mismatch"),
        (b"ab", 0, b"a", "checksum_mismatch"),
    ] {
        let file_id = socket.call(beginning("", "a", promised))["file_id"].take();
        assert_eq!(other.call(part(&file_id, 0, b"a"))["code"], "not_found");
        socket.send(part(&file_id, number, sent));
        if code == "checksum_mismatch" {
            socket.send(end(&file_id));
        }
        assert_eq!(socket.next("error")["code"], code);
        assert_eq!(socket.call(end(&file_id))["code"], "not_found");
    }
    let file_id = socket.call(beginning("", "a", b"ab"))["file_id"].take();
    for _ in 0..2 {
        assert_eq!(socket.call(json!({"t": "shelf_put_abort", "file_id": file_id}))["t"], "ok");
    }
    wait_until("no unfinished file", || unfinished(&world) == 0);
    assert!(names(&world).is_empty());
}

#[test]
fn two_downloads_run_at_once_and_hold_up_no_other_frame() {
    let world = started();
    let (mut socket, bytes) = (Socket::open(&world), noise(4 << 20));
    let item = put(&mut socket, "", "big", &bytes);
    for req in ["one", "two", "three"] {
        let frame = json!({"t": "shelf_get", "req": req, "file_id": item["file_id"]});
        socket.raw.write(frame.to_string().into()).unwrap();
    }
    socket.send(json!({"t": "list", "req": "list"}));
    assert_eq!(socket.next_where(|it| it["req"] == "list" || it["last"] == true)["t"], "sessions");
    assert_eq!(socket.next_where(|it| it["req"] == "three")["code"], "busy");
    assert!(received(&mut socket, "one") == bytes && received(&mut socket, "two") == bytes);
    assert!(get(&mut socket, &item) == bytes);
}

#[test]
fn an_aborted_download_stops_and_frees_its_place() {
    let world = started();
    let (mut socket, bytes) = (Socket::open(&world), noise(4 << 20));
    let item = put(&mut socket, "", "big", &bytes);
    for (name, req) in [("shelf_get", "one"), ("shelf_get", "two"), ("shelf_get_abort", "abort")] {
        let frame = json!({"t": name, "req": req, "file_id": item["file_id"]});
        socket.raw.write(frame.to_string().into()).unwrap();
    }
    socket.raw.flush().unwrap();
    for req in ["one", "two"] {
        let end = socket.next_where(|it| it["req"] == req && it["last"] != false);
        assert_eq!(end["message"], "the download was cancelled");
    }
    assert!(get(&mut socket, &item) == bytes);
}

#[test]
fn an_agent_is_told_once_of_an_upload_and_again_when_it_is_sent() {
    let world = started();
    let (id, mut socket) = (add_agent(&world), Socket::open(&world));
    let item = put(&mut socket, "it", "my shot.png", &noise(200_000));
    assert_eq!(item["session_id"], id);
    let line = format!("📎 the user attached my shot.png (0.2 MB) → {};", path_of(&item));
    wait_until(&line, || world.read("submitted") == line);
    let send = json!({"t": "shelf_send", "file_id": item["file_id"], "id": id});
    assert_eq!(socket.call(send)["t"], "ok");
    wait_until("a second line", || world.read("submitted") == line.repeat(2));
    assert_eq!(socket.call(json!({"t": "shelf_list"}))["items"], json!([]));
    assert_eq!(socket.call(json!({"t": "shelf_list", "id": "it"}))["items"], json!([item]));
}

#[test]
fn a_shell_gets_nothing_from_an_upload_and_only_a_quoted_path_from_a_send() {
    let world = started();
    world.session("raw", "stty raw -echo; echo ready; cat > typed");
    world.await_text("raw", "ready");
    let mut socket = Socket::open(&world);
    let item = put(&mut socket, "raw", "it's $(touch ran); `touch ran` !!", b"inside");
    assert_eq!(item["of_terminal"], true);
    socket.call(json!({"t": "shelf_send", "file_id": item["file_id"], "id": "raw"}));
    wait_until("the path", || world.read("typed").ends_with(' '));
    let typed = world.read("typed");
    assert!(!typed.contains(char::is_control), "{typed:?}");
    let shown = world.program("/bin/sh").args(["-c", &format!("cat {typed}")]).output().unwrap();
    assert_eq!(shown.stdout, b"inside");
    assert!(!world.path("ran").exists());
}

#[test]
fn a_link_in_place_of_a_shelved_file_is_not_followed() {
    let world = started();
    let mut socket = Socket::open(&world);
    let item = put(&mut socket, "", "a", b"a");
    std::fs::remove_file(path_of(&item)).unwrap();
    std::os::unix::fs::symlink(world.write("private", "mine"), path_of(&item)).unwrap();
    for frame in ["shelf_get", "shelf_preview", "session_read_file"] {
        assert_eq!(
            socket.call(json!({"t": frame, "file_id": item["file_id"]}))["code"],
            "not_found"
        );
    }
    assert_eq!(socket.call(json!({"t": "shelf_delete", "file_id": item["file_id"]}))["t"], "ok");
    assert_eq!(world.read("private"), "mine");
}
