//! How the lane is set up: by the settings, and by the daemon's environment, which wins.

use canopy_protocol::Error;

use crate::config::Settings;
use crate::process::Environment;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// A browser's debugging address. With none, one is launched.
    pub cdp_url: Option<String>,
    pub binary: Option<String>,
    pub is_headless: bool,
    /// Beside http and https, in lower case and with no colon.
    pub more_schemes: Vec<String>,
    pub max_tabs: usize,
    pub isolates_sessions: bool,
    pub is_cloud: bool,
}

impl Options {
    pub fn read(env: &Environment, settings: &Settings) -> Result<Self, Error> {
        let variable = |name| env.get(name).and_then(|value: &String| given(value));
        let schemes = variable("CANOPY_ALLOW_SCHEMES").unwrap_or_default().to_lowercase();
        let schemes = schemes.split([',', ' ']).map(|scheme| scheme.trim_end_matches([':', '/']));
        let max_tabs = variable("CANOPY_MAX_TABS_PER_SESSION").map(|number| {
            let fault = || misset("CANOPY_MAX_TABS_PER_SESSION", "a number from 1 to 100");
            number.parse().ok().filter(|number| (1..=100).contains(number)).ok_or_else(fault)
        });
        let isolation = variable("CANOPY_ISOLATE_SESSIONS").unwrap_or_default().to_lowercase();
        let has_screen = cfg!(target_os = "macos")
            || variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_some();
        Ok(Self {
            cdp_url: variable("CANOPY_CDP_URL").or(given(&settings.browser_cdp_url)),
            binary: given(&settings.browser_binary),
            is_headless: settings.browser_headless || !has_screen,
            more_schemes: schemes.filter_map(given).collect(),
            max_tabs: max_tabs.transpose()?.unwrap_or(8),
            isolates_sessions: match isolation.as_str() {
                "1" | "true" | "yes" | "on" => true,
                "" | "0" | "false" | "no" | "off" => false,
                _ => return Err(misset("CANOPY_ISOLATE_SESSIONS", "1 or 0")),
            },
            is_cloud: variable("CANOPY_BIND").or(variable("CANOPY_PUBLIC_HOST")).is_some(),
        })
    }
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn misset(name: &str, takes: &str) -> Error {
    Error::bad_request(format!("the daemon's {name} must be {takes}; set it and start it afresh"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, value: &str) -> Result<Options, Error> {
        Options::read(&[(name.into(), value.into())].into(), &Settings::default())
    }

    #[test]
    fn schemes_are_read_as_people_write_them() {
        let options = read("CANOPY_ALLOW_SCHEMES", " File:, data ,chrome://,").unwrap();
        assert_eq!(options.more_schemes, ["file", "data", "chrome"]);
    }

    #[test]
    fn a_variable_that_cannot_be_read_is_named() {
        assert_eq!(read("CANOPY_MAX_TABS_PER_SESSION", " 3\r").unwrap().max_tabs, 3);
        for name in ["CANOPY_MAX_TABS_PER_SESSION", "CANOPY_ISOLATE_SESSIONS"] {
            assert!(read(name, "many").unwrap_err().message.contains(name));
        }
    }
}
