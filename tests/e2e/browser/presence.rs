//! What a person sees on a driven page, and what they and the page can do about it.

use serde_json::{Value, json};

use super::extension_support::EverydayBrowser;
use super::hands::Hands;
use super::support::{Agent, MAPPED, Rig, assert_has};
use crate::support::{World, eventually};

/// The launched browser has no way in for a person, so CDP is tested at an address.
macro_rules! with_a_person {
    ($($name:ident),+ $(,)?) => {
        mod over_cdp {
            $(#[test]
            #[ignore = "needs Chromium"]
            fn $name() {
                super::$name(super::at_an_address());
            })+
        }
        mod over_the_extension {
            $(#[test]
            #[ignore = "needs Chromium"]
            fn $name() {
                super::$name(super::Rig::paired());
            })+
        }
    };
}

with_a_person!(
    a_persons_input_is_kept_from_every_frame_until_they_take_over,
    the_pill_works_over_a_modal_on_a_strict_page,
    the_page_can_neither_shed_the_pill_nor_press_it_nor_hand_back,
    the_title_and_icon_stay_marked_and_are_given_back,
);

const ICON: &str = "document.querySelector('link[rel=icon]').getAttribute('href').slice(0, 10)";
const HOST: &str = "document.querySelector('html > div')";
const HAND_BACK: &str = "Hand back in Canopy’s browser view or the cockpit";

fn at_an_address() -> Rig {
    let mut world = World::new();
    let browser = EverydayBrowser::start(&world, &[MAPPED.into()]);
    world.env.insert("CANOPY_CDP_URL".into(), format!("http://127.0.0.1:{}", browser.port));
    world.canopy(&["daemon", "start"]).ok();
    Rig { everyday: Some(browser), ..Rig::around(world) }
}

/// The agent that opened the page, and the person who has turned to its tab.
fn watch(rig: &Rig, path: &str) -> (Agent, Hands) {
    let (agent, mut person) = (rig.visit(path).0, rig.browser().at(path));
    person.call("Page.bringToFront", json!({}));
    (agent, person)
}

#[track_caller]
fn await_refusal(agent: &Agent, words: &str) {
    let refusal = eventually(|| agent.call("browser_read", json!({})).err().ok_or(words.into()));
    assert_has(refusal, words);
}

fn hand_back(rig: &Rig) {
    rig.owner().call(json!({"t": "browser_control", "tab": "t1", "control": "agent"}));
}

/// Every kind of input, at a place or into the focused field.
fn meddle(person: &mut Hands, (x, y): (f64, f64)) {
    person.press("a");
    person.call("Input.insertText", json!({"text": "b"}));
    person.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "commands": ["paste"]}));
    let composing = json!({"text": "に", "selectionStart": 1, "selectionEnd": 1});
    person.call("Input.imeSetComposition", composing);
    person.click((x, y));
    for (kind, points) in [("touchStart", json!([{"x": x, "y": y}])), ("touchEnd", json!([]))] {
        person.call("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
    }
    let data = json!({"items": [{"mimeType": "text/plain", "data": "c"}], "dragOperationsMask": 1});
    for kind in ["dragEnter", "dragOver", "drop"] {
        person.call("Input.dispatchDragEvent", json!({"type": kind, "x": x, "y": y, "data": data}));
    }
    let wheel = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": 50});
    person.call("Input.dispatchMouseEvent", wheel);
}

fn a_persons_input_is_kept_from_every_frame_until_they_take_over(rig: Rig) {
    let (agent, mut person) = watch(&rig, "/guarded?framed");
    let frame = rig.browser().at("?inner");
    let mut frames = [(rig.browser().at("?framed"), (400.0, 100.0)), (frame, (100.0, 300.0))];
    // The agent's own input has passed, and the guard has closed behind it.
    agent.ok("browser_act", json!({"action": "click", "x": 100, "y": 300}));
    frames[1].0.await_value("heard.splice(0).join()", "pointerdown,click");
    for (frame, place) in &mut frames {
        frame.eval("field.focus()");
        meddle(&mut person, *place);
        assert_eq!(frame.eval("[heard, field.value, scrollY]"), json!([[], "", 0]));
    }

    person.click_on("Take over");
    await_refusal(&agent, "the user took over t1");
    assert_eq!(frames[0].0.eval("heard"), json!([]), "the press on the pill reached the page");
    person.await_words(HAND_BACK);
    assert_eq!(person.find("Stop"), None);
    for (frame, place) in frames.iter_mut().rev() {
        frame.eval("field.focus()");
        meddle(&mut person, *place);
        let kinds = "['click', 'wheel', 'touchstart', 'keydown', 'paste']";
        frame.await_value(&format!("{kinds}.filter((it) => !heard.includes(it))"), json!([]));
        assert_has(frame.eval("field.value"), "ab");
    }
}

fn the_pill_works_over_a_modal_on_a_strict_page(rig: Rig) {
    let (agent, label) = (rig.agent("errand"), "<img src=x> & \"more\"");
    let page = agent.ok("browser_open", json!({"url": rig.shop.url("/strict"), "label": label}));
    let mut person = rig.browser().at("/strict");
    person.await_words(label);
    assert_eq!(page["warnings"], Value::Null);
    assert_eq!(agent.ok("browser_console", json!({}))["console"], json!([]));
    person.eval("modal.showModal()");
    for (button, refusal) in [("Take over", "took over t1"), ("Stop", "stopped your work")] {
        person.click_on(button);
        await_refusal(&agent, refusal);
        assert_eq!(person.eval("modal.open"), true);
        hand_back(&rig);
        agent.snapshot();
    }
}

fn the_page_can_neither_shed_the_pill_nor_press_it_nor_hand_back(rig: Rig) {
    let (agent, mut person) = watch(&rig, "/guarded");
    for trick in [
        "HOST.remove()",
        "HOST.style = 'display: none !important'; HOST.hidden = HOST.inert = true",
        "modal.append(HOST)",
        "document.head.innerHTML += '<style>html > div { display: none !important }</style>'",
        "document.open(); document.write('<p>Anew'); document.close()",
    ] {
        person.eval(&trick.replace("HOST", HOST));
        person.await_words("Take over");
    }
    let (x, y) = person.await_words("Take over");
    let press = format!(
        "for (const type of ['pointerdown', 'pointerup', 'click']) {HOST}.dispatchEvent(
            new PointerEvent(type, {{clientX: {x}, clientY: {y}, bubbles: true, composed: true}}))"
    );
    person.eval(&press);
    let reach = format!("[typeof canopyAsk, typeof canopyPresence, {HOST}.shadowRoot]");
    assert_eq!(agent.eval(&reach), json!(["undefined", "undefined", null]));

    person.click((x, y));
    await_refusal(&agent, "took over t1");
    person.eval(&format!("{press}; document.title = 'AI · Mine'; location.reload()"));
    person.await_value("document.title + typeof heard + !!window.field", "Guardedobjecttrue");
    person.await_words(HAND_BACK);
    assert_has(agent.refused("browser_read", json!({})), "took over t1");
}

fn the_title_and_icon_stay_marked_and_are_given_back(rig: Rig) {
    let (agent, mut person) = watch(&rig, "/guarded");
    let marks = format!("[document.title, {ICON}]");
    person.await_value(&marks, json!(["AI · Guarded", "data:image"]));
    person.eval("document.title = '(1) ' + document.title");
    person.eval("document.querySelector('link').href = '/next.png'");
    person.await_value(&marks, json!(["AI · (1) Guarded", "data:image"]));
    assert_eq!(agent.snapshot()["title"], "(1) Guarded");
    person.click_on("Take over");
    await_refusal(&agent, "took over t1");
    person.await_value(&marks, json!(["(1) Guarded", "/next.png"]));
    hand_back(&rig);
    person.await_value(&marks, json!(["AI · (1) Guarded", "data:image"]));

    // A page that fights for its title does not hang.
    person.eval(
        "const own = () => document.title === 'Mine' || (document.title = 'Mine');
        new MutationObserver(own).observe(document.head, {subtree: true, childList: true}); own()",
    );
    assert_eq!(agent.eval("1 + 1"), 2);
}
