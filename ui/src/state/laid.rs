//! A long text's lines as they were last laid out, so that a key does not cost that again.

use std::cell::RefCell;
use std::rc::Rc;

use ratatui::style::Style;
use ratatui::text::Line;

use crate::theme::{ROLES, Theme};

pub type Lines = Rc<[Line<'static>]>;

/// All but the text that its lines depend on. Whoever changes the text replaces the `Laid`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Setting {
    pub width: usize,
    styles: [Style; ROLES.len()],
}

impl Setting {
    pub fn new(theme: &Theme, width: u16) -> Self {
        Self { width: width.into(), styles: ROLES.map(|(role, ..)| theme.style(role)) }
    }
}

#[derive(Debug, Default)]
pub struct Laid(RefCell<Option<(Setting, Lines)>>);

impl Laid {
    pub fn get(&self, setting: Setting, lay_out: impl FnOnce() -> Vec<Line<'static>>) -> Lines {
        let mut held = self.0.borrow_mut();
        held.take_if(|(known, _)| *known != setting);
        held.get_or_insert_with(|| (setting, lay_out().into())).1.clone()
    }
}
