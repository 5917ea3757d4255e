//! The envelope: one JSON object, with its type in `t` and an optional `req` that is echoed.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::screen::ScreenUpdate;
use crate::{Error, Event, Operation};

/// An operation with its type erased, as doors and effect lists hold it.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub name: String,
    pub fields: Map<String, Value>,
}

impl Request {
    pub fn new<O: Operation>(operation: &O) -> Result<Self, Error> {
        let name = O::DECLARATION.name;
        let fields =
            fields_of(operation).map_err(|cause| Error::bad_request(format!("{name}: {cause}")))?;
        Ok(Self { name: name.to_owned(), fields })
    }

    /// Splits a client's frame into its `req`, which an error must echo too, and the request.
    pub fn parse(text: &str) -> (Option<String>, Result<Self, Error>) {
        let refuse = |message: String| Err(Error::bad_request(message));
        let mut fields: Map<String, Value> = match serde_json::from_str(text) {
            Ok(fields) => fields,
            Err(cause) => return (None, refuse(format!("a frame must be a JSON object: {cause}"))),
        };
        let req = match fields.remove("req") {
            Some(Value::String(req)) => Some(req),
            None | Some(Value::Null) => None,
            Some(_) => return (None, refuse("field 'req' must be a string".into())),
        };
        match fields.remove("t") {
            Some(Value::String(name)) => (req, Ok(Self { name, fields })),
            _ => (req, refuse("a frame needs its type as a string in field 't'".into())),
        }
    }

    /// Reads the fields as `O`. An error names the frame and the field.
    pub fn decode<O: Operation>(self) -> Result<O, Error> {
        decode(&self.name, self.fields)
    }
}

/// What a client reads.
#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly all are the large one")]
pub enum Incoming {
    Reply { req: String, result: Result<Map<String, Value>, Error> },
    Event(Event),
}

impl Incoming {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            t: String,
            req: Option<String>,
        }
        #[derive(Deserialize)]
        struct Rows {
            id: String,
            update: ScreenUpdate,
        }
        // Each echo is one of these, and a tagged enum is read through a copy of the whole frame.
        if text.starts_with(r#"{"t":"rows","#) {
            let Rows { id, update } = serde_json::from_str(text)?;
            return Ok(Self::Event(Event::Rows { id, update }));
        }
        let head: Head = serde_json::from_str(text)?;
        Ok(match head.req {
            None => Self::Event(serde_json::from_str(text)?),
            Some(req) if head.t == "error" => {
                Self::Reply { req, result: Err(serde_json::from_str(text)?) }
            }
            Some(req) => Self::Reply { req, result: Ok(serde_json::from_str(text)?) },
        })
    }
}

/// Writes `fields` as a frame of type `name`.
pub fn encode(name: &str, req: Option<&str>, mut fields: Map<String, Value>) -> String {
    fields.insert("t".into(), name.into());
    if let Some(req) = req {
        fields.insert("req".into(), req.into());
    }
    Value::Object(fields).to_string()
}

/// Reads the fields of a frame of type `name`.
#[inline(never)]
pub fn decode<T: DeserializeOwned>(name: &str, fields: Map<String, Value>) -> Result<T, Error> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        let cause = error.inner();
        Error::bad_request(match error.path().iter().next() {
            Some(_) => format!("{name}: field '{}': {cause}", error.path()),
            None => format!("{name}: {cause}"),
        })
    })
}

pub fn fields_of(value: &impl Serialize) -> serde_json::Result<Map<String, Value>> {
    match serde_json::to_value(value)? {
        Value::Object(fields) => Ok(fields),
        _ => Err(serde::ser::Error::custom("a frame's body must be an object")),
    }
}

/// Bytes as padded standard base64, for `#[serde(with)]`.
pub(crate) mod base64_bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map_err(|cause| Error::custom(format!("not base64: {cause}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::Resize;

    #[test]
    fn a_mistyped_field_is_named_with_its_frame() {
        let (req, request) = Request::parse(r#"{"t":"resize","req":"7","id":"a","cols":"x"}"#);
        let error = request.unwrap().decode::<Resize>().unwrap_err();
        assert_eq!(req.as_deref(), Some("7"));
        assert!(error.message.starts_with("resize: field 'cols': "), "{error}");
    }

    #[test]
    fn a_frame_from_a_newer_daemon_is_not_an_error() {
        let incoming = Incoming::parse(r#"{"t":"hologram","depth":3}"#).unwrap();
        assert_eq!(incoming, Incoming::Event(Event::Unknown));
    }
}
