//! What the real agent CLIs wrote through a prompt, an approval and its end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use canopy_protocol::input::Input;
use canopy_protocol::session::SessionStatus::{self, Blocked, Done, Failed, Idle, Working};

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

#[test]
fn a_coloured_suggestion_is_no_draft_but_a_coloured_command_is() {
    let profile = Arc::new(Harnesses::load(&[]).unwrap().get("qwen").unwrap().clone());
    for (row, column, draft) in [
        ("> \x1b[4mR\x1b[24;38;5;103mun the tests", 3, ""),
        ("> \x1b[38;5;183m/help\x1b[m \u{200b}", 8, "/help"),
        ("> fix it", 3, "fix it"),
    ] {
        let mut emulator = Emulator::new(Size::clamped(20, 3), 0);
        emulator
            .feed(format!("{0}\r\n{row}\x1b[m\r\n{0}\x1b[2;{column}H", "─".repeat(20)).as_bytes());
        let scene = Tracker::launched(profile.clone(), None).scene(&mut emulator);
        assert_eq!(scene, Scene::InputBox(draft.into()));
    }
}

#[test]
fn a_turn_that_a_title_calls_ready_may_have_failed_or_been_stopped() {
    let profile = Arc::new(Harnesses::load(&[]).unwrap().get("gemini").unwrap().clone());
    let (mut tracker, mut emulator) =
        (Tracker::launched(profile, None), Emulator::new(Size::clamped(40, 30), 0));
    let mut shown = String::new();
    let error = "✕ [API Error: 400 It is █\n  malformed.] █\n\nℹ This request failed.";
    for (said, status, detail) in [
        (error, Failed, Some("[API Error: 400 It is malformed.]")),
        ("✦ Better.", Done, None),
        ("✦ It said:\n  ✕ [API Error: 400]", Done, None),
        ("✕ [API Error: 500]\n✦ At last.", Done, None),
        ("✦ One\nℹ Request cancelled.", Idle, None),
    ] {
        shown += &format!(" > go\n{said}\n");
        let screen = format!("\x1b[2J\x1b[H{shown}▄▄▄▄\n > \n▀▀▀▀\x1b[A").replace('\n', "\r\n");
        emulator.feed(screen.as_bytes());
        // The second look at rest finds what the first did, and is no news.
        tracker.hear(Signal::Title("✦ Working".into()));
        for is_news in [status != Idle, false] {
            tracker.hear(Signal::Title("◇ Ready".into()));
            let finding = tracker.find(&mut emulator, Instant::now());
            let reading = finding.reading.unwrap();
            let found = (reading.status, reading.detail.as_deref(), finding.finished);
            assert_eq!(found, (status, detail, is_news), "{said}");
        }
    }
}

#[test]
fn a_title_that_runs_ahead_of_the_screen_waits_for_it_but_not_for_ever() {
    for (cli, titles, spinner, error) in [
        ("qwen", ["◐ Qwen", "Qwen"], "  ⠙Bald. (0s · Esc zum Abbrechen)", "  ✕ [API Error: 400]"),
        ("qwen", ["◐ Qwen", "Qwen"], "  .. (0s · esc to\r\n    cancel)", "  ✕ [API Error: 400]"),
        ("gemini", ["✦ Working", "◇ Ready"], " ⠙ (esc to cancel, 0s)", "✕ [API Error: 400]"),
    ] {
        let profile = Arc::new(Harnesses::load(&[]).unwrap().get(cli).unwrap().clone());
        let (mut tracker, mut emulator) =
            (Tracker::launched(profile, None), Emulator::new(Size::clamped(40, 9), 0));
        let mut look = |titles: &[&str], said: &str, at| {
            // One title comes twice when both the window's and the icon's are set.
            titles
                .iter()
                .flat_map(|it| [it, it])
                .for_each(|it| tracker.hear(Signal::Title(it.to_string())));
            let screen = format!("\x1b[2J\x1b[H > go\r\n{said}\r\n────\r\n> \r\n────\x1b[A");
            emulator.feed(screen.as_bytes());
            let found = tracker.find(&mut emulator, at);
            (found.reading.unwrap().status, tracker.turns_ended, found.stale_at)
        };
        let start = Instant::now();
        let [soon, late] = [1, 3].map(|seconds| start + Duration::from_secs(seconds));
        assert_eq!(look(&titles, spinner, start), (Working, 0, Some(late)), "{cli}");
        assert_eq!(look(&[], error, start), (Failed, 1, None), "{cli}");

        // An answer may hold the same words.
        assert_eq!(look(&titles, spinner, start), (Working, 1, Some(late)), "{cli}");
        assert_eq!(look(&[], spinner, soon), (Working, 1, Some(late)), "{cli}");
        assert_eq!(look(&[], spinner, late), (Done, 2, None), "{cli}");
    }
}

#[test]
fn ctrl_c_ends_a_draft_in_any_keyboard_mode() {
    for mode in ["", "\x1b[>1u", "\x1b[>31u", "\x1b[>4;2m"] {
        let mut emulator = Emulator::new(Size::clamped(10, 2), 0);
        emulator.feed(mode.as_bytes());
        for (key, drafts) in [("c", true), ("ctrl+c", false), ("ctrl+u", false), ("enter", false)] {
            let (mut tracker, mut bytes) = (Tracker::default(), Vec::new());
            emulator.encode(&Input::Key(key.parse().unwrap()), &mut bytes);
            tracker.note_keys(&bytes);
            assert_eq!(tracker.last_key.unwrap().1, drafts, "{mode:?} {key}");
        }
    }
}
