//! What a terminal with graphics is sent.

use super::*;
use crate::picture::{Preference, kitty};
use crate::update::Effect;

const KITTY: &str = "\x1b[6;20;10t\x1b_Gi=31;OK\x1b\\\x1b[?62;c";
const SIXEL: &str = "\x1b[6;20;10t\x1b[?1;0;16S\x1b[?2;0;1000;1000S\x1b[?63;1;2;4;6c";
const KITTY_IMAGE: &str = "\x1b_Ga=T";
const SIXEL_IMAGE: &str = "\x1bP0;1q";

/// How many images the last event, and the turns that it takes after it, have sent.
fn sent(rig: &mut Rig, image: &str) -> usize {
    let mut count = 0;
    while !rig.painted.is_empty() {
        count += rig.painted.matches(image).count();
        rig.wait(0);
    }
    count
}

#[test]
fn the_terminal_is_asked_only_once_the_view_shows_and_again_for_a_new_size() {
    let mut rig = pressing(idle(80, 24), "\x021");
    assert_eq!(rig.effects, []);
    rig.press(OPEN);
    rig.press("?");
    rig.resize(90, 24);
    assert_eq!(rig.effects, [true, false].map(|is_first| Effect::AskAboutGraphics { is_first }));
}

#[test]
fn only_the_bands_that_changed_are_sent_again() {
    for (answers, image) in [(KITTY, KITTY_IMAGE), (SIXEL, SIXEL_IMAGE)] {
        let mut rig = pressing(watching(80, 24), answers);
        assert_eq!(sent(&mut rig, image), 5);
        assert!(!rig.text().contains('▀'));
        rig.push(frame("t3", 100));
        assert_eq!(sent(&mut rig, image), 1);
        rig.press("t");
        assert_eq!(sent(&mut rig, image), 0);
        rig.resize(80, 24);
        assert_eq!(sent(&mut rig, image), 5);
    }
}

#[test]
fn under_a_dialog_the_picture_is_blocks_and_it_comes_back_after() {
    for (answers, image) in [(KITTY, KITTY_IMAGE), (SIXEL, SIXEL_IMAGE)] {
        let mut rig = pressing(pressing(watching(80, 24), answers), "x");
        assert_eq!(rig.painted.contains(kitty::CLEAR), image == KITTY_IMAGE);
        assert!(rig.text().contains('▀') && sent(&mut rig, image) == 0);
        let [(col, row), _] = corners(&rig);
        assert!(!rig.terminal.screen().cell(row, col).unwrap().dim());
        rig.press("n");
        assert_eq!(sent(&mut rig, image), 5);
    }
}

#[test]
fn kittys_images_are_deleted_when_they_are_replaced_or_hidden() {
    let mut rig = pressing(watching(80, 24), KITTY);
    sent(&mut rig, KITTY_IMAGE);
    rig.push(frame("t3", 100));
    assert!(rig.painted.contains("\x1b_Ga=d,d=I,i=5,"));
    rig.press("\x021");
    assert!(rig.painted.contains(kitty::CLEAR));
}

#[test]
fn blocks_stay_in_tmux_with_no_cell_size_and_on_request() {
    let in_tmux = format!("\x1bP>|tmux 3.4\x1b\\{SIXEL}");
    for answers in [&in_tmux, "\x1b[?63;4c", "\x1b[6;20;10t\x1b[?4;6c", "\x1b[6;9999;1t\x1b[?63;4c"]
    {
        assert!(pressing(watching(80, 24), answers).text().contains('▀'), "{answers:?}");
    }
    let mut rig = watching(80, 24);
    rig.state.options.graphics = Preference::Blocks;
    assert!(pressing(rig, KITTY).text().contains('▀'));
}
