//! Each gesture and tool.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::support::{Rig, assert_has, on_both_transports, ref_of};

on_both_transports!(
    each_kind_of_field_is_filled,
    styled_controls_have_refs_and_what_holds_a_click_back_is_told,
    dialogs_are_told_of_and_answered,
    files_are_uploaded_from_within_reach,
    scripts_give_values_and_errors,
    a_screenshot_is_in_css_pixels_and_unveiled,
    a_popup_becomes_the_agents_tab,
);

fn each_kind_of_field_is_filled(rig: Rig) {
    let (agent, page) = rig.visit("/form");
    assert_has(
        page["snapshot"].clone(),
        "combobox \"Size\" = \"Small\" options: \"Small\", \"Large\"",
    );
    let fill = |name, text| {
        agent.call(
            "browser_act",
            json!({"action": "fill", "ref": ref_of(&page, name), "text": text}),
        )
    };
    assert_has(fill("Name", "far too long a name").unwrap()["after"].take(), "NOT the text");
    assert_eq!(fill("Name", "Zoë 😀").unwrap()["after"], "the field holds the text");
    assert_has(fill("Size", "huge").unwrap_err(), "there are \"Small\", \"Large\"");
    assert_has(fill("Day", "soon").unwrap_err(), "is no date");
    assert_has(fill("Gift", "yes").unwrap_err(), "takes no text; use click");
    for (name, text) in
        [("Size", "large"), ("Day", "2027-01-31"), ("Note", "x"), ("Note", ""), ("Story", "Twice")]
    {
        fill(name, text).unwrap();
    }
    assert_eq!(agent.eval("document.querySelector('[contenteditable]').innerText"), "Twice");
    agent.ok("browser_act", json!({"action": "press", "key": "a", "ref": ref_of(&page, "Note")}));
    agent.ok("browser_act", json!({"action": "press", "key": "Shift+b"}));
    assert_eq!(agent.click(ref_of(&page, "checkbox"))["after"], "<input> \"Gift\" is checked");
    assert_eq!(agent.click(ref_of(&page, "clickable \"A card\""))["after"], "new text: \"chosen\"");
    agent.click(ref_of(&page, "Order"));
    let sent = "POST /api/echo name=Zo%C3%AB+%F0%9F%98%80&size=l&day=2027-01-31&gift=on&note=aB";
    assert_eq!(rig.shop.heard("POST"), [sent]);
}

fn styled_controls_have_refs_and_what_holds_a_click_back_is_told(rig: Rig) {
    let (agent, page) = rig.visit("/styled");
    assert_has(page["snapshot"].clone(), "options: \"S\"\n");
    for (name, told) in [
        ("Dark", "<input> \"Dark\" is checked"),
        ("Fast", "<input#fast> \"Fast\" is checked"),
        ("Green", "new text: \"Green it is\""),
        ("Go", "<input> \"Mail\" is invalid: "),
        ("Write", "the link is no page, but \"mailto:ada@shop.example\""),
    ] {
        let click = json!({"action": "click", "ref": format!("[{}]", ref_of(&page, name))});
        assert_has(agent.ok("browser_act", click)["after"].take(), told);
    }
    let stray = json!({"action": "click", "ref": ref_of(&page, "Mail"), "text": "ada"});
    assert_has(agent.refused("browser_act", stray), "`text` is for fill, not click");

    agent.eval("document.querySelector('[download]').click()");
    crate::support::wait_until("the download", || rig.world.path("Downloads/a.csv").exists());
    assert_eq!(agent.click(ref_of(&page, "Dark"))["after"], "<input> \"Dark\" is unchecked");
}

fn dialogs_are_told_of_and_answered(rig: Rig) {
    let (agent, page) = rig.visit("/form");
    assert_has(agent.refused("browser_act", json!({"action": "accept"})), "no dialog is open");
    assert_has(
        agent.click(ref_of(&page, "Confirm"))["after"].take(),
        "the confirm dialog \"Really?\" opened",
    );
    assert_has(agent.refused("browser_snapshot", json!({})), "holds the page");
    assert_has(
        agent.ok("browser_act", json!({"action": "dismiss"}))["after"].take(),
        "new text: \"no\"",
    );
    agent.click(ref_of(&page, "Prompt"));
    let answered = agent.ok("browser_act", json!({"action": "accept", "text": "Ada"}));
    assert_has(answered["after"].clone(), "new text: \"Ada\"");
    let alerted = agent.click(ref_of(&page, "Alert"));
    assert_eq!(alerted["warnings"], json!(["the page showed an alert: Done"]));
    assert_has(alerted["after"].clone(), "alerted");

    agent.eval("onbeforeunload = (event) => event.preventDefault()");
    let leaving = agent.ok("browser_navigate", json!({"url": rig.shop.url("/list")}));
    assert_has(leaving["after"].clone(), "whether to leave the page");
    assert_eq!(agent.ok("browser_act", json!({"action": "accept"}))["title"], "List");
}

fn files_are_uploaded_from_within_reach(rig: Rig) {
    let (agent, page) = rig.visit("/form");
    let [a, b] =
        ["a", "b"].map(|name| rig.world.write(format!("../tmp/{name}.txt"), &format!("{name}é")));
    let upload = |name, files: Value| {
        agent.call(
            "browser_act",
            json!({"action": "upload", "ref": ref_of(&page, name), "files": files}),
        )
    };
    upload("file \"Photo", json!([a])).unwrap();
    agent.ok("browser_wait", json!({"text": "a.txt=aé"}));
    assert_has(upload("file \"Photo", json!([a, b])).unwrap_err(), "takes one file");
    assert_has(agent.click(ref_of(&page, "Attach"))["after"].take(), "use action upload");
    let shelved = rig.owner().call(json!({"t": "session_send_file", "paths": [b]}));
    upload("Attach", json!([a, shelved["items"][0]["file_id"]])).unwrap();
    agent.ok("browser_wait", json!({"text": "a.txt=aé b.txt=bé"}));
    let token = rig.world.path(".canopy/daemon.token");
    assert_has(upload("Attach", json!([token])).unwrap_err(), "Canopy's own files");
}

fn scripts_give_values_and_errors(rig: Rig) {
    let (agent, page) = rig.visit("/form");
    for (script, value) in [
        ("const a = 1; a + 1", json!(2)),
        ("const a = 'again'; return a", json!("again")),
        ("(async () => [new Set([1]), new Map([['k', 2n]])])()", json!([[1], {"k": "2"}])),
        ("const loop = {}; loop.self = loop; loop", json!({"self": "(circular)"})),
        ("['😀'.slice(0, 1)]", json!(["\u{fffd}"])),
        ("typeof canopyProbe + typeof canopyAsk", json!("undefinedundefined")),
    ] {
        assert_eq!(agent.eval(script), value, "{script}");
    }
    let refusal =
        |script| agent.refused("browser_eval", json!({"script": script, "timeout_ms": 1500}));
    assert_has(refusal("Promise.reject(new RangeError('no'))"), "the script threw RangeError: no");
    assert_has(refusal("}{"), "SyntaxError");
    assert_has(refusal("'x'.repeat(50000)"), "return up to 40000");
    assert_has(refusal("for (;;);"), "did not end within 1500 ms");

    agent.click(ref_of(&page, "Later"));
    agent.ok(
        "browser_wait",
        json!({"selector": "#said i", "text": "at last", "js": "said.firstChild.localName"}),
    );
    agent.ok("browser_wait", json!({}));
    let never = agent.refused("browser_wait", json!({"text": "never", "timeout_ms": 200}));
    assert_eq!(never, "waited 200 ms in vain for text `never`");
    assert_has(agent.refused("browser_wait", json!({"selector": "[["})), "is no CSS selector");
}

fn a_screenshot_is_in_css_pixels_and_unveiled(rig: Rig) {
    let (agent, _) = rig.visit("/form");
    let picture = |arguments| {
        let png = agent.ok("browser_screenshot", arguments)["image"].take();
        image::load_from_memory(&BASE64_STANDARD.decode(png.as_str().unwrap()).unwrap())
            .unwrap()
            .into_rgb8()
    };
    assert_eq!(
        agent.ok("browser_resize", json!({"preset": "phone"}))["after"],
        "the viewport is 390x844"
    );
    let phone = picture(json!({"caption": "On a phone"}));
    assert_eq!(phone.dimensions(), (390, 844));
    assert!(phone.rows().skip(500).flatten().all(|pixel| pixel.0 == [0, 0, 255]));
    assert_eq!(rig.owner().call(json!({"t": "shelf_list"}))["items"][0]["caption"], "On a phone");

    agent.ok("browser_resize", json!({"width": 700, "height": 300}));
    agent.eval("document.documentElement.style.height = '2000px'");
    assert_eq!(picture(json!({"full_page": true})).dimensions(), (700, 2000));
    assert_has(agent.refused("browser_resize", json!({"width": 5})), "from 200 to 4000");
    agent.ok("browser_resize", json!({}));
    assert_eq!(json!(picture(json!({})).dimensions()), agent.eval("[innerWidth, innerHeight]"));
}

fn a_popup_becomes_the_agents_tab(rig: Rig) {
    let (agent, page) = rig.visit("/form");
    agent.click(ref_of(&page, "Popup"));
    crate::support::wait_until("the popup", || {
        agent.ok("browser_tabs", json!({}))["tabs"][1]["id"] == "t2"
    });
    agent.ok("browser_wait", json!({"tab": "t2", "text": "apples"}));
    let list = agent.ok("browser_snapshot", json!({"tab": "t2"}));
    let removed = agent
        .ok("browser_act", json!({"tab": "t2", "action": "click", "ref": ref_of(&list, "corn")}));
    assert_has(removed["after"].clone(), "corn");
}
