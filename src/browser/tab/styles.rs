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
        let name_of = |node: usize| string(&nodes["nodeName"][node]);
        let parent_of = |node: usize| index(&nodes["parentIndex"][node]);
        let attribute = |node: usize, name: &str| {
            let mut pairs = items(&nodes["attributes"][node]).chunks_exact(2);
            pairs.find(|pair| string(&pair[0]) == name).map(|pair| string(&pair[1]))
        };
        // A parent comes before its children.
        let mut labels = Vec::<Option<usize>>::new();
        for node in 0..ids.len() {
            let inherited = parent_of(node).and_then(|parent| *labels.get(parent)?);
            labels.push((name_of(node) == "LABEL").then_some(node).or(inherited));
        }
        // The labels whose input is not drawn, as with a styled switch.
        let undrawn =
            (0..ids.len()).filter(|node| name_of(*node) == "INPUT" && looks[*node].1.is_empty());
        let undrawn_ids =
            HashSet::<_>::from_iter(undrawn.clone().filter_map(|it| attribute(it, "id")));
        let is_for_undrawn =
            |label: &usize| attribute(*label, "for").is_some_and(|id| undrawn_ids.contains(id));
        let named = labels.iter().flatten().copied().filter(is_for_undrawn);
        let stand_ins = HashSet::<_>::from_iter(undrawn.filter_map(|it| labels[it]).chain(named));
        let mut is_faded = vec![false; ids.len()];
        for (node, (id, (opacity, cursor))) in
            ids.iter().filter_map(Value::as_u64).zip(looks).enumerate()
        {
            let (name, parent) = (name_of(node), parent_of(node));
            // A styled checkbox or file button lies transparent over its picture.
            is_faded[node] = opacity == "0" && !matches!(name, "INPUT" | "SELECT" | "#text")
                || parent.and_then(|parent| is_faded.get(parent)) == Some(&true);
            self.transparent.extend(is_faded[node].then_some(id));
            // A list often listens for its items.
            let around = std::iter::successors(parent, |it| parent_of(*it));
            let is_heard = around
                .take(2)
                .any(|it| listens.contains(&it) && !matches!(name_of(it), "BODY" | "HTML"));
            let is_clickable = match labels[node] {
                // A control that is drawn is listed itself.
                Some(label) => stand_ins.contains(&label),
                None => cursor == "pointer" || is_heard || listens.contains(&node),
            };
            self.clickable.extend(is_clickable.then_some(id));
            let kind = attribute(node, "type").filter(|_| name == "INPUT");
            match kind.map(str::to_lowercase).as_deref() {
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
