//! The dialog that asks for a few values. Its fields go by their labels.

use std::str::FromStr;

use super::dialog::Intent;
use super::editor::{Editor, line_editor, lines_editor};
use super::models::Picks;
use crate::theme::Role;

const SWITCH: [&str; 2] = ["no", "yes"];

#[derive(Debug)]
pub enum Value {
    Text(Editor),
    /// `suffix` ends the name of the file that `$EDITOR` gets.
    Lines {
        editor: Editor,
        suffix: &'static str,
    },
    Choice {
        options: Vec<String>,
        chosen: usize,
    },
}

#[derive(Debug)]
pub struct Field {
    pub label: String,
    pub value: Value,
    /// A choice shows it while it does not apply.
    pub placeholder: String,
    /// The model picker can fill it.
    pub picks: Option<Picks>,
    initial: String,
    /// What to say if it is left empty.
    missing: Option<String>,
    /// Enter in the field before leads here while this is empty.
    is_expected: bool,
    /// It applies only while that field holds one of these.
    condition: Option<(String, Vec<String>)>,
    /// Shown while the field holds this.
    notes: Vec<(String, Role, String)>,
}

#[derive(Debug)]
pub struct Form {
    pub title: String,
    /// What submitting is called.
    pub verb: &'static str,
    pub intent: Intent,
    pub fields: Vec<Field>,
    pub note: String,
    /// A place in `fields`.
    pub cursor: usize,
    /// The number of the submission that the daemon has yet to answer.
    pub awaited: Option<u64>,
    pub error: Option<String>,
    /// It was opened only to hold a text for `$EDITOR`, and is submitted when that is saved.
    pub passing: bool,
    /// Escape was pressed once over a text that would be lost.
    pub leaving: bool,
    pub tabs: Option<Tabs>,
}

/// Two forms in one dialog.
#[derive(Debug)]
pub struct Tabs {
    pub names: [&'static str; 2],
    pub shown: usize,
    /// It keeps what was typed in it.
    hidden: Box<Form>,
}

/// What the fields that apply held when a form was submitted. A confirmation has none.
#[derive(Debug, Default)]
pub struct Answers(Vec<Answer>);

#[derive(Debug)]
struct Answer {
    label: String,
    text: String,
    changed: bool,
}

impl Value {
    pub fn text(&self) -> String {
        match self {
            Self::Text(editor) | Self::Lines { editor, .. } => editor.lines().join("\n"),
            Self::Choice { options, chosen } => options.get(*chosen).cloned().unwrap_or_default(),
        }
    }
}

impl Field {
    fn new(label: &str, value: Value) -> Self {
        let (label, initial, placeholder) = (label.into(), value.text(), String::new());
        Self {
            label,
            value,
            placeholder,
            picks: None,
            initial,
            missing: None,
            is_expected: false,
            condition: None,
            notes: vec![],
        }
    }

    pub fn text(label: &str, text: &str) -> Self {
        Self::new(label, Value::Text(line_editor(text)))
    }

    /// For a model of the agent that is chosen in the field labelled `agent`.
    pub fn model(label: &str, text: &str, agent: &str) -> Self {
        let field = Self::text(label, text).placeholder("the agent's default");
        Self { picks: Some(Picks::ModelOf(agent.into())), ..field }
    }

    /// For `cli` or `cli/model`.
    pub fn agent(label: &str, text: &str) -> Self {
        Self { picks: Some(Picks::Agent), ..Self::text(label, text) }
    }

    /// For several of them, with commas between.
    pub fn agents(label: &str, text: &str) -> Self {
        Self { picks: Some(Picks::Agents), ..Self::text(label, text) }
    }

    pub fn lines(label: &str, text: &str, suffix: &'static str) -> Self {
        Self::new(label, Value::Lines { editor: lines_editor(text), suffix })
    }

    /// Starts on `chosen`, or on the first option if that is none of them.
    pub fn choice(
        label: &str,
        options: impl IntoIterator<Item = impl ToString>,
        chosen: &str,
    ) -> Self {
        let options: Vec<_> = options.into_iter().map(|option| option.to_string()).collect();
        let chosen = options.iter().position(|option| option == chosen).unwrap_or_default();
        Self::new(label, Value::Choice { options, chosen })
    }

    pub fn switch(label: &str, on: bool) -> Self {
        Self::choice(label, SWITCH, SWITCH[usize::from(on)])
    }

    pub fn placeholder(self, text: &str) -> Self {
        Self { placeholder: text.into(), ..self }
    }

    pub fn required(self, missing: &str) -> Self {
        Self { missing: Some(missing.into()), ..self.expected() }
    }

    pub fn expected(self) -> Self {
        Self { is_expected: true, ..self }
    }

    /// A switch holds `yes` or `no`.
    pub fn only_if(self, label: &str, holds: impl IntoIterator<Item = impl ToString>) -> Self {
        let holds = holds.into_iter().map(|value| value.to_string()).collect();
        Self { condition: Some((label.into(), holds)), ..self }
    }

    /// Takes the place of the form's note while the field holds `value`.
    pub fn note(mut self, value: &str, role: Role, text: &str) -> Self {
        self.notes.push((value.into(), role, text.into()));
        self
    }

    pub fn is_lines(&self) -> bool {
        matches!(self.value, Value::Lines { .. })
    }

    pub fn is_typed(&self) -> bool {
        !matches!(self.value, Value::Choice { .. })
    }

    pub fn changed(&self) -> bool {
        self.value.text().trim_end() != self.initial.trim_end()
    }
}

impl Form {
    pub fn new(title: &str, verb: &'static str, intent: Intent, fields: Vec<Field>) -> Self {
        Self {
            title: title.into(),
            verb,
            intent,
            fields,
            note: String::new(),
            cursor: 0,
            awaited: None,
            error: None,
            passing: false,
            leaving: false,
            tabs: None,
        }
    }

    /// Puts `other` behind a second tab.
    pub fn beside(self, other: Form, names: [&'static str; 2]) -> Self {
        Self { tabs: Some(Tabs { names, shown: 0, hidden: other.into() }), ..self }
    }

    pub fn switch_tab(&mut self) {
        let Some(mut tabs) = self.tabs.take() else { return };
        std::mem::swap(self, &mut tabs.hidden);
        self.tabs = Some(Tabs { shown: 1 - tabs.shown, ..tabs });
    }

    pub fn has_typing(&self) -> bool {
        self.fields.iter().any(|field| field.is_typed() && field.changed())
            || self.tabs.as_ref().is_some_and(|tabs| tabs.hidden.has_typing())
    }

    pub fn noting(self, note: &str) -> Self {
        Self { note: note.into(), ..self }
    }

    pub fn starting_on(self, label: &str) -> Self {
        let cursor = self.fields.iter().position(|field| field.label == label).unwrap_or_default();
        Self { cursor, ..self }
    }

    /// Whether the field means anything for what is chosen.
    pub fn applies(&self, field: &Field) -> bool {
        let condition = field.condition.as_ref();
        condition.is_none_or(|(label, values)| values.iter().any(|it| self.holds(label, it)))
    }

    pub fn holds(&self, label: &str, value: &str) -> bool {
        self.fields.iter().any(|field| field.label == label && field.value.text() == value)
    }

    fn applying(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| self.applies(field))
    }

    pub fn note(&self) -> (Role, &str) {
        let mut notes = self.applying().flat_map(|field| {
            field.notes.iter().filter(|(value, ..)| *value == field.value.text())
        });
        notes.next().map_or((Role::Muted, &self.note), |(_, role, text)| (*role, text))
    }

    /// The daemon's advice names a flag of the command line, where a form has a field.
    pub fn in_own_terms(&self, refusal: String) -> String {
        if self.fields.iter().all(|field| field.label != "Check") {
            return refusal;
        }
        let advice = [
            ("with --check", "in the Check field"),
            ("use --check", "fill in the Check field"),
            ("change --check", "change the Check field"),
            ("pass `--check ", "type `"),
        ];
        advice.iter().fold(refusal, |text, (flag, field)| text.replace(flag, field))
    }

    pub fn active(&mut self) -> Option<&mut Value> {
        Some(&mut self.fields.get_mut(self.cursor)?.value)
    }

    pub fn is_on_lines(&self) -> bool {
        self.fields.get(self.cursor).is_some_and(Field::is_lines)
    }

    /// Enter after a title leads on to the text that should follow it.
    pub fn is_before_empty_lines(&self) -> bool {
        let is_owed = |next: &Field| next.is_expected && next.value.text().is_empty();
        let next = self.fields.get(self.cursor + 1);
        !self.is_on_lines() && next.is_some_and(|next| next.is_lines() && is_owed(next))
    }

    pub fn move_cursor(&mut self, forward: bool) {
        let count = self.fields.len();
        let step = if forward { 1 } else { count.saturating_sub(1) };
        let mut places = (1..=count).map(|moves| (self.cursor + moves * step) % count);
        self.cursor = places.find(|&at| self.applies(&self.fields[at])).unwrap_or(self.cursor);
    }

    /// Words typed on a choice would be lost, and their spaces would change what is chosen.
    pub fn leave_choice_for_text(&mut self) {
        let takes_it = |(at, field): (usize, &Field)| {
            let is_free = at == self.cursor || field.value.text().is_empty();
            (field.is_typed() && is_free && self.applies(field)).then_some(at)
        };
        let found = self.fields.iter().enumerate().skip(self.cursor).find_map(takes_it);
        self.cursor = found.unwrap_or(self.cursor);
    }

    /// Failing that, the cursor goes to the field that needs filling.
    pub fn answers(&mut self) -> Result<Answers, String> {
        for (at, field) in self.fields.iter().enumerate() {
            if let Some(missing) = &field.missing
                && self.applies(field)
                && field.value.text().trim().is_empty()
            {
                self.cursor = at;
                return Err(missing.clone());
            }
        }
        let answer = |field: &Field| {
            let text = field.value.text();
            let text = if field.is_lines() { text.trim_end() } else { text.trim() };
            Answer { label: field.label.clone(), text: text.into(), changed: field.changed() }
        };
        Ok(Answers(self.applying().map(answer).collect()))
    }
}

impl Answers {
    fn find(&self, label: &str) -> Option<&Answer> {
        self.0.iter().find(|answer| answer.label == label)
    }

    /// What was typed or chosen. It is empty if the field does not apply.
    pub fn text(&self, label: &str) -> &str {
        self.find(label).map_or("", |answer| &answer.text)
    }

    pub fn given(&self, label: &str) -> Option<String> {
        Some(self.text(label).to_owned()).filter(|text| !text.is_empty())
    }

    /// The text, even if empty, unless it is what the form opened with.
    pub fn changed(&self, label: &str) -> Option<String> {
        self.find(label).filter(|answer| answer.changed).map(|answer| answer.text.clone())
    }

    pub fn is_on(&self, label: &str) -> bool {
        self.text(label) == SWITCH[1]
    }

    /// `wanted` says what the field takes, as in `a whole number`.
    pub fn parsed<T: FromStr>(&self, label: &str, wanted: &str) -> Result<Option<T>, String> {
        let fault = |text: &str| format!("{label} takes {wanted}, which `{text}` is not.");
        self.given(label).map(|text| text.parse().map_err(|_| fault(&text))).transpose()
    }
}
