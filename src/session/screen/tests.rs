use rand::prelude::*;

use super::file::{Change, Draft, Loaded, load};
use crate::terminal::{Emulator, Size};

const SIZE: Size = Size { cols: 20, rows: 4 };

/// 600 lines in an image, and then a resize and two more. Gives the file, and what it stands for.
fn sample() -> (Vec<u8>, Emulator) {
    let mut emulator = Emulator::new(SIZE, 1000);
    (0..600).for_each(|line| emulator.feed(format!("\x1b[3{}m{line}\r\n", line % 8).as_bytes()));
    let mut draft = Draft::of(&mut emulator, usize::MAX);
    let resize = Change::Resize(Size { cols: 30, rows: 5 });
    for change in [Change::Output(b"\x1b[6nlater\r\n"), resize, Change::Output(b"last")] {
        change.apply(&mut emulator);
        draft.add(change);
    }
    (draft.seal(), emulator)
}

fn lines(emulator: &mut Emulator) -> Vec<String> {
    emulator.lines_from(0).map(|row| row.text.to_string()).filter(|it| !it.is_empty()).collect()
}

#[test]
fn a_whole_file_gives_the_same_emulator_which_answers_no_old_query() {
    let (bytes, mut original) = sample();
    let Loaded { mut emulator, is_whole, .. } = load(&bytes, SIZE, 1000);
    assert!(is_whole && emulator.take_notices().is_empty());
    assert_eq!(emulator.image(), original.image());
    assert!(emulator.lines_from(0).eq(original.lines_from(0)));
}

#[test]
fn a_damaged_byte_costs_one_entry_and_is_noticed() {
    let (bytes, rng) = (sample().0, &mut StdRng::seed_from_u64(0));
    for _ in 0..100 {
        let (mut damaged, at) = (bytes.clone(), rng.random_range(16..bytes.len()));
        damaged[at] ^= 1 << rng.random_range(0..8);
        let Loaded { mut emulator, is_whole, .. } = load(&damaged, SIZE, 1000);
        assert!(!is_whole && lines(&mut emulator).len() >= 602 - 256, "at {at}");
    }
}

#[test]
fn a_file_that_is_cut_short_gives_its_beginning() {
    let (bytes, mut original) = sample();
    for length in (0..bytes.len()).step_by(151) {
        let mut loaded = load(&bytes[..length], SIZE, 1000);
        assert!(lines(&mut original).starts_with(&lines(&mut loaded.emulator)), "{length} bytes");
    }
}

#[test]
fn a_sequence_whose_end_is_lost_swallows_nothing() {
    let mut draft = Draft::of(&mut Emulator::new(SIZE, 10), 0);
    draft.add(Change::Output(b"before \x1b]2;half a ti"));
    draft.add_gap();
    let Loaded { mut emulator, is_whole, .. } = load(&draft.seal(), SIZE, 10);
    emulator.feed(b"after");
    assert_eq!((is_whole, lines(&mut emulator)), (false, vec!["before after".into()]));
}

#[test]
fn a_later_version_is_not_guessed_at() {
    let mut bytes = sample().0;
    bytes["canopy screen ".len()] = b'2';
    let mut loaded = load(&bytes, SIZE, 1000);
    assert!(!loaded.is_whole && lines(&mut loaded.emulator).is_empty());
}

#[test]
fn an_image_that_makes_the_emulator_panic_is_skipped_and_the_scrollback_kept() {
    let (_, mut original) = sample();
    let mut image = serde_json::to_value(original.image()).unwrap();
    image["charset"] = 9.into();
    let rows = original.scrollback(2).map(|it| it.row()).collect();
    let mut emulator = Emulator::from_image(serde_json::from_value(image).unwrap(), rows, 1000);
    emulator.feed(b"alive");
    assert_eq!(lines(&mut emulator), ["595", "596", "alive"]);
}
