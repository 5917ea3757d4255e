//! Which values a setting accepts.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::web;

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Switch,
    /// From the first to the second, both included.
    Whole(i64, i64),
    Text,
    OneOf(&'static [&'static str]),
    /// One that Canopy may fetch from. Empty means none.
    Address,
    /// An IP address, with or without a port.
    Listener,
    SkillSources,
}

/// A git repository of skills.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SkillSource {
    pub url: String,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

impl From<SkillSource> for Value {
    fn from(source: SkillSource) -> Self {
        serde_json::json!(source)
    }
}

pub fn listener_ip(written: &str) -> Option<IpAddr> {
    let with_port = written.trim().parse().map(|place: SocketAddr| place.ip());
    with_port.or_else(|_| written.trim().trim_matches(['[', ']']).parse()).ok()
}

impl Kind {
    pub fn accepts(self, value: &Value) -> bool {
        match self {
            Self::Switch => value.is_boolean(),
            Self::Whole(least, most) => value.as_i64().is_some_and(|n| (least..=most).contains(&n)),
            Self::Text => value
                .as_str()
                .is_some_and(|text| !text.trim().is_empty() && !text.contains(char::is_control)),
            Self::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            Self::Listener => value.as_str().and_then(listener_ip).is_some(),
            Self::SkillSources => Vec::<SkillSource>::deserialize(value).is_ok_and(|sources| {
                let mut texts =
                    sources.iter().flat_map(|it| [&it.url].into_iter().chain(&it.version));
                texts.all(|text| Self::Text.accepts(&text.as_str().into()))
            }),
            Self::Address => {
                value.as_str().is_some_and(|text| text.is_empty() || web::address(text).is_ok())
            }
        }
    }

    /// Reads a value as it is typed on a command line.
    pub fn parse(self, typed: &str) -> Option<toml_edit::Value> {
        let typed = typed.trim();
        match self {
            Self::Switch => match typed.to_lowercase().as_str() {
                "true" | "on" | "yes" => Some(true.into()),
                "false" | "off" | "no" => Some(false.into()),
                _ => None,
            },
            Self::Whole(..) => {
                let number: i64 = typed.replace('_', "").parse().ok()?;
                self.accepts(&number.into()).then(|| number.into())
            }
            Self::SkillSources => None,
            Self::Text | Self::OneOf(_) | Self::Address | Self::Listener => {
                self.accepts(&typed.into()).then(|| typed.into())
            }
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch => f.write_str("true or false"),
            Self::Whole(least, most) => write!(f, "a whole number from {least} to {most}"),
            Self::Text => f.write_str("a line of text"),
            Self::OneOf(words) => write!(f, "one of {}", words.join(", ")),
            Self::Listener => f.write_str("an IP address, with or without a port"),
            Self::SkillSources => f.write_str("a list of tables with a `url`, written by hand"),
            Self::Address => f.write_str("an https address (http on loopback only)"),
        }
    }
}
