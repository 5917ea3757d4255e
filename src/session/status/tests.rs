//! What the real agent CLIs wrote through a prompt, an approval and its end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use canopy_protocol::session::SessionStatus::{self, Blocked, Done, Idle, Working};

use super::{Scene, Signal, Tracker};
use crate::harness::Harnesses;
use crate::terminal::{Emulator, Notice, Size};

/// Gives each status in turn, and each scene.
fn replay(cli: &str, recording: &str) -> (Vec<SessionStatus>, Vec<Scene>) {
    let path = format!("{}/tests/e2e/recordings/{recording}.raw", env!("CARGO_MANIFEST_DIR"));
    let profile = Harnesses::load(&[]).unwrap().get(cli).unwrap().clone();
    let mut tracker = Tracker::launched(Arc::new(profile), None);
    let mut emulator = Emulator::new(Size::clamped(120, 40), 0);
    let (mut statuses, mut scenes, mut now) = (Vec::new(), Vec::new(), Instant::now());
    for piece in std::fs::read(path).unwrap().split_inclusive(|byte| b"\x07\\lh".contains(byte)) {
        emulator.feed(piece);
        let notices = emulator.take_notices();
        if notices.is_empty() && !piece.ends_with(b"2026l") && !piece.ends_with(b"?25h") {
            continue;
        }
        for notice in notices {
            match notice {
                Notice::Status(report) => tracker.hear(Signal::Report(report)),
                Notice::Title(title) => tracker.hear(Signal::Title(title.unwrap_or_default())),
                _ => {}
            }
        }
        now += Duration::from_millis(20);
        let reading = tracker.find(&mut emulator, now).reading.filter(|_| tracker.has_spoken());
        statuses.extend(reading.map(|reading| reading.status));
        scenes.push(tracker.scene(&mut emulator));
    }
    statuses.dedup();
    (statuses, scenes)
}

#[test]
fn each_recording_shows_its_turns_and_its_approval() {
    let codex = [Idle, Working, Done, Idle, Working, Blocked, Working, Done];
    for (cli, recording, expected) in [
        ("claude", "claude-answered", &[Idle, Working, Done, Blocked, Working, Done][..]),
        ("codex", "codex", &codex),
        ("codex", "codex-inline", &codex),
        ("gemini", "gemini", &[Idle, Working, Done, Working, Blocked, Working, Done]),
    ] {
        assert_eq!(replay(cli, recording).0, expected, "{recording}");
    }
}

#[test]
fn each_input_box_is_read_empty_and_with_a_draft_and_is_gone_in_a_dialog() {
    for (cli, recording) in [
        ("claude", "claude-answered"),
        ("codex", "codex"),
        ("codex", "codex-inline"),
        ("gemini", "gemini"),
        ("opencode", "opencode"),
    ] {
        let mut scenes = replay(cli, recording).1;
        scenes.dedup();
        let is_second_prompt =
            |scene: &Scene| matches!(scene, Scene::InputBox(draft) if draft.starts_with("Please"));
        let typed = scenes.iter().rposition(is_second_prompt);
        let typed = typed.unwrap_or_else(|| panic!("{recording}: {scenes:?}"));
        assert!(
            scenes[typed..].contains(&Scene::Dialog("approve".into())),
            "{recording}: {scenes:?}"
        );
        assert_eq!(scenes.last(), Some(&Scene::InputBox(String::new())), "{recording}");
    }
}

#[test]
fn dots_that_twinkle_in_the_input_box_are_no_draft() {
    let profile = Harnesses::load(&[]).unwrap().get("codex").unwrap().clone();
    let mut emulator = Emulator::new(Size::clamped(40, 5), 0);
    let shaded =
        "\x1b[48;5;235m  ⠈\x1b[K\r\n›⠁\x1b[2mAsk Codex\x1b[22m ⠂\x1b[K\r\n ⠄\x1b[K\x1b[2;3H";
    emulator.feed(shaded.as_bytes());
    let scene = Tracker::launched(Arc::new(profile), None).scene(&mut emulator);
    assert_eq!(scene, Scene::InputBox(String::new()));
}
