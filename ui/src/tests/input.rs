//! The input parser, on each kind of terminal.

use canopy_protocol::input::{Input, Modifiers, Mouse, MouseAction, MouseButton};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::input::{MAX_PASTE_BYTES, Parser, Report};

fn key(name: &str) -> Input {
    Input::Key(name.parse().unwrap())
}

pub fn cases() -> Vec<(&'static str, Option<Input>)> {
    let keys = [
        ("a", "a"),
        ("G", "G"),
        ("é", "é"),
        ("模", "模"),
        ("🌳", "🌳"),
        ("\r", "enter"),
        ("\n", "ctrl+j"),
        ("\x7f", "backspace"),
        ("\x02", "ctrl+b"),
        ("\0", "ctrl+space"),
        ("\x1c", "ctrl+\\"),
        ("\x1bx", "alt+x"),
        ("\x1bé", "alt+é"),
        ("\x1b\r", "alt+enter"),
        ("\x1b[A", "up"),
        ("\x1bOA", "up"),
        ("\x1b\x1b[A", "alt+up"),
        ("\x1b[1;5C", "ctrl+right"),
        ("\x1b[Z", "shift+tab"),
        ("\x1bOP", "f1"),
        ("\x1b[15;2~", "shift+f5"),
        ("\x1b[3~", "delete"),
        ("\x1b[27;2;13~", "shift+enter"),
        ("\x1b[27;2;37~", "%"),
        ("\x1b[27;6;65~", "ctrl+shift+a"),
        ("\x1b[13;2u", "shift+enter"),
        ("\x1b[27u", "esc"),
        ("\x1b[98;5u", "ctrl+b"),
        ("\x1b[98;133u", "ctrl+b"),
        ("\x1b[1080::98;5u", "ctrl+b"),
        ("\x1b[1092::97;3u", "alt+a"),
        ("\x1b[1092:1060:97;4u", "alt+A"),
        ("\x1b[97:65;6u", "ctrl+shift+a"),
        ("\x1b[98;69u", "ctrl+b"),
        ("\x1b[98;5:2u", "ctrl+b"),
        ("\x1b[99;9u", "super+c"),
        ("\x1b[1;129A", "up"),
        ("\x1b[P", "f1"),
        ("\x1b[13~", "f3"),
        ("\x1b[9;6u", "ctrl+shift+tab"),
        ("\x1b[57376u", "f13"),
        ("\x1b[57400;129u", "1"),
        ("\x1b[57421u", "pageup"),
        ("\x1b[49:33;4u", "alt+!"),
        ("\x1b[57414u", "enter"),
    ];
    let mouse = |action, modifiers| Input::Mouse(Mouse { action, col: 9, row: 4, modifiers });
    let others = [
        ("\x1b[<64;10;5M", mouse(MouseAction::WheelUp, Modifiers::empty())),
        ("\x1b[<16;10;5m", mouse(MouseAction::Release(MouseButton::Left), Modifiers::CTRL)),
        ("\x1b[<34;10;5M", mouse(MouseAction::Drag(MouseButton::Right), Modifiers::empty())),
        ("\x1b[M *%", mouse(MouseAction::Press(MouseButton::Left), Modifiers::empty())),
        ("\x1b[I", Input::Focus(true)),
        ("\x1b[200~a\n\x02\x1b[201b\x1b[201~", Input::Paste("a\n\x02\x1b[201b".into())),
    ];
    let replies = [
        "\x1b]11;rgb:0000/0000/0000\x1b\\",
        "\x1b]10;rgb:ff/ff/ff\x07",
        "\x1bP>|term 1.0\x1b\\",
        "\x1b_Gi=1;OK\x1b\\",
        "\x1b[?62;22c",
        "\x1b[?2026;2$y",
        "\x1b[?5u",
        "\x1b[12;40R",
        "\x1b[97;1:3u",
        "\x1b[120;17u",
        "\x1b[120;33u",
        "\x1b[1;17A",
        "\x1b[57441;2u",
        "\x1b[57500u",
    ];
    let meaningful = keys.map(|(bytes, name)| (bytes, key(name))).into_iter().chain(others);
    meaningful
        .map(|(bytes, input)| (bytes, Some(input)))
        .chain(replies.map(|bytes| (bytes, None)))
        .collect()
}

fn read<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<Input> {
    let mut parser = Parser::default();
    let inputs = pieces.into_iter().flat_map(|piece| parser.feed(piece).inputs).collect();
    assert_eq!(parser.patience(), None, "something is still held");
    inputs
}

#[test]
fn each_sequence_reads_the_same_wherever_it_is_split() {
    for (bytes, meaning) in cases() {
        for at in 0..=bytes.len() {
            let (head, tail) = bytes.as_bytes().split_at(at);
            assert_eq!(read([head, tail]), meaning.as_slice(), "{bytes:?} split at {at}");
        }
    }
}

#[test]
fn any_run_of_sequences_reads_the_same_in_pieces_of_any_size() {
    let cases = cases();
    for seed in 0..200 {
        let mut random = StdRng::seed_from_u64(seed);
        let picked: Vec<_> = (0..40).map(|_| cases.choose(&mut random).unwrap()).collect();
        let bytes: String = picked.iter().map(|(bytes, _)| *bytes).collect();
        let meant: Vec<_> = picked.iter().filter_map(|(_, meaning)| meaning.clone()).collect();
        assert_eq!(read(bytes.as_bytes().chunks(random.random_range(1..20))), meant, "seed {seed}");
    }
}

#[test]
fn after_any_noise_and_a_pause_keys_work_again() {
    let alphabet = b"\x1b\x1b\x1b[[]PO<;:0129~uM\\\x07\xe6\xa8\xff";
    for seed in 0..2000 {
        let mut random = StdRng::seed_from_u64(seed);
        let noise: Vec<_> = (0..30).map(|_| *alphabet.choose(&mut random).unwrap()).collect();
        let mut parser = Parser::default();
        parser.feed(&noise);
        parser.expire();
        assert_eq!(parser.feed(b"a").inputs, [key("a")], "seed {seed}");
    }
}

#[test]
fn what_could_start_a_sequence_is_a_key_once_nothing_follows() {
    let lone: [(_, &[_]); 4] = [
        ("\x1b", &["esc"]),
        ("\x1b\x1b", &["esc", "esc"]),
        ("\x1b[", &["alt+["]),
        ("\x1b]", &["alt+]"]),
    ];
    for (bytes, names) in lone {
        let mut parser = Parser::default();
        assert_eq!(parser.feed(bytes.as_bytes()).inputs, []);
        assert!(parser.patience().is_some());
        assert_eq!(parser.expire().inputs, names.iter().map(|name| key(name)).collect::<Vec<_>>());
    }
}

#[test]
fn a_large_paste_is_one_input_and_one_past_the_limit_is_refused() {
    let text = "模 line\n".repeat(600_000);
    let bytes = format!("\x1b[200~{text}\x1b[201~");
    assert!(read(bytes.as_bytes().chunks(4095)) == [Input::Paste(text)]);

    let bytes = format!("\x1b[200~{}\x1b[201~a", "x".repeat(MAX_PASTE_BYTES + 3));
    let parsed = Parser::default().feed(bytes.as_bytes());
    assert_eq!((parsed.refused_paste, parsed.inputs), (true, vec![key("a")]));
}

#[test]
fn a_terminals_answers_are_read_wherever_they_are_split() {
    let answers = [
        ("\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\", Some(Report::Background([0xfd, 0xf6, 0xe3]))),
        ("\x1b]10;rgb:f/80/000\x07", Some(Report::Foreground([255, 128, 0]))),
        ("\x1b]11;rgb:fffff/0/0\x07", None),
        ("\x1b]11;rgb://\x07", None),
        ("\x1bP>|tmux 3.6\x1b\\", Some(Report::Tmux)),
    ];
    for (answer, report) in answers {
        for cut in 0..answer.len() {
            let (mut parser, (first, second)) =
                (Parser::default(), answer.as_bytes().split_at(cut));
            assert_eq!(parser.feed(first), Default::default());
            assert_eq!(parser.feed(second).reports, Vec::from_iter(report), "{answer:?} at {cut}");
        }
    }
}
