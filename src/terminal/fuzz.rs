//! Any bytes that a program could print.

use alacritty_terminal::vte::{Params, Parser, Perform};
use canopy_fuzz::Fuzzer;

use super::*;

/// A bar parts the words.
fn words(list: &str) -> Vec<&str> {
    list.split('|').collect()
}

/// What the scanner should find, by the parser's own reading.
#[derive(Default)]
struct Dispatched(Vec<Found>);

impl Perform for Dispatched {
    fn osc_dispatch(&mut self, parts: &[&[u8]], _: bool) {
        let text = String::from_utf8_lossy(&parts.join(&b';')).into_owned();
        self.0.extend(text.starts_with('7').then_some(Found::Osc(text)));
    }

    fn csi_dispatch(&mut self, numbers: &Params, marks: &[u8], _: bool, last: char) {
        let is_query = (marks, last) == (b">", 'q') && numbers.iter().eq([[0]]);
        self.0.extend(is_query.then_some(Found::VersionQuery));
    }
}

#[test]
fn the_scanner_finds_what_the_parser_reads_however_it_is_split() {
    let words = words("\x1b|\x1b[|\x1b[>|\x1b]|\x1b]7|\x1bP|\x1b\\|[|]|>|0|q|7|a|\x07|\x18|\x1a");
    canopy_fuzz::run(5000, |fuzzer| {
        let text = fuzzer.text(&words, 30);
        let bytes = fuzzer.damage(&text, &words);
        let mut expected = Dispatched::default();
        Parser::new().advance(&mut expected, &bytes);
        let (mut scanner, mut passed, mut found) = (Scanner::default(), Vec::<u8>::new(), vec![]);
        for mut rest in fuzzer.split(&bytes) {
            while !rest.is_empty() {
                let (piece, find) = scanner.next(&mut rest);
                passed.extend(piece);
                found.extend(find);
            }
        }
        assert!(passed == bytes && found == expected.0, "{found:?} in {}", bytes.escape_ascii());
    });
}

#[test]
fn an_endless_string_is_cut_whatever_stands_between_its_first_two_bytes() {
    for ignored in [b'\n', 0, 0x7f, 0xff] {
        let mut emulator = Emulator::new(Size::clamped(80, 24), 0);
        emulator.feed(&[0x1b, ignored, b']']);
        emulator.feed(&vec![b'x'; scanner::LONGEST_OSC + 1]);
        assert!(matches!(emulator.take_notices()[..], [Notice::Refusal(_)]), "{ignored}");
    }
}

fn output(fuzzer: &mut Fuzzer) -> Vec<u8> {
    let text = words("word |a longer run of text|模块|👨‍👩|🇳|\u{fe0f}|\r\n|\x08|\x0e|\x1b(0|\x1b)0");
    let strings = words("0;t|2;|4;1;?|7;file://h/%00|8;id=1;a:b|10;?|52;c;YQ==|52;c;?|104|7501;?");
    let modes = words("1|3|6|7|25|47|1000|1003|1005|1006|1007|1047|1049|2004|2026");
    let piece = match fuzzer.below(6) {
        0 | 1 => fuzzer.text(&text, 6),
        2 => format!("\x1b]{}\x07", fuzzer.pick(&strings)),
        3 => format!("\x1b[?{}{}", fuzzer.pick(&modes), fuzzer.pick(&["h", "l", "$p"])),
        4 => format!("\x1b{}", fuzzer.pick(&words("7|8|D|E|H|M|c|=|#8"))),
        _ => {
            let mark = fuzzer.pick(&["", "", "", "", "?", ">", "<", "="]);
            let last = char::from(b'@' + fuzzer.below(63) as u8);
            // A repeat of thousands only takes long.
            let first = fuzzer.number() % if last == 'b' { 300 } else { u64::MAX };
            format!("\x1b[{mark}{first};{}{last}", fuzzer.number())
        }
    };
    if fuzzer.one_in(4) { fuzzer.damage(&piece, &text) } else { piece.into() }
}

#[test]
fn no_output_breaks_the_screen_or_puts_a_control_in_a_row_title_or_reply() {
    canopy_fuzz::run(300, |fuzzer| {
        let size = |it: &mut Fuzzer| Size::clamped(it.below(20) as u16, it.below(8) as u16);
        let mut emulator = Emulator::new(size(fuzzer), fuzzer.below(30));
        let (mut seen, mut stream) = (Screen::default(), EscapeStream::default());
        for _ in 0..20 {
            let bytes: Vec<_> = (0..5).flat_map(|_| output(fuzzer)).collect();
            fuzzer.split(&bytes).into_iter().for_each(|piece| emulator.feed(piece));
            match fuzzer.below(10) {
                0 => emulator.resize(size(fuzzer)),
                1 => emulator.end_update(),
                2 => emulator.set_scrollback(fuzzer.below(30)),
                3..6 => drop(stream.next(&mut emulator)),
                _ => {}
            }
            emulator.update(&mut seen);
            let (ScreenState { cols, rows, cursor, .. }, fed) = (seen.state, bytes.escape_ascii());
            assert!(cursor.col < cols && cursor.row < rows, "{:?} after {fed}", seen.state);
            for row in emulator.lines_from(0) {
                let is_text = !row.text.contains(char::is_control);
                assert!(
                    is_text && row.columns() <= usize::from(cols),
                    "{row:?} in {cols} after {fed}"
                );
            }
            for notice in emulator.take_notices() {
                let is_harmless = match &notice {
                    Notice::Title(Some(title)) => !title.contains(char::is_control),
                    // A shell that reads it must find no line to run.
                    Notice::Reply(reply) => {
                        reply.starts_with('\x1b') && !reply.contains(['\r', '\n'])
                    }
                    _ => true,
                };
                assert!(is_harmless, "{notice:?} after {fed}");
            }
        }
    });
}

#[test]
fn no_paste_can_end_itself() {
    let words = words("\x1b[201~|\x1b|\u{9b}|[|201~|a");
    canopy_fuzz::run(500, |fuzzer| {
        let (mut emulator, mut out) = (Emulator::new(Size::clamped(2, 1), 0), Vec::new());
        emulator.feed(b"\x1b[?2004h");
        emulator.encode(&Input::Paste(fuzzer.text(&words, 10)), &mut out);
        let out = String::from_utf8(out).unwrap();
        let inside = out.strip_prefix("\x1b[200~").and_then(|it| it.strip_suffix("\x1b[201~"));
        assert!(!inside.unwrap().contains(['\x1b', '\u{9b}']), "{out:?}");
    });
}
