//! Calls that wait for a client's acknowledgement, and the clients that may give one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use canopy_protocol::Error;
use canopy_protocol::vista::{AckVista, Author, VistaCall, VistaError, VistaTool};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::dispatch::{Client, Fields};

/// Enough for a client over a slow link. One that is suspended holds an agent up no longer.
const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_TAB_ID: usize = 128;
const LONGEST_DETAIL: usize = 500;

type Answer = Result<Fields, Error>;

#[derive(Default)]
pub struct Relay {
    /// By their ids.
    watchers: Mutex<HashSet<u64>>,
    /// By the call's id.
    waiting: Mutex<HashMap<String, (VistaCall, oneshot::Sender<Answer>)>>,
}

impl Relay {
    pub fn watch(self: &Arc<Self>, client: &Client) {
        let (relay, id) = (self.clone(), client.id);
        self.watchers.lock().insert(id);
        client.on_close("panels".into(), move || _ = relay.watchers.lock().remove(&id));
    }

    pub fn is_watched(&self) -> bool {
        !self.watchers.lock().is_empty()
    }

    /// Takes acknowledgements from now on, so call it before any client hears of the call.
    pub fn expect(&self, call: VistaCall) -> impl Future<Output = Answer> + use<> {
        let (sender, answer) = oneshot::channel();
        let mut waiting = self.waiting.lock();
        waiting.retain(|_, (_, sender)| !sender.is_closed());
        waiting.insert(call.tool_call_id.clone(), (call, sender));
        async move {
            let answer = tokio::time::timeout(PATIENCE, answer).await.ok().and_then(Result::ok);
            let silence = "no client answered, so nothing was shown; say it in your reply instead";
            answer.unwrap_or_else(|| Err(VistaError::NoPanel.with(silence)))
        }
    }

    /// One that makes no sense is refused, and leaves the call waiting.
    pub fn acknowledge(&self, ack: AckVista) -> Result<(), Error> {
        let over = || Error::not_found("no such call waits; it was answered, or has timed out");
        let mut waiting = self.waiting.lock();
        let (call, _) = waiting.get(&ack.tool_call_id).ok_or_else(over)?;
        if ack.thread_id.as_ref().is_some_and(|id| call.author != Author::Thread(id.clone())) {
            return Err(over());
        }
        if (&ack.turn_id, &ack.tool_name) != (&call.turn_id, &call.tool_name) {
            return Err(Error::bad_request("echo the `turnId` and `toolName` of the call"));
        }
        let answer = match (ack.ok, ack.value, ack.error) {
            (true, value, None) => Ok(checked(call.tool_name.parse()?, value.unwrap_or_default())?),
            (false, _, Some(error)) => {
                let detail = ack.detail.as_deref().unwrap_or("the panel refused the call");
                Err(error.with(format!("{detail:.LONGEST_DETAIL$}")))
            }
            _ => return Err(Error::bad_request("give an `error` if `ok` is false, and only then")),
        };
        let (_, sender) = waiting.remove(&ack.tool_call_id).ok_or_else(over)?;
        sender.send(answer).map_err(|_| over())
    }
}

/// The tool's own success value, and nothing else.
fn checked(tool: VistaTool, mut value: Fields) -> Result<Fields, Error> {
    let (key, shape) = match tool {
        VistaTool::Open => ("tabId", "{tabId}, of up to 128 bytes"),
        VistaTool::Update => ("updated", "{updated: true}"),
        VistaTool::Close => ("closed", "{closed: true}"),
        VistaTool::List => ("tabs", "{tabs}, a list"),
    };
    let field = value.remove(key).filter(|field| match tool {
        VistaTool::Open => {
            field.as_str().is_some_and(|id| (1..=LONGEST_TAB_ID).contains(&id.len()))
        }
        VistaTool::Update | VistaTool::Close => *field == true,
        VistaTool::List => field.is_array(),
    });
    let refusal = || Error::bad_request(format!("the `value` of {tool} must be {shape}"));
    Ok(Fields::from_iter([(key.into(), field.ok_or_else(refusal)?)]))
}
