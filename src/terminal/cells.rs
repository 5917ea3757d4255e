//! Between the emulator's cells and compact rows.

use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::{self, NamedColor};
use canopy_protocol::screen::{Attributes, Color, Row, RowBuilder, Style};

const ATTRIBUTES: [(Flags, Attributes); 11] = [
    (Flags::BOLD, Attributes::BOLD),
    (Flags::DIM, Attributes::DIM),
    (Flags::ITALIC, Attributes::ITALIC),
    (Flags::INVERSE, Attributes::INVERSE),
    (Flags::HIDDEN, Attributes::HIDDEN),
    (Flags::STRIKEOUT, Attributes::STRIKE),
    (Flags::UNDERLINE, Attributes::UNDERLINE),
    (Flags::DOUBLE_UNDERLINE, Attributes::DOUBLE_UNDERLINE),
    (Flags::UNDERCURL, Attributes::UNDERCURL),
    (Flags::DOTTED_UNDERLINE, Attributes::DOTTED_UNDERLINE),
    (Flags::DASHED_UNDERLINE, Attributes::DASHED_UNDERLINE),
];

const DEFAULT_FG: ansi::Color = ansi::Color::Named(NamedColor::Foreground);
const DEFAULT_BG: ansi::Color = ansi::Color::Named(NamedColor::Background);

pub fn is_blank(cell: &Cell) -> bool {
    cell.c == ' ' && cell.flags.is_empty() && cell.extra.is_none() && cell.bg == DEFAULT_BG
}

pub fn to_row(cells: &[Cell], builder: &mut RowBuilder) -> Row {
    let wrapped = cells.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE));
    let used = match cells.last() {
        // The gap that a wide character left when it went to the next row.
        Some(last) if last.flags.contains(Flags::LEADING_WIDE_CHAR_SPACER) => cells.len() - 1,
        _ => cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1),
    };
    let mut rest = &cells[..used];
    while !rest.is_empty() {
        rest = &rest[push_run(rest, builder)..];
    }
    builder.finish(wrapped)
}

/// Pushes the first cell and those after it that look the same, and gives how many that was.
fn push_run(cells: &[Cell], builder: &mut RowBuilder) -> usize {
    let first = &cells[0];
    // Erasing or shifting may have left half of a wide character, which shows as a blank.
    let is_whole = |pair: &[Cell]| {
        pair[0].flags.contains(Flags::WIDE_CHAR) && pair[1].flags.contains(Flags::WIDE_CHAR_SPACER)
    };
    let wide = cells.get(..2).is_some_and(is_whole);
    let step = 1 + usize::from(wide);
    let broken = !wide && first.flags.contains(Flags::WIDE_CHAR);
    let style = style_of(first);
    if broken || first.extra.is_some() {
        let marks = first.zerowidth().filter(|_| !broken).unwrap_or_default();
        let link = first.hyperlink();
        builder.push_with(
            wide,
            !marks.is_empty(),
            style,
            link.as_ref().map(Hyperlink::uri),
            |text| {
                text.push(if broken { ' ' } else { shown(first) });
                text.extend(marks);
            },
        );
        return step;
    }
    let alike = |cell: &Cell| {
        cell.flags == first.flags
            && cell.fg == first.fg
            && cell.bg == first.bg
            && cell.extra.is_none()
    };
    let mut taken = 0;
    builder.push_with(wide, false, style, None, |text| {
        if wide {
            let pairs = cells.chunks_exact(2).take_while(|pair| alike(&pair[0]) && is_whole(pair));
            text.extend(pairs.inspect(|_| taken += 2).map(|pair| pair[0].c));
        } else {
            text.extend(
                cells.iter().take_while(|cell| alike(cell)).inspect(|_| taken += 1).map(shown),
            );
        }
    });
    taken
}

/// The emulator leaves a tab in the cell where one began.
fn shown(cell: &Cell) -> char {
    cell.c.max(' ')
}

fn style_of(cell: &Cell) -> Style {
    let mut attrs = Attributes::empty();
    if !cell.flags.difference(Flags::WIDE_CHAR).is_empty() {
        attrs.extend(
            ATTRIBUTES.iter().filter(|pair| cell.flags.contains(pair.0)).map(|pair| pair.1),
        );
    }
    let underline = cell.underline_color().and_then(color_of);
    Style { fg: color_of(cell.fg), bg: color_of(cell.bg), underline, attrs }
}

fn color_of(color: ansi::Color) -> Option<Color> {
    match color {
        ansi::Color::Named(name) => u8::try_from(name as usize).ok().map(Color::Indexed),
        ansi::Color::Indexed(index) => Some(Color::Indexed(index)),
        ansi::Color::Spec(ansi::Rgb { r, g, b }) => Some(Color::Rgb(r, g, b)),
    }
}

/// Writes a row into cells, cutting what does not fit.
pub fn from_row(row: &Row, cells: &mut [Cell]) {
    cells.fill(Cell::default());
    let mut column = 0;
    for source in row.cells() {
        let Some(target) = cells.get_mut(column..column + usize::from(source.width)) else { break };
        target.fill(blank_in(source.style, source.link));
        let mut characters = source.text.chars();
        target[0].c = characters.next().unwrap_or(' ');
        characters.for_each(|mark| target[0].push_zerowidth(mark));
        if let [left, right] = target {
            left.flags |= Flags::WIDE_CHAR;
            right.flags |= Flags::WIDE_CHAR_SPACER;
        }
        column += target.len();
    }
    let has_gap = column + 1 == cells.len();
    if let Some(last) = cells.last_mut().filter(|_| row.wrapped) {
        last.flags |= Flags::WRAPLINE;
        last.flags.set(Flags::LEADING_WIDE_CHAR_SPACER, has_gap);
    }
}

fn blank_in(style: Style, link: Option<&str>) -> Cell {
    let color = |color| match color {
        Color::Indexed(index) => ansi::Color::Indexed(index),
        Color::Rgb(r, g, b) => ansi::Color::Spec(ansi::Rgb { r, g, b }),
    };
    let flags = ATTRIBUTES.iter().filter(|pair| style.attrs.contains(pair.1)).map(|pair| pair.0);
    let mut cell = Cell {
        fg: style.fg.map_or(DEFAULT_FG, color),
        bg: style.bg.map_or(DEFAULT_BG, color),
        flags: flags.collect(),
        ..Cell::default()
    };
    cell.set_underline_color(style.underline.map(color));
    cell.set_hyperlink(link.map(|link| Hyperlink::new(Some(""), link.into())));
    cell
}
