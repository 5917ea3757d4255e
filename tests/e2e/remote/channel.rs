use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use serde_json::{Value, json};

use super::browser::LABEL;
use super::{Rig, outcome, text};

#[test]
fn the_owners_device_starts_a_shell_and_types_into_it() {
    let mut rig = Rig::new();
    let mut phone = rig.paired(None).connect(&mut rig);
    let spawn = json!({"t": "spawn", "kind": "terminal", "workdir": "~/", "cli": null});
    let id = text(&phone.call(spawn)["id"]);
    assert_eq!(phone.next("session_added")["item"]["id"], id);
    phone.send(json!({"t": "attach", "id": id, "format": "rows"}));
    phone.send(json!({"t": "input", "id": id, "data": BASE64.encode("echo $((6 * 7))nd\r")}));
    while !phone.next("rows").to_string().contains("42nd") {
        phone.send(json!({"t": "ack", "id": id}));
    }

    let before = rig.world.item(&id)["cols"].clone();
    phone.send(json!({"t": "resize", "id": id, "cols": 1, "rows": 1}));
    let resized = phone.next("resized");
    assert_eq!([&resized["cols"], &resized["rows"]], [20, 5]);
    assert_ne!(before, 20);
    let device_id = rig.status()["devices"][0]["id"].clone();
    rig.ask(json!({"t": "remote_disconnect", "device_id": device_id}));
    assert_eq!(rig.owner.next("size_released")["id"], id);
}

#[test]
fn a_device_changes_no_setting_grant_or_graph_and_hears_of_no_code() {
    let mut rig = Rig::new();
    let mut phone = rig.paired(None).connect(&mut rig);
    let barred =
        ["config_set", "remote_pair", "remote_trust", "remote_status", "spec_update", "introduce"];
    for name in barred {
        assert_eq!(outcome(&phone.call(json!({"t": name}))), "forbidden", "{name}");
    }
    let code = rig.code(None);

    let controls = ["inbox_answer", "graph_control", "graph_add_spec"];
    let offers = |hello: &Value| {
        controls.map(|it| hello["features"].as_array().unwrap().contains(&json!(it)))
    };
    assert_eq!(offers(&phone.hello), [true; 3]);
    assert_eq!(controls.map(|name| outcome(&phone.call(json!({"t": name})))), ["bad_request"; 3]);
    rig.world.canopy(&["config", "set", "remote.allow_control", "false"]).ok();
    assert_eq!(offers(&phone.next("hello")), [false; 3]);
    assert_eq!(controls.map(|name| outcome(&phone.call(json!({"t": name})))), ["forbidden"; 3]);
    assert_ne!(phone.call(json!({"t": "inbox_list"}))["t"], "error");
    assert!(!format!("{:?}", phone.pushed).contains(&code));
}

#[test]
fn bad_frames_and_other_channels_leave_the_channel_open() {
    let mut rig = Rig::new();
    let mut phone = rig.paired(None).connect(&mut rig);
    phone.send_text("{");
    phone.send_binary(br#"{"t":"list"}"#);
    phone.send(json!({"t": "levitate"}));
    assert_eq!([(); 3].map(|()| outcome(&phone.next("error"))), ["bad_request"; 3]);
    assert_eq!([phone.try_another("chat"), phone.try_another(LABEL)], [0, 0]);
    assert_eq!(phone.call(json!({"t": "list"}))["t"], "sessions");
}

#[test]
fn large_frames_come_in_pieces_or_are_refused_whole() {
    let mut rig = Rig::new();
    let script = r#"seq -f '%g "é" \\ 0123456789012345678901234567890123456789012345678901234' 3000; echo end; cat"#;
    let id = rig.world.session("long", script);
    rig.world.await_text("long", "end");
    let mut phone = rig.paired(None).connect(&mut rig);

    phone.send(json!({"t": "attach", "id": id}));
    let mut piece = phone.next("snapshot");
    let size = [&piece["rows"], &piece["cols"]]
        .map(|it| (it.as_u64().unwrap() as u16).try_into().unwrap());
    let mut screen = vt100::Parser::new(size[0], size[1], 0);
    loop {
        screen.process(&BASE64.decode(text(&piece["data"])).unwrap());
        if piece["last"] == true {
            break;
        }
        piece = phone.next("snapshot_more");
    }
    assert!(screen.screen().contents().contains("3000 \"é\""));
    let small = rig.world.session("small", "cat");
    phone.send(json!({"t": "attach", "id": small}));
    assert_eq!(
        phone.next("snapshot_more"),
        json!({"t": "snapshot_more", "id": small, "data": "", "last": true})
    );

    let mut history = json!({"t": "history", "id": id, "from": 0, "count": 3000});
    assert_eq!(outcome(&phone.call(history.clone())), "frame_too_large");
    phone.call(json!({"t": "parts"}));
    history["req"] = json!("whole");
    phone.send(history.clone());
    let mut joined = String::new();
    loop {
        let part = phone.next("part");
        joined += &text(&part["data"]);
        if part["last"] == true {
            break;
        }
    }
    assert_eq!(serde_json::from_str::<Value>(&joined).unwrap()["rows"], rig.ask(history)["rows"]);
    assert!(phone.largest_message < 16 << 10, "{}", phone.largest_message);
}
