//! What a paired browser may ask for, beyond what its role allows.

use canopy_protocol::frame::Request;
use canopy_protocol::remote::Level;
use canopy_protocol::{Declaration, Error, Risk, Role};

use super::Call;
use crate::config::Settings;

/// What `remote.allow_control` allows.
pub const CONTROLS: [&str; 3] = ["inbox_answer", "graph_control", "graph_add_spec"];

/// These start programs or look for them.
const NEED_ENVIRONMENT: [&str; 5] =
    ["catalog", "spawn", "session_resume", "graph_control", "inbox_answer"];

/// A device has no environment of its own, and gets what a login shell would have.
pub async fn lend_environment(call: &Call, operation: &str) {
    let needs = call.caller.role == Role::Device && NEED_ENVIRONMENT.contains(&operation);
    if let Some(client) = call.client.as_ref().filter(|it| needs && it.environment().is_none()) {
        // Boxed, or every key's request would carry the room for it.
        client.set_environment(Box::pin(crate::process::login_environment()).await);
    }
}

/// In each operation that is open to guests, `id` names a session.
pub fn permit(
    call: &Call,
    request: &Request,
    &Declaration { name, risk, .. }: &Declaration,
    settings: &Settings,
) -> Result<(), Error> {
    if call.caller.role == Role::Device && !settings.allow_control && CONTROLS.contains(&name) {
        return Err(Error::forbidden("the host has `remote.allow_control` off; do this there"));
    }
    if call.caller.role != Role::Guest {
        return Ok(());
    }
    let trust = call.peer().and_then(|peer| peer.trust);
    let trust = trust.ok_or_else(|| Error::forbidden("this guest holds no grant"))?;
    let session = request.fields.get("id").and_then(|id| id.as_str());
    let is_for_shelf = name.starts_with("shelf_");
    if let Some(id) = session.filter(|id| !(is_for_shelf && id.is_empty()))
        && !trust.covers(Some(id))
    {
        return Err(Error::not_found(format!("there is no session `{id:.60}`")));
    }
    match (risk, is_for_shelf) {
        (Risk::Read, _) => Ok(()),
        (_, true) if !trust.upload => Err(Error::forbidden("your grant does not cover files")),
        (_, false) if trust.level < Level::Type => {
            Err(Error::forbidden("your grant is to view, not to type"))
        }
        _ => Ok(()),
    }
}
