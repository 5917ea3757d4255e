//! A harness's own prompt before it uses a tool, which its hook brings to the inbox.

use serde::{Deserialize, Serialize};

use crate::consent::Decision;
use crate::inbox::Detail;

operation! {
    /// Lists a harness's prompt in the inbox for as long as this call waits, and gives the answer.
    "permission_ask", Low, [Owner, Agent],
    AskPermission {
        /// The id of the session or the run in which the harness works.
        asker: String,
        /// Names this prompt, so that asking again after a restart joins the same item.
        key: String,
        /// Completes "wants to".
        title: String,
        #[schemars(with = "Vec<serde_json::Value>")]
        details: Vec<Detail>,
        /// What `always` would allow from now on, if that is on offer.
        always: Option<String>,
    }
    -> Permission, "permission"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Permission {
    pub decision: Decision,
    pub note: Option<String>,
}
