//! What the parser calls. Most goes on to `Term`; the rest is what it lacks, hides or gets wrong.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, Hyperlink, KeyboardModes,
    KeyboardModesApplyBehavior, LineClearMode, Mode, ModifyOtherKeys, NamedPrivateMode,
    PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};

use super::Notice;
use super::display::Display;

const LONGEST_TITLE: usize = 256;
const MOST_TITLES: usize = 16;
const LONGEST_LINK: usize = 4096;

/// Passes calls on to `Term`, after any pending text, and notes which rows they may change.
macro_rules! forward {
    ($touch:expr; $($name:ident($($argument:ident: $type:ty),*);)+) => {$(
        #[inline]
        fn $name(&mut self, $($argument: $type),*) {
            self.print_pending();
            Handler::$name(&mut self.term, $($argument),*);
            $touch(self);
        }
    )+};
}

impl Handler for Display {
    forward! { |_| {};
        terminal_attribute(attribute: Attr);
        carriage_return();
        backspace();
        bell();
        goto(line: i32, column: usize);
        goto_line(line: i32);
        move_forward(count: usize);
        move_backward(count: usize);
        move_forward_tabs(count: u16);
        move_backward_tabs(count: u16);
        save_cursor_position();
        restore_cursor_position();
        set_horizontal_tabstop();
        clear_tabs(mode: TabulationClearMode);
        set_cursor_style(style: Option<CursorStyle>);
        set_cursor_shape(shape: CursorShape);
        set_mode(mode: Mode);
        unset_mode(mode: Mode);
        report_mode(mode: Mode);
        report_private_mode(mode: PrivateMode);
        set_keypad_application_mode();
        unset_keypad_application_mode();
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        set_color(index: usize, color: Rgb);
        reset_color(index: usize);
        clipboard_store(clipboard: u8, base64: &[u8]);
        text_area_size_chars();
    }

    forward! { Display::touch_cursor_line;
        insert_blank(count: usize);
        erase_chars(count: usize);
        clear_line(mode: LineClearMode);
    }

    forward! { Display::touch_all;
        scroll_down(count: usize);
        insert_blank_lines(count: usize);
        delete_lines(count: usize);
        reverse_index();
        decaln();
    }

    #[inline]
    fn input(&mut self, character: char) {
        self.print(character);
    }

    fn linefeed(&mut self) {
        self.print_pending();
        self.index();
        if self.has(TermMode::LINE_FEED_NEW_LINE) {
            self.term.carriage_return();
        }
    }

    fn newline(&mut self) {
        self.linefeed();
    }

    fn scroll_up(&mut self, count: usize) {
        self.print_pending();
        self.scroll(count);
    }

    fn put_tab(&mut self, count: u16) {
        self.print_pending();
        // At the right edge a tab goes nowhere, where `Term` would wrap.
        if !self.term.grid().cursor.input_needs_wrap {
            self.term.put_tab(count);
        }
    }

    // `Term` lets relative moves cross the margins, and in origin mode adds the origin twice.
    fn move_up(&mut self, count: usize) {
        self.print_pending();
        let line = self.cursor_line();
        let top = if line >= self.region.start { self.region.start } else { 0 };
        self.place_on((line - count as i32).max(top));
    }

    fn move_down(&mut self, count: usize) {
        self.print_pending();
        let line = self.cursor_line();
        let end = if line < self.region.end { self.region.end } else { self.size().rows.into() };
        self.place_on((line + count as i32).min(end - 1));
    }

    fn move_up_and_cr(&mut self, count: usize) {
        self.move_up(count);
        self.term.carriage_return();
    }

    fn move_down_and_cr(&mut self, count: usize) {
        self.move_down(count);
        self.term.carriage_return();
    }

    fn goto_col(&mut self, column: usize) {
        self.print_pending();
        self.term.goto(self.cursor_line() - self.origin(), column);
    }

    fn delete_chars(&mut self, count: usize) {
        self.print_pending();
        self.touch_cursor_line();
        // Given more than are left, `Term` erases to the left of the cursor too.
        let left = self.term.columns() - self.term.grid().cursor.point.column.0;
        self.term.delete_chars(count.min(left));
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        self.print_pending();
        self.touch_all();
        match mode {
            ClearMode::Saved => self.history.clear(),
            ClearMode::All => {
                self.remember(self.used_lines());
                self.term.grid_mut().reset_region(..);
            }
            ClearMode::Above => {
                // From the second row, `Term` leaves the first alone.
                let line = Line(self.cursor_line());
                self.term.grid_mut().reset_region(..line);
                self.term.clear_screen(mode);
            }
            ClearMode::Below => self.term.clear_screen(mode),
        }
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        self.print_pending();
        let lines = self.term.screen_lines();
        let bottom = bottom.unwrap_or(lines).min(lines);
        if top < bottom {
            self.region = top as i32 - 1..bottom as i32;
            self.term.set_scrolling_region(top, Some(bottom));
        }
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        self.print_pending();
        let (mode, was_alternate) = (self.before_mode_change(mode), self.is_alternate());
        self.term.set_private_mode(mode);
        if self.is_alternate() != was_alternate {
            // `Term` would keep the cursor that the last program saved there.
            self.term.grid_mut().saved_cursor = Default::default();
        }
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        self.print_pending();
        let mode = self.before_mode_change(mode);
        self.term.unset_private_mode(mode);
        if !self.is_alternate() {
            self.keyboard.leave_alternate();
        }
    }

    fn reset_state(&mut self) {
        self.print_pending();
        self.remember(self.used_lines());
        self.term.reset_state();
        (self.keyboard, self.charset, self.titles) = Default::default();
        self.follow_size();
    }

    fn set_active_charset(&mut self, index: CharsetIndex) {
        self.print_pending();
        self.charset = index;
        self.term.set_active_charset(index);
    }

    fn set_title(&mut self, title: Option<String>) {
        let clean = |title: String| {
            title.chars().filter(|character| !character.is_control()).take(LONGEST_TITLE).collect()
        };
        self.title = title.map(clean).filter(|title: &String| !title.is_empty());
        self.notices.push(Notice::Title(self.title.clone()));
    }

    fn push_title(&mut self) {
        if self.titles.len() == MOST_TITLES {
            self.titles.remove(0);
        }
        self.titles.push(self.title.clone());
    }

    fn pop_title(&mut self) {
        if let Some(title) = self.titles.pop() {
            self.set_title(title);
        }
    }

    fn set_hyperlink(&mut self, link: Option<Hyperlink>) {
        self.print_pending();
        // Rows carry no ids, and `Term` would make one up for each link.
        let link = link.filter(|link| link.uri.len() <= LONGEST_LINK);
        self.term.set_hyperlink(link.map(|link| Hyperlink { id: Some(String::new()), ..link }));
    }

    fn identify_terminal(&mut self, intermediate: Option<char>) {
        match intermediate {
            // A VT220 with colour and a clipboard.
            None => self.reply("\x1b[?62;22;52c".into()),
            Some('>') => self.reply("\x1b[>1;10;0c".into()),
            Some(_) => {}
        }
    }

    fn device_status(&mut self, query: usize) {
        self.print_pending();
        if query != 6 {
            return self.term.device_status(query);
        }
        let Column(column) = self.term.grid().cursor.point.column;
        self.reply(format!("\x1b[{};{}R", self.cursor_line() - self.origin() + 1, column + 1));
    }

    fn dynamic_color_sequence(&mut self, prefix: String, index: usize, terminator: &str) {
        let Rgb { r, g, b } = self.color(index);
        let value = format!("rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}");
        self.reply(format!("\x1b]{prefix};{value}{terminator}"));
    }

    fn push_keyboard_mode(&mut self, flags: KeyboardModes) {
        self.keyboard.push(self.is_alternate(), flags);
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        self.keyboard.pop(self.is_alternate(), count);
    }

    fn set_keyboard_mode(&mut self, flags: KeyboardModes, how: KeyboardModesApplyBehavior) {
        self.keyboard.set(self.is_alternate(), flags, how);
    }

    fn report_keyboard_mode(&mut self) {
        // A program learns from this answer that no release of a key will come.
        let asked = self.keyboard.protocol(self.is_alternate()).kitty;
        self.reply(format!("\x1b[?{}u", (asked - KeyboardModes::REPORT_EVENT_TYPES).bits()));
    }

    fn set_modify_other_keys(&mut self, mode: ModifyOtherKeys) {
        self.keyboard.modify_other_keys = match mode {
            ModifyOtherKeys::Reset => 0,
            ModifyOtherKeys::EnableExceptWellDefined => 1,
            ModifyOtherKeys::EnableAll => 2,
        };
    }

    fn report_modify_other_keys(&mut self) {
        self.reply(format!("\x1b[>4;{}m", self.keyboard.modify_other_keys));
    }
}

impl Display {
    fn origin(&self) -> i32 {
        if self.has(TermMode::ORIGIN) { self.region.start } else { 0 }
    }

    fn place_on(&mut self, line: i32) {
        let cursor = &mut self.term.grid_mut().cursor;
        cursor.point.line = Line(line);
        cursor.input_needs_wrap = false;
    }

    /// Follows what a mode will do to the screen, and gives the mode as `Term` knows it.
    fn before_mode_change(&mut self, mode: PrivateMode) -> PrivateMode {
        match mode.raw() {
            3 => self.follow_size(),
            47 | 1047 | 1049 => {
                if !self.is_alternate() {
                    self.hide_primary();
                }
                self.touch_all();
                return NamedPrivateMode::SwapScreenAndSetRestoreCursor.into();
            }
            _ => {}
        }
        mode
    }
}
