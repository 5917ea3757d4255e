//! Every setting, declared once.

use canopy_protocol::settings::ApplyTime;
use serde_json::{Map, Value};

use super::kind::Kind::{self, Switch, Text, Whole};

pub struct Declaration {
    pub key: &'static str,
    pub kind: Kind,
    pub apply: ApplyTime,
    pub description: &'static str,
    pub get: fn(&Settings) -> Value,
    /// Takes a value that `kind` accepts.
    pub set: fn(&mut Settings, Value) -> serde_json::Result<()>,
}

macro_rules! settings {
    ($(
        $(#[doc = $doc:literal])+
        $key:literal => $field:ident: $type:ty = $default:expr, $kind:expr, $apply:ident;
    )+) => {
        #[derive(Debug, Clone, PartialEq)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $field: $type,)+
            /// The `[[clis]]` tables, which `harness` reads.
            pub clis: Vec<Map<String, Value>>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)+ clis: Vec::new() }
            }
        }

        pub const DECLARATIONS: &[Declaration] = &[$(Declaration {
            key: $key,
            kind: $kind,
            apply: ApplyTime::$apply,
            description: concat!($($doc),+).trim_ascii_start(),
            get: |settings| settings.$field.clone().into(),
            set: |settings, value| serde_json::from_value(value).map(|new| settings.$field = new),
        }),+];
    };
}

settings! {
    /// How many lines of scrollback a session keeps.
    "sessions.scrollback_lines" => scrollback_lines: usize = 10_000, Whole(0, 1_000_000), Now;

    /// The theme: a built-in one, or a file in the `themes` folder.
    "tui.theme" => theme: String = "default".into(), Text, RestartTui;
    /// The keymap: a built-in one, or a file in the `keymaps` folder.
    "tui.keymap" => keymap: String = "default".into(), Text, RestartTui;
    /// Whether the TUI takes the mouse.
    "tui.mouse" => mouse: bool = true, Switch, RestartTui;
    /// How many lines one notch of the wheel scrolls.
    "tui.scroll_step" => scroll_step: u16 = 3, Whole(1, 100), RestartTui;
}
