//! The phone's page, in real Chromium.

mod distrust;
mod graphs;
mod relayed;
mod terminal;
pub mod thumb;

use std::net::TcpListener;

use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use self::thumb::Phone;
use crate::prompts::AGENT;
use crate::support::{Bridge, Scheme, Socket, Terminal, World, wait_until};

/// A host with a shell, and an agent whose calls ask. Its page keeps its port through a restart.
fn host() -> World {
    let world = World::new();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    world.write(".canopy/config.toml", &format!("[remote]\nlisten = '{address}'\n"));
    furnish(&world);
    world
}

fn furnish(world: &World) {
    // A phone's requests get a login shell's environment.
    world.write(".profile", &format!("PATH={}\n", world.env["PATH"]));
    world.add_script("claude", &format!("echo \"$CANOPY_CALLER\" > \"$HOME/token\"\n{AGENT}"));
    world.canopy(&["session", "new", "--name", "shell"]).ok();
    world.canopy(&["session", "new", "--cli", "claude", "--name", "helper"]).ok();
    world.canopy(&["autonomy", "ask"]).ok();
    world.await_text("helper", "❯");
}

pub fn pairing_link(world: &World) -> String {
    world.canopy(&["remote", "on"]).ok();
    world.await_remote(|remote| remote["phase"] == "online");
    Socket::open(world).call(json!({"t": "remote_pair"}))["link"].as_str().unwrap().into()
}

fn paired(world: &World) -> Phone {
    let mut phone = Phone::new(world);
    phone.open(&pairing_link(world)).see("Nothing needs you");
    phone
}

fn device_id(world: &World) -> String {
    world.canopy(&["remote", "devices", "--json"]).json()[0]["id"].as_str().unwrap().into()
}

fn agent(world: &World) -> Bridge {
    Bridge::open(world.command(&["stdio"]).env("CANOPY_CALLER", world.read("token").trim()))
}

fn begin(agent: &mut Bridge, tool: &str, arguments: Value) -> u64 {
    agent.send("tools/call", json!({"name": tool, "arguments": arguments}))
}

/// What a camera reads off an 80x24 TUI, in its Remote tab.
fn scan(world: &World, switch_on: bool) -> String {
    let mut tui = Terminal::open(world.command(&[]), 80, 24);
    tui.wait_for("f1 hub");
    tui.send("\x1bOP5");
    if switch_on {
        tui.wait_for("○ Off");
        tui.send("o");
    }
    tui.wait_for("Online");
    tui.send("p");
    tui.scan(Scheme::Dark)
}

fn type_into_the_shell(world: &World, phone: &mut Phone) {
    phone.tap("Sessions").tap("shell").send("echo sum $((6 * 7))").see("sum 42").tap("Back");
    world.await_text("shell", "sum 42");
}

fn allow_a_call(world: &World, phone: &mut Phone) {
    let mut agent = agent(world);
    let spec = json!({"action": "create", "name": "From the agent", "description": "Do it."});
    let call = begin(&mut agent, "spec_edit", spec);
    phone.tap("Inbox").see("From the agent").tap("Allow").see("Nothing needs you");
    assert_ne!(agent.answer(call)["isError"], true);
    assert!(world.canopy(&["spec", "list"]).ok().contains("From the agent"));
}

/// A thumb might be too slow for a download over loopback.
const CANCEL_ONCE_BEGUN: &str = "void new MutationObserver(([{target}], watcher) => {
    if (!target.value) return;
    watcher.disconnect();
    document.querySelector('[aria-label=Cancel]').click();
    setTimeout(() => (window.isCancelled = !target.checkVisibility()));
}).observe(document.querySelector('progress'), {attributes: true})";

fn upload_and_download(world: &World, phone: &mut Phone) {
    let mut bytes = vec![0; 20 << 20];
    rand::rngs::StdRng::seed_from_u64(1).fill_bytes(&mut bytes);
    std::fs::write(world.path("noise.bin"), &bytes).unwrap();
    phone.tap("Shelf").then(json!(["upload", "Upload a file", world.path("noise.bin")]));
    phone.tap("The host's shelf").until("document.querySelector('progress')?.value > 0");
    phone.see("20.0 MiB").tap("noise.bin").evaluate(CANCEL_ONCE_BEGUN);
    phone.tap("Download").until("window.isCancelled");
    phone.then(json!(["download", world.path("back.bin")]));

    let shelf = Socket::open(world).call(json!({"t": "shelf_list"}));
    assert!(std::fs::read(shelf["items"][0]["path"].as_str().unwrap()).unwrap() == bytes);
    assert!(std::fs::read(world.path("back.bin")).unwrap() == bytes);
}

fn revoke(world: &World, phone: &mut Phone) {
    world.canopy(&["remote", "revoke", &device_id(world)]).ok();
    phone.see("This device was revoked").reload().see("The host does not know this browser");
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_scans_the_tui_types_answers_moves_20_mb_both_ways_and_is_revoked() {
    let world = host();
    let mut phone = Phone::new(&world);
    phone.open(&scan(&world, true)).see("Nothing needs you");
    assert_eq!(phone.evaluate("location.pathname + location.hash"), "/");

    type_into_the_shell(&world, &mut phone);
    allow_a_call(&world, &mut phone);
    upload_and_download(&world, &mut phone);
    revoke(&world, &mut phone);
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_comes_back_after_a_crash_or_an_outage_with_its_draft_and_waits_after_a_disconnect() {
    let world = host();
    let mut phone = paired(&world);
    phone.tap("Sessions").tap("helper").see("❯").fill("Prompt", "half a thought");

    crate::surviving::crash(&world);
    phone.until("peers.length > 1 && document.querySelector('.banner').hidden");
    assert_eq!(phone.act(json!(["value", "Prompt"])), "half a thought");

    phone.then(json!(["offline", true])).evaluate("peers.at(-1).channel.close()");
    phone.see("No connection").tap("Send").see("The host is not connected");
    phone.then(json!(["offline", false])).miss("No connection");

    world.canopy(&["remote", "disconnect", &device_id(&world)]).ok();
    phone.see("Disconnected by the host").tap("Connect again").see("❯").tap("Send");
    wait_until("the draft is submitted", || world.read("submitted") == "half a thought;");
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_pairs_by_a_typed_code_denies_answers_starts_and_resumes_sessions() {
    let world = host();
    let mut phone = Phone::new(&world);
    let link = pairing_link(&world);
    let (page, code) = link.split_once("/pair#").unwrap();
    phone.open(page).fill("Pairing code", "12345").tap("Pair").see("ten letters and digits");
    phone.fill("Pairing code", "00000-00000").tap("Pair").see("That code is wrong");
    let typed = code.to_lowercase().replace('-', " ").replace('0', "o").replace('1', "l");
    phone.fill("Pairing code", &typed).tap("Pair").see("Nothing needs you");
    let is_extractable = "import('/app/link/vault.js').then((vault) => vault.deviceKey())\
        .then((key) => key.privateKey.extractable)";
    assert_eq!(phone.evaluate(is_extractable), false);

    let mut agent = agent(&world);
    let call = begin(&mut agent, "ask_user", json!({"question": "Which?", "options": ["Red"]}));
    phone.fill("Your answer", "Teal").tap("Send").see("Nothing needs you");
    assert_eq!(agent.answer(call)["structuredContent"]["answer"], "Teal");
    let spec = json!({"action": "create", "name": "Unwanted", "description": "Do it."});
    let call = begin(&mut agent, "spec_edit", spec);
    phone.fill("A note for the agent", "not tonight").tap("Deny");
    assert!(agent.answer(call).to_string().contains("not tonight"));

    world.write("api/src/main.c", "");
    phone.tap("Sessions").tap("New session").see("Yolo").tap("Shell").miss("Yolo");
    phone.tap("~").tap("api").see("src").tap("Use this folder").fill("Name", "third");
    phone.tap("Start").send("pwd").see("/home/api");
    phone.tap("More").tap("End the session").tap("End").see("helper").miss("third");
    assert_eq!(world.item("third"), Value::Null);

    phone.tap("Host").see("Memory");
    world.canopy(&["config", "set", "remote.allow_control", "false"]).ok();
    begin(&mut agent, "ask_user", json!({"question": "Again?"}));
    phone.tap("Inbox").see("Again?").see("this is answered there");

    world.write("busy", "");
    phone.tap("Sessions").tap("helper").send("hello");
    // Only an agent that Canopy has seen take a turn has a conversation to resume.
    wait_until("its turn to be seen", || world.item("helper")["status"] == "working");
    assert_eq!(world.read("submitted"), "hello;");
    let ended = world.item("helper");
    world.canopy(&["session", "kill", "helper"]).ok();
    phone.see("This session has ended").tap("Back").tap("Resume").tap("helper").see("❯");
    let resumed = world.item("helper");
    assert!(resumed["id"] == ended["id"] && resumed["pid"] != ended["pid"], "{resumed}");
}
