//! Mouse events as the bytes that a program expects.

use std::io::Write;

use alacritty_terminal::term::TermMode;
use canopy_protocol::input::{Modifiers, Mouse, MouseAction, MouseButton};

const RELEASED: u32 = 3;
const MOVING: u32 = 32;
const LINES_PER_NOTCH: usize = 3;

pub fn encode(event: Mouse, mode: TermMode, out: &mut Vec<u8>) {
    let Some(mut code) = code_of(event.action, mode) else {
        return scroll_by_arrows(event.action, mode, out);
    };
    let released = matches!(event.action, MouseAction::Release(_));
    let sgr = mode.contains(TermMode::SGR_MOUSE);
    if released && !sgr {
        code = RELEASED;
    }
    code |= u32::from((event.modifiers - Modifiers::SUPER).bits()) << 2;
    let (column, row) = (u32::from(event.col) + 1, u32::from(event.row) + 1);
    if sgr {
        let _ = write!(out, "\x1b[<{code};{column};{row}{}", if released { 'm' } else { 'M' });
        return;
    }
    let values = [code, column, row].map(|value| value + 32);
    let encoded: Option<Vec<u8>> = if mode.contains(TermMode::UTF8_MOUSE) {
        values.into_iter().map(char::from_u32).collect::<Option<String>>().map(Into::into)
    } else {
        values.into_iter().map(|value| value.try_into().ok()).collect()
    };
    // The old encodings have no way to name a cell that is far out.
    if let Some(encoded) = encoded {
        out.extend(b"\x1b[M".iter().chain(&encoded));
    }
}

/// `None` if the program has not asked for this kind of event.
fn code_of(action: MouseAction, mode: TermMode) -> Option<u32> {
    let number = |button| match button {
        MouseButton::Left => 0,
        MouseButton::Middle => 1,
        MouseButton::Right => 2,
    };
    let (code, wanted_by) = match action {
        MouseAction::Press(button) | MouseAction::Release(button) => {
            (number(button), TermMode::MOUSE_MODE)
        }
        MouseAction::Drag(button) => {
            (MOVING + number(button), TermMode::MOUSE_DRAG | TermMode::MOUSE_MOTION)
        }
        MouseAction::Move => (MOVING + RELEASED, TermMode::MOUSE_MOTION),
        MouseAction::WheelUp => (64, TermMode::MOUSE_MODE),
        MouseAction::WheelDown => (65, TermMode::MOUSE_MODE),
        MouseAction::WheelLeft => (66, TermMode::MOUSE_MODE),
        MouseAction::WheelRight => (67, TermMode::MOUSE_MODE),
    };
    mode.intersects(wanted_by).then_some(code)
}

/// Lets the wheel scroll a pager, which takes no mouse.
fn scroll_by_arrows(action: MouseAction, mode: TermMode, out: &mut Vec<u8>) {
    let arrow = match action {
        _ if !mode.contains(TermMode::ALT_SCREEN | TermMode::ALTERNATE_SCROLL) => return,
        MouseAction::WheelUp => b'A',
        MouseAction::WheelDown => b'B',
        _ => return,
    };
    let introducer = if mode.contains(TermMode::APP_CURSOR) { b'O' } else { b'[' };
    out.extend([0x1b, introducer, arrow].repeat(LINES_PER_NOTCH));
}
