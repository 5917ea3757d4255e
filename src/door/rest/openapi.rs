//! The OpenAPI 3.1 document, whose schemas are those of the routes' types.

use canopy_protocol::skew::VERSION;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::refusal::{Refusal, STATUSES};
use super::{Endpoint, ROOT};

/// The API's names for those of the protocol's types that it uses as they are.
const NAMES: &[(&str, &str)] = &[
    ("AckVista", "VistaAckDto"),
    ("Autonomy", "AutonomyDto"),
    ("Decision", "ConsentDecision"),
    ("Escalation", "EscalationDto"),
    ("Reason", "ConsentReason"),
    ("Thread", "CanopyThreadDto"),
];
const SCHEMAS: &str = "#/components/schemas/";

pub struct Document {
    paths: Value,
    envelopes: Map<String, Value>,
    bodies: SchemaGenerator,
    /// Apart, since a field that is always written may be left out when it is read.
    replies: SchemaGenerator,
}

impl Default for Document {
    fn default() -> Self {
        let mut settings = SchemaSettings::draft2020_12();
        settings.definitions_path = "/components/schemas".into();
        Self {
            paths: json!({}),
            envelopes: Map::new(),
            bodies: settings.clone().into_generator(),
            replies: settings.for_serialize().into_generator(),
        }
    }
}

impl Document {
    /// Gives the operation's entry, to say more in.
    pub fn add<R: JsonSchema>(&mut self, endpoint: &Endpoint) -> &mut Value {
        let Endpoint { method, path, name, summary } = endpoint;
        let mut responses =
            json!({"200": {"description": "Done.", "content": self.envelope::<R>()}});
        for (status, _) in STATUSES {
            responses[*status] = json!({"$ref": format!("#/components/responses/{status}")});
        }
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let text = json!({"type": "string", "minLength": 1});
        let parameters: Value = names
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": text}))
            .collect();
        let entry = &mut self.paths[format!("{ROOT}{path}")][method.as_str().to_lowercase()];
        *entry = json!({
            "operationId": name, "summary": summary, "parameters": parameters, "responses": responses,
        });
        entry
    }

    pub fn add_with_body<B: JsonSchema, R: JsonSchema>(&mut self, endpoint: &Endpoint) {
        let content = as_json(self.bodies.subschema_for::<B>().into());
        let required = schemars::schema_for!(B).get("required").is_some();
        self.add::<R>(endpoint)["requestBody"] = json!({"required": required, "content": content});
    }

    fn envelope<R: JsonSchema>(&mut self) -> Value {
        let own = R::schema_name();
        let name = match own.strip_prefix("Array_of_") {
            Some(element) => format!("{}DataArrayEnvelope", api_name(element)),
            None => format!("{}DataEnvelope", api_name(&own)),
        };
        let data = self.replies.subschema_for::<R>();
        let schema = json!({"type": "object", "required": ["data"], "properties": {"data": data}});
        self.envelopes.insert(name.clone(), schema);
        as_json(json!({"$ref": format!("{SCHEMAS}{name}")}))
    }

    pub fn finish(mut self) -> Value {
        let refusal = as_json(self.replies.subschema_for::<Refusal>().into());
        let described = |why| json!({"description": why, "content": refusal});
        let responses: Value =
            STATUSES.iter().map(|(status, why)| (*status, described(why))).collect();
        let mut schemas = self.envelopes;
        schemas.extend(self.replies.take_definitions(true));
        schemas.extend(self.bodies.take_definitions(true));
        let schemas: Value =
            schemas.iter().map(|(name, it)| (api_name(name), it.clone())).collect();
        let mut document = json!({
            "openapi": "3.1.0",
            "info": {"title": "Canopy", "version": VERSION},
            "security": [{"token": []}],
            "paths": self.paths,
            "components": {
                "schemas": schemas,
                "responses": responses,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        });
        rename_references(&mut document);
        document
    }
}

fn api_name(own: &str) -> &str {
    NAMES.iter().find(|(name, _)| *name == own).map_or(own, |(_, name)| name)
}

fn rename_references(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Some(own) = text.strip_prefix(SCHEMAS) {
                *text = format!("{SCHEMAS}{}", api_name(own));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(rename_references),
        Value::Object(fields) => fields.values_mut().for_each(rename_references),
        _ => {}
    }
}

fn as_json(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}
