//! All that an emulator holds beside its scrollback, as data from which another can go on.

use alacritty_terminal::grid::{self, Dimensions};
use alacritty_terminal::index::{Column, Line, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Cell;
use alacritty_terminal::term::color::COUNT;
use alacritty_terminal::vte::ansi::{
    self, CharsetIndex, Handler, NamedPrivateMode, Rgb, StandardCharset, TabulationClearMode,
};
use canopy_protocol::screen::{Cursor, CursorShape, Row, RowBuilder};
use serde::{Deserialize, Serialize};

use super::display::Display;
use super::history::{History, Numbering};
use super::{Emulator, Modes, Size, cells};

const CHARSETS: [CharsetIndex; 4] =
    [CharsetIndex::G0, CharsetIndex::G1, CharsetIndex::G2, CharsetIndex::G3];

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Image {
    cols: u16,
    rows: u16,
    numbering: Numbering,
    primary: Page,
    alternate: Option<Page>,
    modes: Modes,
    kitty_stacks: [Vec<u8>; 2],
    /// For its looks. Its place is in a page.
    cursor: Cursor,
    region: (usize, usize),
    tabs: Vec<usize>,
    colors: Vec<(usize, [u8; 3])>,
    charset: usize,
    joining: bool,
    title: Option<String>,
    titles: Vec<Option<String>>,
    unfinished: Vec<u8>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Page {
    rows: Vec<Row>,
    pen: Pen,
    saved_pen: Pen,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Pen {
    line: u16,
    column: u16,
    needs_wrap: bool,
    /// One character as it would be written.
    sample: Row,
    draws_lines: [bool; 4],
}

impl Image {
    pub fn blank(size: Size) -> Self {
        Display::new(size, History::default()).image()
    }
}

impl Emulator {
    /// It ends a synchronized update that is open, since the parser hides what that holds.
    pub fn image(&mut self) -> Image {
        if self.update_deadline().is_some() {
            self.end_update();
        }
        let mut image = None;
        self.guarded(|emulator| image = Some(emulator.display.image()));
        let image = image.unwrap_or_else(|| Image::blank(self.size()));
        let (numbering, unfinished) = (self.display.history.numbering(), self.unfinished.bytes());
        Image { numbering, unfinished: unfinished.into(), ..image }
    }

    /// An image that makes the emulator panic costs the screen, and not the scrollback.
    pub fn from_image(image: Image, scrollback: Vec<Row>, limit: usize) -> Self {
        let mut emulator = Self::new(Size::clamped(image.cols, image.rows), limit);
        emulator.display.history = History::restored(scrollback, image.numbering, limit);
        emulator.guarded(|emulator| emulator.display.take_on(&image));
        emulator.feed(&image.unfinished);
        emulator
    }

    /// Keeps what both screens show, and is otherwise a new terminal with its cursor below that.
    pub fn start_afresh(&mut self) {
        let Image { primary, alternate, .. } = self.image();
        let mut fresh = Self::new(self.size(), 0);
        fresh.set_host_colors(self.display.host_colors.clone());
        let display = &mut fresh.display;
        display.history = std::mem::take(&mut self.display.history);
        for Page { mut rows, .. } in [primary].into_iter().chain(alternate) {
            while rows.pop_if(|row| row.text.is_empty()).is_some() {}
            rows.last_mut().into_iter().for_each(|last| last.wrapped = false);
            for row in rows {
                let line = Line(display.cursor_line());
                cells::from_row(&row, &mut display.term.grid_mut()[line][..]);
                display.index();
            }
        }
        display.touch_all();
        *self = fresh;
    }
}

impl Display {
    fn image(&mut self) -> Image {
        let (mut primary, mut alternate) = (self.page(), None);
        if self.is_alternate() {
            // `Term` shows only the active grid, and clears the alternate one on entering it.
            let shown = self.term.grid().clone();
            self.term.swap_alt();
            alternate = Some(std::mem::replace(&mut primary, self.page()));
            self.term.swap_alt();
            *self.term.grid_mut() = shown;
        }
        let color =
            |index: usize| self.term.colors()[index].map(|Rgb { r, g, b }| (index, [r, g, b]));
        Image {
            cols: self.size().cols,
            rows: self.size().rows,
            primary,
            alternate,
            modes: self.modes(),
            kitty_stacks: self.keyboard.stacks(),
            cursor: self.state().cursor,
            region: (self.region.start as usize, self.region.end as usize),
            colors: (0..COUNT).filter_map(color).collect(),
            tabs: self.tabs(),
            charset: self.charset as usize,
            joining: self.joining,
            title: self.title.clone(),
            titles: self.titles.clone(),
            ..Image::default()
        }
    }

    fn page(&mut self) -> Page {
        let rows = (0..self.term.screen_lines() as i32).map(|line| self.row(line)).collect();
        let grid = self.term.grid();
        Page { rows, pen: Pen::of(&grid.cursor), saved_pen: Pen::of(&grid.saved_cursor) }
    }

    /// `Term` keeps them private, so the cursor walks them.
    fn tabs(&mut self) -> Vec<usize> {
        let (cursor, mut tabs) = (self.term.grid().cursor.clone(), Vec::new());
        self.term.grid_mut().cursor.point.column = self.term.last_column();
        loop {
            let from = self.term.grid().cursor.point.column;
            self.term.move_backward_tabs(1);
            match self.term.grid().cursor.point.column {
                column if column < from => tabs.push(column.0),
                _ => break,
            }
        }
        self.term.grid_mut().cursor = cursor;
        tabs
    }

    fn take_on(&mut self, image: &Image) {
        self.term.clear_tabs(TabulationClearMode::All);
        for &column in &image.tabs {
            self.term.goto(0, column);
            self.term.set_horizontal_tabstop();
        }
        for &(index, [r, g, b]) in &image.colors {
            self.term.set_color(index, Rgb { r, g, b });
        }
        // These two move the cursor, so the pages come after them.
        self.set_scrolling_region(image.region.0 + 1, Some(image.region.1));
        self.set_modes(image.modes.on_primary_screen());
        self.show(&image.primary);
        if let Some(page) = &image.alternate {
            self.set_private_mode(NamedPrivateMode::SwapScreenAndSetRestoreCursor.into());
            self.show(page);
        }
        self.keyboard.set_stacks(&image.kitty_stacks);
        let shape = match image.cursor.shape {
            CursorShape::Default => ansi::CursorShape::HollowBlock,
            CursorShape::Block => ansi::CursorShape::Block,
            CursorShape::Underline => ansi::CursorShape::Underline,
            CursorShape::Bar => ansi::CursorShape::Beam,
        };
        self.set_cursor_style(Some(ansi::CursorStyle { shape, blinking: image.cursor.blinking }));
        if image.cursor.visible != self.has(TermMode::SHOW_CURSOR) {
            self.unset_private_mode(NamedPrivateMode::ShowCursor.into());
        }
        self.set_active_charset(CHARSETS[image.charset]);
        (self.joining, self.title, self.titles) =
            (image.joining, image.title.clone(), image.titles.clone());
    }

    fn show(&mut self, page: &Page) {
        let (size, grid) = (self.size(), self.term.grid_mut());
        for (line, row) in (0..size.rows.into()).zip(&page.rows) {
            cells::from_row(row, &mut grid[Line(line)][..]);
        }
        (grid.cursor, grid.saved_cursor) = (page.pen.cursor(size), page.saved_pen.cursor(size));
        self.touch_all();
    }
}

impl Pen {
    fn of(cursor: &grid::Cursor<Cell>) -> Self {
        let sample = [Cell { c: 'x', ..cursor.template.clone() }];
        Self {
            line: cursor.point.line.0 as u16,
            column: cursor.point.column.0 as u16,
            needs_wrap: cursor.input_needs_wrap,
            sample: cells::to_row(&sample, &mut RowBuilder::default()),
            draws_lines: CHARSETS.map(|index| cursor.charsets[index] != StandardCharset::Ascii),
        }
    }

    fn cursor(&self, size: Size) -> grid::Cursor<Cell> {
        let mut cursor = grid::Cursor::<Cell>::default();
        cells::from_row(&self.sample, std::slice::from_mut(&mut cursor.template));
        cursor.template.c = ' ';
        let (line, column) = (self.line.min(size.rows - 1), self.column.min(size.cols - 1));
        cursor.point = Point::new(Line(line.into()), Column(column.into()));
        cursor.input_needs_wrap = self.needs_wrap;
        for (index, _) in CHARSETS.into_iter().zip(self.draws_lines).filter(|it| it.1) {
            cursor.charsets[index] = StandardCharset::SpecialCharacterAndLineDrawing;
        }
        cursor
    }
}
