//! A client and a daemon of different versions. They work together as far as they understand
//! each other, and whatever fails for that reason says which of them is older.

use std::cmp::Ordering;
use std::fmt;

use serde::Deserialize;

use crate::daemon::Hello;
use crate::frame::Incoming;
use crate::{Error, ErrorCode, Event, PROTOCOL_VERSION};

/// The version of this build of Canopy.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// How the daemon refuses an operation that it does not have.
pub const UNKNOWN_OPERATION: &str = "unknown frame type";

/// Its `Display` names the older side and the next step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skew {
    pub daemon_is_older: bool,
    client: String,
    daemon: String,
}

impl Hello {
    /// How the daemon that sent this differs from this client, if it does.
    pub fn skew(&self) -> Option<Skew> {
        let (mut client, mut daemon) = (VERSION.to_owned(), self.version.clone());
        let by_protocol = self.proto.cmp(&PROTOCOL_VERSION);
        if by_protocol.is_ne() {
            client += &format!(", protocol {PROTOCOL_VERSION}");
            daemon += &format!(", protocol {}", self.proto);
        }
        let order = by_protocol.then(compare(&self.version, VERSION).unwrap_or(Ordering::Equal));
        order.is_ne().then_some(Skew { daemon_is_older: order.is_lt(), client, daemon })
    }

    /// Adds to a failure of understanding the difference that explains it.
    pub fn explain(&self, failure: &str) -> String {
        match self.skew() {
            Some(skew) => format!("{failure}; {skew}"),
            None => format!(
                "{failure}; this client and the daemon may be different builds of {VERSION}: \
                 {RESTART}"
            ),
        }
    }
}

const RESTART: &str =
    "`canopy daemon restart` runs the installed version, and keeps agents running";

impl fmt::Display for Skew {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { client, daemon, .. } = self;
        match self.daemon_is_older {
            true => {
                write!(f, "the daemon ({daemon}) is older than this client ({client}): {RESTART}")
            }
            false => write!(
                f,
                "this client ({client}) is older than the daemon ({daemon}): upgrade this client, \
                 or open it again if it has been upgraded"
            ),
        }
    }
}

/// Orders two versions. `None` means that one of them is no version.
pub fn compare(one: &str, other: &str) -> Option<Ordering> {
    let parse = |text| semver::Version::parse(text).ok();
    Some(parse(one)?.cmp_precedence(&parse(other)?))
}

/// Reads a daemon's frames. One that cannot be read costs only itself.
#[derive(Default)]
pub(crate) struct Reader {
    /// A client lists everything again at an error, so only the first unreadable event is one.
    has_warned: bool,
}

impl Reader {
    pub fn read(&mut self, text: &str, hello: &Hello) -> Incoming {
        match Incoming::parse(text) {
            Ok(Incoming::Reply { req, result: Err(error) }) => {
                Incoming::Reply { req, result: Err(explained(error, hello)) }
            }
            Ok(Incoming::Event(Event::Error(error))) => {
                Incoming::Event(Event::Error(explained(error, hello)))
            }
            Ok(incoming) => incoming,
            Err(cause) => self.unreadable(text, &cause, hello),
        }
    }

    fn unreadable(&mut self, text: &str, cause: &serde_json::Error, hello: &Hello) -> Incoming {
        /// What every version's frames have in common.
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Outline {
            t: String,
            req: Option<String>,
            proto: u32,
            version: String,
        }
        let Outline { t, req, proto, version } = serde_json::from_str(text).unwrap_or_default();
        let failure = format!("this client cannot read the daemon's `{t}` frame: {cause}");
        let error = Error::new(ErrorCode::Internal, hello.explain(&failure));
        match req {
            Some(req) => Incoming::Reply { req, result: Err(error) },
            None if t == "hello" => {
                Incoming::Event(Event::Hello(Hello { proto, version, ..Hello::default() }))
            }
            None if std::mem::replace(&mut self.has_warned, true) => {
                Incoming::Event(Event::Unknown)
            }
            None => Incoming::Event(Event::Error(error)),
        }
    }
}

/// A typed client never misnames an operation or a field, unless the daemon is of another version.
fn explained(error: Error, hello: &Hello) -> Error {
    let message = &error.message;
    let about_a_field = [": field '", ": missing field `"].iter().any(|it| message.contains(it));
    let misunderstood =
        message.starts_with(UNKNOWN_OPERATION) || about_a_field && hello.skew().is_some();
    match error.code {
        ErrorCode::BadRequest if misunderstood => Error::bad_request(hello.explain(message)),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hello(proto: u32, version: &str) -> Hello {
        Hello { proto, version: version.into(), ..Hello::default() }
    }

    #[test]
    fn the_older_side_is_found_by_protocol_and_then_by_version() {
        let daemon_is_older =
            |proto, version: &str| hello(proto, version).skew().map(|skew| skew.daemon_is_older);
        assert_eq!(daemon_is_older(PROTOCOL_VERSION, VERSION), None);
        assert_eq!(daemon_is_older(PROTOCOL_VERSION, &format!("{VERSION}+local")), None);
        assert_eq!(daemon_is_older(PROTOCOL_VERSION, &format!("{VERSION}-rc.1")), Some(true));
        assert_eq!(daemon_is_older(PROTOCOL_VERSION, "100.0.0"), Some(false));
        assert_eq!(daemon_is_older(PROTOCOL_VERSION - 1, "100.0.0"), Some(true));
        assert_eq!(daemon_is_older(PROTOCOL_VERSION + 1, "nightly"), Some(false));
        assert_eq!(compare("0.10.0", "0.9.0"), Some(Ordering::Greater));
    }

    #[test]
    fn an_unreadable_event_is_told_once_and_ends_nothing() {
        let (mut reader, hello) = (Reader::default(), hello(PROTOCOL_VERSION, "100.0.0"));
        let mut read = |text| reader.read(text, &hello);
        let Incoming::Event(Event::Error(error)) = read(r#"{"t":"exited","id":7}"#) else {
            panic!("no warning");
        };
        assert!(error.message.contains("is older than the daemon (100.0.0)"), "{error}");
        assert_eq!(read(r#"{"t":"exited","id":7}"#), Incoming::Event(Event::Unknown));
        assert_eq!(read("not even JSON"), Incoming::Event(Event::Unknown));
        assert_eq!(
            read(r#"{"t":"bell","id":"a"}"#),
            Incoming::Event(Event::Bell { id: "a".into() })
        );
    }

    #[test]
    fn a_greeting_of_another_shape_still_gives_its_version() {
        let greeting = r#"{"t":"hello","proto":3,"version":"9.0.0","features":{}}"#;
        let read = Reader::default().read(greeting, &Hello::default());
        assert_eq!(read, Incoming::Event(Event::Hello(hello(3, "9.0.0"))));
    }
}
