//! The page itself: room for the painter's graphics, or else half blocks.

use ratatui::layout::Rect;

use crate::area::centred;
use crate::picture::Inlay;
use crate::state::Target;
use crate::state::browser::Spot;
use crate::text::sentence;
use crate::theme::Role;
use crate::view::canvas::Canvas;

/// `missing` is said while there is no picture.
pub fn draw(canvas: &mut Canvas, room: Rect, missing: &str) {
    let (state, view) = (canvas.state, &canvas.state.browser);
    let picture = match &view.film.picture {
        Some((_, Ok(picture))) => picture,
        Some((_, Err(why))) => return say(canvas, room, &sentence(&format!("No picture: {why}"))),
        None => return say(canvas, room, missing),
    };
    let size = picture.blocks.size;
    let area = Rect { y: room.y, ..centred(room, size.width.into(), size.height.into()) };
    // One that was made for another size or font stands in blocks until the next is ready.
    let is_whole = area.as_size() == size;
    let graphics = picture.graphics.clone().filter(|it| Some(it.format) == state.graphics_format());
    match graphics.filter(|_| is_whole && !canvas.frame.measures.covered) {
        Some(graphics) => canvas.frame.inlay = Some(Inlay { area, graphics }),
        None => picture.blocks.draw(area, &mut canvas.frame.buffer),
    }
    if is_whole && view.live_tab().is_some() {
        canvas.target(area, Target::InBrowser(Spot::Picture(area)));
    }
}

pub fn say(canvas: &mut Canvas, room: Rect, text: &str) {
    let lines = canvas.paragraphs(Role::Muted, text, room.width.min(56));
    let width = lines.iter().map(|line| line.width()).max().unwrap_or_default();
    canvas.write_lines(centred(room, width, lines.len()), lines);
}
