//! Reading arguments as models send them, which is not always as the schema asked.

use canopy_protocol::{Declaration, Error};
use serde_json::Value;

use super::schema::{Fields, Parameters, forms_of, strings};

/// Prompts give it along with a node's, an edge's or a run's id, which is enough alone.
const HARMLESS_EXTRA: &str = "graph_id";

const MAX_ARGUMENTS: usize = 100;

/// Gives the arguments in their declared types. `is_neighbour` knows the parameters of the tool's
/// other actions, which some models fill in with blanks.
pub fn read(
    parameters: &Parameters,
    mut given: Fields,
    is_neighbour: impl Fn(&str) -> bool,
) -> Fields {
    given.retain(|name, value| {
        let is_filler = name == HARMLESS_EXTRA || is_blank(value) && is_neighbour(name);
        parameters.properties.contains_key(name) || !is_filler
    });
    for (name, value) in &mut given {
        // Only here: deeper down, text of no declared type may well look like JSON.
        let is_meant = |parsed: &Value| match parameters.properties.get(name) {
            Some(schema) => types(schema).is_empty() && (parsed.is_object() || parsed.is_array()),
            // The prefix of an id may be all digits.
            None => !name.ends_with("id"),
        };
        if let Some(parsed) = parsed(value).filter(is_meant) {
            *value = parsed;
        }
    }
    fit_fields(&parameters.properties, &mut given);
    given
}

/// Refuses an argument that would be passed over in silence.
pub fn check(
    parameters: &Parameters,
    given: &Fields,
    is_ignored: impl Fn(&str) -> bool,
) -> Result<(), String> {
    if given.len() > MAX_ARGUMENTS {
        return Err(format!("it was given more than {MAX_ARGUMENTS} arguments"));
    }
    let mut unlisted = given.iter().filter(|(name, _)| !parameters.properties.contains_key(*name));
    match unlisted.find(|(name, value)| !value.is_null() && is_ignored(name)) {
        Some((name, _)) => {
            let meant = did_you_mean(name, parameters.properties.keys().map(String::as_str));
            Err(format!("it takes no `{name:.60}`{meant}"))
        }
        None => Ok(()),
    }
}

/// Reads and checks them for one operation, outside any consolidated tool.
pub fn read_for(declaration: &Declaration, given: Fields) -> Result<Fields, Error> {
    let parameters = Parameters::of(&(declaration.schema)());
    let fields = read(&parameters, given, |_| false);
    check(&parameters, &fields, |name| (declaration.ignores)(&fields, name)).map_err(|fault| {
        let (name, signature) = (declaration.name, parameters.signature());
        Error::bad_request(format!(
            "{name}: {fault}. Its parameters (* is required): ({signature})"
        ))
    })?;
    Ok(fields)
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
        // A browser's ref is shown as `[7]`.
        let only = parsed.as_ref().and_then(Value::as_array).filter(|list| list.len() == 1);
        let in_brackets = only.map(|list| list[0].clone()).filter(Value::is_u64);
        if let Some(fitting) =
            [parsed, whole, as_text, as_list, in_brackets].into_iter().flatten().find(is_taken)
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

    fn read_as_declared(given: Value) -> Value {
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
        read(&parameters, given.as_object().unwrap().clone(), |name| name == "other").into()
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
            assert_eq!(read_as_declared(given)[name], meant, "{name}");
        }
    }

    #[test]
    fn only_the_blanks_that_mean_nothing_are_left_out() {
        let nothing = json!({"name": "", "force": null, "mode": "", "limit": "", "other": []});
        assert_eq!(read_as_declared(nothing), json!({"name": ""}));
        let meant = json!({"limit": null, "resume": false, "other": 1});
        assert_eq!(read_as_declared(meant.clone()), meant);
    }
}
