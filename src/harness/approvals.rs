//! Whether a headless launch asks a person before it uses a tool.

use canopy_protocol::Error;
use schemars::JsonSchema;
use serde::Deserialize;

use super::profile::{Profile, Variables, Words};

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Approvals {
    #[default]
    Grant,
    GrantOrAsk,
    Ask,
}

/// The part of a profile that says that its prompts reach the inbox, and what that takes.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Asking {
    /// These load its hook.
    pub hook_env: Variables,
    /// With `Approvals::Ask`, these take the place of the unattended grants.
    pub args: Words,
    pub env: Variables,
}

impl Profile {
    pub fn can_ask(&self) -> bool {
        self.asking.is_some()
    }

    pub fn check_approvals(&self, approvals: Approvals) -> Result<(), Error> {
        if approvals == Approvals::Grant || self.can_ask() {
            return Ok(());
        }
        Err(Error::bad_request(format!(
            "{} cannot bring its prompts to the inbox; leave out `approvals`, or use claude or opencode",
            self.label
        )))
    }
}
