//! What each harness's hook is given, and what it must print. This runs in the hook's process.

mod claude;
mod opencode;

use canopy_protocol::consent::Decision;
use canopy_protocol::permission::{AskPermission, Permission};
use serde_json::Value;

pub use claude::Claude;
pub use opencode::OpenCode;

pub trait Dialect: serde::de::DeserializeOwned {
    /// What the person is shown. `None` if a yes or a no would not answer it.
    fn ask(&self) -> Option<AskPermission>;

    fn reply(&self, permission: &Permission) -> Value;
}

/// What the model reads in place of the tool's result.
fn denial(Permission { decision, note }: &Permission) -> Option<String> {
    (*decision == Decision::Deny).then(|| match note {
        Some(note) => format!("The user denied this, and says: {note}"),
        None => "The user denied this.".into(),
    })
}

#[cfg(test)]
mod tests;
