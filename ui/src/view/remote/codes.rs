//! The dialogs that show a secret: a pairing code with its QR code, and an invite's link.

use canopy_protocol::remote::{Invitation, Pairing, Phase};
use jiff::SignedDuration;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::link;
use crate::appearance::is_light;
use crate::area::{centred, take_left};
use crate::qr::{self, Ink};
use crate::state::remote::pairing::{PairingDialog, Stage};
use crate::text::wrap;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::when;

/// Scanners manage with less than the standard's margin, but not with less than this.
const LEAST_MARGIN: usize = 2;
/// The columns of the text beside the code. The most is two even rows of a fingerprint.
const TEXT_WIDTH: std::ops::RangeInclusive<usize> = 24..=48;
/// The frame, a column inside it on each side, and the gap between the code and the text.
const TRIM: usize = 7;

pub fn pairing(canvas: &mut Canvas, dialog: &PairingDialog) {
    let title = dialog
        .login
        .as_ref()
        .map_or("Pair your phone".into(), |it| format!("Pair a browser of {it}"));
    let Some(pairing) = dialog.live(canvas.state.now) else {
        return no_code(canvas, &title, dialog);
    };
    let has_colour = white_on(canvas, qr::BLACK).fg.is_some();
    let is_on_light = canvas.state.host_background.is_some_and(is_light) != dialog.is_inverted;
    let ink = if is_on_light && !has_colour { Ink::Dark } else { Ink::Light };
    let screen = canvas.frame.buffer.area;
    let (cols, rows) = (usize::from(screen.width), usize::from(screen.height));
    let side = |code: &[String]| code.first().map_or(0, |row| row.chars().count());
    let mut codes =
        (LEAST_MARGIN..=qr::FULL_MARGIN).rev().filter_map(|it| qr::rows(&pairing.link, it, ink));
    let code =
        codes.find(|it| it.len() + 2 <= rows && side(it) + TRIM + TEXT_WIDTH.start() <= cols);

    let mut keys = vec![("y", "copy link"), ("esc", "cancel")];
    let Some(code) = code else {
        let width = canvas.dialog_width(66);
        let lead = (
            Role::Attention,
            "This terminal is too small for the QR code; enlarge it, or open the link.",
        );
        let lines = beside(canvas, pairing, lead, width, rows.saturating_sub(4));
        let body = canvas.dialog(&title, width, lines.len(), &keys);
        return canvas.write_lines(body, lines);
    };
    if !has_colour {
        keys.insert(1, ("i", "invert"));
    }
    let width = (cols - TRIM - side(&code)).min(*TEXT_WIDTH.end());
    let lead = (Role::Text, "Scan this with the camera.");
    let lines = beside(canvas, pairing, lead, width as u16, rows - 2);
    let height = code.len().max(lines.len());
    // With one row more it hides the panes' lower edge, which would show just under its own.
    let height = height + usize::from(height + 5 == rows);
    let area = centred(screen, side(&code) + TRIM + width, height + 2);
    canvas.dialog_frame(area, &title, &keys);
    let mut body = area.inner(Margin::new(2, 1));
    draw_code(canvas, centred(take_left(&mut body, side(&code)), side(&code), code.len()), &code);
    take_left(&mut body, TRIM - 4);
    canvas.write_lines(centred(body, width, lines.len()), lines);
}

fn white_on(canvas: &Canvas, background: u8) -> Style {
    let style = Style::new().fg(Color::Indexed(qr::WHITE)).bg(Color::Indexed(background));
    canvas.state.options.theme.foreign(style)
}

fn draw_code(canvas: &mut Canvas, area: Rect, code: &[String]) {
    let cell =
        |glyph: char| Span::styled(glyph.to_string(), white_on(canvas, qr::background(glyph)));
    let lines: Vec<Line> = code.iter().map(|row| row.chars().map(cell).collect()).collect();
    canvas.write_lines(area, lines);
}

/// What goes with the code, the most needed first.
fn beside(
    canvas: &mut Canvas,
    pairing: &Pairing,
    (role, lead): (Role, &str),
    width: u16,
    height: usize,
) -> Vec<Line<'static>> {
    let state = canvas.state;
    let left = pairing.expires_at.duration_since(state.now);
    let seconds = (left - SignedDuration::from_nanos(1)).as_secs();
    let next_second = pairing.expires_at.checked_sub(SignedDuration::from_secs(seconds)).ok();
    canvas.outdate_at(next_second);

    let clock = format!("  {}:{:02} left", (seconds + 1) / 60, (seconds + 1) % 60);
    let code = vec![canvas.strong(Role::Accent, &pairing.code), canvas.span(Role::Muted, clock)];
    let is_long = pairing.link.len() > width.into();
    let address = pairing.link.replacen('#', if is_long { "\n#" } else { "#" }, 1);
    let mut parts = vec![
        canvas.paragraphs(role, lead, width),
        wrap(&code.into(), width.into()),
        canvas.paragraphs(Role::Text, &address, width),
    ];
    let link = state.remote().map(|remote| &remote.link);
    if link.is_some_and(|link| link.phase != Phase::Online) {
        parts.push(canvas.paragraphs(
            Role::Failed,
            "No browser can reach this machine just now.",
            width,
        ));
    }
    if pairing.login.is_none() {
        parts.push(canvas.paragraphs(Role::Muted, "Whoever uses it acts as you.", width));
    }
    if let Some(fingerprint) = link.and_then(|link| link.fingerprint.as_ref()) {
        let warning = "If the browser warns of the certificate, its SHA-256 is";
        let mut lines = canvas.paragraphs(Role::Muted, warning, width);
        // In whole bytes of three columns each.
        let row_width = [48, 33, 24].into_iter().find(|&it| it <= width).unwrap_or(width);
        lines.extend(canvas.paragraphs(Role::Muted, fingerprint, row_width));
        parts.push(lines);
    }
    let spaced = parts.join(&Line::default());
    if spaced.len() <= height { spaced } else { parts.concat() }
}

fn no_code(canvas: &mut Canvas, title: &str, dialog: &PairingDialog) {
    let width = canvas.dialog_width(56);
    let (again, waiting) = ([("p", "new code"), ("esc", "close")], [("esc", "cancel")]);
    let (text, keys): (_, &[_]) = match dialog.stage {
        Stage::AwaitingLink => ("The code comes once Remote is online.", &waiting),
        Stage::AwaitingCode => ("Making a code…", &waiting),
        Stage::Showing { .. } => ("The code has expired.", &again),
        Stage::Void => (
            "The code no longer works: it was withdrawn, replaced, or guessed at too often.",
            &again,
        ),
    };
    let mut lines = canvas.paragraphs(Role::Text, text, width);
    if let Some(remote) = canvas.state.remote().filter(|_| dialog.stage == Stage::AwaitingLink) {
        lines.extend([Line::default(), link::phase(canvas, &remote.link)]);
        lines.extend(link::faults(canvas, remote, width));
    }
    let body = canvas.dialog(title, width, lines.len(), keys);
    canvas.write_lines(body, lines);
}

pub fn invitation(
    canvas: &mut Canvas,
    Invitation { login, link, expires_at, notes, .. }: &Invitation,
) {
    let (state, width) = (canvas.state, canvas.dialog_width(72));
    let until = when::describe(*expires_at, state.now, &state.zone);
    let about =
        format!("Send {login} this link. It works once, until {until}, and is not shown again.");
    let mut parts = vec![
        canvas.paragraphs(Role::Text, &about, width),
        canvas.paragraphs(Role::Accent, link, width),
    ];
    parts.extend(notes.iter().map(|note| canvas.paragraphs(Role::Attention, note, width)));
    let lines = parts.join(&Line::default());
    let keys = [("y", "copy link"), ("esc", "close")];
    let body = canvas.dialog(&format!("Invite for {login}"), width, lines.len(), &keys);
    canvas.write_lines(body, lines);
}
