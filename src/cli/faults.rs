//! A daemon with a damaged database lists nothing, which must not pass for an empty backlog.

use canopy_protocol::advisory::{Level, ListAdvisories};
use canopy_protocol::client::Connection;

use super::output;

/// Gives `items` back. If there are none, it first tells of what does not work.
pub fn tell_if_empty<T>(daemon: &mut Connection, items: Vec<T>) -> Vec<T> {
    if items.is_empty() {
        // An agent may not ask.
        let advisories = daemon.call(&ListAdvisories {}).unwrap_or_default().items;
        let faults = advisories.iter().filter(|advisory| advisory.level == Level::Fault);
        faults.for_each(|fault| output::note(&fault.text));
    }
    items
}
