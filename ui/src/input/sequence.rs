//! What each whole sequence means. One that is no key, click or focus change means nothing.

use canopy_protocol::input::{Input, Key, KeyCode, Modifiers, Mouse, MouseAction, MouseButton};

pub fn ascii(byte: u8) -> Key {
    let control = |character: u8| Key::new(KeyCode::Char(character.into()), Modifiers::CTRL);
    match byte {
        b'\r' => KeyCode::Enter.into(),
        b'\t' => KeyCode::Tab.into(),
        0x7f => KeyCode::Backspace.into(),
        0 => control(b' '),
        1..=26 => control(b'a' + byte - 1),
        27..=31 => control(byte + 0x40),
        _ => KeyCode::Char(byte.into()).into(),
    }
}

/// Numbers parted by `;`, each perhaps with more after a `:`.
struct Parameters<'a>(&'a str);

impl Parameters<'_> {
    fn get(&self, index: usize, part: usize) -> Option<u32> {
        self.0.split(';').nth(index)?.split(':').nth(part)?.parse().ok()
    }

    /// The locks do not count. No key of Canopy's has Hyper or Meta, and without them it is another.
    fn modifiers(&self, index: usize) -> Option<Modifiers> {
        const HYPER_OR_META: u32 = 0b11_0000;
        let bits = self.get(index, 0).unwrap_or(1).saturating_sub(1);
        (bits & HYPER_OR_META == 0).then(|| Modifiers::from(bits as u8))
    }
}

pub fn csi(parameters: &[u8], last: u8) -> Option<Input> {
    const RELEASE: u32 = 3;
    let text = str::from_utf8(parameters).ok()?;
    if let (Some(report), b'M' | b'm') = (text.strip_prefix('<'), last) {
        let numbers = Parameters(report);
        return mouse(numbers.get(0, 0)?, numbers.get(1, 0)?, numbers.get(2, 0)?, last == b'm');
    }
    let numbers = Parameters(text);
    if !parameters.iter().all(|byte| (b'0'..=b';').contains(byte))
        || numbers.get(1, 1) == Some(RELEASE)
    {
        return None;
    }
    let modifiers = numbers.modifiers(1)?;
    let key = match (last, numbers.get(0, 0)) {
        (b'I' | b'O', None) => return Some(Input::Focus(last == b'I')),
        (b'Z', _) => Key::new(KeyCode::Tab, modifiers | Modifiers::SHIFT),
        (b'u', Some(code)) => kitty(code, &numbers, modifiers)?,
        (b'~', Some(27)) => shifted(code_point(numbers.get(2, 0)?)?, modifiers),
        (b'~', Some(number)) => Key::new(numbered(number)?, modifiers),
        (_, None | Some(1)) => Key::new(lettered(last)?, modifiers),
        _ => return None,
    };
    Some(Input::Key(key))
}

pub fn ss3(parameters: &[u8], last: u8) -> Option<Input> {
    let numbers = Parameters(str::from_utf8(parameters).ok()?);
    let code = match last {
        b'M' => KeyCode::Enter,
        b'j'..=b'y' => KeyCode::Char((last - 0x40).into()),
        _ => lettered(last)?,
    };
    Some(Input::Key(Key::new(code, numbers.modifiers(usize::from(parameters.contains(&b';')))?)))
}

fn kitty(code: u32, numbers: &Parameters, modifiers: Modifiers) -> Option<Key> {
    let is_chord = !(modifiers - Modifiers::SHIFT).is_empty();
    Some(match (numbers.get(0, 1), numbers.get(0, 2)) {
        // On a Cyrillic layout, the prefix is still the key where B lies.
        (_, Some(latin)) if is_chord && code > 0x7f => Key::new(code_point(latin)?, modifiers),
        (Some(upper), _) => shifted(code_point(upper)?, modifiers),
        _ if modifiers == Modifiers::SHIFT => shifted(code_point(code)?, modifiers),
        _ => Key::new(code_point(code)?, modifiers),
    })
}

/// A key whose character already shows the Shift, as `%` does.
fn shifted(code: KeyCode, modifiers: Modifiers) -> Key {
    match code {
        KeyCode::Char(symbol) if symbol != ' ' && !symbol.is_ascii_alphabetic() => {
            Key::new(code, modifiers - Modifiers::SHIFT)
        }
        _ => Key::new(code, modifiers),
    }
}

fn code_point(code: u32) -> Option<KeyCode> {
    use KeyCode::*;
    const KEYPAD_MOVES: [KeyCode; 10] =
        [Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete];
    Some(match code {
        9 => Tab,
        13 | 57414 => Enter,
        27 => Esc,
        8 | 127 => Backspace,
        57376..=57387 => F((code - 57376 + 13) as u8),
        57399..=57416 => Char(b"0123456789./*-+\r=,"[code as usize - 57399].into()),
        57417..=57426 => KEYPAD_MOVES[code as usize - 57417],
        // Kitty's lock, media and modifier keys, and the rest of the range that it keeps for keys.
        57344..=63743 => return None,
        _ => Char(char::from_u32(code).filter(|c| !c.is_control())?),
    })
}

fn numbered(number: u32) -> Option<KeyCode> {
    const FUNCTION_KEYS: [u32; 20] =
        [11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34];
    Some(match number {
        1 | 7 => KeyCode::Home,
        2 => KeyCode::Insert,
        3 => KeyCode::Delete,
        4 | 8 => KeyCode::End,
        5 => KeyCode::PageUp,
        6 => KeyCode::PageDown,
        _ => KeyCode::F(1 + FUNCTION_KEYS.iter().position(|&known| known == number)? as u8),
    })
}

fn lettered(letter: u8) -> Option<KeyCode> {
    Some(match letter {
        b'A' => KeyCode::Up,
        b'B' => KeyCode::Down,
        b'C' => KeyCode::Right,
        b'D' => KeyCode::Left,
        b'F' => KeyCode::End,
        b'H' => KeyCode::Home,
        b'P'..=b'S' => KeyCode::F(1 + letter - b'P'),
        _ => return None,
    })
}

pub fn old_mouse(button: u8, col: u8, row: u8) -> Option<Input> {
    let [button, col, row] = [button, col, row].map(|byte| u32::from(byte.saturating_sub(32)));
    // This form does not say which button was released.
    let released = button & 0b110_0011 == 3;
    mouse(if released { button & !3 } else { button }, col, row, released)
}

fn mouse(code: u32, col: u32, row: u32, released: bool) -> Option<Input> {
    use MouseAction::*;
    let low = (code & 3) as usize;
    let button = [MouseButton::Left, MouseButton::Middle, MouseButton::Right].get(low).copied();
    let action = match code >> 5 {
        0 if released => Release(button?),
        0 => Press(button?),
        1 => button.map_or(Move, Drag),
        2 => [WheelUp, WheelDown, WheelLeft, WheelRight][low],
        _ => return None,
    };
    let cell = |number: u32| u16::try_from(number.saturating_sub(1)).ok();
    let modifiers = Modifiers::from((code >> 2 & 7) as u8);
    Some(Input::Mouse(Mouse { action, col: cell(col)?, row: cell(row)?, modifiers }))
}
