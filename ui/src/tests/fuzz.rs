//! Any bytes that a terminal could send.

use canopy_protocol::input::{Input, KeyCode};

use super::input::cases;
use crate::input::Parser;

const WORDS: &str =
    "\x1b|\x1b[|\x1bO|\x1b]|\x1b[200~|\x1b[201~|\x1b[<|;|:|~|u|M|57399|57376|rgb:|/";

#[test]
fn whatever_is_read_reaches_the_daemon_unchanged_and_keys_work_after_a_pause() {
    let (words, samples) = (Vec::from_iter(WORDS.split('|')), cases());
    canopy_fuzz::run(3000, |fuzzer| {
        let damaged = |_| {
            let (sample, _) = fuzzer.pick(&samples);
            fuzzer.damage(sample, &words)
        };
        let bytes: Vec<_> = (0..6).flat_map(damaged).collect();
        let (mut parser, mut inputs) = (Parser::default(), Vec::new());
        for piece in fuzzer.split(&bytes) {
            inputs.extend(parser.feed(piece).inputs);
            if fuzzer.one_in(8) {
                inputs.extend(parser.expire().inputs);
            }
        }
        if parser.patience().is_some() {
            inputs.extend(parser.expire().inputs);
        }
        let typed = bytes.escape_ascii();
        // One that the daemon cannot read would cost all the keys of its frame.
        let sent = serde_json::to_string(&inputs).unwrap();
        assert_eq!(serde_json::from_str::<Vec<Input>>(&sent).unwrap(), inputs, "{typed}");
        assert_eq!(parser.feed(b"a").inputs, [Input::Key(KeyCode::Char('a').into())], "{typed}");
    });
}

#[test]
fn a_sequence_that_is_too_long_is_not_taken_for_another_key() {
    let read = |zeros| Parser::default().feed(format!("\x1b[{:0>zeros$}u", 1300).as_bytes()).inputs;
    for zeros in 0..80 {
        assert_eq!(read(zeros), if zeros < 64 { read(0) } else { Vec::new() }, "{zeros}");
    }
}
