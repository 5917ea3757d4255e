//! Whose tab it is, what a person sees of it, and a browser that dies.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::support::{Rig, assert_has, on_both_transports, ref_of};
use crate::support::wait_until;

on_both_transports!(
    an_agent_has_only_its_own_tabs_and_eight_to_a_session,
    a_take_over_cuts_a_call_short_and_a_stop_holds_for_new_tabs,
    a_watched_tab_streams_and_its_recording_replays,
    a_browser_that_is_killed_in_mid_action_comes_back,
);

fn an_agent_has_only_its_own_tabs_and_eight_to_a_session(rig: Rig) {
    let ((agent, _), other) = (rig.visit("/list"), rig.agent("other"));
    assert_eq!(other.ok("browser_status", json!({}))["sessions"], json!([]));
    assert_has(other.refused("browser_read", json!({})), "there is no tab `t1`");
    assert_has(
        other.refused("session_end", json!({"session": "errand"})),
        "no such browser session",
    );
    let open = || agent.call("browser_open", json!({"url": rig.shop.url("/list")}));
    (2..=8).for_each(|number| assert_eq!(open().unwrap()["tab"], format!("t{number}")));
    assert_eq!(open().unwrap_err(), "the session `errand` has its 8 tabs; close one");
    agent.ok("browser_close", json!({}));
    open().unwrap();

    agent.ok("session_start", json!({"name": "second"}));
    open().unwrap();
    agent.ok("session_end", json!({"session": "errand"}));
    let tabs = agent.ok("browser_tabs", json!({}))["tabs"].take();
    assert_eq!(json!([tabs[0]["id"], tabs[0]["session"], tabs[1]]), json!(["t10", "second", null]));
    assert_eq!(other.ok("browser_tabs", json!({}))["tabs"], json!([]));
}

fn a_take_over_cuts_a_call_short_and_a_stop_holds_for_new_tabs(rig: Rig) {
    let ((agent, _), mut owner) = (rig.visit("/login"), rig.owner());
    let field = agent
        .eval("const {x, y} = document.forms[0].secret.getBoundingClientRect(); [x + 5, y + 5]");
    let click = json!({"t": "browser_input", "tab": "t1", "x": field[0], "y": field[1]});
    assert_has(owner.call(click.clone()), "take it over first");
    let control = |control| json!({"t": "browser_control", "tab": "t1", "control": control});
    let cut_short = std::thread::scope(|scope| {
        let call = scope.spawn(|| {
            agent.refused("browser_eval", json!({"script": "await fetch('/api/never')"}))
        });
        wait_until("the script", || !rig.shop.heard("GET /api/never").is_empty());
        owner.call(control("taken_over"));
        call.join().unwrap()
    });
    assert_has(cut_short, "the user took over t1");
    for tool in ["browser_snapshot", "browser_screenshot", "browser_close"] {
        assert_has(agent.refused(tool, json!({})), "the user took over t1");
    }
    owner.call(click);
    owner.call(json!({"t": "browser_input", "tab": "t1", "text": "the user's own"}));
    owner.call(control("agent"));
    assert_eq!(
        agent.eval("const {value} = document.forms[0].secret; [value, value.length]"),
        json!(["[password]", 14])
    );

    owner.call(control("stopped"));
    let open = json!({"url": rig.shop.url("/list"), "session": "another"});
    agent.ok("session_end", json!({}));
    assert_has(agent.refused("browser_open", open.clone()), "the user stopped your work");
    rig.agent("other").ok("browser_open", open.clone());
    owner.call(control("agent"));
    agent.ok("browser_open", open);
}

/// Whether blue outweighs red in the middle of the JPEG.
fn is_blue(jpeg: &Value) -> bool {
    let picture = image::load_from_memory(&BASE64_STANDARD.decode(jpeg.as_str().unwrap()).unwrap());
    let picture = picture.unwrap().into_rgb8();
    let [red, _, blue] = picture.get_pixel(picture.width() / 2, picture.height() / 2).0;
    blue > red
}

fn a_watched_tab_streams_and_its_recording_replays(rig: Rig) {
    let mut owner = rig.owner();
    let (agent, page) = rig.visit("/form");
    let id = owner.next("browser_step")["id"].take();
    owner.call(json!({"t": "browser_watch", "tab": "t1"}));
    owner.next_where(|frame| frame["t"] == "browser_frame" && is_blue(&frame["jpeg"]));
    agent.eval("document.body.style.background = 'red'");
    owner.next_where(|frame| frame["t"] == "browser_frame" && !is_blue(&frame["jpeg"]));
    owner.next("browser_step");
    assert_has(agent.click(ref_of(&page, "A card"))["after"].take(), "chosen");
    agent.refused("browser_act", json!({"action": "click", "ref": 999}));
    agent.ok("session_end", json!({}));

    rig.world.canopy(&["daemon", "restart"]).ok();
    let mut owner = rig.owner();
    assert_eq!(owner.call(json!({"t": "browser_recordings"}))["recordings"][0]["id"], id);
    let steps = owner.call(json!({"t": "browser_recording", "id": id}))["steps"].take();
    let told = steps.as_array().unwrap().iter().map(|step| json!([step["action"], step["failed"]]));
    let expected = json!([
        ["open", false],
        ["eval", false],
        ["click", false],
        ["click", true],
        ["close", false]
    ]);
    assert_eq!(Value::from_iter(told), expected);
    let frames =
        [1, 2].map(|n| owner.call(json!({"t": "browser_recorded_frame", "id": id, "n": n})));
    assert_eq!(frames.map(|frame| is_blue(&frame["jpeg"])), [true, false]);
    assert_has(owner.call(json!({"t": "browser_recording", "id": "../profile"})), "no recording");
}

fn a_browser_that_is_killed_in_mid_action_comes_back(mut rig: Rig) {
    let (agent, page) = rig.visit("/list");
    agent.eval("onclick = () => { const call = new XMLHttpRequest(); call.open('GET', '/api/never', false); call.send(); }");
    let click = json!({"action": "click", "ref": ref_of(&page, "Reverse")});
    let refusal = std::thread::scope(|scope| {
        let call = scope.spawn(|| agent.refused("browser_act", click));
        wait_until("the click", || !rig.shop.heard("GET /api/never").is_empty());
        rig.kill_browser();
        call.join().unwrap()
    });
    assert_has(refusal, "may or may not have taken effect");
    rig.bring_browser_back();
    let again = agent.snapshot();
    assert_has(again["warnings"].clone(), "t1 was opened again");
    assert_has(agent.click(ref_of(&again, "apples"))["after"].take(), "text gone");
}
