//! Rows as bytes: how the scrollback is held, so that saving it is a copy.

use canopy_protocol::screen::{Color, Row, Run, Style};

/// One allocation, which a `Row` with styles or links is not, and a third of its room in a list.
pub struct PackedRow(Box<[u8]>);

impl PackedRow {
    pub fn of(row: &Row, scratch: &mut Vec<u8>) -> Self {
        scratch.clear();
        pack(row, scratch);
        Self(scratch.as_slice().into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn row(&self) -> Row {
        Packed(&self.0).row().unwrap_or_default()
    }

    pub fn is_wrapped(&self) -> bool {
        let mut rest = Packed(&self.0);
        rest.text_bytes().is_some() && rest.byte() == Some(1)
    }
}

fn pack(row: &Row, out: &mut Vec<u8>) {
    pack_text(&row.text, out);
    out.push(u8::from(row.wrapped));
    out.extend((row.runs.len() as u16).to_le_bytes());
    for &Run { len, wide, joined, style, link } in &row.runs {
        let [len, attrs, link] = [len, style.attrs.bits(), link].map(u16::to_le_bytes);
        let shape = u8::from(wide) | u8::from(joined) << 1;
        out.extend([len[0], len[1], attrs[0], attrs[1], link[0], link[1], shape]);
        for color in [style.fg, style.bg, style.underline] {
            match color {
                None => out.push(0),
                Some(Color::Indexed(index)) => out.extend([1, index]),
                Some(Color::Rgb(r, g, b)) => out.extend([2, r, g, b]),
            }
        }
    }
    out.extend((row.links.len() as u16).to_le_bytes());
    row.links.iter().for_each(|link| pack_text(link, out));
}

fn pack_text(text: &str, out: &mut Vec<u8>) {
    out.extend((text.len() as u16).to_le_bytes());
    out.extend_from_slice(text.as_bytes());
}

/// Gives the rows up to the first that cannot be read.
pub fn unpack(bytes: &[u8]) -> impl Iterator<Item = Row> {
    let mut rest = Packed(bytes);
    std::iter::from_fn(move || rest.row())
}

struct Packed<'a>(&'a [u8]);

impl Packed<'_> {
    fn row(&mut self) -> Option<Row> {
        let (text, wrapped) = (self.text()?, self.byte()? == 1);
        let runs = (0..self.number()?).map(|_| self.run()).collect::<Option<_>>()?;
        let links = (0..self.number()?).map(|_| self.text()).collect::<Option<Vec<_>>>()?;
        Some(Row { text, runs, links: links.into(), wrapped })
    }

    fn run(&mut self) -> Option<Run> {
        let (len, attrs, link) = (self.number()?, self.number()?.into(), self.number()?);
        let shape = self.byte()?;
        let style = Style { fg: self.color()?, bg: self.color()?, underline: self.color()?, attrs };
        Some(Run { len, wide: shape & 1 != 0, joined: shape & 2 != 0, style, link })
    }

    fn color(&mut self) -> Option<Option<Color>> {
        Some(match self.byte()? {
            0 => None,
            1 => Some(Color::Indexed(self.byte()?)),
            _ => Some(Color::Rgb(self.byte()?, self.byte()?, self.byte()?)),
        })
    }

    fn text(&mut self) -> Option<Box<str>> {
        str::from_utf8(self.text_bytes()?).ok().map(Into::into)
    }

    fn text_bytes(&mut self) -> Option<&[u8]> {
        let length = usize::from(self.number()?);
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes([self.byte()?, self.byte()?]))
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }
}
