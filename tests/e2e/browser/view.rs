//! The TUI's browser view on a real terminal, with Chromium behind it.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::support::{Rig, assert_has};
use crate::daemon::wake_ups;
use crate::support::{PREFIX, Terminal, eventually, wait_until};

/// The channel that outweighs the others. The page's veil dims them all.
const RED: usize = 0;
pub const BLUE: usize = 2;

const TURN_RED: &str = "document.body.style.background = 'red'";
const LEAVE_PAGE: &str = "\x07";

pub fn open(mut command: Command) -> Terminal {
    command.env("COLORTERM", "truecolor");
    let mut terminal = Terminal::open(command, 80, 24);
    let mark = terminal.find("● browser");
    terminal.click(0, mark, 1);
    terminal
}

fn is_mostly(channel: usize, color: [u8; 3]) -> bool {
    (0..3).all(|other| other == channel || color[channel].saturating_sub(color[other]) > 100)
}

/// Gives a cell near the middle of the picture.
#[track_caller]
pub fn await_color(terminal: &mut Terminal, channel: usize) -> (u16, u16) {
    let (col, row) = (52, 11);
    eventually(|| match terminal.screen().cell(row, col).unwrap().bgcolor() {
        vt100::Color::Rgb(red, green, blue) if is_mostly(channel, [red, green, blue]) => Ok(()),
        other => Err(format!("channel {channel}, but it is {other:?} in\n{}", terminal.text())),
    });
    (col, row)
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_is_watched_taken_over_used_handed_back_and_stopped() {
    let rig = Rig::launched();
    let (agent, _) = rig.visit("/form");
    let mut terminal = open(rig.world.command(&[]));
    await_color(&mut terminal, BLUE);
    agent.eval(
        "document.body.innerHTML = '<form method=post action=/api/echo style=height:300vh>\
         <input name=words style=width:95vw;height:90vh;background:red></form>';
         onwheel = () => { fetch('/api/echo?wheel'); }; document.title = 'Words\\u009b2J'",
    );
    let middle = await_color(&mut terminal, RED);
    terminal.wait("the title and the log", |it| it.contains("Words2J") && it.contains("t1 eval"));

    terminal.send("t");
    terminal.wait_for("◇ taken over");
    assert_has(agent.refused("browser_read", json!({})), "the user took over t1");
    terminal.click(0, middle, 1);
    terminal.wait_for("keys go to the page");
    terminal.mouse(65, middle, true);
    wait_until("the wheel", || !rig.shop.heard("GET /api/echo?wheel").is_empty());
    terminal.send("old\x01It's quitx\x7fe\x1b[200~ é 模块\x1b[201~\r");
    wait_until("the form", || !rig.shop.heard("POST").is_empty());
    let words = "POST /api/echo words=It%27s+quite+%C3%A9+%E6%A8%A1%E5%9D%97";
    assert_eq!(rig.shop.heard("POST"), [words]);

    terminal.send(format!("{LEAVE_PAGE}T"));
    terminal.wait_for("● agent in control");
    assert_has(agent.ok("browser_read", json!({}))["text"].take(), "quite");
    terminal.send("s");
    terminal.wait_for("‖ stopped");
    assert_has(agent.refused("browser_read", json!({})), "stopped");
    terminal.send("xy");
    terminal.wait_for("No agent is using a browser");
}

#[test]
#[ignore = "needs Chromium"]
fn a_session_of_an_earlier_daemon_is_replayed() {
    let rig = Rig::launched();
    let mut owner = rig.owner();
    let (agent, _) = rig.visit("/form");
    let mut terminal = open(rig.world.command(&[]));
    owner.next("browser_step");
    agent.eval(TURN_RED);
    owner.next("browser_step");
    await_color(&mut terminal, RED);
    agent.ok("session_end", json!({}));
    rig.world.canopy(&["daemon", "restart"]).ok();
    rig.visit("/list");
    terminal.wait_for("List");

    terminal.send("Rj\r");
    terminal.wait("its end", |it| it.contains("paused") && it.contains("3/3"));
    await_color(&mut terminal, RED);
    terminal.send("g");
    await_color(&mut terminal, BLUE);
    terminal.send("\x1b[27u\x1b[27u");
    terminal.wait("the new tab", |it| it.contains("agent in control") && it.contains("▀▀▀▀"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_hidden_view_is_sent_no_frames() {
    let rig = Rig::launched();
    let (agent, _) = rig.visit("/form");
    let mut terminal = open(rig.world.command(&[]));
    await_color(&mut terminal, BLUE);
    terminal.send(format!("{PREFIX}c"));
    terminal.wait_for("│$");
    agent.eval(&format!("{TURN_RED}; setInterval(() => (said.textContent = Date.now()), 50)"));

    let mut other = rig.owner();
    other.call(json!({"t": "browser_watch", "tab": "t1"}));
    let before = wake_ups(&[terminal.pid()]);
    (0..30).for_each(|_| drop(other.next("browser_frame")));
    let woken = wake_ups(&[terminal.pid()]).saturating_sub(before);
    assert!(woken < 15, "it woke {woken} times in 30 frames");
    terminal.send(format!("{PREFIX}V"));
    await_color(&mut terminal, RED);
}

#[test]
#[ignore = "needs Chromium"]
fn a_terminal_with_kittys_graphics_gets_the_page_and_is_left_clean() {
    let rig = Rig::launched();
    rig.visit("/form");
    let mut terminal = open(rig.world.command(&[]));
    let written = |terminal: &mut Terminal| {
        terminal.screen();
        String::from_utf8_lossy(&terminal.received).into_owned()
    };
    wait_until("the query", || written(&mut terminal).contains("a=q"));
    terminal.send("\x1b[6;16;8t\x1b_Gi=31;OK\x1b\\\x1b[?62;c");
    let band = eventually(|| {
        let all = written(&mut terminal);
        let third = all.split("\x1b_Ga=T").nth(3).filter(|_| all.contains("i=4,"));
        let commands = third.ok_or("four bands")?.split("\x1b\\");
        Ok(String::from_iter(commands.filter_map(|it| it.split_once(",m=")?.1.get(2..))))
    });
    let band = image::load_from_memory(&BASE64_STANDARD.decode(band).unwrap()).unwrap().into_rgb8();
    assert!(band.height() == 48 && is_mostly(BLUE, band[(band.width() / 2, 24)].0));

    terminal.send(format!("{PREFIX}d"));
    terminal.wait_for_exit();
    assert!(written(&mut terminal).rsplit("\x1b_G").next().unwrap().starts_with("a=d,d=A"));
}
