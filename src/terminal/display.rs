//! `alacritty_terminal`'s screen, with our own scrollback and our own record of what changed.
//!
//! Its grid keeps no history. A row is made compact just before it scrolls off, so a flood stays
//! within one screenful of cells, and an idle session holds no spare rows.

use std::ops::Range;
use std::sync::Arc;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, Rgb};
use canopy_protocol::screen::{
    Cursor, CursorShape, Modes, MouseMode, Row, RowBuilder, ScreenState,
};
use canopy_protocol::session::HostColors;
use parking_lot::Mutex;

use super::history::History;
use super::keyboard::Keyboard;
use super::{Notice, Size, cells};

pub struct Display {
    pub term: Term<Notices>,
    pub history: History,
    pub notices: Notices,
    pub keyboard: Keyboard,
    /// The scroll region, which `Term` keeps private.
    pub region: Range<i32>,
    /// Printable ASCII that is yet to be written, since a run is far cheaper than its characters.
    pub pending: Vec<u8>,
    /// The last character printed was a zero-width joiner.
    pub joining: bool,
    /// Which character set is shifted in.
    pub charset: ansi::CharsetIndex,
    /// The screen as of the last `refresh`.
    pub rows: Vec<Row>,
    /// The primary screen, while the alternate one hides it.
    pub hidden: Hidden,
    pub host_colors: HostColors,
    /// With those that have been pushed, which `Term` would keep private.
    pub title: Option<String>,
    pub titles: Vec<Option<String>>,
    stale: Vec<bool>,
    all_stale: bool,
    builder: RowBuilder,
}

#[derive(Default)]
pub struct Hidden {
    pub rows: Vec<Row>,
    pub cursor: Cursor,
}

impl Display {
    pub fn new(size: Size, history: History) -> Self {
        let notices = Notices::default();
        // No program can ask for this shape, so it stands for "none was asked for".
        let unset = ansi::CursorStyle { shape: ansi::CursorShape::HollowBlock, blinking: false };
        let config =
            Config { scrolling_history: 0, default_cursor_style: unset, ..Config::default() };
        let mut display = Self {
            term: Term::new(config, &size, notices.clone()),
            history,
            notices,
            keyboard: Keyboard::default(),
            region: 0..0,
            pending: Vec::new(),
            joining: false,
            charset: ansi::CharsetIndex::G0,
            rows: Vec::new(),
            hidden: Hidden::default(),
            host_colors: HostColors::default(),
            title: None,
            titles: Vec::new(),
            stale: Vec::new(),
            all_stale: true,
            builder: RowBuilder::default(),
        };
        display.follow_size();
        display
    }

    /// Resets what depends on the grid's size.
    pub fn follow_size(&mut self) {
        let lines = self.term.screen_lines();
        self.region = 0..lines as i32;
        self.rows.resize_with(lines, Row::default);
        self.stale.resize(lines, true);
        self.touch_all();
    }

    pub fn size(&self) -> Size {
        Size { cols: self.term.columns() as u16, rows: self.term.screen_lines() as u16 }
    }

    pub fn has(&self, mode: TermMode) -> bool {
        self.term.mode().contains(mode)
    }

    pub fn is_alternate(&self) -> bool {
        self.has(TermMode::ALT_SCREEN)
    }

    pub fn cursor_line(&self) -> i32 {
        self.term.grid().cursor.point.line.0
    }

    pub fn reply(&self, text: String) {
        self.notices.push(Notice::Reply(text));
    }

    pub fn touch_cursor_line(&mut self) {
        let line = self.cursor_line() as usize;
        self.stale[line] = true;
    }

    pub fn touch_all(&mut self) {
        self.all_stale = true;
    }

    pub fn row(&mut self, line: i32) -> Row {
        cells::to_row(&self.term.grid()[Line(line)][..], &mut self.builder)
    }

    /// Copies the screen's first rows to the scrollback.
    pub fn remember(&mut self, count: i32) {
        for line in 0..if self.is_alternate() { 0 } else { count } {
            let row = self.row(line);
            self.history.push(&row);
        }
    }

    /// How many rows there are down to the last one that shows anything.
    pub fn used_lines(&self) -> i32 {
        let is_used = |&line: &i32| {
            let cells = &self.term.grid()[Line(line)][..];
            // A tab, or half of a wide character, is in a cell and shows nothing.
            !cells.iter().all(cells::is_blank)
                && !cells::to_row(cells, &mut RowBuilder::default()).text.is_empty()
        };
        (0..self.term.screen_lines() as i32).rfind(is_used).map_or(0, |line| line + 1)
    }

    pub fn refresh(&mut self) {
        let all = std::mem::take(&mut self.all_stale);
        for line in 0..self.rows.len() {
            if std::mem::take(&mut self.stale[line]) || all {
                self.rows[line] = self.row(line as i32);
            }
        }
    }

    /// Must come before each switch to the alternate screen.
    pub fn hide_primary(&mut self) {
        self.refresh();
        self.hidden = Hidden { rows: self.rows.clone(), cursor: self.state().cursor };
    }

    pub fn state(&self) -> ScreenState {
        let Size { cols, rows } = self.size();
        let (point, style) = (self.term.grid().cursor.point, self.term.cursor_style());
        let cursor = Cursor {
            col: point.column.0 as u16,
            row: point.line.0 as u16,
            visible: self.has(TermMode::SHOW_CURSOR),
            shape: match style.shape {
                ansi::CursorShape::Block => CursorShape::Block,
                ansi::CursorShape::Underline => CursorShape::Underline,
                ansi::CursorShape::Beam => CursorShape::Bar,
                _ => CursorShape::Default,
            },
            blinking: style.blinking,
        };
        let mouse = match *self.term.mode() & TermMode::MOUSE_MODE {
            TermMode::MOUSE_MOTION => MouseMode::Motion,
            TermMode::MOUSE_DRAG => MouseMode::Drags,
            TermMode::MOUSE_REPORT_CLICK => MouseMode::Clicks,
            _ => MouseMode::Off,
        };
        let modes = Modes { alternate_screen: self.is_alternate(), mouse };
        let (epoch, oldest, top) =
            (self.history.epoch(), self.history.oldest(), self.history.end());
        ScreenState { cols, rows, epoch, oldest, top, cursor, modes }
    }

    /// The colour that a query is told: an index of the palette, or a default colour above 255.
    pub fn color(&self, index: usize) -> Rgb {
        let level = |step: usize| if step == 0 { 0 } else { 55 + 40 * step as u8 };
        let grey = |value| Rgb { r: value, g: value, b: value };
        let HostColors { foreground, background } = self.host_colors;
        let host =
            |color: Option<[u8; 3]>, level| color.map_or(grey(level), |[r, g, b]| Rgb { r, g, b });
        self.term.colors()[index].unwrap_or_else(|| match index {
            0..16 => {
                let (on, off) = if index < 8 { (205, 0) } else { (255, 85) };
                let channel = |bit: usize| if index & bit == 0 { off } else { on };
                Rgb { r: channel(1), g: channel(2), b: channel(4) }
            }
            16..232 => {
                let cube = index - 16;
                Rgb { r: level(cube / 36), g: level(cube / 6 % 6), b: level(cube % 6) }
            }
            232..256 => grey(8 + 10 * (index - 232) as u8),
            _ if index == ansi::NamedColor::Background as usize => host(background, 0),
            _ => host(foreground, 229),
        })
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.cols.into()
    }
}

/// What `Term` and we have to say, in one order.
#[derive(Clone, Default)]
pub struct Notices(Arc<Mutex<Vec<Notice>>>);

impl Notices {
    pub fn push(&self, notice: Notice) {
        let mut notices = self.0.lock();
        if notice != Notice::Bell || notices.last() != Some(&Notice::Bell) {
            notices.push(notice);
        }
    }

    pub fn take(&self) -> Vec<Notice> {
        std::mem::take(&mut self.0.lock())
    }
}

impl EventListener for Notices {
    fn send_event(&self, event: Event) {
        self.push(match event {
            Event::PtyWrite(text) => Notice::Reply(text),
            Event::Bell => Notice::Bell,
            Event::ClipboardStore(_, text) => Notice::Clipboard(text),
            _ => return,
        });
    }
}
