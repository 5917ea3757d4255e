use super::passages::{self, Passage};
use super::words::{MARK_END, MARK_START, indexed, marks_in};

#[test]
fn passages_follow_headings_but_not_those_in_code() {
    let text = "intro\n\n# One\n```sh\n# comment\n```\n## Two\nbody\n\nThree\n=====\nend\n";
    let cut = passages::of_markdown(text);
    let outline = Vec::from_iter(cut.iter().map(|it| (it.line, it.heading.as_str())));
    assert_eq!(outline, [(1, ""), (3, "One"), (7, "One › Two"), (10, "Three")]);
}

#[test]
fn any_text_is_covered_by_overlapping_passages_that_know_their_lines() {
    for (gap, every) in [("\n", 7), ("\n\n\n", 30), (" ", 1), ("", 1)] {
        let word = |number: usize| {
            format!("語{number}é{}", if number.is_multiple_of(every) { gap } else { "," })
        };
        let text = String::from_iter((0..2000).map(word));
        let mut covered = 0;
        for Passage { line, text: part, .. } in passages::of_plain_text(&text, None) {
            let start = text.find(&part).unwrap();
            assert!(part.len() <= 1200 && (start < covered || start == 0), "{gap:?} at {start}");
            assert_eq!(line, text[..start].matches('\n').count() + 1);
            covered = start + part.len();
        }
        assert_eq!(covered, text.trim_end().len());
    }
}

#[test]
fn a_match_is_marked_in_the_text_as_it_was_written() {
    let text = "用Rust写 the oﬃce, ＡＰＩ";
    for (found, written) in [("Rust", "Rust"), ("写", "写"), ("office", "oﬃce"), ("API", "ＡＰＩ")]
    {
        let marked = indexed(text).replace(found, &format!("{MARK_START}{found}{MARK_END}"));
        let [mark] = &marks_in(text, &marked)[..] else { panic!("{marked:?}") };
        assert_eq!(&text[mark.clone()], written);
    }
}
