//! What a command does with no daemon to ask is beyond the gate, so it is the user's alone.

use anyhow::{Result, ensure};

use crate::dispatch::CALLER_VARIABLE;

pub fn is_agent() -> bool {
    std::env::var_os(CALLER_VARIABLE).is_some()
}

pub fn refuse_agents(deed: &str) -> Result<()> {
    ensure!(!is_agent(), "an agent may not {deed}; ask the user to");
    Ok(())
}
