//! Agents in a person's own browser, beside that person's tabs.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::extension_support::await_transport;
use super::support::{Rig, assert_has, ref_of};
use crate::support::{Approver, eventually, send_signal, wait_until};

const FRONT: &str = "chrome.tabs.query({active: true}).then(([tab]) => tab.id)";
/// Each group's title and colour, and how many tabs it has.
const GROUPS: &str = "chrome.tabGroups.query({}).then((all) => Promise.all(all.map(async (it) =>
    `${it.title}, ${it.color}, ${(await chrome.tabs.query({groupId: it.id})).length}`)))
    .then((all) => all.sort())";

#[test]
#[ignore = "needs Chromium"]
fn each_session_has_a_group_behind_the_persons_own_tabs() {
    let rig = Rig::paired();
    let (mut options, mut own) =
        (rig.browser().options(), rig.browser().open(&rig.shop.url("/guarded?own")));
    let front = options.eval(FRONT);
    own.click_on("Pop up");
    options.await_value(&format!("{FRONT}.then((id) => id === {front})"), false);
    let front = options.eval(FRONT);

    let (agent, page) = rig.visit("/guarded");
    rig.agent("other").ok("browser_open", json!({"url": rig.shop.url("/list")}));
    assert_eq!(options.eval(FRONT), front);
    agent.click(ref_of(&page, "Pop up"));
    wait_until("the new tab", || agent.ok("browser_tabs", json!({}))["tabs"][1]["id"] == "t3");
    options.await_value(GROUPS, json!(["AI · errand, orange, 2", "AI · other, orange, 1"]));
    assert_eq!(options.eval(FRONT), front);
    let seen = rig.owner().call(json!({"t": "browser_tabs"}));
    assert_eq!(seen["tabs"].as_array().unwrap().len(), 3, "{seen}");
    assert_eq!(own.eval("document.title"), "Guarded");

    agent.eval("onbeforeunload = (event) => event.preventDefault(); 0");
    agent.ok("session_end", json!({}));
    options.await_value(GROUPS, json!(["AI · other, orange, 1"]));
    wait_until("the tab's end", || rig.browser().target("/guarded").is_none());
    assert_eq!(options.eval(FRONT), front);
}

#[test]
#[ignore = "needs Chromium"]
fn a_session_outlives_the_service_worker() {
    let rig = Rig::paired();
    let ((agent, page), mut options) = (rig.visit("/guarded?framed"), rig.browser().options());
    options.call("ServiceWorker.enable", json!({}));
    let cut_off = std::thread::scope(|scope| {
        let script = json!({"script": "window.kept = 7; await fetch('/api/never')"});
        let call = scope.spawn(|| agent.refused("browser_eval", script));
        wait_until("the script", || !rig.shop.heard("GET /api/never").is_empty());
        options.call("ServiceWorker.stopAllWorkers", json!({}));
        call.join().unwrap()
    });
    assert_has(cut_off, "may or may not have taken effect");
    assert_eq!(agent.eval("kept"), 7);
    assert_eq!(agent.snapshot()["snapshot"], page["snapshot"]);
    agent.ok("browser_open", json!({"url": rig.shop.url("/list")}));
    options.await_value(GROUPS, json!(["AI · errand, orange, 2"]));

    // A press on the pill wakes the worker, and is not lost.
    let mut person = rig.browser().at("?framed");
    let stop = person.await_words("Stop");
    options.call("ServiceWorker.stopAllWorkers", json!({}));
    person.click(stop);
    let refusal = eventually(|| agent.call("browser_read", json!({})).err().ok_or("a stop".into()));
    assert_has(refusal, "stopped your work");
}

#[test]
#[ignore = "needs Chromium"]
fn a_dead_daemons_tabs_are_closed_unless_a_person_has_them() {
    let rig = Rig::paired();
    let browser = rig.browser();
    let mut own = browser.open(&rig.shop.url("/guarded?own"));
    for query in ["left", "taken", "framed"] {
        rig.visit(&format!("/guarded?{query}"));
    }
    let (mut taken, mut watched) = (browser.at("?taken"), browser.at("?framed"));
    taken.click_on("Take over");
    watched.call("Page.bringToFront", json!({}));
    send_signal(rig.world.status()["pid"].as_u64().unwrap(), Signal::KILL);

    wait_until("the sweep", || browser.target("?left").is_none());
    browser.options().await_value(GROUPS, json!([]));
    for page in [&mut own, &mut taken, &mut watched] {
        let overlay = "[document.title, !!document.querySelector('html > div')]";
        page.await_value(overlay, json!(["Guarded", false]));
    }
    let mut frame = browser.at("?inner");
    wait_until("a click in the frame", || {
        watched.click((100.0, 300.0));
        frame.eval("heard.includes('click')") == true
    });
    await_transport(&rig.world, "extension");
    assert_eq!(rig.visit("/guarded").1["title"], "Guarded");
}

/// A headless browser has no debugging bar. Its Cancel detaches, and raises this event.
#[test]
#[ignore = "needs Chromium"]
fn a_page_comes_free_when_its_debugger_is_detached() {
    let rig = Rig::paired();
    let (agent, mut person) = (rig.visit("/guarded").0, rig.browser().at("/guarded"));
    person.eval("field.value = 'kept'");
    rig.browser().at("/worker.js").eval(
        "chrome.storage.session.get('state').then(async ({state}) => {
            const tab = {tabId: Number(Object.keys(state.tabs)[0])};
            await chrome.debugger.detach(tab);
            chrome.debugger.onDetach.dispatch(tab, 'canceled_by_user');
        })",
    );
    person.await_value("document.title", "Guarded");
    person.click_on("Ask");
    person.await_value("[modal.open, field.value]", json!([true, "kept"]));
    assert_eq!(agent.ok("browser_tabs", json!({}))["tabs"], json!([]));
    assert_has(agent.refused("browser_read", json!({})), "closed");
}

#[test]
#[ignore = "needs Chromium"]
fn acting_on_a_site_that_is_not_local_asks_once() {
    let rig = Rig::paired();
    let (agent, mut owner) = (rig.visit("/guarded").0, rig.owner());
    assert_eq!(agent.eval("location.hostname"), "127.0.0.1");
    let page = agent.ok("browser_navigate", json!({"url": rig.shop.public_url("/guarded")}));
    let mut person = rig.browser().at("/guarded");
    let click = json!({"action": "click", "ref": ref_of(&page, "Ask")});
    std::thread::scope(|scope| {
        let call = scope.spawn(|| agent.call("browser_act", click.clone()));
        let item: Value = owner.next("inbox_item")["item"].take();
        assert_has(item.clone(), &format!("act on {} in your own", rig.shop.public_url("")));
        assert_eq!(item["choices"][0]["label"], "allow for this session");
        assert_eq!(owner.call(json!({"t": "browser_tabs"}))["tabs"][0]["asking"], true);
        person.await_words("Agent asks in Canopy’s inbox");
        owner.call(json!({"t": "inbox_answer", "id": item["id"], "answer": "deny"}));
        call.join().unwrap().unwrap_err();
    });
    assert_eq!(person.eval("heard"), json!([]));
    assert_eq!(agent.ok("browser_tabs", json!({}))["tabs"][0]["asking"], Value::Null);
    person.await_words("Agent in control");

    let approver = Approver::start(&rig.world);
    agent.ok("browser_act", click);
    assert_eq!(agent.eval("modal.open"), true);
    assert_eq!(approver.finish(), ["browser_use_site"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_closed_browser_is_waited_for_and_then_given_up() {
    let mut rig = Rig::paired();
    let (agent, _) = rig.visit("/guarded");
    rig.kill_browser();
    eventually(|| match agent.refused("browser_eval", json!({"script": "1"})) {
        refusal if refusal.contains("the user's browser has closed") => Ok(()),
        refusal => Err(refusal),
    });
    await_transport(&rig.world, Value::Null);
}
