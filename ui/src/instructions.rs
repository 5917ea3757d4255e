//! Text that names actions, as `{action}` or `{section.action}`, shown with the keys in force.

use crate::action::Action;
use crate::keymap::{CONTEXTS, Context, Keymap};

pub enum Piece {
    Words(String),
    Keys(String),
}

/// Each stretch of words, with the name that follows it.
fn stretches(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    text.split_inclusive('}').map(|part| {
        let named = part.strip_suffix('}').and_then(|it| it.rsplit_once('{'));
        named.map_or((part, None), |(words, name)| (words, Some(name)))
    })
}

/// A newer daemon may name what this interface does not have.
fn named(name: &str) -> Option<(Option<Context>, Action)> {
    let Some((section, name)) = name.split_once('.') else {
        let action = Action::SHARED.iter().find(|action| action.wording().name == name)?;
        return Some((None, *action));
    };
    let &(context, ..) = CONTEXTS.iter().find(|(_, known, _)| *known == section)?;
    Some((Some(context), Action::named(name, context)?))
}

/// The first action that needs no view of its own.
pub fn first_step(text: &str) -> Option<Action> {
    let mut actions = stretches(text).filter_map(|(_, name)| named(name?));
    actions.find_map(|(context, action)| context.is_none().then_some(action))
}

impl Keymap {
    pub(crate) fn pieces(&self, text: &str) -> Vec<Piece> {
        let keys = |name: &str| match named(name) {
            None => Piece::Words(format!("{{{name}}}")),
            Some((context, action)) => self.chord(context, action).map_or_else(
                || Piece::Words(format!("“{}” in the palette", action.wording().hint)),
                Piece::Keys,
            ),
        };
        let pieces =
            stretches(text).map(|(words, name)| [Some(Piece::Words(words.into())), name.map(keys)]);
        pieces.flatten().flatten().collect()
    }

    /// With no colour to mark them, keys get brackets.
    pub fn spell_out(&self, text: &str) -> String {
        let spelt = self.pieces(text).into_iter().map(|piece| match piece {
            Piece::Words(words) => words,
            Piece::Keys(keys) => format!("[{keys}]"),
        });
        spelt.collect()
    }
}
