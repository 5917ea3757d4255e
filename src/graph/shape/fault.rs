//! What is wrong with a document, and reading that goes on past the first such thing.

use canopy_protocol::Error;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use crate::wording::nearest;

/// Each fault costs one more reading of its object.
const MAX_FAULTS_OF_AN_OBJECT: usize = 20;

/// Words that other engines' documents hold, and what does their job here.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("variant `deliver`", "`deliver` nodes are not supported; use a check that runs the command"),
    ("variant `join`", "a join is no node of its own; an ensemble brings its join with it"),
    ("variant `random`", "`random` ensembles are not supported; use `round_robin` or `cascade`"),
    ("field `decision`", "`decision` routers are not supported; take that key out"),
    (
        "field `trigger_prompt`",
        "`trigger_prompt` is not supported; put its text in the first agent's prompt, since a \
         trigger with no spec to take runs the graph once",
    ),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    /// Such as `nodes[2].config.command`.
    pub path: String,
    pub message: String,
    /// The node in whose config it is, if the message does not say.
    pub node: Option<String>,
}

impl Fault {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into(), node: None }
    }

    /// The same fault, seen from the object that has this one's at `place`.
    pub fn under(self, place: &str) -> Self {
        let dot = if place.is_empty() || self.path.is_empty() { "" } else { "." };
        Self { path: format!("{place}{dot}{}", self.path), ..self }
    }
}

impl From<Fault> for Error {
    fn from(Fault { path, message, node }: Fault) -> Self {
        Self::bad_request(match (node, path.split_once("config.")) {
            (Some(node), Some((_, key))) => format!("node `{node}`: field '{key}': {message}"),
            (Some(node), None) => format!("node `{node}`: {message}"),
            (None, _) => message,
        })
    }
}

/// Reads `fields` as a `T`. A key that is wrong is noted and left out, and so is one that is null.
/// `also_known` are the keys beside these that a misspelt one may have meant.
pub fn decode<T: DeserializeOwned>(
    mut fields: Map<String, Value>,
    also_known: &[&str],
    faults: &mut Vec<Fault>,
) -> Option<T> {
    fields.retain(|_, value| !value.is_null());
    let (mut value, mut left_out) = (Value::Object(fields), Vec::new());
    for _ in 0..MAX_FAULTS_OF_AN_OBJECT {
        let error = match serde_path_to_error::deserialize(&value) {
            Ok(read) => return Some(read),
            Err(error) => error,
        };
        let (path, cause) = (Vec::from_iter(error.path()), error.inner().to_string());
        if !left_out.iter().any(|key| cause == format!("missing field `{key}`")) {
            let shown = if path.is_empty() { String::new() } else { error.path().to_string() };
            faults.push(Fault::new(shown, explain(&cause, also_known)));
        }
        left_out.push(leave_out(&mut value, &path)?);
    }
    None
}

/// Removes the innermost key on a path, and gives it.
fn leave_out(value: &mut Value, path: &[&Segment]) -> Option<String> {
    match path.split_first()? {
        (Segment::Seq { index }, rest) => leave_out(value.get_mut(index)?, rest),
        (Segment::Map { key }, rest) => leave_out(value.get_mut(key)?, rest)
            .or_else(|| value.as_object_mut()?.remove(key).map(|_| key.clone())),
        _ => None,
    }
}

/// Serde's complaint, with the next step.
fn explain(cause: &str, also_known: &[&str]) -> String {
    let Some(unknown) = cause.strip_prefix("unknown ") else {
        let plain = cause.replace("expected a sequence", "expected a list");
        return ["u32", "usize", "u64"]
            .iter()
            .fold(plain, |text, it| text.replace(&format!("expected {it}"), "expected a count"))
            .replace("expected f64", "expected a number");
    };
    if let Some((_, advice)) = UNSUPPORTED.iter().find(|(word, _)| unknown.starts_with(word)) {
        return (*advice).into();
    }
    let mut quoted = unknown.split('`').skip(1).step_by(2);
    let (word, is_key) = (quoted.next().unwrap_or_default(), unknown.starts_with("field"));
    let mut known: Vec<_> = quoted.collect();
    known.extend(also_known.iter().filter(|_| is_key));
    let what = if is_key { "field" } else { "value" };
    match nearest(word, known.iter().copied()) {
        Some(meant) => format!("unknown {what} `{word:.80}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{word:.80}`; use one of {}", known.join(", ")),
    }
}
