//! What a guest may see and do on the shelf.

use serde_json::{Value, json};

use super::browser::Channel;
use super::{Rig, outcome};
use crate::shelf::{add_agent, beginning, part, unfinished};
use crate::support::wait_until;

fn guest(rig: &mut Rig, mut grant: Value) -> Channel {
    (grant["t"], grant["login"]) = ("remote_trust".into(), "ada".into());
    rig.ask(grant);
    rig.paired(Some("ada")).connect(rig)
}

/// Gives its id.
fn shelve(rig: &mut Rig, name: &str, session: Option<&str>) -> Value {
    let paths = [rig.world.write(name, "x")];
    let sent = rig.ask(json!({"t": "session_send_file", "paths": paths, "session_id": session}));
    sent["items"][0]["file_id"].clone()
}

fn names(guest: &mut Channel) -> Value {
    let items = guest.call(json!({"t": "shelf_list", "all": true}))["items"].take();
    items.as_array().unwrap().iter().map(|item| item["name"].clone()).collect()
}

#[test]
fn a_guest_reaches_only_the_files_of_its_agents() {
    let mut rig = Rig::new();
    let (agent, shell) = (add_agent(&rig.world), rig.world.session("shell", "cat"));
    rig.world.session("private", "cat");
    let mut ada =
        guest(&mut rig, json!({"sessions": ["it", "shell"], "level": "type", "upload": true}));
    let hidden =
        [(None, "not_found"), (Some("private"), "not_found"), (Some("shell"), "forbidden")];
    for (session, code) in hidden {
        let file_id = shelve(&mut rig, "hidden", session);
        for frame in ["shelf_get", "shelf_delete", "shelf_send"] {
            let reply = ada.call(json!({"t": frame, "file_id": file_id, "id": agent}));
            assert_eq!(outcome(&reply), code, "{frame} of {session:?}");
        }
    }
    let file_id = shelve(&mut rig, "shown", Some("it"));
    assert_eq!(ada.next("shelf_added")["item"]["name"], "shown");
    assert_eq!(names(&mut ada), json!(["shown"]));
    assert_eq!(ada.call(json!({"t": "shelf_get", "file_id": file_id}))["data"], "eA==");
    assert_eq!(ada.call(json!({"t": "shelf_list", "id": shell}))["items"], json!([]));
    assert_eq!(outcome(&ada.call(json!({"t": "shelf_list"}))), "not_found");
    assert_eq!(outcome(&ada.call(beginning("", "a", b"a"))), "not_found");
    assert_eq!(outcome(&ada.call(beginning(&shell, "a", b"a"))), "forbidden");

    rig.ask(json!({"t": "remote_trust", "login": "ada", "all_sessions": true, "level": "type", "upload": true}));
    ada.next("hello");
    assert_eq!(names(&mut ada), json!(["shown", "hidden"]));
}

#[test]
fn a_guest_at_level_view_uploads_but_prompts_nobody() {
    let mut rig = Rig::new();
    let agent = add_agent(&rig.world);
    let mut ada = guest(&mut rig, json!({"sessions": ["it"], "level": "view", "upload": true}));
    let begin = beginning(agent.as_str().unwrap(), "obey me", b"a");
    let file_id = ada.call(begin.clone())["file_id"].take();
    ada.send(part(&file_id, 0, b"a"));
    assert_eq!(ada.call(json!({"t": "shelf_put_end", "file_id": file_id}))["item"]["from"], "user");
    let send = json!({"t": "shelf_send", "file_id": file_id, "id": agent});
    assert_eq!(outcome(&ada.call(send)), "forbidden");
    rig.world.canopy(&["session", "prompt", "it", "first"]).ok();
    assert_eq!(rig.world.read("submitted"), "first;");

    assert_eq!(outcome(&ada.call(begin)), "shelf_put_ready");
    rig.ask(json!({"t": "remote_trust", "login": "ada", "sessions": ["it"], "level": "view"}));
    wait_until("the upload to go with its grant", || unfinished(&rig.world) == 0);
}
