//! One document's accessibility tree as the lines of a snapshot.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;

use super::styles::Styles;
use crate::browser::cdp::words;

const CONTROLS: &str = "button link textbox searchbox combobox listbox option checkbox radio switch \
    slider spinbutton tab menuitem menuitemcheckbox menuitemradio treeitem DisclosureTriangle \
    DisclosureTriangleGrouped ColorWell Date DateTime InputTime";
/// The controls that may hold others.
const CONTAINERS: [&str; 4] = ["listbox", "treeitem", "link", "combobox"];
const LANDMARKS: [&str; 5] = ["heading", "dialog", "alertdialog", "alert", "status"];
const STATES: [&str; 7] =
    ["checked", "pressed", "selected", "expanded", "disabled", "required", "invalid"];
const MAX_ROW_TEXTS: usize = 24;
const MAX_OPTIONS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Control,
    Landmark,
    Frame,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub kind: Kind,
    pub node: u64,
    /// As in `button "Save"`.
    pub name: String,
    /// Its value and states.
    pub details: String,
    /// The nearest text around it, which tells one row's button from another's.
    pub context: String,
}

/// A node that was reached, with the texts under it.
struct Visit<'a> {
    node: &'a Value,
    parent: Option<usize>,
    texts: Range<usize>,
    is_in_control: bool,
}

/// Depth is the page's to choose, so nothing here recurses.
pub fn outline(nodes: &[Value], styles: &Styles) -> Vec<Entry> {
    let by_id = HashMap::<_, _>::from_iter(nodes.iter().map(|it| (words(&it["nodeId"]), it)));
    let children = |node: &Value| {
        let ids = node["childIds"].as_array().into_iter().flatten();
        Vec::from_iter(ids.filter_map(|id| by_id.get(words(id)).copied()))
    };
    let (mut visits, mut texts, mut listed) = (Vec::<Visit>::new(), Vec::new(), Vec::new());
    let mut waiting = Vec::from_iter(nodes.first().map(|root| (root, None::<usize>)));
    while let Some((node, parent)) = waiting.pop() {
        if styles.transparent.contains(&backend_id(node)) || visits.len() > nodes.len() {
            continue;
        }
        let (role, first_text) = (role_of(node), texts.len());
        let is_in_control = parent.is_some_and(|parent| visits[parent].is_in_control);
        let kind = kind_of(node, styles, is_in_control);
        let is_control = kind == Some(Kind::Control);
        listed.extend(kind.map(|kind| (visits.len(), kind)));
        texts.extend((role == "StaticText").then(|| name_of(node)));
        if role != "MenuListPopup" && (!is_control || CONTAINERS.contains(&role)) {
            waiting.extend(children(node).into_iter().rev().map(|it| (it, Some(visits.len()))));
        }
        let (texts, is_in_control) = (first_text..texts.len(), is_in_control || is_control);
        visits.push(Visit { node, parent, texts, is_in_control });
    }
    for index in (0..visits.len()).rev() {
        if let (Some(parent), end) = (visits[index].parent, visits[index].texts.end) {
            visits[parent].texts.end = visits[parent].texts.end.max(end);
        }
    }
    let entry = |(index, kind): (usize, Kind)| {
        let Visit { node, texts: own, .. } = &visits[index];
        let mut ancestors =
            std::iter::successors(Some(&visits[index]), |it| visits.get(it.parent?));
        let around =
            ancestors.find(|visit| visit.texts.len() > own.len()).map(|it| it.texts.clone());
        // A row or a card is told by all its words, and a place on a page by those just before.
        let before = own.start.saturating_sub(1)..own.start;
        let around = around.map(|all| if all.len() > MAX_ROW_TEXTS { before } else { all });
        let around = around.into_iter().flatten().filter(|text| !own.contains(text));
        let name = match name_of(node) {
            "" => joined(own.clone().map(|text| texts[text]), 200),
            name => joined([name].into_iter(), 120),
        };
        let options = children(node).into_iter().filter(|it| role_of(it) == "MenuListPopup");
        let is_offered = |option: &&Value| property(option, "disabled") != Some(&true.into());
        let options = options.flat_map(&children).flat_map(|it| match role_of(it) {
            "option" | "MenuListOption" => vec![it],
            _ => children(it),
        });
        (kind != Kind::Landmark || !name.is_empty()).then(|| Entry {
            kind,
            node: backend_id(node),
            name: format!("{} {name:?}", shown_role(node, styles)).replace(" \"\"", ""),
            details: details(node, styles, options.filter(is_offered).map(name_of).collect()),
            context: joined(around.map(|text| texts[text]), 60),
        })
    };
    listed.into_iter().filter_map(entry).collect()
}

fn kind_of(node: &Value, styles: &Styles, is_in_control: bool) -> Option<Kind> {
    let role = role_of(node);
    let is_editor =
        property(node, "editable").is_some() && property(node, "focusable") == Some(&true.into());
    let is_bare = matches!(role, "StaticText" | "image" | "Canvas") && !is_in_control;
    let has_face = role != "StaticText" || !name_of(node).is_empty();
    match role {
        "" | "RootWebArea" => None,
        "Iframe" | "IframePresentational" => Some(Kind::Frame),
        _ if LANDMARKS.contains(&role) => Some(Kind::Landmark),
        _ if is_editor || CONTROLS.split_whitespace().any(|it| it == role) => Some(Kind::Control),
        _ => (is_bare && has_face && styles.clickable.contains(&backend_id(node)))
            .then_some(Kind::Control),
    }
}

fn shown_role<'a>(node: &'a Value, styles: &Styles) -> &'a str {
    match role_of(node) {
        _ if styles.passwords.contains(&backend_id(node)) => "password",
        _ if styles.file_inputs.contains(&backend_id(node)) => "file",
        "StaticText" | "image" | "Canvas" => "clickable",
        "Iframe" | "IframePresentational" => "frame",
        "DisclosureTriangle" | "DisclosureTriangleGrouped" => "summary",
        "generic" => "textbox",
        "ColorWell" => "color",
        "Date" | "DateTime" => "date",
        "InputTime" => "time",
        role => role,
    }
}

fn details(node: &Value, styles: &Styles, options: Vec<&str>) -> String {
    let mut details = match &node["value"]["value"] {
        Value::String(text) if text.is_empty() => String::new(),
        Value::String(_) if styles.passwords.contains(&backend_id(node)) => " (filled)".into(),
        Value::String(text) => format!(" = {:?}", joined([text.as_str()].into_iter(), 200)),
        Value::Number(number) => format!(" = {number}"),
        _ => String::new(),
    };
    for state in STATES {
        match property(node, state)
            .map(|value| value.as_str().map_or(value.to_string(), Into::into))
            .as_deref()
        {
            Some("true") => details += &format!(" {state}"),
            Some("mixed") => details += " mixed",
            _ => {}
        }
    }
    if !options.is_empty() {
        let shown =
            options.iter().take(MAX_OPTIONS).map(|name| format!("{:?}", format!("{name:.60}")));
        let more = options.len().checked_sub(MAX_OPTIONS + 1).map(|it| format!("{} more", it + 1));
        details += &format!(" options: {}", Vec::from_iter(shown.chain(more)).join(", "));
    }
    details
}

/// Empty for a node that is hidden, inert or only there for layout.
fn role_of(node: &Value) -> &str {
    if node["ignored"] == true { "" } else { words(&node["role"]["value"]) }
}

fn name_of(node: &Value) -> &str {
    words(&node["name"]["value"]).trim()
}

fn backend_id(node: &Value) -> u64 {
    node["backendDOMNodeId"].as_u64().unwrap_or_default()
}

fn property<'a>(node: &'a Value, name: &str) -> Option<&'a Value> {
    node["properties"]
        .as_array()?
        .iter()
        .find(|it| it["name"] == name)
        .map(|it| &it["value"]["value"])
}

fn joined<'a>(texts: impl Iterator<Item = &'a str>, most_chars: usize) -> String {
    let words = Vec::from_iter(texts.flat_map(str::split_whitespace).take(most_chars)).join(" ");
    words
        .char_indices()
        .nth(most_chars)
        .map_or(words.clone(), |(end, _)| format!("{}…", &words[..end]))
}
