//! Frames with damage, sent to a daemon. None of them starts a program or names a file.

use serde_json::{Value, json};

use crate::support::{Socket, World};

const WORDS: &[&str] = &["ctrl+", "f", "(", ".*", "text:", "a"];
/// A taller screen is slow, so it is rare.
const USUAL_MOST_ROWS: u64 = 40;

fn samples() -> Vec<Value> {
    let (place, bookmark) = (json!({"line": 3, "col": 1}), json!({"line": 3, "offset": 1}));
    let mouse = json!({"action": {"drag": "left"}, "col": 1, "row": 1, "modifiers": 4});
    let mut samples = vec![
        json!({"t": "session_read", "history": true, "ansi": true}),
        json!({"t": "attach", "format": "rows"}),
        json!({"t": "attach"}),
        json!({"t": "detach"}),
        json!({"t": "ack"}),
        json!({"t": "viewport", "cols": 9, "rows": 4}),
        json!({"t": "resize", "cols": 9, "rows": 4}),
        json!({"t": "resize_release"}),
        json!({"t": "host_colors", "foreground": [1, 2, 3]}),
        json!({"t": "session_rename", "name": "name"}),
        json!({"t": "session_search", "query": "1", "before": place, "limit": 2}),
        json!({"t": "session_search", "query": "模", "after": place}),
        json!({"t": "input", "data": "YWJj"}),
        json!({"t": "keys", "inputs": [{"key": "alt+f5"}, {"mouse": mouse}, {"paste": "a"}]}),
        json!({"t": "history", "from": 2, "count": 5}),
        json!({"t": "locate", "cursor": bookmark, "anchor": bookmark}),
        json!({"t": "tool_call", "name": "session_list", "arguments": {}}),
    ];
    let edits = [
        json!({"open": {"view": "roster", "from": 1}}),
        json!({"split": {"pane": 1, "side": "right", "view": "empty"}}),
        json!({"show": {"pane": 1, "view": {"graph": "a"}}}),
        json!({"close": {"pane": 1}}),
        json!({"zoom": {"pane": 1, "on": true}}),
        json!({"resize": {"before": 2, "share": 300}}),
        json!({"swap": {"pane": 1, "with": 2}}),
        json!({"rename_tab": {"pane": 1, "name": "name"}}),
    ];
    samples.extend(edits.map(|edit| json!({"t": "layout_edit", "edit": edit})));
    samples
}

#[test]
fn each_frame_is_answered_and_none_is_the_daemons_fault() {
    let world = World::new();
    let modes = r"printf '\033[?1003h\033[?1005h\033[?2004h\033[>31u'";
    world.session("target", &format!("stty raw; seq 60; echo 模; {modes}; cat >/dev/null"));
    world.await_text("target", "模");
    let (pid, samples, mut socket) =
        (world.status()["pid"].take(), samples(), Socket::open(&world));
    let id = world.item("target")["id"].take();
    let mut accepted = 0;
    canopy_fuzz::run(600, |fuzzer| {
        let mut frame = fuzzer.pick(&samples);
        frame["id"] = id.clone();
        let fields = frame.as_object_mut().unwrap().iter_mut();
        for (name, value) in fields.filter(|(name, _)| *name != "t") {
            if name != "id" || fuzzer.one_in(10) {
                fuzzer.damage_json(value, WORDS);
            }
            if name == "rows" && value.as_u64() > Some(USUAL_MOST_ROWS) && !fuzzer.one_in(20) {
                *value = USUAL_MOST_ROWS.into();
            }
        }
        let reply = socket.call(frame.clone());
        assert_ne!(reply["code"], "internal", "{frame}: {reply}");
        accepted += u32::from(reply["t"] != "error");
        socket.forget_pushed();
    });
    assert!(accepted > 0);
    assert_eq!(world.status()["pid"], pid);
    assert!(!world.read(".canopy/logs/daemon.log").contains("panicked"));
}
