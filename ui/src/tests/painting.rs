//! What reaches the terminal for a session's rows.

use canopy_protocol::Event as Pushed;
use canopy_protocol::graph::TranscriptEntry;
use canopy_protocol::screen::{Attributes, Cell, Color, CursorShape, Row, RowBuilder, Style};
use canopy_protocol::session::Ack;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::fixtures::{self, busy_day, watching};
use super::rig::Rig;
use crate::update::Event;

fn row<'a>(cells: impl IntoIterator<Item = Cell<'a>>) -> Row {
    let mut builder = RowBuilder::default();
    cells.into_iter().for_each(|cell| builder.push_cell(cell));
    builder.finish(false)
}

fn cell(text: &str, width: u16) -> Cell<'_> {
    Cell { text, width, style: Style::default(), link: None }
}

#[test]
fn a_key_and_its_echo_cost_no_draw_and_a_few_bytes() {
    let mut rig = Rig::shell(200, 50);
    rig.press("x");
    assert_eq!((rig.drew, rig.painted.as_str()), (false, ""));
    rig.show("s1", &[Row::plain("$x")]);
    assert_eq!((rig.drew, rig.painted.as_str()), (false, "\x1b[3;31Hx\x1b[3;32H"));
    assert_eq!(rig.requests::<Ack>().len(), 1);
    assert_eq!(rig.state.next_due(), None);
}

#[test]
fn a_paint_of_more_than_a_row_is_synchronized() {
    let mut rig = Rig::shell(80, 24);
    rig.show("s1", &["$x", "y"].map(Row::plain));
    assert!(rig.painted.starts_with("\x1b[?2026h") && rig.painted.ends_with("\x1b[?2026l"));
}

#[test]
fn a_bell_shows_for_a_moment_or_until_its_pane_is_visited() {
    let mut rig = busy_day(160, 45);
    ["fix-login", "s4"].into_iter().for_each(|id| rig.push(Pushed::Bell { id: id.into() }));
    assert_eq!(rig.text().matches(" bell ").count(), 2);
    rig.handle(Event::Clock(fixtures::after(2)));
    assert_eq!(rig.text().matches(" bell ").count(), 1);
    rig.press("\x02o");
    assert!(!rig.text().contains(" bell "));
}

#[test]
fn links_undercurl_and_the_cursors_shape_reach_the_terminal() {
    let mut rig = Rig::shell(80, 24);
    let style = Style { attrs: Attributes::UNDERCURL, ..Style::default() };
    let mut update =
        rig.screen_of("s1", &[row([Cell { style, link: Some("file:///a"), ..cell("a", 1) }])]);
    update.state.cursor.shape = CursorShape::Bar;
    rig.push(Pushed::Rows { id: "s1".into(), update });
    for sequence in ["\x1b[4:3m", "\x1b]8;;file:///a\x1b\\a", "\x1b]8;;\x1b\\", "\x1b[6 q"] {
        assert!(rig.painted.contains(sequence), "{sequence:?} in {:?}", rig.painted);
    }
}

#[test]
fn a_terminal_that_disagrees_on_a_width_shifts_nothing() {
    let mut rig = busy_day(80, 24);
    // This terminal draws the arrow one column wide, and the tree two.
    let mut cells = vec![cell("\u{27a1}\u{fe0f}", 2), cell("x", 1)];
    cells.extend([cell("-", 1); 34].into_iter().chain([cell("🌳", 1)]));
    rig.show("fix-login", &[row(cells)]);
    let shown = |col| rig.terminal.screen().cell(2, col).unwrap().contents().trim();
    assert_eq!([shown(2), shown(3), shown(39), shown(40), shown(41)], ["", "x", "│", "│", "$"]);
}

#[test]
fn painting_only_the_changes_gives_what_painting_everything_does() {
    let red = Style { bg: Some(Color::Indexed(1)), ..Style::default() };
    let cells = [
        cell("a", 1),
        cell(" ", 1),
        cell("模", 2),
        cell("🌳", 2),
        cell("e\u{301}", 1),
        Cell { style: red, ..cell("b", 1) },
    ];
    let picture = |rig: &Rig| {
        let cells = (0..24).flat_map(|row| (0..80).map(move |col| (row, col)));
        let cells = cells.map(|(row, col)| rig.terminal.screen().cell(row, col).unwrap());
        cells
            .map(|cell| {
                (
                    cell.contents().trim().to_owned(),
                    cell.has_contents()
                        .then(|| cell.bgcolor())
                        .filter(|color| *color != vt100::Color::Default),
                )
            })
            .collect::<Vec<_>>()
    };
    for seed in 0..20 {
        let (mut random, mut rig) = (StdRng::seed_from_u64(seed), busy_day(80, 24));
        let mut line = Vec::new();
        for _ in 0..30 {
            line.truncate(random.random_range(0..45));
            line.extend(
                (0..random.random_range(0..12)).map(|_| *cells.choose(&mut random).unwrap()),
            );
            rig.show("fix-login", &[row(line.clone())]);
        }
        let (text, stepwise) = (rig.text(), picture(&rig));
        rig.resize(80, 24);
        assert!(picture(&rig) == stepwise, "seed {seed}:\n{text}\n{}", rig.text());
    }
}

#[test]
fn no_output_of_a_check_panics_or_reaches_the_frame() {
    let pieces = [
        "\x1b[",
        "\x1b",
        "?",
        ";",
        "1",
        "6",
        "199",
        "999",
        "1049",
        "@",
        "A",
        "C",
        "D",
        "H",
        "J",
        "L",
        "M",
        "P",
        "S",
        "T",
        "X",
        "h",
        "r",
        "m",
        "c",
        "7",
        "8",
        "\n",
        "\r",
        "\t",
        "\x08",
        "模",
        "\u{301}",
        "🌳",
        "\x1b[200G",
    ];
    for seed in 0..100 {
        let (mut random, mut rig) =
            (StdRng::seed_from_u64(seed), watching(fixtures::graph(), 80, 24));
        let text = (0..3000).map(|_| *pieces.choose(&mut random).unwrap()).collect();
        rig.push(Pushed::RunOutput {
            run_id: "review-1".into(),
            entries: vec![TranscriptEntry::Output { text }],
        });
        let border = |row| rig.terminal.screen().cell(row, 79).unwrap().contents();
        assert!((2..22).all(|row| border(row) == "│"), "seed {seed}:\n{}", rig.text());
    }
}

#[test]
fn a_dialog_over_a_live_pane_is_not_painted_over_and_leaves_nothing() {
    let mut rig = Rig::shell(80, 24);
    let full = |text: &str| vec![Row::plain(&text.repeat(78)); 20];
    rig.show("s1", &full("b"));
    let before = rig.text();
    rig.press("\x02a");
    rig.show("s1", &full("b"));
    rig.show("s1", &full("c"));
    assert!(rig.text().contains("New agent") && rig.text().contains(&"c".repeat(78)));
    assert!(rig.terminal.screen().hide_cursor());
    rig.show("s1", &full("b"));
    rig.press("\x1b");
    assert_eq!(rig.text(), before);
}

#[test]
fn a_session_larger_than_its_pane_is_clipped_around_its_cursor() {
    let mut rig = Rig::shell(80, 24);
    let mut update = rig.screen_of("s1", &[Row::default()]);
    update.changed = (0..40).map(|line| (line, Row::plain(&format!("{line:-<150}")))).collect();
    (update.state.cols, update.state.rows, update.state.cursor.row) = (150, 40, 39);
    rig.push(Pushed::Rows { id: "s1".into(), update });
    assert_eq!(rig.find(&format!("│{:-<78}│", 39)), (0, 21));
    assert_eq!(rig.terminal.screen().cursor_position(), (21, 1));
    assert!(rig.text().contains("150×40"));
}
