//! The lane before it has a browser, and the browser that it launches.

use serde_json::json;

use super::support::{Rig, assert_has};
use crate::support::{World, is_alive, send_signal, wait_until};

fn without_chromium(script: Option<&str>) -> Rig {
    let world = World::new();
    script.map(|script| world.add_script("chromium", script));
    world.canopy(&["daemon", "start"]).ok();
    Rig::around(world)
}

#[test]
fn it_costs_nothing_until_a_tab_is_opened_and_a_refused_address_opens_none() {
    let rig = without_chromium(Some("echo > \"$HOME/started\""));
    let agent = rig.agent("errand");
    assert_eq!(agent.ok("browser_status", json!({}))["browser"], json!(null));
    for url in ["file:///etc/hostname", "chrome://version", "javascript:alert(1)"] {
        assert_has(agent.refused("browser_open", json!({"url": url})), "CANOPY_ALLOW_SCHEMES");
    }
    assert!(!rig.world.path(".canopy/browser").exists() && !rig.world.path("started").exists());
}

#[test]
fn a_browser_that_is_missing_or_fails_is_named() {
    let open =
        |rig: &Rig| rig.agent("errand").refused("browser_open", json!({"url": rig.shop.url("/")}));
    let rig = without_chromium(None);
    assert_has(open(&rig), "no Chromium or Chrome is on the daemon's PATH");
    rig.world.canopy(&["config", "set", "browser.cdp_url", &rig.shop.url("")]).ok();
    assert_has(open(&rig), "check that a browser listens at");
    let broken = without_chromium(Some("echo 'libnss3.so is missing' >&2"));
    assert_has(open(&broken), "the browser did not start, and said: libnss3.so is missing");
}

#[test]
#[ignore = "needs Chromium"]
fn a_launched_browser_ends_with_a_killed_daemon_and_keeps_its_logins() {
    let rig = Rig::launched();
    let (agent, _) = rig.visit("/login");
    agent.eval("await fetch('/login', {method: 'POST', body: 'user=ada&secret=hunter2+%26+co'})");
    let browser = rig.world.read("chromium.pid").trim().parse().unwrap();
    send_signal(rig.world.status()["pid"].as_u64().unwrap(), rustix::process::Signal::KILL);
    wait_until("the browser's end", || !is_alive(browser));
    assert_eq!(rig.visit("/account").1["title"], "Account");
}

#[test]
#[ignore = "needs Chromium"]
fn another_scheme_opens_once_it_is_allowed() {
    let mut world = World::new();
    world.env.insert("CANOPY_ALLOW_SCHEMES".into(), "file:".into());
    let url = format!("file://{}", world.write("page.html", "<title>On disk</title>").display());
    let rig = Rig::in_world(world);
    assert_eq!(rig.agent("errand").ok("browser_open", json!({"url": url}))["title"], "On disk");
}

#[test]
#[ignore = "needs Chromium"]
fn an_agent_can_neither_read_nor_use_the_cockpit() {
    let rig = Rig::launched();
    let (agent, _) = rig.visit("/list");
    let cockpit = agent.ok("browser_status", json!({}))["cockpit"].take();
    assert_has(agent.refused("browser_navigate", json!({"url": cockpit})), "is for the user");
    assert_has(agent.refused("browser_screenshot", json!({})), "is for the user");
    assert_eq!(agent.ok("browser_navigate", json!({"url": "back"}))["title"], "List");
}
