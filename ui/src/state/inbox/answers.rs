//! Which action gives which answer to an item, and the dialogs that ask for more.

use canopy_protocol::consent::{Decision, Grant};
use canopy_protocol::inbox::{Item, ItemKind};

use crate::action::Action;
use crate::action::inbox::InboxAction;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Field, Form};

pub const NOTE: &str = "Note";
pub const ANSWER: &str = "Answer";

/// What a form or a confirmation is for. It names its item, whatever is selected by the end.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Deny(String),
    Answer(String),
    /// For a spec that is stuck. Sent as an answer, one word might be taken for a choice.
    Hint(String),
    Revoke {
        capability: String,
    },
}

#[derive(Debug)]
pub struct Offer<'a> {
    pub action: Action,
    pub label: &'a str,
    /// Without one, the action opens a form.
    pub answer: Option<&'a str>,
}

pub fn of(item: &Item) -> Vec<Offer<'_>> {
    let (mut offers, mut number) = (Vec::new(), 0u8);
    let typed = |action: InboxAction| Offer {
        action: Action::InInbox(action),
        label: action.wording().hint,
        answer: None,
    };
    for choice in &item.choices {
        // A question's options are an agent's words, whatever they spell.
        let is_it =
            |it: &&Decision| item.kind != ItemKind::Question && it.as_str() == choice.answer;
        let decision = Decision::ALL.iter().find(is_it);
        let action = match decision {
            Some(Decision::Allow) => Action::InInbox(InboxAction::Allow),
            Some(Decision::Always) => Action::InInbox(InboxAction::Always),
            Some(Decision::Deny) => Action::InInbox(InboxAction::Deny),
            None => {
                number = number.saturating_add(1);
                Action::Choice(number)
            }
        };
        offers.push(Offer { action, label: &choice.label, answer: Some(&choice.answer) });
        offers
            .extend((decision == Some(&Decision::Deny)).then(|| typed(InboxAction::DenyWithNote)));
    }
    let is_hint =
        matches!(item.kind, ItemKind::BlockedGraph | ItemKind::FailedGraph | ItemKind::ParkedSpec);
    let write = typed(InboxAction::Write);
    let label = if is_hint { "send it back with a hint" } else { write.label };
    offers.extend(item.takes_text.then_some(Offer { label, ..write }));
    offers
}

pub fn denial_form(item: &Item) -> Form {
    let field = Field::text(NOTE, "").placeholder("why not, or what to do instead");
    let intent = dialog::Intent::Inbox(Intent::Deny(item.id.clone()));
    Form::new(&format!("Deny {}", item.asker), "deny", intent, vec![field]).noting(&item.title)
}

pub fn answer_form(item: &Item) -> Form {
    let field = Field::text(ANSWER, "").required("Type an answer first.");
    let meaning = if item.kind == ItemKind::Question { Intent::Answer } else { Intent::Hint };
    let intent = dialog::Intent::Inbox(meaning(item.id.clone()));
    Form::new(&format!("Answer {}", item.asker), "send", intent, vec![field]).noting(&item.title)
}

pub fn revoking(Grant { capability_ref: capability, max_risk, .. }: &Grant) -> Confirm {
    Confirm {
        title: format!("Revoke {capability}?"),
        consequence: format!(
            "Agents may now call it unasked, up to {max_risk} risk. The dial will decide again."
        ),
        verb: "revoke",
        intent: dialog::Intent::Inbox(Intent::Revoke { capability: capability.clone() }),
    }
}
