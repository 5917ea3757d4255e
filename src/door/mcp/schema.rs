//! Parameters as a model is shown them: in few bytes, and in the forms that every model API takes.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

pub type Fields = Map<String, Value>;

/// What an operation takes, as its declaration has it.
#[derive(Clone)]
pub struct Parameters {
    pub properties: Fields,
    pub required: Vec<String>,
}

impl Parameters {
    pub fn of(schema: &Fields) -> Self {
        let schema = Value::Object(schema.clone());
        Self {
            properties: schema["properties"].as_object().cloned().unwrap_or_default(),
            required: strings(&schema["required"]).map(str::to_owned).collect(),
        }
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        if let Some(property) = self.properties.remove(from) {
            self.properties.insert(to.into(), property);
        }
        self.required.iter_mut().filter(|name| *name == from).for_each(|name| *name = to.into());
    }

    /// Such as `name*, workdir*, description`.
    pub fn signature(&self) -> String {
        let optional = self.properties.keys().filter(|name| !self.required.contains(name));
        let required = self.required.iter().map(|name| format!("{name}*"));
        required.chain(optional.cloned()).collect::<Vec<_>>().join(", ")
    }

    pub fn shown(&self) -> Fields {
        let properties = self.properties.iter().map(|(name, it)| (name.clone(), compact(it)));
        object(properties.collect(), &self.required)
    }
}

/// One flat object for all the actions, since some APIs take no `oneOf` at a tool's top level.
pub fn merged(actions: &[(&str, &Parameters)]) -> Fields {
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for (action, parameters) in actions {
        for (name, property) in &parameters.properties {
            uses.entry(name.clone()).or_default().push((*action, compact(property)));
        }
    }
    let mut properties: Fields =
        uses.into_iter().map(|(name, uses)| (name, shared_property(uses))).collect();
    let words: Vec<_> = actions.iter().map(|(action, _)| action).collect();
    properties.insert("action".into(), json!({"type": "string", "enum": words}));
    object(properties, &["action".into()])
}

fn object(properties: Fields, required: &[String]) -> Fields {
    let mut schema = Fields::from_iter([("type".into(), "object".into())]);
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

/// A parameter that several actions take. Where they mean different things by it, it says so.
fn shared_property(uses: Vec<(&str, Value)>) -> Value {
    let mut meanings: Vec<(String, Vec<&str>)> = Vec::new();
    let mut forms = Vec::new();
    for (action, mut form) in uses {
        if let Some(Value::String(text)) = form.as_object_mut().and_then(take_description) {
            match meanings.iter_mut().find(|(known, _)| *known == text) {
                Some((_, actions)) => actions.push(action),
                None => meanings.push((text, vec![action])),
            }
        }
        forms.push(form);
    }
    let is_agreed = meanings.first().is_some_and(|(_, actions)| actions.len() == forms.len());
    let mut property = any_of(forms);
    let meanings = meanings.into_iter().map(|(text, actions)| match is_agreed {
        true => text,
        false => format!("{}: {text}", actions.join(", ")),
    });
    let description = meanings.collect::<Vec<_>>().join(" ");
    if !description.is_empty() {
        property["description"] = description.into();
    }
    property
}

fn take_description(schema: &mut Fields) -> Option<Value> {
    schema.remove("description")
}

/// Leaves out what a model does not need. Null is offered only where the description speaks of it.
fn compact(schema: &Value) -> Value {
    let description = schema["description"].as_str().map(one_line);
    let mut forms: Vec<_> = forms_of(schema).into_iter().flat_map(compact_form).collect();
    if !description.as_ref().is_some_and(|text| text.to_lowercase().contains("null")) {
        forms.retain(|form| form["type"] != "null");
    }
    let mut compacted = any_of(forms);
    if let Some(description) = description {
        compacted["description"] = description.into();
    }
    compacted
}

/// Gives a schema for each type that the form allows.
fn compact_form(form: &Value) -> Vec<Value> {
    let of_type = |kind: &str| {
        let mut plain = json!({"type": kind});
        match (kind, form["properties"].as_object()) {
            ("string", _) => {
                let words: Vec<_> = strings(&form["enum"]).chain(form["const"].as_str()).collect();
                if !words.is_empty() {
                    plain["enum"] = words.into();
                }
            }
            ("array", _) => plain["items"] = compact(&form["items"]),
            ("object", Some(_)) => {
                plain = form.as_object().map(|it| Parameters::of(it).shown()).into();
            }
            ("object", None) if form["additionalProperties"].is_object() => {
                plain["additionalProperties"] = compact(&form["additionalProperties"]);
            }
            _ => {}
        }
        plain
    };
    strings(&form["type"]).map(of_type).collect()
}

fn any_of(forms: Vec<Value>) -> Value {
    let mut distinct: Vec<Value> = Vec::new();
    for form in forms.iter().flat_map(forms_of) {
        let is_string = |form: &Value| form["type"] == "string";
        match distinct
            .iter_mut()
            .find(|known| *known == form || is_string(known) && is_string(form))
        {
            Some(known) if known == form => {}
            Some(known) => *known = either_string(known, form),
            None => distinct.push(form.clone()),
        }
    }
    match <[Value; 1]>::try_from(distinct) {
        Ok([only]) => only,
        Err(none) if none.is_empty() => json!({}),
        Err(several) => json!({"anyOf": several}),
    }
}

fn either_string(first: &Value, second: &Value) -> Value {
    if first["enum"].is_null() || second["enum"].is_null() {
        return json!({"type": "string"});
    }
    let mut words: Vec<_> = strings(&first["enum"]).collect();
    let added: Vec<_> = strings(&second["enum"]).filter(|word| !words.contains(word)).collect();
    words.extend(added);
    json!({"type": "string", "enum": words})
}

/// The alternatives of a schema, or else itself.
pub fn forms_of(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(alternatives) => alternatives.iter().flat_map(forms_of).collect(),
        None => vec![schema],
    }
}

/// A string, or the strings of a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str)
}

pub fn one_line(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}
