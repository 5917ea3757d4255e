//! The cockpit's page in one Chromium, while an agent drives another.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::support::{Agent, Rig, assert_has};
use crate::phone::thumb::Phone;
use crate::support::{Outcome, send_signal, wait_until};

/// A field over the page's top left, a button to the right of its middle, and room to scroll.
const BOARD: &str = "document.body.innerHTML = `
    <input style='position:fixed; inset:0; width:30vw; height:30vh'>
    <button style='position:fixed; left:79vw; top:49vh; width:2vw; height:2vh; padding:0'
        onclick='document.title = confirm(\"Sure?\") && \"pressed\"'></button>
    <p style='height:5000px'>`";

fn signed_in(rig: &Rig, arguments: &[&str]) -> Phone {
    let mut page = Phone::new(&rig.world);
    page.then(json!(["resize", 1300, 800]));
    page.open(&rig.world.canopy(&[&["browser", "cockpit"], arguments].concat()).ok());
    page
}

fn paint(agent: &Agent, tab: &str, colour: &str) {
    let script =
        format!("document.body.replaceChildren(); document.body.style.background = '{colour}'");
    agent.ok("browser_eval", json!({"tab": tab, "script": script}));
}

/// Waits until the first picture is mostly red (0), green (1) or blue (2).
fn await_colour(page: &mut Phone, channel: usize) {
    page.until(&format!(
        "(() => {{ const it = document.querySelector('canvas:not([hidden])');
            const seen = it?.getContext('2d').getImageData(it.width / 4, it.height / 2, 1, 1).data;
            return [0, 1, 2].every((at) => seen?.[at] > 110 === (at === {channel})) }})()"
    ));
}

/// The place on the screen of this fraction of the first picture.
fn place(page: &mut Phone, x: f64, y: f64) -> [Value; 2] {
    let script = format!(
        "(() => {{ const it = document.querySelector('canvas'), box = it.getBoundingClientRect();
            const scale = Math.min(box.width / it.width, box.height / it.height);
            return [box.x + box.width / 2 + ({x} - 0.5) * it.width * scale,
                box.y + box.height / 2 + ({y} - 0.5) * it.height * scale] }})()"
    );
    serde_json::from_value(page.evaluate(&script)).unwrap()
}

/// The frames that name a tab, as in `browser_watch t1`, since it was last asked.
fn frames(page: &mut Phone) -> Vec<String> {
    let frames = page.act(json!(["frames"]));
    let named = |it: &Value| Some(format!("{} {}", it["t"].as_str()?, it["tab"].as_str()?));
    frames.as_array().unwrap().iter().filter_map(named).collect()
}

fn await_frame(page: &mut Phone, wanted: &str) {
    wait_until(wanted, || frames(page).iter().any(|frame| frame == wanted));
}

#[test]
#[ignore = "needs Chromium"]
fn the_feed_is_live_shows_text_as_text_and_outlives_a_daemon() {
    let rig = Rig::launched();
    let mut page = signed_in(&rig, &[]);
    page.see("No agent has a tab open").see("canopy browser setup");
    assert_eq!(page.evaluate("location.search + document.cookie"), "");
    let (agent, label) = (rig.agent("<i>errand</i>"), "<img src=x onerror=alert(1)>");
    agent.ok("browser_open", json!({"url": rig.shop.url("/login"), "label": label}));
    page.see(label).see("<i>errand</i> · t1").see(&rig.shop.url("/login")).see("Agent in control");
    for (colour, channel) in [("red", 0), ("blue", 2)] {
        paint(&agent, "t1", colour);
        await_colour(&mut page, channel);
    }
    agent.refused("browser_eval", json!({"script": "throw Error('<b>oh</b>')"}));
    page.reload().see("Eval failed").see("<b>oh</b>");

    send_signal(rig.world.status()["pid"].as_u64().unwrap(), Signal::KILL);
    page.see("No agent has a tab open");
    let tab = rig.visit("/login").1["tab"].take();
    paint(&rig.agent("errand"), tab.as_str().unwrap(), "lime");
    await_colour(&mut page, 1);
    page.tap("Close").see("No agent has a tab open");

    std::fs::remove_file(rig.world.path(".canopy/daemon.token")).unwrap();
    rig.world.canopy(&["daemon", "restart"]).ok();
    page.see("Sign in to the cockpit");
}

#[test]
#[ignore = "needs Chromium"]
fn a_watch_that_begins_while_a_page_loads_gets_frames() {
    let rig = Rig::launched();
    let mut owner = rig.owner();
    for number in 1..=12 {
        let tab = format!("t{number}");
        owner.send(json!({"t": "browser_open", "req": "open", "url": rig.shop.url("/login")}));
        owner.next_where(|it| it["t"] == "browser_changed" && it["tabs"][0]["id"] == *tab);
        // Each round aims at a later moment of the load.
        std::thread::sleep(std::time::Duration::from_millis(number * 10));
        owner.call(json!({"t": "browser_watch", "tab": tab}));
        owner.next_where(|it| it["t"] == "browser_frame" && it["tab"] == *tab);
        owner.next_where(|it| it["req"] == "open");
        assert_eq!(owner.call(json!({"t": "browser_close", "tab": tab}))["t"], "ok");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn in_cloud_mode_it_signs_in_and_gives_a_command_that_is_safe_to_paste() {
    let mcp_origin = ("CANOPY_MCP_ORIGIN", "https://agents.example");
    let (world, _) = super::cloud::configured(&[("CANOPY_PUBLIC_HOST", "127.0.0.1"), mcp_origin]);
    let (rig, name) = (Rig::in_world(world), "it's $(echo run) `echo run`");
    let mut page = signed_in(&rig, &["--session", name]);
    let command = page.see("No tab is open").evaluate("document.querySelector('code').textContent");
    rig.world.add_script("claude", r#"printf '%s|' "$@""#);
    let pasted = Outcome::of(rig.world.program("sh").args(["-c", command.as_str().unwrap()])).ok();
    let bearer = format!("Authorization: Bearer {}", rig.world.env["CANOPY_TOKEN"]);
    let end =
        format!("|https://agents.example/mcp|--header|{bearer}|--header|X-Canopy-Session: {name}|");
    assert_has(pasted, &end);
}

#[test]
#[ignore = "needs Chromium"]
fn frames_come_only_for_tiles_that_can_be_seen() {
    let rig = Rig::launched();
    let (mine, theirs) = (rig.visit("/login").0, rig.agent("theirs"));
    theirs.ok("browser_open", json!({"url": rig.shop.url("/form")}));
    let mut page = signed_in(&rig, &["--session", "errand"]);
    paint(&theirs, "t2", "blue");
    paint(&mine, "t1", "red");
    await_colour(&mut page, 0);
    assert!(!page.text().contains("t2") && frames(&mut page).iter().all(|it| it.ends_with("t1")));

    // Headless Chromium never hides a page.
    let show = |state| {
        let set = format!(
            "Object.defineProperty(document, 'visibilityState', {{value: '{state}', configurable: true}})"
        );
        json!(["evaluate", format!("{set}.dispatchEvent(new Event('visibilitychange'))")])
    };
    page.then(show("hidden"));
    await_frame(&mut page, "browser_unwatch t1");
    mine.eval("'first mark'");
    page.see("first mark");
    frames(&mut page);
    paint(&mine, "t1", "blue");
    page.see("'blue'");
    assert_eq!(frames(&mut page), [""; 0]);
    await_colour(page.then(show("visible")), 2);

    await_frame(page.tap("Flight Recorder"), "browser_unwatch t1");
    assert!(!page.see("Steps").text().contains("theirs"));
    await_frame(page.tap("Live Feed"), "browser_frame t1");

    page.then(json!(["resize", 390, 330])).tap("errand").see("theirs · t2");
    paint(&mine, "t1", "lime");
    await_colour(&mut page, 1);
    assert!(frames(&mut page).iter().all(|it| it.ends_with("t1")));
    page.evaluate("document.querySelector('.tile + .tile').scrollIntoView()");
    await_frame(&mut page, "browser_frame t2");
    assert_eq!(page.evaluate("document.documentElement.scrollWidth"), 390);
}

#[test]
#[ignore = "needs Chromium"]
fn a_person_takes_over_uses_the_page_hands_back_and_stops() {
    let rig = Rig::launched();
    let (agent, _) = rig.visit("/login");
    paint(&agent, "t1", "red");
    agent.eval(BOARD);
    let mut page = signed_in(&rig, &[]);
    await_colour(&mut page, 0);
    let [x, y] = place(&mut page, 0.8, 0.5);
    page.then(json!(["mouse", "click", x, y]));
    assert!(!frames(&mut page).contains(&"browser_input t1".into()));

    page.tap("Take over").see("You have control").see("Taken over");
    assert_has(agent.refused("browser_snapshot", json!({})), "took over");
    let [x, y] = place(&mut page, 0.1, 0.1);
    page.then(json!(["mouse", "click", x, y])).then(json!(["type", "gone"]));
    page.then(json!(["press", "Control+a"])).then(json!(["type", "Héllo x"]));
    page.then(json!(["press", "Backspace"])).then(json!(["type", "you"]));
    let [x, y] = place(&mut page, 0.5, 0.5);
    page.then(json!(["mouse", "move", x, y])).then(json!(["mouse", "wheel", 0, 300]));
    let [x, y] = place(&mut page, 0.8, 0.5);
    page.then(json!(["mouse", "click", x, y]));
    page.see("The page is waiting on").tap("OK").miss("The page is waiting on");
    let mut owner = rig.owner();
    let mut read = |script| {
        owner.call(json!({"t": "browser_eval", "tab": "t1", "script": script}))["value"].take()
    };
    wait_until("the click", || read("document.title.endsWith('pressed') && scrollY > 0") == true);
    let wheeled = read("scrollY").as_f64().unwrap();
    let ([x, low], [_, high]) = (place(&mut page, 0.5, 0.7), place(&mut page, 0.5, 0.2));
    page.then(json!(["drag", [x, low, x, high]]));
    wait_until("the drag", || read("scrollY").as_f64().unwrap() > wheeled + 300.0);

    page.tap("Hand back").see("Agent in control").see("Handed back");
    assert_eq!(agent.eval("document.querySelector('input').value"), "Héllo you");
    page.tap("Stop").see("Stopped").miss("Agent in control");
    assert_has(agent.refused("browser_snapshot", json!({})), "stopped");
    page.tap("Hand back").see("Agent in control");
    assert_eq!(agent.eval("6 * 7"), 42);
}

#[test]
#[ignore = "needs Chromium"]
fn a_recording_is_stepped_scrubbed_filtered_and_played() {
    let rig = Rig::launched();
    let mut page = signed_in(&rig, &[]);
    page.tap("Flight Recorder").see("Nothing is recorded yet");
    let (mut owner, (agent, _)) = (rig.owner(), rig.visit("/login"));
    agent.ok("browser_open", json!({"url": rig.shop.url("/form")}));
    for (tab, colour) in [("t1", "red"), ("t2", "lime"), ("t1", "blue")] {
        paint(&agent, tab, colour);
        owner.next_where(|it| it["step"]["detail"].as_str().is_some_and(|it| it.contains(colour)));
    }
    page.see("1 of 5").tap("Next").see("2 of 5").then(json!(["press", "ArrowRight"])).see("3 of 5");
    await_colour(&mut page, 0);
    await_colour(page.then(json!(["press", "End"])).see("5 of 5"), 2);
    let script = "(({x, y, width}) => [x + width * 0.75, y + 10])(document.querySelector('[type=range]').getBoundingClientRect())";
    let slider = page.evaluate(script);
    await_colour(page.then(json!(["mouse", "click", slider[0], slider[1]])).see("4 of 5"), 1);

    page.evaluate("Object.assign(document.querySelector('select'), {value: 't1'}).onchange()");
    page.see("2 of 3").miss("'lime'").then(json!(["press", "Home"])).see("1 of 3");
    await_colour(page.tap("Play").see("3 of 3").miss("Pause"), 2);

    // The log leads to a step, and a recording outlives its session.
    agent.ok("session_end", json!({}));
    page.tap("Live Feed").evaluate("document.querySelector('a[href$=\"/4\"]').click()");
    page.see("4 of 7");
    await_colour(page.reload().see("4 of 7").see("errand"), 1);
}
