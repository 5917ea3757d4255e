//! Keys and pastes as the bytes that a program expects.

use std::io::Write;

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::KeyboardModes;
use canopy_protocol::input::{Key, KeyCode, Modifiers};

use super::keyboard::Protocol;

const ESC: u8 = 0x1b;

pub fn encode_text(text: &str, protocol: Protocol, out: &mut Vec<u8>) {
    if !protocol.kitty.contains(KeyboardModes::REPORT_ALL_KEYS_AS_ESC) {
        return out.extend(text.as_bytes());
    }
    text.chars().for_each(|typed| encode_kitty(typed, Modifiers::empty(), protocol.kitty, out));
}

pub fn encode_paste(text: &str, mode: TermMode, out: &mut Vec<u8>) {
    if mode.contains(TermMode::BRACKETED_PASTE) {
        // An ESC or CSI in the text could end the paste early and have the rest run as keys.
        out.extend(b"\x1b[200~");
        text.split(['\x1b', '\u{9b}']).for_each(|part| out.extend(part.as_bytes()));
        out.extend(b"\x1b[201~");
    } else {
        out.extend(text.as_bytes());
    }
}

pub fn encode_key(key: Key, mode: TermMode, protocol: Protocol, out: &mut Vec<u8>) {
    let Key { code, modifiers } = key;
    let kitty = protocol
        .kitty
        .intersects(KeyboardModes::DISAMBIGUATE_ESC_CODES | KeyboardModes::REPORT_ALL_KEYS_AS_ESC);
    let character = match code {
        KeyCode::Char(character) => character,
        KeyCode::Enter => '\r',
        KeyCode::Tab => '\t',
        KeyCode::Backspace => '\x7f',
        KeyCode::Esc => '\x1b',
        _ => return encode_functional(key, mode.contains(TermMode::APP_CURSOR), kitty, out),
    };
    let types_text = !character.is_control() && (modifiers - Modifiers::SHIFT).is_empty();
    let is_plain = types_text || (modifiers.is_empty() && code != KeyCode::Esc);
    if kitty && (!is_plain || protocol.kitty.contains(KeyboardModes::REPORT_ALL_KEYS_AS_ESC)) {
        encode_kitty(character, modifiers, protocol.kitty, out);
    } else if !types_text && is_modified_other_key(character, modifiers, protocol.modify_other_keys)
    {
        let modifiers = modifiers | implied_shift(character);
        let shifted = modifiers.contains(Modifiers::SHIFT);
        let code = if shifted { character.to_ascii_uppercase() } else { character };
        let _ = write!(out, "\x1b[27;{};{}~", modifiers.bits() + 1, u32::from(code));
    } else if modifiers.contains(Modifiers::SUPER) {
        // It has no legacy form, and must not type the bare key.
        encode_kitty(character, modifiers, protocol.kitty, out);
    } else {
        encode_legacy(character, modifiers, out);
    }
}

fn implied_shift(character: char) -> Modifiers {
    if character.is_ascii_uppercase() { Modifiers::SHIFT } else { Modifiers::empty() }
}

fn is_modified_other_key(character: char, modifiers: Modifiers, level: u8) -> bool {
    let well_known = match modifiers - Modifiers::ALT {
        Modifiers::CTRL => control_byte(character).is_some(),
        Modifiers::SHIFT => character == '\t',
        others => others.is_empty(),
    };
    let is_back_tab = character == '\t' && modifiers == Modifiers::SHIFT;
    match level {
        0 => false,
        1 => !well_known,
        _ => !modifiers.is_empty() && !is_back_tab,
    }
}

fn encode_kitty(character: char, modifiers: Modifiers, flags: KeyboardModes, out: &mut Vec<u8>) {
    let base = only(character.to_lowercase()).unwrap_or(character);
    let modifiers = if base == character { modifiers } else { modifiers | Modifiers::SHIFT };
    let _ = write!(out, "\x1b[{}", u32::from(base));
    if let Some(shifted) = only(base.to_uppercase()).filter(|shifted| *shifted != base)
        && modifiers.contains(Modifiers::SHIFT)
        && flags.contains(KeyboardModes::REPORT_ALTERNATE_KEYS)
    {
        let _ = write!(out, ":{}", u32::from(shifted));
    }
    let types_text = !character.is_control() && (modifiers - Modifiers::SHIFT).is_empty();
    let _ = if types_text && flags.contains(KeyboardModes::REPORT_ASSOCIATED_TEXT) {
        write!(out, ";{};{}u", modifiers.bits() + 1, u32::from(character))
    } else if modifiers.is_empty() {
        write!(out, "u")
    } else {
        write!(out, ";{}u", modifiers.bits() + 1)
    };
}

/// A few letters become two in the other case, and no key is named by two.
fn only(mut letters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    letters.next().filter(|_| letters.len() == 0)
}

fn encode_legacy(character: char, modifiers: Modifiers, out: &mut Vec<u8>) {
    if modifiers.contains(Modifiers::ALT) {
        out.push(ESC);
    }
    match control_byte(character).filter(|_| modifiers.contains(Modifiers::CTRL)) {
        Some(byte) => out.push(byte),
        None if character == '\t' && modifiers.contains(Modifiers::SHIFT) => out.extend(b"\x1b[Z"),
        None => out.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

fn control_byte(character: char) -> Option<u8> {
    match character {
        'a'..='z' | '@'..='_' => Some(character as u8 & 0x1f),
        ' ' | '2' => Some(0),
        '3'..='7' => Some(character as u8 - b'3' + ESC),
        '~' => Some(0x1e),
        '/' | '-' => Some(0x1f),
        '8' | '?' => Some(0x7f),
        '\x7f' => Some(0x08),
        _ => None,
    }
}

fn encode_functional(key: Key, application_cursor: bool, kitty: bool, out: &mut Vec<u8>) {
    const NUMBERED: [u32; 8] = [15, 17, 18, 19, 20, 21, 23, 24];
    let (number, last) = match key.code {
        KeyCode::Up => (1, 'A'),
        KeyCode::Down => (1, 'B'),
        KeyCode::Right => (1, 'C'),
        KeyCode::Left => (1, 'D'),
        KeyCode::End => (1, 'F'),
        KeyCode::Home => (1, 'H'),
        KeyCode::Insert => (2, '~'),
        KeyCode::Delete => (3, '~'),
        KeyCode::PageUp => (5, '~'),
        KeyCode::PageDown => (6, '~'),
        // `CSI R` would read as a cursor report.
        KeyCode::F(3) if kitty => (13, '~'),
        KeyCode::F(n @ 1..=4) => (1, char::from(b'P' + n - 1)),
        KeyCode::F(n @ 5..=12) => (NUMBERED[usize::from(n - 5)], '~'),
        KeyCode::F(n @ 13..) if kitty => (57363 + u32::from(n), 'u'),
        KeyCode::F(n @ 13..) => {
            let shifted = Key::new(KeyCode::F(n - 12), key.modifiers | Modifiers::SHIFT);
            return encode_functional(shifted, application_cursor, kitty, out);
        }
        _ => return,
    };
    let single_shift = !kitty && (application_cursor || matches!(key.code, KeyCode::F(_)));
    let _ = match (number, key.modifiers.bits()) {
        (1, 0) if single_shift => write!(out, "\x1bO{last}"),
        (1, 0) => write!(out, "\x1b[{last}"),
        (_, 0) => write!(out, "\x1b[{number}{last}"),
        (_, bits) => write!(out, "\x1b[{number};{}{last}", bits + 1),
    };
}
