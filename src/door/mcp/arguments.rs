//! Reading arguments as models send them, which is not always as the schema asked.

use serde_json::Value;

use super::schema::{Fields, Parameters, forms_of, strings};

/// Prompts give it along with a node's, an edge's or a run's id, which is enough alone.
const HARMLESS_EXTRA: &str = "graph_id";

/// Gives the arguments in their declared types, or says what is wrong with them.
pub fn read(parameters: &Parameters, mut given: Fields) -> Result<Fields, String> {
    if !parameters.is_open {
        // Some models fill in every parameter of a tool, those of its other actions too.
        given.retain(|name, value| {
            parameters.properties.contains_key(name) || !(is_blank(value) || name == HARMLESS_EXTRA)
        });
        if let Some(unknown) = given.keys().find(|name| !parameters.properties.contains_key(*name))
        {
            let meant = did_you_mean(unknown, parameters.properties.keys().map(String::as_str));
            return Err(format!("it takes no `{unknown:.60}`{meant}"));
        }
    }
    for (name, value) in &mut given {
        // Only here: deeper down, text of no declared type may well look like JSON.
        if parameters.properties.get(name).is_some_and(|schema| types(schema).is_empty())
            && let Some(parsed) = parsed(value).filter(|it| it.is_object() || it.is_array())
        {
            *value = parsed;
        }
    }
    fit_fields(&parameters.properties, &mut given);
    let missing = parameters.required.iter().filter(|name| !given.contains_key(*name));
    match missing.map(|name| format!("`{name}`")).collect::<Vec<_>>() {
        missing if missing.is_empty() => Ok(given),
        missing => Err(format!("it needs {}", missing.join(" and "))),
    }
}

/// Such as ` (did you mean `name`?)`, or nothing.
pub fn did_you_mean<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let word = format!("{word:.60}");
    let likely = known.map(|name| (strsim::damerau_levenshtein(&word, name), name));
    let is_part = |name: &str| name.split('_').any(|part| part == word);
    let nearest = likely.filter(|(edits, name)| *edits <= 2 || is_part(name)).min();
    nearest.map(|(_, name)| format!(" (did you mean `{name}`?)")).unwrap_or_default()
}

fn fit_fields(properties: &Fields, fields: &mut Fields) {
    fields.retain(|name, value| {
        let Some(schema) = properties.get(name) else { return true };
        if *value == "" && !takes_any_text(schema) {
            return false;
        }
        fit(schema, value);
        let types = types(schema);
        !value.is_null() || types.is_empty() || types.contains(&"null")
    });
}

fn fit(schema: &Value, value: &mut Value) {
    let types = types(schema);
    let is_taken = |value: &Value| types.iter().any(|kind| is_of_type(value, kind));
    if !is_taken(value) {
        let as_text = (value.is_number() || value.is_boolean()).then(|| value.to_string().into());
        let parsed = parsed(value);
        let number = parsed.as_ref().unwrap_or(value).as_f64();
        let whole = number.filter(|it| it.fract() == 0.0).map(|it| Value::from(it as i64));
        // What looks like a list and cannot be read as one is a mistake, not a list's one item.
        let is_item = !value.is_null() && !value.as_str().is_some_and(|it| it.starts_with('['));
        let as_list = is_item.then(|| Value::Array(vec![value.clone()]));
        if let Some(fitting) =
            [parsed, whole, as_text, as_list].into_iter().flatten().find(is_taken)
        {
            *value = fitting;
        }
    } else if let Some(structure) = parsed(value).filter(|it| it.is_object() && is_taken(it)) {
        *value = structure;
    }
    for form in forms_of(schema) {
        match (&mut *value, form["properties"].as_object()) {
            (Value::Object(fields), Some(properties)) => fit_fields(properties, fields),
            (Value::Array(items), _) if form["items"].is_object() => {
                items.iter_mut().for_each(|item| fit(&form["items"], item));
            }
            _ => {}
        }
    }
}

fn parsed(value: &Value) -> Option<Value> {
    match value.as_str()? {
        "True" => Some(true.into()),
        "False" => Some(false.into()),
        text => serde_json::from_str(text).ok(),
    }
}

/// With none, anything goes.
fn types(schema: &Value) -> Vec<&str> {
    forms_of(schema).into_iter().flat_map(|form| strings(&form["type"])).collect()
}

fn takes_any_text(schema: &Value) -> bool {
    forms_of(schema).into_iter().any(|form| {
        let is_free = form["enum"].is_null() && form["const"].is_null();
        is_free && (form["type"].is_null() || strings(&form["type"]).any(|kind| kind == "string"))
    })
}

fn is_of_type(value: &Value, kind: &str) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || kind == "integer" && !number.is_f64(),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_on) => !is_on,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read_as_declared(given: Value) -> Result<Value, String> {
        let member = json!({"type": "object", "properties": {"minutes": {"type": "integer"}}});
        let schema = json!({"required": ["name"], "properties": {
            "name": {"type": "string"},
            "limit": {"type": ["integer", "null"]},
            "force": {"type": "boolean"},
            "mode": {"type": ["string", "null"], "enum": ["skip", null]},
            "specs": {"type": "array", "items": {"type": "string"}},
            "members": {"type": ["array", "null"], "items": member},
            "config": {"type": "object", "additionalProperties": true},
            "document": true,
        }});
        let parameters = Parameters::of(schema.as_object().unwrap());
        read(&parameters, given.as_object().unwrap().clone()).map(Value::Object)
    }

    #[test]
    fn what_a_model_meant_is_taken() {
        for (name, sent, meant) in [
            ("name", json!(12345678), json!("12345678")),
            ("name", json!("{\"a\": 1}"), json!("{\"a\": 1}")),
            ("name", json!("null"), json!("null")),
            ("limit", json!(" 5"), json!(5)),
            ("limit", json!(5.0), json!(5)),
            ("limit", json!(5.5), json!(5.5)),
            ("limit", json!("null"), json!(null)),
            ("force", json!("False"), json!(false)),
            ("specs", json!("[\"a\", 7]"), json!(["a", "7"])),
            ("specs", json!("a"), json!(["a"])),
            ("specs", json!("[a"), json!("[a")),
            ("members", json!("[{\"minutes\": \"8\"}]"), json!([{"minutes": 8}])),
            ("members", json!(["{\"minutes\": 8}"]), json!([{"minutes": 8}])),
            ("config", json!("{\"value\": \"[1]\"}"), json!({"value": "[1]"})),
            ("document", json!("{\"name\": \"7\"}"), json!({"name": "7"})),
        ] {
            let mut given = json!({"name": "n"});
            given[name] = sent;
            assert_eq!(read_as_declared(given).unwrap()[name], meant, "{name}");
        }
    }

    #[test]
    fn blanks_are_left_out_and_other_strays_are_named() {
        let blanks = json!({"name": "", "force": null, "mode": "", "limit": "", "x": [], "y": 0});
        assert_eq!(read_as_declared(blanks), Ok(json!({"name": ""})));
        let stray = read_as_declared(json!({"name": "n", "member": "a"}));
        assert_eq!(stray.unwrap_err(), "it takes no `member` (did you mean `members`?)");
        assert_eq!(read_as_declared(json!({"name": null})).unwrap_err(), "it needs `name`");
    }
}
