//! An operation is declared once, and every door reads that declaration.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Who is calling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    Agent,
    Device,
    Guest,
}

#[derive(Debug, Clone, Copy)]
pub struct Declaration {
    /// The `t` of the request frame, and the MCP tool's name.
    pub name: &'static str,
    pub doc: &'static str,
    /// The `t` of the reply frame.
    pub reply: &'static str,
    pub risk: Risk,
    pub callers: &'static [Role],
    /// The JSON Schema of the request's fields.
    pub schema: fn() -> Map<String, Value>,
    /// Whether a request reads the same without this key. A schema shows no aliases.
    pub ignores: fn(&Map<String, Value>, &str) -> bool,
}

pub trait Operation: Serialize + DeserializeOwned + Send + 'static {
    type Reply: Serialize + DeserializeOwned + Send + 'static;
    const DECLARATION: Declaration;
}

/// The reply that only says that the work is done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {}

pub(crate) fn schema_of<T: schemars::JsonSchema>() -> Map<String, Value> {
    let mut schema = schemars::generate::SchemaSettings::default()
        .with(|settings| {
            // Some model APIs refuse `$ref` and `$schema` in a tool's parameters.
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .into_generator()
        .into_root_schema_for::<T>();
    let mut fields = std::mem::take(schema.ensure_object());
    fields.remove("title");
    fields.remove("description");
    fields
}

pub(crate) fn ignores<T>(fields: &Map<String, Value>, key: &str) -> bool
where
    T: DeserializeOwned + PartialEq,
{
    let mut without = fields.clone();
    without.remove(key);
    // Any other way to read it would be compiled anew for each operation, at a megabyte in all.
    let read = |fields| crate::frame::decode::<T>("", fields).ok();
    read(fields.clone()) == read(without)
}

/// Declares a request: its doc, name, risk, callers, fields, and its reply's type and frame.
macro_rules! operation {
    (
        $(#[doc = $doc:literal])+
        $name:literal, $risk:ident, [$($role:ident),+],
        $request:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? }
        -> $reply:ty, $frame:literal
    ) => {
        $(#[doc = $doc])+
        #[derive(Debug, Clone, Default, PartialEq)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub struct $request { $($(#[$attribute])* pub $field: $type),* }

        impl $crate::Operation for $request {
            type Reply = $reply;
            const DECLARATION: $crate::Declaration = $crate::Declaration {
                name: $name,
                doc: concat!($($doc),+).trim_ascii_start(),
                reply: $frame,
                risk: $crate::Risk::$risk,
                callers: &[$($crate::Role::$role),+],
                schema: $crate::operation::schema_of::<$request>,
                ignores: $crate::operation::ignores::<$request>,
            };
        }
    };
}

/// Declares an enum whose variants travel, print and are stored as the given words.
macro_rules! words {
    (
        $(#[$attribute:meta])*
        $name:ident { $($(#[$variant_attribute:meta])* $variant:ident = $word:literal),+ $(,)? }
    ) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$attribute])*
        pub enum $name { $($(#[$variant_attribute])* #[serde(rename = $word)] $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::Error::bad_request(format!(
                        "`{word}` is not one of {}", [$($word),+].join(", ")
                    ))),
                }
            }
        }
    };
}

words! {
    /// How much harm an operation can do.
    Risk {
        Read = "read",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}
