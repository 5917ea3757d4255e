//! What an event's markers stand for, in a prompt and in a command's environment.

use crate::graph::owed::Debt;
use crate::graph::shape::standing::HOOK_MARKERS;
use crate::graph::template::Template;
use crate::process::Environment;

const ABSENT: &str = "(none)";
/// Linux starts no program that has a variable above 128 KiB.
const LONGEST_VALUE: usize = 64 << 10;

pub fn text(debt: &Debt, template: Option<&str>) -> String {
    Template::parse(template.unwrap_or_default()).render(|marker| value(debt, marker))
}

/// Its markers become references to `variables`, so the shell never parses a value.
pub fn command(template: Option<&str>) -> String {
    Template::parse(template.unwrap_or_default()).render_command(variable)
}

pub fn variables(debt: &Debt) -> Environment {
    let event = (variable("event"), debt.occasion.event.to_string());
    HOOK_MARKERS
        .iter()
        .map(|marker| (variable(marker), value(debt, marker)))
        .chain([event])
        .collect()
}

fn variable(marker: &str) -> String {
    format!("CANOPY_HOOK_{}", marker.to_uppercase())
}

/// A blocker is an agent's own text, and a control character in it would be a key to a session.
fn value(debt: &Debt, marker: &str) -> String {
    let value = debt.values.get(marker).map_or(ABSENT, String::as_str);
    let value = &value[..value.floor_char_boundary(LONGEST_VALUE)];
    value.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), " ")
}
