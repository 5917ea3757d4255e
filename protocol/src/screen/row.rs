//! One compact row serves as history, as the unit of diffing, and on the wire.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Color {
    Indexed(u8),
    Rgb(u8, u8, u8),
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(from = "u16", into = "u16")]
    pub struct Attributes: u16 {
        const BOLD = 1;
        const DIM = 1 << 1;
        const ITALIC = 1 << 2;
        const INVERSE = 1 << 3;
        const HIDDEN = 1 << 4;
        const STRIKE = 1 << 5;
        const UNDERLINE = 1 << 6;
        const DOUBLE_UNDERLINE = 1 << 7;
        const UNDERCURL = 1 << 8;
        const DOTTED_UNDERLINE = 1 << 9;
        const DASHED_UNDERLINE = 1 << 10;
    }
}

impl From<u16> for Attributes {
    fn from(bits: u16) -> Self {
        Self::from_bits_truncate(bits)
    }
}

impl From<Attributes> for u16 {
    fn from(attributes: Attributes) -> Self {
        attributes.bits()
    }
}

/// A colour that is `None` is the terminal's default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Style {
    #[serde(skip_serializing_if = "is_default")]
    pub fg: Option<Color>,
    #[serde(skip_serializing_if = "is_default")]
    pub bg: Option<Color>,
    #[serde(skip_serializing_if = "is_default")]
    pub underline: Option<Color>,
    #[serde(skip_serializing_if = "is_default")]
    pub attrs: Attributes,
}

/// Neighbouring cells of one style and width.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// How many bytes of the row's UTF-8 text it covers.
    pub len: u16,
    /// Each cell takes two columns.
    #[serde(skip_serializing_if = "is_default")]
    pub wide: bool,
    /// All its characters are one cell: a base with its marks. Otherwise each is a cell.
    #[serde(skip_serializing_if = "is_default")]
    pub joined: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub style: Style,
    /// A place in the row's `links`, counted from 1.
    #[serde(skip_serializing_if = "is_default")]
    pub link: u16,
}

/// A row's links. Few rows have any, so these take one word of each row and not two.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Box<str>>")]
pub struct Links(Option<Box<Box<[Box<str>]>>>);

impl From<Vec<Box<str>>> for Links {
    fn from(links: Vec<Box<str>>) -> Self {
        Self((!links.is_empty()).then(|| Box::new(links.into())))
    }
}

impl std::ops::Deref for Links {
    type Target = [Box<str>];

    fn deref(&self) -> &Self::Target {
        self.0.as_deref().map_or(&[], |links| links)
    }
}

/// Text after the last run is narrow and unstyled, so a plain row has no runs at all.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    /// Holds no control characters, and no unstyled blanks at its end unless it wraps.
    #[serde(deserialize_with = "without_controls")]
    pub text: Box<str>,
    #[serde(skip_serializing_if = "is_default")]
    pub runs: Box<[Run]>,
    #[serde(skip_serializing_if = "is_default")]
    pub links: Links,
    /// The line goes on in the next row.
    #[serde(skip_serializing_if = "is_default")]
    pub wrapped: bool,
}

/// Rows are painted as they are, and may come from another machine. Runs keep their bytes.
fn without_controls<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Box<str>, D::Error> {
    let text = String::deserialize(from)?;
    if !text.contains(char::is_control) {
        return Ok(text.into());
    }
    let harmless = |it: char| if it.is_control() { " ".repeat(it.len_utf8()) } else { it.into() };
    Ok(text.chars().map(harmless).collect::<String>().into())
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A run together with its text and link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span<'a> {
    pub text: &'a str,
    pub wide: bool,
    pub joined: bool,
    pub style: Style,
    pub link: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell<'a> {
    pub text: &'a str,
    /// 1 or 2 columns.
    pub width: u16,
    pub style: Style,
    pub link: Option<&'a str>,
}

impl<'a> Span<'a> {
    pub fn columns(&self) -> usize {
        let cells = if self.joined { 1 } else { self.text.chars().count() };
        cells << usize::from(self.wide)
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        let Self { text, wide, joined, style, link } = self;
        let width = 1 + u16::from(wide);
        text.split_inclusive(move |_| !joined).map(move |text| Cell { text, width, style, link })
    }
}

impl Row {
    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn spans(&self) -> impl Iterator<Item = Span<'_>> {
        let (mut rest, mut runs) = (&*self.text, self.runs.iter());
        std::iter::from_fn(move || {
            let run = runs.next();
            let text;
            (text, rest) = rest.split_at_checked(run.map_or(rest.len(), |run| run.len.into()))?;
            let Run { wide, joined, style, link, .. } = run.copied().unwrap_or_default();
            let link = link.checked_sub(1).and_then(|link| self.links.get(usize::from(link)));
            let link = link.map(|link| &**link);
            (!text.is_empty()).then_some(Span { text, wide, joined, style, link })
        })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.spans().flat_map(Span::cells)
    }

    pub fn columns(&self) -> usize {
        self.spans().map(|span| span.columns()).sum()
    }
}

/// Builds rows of up to 64 KiB from left to right, reusing its buffers.
#[derive(Debug, Default)]
pub struct RowBuilder {
    text: String,
    runs: Vec<Run>,
    links: Vec<Box<str>>,
}

impl RowBuilder {
    #[inline]
    pub fn push(&mut self, span: Span<'_>) {
        let Span { text, wide, joined, style, link } = span;
        self.push_with(wide, joined, style, link, |row| row.push_str(text));
    }

    pub fn push_cell(&mut self, cell: Cell<'_>) {
        let Cell { text, width, style, link } = cell;
        let joined = text.chars().nth(1).is_some();
        self.push(Span { text, wide: width == 2, joined, style, link });
    }

    /// As `push`, for a caller that can append the text without a buffer of its own.
    #[inline]
    pub fn push_with(
        &mut self,
        wide: bool,
        joined: bool,
        style: Style,
        link: Option<&str>,
        append: impl FnOnce(&mut String),
    ) {
        let start = self.text.len();
        append(&mut self.text);
        if self.text.len() > u16::MAX.into() || self.text.len() == start {
            return self.text.truncate(start);
        }
        let len = (self.text.len() - start) as u16;
        let link = link.map_or(0, |link| self.link_number(link));
        let run = Run { len, wide, joined, style, link };
        match self.runs.last_mut() {
            Some(last) if !joined && Run { len, ..*last } == run => last.len += len,
            _ => self.runs.push(run),
        }
    }

    fn link_number(&mut self, link: &str) -> u16 {
        let place = self.links.iter().position(|known| &**known == link).unwrap_or_else(|| {
            self.links.push(link.into());
            self.links.len() - 1
        });
        place as u16 + 1
    }

    pub fn finish(&mut self, wrapped: bool) -> Row {
        let plain_end = self.runs.pop_if(|last| Run { len: 0, ..*last } == Run::default());
        if let Some(end) = plain_end.filter(|_| !wrapped) {
            let start = self.text.len() - usize::from(end.len);
            self.text.truncate(start + self.text[start..].trim_end_matches(' ').len());
        }
        let row = Row {
            text: self.text.as_str().into(),
            runs: self.runs.as_slice().into(),
            links: std::mem::take(&mut self.links).into(),
            wrapped,
        };
        self.text.clear();
        self.runs.clear();
        row
    }
}
