//! The browser view, against a daemon with three tabs and two recordings.

mod graphics;
mod live;
mod replay;

use canopy_protocol::browser::*;
use canopy_protocol::{Error, Event as Pushed};
use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, RgbImage};

use super::fixtures::{after, busy_day};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};

const OPEN: &str = "\x02V";
const LEAVE_PAGE: &str = "\x07";

/// A white page whose lower edge has this grey.
fn jpeg(shade: u8) -> Vec<u8> {
    let image = RgbImage::from_fn(512, 320, |_, y| Rgb([if y < 288 { 255 } else { shade }; 3]));
    let mut jpeg = Vec::new();
    JpegEncoder::new(&mut jpeg).encode_image(&image).unwrap();
    jpeg
}

fn frame(tab: &str, shade: u8) -> Pushed {
    Pushed::BrowserFrame(Frame { tab: tab.into(), width: 1280, height: 800, jpeg: jpeg(shade) })
}

fn session(name: &str) -> BrowserSession {
    let process = (name == "checkout").then(|| "s1".into());
    BrowserSession { id: format!("r-{name}"), name: name.into(), process, started_at: after(-600) }
}

fn lane(control: Control) -> Lane {
    let tab = |id: &str, session: &str, title: &str, control| BrowserTab {
        id: id.into(),
        session: session.into(),
        recording: format!("r-{session}"),
        label: "paying with a test card".into(),
        url: format!("https://shop.example/{id}"),
        title: format!("AI · {title}"),
        control,
        asking: false,
        dialog: None,
    };
    let tabs = vec![
        tab("t1", "checkout", "Orders\x1b[2J", Control::Agent),
        tab("t2", "docs", "模块 reference", Control::Stopped),
        tab("t3", "checkout", "Your basket", control),
    ];
    Lane { sessions: vec![session("docs"), session("checkout")], tabs, ..Lane::default() }
}

fn steps() -> Vec<Step> {
    let rows = [
        ("t1", "open", "https://shop.example/t1", "", true),
        ("t3", "open", "https://shop.example/t3", "", true),
        ("t3", "click", "button \"Pay\"", "it is covered by dialog \"Cookies\"", false),
        ("t1", "eval", "fetch('/api/orders')", "", false),
        ("t3", "click", "button \"Accept\"", "dialog \"Cookies\" closed", true),
    ];
    let step =
        |(n, (tab, action, detail, outcome, frame)): (u64, (&str, &str, &str, &str, _))| Step {
            n,
            at: after(n as i64 - 600),
            tab: tab.into(),
            action: action.into(),
            detail: detail.into(),
            url: format!("https://shop.example/{tab}"),
            outcome: outcome.into(),
            failed: n == 3,
            frame,
        };
    (1..).zip(rows).map(step).collect()
}

fn change(rig: &mut Rig, lane: Lane) {
    let answer = lane.clone();
    rig.on(move |_: GetLane| Ok(answer.clone()));
    rig.push(Pushed::BrowserChanged(lane.into()));
}

fn idle(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.state.host.hello.features.push("browser".into());
    rig.on(|_: GetLane| Ok(Lane::default()));
    rig.on(|_: ListRecordings| {
        Ok(Recordings { recordings: ["checkout", "old"].map(session).into() })
    });
    // Two at a time, as a long recording comes in parts.
    rig.on(|GetRecording { id, after }| {
        let steps = steps().into_iter().skip(after as usize).take(2).collect();
        Ok(Recording { id, steps, more: after < 3 })
    });
    rig.on(|GetRecordedFrame { id, n }| Ok(RecordedFrame { id, n, jpeg: jpeg(n as u8 * 40) }));
    rig
}

fn watching(cols: u16, rows: u16) -> Rig {
    let mut rig = idle(cols, rows);
    change(&mut rig, lane(Control::Agent));
    rig.press(OPEN);
    rig.push(frame("t3", 0));
    rig
}

/// The first and last cells of the picture.
fn corners(rig: &Rig) -> [(u16, u16); 2] {
    let text = rig.text();
    let (first, size) =
        (text.lines().position(|line| line.contains('▀')).unwrap() as u16, rig.state.size);
    let is_block = |col, row| rig.terminal.screen().cell(row, col).unwrap().contents() == "▀";
    let left = (0..size.width).find(|&col| is_block(col, first)).unwrap();
    let right = (0..size.width).rfind(|&col| is_block(col, first)).unwrap();
    [(left, first), (right, (0..size.height).rfind(|&row| is_block(left, row)).unwrap())]
}

/// The grey of the picture's lower edge, to the nearest ten.
fn shade(rig: &Rig) -> u8 {
    let [_, (col, row)] = corners(rig);
    let color = rig.terminal.screen().cell(row, col).unwrap().bgcolor();
    let vt100::Color::Rgb(grey, ..) = color else { panic!("{color:?}") };
    (grey + 5) / 10 * 10
}

fn mouse(button: u8, (col, row): (u16, u16)) -> String {
    format!("\x1b[<{button};{};{}M", col + 1, row + 1)
}

const SCENES: &[(&str, Scene)] = &[
    ("browser_empty", |cols, rows| pressing(idle(cols, rows), OPEN)),
    ("browser_live", watching),
    ("browser_taken_over", |cols, rows| pressing(watching(cols, rows), "t")),
    ("browser_in_use", |cols, rows| pressing(watching(cols, rows), "tf\r")),
    ("browser_in_a_split", |cols, rows| pressing(watching(cols, rows), "\x02%")),
    ("browser_recordings", |cols, rows| pressing(watching(cols, rows), "R")),
    ("browser_replay", |cols, rows| pressing(watching(cols, rows), "rh")),
];

#[test]
fn every_view_looks_as_recorded() {
    look_as_recorded(SCENES);
}

#[test]
fn no_size_panics_and_growing_back_restores_the_screen() {
    // The old picture stays while a new one is developed, and must be cut to any room.
    fn slow(mut rig: Rig) -> Rig {
        rig.holds_pictures = true;
        rig
    }
    survive_any_size(&[
        ("empty", |cols, rows| pressing(idle(cols, rows), OPEN)),
        ("live", |cols, rows| slow(watching(cols, rows))),
        ("recordings", |cols, rows| pressing(watching(cols, rows), "R")),
        ("replay", |cols, rows| slow(pressing(watching(cols, rows), "r"))),
    ]);
}
