//! What a person does at a terminal, before it is encoded for a program.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// Characters typed with no modifier but Shift.
    Text(String),
    Key(#[schemars(with = "String")] Key),
    Paste(String),
    Mouse(Mouse),
    Focus(bool),
}

bitflags::bitflags! {
    /// The bits are those of xterm's and kitty's modifier parameter, less one.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[derive(Serialize, Deserialize)]
    #[serde(from = "u8", into = "u8")]
    pub struct Modifiers: u8 {
        const SHIFT = 1;
        const ALT = 2;
        const CTRL = 4;
        const SUPER = 8;
    }
}

impl From<u8> for Modifiers {
    fn from(bits: u8) -> Self {
        Self::from_bits_truncate(bits)
    }
}

impl From<Modifiers> for u8 {
    fn from(modifiers: Modifiers) -> Self {
        modifiers.bits()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyCode {
    Char(char),
    F(u8),
    Enter,
    Tab,
    Backspace,
    Esc,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
    Insert,
    Delete,
}

/// A key press, written as in keymaps and on the wire: `G`, `ctrl+b`, `shift+enter`, `f1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: Modifiers,
}

const MODIFIER_NAMES: [(&str, Modifiers); 4] = [
    ("ctrl", Modifiers::CTRL),
    ("alt", Modifiers::ALT),
    ("super", Modifiers::SUPER),
    ("shift", Modifiers::SHIFT),
];

const KEY_NAMES: [(&str, KeyCode); 15] = [
    ("space", KeyCode::Char(' ')),
    ("enter", KeyCode::Enter),
    ("tab", KeyCode::Tab),
    ("backspace", KeyCode::Backspace),
    ("esc", KeyCode::Esc),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
    ("insert", KeyCode::Insert),
    ("delete", KeyCode::Delete),
];

impl Key {
    /// Gives each press one spelling, whichever way a terminal reported it: a shifted letter is
    /// its capital, except beside Ctrl or Super, where it is the small letter with Shift.
    pub fn new(code: KeyCode, mut modifiers: Modifiers) -> Self {
        let code = match code {
            KeyCode::Char(letter) if letter.is_ascii_alphabetic() => {
                let shifted = letter.is_ascii_uppercase() || modifiers.contains(Modifiers::SHIFT);
                let explicit = modifiers.intersects(Modifiers::CTRL | Modifiers::SUPER);
                modifiers.set(Modifiers::SHIFT, shifted && explicit);
                KeyCode::Char(match shifted && !explicit {
                    true => letter.to_ascii_uppercase(),
                    false => letter.to_ascii_lowercase(),
                })
            }
            other => other,
        };
        Self { code, modifiers }
    }
}

impl From<KeyCode> for Key {
    fn from(code: KeyCode) -> Self {
        Self::new(code, Modifiers::empty())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, modifier) in MODIFIER_NAMES {
            if self.modifiers.contains(modifier) {
                write!(f, "{name}+")?;
            }
        }
        match (KEY_NAMES.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (None, KeyCode::F(number)) => write!(f, "f{number}"),
            (None, KeyCode::Char(character)) => write!(f, "{character}"),
            (None, _) => Err(fmt::Error),
        }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = || {
            let hint = "write it as `a`, `ctrl+b`, `shift+enter` or `f1`";
            Error::bad_request(format!("`{text}` is not a key; {hint}"))
        };
        let (mut rest, mut modifiers) = (text, Modifiers::empty());
        while let Some((word, after)) = rest.split_once('+').filter(|(word, _)| !word.is_empty()) {
            let known = MODIFIER_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
            modifiers |= known.ok_or_else(unknown)?.1;
            rest = after;
        }
        let code = if let Ok(character) = rest.parse::<char>() {
            // People write Ctrl+B and mean no Shift.
            let small = modifiers.intersects(Modifiers::CTRL | Modifiers::SUPER);
            KeyCode::Char(if small { character.to_ascii_lowercase() } else { character })
        } else if let Some(Ok(number @ 1..=24)) = rest.strip_prefix(['f', 'F']).map(str::parse) {
            KeyCode::F(number)
        } else {
            let named = KEY_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(rest));
            named.ok_or_else(unknown)?.1
        };
        Ok(Self::new(code, modifiers))
    }
}

impl TryFrom<String> for Key {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

/// A mouse event at a cell, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mouse {
    pub action: MouseAction,
    pub col: u16,
    pub row: u16,
    #[serde(default)]
    #[schemars(with = "u8")]
    pub modifiers: Modifiers,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MouseAction {
    Press(MouseButton),
    Release(MouseButton),
    Drag(MouseButton),
    Move,
    WheelUp,
    WheelDown,
    WheelLeft,
    WheelRight,
}

words! {
    MouseButton { Left = "left", Middle = "middle", Right = "right" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_key_reads_as_one() {
        for (typed, spelled) in [
            ("Ctrl+B", "ctrl+b"),
            ("shift+g", "G"),
            ("alt+shift+a", "alt+A"),
            ("shift+ctrl+A", "ctrl+shift+a"),
            ("+", "+"),
            ("alt++", "alt++"),
            ("F12", "f12"),
            ("f", "f"),
            ("ctrl+Space", "ctrl+space"),
        ] {
            assert_eq!(typed.parse::<Key>().unwrap().to_string(), spelled);
        }
    }

    #[test]
    fn what_is_no_key_is_refused() {
        for typed in ["", "ctrl+", "hyper+a", "f99", "enterr"] {
            assert!(typed.parse::<Key>().is_err(), "{typed}");
        }
    }
}
