//! The shelf as other capabilities use it for an agent: to keep a file, or to read one.

use std::io::Write;

use anyhow::Result;
use canopy_protocol::shelf::{Sender, ShelfItem, name_of};
use canopy_protocol::{Error, Role};
use tokio::task::spawn_blocking;

use super::sending::read_in_reach;
use super::{Shelf, label, new_file_id};
use crate::dispatch::{Call, Scope};
use crate::home;

impl Shelf {
    /// On the caller's own shelf.
    pub async fn put(
        &self,
        call: &Call,
        name: String,
        bytes: Vec<u8>,
        caption: &str,
    ) -> Result<ShelfItem> {
        let from = if call.caller.role == Role::Agent { Sender::Agent } else { Sender::User };
        let label = label(self.own_session(call).as_ref(), from, Some(caption))?;
        let (disk, staged_name) = (self.disk.clone(), name.clone());
        let staging = spawn_blocking(move || {
            let mut staged = disk.stage(&staged_name)?;
            staged.file.write_all(&bytes)?;
            anyhow::Ok(staged)
        });
        let run_id = match &call.caller.scope {
            Some(Scope::Run(id)) => Some(id.clone()),
            _ => None,
        };
        self.add(staging.await??, ShelfItem { file_id: new_file_id(), name, run_id, ..label }).await
    }

    /// The name and contents of a shelved file, or of one that the caller could shelve.
    pub async fn bytes_for(&self, call: &Call, written: &str) -> Result<(String, Vec<u8>)> {
        let (path, reach) = match (self.find(call, written), &call.caller.scope) {
            (Ok(item), _) => (item.path.into(), None),
            // A thread's agent has no files.
            (Err(missing), Some(Scope::Thread(_))) => return Err(missing.into()),
            (Err(_), _) => {
                let session = self.own_session(call);
                let reach =
                    (call.caller.role == Role::Agent).then(|| self.reach(call, session.as_ref()));
                let here =
                    call.folder().or_else(|| reach.as_ref()?.workdir.clone()).unwrap_or_default();
                (here.join(home::expand(written, call.environment().get("HOME"))), reach)
            }
        };
        let name = name_of(&path);
        let bytes = spawn_blocking(move || read_in_reach(&path, reach.as_ref())).await?;
        let refusal =
            |cause| Error::bad_request(format!("`{written:.200}` cannot be used: {cause:#}"));
        Ok((name, bytes.map_err(refusal)?))
    }
}
