//! Copy mode, and the mouse on a session's text.

use canopy_protocol::Event as Pushed;
use canopy_protocol::input::Input;
use canopy_protocol::screen::Row;
use canopy_protocol::session::ReadHistory;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::fixtures;
use super::rig::Rig;
use super::session_text::SessionText;
use crate::update::Event;

/// A shell with numbered lines in its scrollback and these rows on its screen.
pub fn with_history(cols: u16, rows: u16, lines: u64, screen: &[Row]) -> Rig {
    let mut rig = Rig::shell(cols, rows);
    let line = |n| {
        Row::plain(&format!("test api::case_{n} ... {}", ["ok", "FAILED"][usize::from(n % 7 == 0)]))
    };
    rig.session_text.rows = (0..lines).map(line).chain(screen.iter().cloned()).collect();
    let mut update = rig.screen_of("s1", screen);
    update.state.top = lines;
    rig.push(Pushed::Rows { id: "s1".into(), update });
    rig
}

#[test]
fn motions_lead_where_they_do_in_vi() {
    let wrapped = Row { wrapped: true, ..Row::plain("  let na") };
    let screen = [wrapped, Row::plain("me = a.b_c;"), Row::default(), Row::plain("last one")];
    let cases = [
        ("gv$", "test api::case_0 ... FAILED"),
        ("Hv$", "  let name = a.b_c;"),
        ("Hj^ve", "let"),
        ("Hwwve", "name"),
        ("Hjwwvw", "a."),
        ("H$vb", "b_c;"),
        ("H$vw", ";\n\nl"),
        ("Hjv0", "  let nam"),
        ("Hjvhh", "nam"),
        ("G$vlll", "e"),
        ("GVkk", "  let name = a.b_c;\n\nlast one"),
        ("Hvb", "ok\n "),
        ("H\x15Hk", "test api::case_89 ... ok"),
        ("g\x06\x04\x02\x02", "test api::case_10 ... ok"),
        ("gM", "test api::case_9 ... ok"),
        ("gL", "test api::case_19 ... ok"),
        ("H/ame\rve", "ame"),
        ("?FAILED\rnnN", "test api::case_91 ... FAILED"),
        ("g?case_0\rn", "test api::case_0 ... FAILED"),
        ("g?one\r", "last one"),
    ];
    for (keys, copied) in cases {
        let mut rig = with_history(80, 24, 100, &screen);
        rig.press(&format!("\x02[{keys}y"));
        assert_eq!(rig.state.last_selection.as_deref(), Some(copied), "{keys:?}");
        assert!(rig.inputs("s1").is_empty() && rig.state.context().is_none(), "{keys:?}");
    }
}

#[test]
fn a_long_scrollback_is_fetched_a_page_at_a_time() {
    let mut rig = with_history(80, 24, 50_000, &[Row::plain("$")]);
    rig.press(&format!("\x02[{}", "k".repeat(1000)));
    assert_eq!(rig.find("case_49000 "), (11, 2));
    rig.press("g");
    let pages = rig.requests::<ReadHistory>();
    assert!(pages.len() <= 5 && pages.iter().all(|page| page.count < 1000), "{pages:?}");
}

#[test]
fn a_copy_of_lines_that_are_gone_says_so() {
    let mut rig = with_history(80, 24, 5000, &[Row::plain("$")]);
    rig.press("\x02[gVG");
    rig.session_text.oldest = 4999;
    rig.press("y");
    rig.find("Copied only a part");
    assert!(rig.state.last_selection.unwrap().ends_with("case_4999 ... ok\n$"));
}

#[test]
fn a_screen_held_for_the_mouse_goes_live_again_by_itself() {
    let mut rig = Rig::shell(80, 24);
    rig.show("s1", &[Row::plain("one two")]);
    rig.press("\x1b[<0;2;3M\x1b[<32;4;3M");
    rig.show("s1", &[Row::plain("changed")]);
    let background = |rig: &Rig, col| rig.terminal.screen().cell(2, col).unwrap().bgcolor();
    assert_ne!(background(&rig, 3), background(&rig, 4));
    rig.press("\x1b[<0;4;3m");
    assert_eq!(rig.state.last_selection.as_deref(), Some("one"));
    rig.handle(Event::Clock(fixtures::after(1)));
    rig.find("changed");
}

#[test]
fn a_paste_of_the_selection_ends_its_lines_as_a_terminal_does() {
    let mut rig = with_history(80, 24, 0, &["one", "two"].map(Row::plain));
    rig.press("\x02[Vky\x02]");
    assert_eq!(rig.inputs("s1"), [Input::Paste("one\rtwo".into())]);
}

#[test]
fn no_mix_of_keys_mouse_output_and_sizes_panics_or_leaves_keys_waiting() {
    let keys = "\x02[ \x02[ \x02z \x02% \x02- \x02o \x02H \x02J \x02} \x02fcase\r ?ok\r /9\r \x1b \
        h j k l w b e 0 ^ $ g G H M L v V y n N \x15 \x04 \x06";
    let keys: Vec<_> = keys.split(' ').collect();
    for seed in 0..12 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut rig = with_history(40, 12, 1200, &[Row::plain("$ ls")]);
        for second in 0..250 {
            let (col, row) = (random.random_range(1..45), random.random_range(1..16));
            match random.random_range(0..16) {
                0 => rig.resize(col, row),
                1 => rig.resize(40, 12),
                2 => rig.handle(Event::Clock(fixtures::after(second))),
                3 if rig.state.terminals["s1"].attached.is_some() => {
                    let mut update = rig.screen_of("s1", &[Row::plain("$ ls")]);
                    rig.session_text.epoch += random.random_range(0..2);
                    rig.session_text.oldest += random.random_range(0..60);
                    let SessionText { epoch, oldest, .. } = rig.session_text;
                    (update.state.epoch, update.state.oldest, update.state.top) =
                        (epoch, oldest, 1200);
                    rig.push(Pushed::Rows { id: "s1".into(), update });
                }
                4..9 => {
                    let events = [(0, 'M'), (32, 'M'), (32, 'M'), (0, 'm'), (64, 'M'), (65, 'M')];
                    let (button, end) = events.choose(&mut random).unwrap();
                    rig.press(
                        &format!("\x1b[<{button};{col};{row}{end}")
                            .repeat(random.random_range(1..3)),
                    );
                }
                _ => rig.press(keys.choose(&mut random).unwrap()),
            }
            assert_eq!(
                (rig.state.moves_awaited, rig.state.typed_ahead.len()),
                (0, 0),
                "seed {seed}"
            );
        }
    }
}
