//! Standing facts about a daemon that a person should see.

use serde::{Deserialize, Serialize};

words! {
    /// In order of urgency.
    Level {
        /// Worth knowing, such as a newer release.
        Notice = "notice",
        /// Something will go wrong unless it is seen to.
        Warning = "warning",
        /// Something does not work now.
        Fault = "fault",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Advisory {
    /// What it is about. A topic has one advisory at most.
    pub topic: String,
    pub level: Level,
    /// One sentence, with the next step.
    pub text: String,
}

operation! {
    /// Lists what a person should know about this daemon, the most urgent first.
    "advisory_list", Read, [Owner],
    ListAdvisories {}
    -> Advisories, "advisories"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Advisories {
    pub items: Vec<Advisory>,
}
