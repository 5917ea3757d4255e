//! What stands between an agent's write and its capability.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::frame::Request;
use canopy_protocol::inbox::Detail;
use canopy_protocol::{Operation, Risk};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::{Call, Dispatcher, Fields};

pub trait Gate: Send + Sync {
    /// Gives it what assesses and performs calls, before the first.
    fn serve(&self, dispatcher: &Arc<Dispatcher>);

    /// Has it performed now, or once a person allows it.
    fn pass(self: Arc<Self>, call: Call, request: Request) -> BoxFuture<'static, Result<Fields>>;

    /// Whether sending this would join an ask that was made before, and so do nothing twice.
    fn holds<'a>(&'a self, call: &'a Call, request: &'a Request) -> BoxFuture<'a, bool>;
}

/// What one call would do, as things stand. A person's answer holds only while this stays the same,
/// so it has nothing in it that changes by itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    /// `Read` if this call changes nothing, or only speaks to the user.
    pub risk: Risk,
    pub caution: Option<Caution>,
    /// Completes "wants to", as in "run the graph `night`".
    pub title: String,
    /// What the arguments do not say, such as the commands that would run. They are shown too.
    pub details: Vec<Detail>,
    /// What stands for "allow once", where allowing holds for more than this call.
    pub allowing: Option<String>,
}

/// Why a call is confirmed at every level, whatever its risk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caution {
    RequiresApproval,
    MachineWide,
    WiderPowers,
}

/// The part of a write that is done in the database, inside its caller's transaction.
pub type Deed<Reply> = Box<dyn FnOnce(&rusqlite::Connection) -> Result<Reply> + Send>;

/// A capability that hands out a write undone, so that an assessor can try it and take it back.
pub trait Stages<O: Operation> {
    fn stage(&self, call: &Call, request: O)
    -> impl Future<Output = Result<Deed<O::Reply>>> + Send;
}
