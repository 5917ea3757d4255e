//! The modes that decide what keys, pastes and the mouse send, and which screen shows.

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{
    Handler, KeyboardModes, KeyboardModesApplyBehavior, NamedMode, NamedPrivateMode as Private,
};
use serde::{Deserialize, Serialize};

use super::display::Display;

/// A saved mode is the bit of its place here, so new ones go at the end.
const PRIVATE: [(TermMode, Private); 12] = [
    (TermMode::ALT_SCREEN, Private::SwapScreenAndSetRestoreCursor),
    (TermMode::APP_CURSOR, Private::CursorKeys),
    (TermMode::MOUSE_REPORT_CLICK, Private::ReportMouseClicks),
    (TermMode::MOUSE_DRAG, Private::ReportCellMouseMotion),
    (TermMode::MOUSE_MOTION, Private::ReportAllMouseMotion),
    (TermMode::FOCUS_IN_OUT, Private::ReportFocusInOut),
    (TermMode::UTF8_MOUSE, Private::Utf8Mouse),
    (TermMode::SGR_MOUSE, Private::SgrMouse),
    (TermMode::BRACKETED_PASTE, Private::BracketedPaste),
    (TermMode::ALTERNATE_SCROLL, Private::AlternateScroll),
    (TermMode::LINE_WRAP, Private::LineWrap),
    (TermMode::ORIGIN, Private::Origin),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Modes {
    private: u32,
    inserts: bool,
    new_line: bool,
    keypad: bool,
    kitty: u8,
    modify_other_keys: u8,
}

impl Modes {
    pub(super) fn on_primary_screen(self) -> Self {
        Self { private: self.private & !1, ..self }
    }
}

impl Display {
    pub fn modes(&self) -> Modes {
        let keyboard = self.keyboard.protocol(self.is_alternate());
        let bits = PRIVATE.iter().enumerate().map(|(bit, it)| u32::from(self.has(it.0)) << bit);
        Modes {
            private: bits.sum(),
            inserts: self.has(TermMode::INSERT),
            new_line: self.has(TermMode::LINE_FEED_NEW_LINE),
            keypad: self.has(TermMode::APP_KEYPAD),
            kitty: keyboard.kitty.bits(),
            modify_other_keys: keyboard.modify_other_keys,
        }
    }

    /// Changes only those that differ, as a program would.
    pub fn set_modes(&mut self, wanted: Modes) {
        for (bit, (flag, mode)) in PRIVATE.into_iter().enumerate() {
            match (self.has(flag), wanted.private >> bit & 1 == 1) {
                (false, true) => self.set_private_mode(mode.into()),
                (true, false) => self.unset_private_mode(mode.into()),
                _ => {}
            }
        }
        let public =
            [(NamedMode::Insert, wanted.inserts), (NamedMode::LineFeedNewLine, wanted.new_line)];
        for (mode, is_on) in public {
            if is_on { self.set_mode(mode.into()) } else { self.unset_mode(mode.into()) }
        }
        match wanted.keypad {
            true => self.set_keypad_application_mode(),
            false => self.unset_keypad_application_mode(),
        }
        if self.modes().kitty != wanted.kitty {
            let flags = KeyboardModes::from_bits_truncate(wanted.kitty);
            self.set_keyboard_mode(flags, KeyboardModesApplyBehavior::Replace);
        }
        self.keyboard.modify_other_keys = wanted.modify_other_keys;
    }
}
