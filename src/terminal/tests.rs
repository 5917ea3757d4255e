use canopy_protocol::input::{Modifiers, Mouse, MouseAction};
use canopy_protocol::screen::ansi::Pen;
use rand::prelude::*;

use super::*;

fn fed(cols: u16, rows: u16, bytes: &str) -> Emulator {
    let mut emulator = Emulator::new(Size::clamped(cols, rows), 1000);
    emulator.feed(bytes.as_bytes());
    emulator
}

/// Scrollback and screen, without the empty rows at the end.
fn lines(emulator: &mut Emulator) -> Vec<String> {
    let mut lines: Vec<String> = emulator.lines_from(0).map(|row| row.text.to_string()).collect();
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    lines
}

fn replies(emulator: &mut Emulator) -> String {
    let reply = |notice| if let Notice::Reply(text) = notice { text } else { String::new() };
    emulator.take_notices().into_iter().map(reply).collect()
}

fn encoded(modes: &str, input: Input) -> String {
    let mut out = Vec::new();
    fed(80, 24, modes).encode(&input, &mut out);
    String::from_utf8(out).unwrap()
}

#[test]
fn rows_that_scroll_off_are_kept_up_to_the_limit() {
    let mut emulator = Emulator::new(Size::clamped(4, 2), 3);
    emulator.feed(b"1\r\n2\r\n3\r\nabcdefgh\r\n6");
    assert_eq!(lines(&mut emulator), ["2", "3", "abcd", "efgh", "6"]);
    assert_eq!((emulator.state().oldest, emulator.state().top), (1, 4));
    emulator.feed(b"\x1b[3J");
    assert_eq!(lines(&mut emulator), ["efgh", "6"]);
}

#[test]
fn lines_pushed_through_a_partial_region_reach_the_scrollback() {
    let numbers: Vec<_> = (1..=300).map(|number| number.to_string()).collect();
    let mut emulator = fed(80, 24, &format!("\x1b[1;20r\x1b[20;1H{}", numbers.join("\r\n")));
    assert_eq!(lines(&mut emulator)[19..], numbers);
}

#[test]
fn queries_are_answered_in_the_order_asked() {
    let mut emulator =
        fed(80, 24, "ab\x1b[?2026$p\x1b[>0q\x1b[6n\x1b]11;?\x07\x1b[>1u\x1b[?u\x1b[c");
    let version = env!("CARGO_PKG_VERSION");
    let expected = format!(
        "\x1b[?2026;2$y\x1bP>|canopy {version}\x1b\\\x1b[1;3R\x1b]11;rgb:0000/0000/0000\x07\
         \x1b[?1u\x1b[?62;22;52c"
    );
    assert_eq!(replies(&mut emulator), expected);
}

#[test]
fn a_synchronized_update_is_never_seen_half_done() {
    let mut emulator = fed(80, 24, "old");
    let mut seen = Screen::default();
    emulator.update(&mut seen);
    emulator.feed(b"\x1b[?2026h\x1b[2J\x1b[Hnew");
    assert_eq!(emulator.update(&mut seen), None);
    assert!(emulator.update_deadline().is_some());
    emulator.end_update();
    emulator.update(&mut seen);
    assert_eq!(&*seen.rows[0].text, "new");
}

#[test]
fn a_cluster_is_one_cell_of_the_width_that_programs_expect() {
    for (cluster, width) in
        [("e\u{301}", 1), ("➡\u{fe0f}", 2), ("👨‍👩‍👧", 2), ("👍🏽", 2), ("🇳🇿", 2), ("模", 2)]
    {
        let mut emulator = fed(80, 24, &format!("{cluster}x"));
        let row = emulator.lines_from(0).next().unwrap();
        let cells: Vec<_> = row.cells().map(|cell| (cell.text, cell.width)).collect();
        assert_eq!(cells, [(cluster, width), ("x", 1)]);
        assert_eq!(emulator.state().cursor.col, width + 1);
    }
}

#[test]
fn a_cluster_that_widens_at_the_edge_moves_to_the_next_row() {
    assert_eq!(lines(&mut fed(3, 2, "ab➡\u{fe0f}x")), ["ab", "➡\u{fe0f}x"]);
}

#[test]
fn half_a_wide_character_shows_as_a_blank() {
    assert_eq!(lines(&mut fed(10, 2, "模块\x1b[2Gx")), [" x块"]);
    assert_eq!(lines(&mut fed(10, 2, "模块\x1b[1Gx")), ["x 块"]);
    assert_eq!(lines(&mut fed(10, 2, "模块\x1b[2G\x1b[X")), ["  块"]);
}

#[test]
fn moves_and_erasures_stop_where_a_vt100_stops() {
    assert_eq!(lines(&mut fed(6, 3, "abcdef\x1b[5G\x1b[9P")), ["abcd"]);
    assert_eq!(lines(&mut fed(6, 3, "ab\r\ncd\x1b[1G\x1b[1J")), ["", " d"]);
    assert_eq!(lines(&mut fed(6, 4, "\x1b[2;3r\x1b[3;1H\x1b[9Aa\x1b[9Bb")), ["", "a", " b"]);
    assert_eq!(lines(&mut fed(6, 4, "\x1b[2;4r\x1b[?6h\x1b[3Ga\x1b[Bb")), ["", "  a", "   b"]);
    assert_eq!(lines(&mut fed(6, 3, "\x1b(0lqk\x1b(Bq")), ["┌─┐q"]);
}

#[test]
fn a_resize_wraps_scrollback_and_screen_anew_and_back() {
    let mut emulator = fed(10, 3, "0123456789abc\r\n模块组织模块\r\n\x1b[31mred\x1b[m\r\n$ ");
    let before: Vec<Row> = emulator.lines_from(0).collect();
    emulator.resize(Size::clamped(5, 3));
    assert_eq!(lines(&mut emulator), ["01234", "56789", "abc", "模块", "组织", "模块", "red", "$"]);
    assert_eq!((emulator.state().cursor.row, emulator.state().cursor.col), (2, 2));
    emulator.resize(Size::clamped(10, 3));
    assert_eq!(emulator.lines_from(0).collect::<Vec<_>>(), before);
    emulator.resize(Size::clamped(20, 9));
    assert_eq!(emulator.state().top, emulator.state().oldest);
    assert_eq!(lines(&mut emulator), ["0123456789abc", "模块组织模块", "red", "$"]);
}

#[test]
fn a_resize_on_the_alternate_screen_keeps_what_is_behind_it() {
    let mut emulator = fed(10, 2, "0123456789\r\n$ \x1b[?1049h\x1b[Hvim");
    emulator.resize(Size::clamped(5, 2));
    assert_eq!(lines(&mut emulator), ["01234", "vim"]);
    emulator.feed(b"\x1b[?1049lls");
    assert_eq!(lines(&mut emulator), ["01234", "56789", "$ ls"]);
}

#[test]
fn what_could_grow_for_ever_is_cut() {
    let mut emulator = fed(80, 24, &"\x1b[>1u".repeat(5000));
    emulator.feed(format!("a{}", "\u{301}".repeat(10_000)).as_bytes());
    emulator.feed(b"\x1b]0;");
    (0..9 << 8).for_each(|_| emulator.feed(&[b'x'; 4096]));
    emulator.feed(b"\x07b");
    assert_eq!(lines(&mut emulator), [format!("a{}b", "\u{301}".repeat(12))]);
    assert!(matches!(emulator.take_notices()[..], [Notice::Refusal(_)]));
}

#[test]
fn a_panic_costs_the_screen_and_nothing_more() {
    let mut emulator = fed(10, 1, "kept\r\nlost");
    let mut neighbour = fed(10, 1, "other");
    emulator.guarded(|_| panic!("injected"));
    assert_eq!(lines(&mut neighbour), ["other"]);
    emulator.feed(b"alive");
    assert_eq!(lines(&mut emulator), ["kept", "alive"]);
}

#[test]
fn a_program_is_not_promised_the_releases_of_keys() {
    let notices = fed(10, 1, "\x1b[>31u\x1b[?u").take_notices();
    assert_eq!(notices, [Notice::Reply("\x1b[?29u".into())]);
}

#[test]
fn keys_are_encoded_for_the_programs_own_mode() {
    for (modes, key, bytes) in [
        ("", "shift+enter", "\r"),
        ("\x1b[>1u", "shift+enter", "\x1b[13;2u"),
        ("\x1b[>1u", "enter", "\r"),
        ("\x1b[>1u", "esc", "\x1b[27u"),
        ("\x1b[>1u", "ctrl+c", "\x1b[99;5u"),
        ("\x1b[>5u", "alt+A", "\x1b[97:65;4u"),
        ("\x1b[>1u\x1b[<u", "ctrl+c", "\x03"),
        ("\x1b[>1u\x1b[?1049h", "esc", "\x1b"),
        ("\x1b[>31u", "a", "\x1b[97;1;97u"),
        ("\x1b[>31u", "É", "\x1b[233:201;2;201u"),
        ("\x1b[>5u", "alt+Ж", "\x1b[1078:1046;4u"),
        ("\x1b[>1u\x1b[=1;3u", "esc", "\x1b"),
        ("\x1b[>1u\x1b[>0u\x1b[<u", "esc", "\x1b[27u"),
        ("\x1b[=1u\x1b[<9u", "esc", "\x1b"),
        ("", "super+c", "\x1b[99;9u"),
        ("", "ctrl+~", "\x1e"),
        ("\x1b[>4;2m", "shift+enter", "\x1b[27;2;13~"),
        ("\x1b[>4;2m", "ctrl+c", "\x1b[27;5;99~"),
        ("\x1b[>4;1m", "ctrl+c", "\x03"),
        ("\x1b[>4;2m", "shift+tab", "\x1b[Z"),
        ("", "ctrl+alt+x", "\x1b\x18"),
        ("", "ctrl+space", "\0"),
        ("", "up", "\x1b[A"),
        ("\x1b[?1h", "up", "\x1bOA"),
        ("\x1b[?1h", "ctrl+left", "\x1b[1;5D"),
        ("", "f2", "\x1bOQ"),
        ("", "shift+f5", "\x1b[15;2~"),
    ] {
        assert_eq!(
            encoded(modes, Input::Key(key.parse().unwrap())),
            bytes,
            "{key} after {modes:?}"
        );
    }
}

#[test]
fn a_paste_is_bracketed_only_when_asked_and_cannot_end_itself() {
    assert_eq!(encoded("", Input::Paste("a\nb".into())), "a\nb");
    let paste = Input::Paste("a\n\x1b[201~b".into());
    assert_eq!(encoded("\x1b[?2004h", paste), "\x1b[200~a\n[201~b\x1b[201~");
}

#[test]
fn the_wheel_reaches_a_program_that_wants_it() {
    let (action, modifiers) = (MouseAction::WheelUp, Modifiers::empty());
    let wheel = Input::Mouse(Mouse { action, col: 9, row: 4, modifiers });
    assert_eq!(encoded("", wheel.clone()), "");
    assert_eq!(encoded("\x1b[?1000h\x1b[?1006h", wheel.clone()), "\x1b[<64;10;5M");
    assert_eq!(encoded("\x1b[?1000h", wheel.clone()), "\x1b[M`*%");
    assert_eq!(encoded("\x1b[?1049h", wheel), "\x1b[A\x1b[A\x1b[A");
}

fn random_output(rng: &mut StdRng) -> String {
    const PIECES: &[&str] = &[
        "word ",
        "a longer run of text",
        "模块",
        "e\u{301}",
        "➡\u{fe0f}",
        "👨‍👩",
        "🇳",
        "\r\n",
        "\n",
        "\t",
        "\x08",
        "\x1bM",
        "\x1b7",
        "\x1b8",
        "\x1b[4:3;58;5;9m",
        "\x1b[1;31;44m",
        "\x1b[m",
        "\x1b[?6h",
        "\x1b[?6l",
        "\x1b[?7l",
        "\x1b[?7h",
        "\x1b[4h",
        "\x1b[4l",
        "\x1b[?1049h",
        "\x1b[?1049l",
        "\x1b]8;;file:///a\x1b\\",
        "\x1b]8;;\x07",
        "\x1b#8",
        "\x1bc",
    ];
    if rng.random_bool(0.7) {
        return (*PIECES.choose(rng).unwrap()).into();
    }
    let command = char::from(*b"@ABCDEFGHJKLMPSTXZbdr".choose(rng).unwrap());
    format!("\x1b[{};{}{command}", rng.random_range(0..12), rng.random_range(0..12))
}

#[test]
fn an_emulator_made_from_an_image_goes_on_as_the_first_does() {
    const SETTINGS: &[&str] = &[
        "\x1b]2;one\x07",
        "\x1b[22t\x1b]2;two\x1b\\",
        "\x1b[23t",
        "\x1b(0",
        "\x1b(B",
        "\x1b)0\x0e",
        "\x0f",
        "\x1bH",
        "\x1b[3g",
        "\x1b[>5u",
        "\x1b[<u",
        "\x1b[?1003h\x1b[?1006h\x1b[?2004h\x1b=",
        "\x1b[?1003l\x1b>",
        "\x1b[?25l\x1b[5 q",
        "\x1b]4;1;rgb:01/02/03\x07",
        "\x1b]4;1;?\x07\x1b[6n",
    ];
    for seed in 0..300 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let piece = |_| match rng.random_bool(0.15) {
            true => (*SETTINGS.choose(rng).unwrap()).into(),
            false => random_output(rng),
        };
        // A repeat of the last character is the one thing that an image does not hold.
        let output: String = (0..120).map(piece).filter(|it: &String| !it.ends_with('b')).collect();
        let (before, after) = output.as_bytes().split_at(rng.random_range(0..output.len()));
        let [mut first, mut imaged] = [(), ()].map(|()| fed(20, 6, ""));
        first.feed(before);
        imaged.feed(before);
        let mut packed = Vec::<u8>::new();
        imaged.scrollback(usize::MAX).for_each(|row| packed.extend(row.bytes()));
        let image = serde_json::from_value(serde_json::to_value(imaged.image()).unwrap()).unwrap();
        let mut second = Emulator::from_image(image, unpack(&packed).collect(), 1000);

        let [expected, undisturbed, restored] = [&mut first, &mut imaged, &mut second].map(|it| {
            it.take_notices();
            it.feed(after);
            let rows: Vec<_> = it.lines_from(0).collect();
            (it.state(), it.modes(), it.take_notices(), rows)
        });
        assert_eq!(undisturbed, expected, "seed {seed}");
        assert_eq!(restored, expected, "seed {seed}");
    }
}

#[test]
fn starting_afresh_keeps_the_text_of_both_screens_and_no_mode() {
    let mut emulator = fed(10, 3, "1\r\n2\r\n3\r\n4\x1b[?1049h\x1b[?1000h\x1b[>1u\x1b[Hfull\x1b[");
    emulator.start_afresh();
    emulator.feed(b"new");
    assert_eq!(lines(&mut emulator), ["1", "2", "3", "4", "full", "new"]);
    assert_eq!(emulator.modes(), fed(10, 3, "").modes());
}

#[test]
fn a_viewer_that_applies_each_update_sees_the_true_screen() {
    for seed in 0..300 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (mut emulator, mut client) = (fed(12, 6, ""), Screen::default());
        let mut seen = Screen::default();
        for _ in 0..200 {
            // Unguarded, so that a panic fails the test.
            emulator.parser.advance(&mut emulator.display, random_output(rng).as_bytes());
            emulator.display.print_pending();
            if rng.random_bool(0.03) {
                emulator
                    .display
                    .resize(Size::clamped(rng.random_range(0..30), rng.random_range(0..9)));
            }
            if let Some(update) = rng.random_bool(0.4).then(|| emulator.update(&mut seen)) {
                let sent = update.map(|update| serde_json::to_string(&update).unwrap());
                sent.into_iter()
                    .for_each(|sent| client.apply(serde_json::from_str(&sent).unwrap()));
                let Size { cols, rows } = emulator.size();
                let truth: Vec<_> =
                    (0..rows.into()).map(|line| emulator.display.row(line)).collect();
                assert_eq!(client.rows, truth, "seed {seed}");
                assert!(truth.iter().all(|row| row.columns() <= usize::from(cols)), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_row_written_as_escapes_reads_back_the_same() {
    let styled = "a\x1b[1;3;91;48;2;1;2;3mb模\x1b[0;9;4:3;58;5;9me\u{301}\x1b]8;;file:///a\x07link";
    let row = fed(20, 2, styled).lines_from(0).next().unwrap();
    let mut escapes = String::new();
    Pen::default().write_row(&mut escapes, &row);
    assert_eq!(&*row.text, "ab模e\u{301}link");
    assert_eq!(fed(20, 2, &escapes).lines_from(0).next(), Some(row));
}

#[test]
fn a_row_is_the_same_in_the_scrollback_as_it_was_on_the_screen() {
    let styled =
        "a\x1b[1;91;48;2;1;2;3mb模\x1b[0;4:3;58;5;9me\u{301}\x1b]8;;file:///a\x07a long link";
    let mut emulator = fed(10, 2, styled);
    let shown = Vec::from_iter(emulator.screen().cloned());
    emulator.feed(b"\r\n\r\n");
    assert!(shown[0].wrapped && shown[1].links.len() == 1);
    assert_eq!(Vec::from_iter(emulator.scrollback(2).map(PackedRow::row)), shown);
    assert_eq!(emulator.lines_from(1).next().as_ref(), shown.last());
    assert_eq!([2, 3, 4, u64::MAX].map(|line| emulator.lines_from(line).count()), [2, 1, 0, 0]);
}

#[test]
fn side_reports_are_read_however_they_are_split() {
    let bytes =
        b"\x1b]7;file://host/my%20dir\x1b\\\x1b]7501;?\x07\x1b]7501;state=idle\x07\x1b]2;hi\x07";
    for size in 1..bytes.len() {
        let mut emulator = fed(80, 24, "");
        bytes.chunks(size).for_each(|piece| emulator.feed(piece));
        let expected = [
            Notice::Directory("/my dir".into()),
            Notice::Reply("\x1b]7501;?\x1b\\".into()),
            Notice::Status("state=idle".into()),
            Notice::Title(Some("hi".into())),
        ];
        assert_eq!(emulator.take_notices(), expected);
        assert_eq!(lines(&mut emulator), [""; 0]);
    }
}

#[test]
fn a_search_finds_cells_across_wide_characters_and_wraps() {
    let rows = Vec::from_iter(fed(6, 2, "模块 needle\r\nx\r\nNeedle\r\n").lines_from(0));
    let found = |query| {
        let places = canopy_protocol::screen::Query::new(query).unwrap().find(rows.iter(), 0);
        places
            .into_iter()
            .map(|(start, end)| [start, end].map(|at| (at.line, at.col)))
            .collect::<Vec<_>>()
    };
    assert_eq!(found("needle"), [[(0, 5), (1, 5)], [(3, 0), (3, 6)]]);
    assert_eq!(found("Needle"), [[(3, 0), (3, 6)]]);
    assert_eq!(found("块"), [[(0, 2), (0, 4)]]);
    assert!(found(".*").is_empty());
}

#[test]
fn a_stream_of_escapes_rebuilds_scrollback_and_screen() {
    for seed in 0..300 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (mut emulator, mut client) = (fed(12, 6, ""), fed(12, 6, ""));
        let mut stream = EscapeStream::default();
        for _ in 0..40 {
            // Two letters of a flag that were printed apart would join when printed again.
            (0..5).for_each(|_| emulator.feed(random_output(rng).replace('🇳', "").as_bytes()));
            if rng.random_bool(0.05) {
                emulator.resize(Size::clamped(rng.random_range(4..30), rng.random_range(2..9)));
            }
            match stream.next(&mut emulator) {
                Escapes::Snapshot(Size { cols, rows }, data) => client = fed(cols, rows, &data),
                Escapes::Change(data) => client.feed(data.as_bytes()),
            }
            let [shown, truth] = [&mut client, &mut emulator].map(|emulator| {
                let texts: Vec<_> =
                    emulator.lines_from(0).map(|row| row.text.trim_end().to_owned()).collect();
                (texts, emulator.state().cursor, emulator.state().modes)
            });
            assert_eq!(shown, truth, "seed {seed}");
        }
    }
}

#[test]
fn a_bookmark_finds_its_cell_after_rows_are_dropped_and_wrapped_anew() {
    let mut emulator = Emulator::new(Size::clamped(10, 3), 12);
    emulator.feed(b"one\r\n0123456789two\r\nthree\r\n0123456789ab*\r\n");
    let bookmark = emulator.bookmark(5).right(2);
    emulator.feed("more\r\n".repeat(10).as_bytes());
    for cols in [30, 7] {
        emulator.resize(Size::clamped(cols, 3));
        let place = emulator.locate(bookmark);
        let row = emulator.lines_from(place.line).next().unwrap();
        assert_eq!(&row.text[place.col.into()..], "*", "{cols}");
    }
    assert!(emulator.state().oldest > 0);
}
