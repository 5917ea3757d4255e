//! Keys as agents name them, and as the browser wants them.

use std::str::FromStr;

use canopy_protocol::Error;
use serde_json::{Value, json};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// A key's name, another that people use for it, and its Windows code.
const NAMED: [(&str, &str, u32); 15] = [
    ("Enter", "return", 13),
    ("Tab", "tab", 9),
    ("Escape", "esc", 27),
    ("Backspace", "backspace", 8),
    ("Delete", "del", 46),
    ("Insert", "ins", 45),
    ("Space", " ", 32),
    ("ArrowLeft", "left", 37),
    ("ArrowUp", "up", 38),
    ("ArrowRight", "right", 39),
    ("ArrowDown", "down", 40),
    ("PageUp", "pgup", 33),
    ("PageDown", "pgdn", 34),
    ("Home", "home", 36),
    ("End", "end", 35),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    written: String,
    key: String,
    code: String,
    number: u32,
    modifiers: u8,
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self, Error> {
        let unknown = || {
            Error::bad_request(format!(
                "`{written:.40}` is no key; name one such as Enter, ArrowDown, a or Control+a, or \
                 use fill for text"
            ))
        };
        let last = written.char_indices().rev().skip(1).find(|(_, letter)| *letter == '+');
        let (held, name) = written.split_at(last.map_or(0, |(at, _)| at + 1));
        let modifiers = held.split_terminator('+').try_fold(0, |all, word| {
            Ok(all
                | match word.trim().to_lowercase().as_str() {
                    "alt" | "option" => ALT,
                    "control" | "ctrl" => CONTROL,
                    "meta" | "cmd" | "command" => META,
                    "shift" => SHIFT,
                    _ => return Err(unknown()),
                })
        })?;
        let name = if name == " " { name } else { name.trim() };
        let named =
            NAMED.iter().find(|(a, b, _)| [a, b].iter().any(|it| it.eq_ignore_ascii_case(name)));
        let function = name.strip_prefix(['F', 'f']).and_then(|number| number.parse::<u32>().ok());
        let (key, code, number) = match (named, function, name.parse::<char>()) {
            (Some(("Space", _, number)), ..) => (" ".into(), "Space".into(), *number),
            (Some((name, _, number)), ..) => ((*name).into(), (*name).into(), *number),
            (_, Some(n @ 1..=12), _) => (format!("F{n}"), format!("F{n}"), 111 + n),
            (.., Ok(letter)) if letter.is_ascii_alphanumeric() => {
                let upper = letter.to_ascii_uppercase();
                let code =
                    format!("{}{upper}", if letter.is_ascii_digit() { "Digit" } else { "Key" });
                let shown = match modifiers {
                    0 => letter,
                    _ if modifiers & SHIFT != 0 => upper,
                    _ => letter.to_ascii_lowercase(),
                };
                (shown.into(), code, upper.into())
            }
            (.., Ok(letter)) if !letter.is_control() => (letter.into(), String::new(), 0),
            _ => return Err(unknown()),
        };
        Ok(Self { written: written.into(), key, code, number, modifiers })
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.written)
    }
}

impl Key {
    /// The parameters of `Input.dispatchKeyEvent`, for going down and up.
    pub fn events(&self) -> [Value; 2] {
        let Self { key, code, number, modifiers, .. } = self;
        let up = json!({
            "type": "keyUp", "key": key, "code": code,
            "windowsVirtualKeyCode": number, "modifiers": modifiers,
        });
        let mut down = up.clone();
        let text = match key.as_str() {
            _ if modifiers & !SHIFT != 0 => "",
            "Enter" => "\r",
            key if key.chars().count() == 1 => key,
            _ => "",
        };
        down["type"] = if text.is_empty() { "rawKeyDown" } else { "keyDown" }.into();
        down["text"] = text.into();
        // On macOS, the browser leaves this to the system's menu.
        if key == "a" && matches!(*modifiers, CONTROL | META) {
            down["commands"] = json!(["selectAll"]);
        }
        [down, up]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_as_agents_write_them() {
        for (written, key, modifiers, text) in [
            ("return", "Enter", 0, "\r"),
            ("Ctrl+A", "a", CONTROL, ""),
            ("shift + tab", "Tab", SHIFT, ""),
            ("Shift+a", "A", SHIFT, "A"),
            ("+", "+", 0, "+"),
            ("Control++", "+", CONTROL, ""),
            ("space", " ", 0, " "),
            ("é", "é", 0, "é"),
            ("f5", "F5", 0, ""),
        ] {
            let [down, _] = written.parse::<Key>().unwrap().events();
            assert_eq!(
                json!([down["key"], down["modifiers"], down["text"]]),
                json!([key, modifiers, text])
            );
        }
        for written in ["", "hello", "Hyper+a", "F13", "Control+", "\u{1b}"] {
            assert!(written.parse::<Key>().is_err(), "{written}");
        }
    }
}
