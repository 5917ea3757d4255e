//! What a caller may ask for whose credential opens the browser lane alone.

use canopy_protocol::browser::{self, Act, Gesture, TakeScreenshot};
use canopy_protocol::frame::Request;
use canopy_protocol::{Error, Operation, Role};

macro_rules! names {
    ($($operation:ident),+) => { &[$(browser::$operation::DECLARATION.name),+] };
}

pub const BROWSER_TOOLS: &[&str] = names! {
    GetLane, StartBrowsing, EndBrowsing, OpenTab, ListTabs, Navigate, TakeSnapshot, Act, ReadPage,
    Evaluate, WaitInTab, TakeScreenshot, ReadConsole, ResizeTab, ListRequests, ReadResponse, CloseTab
};

/// The cockpit acts as the owner, who never meets the gate, so it opens no page and runs no script.
const FOR_THE_COCKPIT: &[&str] = names! {
    GetLane, ListTabs, CloseTab, EndBrowsing, WatchTab, UnwatchTab, SetControl, SendInput,
    ListRecordings, GetRecording, GetRecordedFrame
};

pub fn permit(role: Role, request: &Request) -> Result<(), Error> {
    let name = request.name.as_str();
    let is_open = match role {
        Role::Owner => FOR_THE_COCKPIT.contains(&name),
        _ => BROWSER_TOOLS.contains(&name) || name == browser::UseSite::DECLARATION.name,
    };
    let refusal = if !is_open {
        "only the browser lane is served here; use the daemon's own token and port for the rest"
    } else if read(request).is_some_and(|act: Act| act.action == Gesture::Upload) {
        "the host's files cannot be uploaded from here; make a File with `browser_eval` instead"
    } else if read(request).is_some_and(|shot: TakeScreenshot| shot.caption.is_some()) {
        "the host's shelf cannot be reached from here; leave `caption` out"
    } else {
        return Ok(());
    };
    Err(Error::forbidden(refusal))
}

fn read<O: Operation>(request: &Request) -> Option<O> {
    (request.name == O::DECLARATION.name).then(|| request.clone().decode().ok())?
}
