//! `canopy browser`, here and under `--host`.

use serde_json::json;

use super::shop::Shop;
use super::support::{Rig, add_chromium, assert_has};
use crate::support::{Sshd, World};

#[track_caller]
fn assert_is_blue(world: &World, file: &str) {
    let picture = image::open(world.path(file)).unwrap().into_rgb8();
    assert_eq!(picture[(picture.width() / 2, picture.height() - 5)].0, [0, 0, 255]);
}

#[test]
fn with_no_tab_the_commands_say_so_and_start_nothing() {
    let world = World::new();
    assert_eq!(world.canopy(&["browser", "status"]).code, 3);
    world.canopy(&["daemon", "start"]).ok();
    assert_has(world.canopy(&["browser", "status"]).ok(), "No browser is connected");
    assert_eq!(world.canopy(&["browser", "tabs", "--json"]).json(), json!([]));
    assert_has(world.canopy(&["browser", "screenshot", "t1", "a.png"]).refused(), "no tab `t1`");
    assert_has(world.canopy(&["browser", "open", "file:///etc/hosts"]).refused(), "http");
    assert!(!world.path("a.png").exists() && !world.path(".canopy/browser").exists());
}

#[test]
#[ignore = "needs Chromium"]
fn tabs_are_opened_listed_pictured_taken_over_and_closed() {
    let rig = Rig::launched();
    let (world, (agent, _)) = (&rig.world, rig.visit("/list"));
    let browser = |words: &[&str]| world.canopy(&[&["browser"], words].concat());
    let opened = browser(&["open", &rig.shop.url("/form"), "--label", "a \x1b[2J look"]);
    assert_eq!(opened.ok().trim(), "t2");
    assert_has(browser(&["open", &rig.shop.url("/absent")]).stderr, "404");
    let status = browser(&["status"]).ok();
    assert!(status.contains("started by Canopy") && status.contains(" look"), "{status}");
    assert!(!status.contains('\x1b'));

    world.write("notes.png", "no picture");
    assert_has(browser(&["screenshot", "t2", "notes.png"]).refused(), "--force");
    assert_eq!(world.read("notes.png"), "no picture");
    for tab in ["t1", "t2"] {
        browser(&["screenshot", tab, "page.png"]).ok();
    }
    assert_is_blue(world, "page.png");

    for (command, refusal) in [("take-over", "took over t1"), ("stop", "stopped")] {
        browser(&[command, "t1"]).ok();
        assert_has(agent.refused("browser_read", json!({})), refusal);
        browser(&["hand-back", "t1"]).ok();
        agent.snapshot();
    }
    browser(&["close", "t1"]).ok();
    assert_eq!(browser(&["tabs", "--json"]).json()[0]["id"], "t2");
}

#[test]
#[ignore = "needs Chromium and sshd"]
fn a_servers_screenshot_is_saved_here() {
    let (near, shop) = (World::new(), Shop::serve());
    let far = Sshd::start(&near, "box", "");
    add_chromium(&far.world);
    far.world.canopy(&["daemon", "start"]).ok();
    near.canopy(&["--host", "box", "browser", "open", &shop.url("/form")]).ok();
    near.canopy(&["--host", "box", "browser", "screenshot", "t1", "page.png"]).ok();
    assert_is_blue(&near, "page.png");
    assert!(!far.world.path("page.png").exists());

    let mut terminal = super::view::open(near.command(&["--host", "box"]));
    super::view::await_color(&mut terminal, super::view::BLUE);
}
