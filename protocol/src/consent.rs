//! What agents may do through Canopy unasked: the dial, its ceiling, and standing grants.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Done, Risk};

words! {
    /// From the least to the most that is done unasked.
    #[derive(Default)]
    Level {
        /// Every write is confirmed.
        Ask = "ask",
        /// Low and medium writes are announced, and go ahead.
        #[default]
        Flow = "flow",
        /// Low and medium writes run silently.
        Trusted = "trusted",
    }
}

words! {
    Decision {
        /// Runs it once.
        Allow = "allow",
        /// Runs it, and records a grant at the risk that was shown.
        Always = "always",
        Deny = "deny",
    }
}

words! {
    /// Why the gate stopped.
    Reason {
        AutonomyAsk = "autonomy_ask",
        OrgCeiling = "org_ceiling",
        GrantExceeded = "grant_exceeded",
        HighRisk = "high_risk",
        CriticalRisk = "critical_risk",
        RequiresApproval = "requires_approval",
        OrgWide = "org_wide",
        WiderPowers = "wider_powers",
        Changed = "changed",
    }
}

impl Reason {
    pub fn explain(self) -> &'static str {
        match self {
            Self::AutonomyAsk => "the dial is at ask",
            Self::OrgCeiling => "your organisation caps the dial at ask",
            Self::GrantExceeded => "it is riskier than what you granted",
            Self::HighRisk => "high risk is confirmed at every level",
            Self::CriticalRisk => "critical risk is confirmed at every level",
            Self::RequiresApproval => "it needs approval at every level",
            Self::OrgWide => "it affects every project on this machine",
            Self::WiderPowers => "it hands work to an agent with wider powers",
            Self::Changed => "what you were shown has changed since",
        }
    }
}

/// What the gate made of a call that it stopped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// The operation that was called.
    pub capability_ref: String,
    pub effective_risk: Risk,
    pub reason: Reason,
    /// Whether `always` is accepted.
    pub always_eligible: bool,
    /// Days ahead. A later answer still counts.
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
    /// The thread that asks, or else the session or the node's run.
    pub thread_id: String,
    /// The turn that is parked. Outside a thread, the call itself.
    pub turn_id: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Autonomy {
    /// What is in force: the choice, under the ceiling.
    pub level: Level,
    pub requested: Level,
    pub org_max_autonomy: Option<Level>,
}

impl Autonomy {
    pub fn new(requested: Level, ceiling: Option<Level>) -> Self {
        let level = ceiling.map_or(requested, |ceiling| ceiling.min(requested));
        Self { level, requested, org_max_autonomy: ceiling }
    }
}

operation! {
    /// Tells the level that is in force, the one that was chosen, and the ceiling.
    "autonomy_get", Read, [Owner, Agent, Device],
    GetAutonomy {}
    -> Autonomy, "autonomy"
}

operation! {
    /// Turns the dial. The ceiling still applies.
    "autonomy_set", Critical, [Owner],
    SetAutonomy { level: Level }
    -> Autonomy, "autonomy"
}

operation! {
    /// Sets or removes the organisation's ceiling, where the policy file is writable.
    "autonomy_ceiling_set", Critical, [Owner],
    SetCeiling { level: Option<Level> }
    -> Autonomy, "autonomy"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub capability_ref: String,
    /// The risk that was shown. A riskier call is not covered.
    pub max_risk: Risk,
    pub granted_from_request_id: String,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
}

operation! {
    /// Lists what `always` has granted.
    "grant_list", Read, [Owner, Device],
    ListGrants {}
    -> Grants, "grants"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grants {
    pub grants: Vec<Grant>,
}

operation! {
    /// Ends a grant, so that the dial decides again.
    "grant_revoke", Critical, [Owner],
    RevokeGrant { capability: String }
    -> Done, "ok"
}
