//! Who has a tab, and the person's own keys and clicks on its page.

use canopy_protocol::Error;
use canopy_protocol::browser::{Control, SendInput, SetControl};
use canopy_protocol::input::{Input, Key, KeyCode, Modifiers};
use jiff::SignedDuration;
use ratatui::layout::{Position, Rect};

use super::Asked;
use crate::action::Action;
use crate::action::browser::BrowserAction;
use crate::state::Target;
use crate::state::browser::{Errand, Spot};
use crate::text::plain_lines;
use crate::theme::Role;
use crate::update::{Purpose, Reply, Step};

const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_ERRANDS: usize = 256;
/// With this many waiting, letters are gathered into text.
const KEYS_AHEAD: usize = 8;
const PIXELS_PER_LINE: f64 = 40.0;
/// After a pause this long, the person has seen that the page no longer takes keys.
const PAUSE: SignedDuration = SignedDuration::from_secs(1);

impl Step<'_> {
    pub(super) fn run_errand(&mut self, errand: Errand) {
        let errands = &mut self.state.browser.errands;
        let waiting = errands.len();
        if let Errand::Input(next) = &errand {
            if let Some(Errand::Input(last)) = errands.back_mut().filter(|_| waiting > 1)
                && absorbs(last, next)
            {
                return;
            }
            if waiting >= MAX_ERRANDS {
                let text = "The page is too far behind; that was not sent.";
                return self.state.insist(Role::Attention, text);
            }
        }
        errands.push_back(errand);
        if waiting == 0 {
            self.send_errand();
        }
    }

    fn send_errand(&mut self) {
        match self.state.browser.errands.front() {
            Some(Errand::Input(input)) => self.ask(&input.clone(), Purpose::Browser(Asked::Input)),
            Some(Errand::Control(tab, control)) => {
                let request = SetControl { tab: tab.clone(), control: *control };
                self.ask(&request, Purpose::Browser(Asked::Control));
            }
            None => {}
        }
    }

    pub(super) fn errand_done(&mut self, reply: Reply) -> Result<(), Error> {
        let view = &mut self.state.browser;
        match (view.errands.pop_front(), &reply) {
            // What follows lost input must not be sent as if that had arrived.
            (_, Err(_)) => view.errands.retain(|errand| matches!(errand, Errand::Control(..))),
            // The event that says the same may come after the next key.
            (Some(Errand::Control(id, control)), _) => view
                .lane
                .tabs
                .iter_mut()
                .filter(|it| it.id == id)
                .for_each(|it| it.control = control),
            _ => {}
        }
        self.send_errand();
        reply.map(drop)
    }

    pub(super) fn lose_page(&mut self, tab: &str) {
        self.state.browser.deaf_until = self.state.now.checked_add(PAUSE).ok();
        let text = format!("{tab} has closed or is its agent's again, and takes no more keys.");
        self.state.insist(Role::Attention, text);
    }

    /// Words that were meant for a page must not run as the view's keys.
    pub(in crate::update) fn is_typing_on_lost_page(&mut self) -> bool {
        let (now, until) = (self.state.now, &mut self.state.browser.deaf_until);
        *until = until.filter(|until| now < *until).and(now.checked_add(PAUSE).ok());
        until.is_some()
    }

    pub(in crate::update) fn type_on_page(&mut self, input: Input) {
        let keeps_up = self.state.browser.errands.len() < KEYS_AHEAD;
        let (text, key) = match input {
            _ if !self.state.connected => return self.drop_key(&input),
            Input::Text(text) | Input::Paste(text) if text.len() > MAX_TEXT_BYTES => {
                let limit = MAX_TEXT_BYTES >> 10;
                let text = format!("That paste is over {limit} KiB and was not sent to the page.");
                return self.state.notify(Role::Failed, text);
            }
            // Only as a key does a space press a button, or a letter reach a page's shortcuts.
            Input::Text(typed) if typed.chars().count() == 1 && keeps_up => (None, Some(typed)),
            Input::Text(text) | Input::Paste(text) => (Some(plain_lines(&text)), None),
            Input::Key(key) => (None, Some(key_name(key))),
            Input::Mouse(_) | Input::Focus(_) => return,
        };
        if let Some(tab) = self.state.browser.in_use.clone() {
            self.run_errand(Errand::Input(SendInput {
                tab,
                x: None,
                y: None,
                dy: None,
                text,
                key,
            }));
        }
    }

    pub(super) fn click_on_page(&mut self, picture: Rect, at: Position) {
        let was_in_use = self.state.browser.in_use.is_some();
        if !was_in_use {
            self.perform(Action::InBrowser(BrowserAction::UsePage));
        }
        self.point_at_page(picture, at, None);
    }

    /// Tells whether the page takes it.
    pub(in crate::update) fn wheel_on_page(&mut self, at: Position, lines: i64) -> bool {
        let hit = self.state.measures.targets.iter().rfind(|(area, _)| area.contains(at));
        let Some(&(_, Target::InBrowser(Spot::Picture(picture)))) = hit else { return false };
        self.point_at_page(picture, at, Some(lines as f64 * PIXELS_PER_LINE));
        true
    }

    /// At the middle of the cell.
    fn point_at_page(&mut self, picture: Rect, at: Position, dy: Option<f64>) {
        let view = &self.state.browser;
        let mine = view.live_tab().filter(|tab| tab.control != Control::Agent);
        let Some(tab) = mine.filter(|_| self.state.connected) else { return };
        let place = |cell: u16, cells: u16, pixels: u32| {
            Some(((f64::from(cell) + 0.5) / f64::from(cells) * f64::from(pixels)).round())
        };
        let x = place(at.x - picture.x, picture.width, view.film.viewport.0);
        let y = place(at.y - picture.y, picture.height, view.film.viewport.1);
        let input = SendInput { tab: tab.id.clone(), x, y, dy, text: None, key: None };
        self.run_errand(Errand::Input(input));
    }
}

/// Joins text to waiting text, and a turn of the wheel to a waiting one.
fn absorbs(last: &mut SendInput, next: &SendInput) -> bool {
    match (&mut last.text, &next.text, &mut last.dy, next.dy) {
        _ if last.tab != next.tab => return false,
        (Some(text), Some(more), ..) if text.len() + more.len() <= MAX_TEXT_BYTES => *text += more,
        (.., Some(dy), Some(more)) => *dy += more,
        _ => return false,
    }
    true
}

/// As a page's own events name it.
fn key_name(Key { code, modifiers }: Key) -> String {
    use KeyCode::*;
    let held = [
        (Modifiers::CTRL, "Control+"),
        (Modifiers::ALT, "Alt+"),
        (Modifiers::SUPER, "Meta+"),
        (Modifiers::SHIFT, "Shift+"),
    ];
    let held = held.into_iter().filter(|(modifier, _)| modifiers.contains(*modifier));
    let name = match code {
        Char(character) => character.into(),
        F(number) => format!("F{number}"),
        Esc => "Escape".into(),
        Up | Down | Left | Right => format!("Arrow{code:?}"),
        Enter | Tab | Backspace | Home | End | PageUp | PageDown | Insert | Delete => {
            format!("{code:?}")
        }
    };
    held.map(|(_, word)| word).collect::<String>() + &name
}
