//! What the accessibility tree does not say of a page's nodes, from a snapshot of its DOM.

use std::collections::HashSet;

use serde_json::{Value, json};

/// Each by backend node id.
#[derive(Default)]
pub struct Styles {
    pub transparent: HashSet<u64>,
    /// Text and images that a click would do something on, though they have no role.
    pub clickable: HashSet<u64>,
    pub passwords: HashSet<u64>,
    pub file_inputs: HashSet<u64>,
}

impl Styles {
    /// The parameters of `DOMSnapshot.captureSnapshot`.
    pub fn wanted() -> Value {
        json!({"computedStyles": ["opacity", "cursor"]})
    }

    pub fn of(snapshot: &Value) -> Self {
        let mut styles = Self::default();
        for document in items(&snapshot["documents"]) {
            styles.add(document, items(&snapshot["strings"]));
        }
        styles
    }

    fn add(&mut self, document: &Value, strings: &[Value]) {
        let string = |at: &Value| index(at).and_then(|at| strings.get(at)?.as_str()).unwrap_or("");
        let (nodes, layout) = (&document["nodes"], &document["layout"]);
        let ids = items(&nodes["backendNodeId"]);
        let mut looks = vec![("1", ""); ids.len()];
        for (node, style) in items(&layout["nodeIndex"]).iter().zip(items(&layout["styles"])) {
            if let Some(look) = index(node).and_then(|node| looks.get_mut(node)) {
                *look = (string(&style[0]), string(&style[1]));
            }
        }
        let listens = HashSet::<usize>::from_iter(
            items(&nodes["isClickable"]["index"]).iter().filter_map(index),
        );
        // A parent comes before its children.
        let mut is_faded = vec![false; ids.len()];
        for (node, (id, (opacity, cursor))) in
            ids.iter().filter_map(Value::as_u64).zip(looks).enumerate()
        {
            let (name, parent) =
                (string(&nodes["nodeName"][node]), index(&nodes["parentIndex"][node]));
            // A styled checkbox or file button lies transparent over its picture.
            is_faded[node] = opacity == "0" && !matches!(name, "INPUT" | "SELECT" | "#text")
                || parent.and_then(|parent| is_faded.get(parent)) == Some(&true);
            self.transparent.extend(is_faded[node].then_some(id));
            let is_heard = parent.is_some_and(|parent| {
                listens.contains(&parent)
                    && !matches!(string(&nodes["nodeName"][parent]), "BODY" | "LABEL")
            });
            let is_in_label = parent.is_some_and(|it| string(&nodes["nodeName"][it]) == "LABEL");
            let is_clickable =
                cursor == "pointer" && !is_in_label || is_heard || listens.contains(&node);
            self.clickable.extend(is_clickable.then_some(id));
            let mut attributes = items(&nodes["attributes"][node]).chunks_exact(2);
            let kind = attributes.find(|pair| name == "INPUT" && string(&pair[0]) == "type");
            match kind.map(|pair| string(&pair[1]).to_lowercase()).as_deref() {
                Some("password") => self.passwords.extend([id]),
                Some("file") => self.file_inputs.extend([id]),
                _ => {}
            }
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn index(number: &Value) -> Option<usize> {
    number.as_u64()?.try_into().ok()
}
