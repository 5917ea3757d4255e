//! Frames with damage, as the daemon and as a client read them.

use crate::frame::{self, Incoming, Request};
use crate::screen::Screen;
use crate::screen::ansi::Pen;
use crate::session::SendKeys;
use crate::{ErrorCode, Event};
use canopy_fuzz::Fuzzer;
use serde_json::{Value, json};

const WORDS: &[&str] =
    &["{", "}", "[", "]", ":", ",", r#""t":"#, r#""req":"#, "null", r"\ud800", "ctrl+", "+", "f"];

/// With `t` first, as the daemon writes it.
fn damaged(fuzzer: &mut Fuzzer, name: &str, mut fields: Value) -> String {
    fuzzer.damage_json(&mut fields, WORDS);
    let text = format!(r#"{{"t":"{name}",{}"#, &fields.to_string()[1..]);
    if fuzzer.one_in(3) { fuzzer.damage_text(&text, WORDS) } else { text }
}

#[test]
fn a_request_is_refused_as_bad_or_reads_the_same_when_written_again() {
    let mut decoded = 0;
    canopy_fuzz::run(5000, |fuzzer| {
        let inputs = json!([{"key": "ctrl+shift+f5"}, {"paste": "a"}]);
        let text = damaged(fuzzer, "keys", json!({"req": "1", "id": "a", "inputs": inputs}));
        let (req, request) = Request::parse(&text);
        match request.and_then(Request::decode::<SendKeys>) {
            Ok(keys) => {
                let again = frame::encode("keys", req.as_deref(), frame::fields_of(&keys).unwrap());
                let (same_req, request) = Request::parse(&again);
                assert_eq!((same_req, request.unwrap().decode().unwrap()), (req, keys), "{text}");
                decoded += 1;
            }
            Err(error) => assert_eq!(error.code, ErrorCode::BadRequest, "{text}"),
        }
    });
    assert!(decoded > 0);
}

#[test]
fn no_row_from_a_daemon_can_send_controls_to_the_terminal() {
    let style = json!({"fg": 9, "bg": [1, 2, 3], "attrs": 5});
    let runs = json!([{"len": 1, "style": style, "link": 1}, {"len": 3, "wide": true}]);
    let row = json!({"text": "a模b", "runs": runs, "links": ["a:b"]});
    let mut state = json!(Screen::default().state);
    state["rows"] = 2.into();
    let update = json!({"state": state, "scrolled": 1, "changed": [[0, row]]});
    let ours = regex::Regex::new(r"\x1b\[[0-9;:]*m|\x1b\]8;;\P{Cc}*\x1b\\").unwrap();
    let mut painted = 0;
    canopy_fuzz::run(3000, |fuzzer| {
        let text = damaged(fuzzer, "rows", json!({"id": "a", "update": update}));
        if let Ok(Incoming::Event(Event::Rows { update, .. })) = Incoming::parse(&text) {
            let (mut screen, mut out) = (Screen::default(), String::new());
            screen.apply(update);
            screen.rows.iter().take(20).for_each(|row| Pen::default().write_row(&mut out, row));
            assert!(!ours.replace_all(&out, "").contains(char::is_control), "{text}");
            painted += out.len();
        }
    });
    assert!(painted > 0);
}
